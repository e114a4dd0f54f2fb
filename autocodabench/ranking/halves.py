"""The bundle's own scorer on random halves of the test set, the same halves for every entry.

This is the half-sample bootstrap. It repeats no id, so any scorer that takes a smaller test set takes it.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from autocodabench.audit.halving import (
    MIN_UNITS,
    TestSet,
    halvable_sets,
    halves_of,
    smallest_of,
    too_few,
    units_in_words,
)
from autocodabench.audit.probes.predictions import find_predictions
from autocodabench.audit.probes.subject import Edits, Subject
from autocodabench.audit.rounds import read_rounds, with_rounds
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.core.files import hash_values
from autocodabench.ranking.records import EntryHalves

MAX_HALVES = 200
MIN_HALVES = 30
MAX_CELLS = 40_000_000  # of predictions and reference data, in all halves together
SECONDS = 240  # for one entry's halves. A slow scorer gets through fewer.


def score_halves(subject: Subject, scorer_seconds: float, logs: Path) -> EntryHalves:
    sets = _sets_of(subject)
    if isinstance(sets, str):
        return EntryHalves(lacking=sets)
    smallest = smallest_of(sets)
    halves = EntryHalves(units=len(smallest.units), grouped_by=smallest.group_name)
    count = min(MAX_HALVES, MAX_CELLS // sum(map(_cells_in, sets)))
    if halves.units < MIN_UNITS:
        return EntryHalves(lacking=too_few(halves.units, halves.grouped_by))
    if count < MIN_HALVES:
        return EntryHalves(lacking="the test set is too large to be scored so often")
    scores = _ask_scorer(subject, _rounds(sets, count), scorer_seconds, logs)
    if not scores or not _is_real_score(scores[0], subject):
        return EntryHalves(lacking="the whole test set, as we read it, does not give the real score again")
    halves.values = scores[1:]
    halves.pairing = _pairing(sets)
    return halves


def units_of(halves: EntryHalves) -> str:
    return units_in_words(halves.units, halves.grouped_by)


def _sets_of(subject: Subject) -> list[TestSet] | str:
    """Or why there are none."""
    if "reference_data" not in subject.task.parts:
        return "the task has no reference data"
    reference = subject.worker.bundle.part(subject.task.parts["reference_data"])
    found = find_predictions(subject.output, reference)
    if isinstance(found, str):
        return found[0].lower() + found[1:].rstrip(".")
    return halvable_sets(found, reference)


def _cells_in(test_set: TestSet) -> int:
    sheets = [test_set.found.sheet, *(sheet for sheet, _ in test_set.tables.values())]
    return sum(len(sheet.rows) * len(sheet.names) for sheet in sheets)


def _rounds(sets: list[TestSet], count: int) -> Iterator[Edits]:
    """First the whole, to show that our way of writing the files changes nothing."""
    yield {name: file for each in sets for name, file in each.whole().items()}
    yield from halves_of(sets, count)


def _pairing(sets: list[TestSet]) -> str:
    """A digest of the reference data in the first halves."""
    digests = []
    for edits in _rounds(sets, 3):
        reference = {name: file for name, file in edits.items() if name.startswith("ref/")}
        written = Tree("half", {name: file for name, file in reference.items() if file})
        digests.append((written.digest, sorted(reference)))
    return hash_values(digests)


def _ask_scorer(subject: Subject, rounds: Iterator[Edits], scorer_seconds: float, logs: Path) -> list[float | None]:
    worker, task = with_rounds(subject, rounds, SECONDS)
    # The phase's time limit is for one scoring. The last round may begin just before the time is up.
    limit = round(SECONDS + 60 + 5 * scorer_seconds)
    phases = [replace(phase, time_limit=limit) for phase in worker.competition.phases]
    worker = replace(worker, competition=replace(worker.competition, phases=phases))
    worker.score_predictions(task, *subject.edited({}), logs)
    return [scores.get(_key_of(subject)) for scores in read_rounds(subject, logs)]


def _is_real_score(score: float | None, subject: Subject) -> bool:
    real = subject.scored.scores[_key_of(subject)]
    return score is not None and abs(score - real) <= 1e-9 * max(1, abs(real))


def _key_of(subject: Subject) -> str:
    primary = subject.worker.competition.primary
    assert primary, "A valid bundle has one."
    return primary.key
