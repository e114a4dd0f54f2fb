"""Loads and splits a plan's data with the image's own scikit-learn. Reads /job/job.json and writes to /out."""

from __future__ import annotations

import csv
import hashlib
import importlib
import json
import math
import random
import sys
from collections import Counter
from typing import Any, Callable

Rows = Callable[[int], "list[str]"]
MAX_CLASSES = 1000
PLACES = (
    "metrics linear_model ensemble tree svm neighbors naive_bayes dummy pipeline preprocessing impute compose"
    " decomposition model_selection feature_selection feature_extraction.text discriminant_analysis neural_network"
    " calibration multiclass gaussian_process gaussian_process.kernels kernel_ridge kernel_approximation"
    " cross_decomposition cluster"
)


def load_call(job: dict[str, Any]) -> tuple[Rows, list[Any], list[Any], list[str], list[str]]:
    import numpy
    import sklearn.datasets

    loaded = eval(job["call"], {"sklearn": sklearn, "np": numpy, "numpy": numpy})
    about = loaded if isinstance(loaded, dict) else {}
    data, target = (loaded["data"], loaded["target"]) if about else loaded[:2]
    try:
        matrix, target = numpy.asarray(data, dtype=float), numpy.asarray(target)
    except (TypeError, ValueError):
        sys.exit("The data set is not a plain table of numbers. Export it as CSV, and name that file in the plan.")
    if matrix.ndim != 2 or target.ndim != 1:
        sys.exit("The data set does not have one row of numbers and one target for each sample.")
    names = [str(name) for name in about.get("feature_names", getattr(data, "columns", []))]
    names = names if len(names) == matrix.shape[1] else [f"x{index}" for index in range(matrix.shape[1])]
    meanings = [str(name) for name in about.get("target_names", [])]
    return lambda row: [repr(value) for value in matrix[row].tolist()], target.tolist(), [], names, meanings


def load_table(job: dict[str, Any]) -> tuple[Rows, list[Any], list[Any], list[str], list[str]]:
    file = open("/job/rows.jsonl", "rb")  # noqa: SIM115
    offsets, targets, keys = [0], [], []
    for line in file:
        target, key, _ = json.loads(line)
        offsets.append(offsets[-1] + len(line))
        targets.append(target)
        keys.append(key)

    def cells(row: int) -> list[str]:
        file.seek(offsets[row])
        return list(json.loads(file.readline())[2])

    return cells, targets, keys, job["features"], []


def as_labels(targets: list[Any]) -> list[Any]:
    if all(isinstance(each, (int, float)) and float(each).is_integer() for each in targets):
        return [int(each) for each in targets]
    return [str(each) for each in targets]


def divide(split: dict[str, Any], rows: list[int], by: list[Any], train: Any, test: Any) -> list[list[int]]:
    from sklearn.model_selection import GroupShuffleSplit, train_test_split

    sizes = {"train_size": train, "test_size": test}
    if split["kind"] == "grouped":
        splitter = GroupShuffleSplit(n_splits=1, random_state=split["seed"], **sizes)
        return [
            [rows[index] for index in part] for part in next(splitter.split(rows, groups=[by[row] for row in rows]))
        ]
    if split["kind"] != "random":
        return list(train_test_split(rows, shuffle=False, **sizes))
    stratify = [by[row] for row in rows] if split["stratified"] else None
    return list(train_test_split(rows, random_state=split["seed"], stratify=stratify, **sizes))


def split_by_size(split: dict[str, Any], targets: list[Any], keys: list[Any]) -> list[list[int]]:
    rows, tests = list(range(len(targets))), split["tests"]
    by = keys if split["column"] else targets
    if split["kind"] == "temporal":
        rows.sort(key=keys.__getitem__)
    train, held = divide(split, rows, by, split["train"], round(sum(tests), 10) if tests else None)
    if len(tests) < 2:
        return [train, held]
    return [
        train,
        *divide(split, held, by, None, tests[1] if isinstance(tests[1], int) else round(tests[1] / sum(tests), 10)),
    ]


def within(key: list[float], period: dict[str, Any]) -> bool:
    low, high = period["low"] or [], period["high"] or []
    if max(len(low), len(high)) > len(key):
        sys.exit("The plan gives dates for the split, but its column holds plain numbers.")
    after = key[: len(low)] > low if period["low_open"] else key[: len(low)] >= low
    return bool(after and (key[: len(high)] < high if period["high_open"] else key[: len(high)] <= high))


def split_by_period(periods: list[Any], keys: list[Any]) -> list[list[int]]:
    parts: list[list[int]] = [[] for _ in periods]
    for row, key in enumerate(keys):
        homes = [index for index, period in enumerate(periods) if period and within(key, period)]
        if len(homes) > 1:
            sys.exit(f"The split's periods overlap at {'-'.join(format(part, 'g') for part in key[:3])}.")
        if homes or None in periods:
            parts[homes[0] if homes else periods.index(None)].append(row)
    if periods[0] is None and all(parts[1:]):  # unstated training data is what comes before the test sets
        first = min(keys[row] for part in parts[1:] for row in part)
        parts[0] = [row for row in parts[0] if keys[row] < first]
    return parts


def write(name: str, header: list[str], rows: Any) -> None:
    with open(f"/out/{name}.csv", "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(rows)


def locate(name: str) -> str | None:
    for place in [*(f"sklearn.{each}" for each in PLACES.split()), "scipy.stats", "numpy"]:
        module = importlib.import_module(place)
        if name in getattr(module, "__all__", ()) or getattr(vars(module).get(name), "__module__", "") == place:
            return place
    return None


def main() -> None:
    with open("/job/job.json", encoding="utf-8") as file:
        job = json.load(file)
    cells, targets, keys, features, meanings = load_call(job) if job["call"] else load_table(job)
    split, kind = job["split"], job["kind"]
    discrete = len(set(targets)) <= 20 and all(
        float(each).is_integer() for each in targets if not isinstance(each, str)
    )
    kind = kind or ("classification" if discrete or isinstance(next(iter(targets), 0), str) else "regression")
    if kind == "classification":
        targets = as_labels(targets)
        if not 2 <= len(set(targets)) <= min(MAX_CLASSES, max(2, len(targets) // 2)):
            sys.exit(
                f"The target has {len(set(targets))} different values in {len(targets)} rows, which is no"
                " classification task."
            )
    elif not all(map(math.isfinite, targets)):
        sys.exit("The target has values that are not finite.")
    parts = split_by_period(split["periods"], keys) if split["periods"] else split_by_size(split, targets, keys)
    if not all(parts):
        sys.exit(f"The split leaves a set empty: it gives {' / '.join(str(len(part)) for part in parts)} rows.")
    for index, part in enumerate(parts):
        if index and split["kind"] != "random":  # a table's own order often follows the label
            random.Random(hashlib.sha256(repr([targets[row] for row in part]).encode()).hexdigest()).shuffle(part)
        write(f"X_{index}", features, map(cells, part))
        write(f"y_{index}", [job["target"]], ([targets[row]] for row in part))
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
        "modules": {name: locate(name) for name in job["names"]},
    }
    with open("/out/facts.json", "w", encoding="utf-8") as file:
        json.dump(facts, file)


if __name__ == "__main__":
    main()
