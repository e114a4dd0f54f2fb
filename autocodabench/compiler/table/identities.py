"""The organiser's ids and groups: each id is in one row, and each group in one set."""

import re

from autocodabench.compiler.table.columns import Place, TableColumn, TableRow

MAKE_IDS = "List the column under data.hidden in place of data.id, and ids are made."
_FILE_NAME = re.compile(r"[^\W_][\w .+=@-]{0,150}(?<![ .])")


class Ids:
    """With `name_files`, a prediction is a file that is named by its id."""

    def __init__(self, column: TableColumn, *, name_files: bool) -> None:
        self._column, self._name_files = column, name_files
        self._places: dict[str, Place] = {}

    def see(self, row: TableRow) -> None:
        id = row.cells[self._column.position]
        if not id or not id.isprintable():
            raise row.error(f"the id in '{self._column.name}' is empty, or not plain text", "Correct it.")
        if self._name_files and not _FILE_NAME.fullmatch(id):
            raise row.error(f"the id '{id[:60]}' cannot name the file of its prediction", MAKE_IDS)
        key = id.casefold() if self._name_files else id
        if key in self._places:
            raise row.error(f"the id '{id[:60]}' is repeated from {self._places[key]}", f"Correct it. Or: {MAKE_IDS}")
        self._places[key] = row.place


class Sides:
    """The table of an own split in which each group was first seen."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._first: dict[object, tuple[int, Place]] = {}

    def see(self, row: TableRow, group: object, shown: str) -> None:
        table, place = self._first.setdefault(group, (row.table, row.place))
        if table != row.table:
            raise row.error(f"the {self._name} '{shown[:60]}' is also in {place}", "Keep each group in one set.")
