"""Custom: any JSON value or any file for each row, which only the organiser's code understands."""

import json
from pathlib import Path
from typing import Any

from autocodabench.compiler.facts import Facts
from autocodabench.compiler.kinds.protocol import Baselines, TaskKind
from autocodabench.compiler.sets import StagedRow
from autocodabench.compiler.table.columns import TableRow
from autocodabench.compiler.table.files import FileColumn
from autocodabench.compiler.table.names import folded
from autocodabench.compiler.table.targets import Columns, Targets
from autocodabench.core.spreadsheets import Nested
from autocodabench.spec.model import Spec


class Values(Targets):
    """Each as JSON text. The cells of a table are JSON if all of them can be, and else text."""

    def __init__(self, spec: Spec, columns: Columns) -> None:
        super().__init__(spec, columns)
        self._first_text: str | None = None
        self._has_json = False

    def see(self, row: TableRow) -> None:
        cell = row.cells[self.column.position]
        if not cell or isinstance(cell, Nested):
            return
        try:
            json.loads(cell)
            self._has_json = True
        except (ValueError, RecursionError):
            self._first_text = self._first_text or f"'{cell[:40]}' ({row.place})"

    def settle(self) -> list[str]:
        if self._has_json and self._first_text:
            return [f"The targets are read as text, as {self._first_text} is not JSON."]
        return ["The targets are read as JSON."] if self._has_json and not self._is_text else []

    def value(self, row: TableRow) -> str | None:
        cell = row.cells[self.column.position]
        if not cell or cell in self.spec.data.missing:
            return None
        return json.dumps(cell, ensure_ascii=False) if self._is_text and not isinstance(cell, Nested) else cell

    @property
    def _is_text(self) -> bool:
        is_listed = folded(self.column.name) in map(folded, [*self.spec.data.text, *self.spec.data.categorical])
        return is_listed or self._first_text is not None


class Files(Targets):
    """Each as its path."""

    def __init__(self, spec: Spec, columns: Columns) -> None:
        super().__init__(spec, columns)
        self._files = columns.files[self.column] = FileColumn(self.column)

    def see(self, row: TableRow) -> None:
        self._files.see(row)

    def value(self, row: TableRow) -> str:
        return str(self._files.path(row))


class Custom(TaskKind):
    """Models and metrics get lists: of values, or of the paths of files."""

    takes_lists = True
    exact_target = True

    def targets(self, spec: Spec, columns: Columns) -> Targets:
        is_file = spec.data.targets[0] in spec.data.files
        return Files(spec, columns) if is_file else Values(spec, columns)

    def sample(self, row: StagedRow, example: StagedRow, facts: Facts, *, probabilities: bool) -> list[Any] | bytes:
        return Path(example.target).read_bytes() if facts.targets[0] in facts.files else [json.loads(example.target)]

    def sample_suffix(self, facts: Facts) -> str:
        return facts.files[facts.targets[0]].suffix

    def baselines(self, spec: Spec, *, probabilities: bool) -> Baselines:
        return Baselines(None, None)
