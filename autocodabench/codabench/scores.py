"""From the scorer's output to leaderboard columns, as the worker and the site do it."""

import json
import re
import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Any

from autocodabench.codabench.bundle.document import YamlError, load_yaml
from autocodabench.codabench.directions import is_timing
from autocodabench.codabench.releases import OLD, Release
from autocodabench.core.errors import LimitExceeded
from autocodabench.core.findings import finding
from autocodabench.core.results import Column, Finding, Scores
from autocodabench.core.text import did_you_mean, listing, shorten

MAX_SCORES_BYTES = 16 * 1024**2
_COMPUTATIONS: dict[str, Callable[[list[float]], float]] = {"avg": statistics.fmean, "sum": sum, "min": min, "max": max}
# The old worker's YAML loader knows Python's own tags, which yaml.dump writes for tuples and under Python 2.
_PLAIN_TAGS = {"unicode": "str", "str": "str", "long": "int", "int": "int", "float": "float", "tuple": "seq"}
_PYTHON_TAG = re.compile(rf"!!python/({'|'.join(_PLAIN_TAGS)})\b")


class NoScores(Exception):
    """The scorer left nothing that the platform would record."""


def read_scores(output: Path, release: Release) -> dict[str, Any]:
    file = output / "scores.json"
    if not file.is_file():
        file = output / "scores.txt"
    if not file.is_file():
        wrote = listing(sorted(path.name for path in output.iterdir()))
        raise NoScores(f"The scorer wrote neither scores.json nor scores.txt to /app/output (it wrote: {wrote}).")
    if file.stat().st_size > MAX_SCORES_BYTES:
        raise NoScores(f"{file.name} is larger than 16 MiB.")
    return parse_scores(Path(file.name), file.read_bytes(), release)


def parse_scores(file: Path, content: bytes, release: Release) -> dict[str, Any]:
    try:
        text = content.decode()
        if release == OLD and file.suffix == ".txt":
            text = _PYTHON_TAG.sub(lambda tag: f"!!{_PLAIN_TAGS[tag[1]]}", text)
        written = json.loads(text) if file.suffix == ".json" else load_yaml(text, file.name)[0].value
    except (ValueError, YamlError, RecursionError, LimitExceeded) as error:
        raise NoScores(f"{file.name} cannot be read ({shorten(str(error))}).") from None
    if not isinstance(written, dict):
        hint = " It is read as YAML, so each colon needs a space after it." if file.suffix == ".txt" else ""
        raise NoScores(f"{file.name} holds {shorten(repr(written), 60)}, not names with values.{hint}")
    for key, value in written.items():
        try:
            json.dumps(value, allow_nan=False)
        except (ValueError, TypeError, RecursionError):
            raise NoScores(
                f"'{key}' in {file.name} is NaN, infinite or not a plain value, so the platform records no score at"
                " all."
            ) from None
    return {str(key): value for key, value in written.items()}


def to_columns(written: dict[str, Any], columns: list[Column], file: str) -> tuple[Scores, list[Finding]]:
    scores: Scores = {}
    found = []
    extra = sorted(written.keys() - {column.key for column in columns})
    for column in columns:
        if column.computation:
            if column.key in written:
                message = (
                    f"The scorer writes '{column.key}', which is a computed column; the site then fails on the"
                    " duplicate."
                )
                found.append(finding("score-column", message, "Leave that key out of the scores.", file))
        elif column.key not in written:
            message = f"Column '{column.key}' got no score. The scorer wrote: {listing(written)}."
            fix = did_you_mean(column.key, extra[:500], "Keys must match exactly.")
            found.append(finding("score-column", message, fix, file))
        elif (number := _storable(written[column.key])) is None:
            shown = shorten(repr(written[column.key]), 60)
            message = f"Column '{column.key}' got {shown}, which the site cannot store."
            found.append(finding("score-column", message, "Write a finite number below 1e10 in size.", file))
        else:
            scores[column.key] = number
    _compute(scores, columns)
    if extra:
        message = f"No column shows {listing(extra)}."
        found.append(finding("score-extra", message, "Add columns for those you want.", file))
    return scores, found


def changed_scores(first: Scores, second: Scores) -> list[str]:
    """The keys of `first` that `second` lacks or has another value for. Times differ on every run, and do not count."""
    keys = [key for key in first if not is_timing(key)]
    return [key for key in keys if key not in second or abs(second[key] - first[key]) > 1e-9]


def show_scores(scores: Scores) -> str:
    return listing((f"{key} {value:.6g}" for key, value in scores.items()), 3)


def _storable(value: object) -> float | None:
    """The number as the site's database holds it: ten digits on each side of the point."""
    if not isinstance(value, int | float | str):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return round(number, 10) if abs(number) < 1e10 else None


def _compute(scores: Scores, columns: list[Column]) -> None:
    keys = {column.index: column.key for column in columns}
    for column in sorted(columns, key=lambda column: column.index):
        inputs = [scores[keys[index]] for index in column.computation_indexes if keys[index] in scores]
        if column.computation in _COMPUTATIONS and inputs:  # a rank among all entries is not one submission's to have
            scores[column.key] = round(_COMPUTATIONS[column.computation](inputs), 10)
