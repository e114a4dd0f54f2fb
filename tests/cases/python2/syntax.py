"""A docstring."""
import sys

print "a",
print 3 / 2
print
print >>sys.stdout, "b"
print ("c") + "d", `12`, 0755, 10L + 1, 1 <> 2
print len('C:\users\Name'), len(ur'\d\u0041'), len(u'\u0041')
try:
    raise ValueError, "bad"
except (KeyError, ValueError), error:
    print error


def span((low, high), step=1):
	if step:
	    high += step
        return high - low


print span((1, 4)), map(lambda (a, b): a * b, [(2, 3)]), [x for x in 1, 2]
print len("""
	a tab stays""")
