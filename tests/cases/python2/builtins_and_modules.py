import cPickle, csv, itertools, os, string, sys, tempfile, Queue, urllib2
from cStringIO import StringIO
from itertools import count, izip

reload(sys)
sys.setdefaultencoding("utf-8")
twice = map(abs, [-1, -2])
print twice, twice, map(None, [1, 2], [3]), filter(str.isdigit, "a1b2"), filter(None, (0, 1)), zip("ab", [1, 2])[1]
print range(2) + [5], len(xrange(4)), reduce(lambda a, b: a * b, range(1, 5)), long("7"), isinstance("a", basestring)
print unicode(5), unicode("a", "utf-8"), cmp(1, 2), string.letters[:0] + string.lowercase[:2], sys.maxint > 0
words = ["bb", "a", "ccc"]
print sorted(words, lambda a, b: cmp(len(b), len(a))), sorted(words, cmp=lambda a, b: b - a, key=len, reverse=True)
words.sort(cmp=lambda a, b: cmp(b, a))
print words
table = {1: 2}
print table.keys() + table.values(), table.items()[0], table.has_key(1), not table.has_key(2), list(table.iteritems())
for key in table.keys():
    del table[key]
print table, izip(count(), count(5)).next(), list(itertools.imap(abs, [-1]))
queue = Queue.Queue()
print queue.empty(), cPickle.loads(cPickle.dumps([1])), StringIO("text").read()


class Down(object):
    left = 2

    def __iter__(self):
        return self

    def next(self):
        if not self.left:
            raise StopIteration
        self.left -= 1
        return self.left


class Link(object):
    def __init__(self, following):
        self.next = following


def own_names(long, range):
    return long + range + len(xrange(2))


print list(Down()), Down().next(), Link(Link(3)).next.next, own_names(1, 2)
path = os.path.join(tempfile.mkdtemp(), "rows.csv")
with open(path, "wb") as out:
    csv.writer(out).writerow(["a", 1])
print [row for row in csv.reader(open(path, "rb"))]
os.remove(path)
os.rmdir(os.path.dirname(path))
list = tuple = None
print zip([1], [2]), filter(None, [0, 3])
