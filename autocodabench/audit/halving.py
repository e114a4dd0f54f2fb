"""Cutting a test set in half: the predictions, and all that belongs to them in the reference data."""

import posixpath
import re
from random import Random

from autocodabench.audit.cells import number_of, plain
from autocodabench.audit.probes.predictions import Predictions, numbers_in, reference_sheets
from autocodabench.audit.probes.subject import Edits
from autocodabench.audit.sheet import GROUP_NAME, Sheet, match_rows
from autocodabench.audit.splits import is_training
from autocodabench.codabench.bundle.tree import Tree, bytes_entry

MIN_UNITS = 8


class TestSet:
    """The rows of one set of predictions, with everything in the reference data that belongs to each."""

    def __init__(self, found: Predictions, reference: Tree) -> None:
        self.found = found
        self.tables: dict[str, tuple[Sheet, list[int | None]]] = {}
        sheets = reference_sheets(reference)
        for name, sheet in sheets.items():
            if not is_training(name) and (rows := self._rows_of(sheet)):
                self.tables[name] = (sheet, rows)
        by_number = {numbers_in(row[0]): number for number, row in enumerate(found.rows) if found.suffix is not None}
        by_name = {row[0]: number for number, row in enumerate(found.rows) if found.suffix is not None}
        self.files = {}
        for name in reference.files if found.truth and not self.tables else []:
            stem = posixpath.basename(name).partition(".")[0]
            if (number := by_name.get(stem, by_number.get(numbers_in(stem) or "none"))) is not None:
                self.files[name] = number
        self.group_name, self.groups = self._groups()

    def _rows_of(self, sheet: Sheet) -> list[int | None] | None:
        """For each of its rows, that of the predictions. A table without ids is in the order of the labels."""
        source = self.found.source
        if source and not sheet.ids and len(sheet.rows) == len(source.rows):
            sheet = source
        return match_rows(sheet, self.found.sheet)

    def _groups(self) -> tuple[str, list[object]]:
        """Rows of one query or patient stay together. test_rows.csv has the columns that our own metrics group by."""
        groups: list[object] = list(range(len(self.found.rows)))
        for name, (sheet, rows) in self.tables.items():
            for position, title in enumerate(sheet.names):
                is_for_metric = name == "test_rows.csv" and position < len(sheet.names) - 1
                if not (GROUP_NAME.fullmatch(title) or is_for_metric):
                    continue
                values = list(map(plain, sheet.column(position)))
                is_amount = any(number_of(value) is not None and "." in value for value in values)
                if MIN_UNITS <= len(set(values)) <= len(values) / 2 and not is_amount:
                    for number, value in zip(rows, values, strict=True):
                        if number is not None:
                            groups[number] = value
                    return title, groups
        return self._groups_in_ids() or ("", groups)

    def _groups_in_ids(self) -> tuple[str, list[object]] | None:
        """As in q17-d4, the id of a document for a query."""
        starts: list[object] = [re.split(r"[-_:/]", id[0])[0] for id in self.found.sheet.ids or []]
        return ("the start of the id", starts) if MIN_UNITS <= len(set(starts)) <= len(starts) / 2 else None

    def half(self, seed: int) -> Edits:
        units = list(dict.fromkeys(self.groups))
        return self.only(set(Random(seed).sample(units, len(units) // 2)))

    def only(self, chosen: set[object]) -> Edits:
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
