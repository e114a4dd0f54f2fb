"""Cutting a test set in half: the predictions, and all that belongs to them in the reference data."""

import posixpath
import re
from collections.abc import Iterator
from random import Random

from autocodabench.audit.cells import number_of, plain
from autocodabench.audit.probes.predictions import Predictions, numbers_in, reference_sheets
from autocodabench.audit.probes.subject import Edits
from autocodabench.audit.sheet import GROUP_NAME, Sheet, match_rows, plain_id
from autocodabench.audit.splits import is_training
from autocodabench.codabench.bundle.tree import Tree, bytes_entry
from autocodabench.core.text import printable

MIN_UNITS = 8
GROUPS = "groups_test.csv"  # where the compiler, or a model that writes a bundle, says which rows belong together
NOT_ALIGNED = "the reference data does not match the predictions row by row"
_ANSWERS = re.compile(r"(?i)solution|truth|gold|answer|label(?!_?(map|names))")
Grouping = tuple[str, list[object]]  # what the rows are grouped by, and the group of each prediction


class TestSet:
    """The rows of one set of predictions, with everything in the reference data that belongs to each.

    Its rows and groups go by the reference data, so the order in which predictions are listed changes no half.
    """

    def __init__(self, found: Predictions, reference: Tree) -> None:
        self.found = found
        self.tables: dict[str, tuple[Sheet, list[int | None]]] = {}
        for name, sheet in reference_sheets(reference).items():
            if not is_training(name) and (rows := self._rows_of(sheet)):
                self.tables[name] = (sheet, rows)
        self.files = self._files_of_rows(reference)
        # None stands for a prediction that the reference data has no row for.
        places: list[object] = [*found.matched] if found.matched else [plain_id(row[0]) for row in found.rows]
        grouping = self._named_groups() or self._likely_groups() or self._groups_in_ids()
        self.group_name, groups = grouping or ("", places)
        self.groups = [None if place is None else group for place, group in zip(places, groups, strict=True)]
        self.units = sorted(set(self.groups) - {None}, key=str)

    @property
    def is_complete(self) -> bool:
        """A row without a prediction would be in every half."""
        source, matched = self.found.source, self.found.matched
        return source is None or matched is None or len(set(matched) - {None}) == len(source.rows)

    def whole(self) -> Edits:
        return self._only(set(self.groups))

    def half(self, seed: int) -> Edits:
        return self._only({None, *Random(seed).sample(self.units, len(self.units) // 2)})

    def _only(self, chosen: set[object]) -> Edits:
        """The files with these rows or groups alone, by their paths below /app/input."""
        kept = [group in chosen for group in self.groups]
        rows = [row for row, is_kept in zip(self.found.rows, kept, strict=True) if is_kept]
        edits = {f"res/{name}": entry for name, entry in self.found.edits(rows).items()}
        if self.found.suffix is not None:
            edits = {name: None for name, entry in edits.items() if entry is None}
        for name, (sheet, numbers) in self.tables.items():
            its_rows = [row for row, number in zip(sheet.rows, numbers, strict=True) if number is None or kept[number]]
            edits[f"ref/{name}"] = bytes_entry(sheet.write(its_rows))
        return edits | {f"ref/{name}": None for name, number in self.files.items() if not kept[number]}

    def _rows_of(self, sheet: Sheet) -> list[int | None] | None:
        """For each of its rows, that of the predictions."""
        source = self.found.source
        if source is None or len(sheet.rows) != len(source.rows):
            return match_rows(sheet, self.found.sheet)
        # A table without ids is in the order of the labels. So may one be with keys of its own, such as a day.
        by_own_ids = match_rows(sheet, self.found.sheet) if sheet.ids else None
        return by_own_ids or match_rows(source, self.found.sheet)

    def _files_of_rows(self, reference: Tree) -> dict[str, int]:
        """Where each row's truth is a file that no table names: the row of each reference file."""
        found = self.found
        if found.suffix is None or not found.truth or self.tables:
            return {}
        by_name = {row[0]: number for number, row in enumerate(found.rows)}
        by_numbers = {numbers_in(row[0]): number for number, row in enumerate(found.rows)}
        files = {}
        for name in reference.files:
            stem = posixpath.basename(name).partition(".")[0]
            numbers = numbers_in(stem)
            if stem in by_name:
                files[name] = by_name[stem]
            elif numbers and numbers in by_numbers:
                files[name] = by_numbers[numbers]
        return files

    def _named_groups(self) -> Grouping | None:
        """A column that is called a group is one, however few or small its groups. Rows would promise too much."""
        for name, (sheet, rows) in sorted(self.tables.items(), key=lambda table: table[0] != GROUPS):
            for position, title in enumerate(sheet.names):
                is_named = name == GROUPS or GROUP_NAME.fullmatch(title)
                values = list(map(plain, sheet.column(position))) if is_named else []
                is_the_label = len(sheet.names) > 1 and position in sheet.labels and sheet is self.found.source
                if len(set(values)) < len(values) and not is_the_label:
                    by_row = dict(zip(rows, values, strict=True))
                    return title or name, [by_row.get(number) for number in range(len(self.found.rows))]
        return None

    def _likely_groups(self) -> Grouping | None:
        """A label such as the speaker, or a column of test_rows.csv, which has those that our own metrics group by."""
        for name, (sheet, rows) in self.tables.items():
            for position, title in enumerate(sheet.names):
                is_for_metric = name == "test_rows.csv" and position < len(sheet.names) - 1
                if not (GROUP_NAME.fullmatch(title) or is_for_metric):
                    continue
                values = list(map(plain, sheet.column(position)))
                is_amount = any(number_of(value) is not None and "." in value for value in values)
                if MIN_UNITS <= len(set(values)) <= len(values) / 2 and not is_amount:
                    by_row = dict(zip(rows, values, strict=True))
                    return title, [by_row.get(number, number) for number in range(len(self.found.rows))]
        return None

    def _groups_in_ids(self) -> Grouping | None:
        """As in q17-d4, the id of a document for a query."""
        starts: list[object] = [re.split(r"[-_:/]", id[0])[0] for id in self.found.sheet.ids or []]
        return ("the start of the id", starts) if MIN_UNITS <= len(set(starts)) <= len(starts) / 2 else None


def halvable_sets(predictions: list[Predictions], reference: Tree) -> list[TestSet] | str:
    """Or why there are none. Were only a part of the test set halved, an interval would be too narrow."""
    sets = [TestSet(found, reference) for found in predictions if found.matched or found.truth]
    if not sets or not all(each.is_complete for each in sets):
        return NOT_ALIGNED
    halved = {name for each in sets for name in (*each.tables, *each.files)}
    for name, sheet in reference_sheets(reference).items():
        holds_answers = _ANSWERS.search(posixpath.basename(name)) and len(sheet.rows) >= MIN_UNITS
        if (holds_answers or name == GROUPS) and name not in halved and not is_training(name):
            return f"no predictions match the rows of {printable(name)}"
    return sets


def smallest_of(sets: list[TestSet]) -> TestSet:
    return min(sets, key=lambda each: len(each.units))


def halves_of(sets: list[TestSet], count: int) -> Iterator[Edits]:
    """Each has a half of every set."""
    for seed in range(count):
        yield {name: file for each in sets for name, file in each.half(seed).items()}


def units_in_words(count: int, group_name: str) -> str:
    ending = "" if count == 1 else "s"
    return f"{count:,} group{ending} (by {group_name})" if group_name else f"{count:,} row{ending}"


def too_few(count: int, group_name: str) -> str:
    return f"{units_in_words(count, group_name)} {'is' if count == 1 else 'are'} too few"
