"""Runs each program of programs.json, in Python 2.7 or 3, and prints what they gave on its last line."""

import json
import numbers
import sys
import traceback
import types
import warnings

import numpy


def plain(value):
    """Values, shapes and the kinds of containers and numbers."""
    kind = type(value).__name__
    if kind == "DataFrame":
        return [kind, plain(list(value.columns)), [plain(value.iloc[:, each]) for each in range(value.shape[1])]]
    if kind == "Series":
        return [kind, plain(list(value.index)), plain(numpy.asarray(value))]
    if isinstance(value, numpy.ndarray):
        return [kind, list(value.shape), value.dtype.kind, plain(value.tolist())]
    if isinstance(value, (list, tuple)):
        return [kind, [plain(each) for each in value]]
    if isinstance(value, dict):
        return [kind, plain(sorted(value.items()))]
    if isinstance(value, (bool, numpy.bool_)):
        return str(value)
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        return float(value)
    if isinstance(value, numbers.Complex):
        return [float(value.real), float(value.imag)]
    return str(value)


def data():
    random = numpy.random.RandomState(0)
    rows = random.randn(107, 5)
    signal = rows[:, 0] + rows[:, 1] * rows[:, 2] / 2 + random.randn(107) / 2
    three = numpy.digitize(signal, [-0.8, 0.2]) + 1
    return {"X": rows, "y2": (signal > 0.3).astype(int), "y3": three, "yr": signal, "Z": random.randn(8, 5)}


def run(name, code):
    module = sys.modules[name] = types.ModuleType(name)
    vars(module).update(data())
    numpy.random.seed(0)
    try:
        exec(compile(code, name, "exec"), vars(module))
        return {"result": plain(module.result)}
    except Exception:
        return {"error": traceback.format_exc()}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with open(sys.argv[1]) as file:
        outcomes = {name: run(str(name), code) for name, code in sorted(json.load(file).items())}
    print("\n" + json.dumps(outcomes))
