"""How the target columns are read. Each kind of task has a reader, and these serve several."""

import ast
import json
from contextlib import suppress
from typing import Any, NamedTuple

from autocodabench.compiler.facts import Doubt
from autocodabench.compiler.table.columns import TableColumn, TableRow
from autocodabench.compiler.table.files import FileColumn
from autocodabench.spec.model import Spec

MAX_LITERAL = 10**6


class Columns(NamedTuple):
    """What a reader of targets may look at."""

    targets: list[TableColumn]
    inputs: list[TableColumn]
    files: dict[TableColumn, FileColumn]  # a reader whose target is a file adds it here
    categorical: set[TableColumn]


class Targets:
    """It sees every row, then settles what is doubtful, and only then gives values."""

    are_amounts = False  # if so, the table's way of writing numbers applies to them

    def __init__(self, spec: Spec, columns: Columns) -> None:
        self.spec, self.columns = spec, columns
        self.column = columns.targets[0]
        self.tags: list[str] = []
        self.separator = spec.data.separator or " "
        self.doubts: list[Doubt] = []
        self.tokens: TableColumn | None = None

    def see(self, row: TableRow) -> None:
        for column in self.columns.targets:
            column.see(row.cells[column.position], row.place)

    def settle(self) -> list[str]:
        """Returns what it assumed."""
        return []

    def value(self, row: TableRow) -> Any:
        """As JSON can hold it. None leaves the row out."""
        raise NotImplementedError


class Amounts(Targets):
    """One number, or a list of one for each target column."""

    are_amounts = True

    def settle(self) -> list[str]:
        for column in self.columns.targets:
            if not column.numeric:
                place, cell = column.first.get("text") or column.first["no-number"]
                cause = f"the target '{column.name}' is '{cell[:40]}', but {self.spec.task} needs a number"
                raise place.error(cause, "Correct it, or the task kind.")
        return [note for column in self.columns.targets for note in column.notes(self.spec.data.missing)]

    def value(self, row: TableRow) -> float | list[float] | None:
        plain = [column.plain(row.cells[column.position]) for column in self.columns.targets]
        if not all(plain):
            return None
        numbers = list(map(float, plain))
        return numbers if len(numbers) > 1 else numbers[0]


def as_list(cell: str) -> list[Any] | None:
    """The list that a cell holds as JSON, or as pandas writes one into a CSV file."""
    if not (cell.startswith("[") and cell.endswith("]")):
        return None
    with suppress(ValueError, RecursionError):
        return list(json.loads(cell))
    # NumPy prints its arrays without commas, and Python would join such strings into one.
    if len(cell) < MAX_LITERAL and ("," in cell or len(cell.split()) == 1):
        with suppress(ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
            return list(ast.literal_eval(cell))
    return None
