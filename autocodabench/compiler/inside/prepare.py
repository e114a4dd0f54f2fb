"""Splits a spec's data with the image's own scikit-learn. Reads /source, and writes the rows of each set to /out."""

from __future__ import annotations

import difflib
import hashlib
import importlib
import itertools
import json
import math
import pkgutil
import random
import sys
from collections import Counter
from typing import Any

MAX_CLASSES = 1000
PLACES = (
    "metrics linear_model ensemble tree svm neighbors naive_bayes dummy pipeline preprocessing impute compose"
    " decomposition model_selection feature_selection feature_extraction.text discriminant_analysis neural_network"
    " calibration multiclass gaussian_process gaussian_process.kernels kernel_ridge kernel_approximation"
    " cross_decomposition cluster"
)


def load_call(recipe: dict[str, Any]) -> tuple[list[Any], list[Any], list[str], list[str]]:
    """It also writes the rows, as a table's are staged."""
    import numpy
    import sklearn.datasets

    loaded = eval(recipe["call"], {"sklearn": sklearn, "np": numpy, "numpy": numpy})
    about = loaded if isinstance(loaded, dict) else {}
    data, target = (loaded["data"], loaded["target"]) if about else loaded[:2]
    try:
        matrix, target = numpy.asarray(data, dtype=float), numpy.asarray(target)
    except (TypeError, ValueError):
        sys.exit("The data set is not a plain table of numbers. Export it as CSV, and name that file in the plan.")
    if matrix.ndim != 2 or target.ndim != 1:
        sys.exit("The data set does not have one row of numbers and one target for each sample.")
    names = [str(name) for name in about.get("feature_names", getattr(data, "columns", []))]
    if len(names) != matrix.shape[1]:
        names = [f"x{index}" for index in range(matrix.shape[1])]
    meanings = [str(name) for name in about.get("target_names", [])]
    with open("/out/rows.jsonl", "w", encoding="utf-8") as file:
        for label, values in zip(target.tolist(), matrix):
            file.write(json.dumps([label, None, [repr(value) for value in values.tolist()]]) + "\n")
    return target.tolist(), [], names, meanings


def load_table(recipe: dict[str, Any]) -> tuple[list[Any], list[Any], list[str], list[str]]:
    targets, keys = [], []
    with open("/source/rows.jsonl", "rb") as file:
        for line in file:
            target, key, _ = json.loads(line)
            targets.append(target if isinstance(target, (str, float)) else None)  # a list divides nothing
            keys.append(key)
    return targets, keys, recipe["features"], []


def as_labels(targets: list[Any]) -> list[Any]:
    if all(isinstance(each, (int, float)) and float(each).is_integer() for each in targets):
        return [int(each) for each in targets]
    return [str(each) for each in targets]


def divide(split: dict[str, Any], rows: list[int], by: list[Any], train: Any, test: Any) -> list[list[int]]:
    from sklearn.model_selection import GroupShuffleSplit, train_test_split

    sizes = {"train_size": train, "test_size": test}
    if split["kind"] == "grouped":
        splitter = GroupShuffleSplit(n_splits=1, random_state=split["seed"], **sizes)
        groups = [by[row] for row in rows]
        parts = next(splitter.split(rows, groups=groups))
        return [[rows[index] for index in part] for part in parts]
    if split["kind"] != "random":
        return list(train_test_split(rows, shuffle=False, **sizes))
    stratify = [by[row] for row in rows] if split["stratified"] else None
    return list(train_test_split(rows, random_state=split["seed"], stratify=stratify, **sizes))


def split_by_size(split: dict[str, Any], targets: list[Any], keys: list[Any]) -> list[list[int]]:
    rows, tests = list(range(len(targets))), split["tests"]
    by = keys if split["column"] else targets
    if split["kind"] == "temporal":
        rows.sort(key=keys.__getitem__)
    held_size = round(sum(tests), 10) if tests else None
    train, held = divide(split, rows, by, split["train"], held_size)
    if len(tests) < 2:
        return [train, held]
    final_size = tests[1]
    if not isinstance(final_size, int):  # a share of all rows becomes a share of those held out
        final_size = round(final_size / sum(tests), 10)
    return [train, *divide(split, held, by, None, final_size)]


def within(key: list[float], period: dict[str, Any]) -> bool:
    low, high = period["low"] or [], period["high"] or []
    if max(len(low), len(high)) > len(key):
        sys.exit("The plan gives dates for the split, but its column holds plain numbers.")
    # A bound such as a year is compared with only as much of the date as it gives.
    start, end = key[: len(low)], key[: len(high)]
    after_low = start > low if period["low_open"] else start >= low
    before_high = end < high if period["high_open"] else end <= high
    return bool(after_low and before_high)


def split_by_period(periods: list[Any], keys: list[Any]) -> list[list[int]]:
    parts: list[list[int]] = [[] for _ in periods]
    for row, key in enumerate(keys):
        homes = [index for index, period in enumerate(periods) if period and within(key, period)]
        if len(homes) > 1:
            sys.exit(f"The split's periods overlap at {'-'.join(format(part, 'g') for part in key[:3])}.")
        if homes:
            parts[homes[0]].append(row)
        elif None in periods:
            parts[periods.index(None)].append(row)
    if periods[0] is None and all(parts[1:]):  # unstated training data is what comes before the test sets
        first = min(keys[row] for part in parts[1:] for row in part)
        parts[0] = [row for row in parts[0] if keys[row] < first]
    return parts


def split_rows(split: dict[str, Any], targets: list[Any], keys: list[Any]) -> list[list[int]]:
    if split["own_sizes"]:
        ends = list(itertools.accumulate(split["own_sizes"]))
        return [list(range(start, end)) for start, end in zip([0, *ends], ends)]
    return split_by_period(split["periods"], keys) if split["periods"] else split_by_size(split, targets, keys)


def places() -> list[str]:
    return [*(f"sklearn.{each}" for each in PLACES.split()), "scipy.stats", "numpy"]


def locate(name: str) -> str | None:
    for place in places():
        module = importlib.import_module(place)
        if name in getattr(module, "__all__", ()) or getattr(vars(module).get(name), "__module__", "") == place:
            return place
    return None


def nearest(name: str, known: list[str]) -> str | None:
    by_lower_case = {each.lower(): each for each in sorted(known) if not each.startswith("_")}
    close = difflib.get_close_matches(name.lower(), list(by_lower_case), 1)
    return by_lower_case[close[0]] if close else None


def nearest_anywhere(name: str) -> str | None:
    homes: dict[str, str] = {}
    for place in places():
        for each in getattr(importlib.import_module(place), "__all__", ()):
            homes.setdefault(each, place)
    close = nearest(name, list(homes))
    return close and f"{homes[close]}.{close}"


def step_into(holder: Any, path: str) -> Any:
    """What a dotted path names, given what the path without its last part names."""
    try:
        return getattr(holder, path.rpartition(".")[2])
    except AttributeError:
        return importlib.import_module(path)


def lack_of(name: str) -> dict[str, Any] | None:
    """None if the image has this dotted name."""
    parts = name.split(".")
    holder = None
    for position, part in enumerate(parts):
        try:
            holder = step_into(holder, ".".join(parts[: position + 1]))
        except ImportError:
            inside = [each.name for each in pkgutil.iter_modules(getattr(holder, "__path__", []) if position else None)]
            close = nearest(part, [*inside, *dir(holder)])
            guess = close and ".".join([*parts[:position], close, *parts[position + 1 :]])
            if position and locate(parts[-1]):  # the right name in the wrong module
                guess = nearest_anywhere(parts[-1])
            return {"nearest": guess, "library": None if position else part}
    return None


def look_up_names(recipe: dict[str, Any]) -> dict[str, str | None]:
    """Write down the names that the image lacks, and return the module of each bare one."""
    modules = {name: locate(name) for name in recipe["names"] if "." not in name}
    lacking = {name: lack_of(name) for name in recipe["names"] if "." in name}
    lacking.update({name: {"nearest": nearest_anywhere(name)} for name in modules if not modules[name]})
    with open("/out/lacking.json", "w", encoding="utf-8") as file:
        json.dump({name: lack for name, lack in lacking.items() if lack}, file)
    return modules


def main() -> None:
    with open("/source/recipe.json", encoding="utf-8") as file:
        recipe = json.load(file)
    modules = look_up_names(recipe)
    load = load_call if recipe["call"] else load_table
    targets, keys, features, meanings = load(recipe)
    split = recipe["split"]
    kind = recipe["kind"]
    if kind == "classification":
        targets = as_labels(targets)
        if not 2 <= len(set(targets)) <= min(MAX_CLASSES, max(2, len(targets) // 2)):
            sys.exit(
                f"The target has {len(set(targets))} different values in {len(targets)} rows, which is no"
                " classification task."
            )
    elif recipe["call"] and not all(map(math.isfinite, targets)):
        sys.exit("The target has values that are not finite.")
    parts = split_rows(split, targets, keys)
    if not all(parts):
        sys.exit(f"The split leaves a set empty: it gives {' / '.join(str(len(part)) for part in parts)} rows.")
    for index, part in enumerate(parts):
        # A table's own order often follows the label. Rows with ids are shuffled later, with a better secret.
        if index and split["kind"] != "random" and not recipe["ids"]:
            labels = repr([targets[row] for row in part])
            seed = hashlib.sha256(labels.encode()).hexdigest()
            random.Random(seed).shuffle(part)
        with open(f"/out/set_{index}.txt", "w", encoding="utf-8") as file:
            file.writelines(f"{row}\n" for row in part)
    classes = sorted({targets[row] for part in parts for row in part}) if kind == "classification" else []
    counts = [Counter(targets[row] for row in part) for part in parts]
    facts = {
        "kind": kind,
        "features": features,
        "rows": len(targets),
        "sizes": [len(part) for part in parts],
        "classes": classes,
        "meanings": meanings if len(meanings) == len(classes) else [],
        "counts": [[count[label] for label in classes] for count in counts],
        "modules": modules,
    }
    with open("/out/facts.json", "w", encoding="utf-8") as file:
        json.dump(facts, file)


if __name__ == "__main__":
    main()
