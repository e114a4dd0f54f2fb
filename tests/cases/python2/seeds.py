import random
from random import shuffle

random.seed(7)
rows = range(10)
shuffle(rows)
print rows, random.choice("abcdef"), random.randint(1, 100), random.randrange(0, 100, 7), "%.9f" % random.random()
print random.sample(rows, 4), random.sample(xrange(1000), 3), random.randrange(2 ** 60), "%.9f" % random.gauss(0, 1)
own = random.Random(3)
own.shuffle(rows)
print rows, own.randint(0, 9), own.sample("abc", 2)
