"""What Python 2 did, for Python 3."""

# mypy: ignore-errors
# These definitions are copied into users' code, so they have no annotations, and every name starts with "_old_".

import decimal as _old_decimal
import functools as _old_functools
import itertools as _old_itertools
import math as _old_math
import random as _old_stdlib_random
import sys as _old_sys


def _old_div(left, right):
    """Python 2's `/`, which rounded down between whole numbers."""
    if type(left) is float or type(right) is float:
        return left / right
    if isinstance(left, int) and isinstance(right, int):
        return left // right
    kind = _old_numpy_kind(left, right)
    if kind == "O":
        return _old_sys.modules["numpy"].frompyfunc(_old_div, 2, 1)(left, right)
    return left // right if kind in ("b", "i", "u") else left / right


def _old_idiv(left, right):
    """Python 2's `/=`, which changed an array in place."""
    kind = _old_numpy_kind(left, right)
    if kind == "O" and getattr(left, "ndim", 0):
        left[...] = _old_div(left, right)
    elif kind in ("b", "i", "u") or (isinstance(left, int) and isinstance(right, int)):
        left //= right
    else:
        left /= right
    return left


def _old_numpy_kind(left, right):
    """The kind of number that NumPy makes of the two. None for pandas and sparse matrices, which divided truly."""
    numpy = _old_sys.modules.get("numpy")
    if numpy is None:
        return None
    own, plain = (numpy.ndarray, numpy.generic), (int, list, tuple, range)
    if not isinstance(left, own + plain) or not isinstance(right, own + plain):
        return None
    if not isinstance(left, own) and not isinstance(right, own):
        return None
    types = [numpy.asarray(each).dtype for each in (left, right) if not isinstance(each, int)]
    return numpy.result_type(*types).kind if all(each.kind in "biuO" for each in types) else None


def _old_divide(left, right):
    """`numpy.divide` under Python 2, which rounded down between whole numbers."""
    import numpy

    is_whole = all(numpy.asarray(each).dtype.kind in "biu" for each in (left, right))
    return numpy.floor_divide(left, right) if is_whole else numpy.divide(left, right)


def _old_round(number, ndigits=0):
    """Python 2's `round`: a half goes away from zero, and the result is a float."""
    exact = _old_decimal.Decimal(float(number))
    if not exact.is_finite():
        return float(number)
    context = _old_decimal.Context(prec=1000, rounding=_old_decimal.ROUND_HALF_UP)
    return float(context.quantize(exact, _old_decimal.Decimal(1).scaleb(-int(ndigits))))


def _old_range(*limits):
    return list(range(*limits))


def _old_zip(*sequences):
    return list(zip(*sequences))


def _old_map(function, *sequences):
    """Python 2's `map`: a list, as long as the longest sequence."""
    rows = _old_itertools.zip_longest(*sequences)
    if function is None:
        return [row if len(sequences) > 1 else row[0] for row in rows]
    return [function(*row) for row in rows]


def _old_filter(function, sequence):
    """Python 2's `filter`: text stays text, a tuple stays a tuple, and the rest becomes a list."""
    kept = list(filter(function, sequence))
    if isinstance(sequence, str):
        return "".join(kept)
    return tuple(kept) if isinstance(sequence, tuple) else kept


def _old_cmp(left, right):
    return int(left > right) - int(left < right)


def _old_sorted(values, cmp=None, key=None, reverse=False):
    """Python 2's `sorted`, which took a function that compares."""
    if cmp is None:
        return sorted(values, key=key, reverse=reverse)
    comparable = _old_functools.cmp_to_key(cmp)
    return sorted(values, key=lambda value: comparable(key(value) if key else value), reverse=reverse)


def _old_sort(values, *arguments, **options):
    if not isinstance(values, list):
        return values.sort(*arguments, **options)
    values[:] = _old_sorted(values, *arguments, **options)
    return None


def _old_next(iterator):
    return iterator.next() if hasattr(iterator, "next") else next(iterator)


def _old_unicode(value="", *encoding, **options):
    """Python 2's `unicode`. What it had to decode is text already."""
    return value if isinstance(value, str) else str(value, *encoding, **options)


class _old_Random(_old_stdlib_random.Random):
    """Shuffles, chooses and draws whole numbers as Python 2 did from the same seed."""

    def _randbelow(self, limit):
        if limit < 2**53:
            return int(self.random() * limit)
        while True:
            drawn = self.getrandbits(int(1.00001 + _old_math.log(limit - 1, 2)))
            if drawn < limit:
                return drawn

    def sample(self, population, k):
        return super().sample(population if isinstance(population, range) else list(population), k)


@_old_functools.lru_cache(maxsize=None)
def _old_random():
    """Draws from the stream that `random.seed` sets."""
    shared = _old_Random()
    shared.random = _old_stdlib_random.random
    shared.getrandbits = _old_stdlib_random.getrandbits
    return shared
