from __future__ import division, print_function

print(7 / 2, [x for x in xrange(2)], round(0.5), sep="|")
