"""The bundle's own scorer on random halves of the test set, the same halves for every entry.

This is the half-sample bootstrap. It repeats no id, so any scorer that takes a smaller test set takes it.
"""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random

from autocodabench.audit.cells import plain
from autocodabench.audit.halving import MIN_UNITS, TestSet
from autocodabench.audit.probes.predictions import Predictions, find_predictions, reference_sheets
from autocodabench.audit.probes.subject import Edits, Subject
from autocodabench.audit.rounds import read_rounds, with_rounds
from autocodabench.audit.sheet import GROUP_NAME, Sheet, plain_id
from autocodabench.audit.splits import is_training
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.core.files import hash_values
from autocodabench.core.text import printable
from autocodabench.ranking.records import EntryHalves

MAX_HALVES = 200
MIN_HALVES = 30
MAX_CELLS = 40_000_000  # of predictions and reference data, in all halves together
SECONDS = 240  # for one entry's halves. A slow scorer gets through fewer.
GROUPS = "groups_test.csv"  # where the compiler, or a model that writes a bundle, says which rows belong together
_ANSWERS = re.compile(r"(?i)solution|truth|gold|answer|label(?!_?(map|names))")
_NOT_ALIGNED = "the reference data does not match the predictions row by row"


class PairedSet(TestSet):
    """Its rows and groups go by the reference data, so the order in which an entry lists them changes no half."""

    def __init__(self, found: Predictions, reference: Tree) -> None:
        super().__init__(found, reference)
        # None stands for a prediction that the reference data has no row for.
        places: list[object] = [*found.matched] if found.matched else [plain_id(row[0]) for row in found.rows]
        groups = self.groups if self.group_name else places
        self.groups = [None if place is None else group for place, group in zip(places, groups, strict=True)]
        self.units = sorted(set(self.groups) - {None}, key=str)

    @property
    def is_complete(self) -> bool:
        """A row without a prediction would be in every half."""
        source, matched = self.found.source, self.found.matched
        return source is None or matched is None or len(set(matched) - {None}) == len(source.rows)

    @property
    def cells(self) -> int:
        sheets = [self.found.sheet, *(sheet for sheet, _ in self.tables.values())]
        return sum(len(sheet.rows) * len(sheet.names) for sheet in sheets)

    def whole(self) -> Edits:
        return self.only(set(self.groups))

    def half(self, seed: int) -> Edits:
        return self.only({None, *Random(seed).sample(self.units, len(self.units) // 2)})

    def _rows_of(self, sheet: Sheet) -> list[int | None] | None:
        """A table with keys of its own, such as a series and a day, may still be in the order of the labels."""
        source = self.found.source
        rows = super()._rows_of(sheet)
        if rows is None and source and len(sheet.rows) == len(source.rows):
            return super()._rows_of(source)
        return rows

    def _groups(self) -> tuple[str, list[object]]:
        """A column that is called a group is one, however few or small its groups. Rows would promise too much."""
        for name, (sheet, rows) in sorted(self.tables.items(), key=lambda table: table[0] != GROUPS):
            for position, title in enumerate(sheet.names):
                is_named = name == GROUPS or GROUP_NAME.fullmatch(title)
                values = list(map(plain, sheet.column(position))) if is_named else []
                is_the_label = len(sheet.names) > 1 and position in sheet.labels and sheet is self.found.source
                if len(set(values)) < len(values) and not is_the_label:
                    by_row = dict(zip(rows, values, strict=True))
                    return title or name, [by_row.get(number) for number in range(len(self.found.rows))]
        return super()._groups()


def score_halves(subject: Subject, scorer_seconds: float, logs: Path) -> EntryHalves:
    sets = _sets_of(subject)
    if isinstance(sets, str):
        return EntryHalves(lacking=sets)
    smallest = min(sets, key=lambda each: len(each.units))
    halves = EntryHalves(units=len(smallest.units), grouped_by=smallest.group_name)
    count = min(MAX_HALVES, MAX_CELLS // sum(each.cells for each in sets))
    if halves.units < MIN_UNITS:
        return EntryHalves(lacking=f"{units_of(halves)} are too few")
    if count < MIN_HALVES:
        return EntryHalves(lacking="the test set is too large to be scored so often")
    whole, *values = _ask_scorer(subject, _rounds(sets, count), scorer_seconds, logs) or [None]
    real = subject.scored.scores[_key_of(subject)]
    if whole is None or abs(whole - real) > 1e-9 * max(1, abs(real)):
        return EntryHalves(lacking="the whole test set, as we read it, does not give the real score again")
    halves.values = values
    halves.pairing = _pairing(sets)
    return halves


def units_of(halves: EntryHalves) -> str:
    return f"{halves.units:,} groups (by {halves.grouped_by})" if halves.grouped_by else f"{halves.units:,} rows"


def _sets_of(subject: Subject) -> list[PairedSet] | str:
    """Or why there are none."""
    if "reference_data" not in subject.task.parts:
        return "the task has no reference data"
    reference = subject.worker.bundle.part(subject.task.parts["reference_data"])
    found = find_predictions(subject.output, reference)
    if isinstance(found, str):
        return found[0].lower() + found[1:].rstrip(".")
    sets = [PairedSet(each, reference) for each in found if each.matched or each.truth]
    if not sets or not all(each.is_complete for each in sets):
        return _NOT_ALIGNED
    # Were only a part of the test set halved, the intervals would be too narrow.
    halved = {name for each in sets for name in (*each.tables, *each.files)}
    for name, sheet in reference_sheets(reference).items():
        holds_answers = _ANSWERS.search(posixpath.basename(name)) and len(sheet.rows) >= MIN_UNITS
        if (holds_answers or name == GROUPS) and name not in halved and not is_training(name):
            return f"no predictions match the rows of {printable(name)}"
    return sets


def _rounds(sets: list[PairedSet], count: int) -> Iterator[Edits]:
    """First the whole, to show that our way of writing the files changes nothing."""
    yield {name: file for each in sets for name, file in each.whole().items()}
    for seed in range(count):
        yield {name: file for each in sets for name, file in each.half(seed).items()}


def _pairing(sets: list[PairedSet]) -> str:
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


def _key_of(subject: Subject) -> str:
    primary = subject.worker.competition.primary
    assert primary, "A valid bundle has one."
    return primary.key
