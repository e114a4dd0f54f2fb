"""How much a score owes to the draw of the test set, asked of the scorer itself.

It scores random halves of the test set. Their scores spread as those of fresh test sets of full size would. Unlike a
bootstrap, a half repeats no id, so a scorer that checks ids takes it.
"""

import statistics
from pathlib import Path

from autocodabench.audit.halving import MIN_UNITS, TestSet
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
    low, high = (scores.get(f"{key}_ci_{end}") for end in ("low", "high"))
    if low is not None and high is not None:
        return _between(unknown, low, high, "by the scorer's own interval")
    reference = subject.task.parts.get("reference_data")
    aligned = [found for found in predictions if found.matched or found.truth]
    if reference is None or not aligned:
        return unknown.model_copy(update={"method": "the reference data does not match the predictions row by row"})
    sets = [TestSet(found, subject.worker.bundle.part(reference)) for found in aligned]
    units = len(set(sets[0].groups))
    cells = sum(len(found.rows) * len(found.sheet.names) for found in aligned)
    if units < MIN_UNITS or cells * MIN_ROUNDS > 4 * MAX_CELLS:
        return unknown.model_copy(update={"method": f"{units:,} rows are too {'few' if units < MIN_UNITS else 'many'}"})
    count = max(MIN_ROUNDS, min(MAX_ROUNDS, MAX_CELLS // cells))
    halves = ({name: entry for each in sets for name, entry in each.half(seed).items()} for seed in range(count))
    values = [each[key] for each in score_rounds(subject, halves, logs) if key in each]
    spread = _spread(values, scores[key])
    if spread is None:
        return unknown.model_copy(update={"method": "the scorer gave no comparable scores for halves of the test set"})
    what = f"groups, by {sets[0].group_name}" if sets[0].group_name else "rows"
    method = f"from {len(values)} random halves of {units:,} {what}"
    return _between(unknown, scores[key] - 2 * spread, scores[key] + 2 * spread, method)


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
