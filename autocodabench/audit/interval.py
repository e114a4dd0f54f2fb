"""How much a score owes to the draw of the test set, asked of the scorer itself.

It scores random halves of the test set. Their scores spread as those of fresh test sets of full size would. Unlike a
bootstrap, a half repeats no id, so a scorer that checks ids takes it.
"""

import re
import statistics
from pathlib import Path

from autocodabench.audit.halving import (
    MIN_UNITS,
    NOT_ALIGNED,
    TestSet,
    halvable_sets,
    halves_of,
    smallest_of,
    too_few,
    units_in_words,
)
from autocodabench.audit.probes.predictions import Predictions
from autocodabench.audit.probes.subject import Subject
from autocodabench.audit.rounds import score_rounds
from autocodabench.core.results import Interval

MAX_ROUNDS = 50
MIN_ROUNDS = 10
MAX_CELLS = 5_000_000  # in all rounds together


def interval_of(subject: Subject, predictions: list[Predictions], key: str, logs: Path) -> Interval:
    scores = subject.scored.scores
    unknown = Interval(task=subject.task.index, key=key, score=scores[key], method="")
    sets = _sets_of(subject, predictions)
    is_grouped = not isinstance(sets, str) and any(each.group_name for each in sets)
    low, high = (scores.get(f"{key}_ci_{end}") for end in ("low", "high"))
    # A scorer's own bootstrap may draw single rows out of groups.
    if low is not None and high is not None and not is_grouped and not _has_another_level(subject, key):
        return _between(unknown, low, high, "by the scorer's own interval")
    if isinstance(sets, str):
        return _lacking(unknown, sets)
    smallest = smallest_of(sets)
    units = units_in_words(len(smallest.units), smallest.group_name)
    cells = sum(len(each.found.rows) * len(each.found.sheet.names) for each in sets)
    if len(smallest.units) < MIN_UNITS:
        return _lacking(unknown, too_few(len(smallest.units), smallest.group_name))
    if cells * MIN_ROUNDS > 4 * MAX_CELLS:
        return _lacking(unknown, f"{sum(len(each.found.rows) for each in sets):,} rows are too many")
    count = max(MIN_ROUNDS, min(MAX_ROUNDS, MAX_CELLS // cells))
    values = [each[key] for each in score_rounds(subject, halves_of(sets, count), logs) if key in each]
    spread = _spread(values, scores[key])
    if spread is None:
        return _lacking(unknown, "the scorer gave no comparable scores for halves of the test set")
    method = f"from {len(values)} random halves of {units}"
    return _between(unknown, scores[key] - 2 * spread, scores[key] + 2 * spread, method)


def _has_another_level(subject: Subject, key: str) -> bool:
    """Whether the leaderboard calls the scorer's own interval anything but 95%."""
    titles = [column.title for column in subject.worker.competition.columns if column.key.startswith(f"{key}_ci_")]
    levels = re.findall(r"(\d+(?:[.,]\d+)?) ?%", " ".join(titles))
    return any(float(level.replace(",", ".")) != 95 for level in levels)


def _sets_of(subject: Subject, predictions: list[Predictions]) -> list[TestSet] | str:
    """Or why there are none."""
    reference = subject.task.parts.get("reference_data")
    if reference is None:
        return NOT_ALIGNED
    return halvable_sets(predictions, subject.worker.bundle.part(reference))


def _lacking(interval: Interval, cause: str) -> Interval:
    return interval.model_copy(update={"method": cause})


def _between(interval: Interval, low: float, high: float, method: str) -> Interval:
    gap = 2**0.5 * (high - low) / 2
    return interval.model_copy(update={"low": low, "high": high, "smallest_gap": gap, "method": method})


def _spread(values: list[float], score: float) -> float | None:
    if len(values) < MIN_ROUNDS:
        return None
    mean, spread = statistics.fmean(values), statistics.stdev(values)
    for scale in sorted((1, 2), key=lambda each: abs(each * mean - score)):  # half of the rows have half of a sum
        if abs(scale * mean - score) <= 3 * scale * spread + 1e-9:
            return scale * spread
    return None
