"""Writing the files of each set. <n> is 0 for the training set.

X_<n>.csv and y_<n>.csv are the inputs and the targets, and the folders X_<n> and y_<n> hold the files that they name.
rows_<n>.csv has the columns that metrics read, and id_<n>.csv the ids of a test set whose X has none.
groups_<n>.csv says which rows of a test set belong together.
The folder sample_<n> holds a sample submission of results.
"""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from autocodabench.compiler.facts import ID, Doubt, Facts
from autocodabench.compiler.kinds import kind_of
from autocodabench.compiler.outputs import has_groups, has_ids
from autocodabench.compiler.samples import write_sample
from autocodabench.compiler.sets import Sets, StagedRow
from autocodabench.compiler.shelves import Shelf, is_packed
from autocodabench.compiler.writing_rows import csv_file
from autocodabench.core.files import hash_file
from autocodabench.core.text import listing, printable
from autocodabench.spec.model import Spec


def lay_out(spec: Spec, facts: Facts, staged: Path, answers: Path, out: Path) -> None:
    """Adds to `facts` what it found and chose."""
    secret = facts.table.secret if facts.table and spec.ids else hash_file(staged)
    with staged.open("rb") as file:
        sets = Sets(file, answers, facts, ["train", *spec.test_sets], secret)
        doubts = kind_of(spec.task).arrange(spec, facts, sets) if spec.ids else []
        facts.features += list(sets.added)
        writer = _SetWriter(spec, facts, sets, out)
        for number in range(len(sets.parts)):
            writer.write(number)
    if facts.table:
        facts.table.added = list(sets.added)
        facts.table.doubts += [*doubts, *writer.doubts()]


class _SetWriter:
    """Writes one set after another, and notices files that are in two."""

    def __init__(self, spec: Spec, facts: Facts, sets: Sets, out: Path) -> None:
        self._spec, self._facts, self._sets, self._out = spec, facts, sets, out
        self._kind = kind_of(spec.task)
        table = facts.table
        self._inputs = [*(table.context if table else []), *facts.features]
        self._for_metrics = table.for_metrics if table else facts.features if facts.parameters else []
        self._file_columns = [name for name in facts.features if name in facts.files]
        self._hidden_files = [name for name in self._for_metrics if name in facts.files and name not in self._inputs]
        self._has_target_files = facts.targets[0] in facts.files
        id_column = facts.column(spec.data.id)
        self._id_column = id_column if spec.ids and id_column not in facts.files else None
        self._set_by_content: dict[int, int] = {}
        self._copies: list[str] = []

    def write(self, number: int) -> None:
        out, name, targets = self._out, self._sets.names[number], self._facts.targets
        x_ids = [ID] if self._spec.ids else []
        y_ids = [ID] if self._spec.ids or (number and has_ids(self._spec)) else []
        with ExitStack() as stack:
            inputs, hidden, target_files = (
                stack.enter_context(self._shelf(f"{part}_{number}", folder, name))
                for part, folder in (("X", "files"), ("rows", "hidden"), ("y", "targets"))
            )
            write_x = stack.enter_context(csv_file(out / f"X_{number}.csv", [*x_ids, *self._inputs]))
            write_y = stack.enter_context(csv_file(out / f"y_{number}.csv", [*y_ids, *targets]))
            write_id = stack.enter_context(csv_file(out / f"id_{number}.csv", [ID]))
            write_row = stack.enter_context(csv_file(out / f"rows_{number}.csv", [*self._for_metrics, *targets]))
            names: dict[str, str] = {}  # a file that several rows name is copied once
            for made_id, id, row in self._identified(number):
                self._note_copies(row, number)
                cells = row.cells | self._shelved(row, self._file_columns, inputs, made_id, names)
                cells |= self._shelved(row, self._hidden_files, hidden, made_id, {})
                target = target_files.put(Path(row.target), made_id) if self._has_target_files else row.target
                target_cells = self._kind.target_cells(target, self._facts)
                write_x([*([id] if x_ids else []), *map(cells.__getitem__, self._inputs)])
                write_y([*([id] if y_ids else []), *target_cells])
                write_id([id])
                write_row([*map(cells.__getitem__, self._for_metrics), *target_cells])
        if number and has_groups(self._spec):
            self._write_groups(number)
        if number and self._spec.submission == "results":
            rows = ((id, row) for _, id, row in self._identified(number))
            write_sample(self._spec, self._facts, rows, next(self._sets.rows(0)), out / f"sample_{number}")

    def doubts(self) -> list[Doubt]:
        if not self._copies:
            return []
        message = (
            f"{len(self._copies):,} test rows have the very inputs of a row in another set: {listing(self._copies, 3)}."
        )
        return [Doubt(field="data", message=printable(message), fix="Remove the copies, as they give the labels away.")]

    def _write_groups(self, number: int) -> None:
        """Under made-up names, as the real ones may be a patient's."""
        numbers: dict[str, int] = {}
        with csv_file(self._out / f"groups_{number}.csv", ["group"]) as write_group:
            for row in self._sets.rows(number):
                write_group([f"group_{numbers.setdefault(repr(row.key), len(numbers))}"])

    def _shelf(self, place: str, folder: str, set_name: str) -> "closing[Shelf]":
        archive = f"{folder}_{set_name}.tar" if is_packed(self._facts) else None
        return closing(Shelf(self._out / place, folder, archive))

    def _identified(self, number: int) -> Iterator[tuple[str, str, StagedRow]]:
        """Each row with the id that we made for it, and the id that it ships under."""
        for made_id, row in zip(self._sets.made_ids(number), self._sets.rows(number), strict=True):
            yield made_id, row.cells[self._id_column] if self._id_column else made_id, row

    def _shelved(
        self, row: StagedRow, columns: list[str], shelf: Shelf, id: str, names: dict[str, str]
    ) -> dict[str, str]:
        """The new path in each of these columns."""
        for position, column in enumerate(columns, 1):
            path = row.cells[column]
            if path not in names:
                names[path] = shelf.put(Path(path), id if len(columns) == 1 else f"{id}_{position}")
        return {column: names[row.cells[column]] for column in columns}

    def _note_copies(self, row: StagedRow, number: int) -> None:
        if not self._file_columns:
            return
        cells = row.cells
        content = [hash_file(Path(cells[name])) if name in self._file_columns else cells[name] for name in self._inputs]
        if self._set_by_content.setdefault(hash(tuple(content)), number) != number:
            self._copies.append("/".join(Path(cells[self._file_columns[0]]).parts[-3:]))
