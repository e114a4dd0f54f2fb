"""Programs for NumPy, SciPy, pandas and the standard library."""

from port_programs.program import Program

FRAME = """import numpy as np, pandas as pd
frame = pd.DataFrame([[1.5, 1, 'p'], [np.nan, 2, 'q'], [3.5, 3, 'r'], [np.nan, 4, 's']], columns=['a', 'b', 'c'])
"""


def of(year, imports, *results):
    return [Program(year, f"{imports}\nresult = {result}") for result in results]


def of_frames(year, *programs):
    return [Program(year, FRAME + code) for code in programs]


REVIVED = Program(2019, "import numpy as np\nresult = np.bool(2), (X > 0).astype(np.bool)")  # NumPy 2 has it again

NUMPY = of(
    2019,
    "import numpy as np",
    "[X.astype(each) for each in (np.complex, np.float, np.int, np.object)], np.float('1.5'), np.int(-2.7)",
    "y3.astype(np.str), np.unicode(5), np.typeDict['float64'](1), isinstance(1.0, np.float)",
    "[y3.astype(each) for each in (np.bool8, np.cfloat, np.complex_, np.float_, np.int0, np.longfloat)]",
    "y3.astype(np.string_), y3.astype(np.unicode_), y3.tostring()",
    "np.Inf, np.Infinity, np.infty, np.PINF, np.NaN, np.NAN, np.math.factorial(5)",
    "np.alltrue(Z > -1, 0), np.sometrue(Z > 1, axis=1), np.alltrue(Z > 0), np.cumproduct(Z), np.product(Z, 1)",
    "np.round_([0.5, 1.5, np.nan]), np.round_(Z, 2), np.mat('1 2; 3 4') * np.mat([[1], [2]])",
    "np.in1d([[1, 2], [3, np.nan]], [2, np.nan]), np.in1d(3, y3), np.in1d(y3, [[1], [2]], False, True)",
    "np.asfarray(y3), np.asfarray(['1.5'], int), np.asfarray(Z, 'float32').itemsize, np.asscalar(Z[:1, :1])",
    "np.trapz(Z), np.trapz(Z, Z ** 2, axis=0), np.trapz(yr, None, 0.5), np.reshape(Z, newshape=(4, -1))",
    *(
        f"[np.{name}(Z, 0.4, axis=0, interpolation=how) for how in ('nearest', 'lower', 'higher', 'midpoint')]"
        for name in ("percentile", "nanpercentile", "quantile", "nanquantile")
    ),
) + of(2019, "from numpy import *", "in1d(Z > 0, [True]), product(Z), max(y3), NaN")

SCIPY = [
    *of(
        2016,
        "from scipy.misc import comb, factorial, logsumexp",
        "comb(10, 3), comb([4, 5], [6, 2]), comb(30, 12, exact=True), comb(4, 2, repetition=True)",
        "float(factorial(5)), factorial([-1, 0, 3]), factorial(15, exact=True), logsumexp(Z, 1), logsumexp(Z, b=2)",
    ),
    *of(
        2019,
        "import scipy as sp",
        "sp.absolute(Z), sp.arange(3), sp.argmax(Z, 1), sp.argsort(Z), sp.array([1]), sp.dot(Z, Z.T), sp.exp(Z)",
        "sp.interp([0.5], [0, 1], [2, 4]), sp.maximum(Z, 0), sp.minimum(Z, 0), sp.mean(Z, 0), sp.ones(2), sp.zeros(2)",
        "sp.log(Z), sp.log10(Z), sp.log2(y3), sp.power(Z, 0.5), sp.sqrt(-4), sp.sqrt(4), sp.subtract(1, Z), sp.sum(Z)",
    ),
    *of(2019, "from scipy import linalg", "linalg.tril(Z, -1), linalg.triu(Z, k=1)"),
    *of(2019, "from scipy import signal", "signal.gaussian(6, 2), signal.hamming(5), signal.hann(6, False)"),
    *of(
        2019,
        "from scipy.integrate import cumtrapz, trapz",
        "cumtrapz(Z, Z ** 2), cumtrapz(Z, axis=0, initial=0), trapz(Z, dx=2)",
    ),
    *of(
        2019,
        "from scipy.integrate import simps",
        "[simps(yr[:n]) for n in (2, 3, 4, 7, 10)], simps(y3[:8], abs(yr[:8]).cumsum()), simps(Z, dx=0.5)",
        "[simps(Z, abs(Z).cumsum(0), 1, 0, even) for even in ('avg', 'first', 'last')]",
    ),
    *(
        Program(2022, f"from scipy.sparse.linalg import {name}\nresult = {name}(X.T @ X, Z[0], tol=0.01)")
        for name in ("cg", "gmres")
    ),
]

PANDAS = [
    *of_frames(
        2016,
        "from pandas.tools.plotting import andrews_curves\nresult = andrews_curves.__name__, pd.scatter_matrix.__name__",
    ),
    *of_frames(
        2019,
        "result = frame.as_matrix(), frame.as_matrix(['b', 'z']), frame.as_matrix(columns=['b']), frame.a.as_matrix()",
        "table = pd.DataFrame(Z)\ntable.as_matrix()[0] = 7\nresult = table",
        "result = frame.a.get_values(), frame.b.is_monotonic, frame.a.is_monotonic, list(frame.b.iteritems())",
        "result = frame.ix[1:2], frame.ix[:, 0:2], frame.ix[2, 'a'], frame.ix[frame.b > 1, -1], frame.ix[:, 'a':'b']",
        "named = frame.set_index('c')\nresult = named.ix[1:3], float(named.ix['q', 1]), named.ix[[2, 0], ['b']], named.b.ix[0]",
        "shuffled = frame.iloc[::-1]\nresult = shuffled.ix[0], shuffled.ix[2:1, [1]], pd.DataFrame(Z).ix[:, 1:2]",
        "frame.ix[frame.b > 2, 0] = 9\nframe.ix[0, 'new'] = 1.0\nframe.ix[1:2, 'b'] += 5\nresult = frame",
    ),
    *of_frames(
        2022,
        "result = str(pd.datetime(2020, 1, 2)), pd.np.mean(Z), pd.io.json.json_normalize([{'a': {'b': 1}}])",
        "from pandas.util.testing import assert_frame_equal\nresult = assert_frame_equal(frame, frame.copy())",
        "result = frame[['a', 'b']].applymap(lambda value: value * 2)",
        "result = frame.append(frame[['c', 'a']]), frame.append([frame, frame], True), frame.b.append(frame.a)",
        "result = frame.append({'b': 7, 'c': 't'}, ignore_index=True), frame.append(frame.iloc[1]), [].append(1)",
        "result = frame.append([{'a': 1.0}]), frame.append(frame[['b']].assign(A=1), sort=True)",
        "result = pd.DataFrame().append(frame), pd.DataFrame(columns=['a', 'c']).append({'a': 0.5, 'c': 'p'}, True)",
        "days = pd.Series(pd.to_datetime(['2021-01-03', None]))\nresult = days.dt.weekofyear, days[:1].dt.weekofyear, days[0].weekofyear",
        "result = frame.drop('a', 1), frame.drop([1], 0), frame.dropna(1), frame.dropna(0, 'all'), pd.concat([frame, frame[1:]], 1, 'inner')",
        "result = frame.fillna(method='ffill'), frame.a.fillna(method='backfill', limit=1)",
        "result = frame.to_csv(line_terminator=';')",
        "result = list(pd.to_datetime(['01/02/2020', '12/03/2020'], infer_datetime_format=True).month)",
        *(
            f"import io\nresult = pd.{name}(io.StringIO(' a  b\\n1\\t2\\n3 4 5\\n6\\n'), delim_whitespace=True, error_bad_lines=False)"
            for name in ("read_csv", "read_table")
        ),
    ),
]

STANDARD = [
    *of(2016, "import cPickle, Queue", "cPickle.loads(cPickle.dumps([1, 2.5])), Queue.Queue(3).maxsize"),
    *of(
        2016,
        "from itertools import ifilter, imap, izip, izip_longest",
        "list(ifilter(None, [0, 1])), list(imap(pow, [2, 3], [2])), list(izip([1, 2], [3])), list(izip_longest([1], []))",
    ),
    Program(
        2016,
        """
        import ConfigParser, tempfile
        with tempfile.NamedTemporaryFile('w') as file:
            file.write('[model]\\nkernel = rbf ; or linear\\n')
            file.flush()
            settings = ConfigParser.ConfigParser()
            settings.read(file.name)
        result = settings.get('model', 'kernel')
        """,
        caveat=True,
    ),
    Program(2019, "import time\nstart = time.clock()\ntime.sleep(0.3)\nresult = 0 <= time.clock() - start < 0.2"),
    *of(2019, "import base64", "base64.encodestring(b'a' * 70), base64.decodestring(b'YQ==\\n')"),
    *of(2019, "from fractions import gcd", "gcd(12, 18), gcd(12, -18), gcd(-4, 0), gcd(1.5, 2.5)"),
    *of(2019, "import json", "json.loads('[1]', encoding='utf-8')"),
    *of(
        2019,
        "from collections import Callable, Iterable, Mapping, MutableMapping, Sequence",
        "[isinstance(it, kind) for it in (len, {}, [], Z) for kind in (Callable, Iterable, Mapping, MutableMapping, Sequence)]",
    ),
]

PROGRAMS = [REVIVED, *NUMPY, *SCIPY, *PANDAS, *STANDARD]
