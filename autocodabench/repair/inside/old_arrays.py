"""What NumPy, SciPy and the standard library have removed."""

# mypy: ignore-errors
# These definitions are copied into users' code, so they have no annotations, and every name starts with "_old_".

import io as _old_io
import pickle as _old_pickle

import numpy as _old_np
from scipy.integrate import simpson as _old_simpson


def _old_in1d(ar1, ar2, assume_unique=False, invert=False):
    """numpy.in1d, whose answer was flat."""
    return _old_np.isin(ar1, ar2, assume_unique=assume_unique, invert=invert).ravel()


def _old_asfarray(a, dtype=float):
    """numpy.asfarray."""
    return _old_np.asarray(a, dtype=dtype if _old_np.issubdtype(dtype, _old_np.inexact) else float)


def _old_asscalar(a):
    """numpy.asscalar."""
    return a.item()


def _old_simps(y, x=None, dx=1.0, axis=-1, even="avg"):
    """scipy.integrate.simps. With an even count of points, it took a trapezoid for the interval at one end."""
    y = _old_np.moveaxis(_old_np.asarray(y), axis, -1)
    x = _old_np.arange(y.shape[-1]) * dx if x is None else _old_np.asarray(x)
    x = _old_np.broadcast_to(x if x.ndim == 1 else _old_np.moveaxis(x, axis, -1), y.shape)
    if y.shape[-1] % 2:
        return _old_simpson(y, x=x)
    trapezoids = _old_np.diff(x) * (y[..., 1:] + y[..., :-1]) / 2
    first = _old_simpson(y[..., :-1], x=x[..., :-1]) + trapezoids[..., -1]
    last = _old_simpson(y[..., 1:], x=x[..., 1:]) + trapezoids[..., 0]
    return {"first": first, "last": last, "avg": (first + last) / 2}[even]


def _old_gcd(a, b):
    """fractions.gcd, which kept the sign of b and took any kind of number."""
    while b:
        a, b = b, a % b
    return a


class _old_Six:
    """The parts of sklearn.externals.six that are in common use."""

    PY2, PY3 = False, True
    StringIO, BytesIO = _old_io.StringIO, _old_io.BytesIO
    string_types, integer_types, text_type = (str,), (int,), str
    iteritems = staticmethod(lambda mapping: iter(mapping.items()))
    iterkeys = staticmethod(lambda mapping: iter(mapping.keys()))
    itervalues = staticmethod(lambda mapping: iter(mapping.values()))
    with_metaclass = staticmethod(lambda meta, *bases: meta("NewBase", bases, {}))

    class moves:
        cPickle = _old_pickle
        map, range, xrange, zip = map, range, range, zip
