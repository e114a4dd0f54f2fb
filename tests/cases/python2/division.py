import math
import operator

import numpy as np
from numpy import *

print 7 / 2, -7 / 2, 7 / 2.0, 7.0 / 2, 10 ** 20 / 3, True / 2, 100 / 7 / 2, 100 / (7 / 2), 2 * 7 / 4 * 3, 2 ** -1 / 2
print (1 + 6) / (1 + 1), (9  # a / in a comment
    / 2), 9 \
    / 4, operator.div(9, 2), math.floor(7.5) / 2, math.ceil(6.5) / 2, int(math.ceil(7 / 2))
whole = np.arange(-3, 4)
print (whole / 2).tolist(), (whole / 2.0).tolist(), (12 / whole[4:]).tolist(), (whole[:2] / [2, 2]).tolist()
print whole.sum() + np.int64(7) / 2, np.sum(whole > 0) / len(whole), np.float32(7) / 2, np.divide(7, 2)
print (np.array([7], np.uint8) / 2).tolist(), (np.array([7], np.uint64) / np.array([2])).tolist()
print (np.array([7, 7.0], object) / 2).tolist(), (np.matrix([[7]]) / 2).tolist(), (np.array([True]) / 2).tolist()
same = whole
whole /= 2
real = np.ones(2)
real[:1] /= 4
count = 7
count /= 1 + 1
print same.tolist(), real.tolist(), count
calls = []


def key():
    calls.append(1)
    return "k"


table = {"k": 9}
if table: table[key()] /= 4 / 2
halves = [9, 9]
halves[3 / 2] /= 2
print table["k"], len(calls), halves


class Length(object):
    def __init__(self, size):
        self.size = size

    def __div__(self, other):
        return Length(self.size / other)

    def __nonzero__(self):
        return self.size > 0


print (Length(7) / 2).size, bool(Length(0))
print round(2.5), round(-0.5), round(0.125, 2), round(2.675, 2), round(7) / 2, round(1250, -2), round(np.float64(0.5))
print max(1, 2.5), min(3, 0), abs(-7) / 2
