"""What the tables in a folder hold. Each is streamed once, on the host."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from autocodabench.compiler.table.columns import Place, TableColumn
from autocodabench.compiler.table.table import Table
from autocodabench.core.errors import InputError
from autocodabench.core.runs.records import RUN_LOCK
from autocodabench.core.spreadsheets import SPREADSHEETS
from autocodabench.core.text import listing, one_line, printable, shorten
from autocodabench.planning.quoting import quoted
from autocodabench.spec.model import Data

SUFFIXES = (".csv", ".tsv", ".jsonl", *SPREADSHEETS)
MAX_TABLES = 20
MAX_REMEMBERED = 1_000_000  # different cells of one table. Above its share, a column's count is a lower bound.
FEW_VALUES = 12  # so many are listed


@dataclass(frozen=True)
class ColumnProfile:
    """What one column holds."""

    name: str
    kind: Literal["whole numbers", "numbers", "dates", "text", "nothing"]
    different: int
    counted_all: bool
    is_unique: bool  # no gap, and no value seen twice
    gaps: int
    values: tuple[str, ...]  # all of them if they are few, else none
    span: tuple[float, float] | None
    problem: str  # why a build would refuse it

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("whole numbers", "numbers")

    def describe(self) -> str:
        facts: list[str] = [self.kind]
        if self.values:
            facts.append("one of " + " ".join(quoted(shorten(value, 40)) for value in self.values))
        elif self.is_unique and self.counted_all:
            facts.append("all different")
        elif self.different:
            bound = "" if self.counted_all else "at least "
            facts.append(f"{bound}{self.different:,} different")
        if self.span and not self.values:
            facts.append(f"from {self.span[0]:.10g} to {self.span[1]:.10g}")
        if self.gaps:
            facts.append(f"{self.gaps:,} missing")
        if self.problem:
            facts.append(f"needs a look: {self.problem}")
        return f"{quoted(self.name)}: {', '.join(facts)}"


@dataclass(frozen=True)
class TableProfile:
    """One table, under the name that a spec gives it. One that cannot be read has a `problem` and no columns."""

    name: str
    rows: int = 0
    columns: tuple[ColumnProfile, ...] = ()
    problem: str = ""

    def describe(self) -> list[str]:
        if self.problem:
            return [f"{quoted(self.name)} cannot be read: {self.problem}"]
        heading = f"{quoted(self.name)} has {self.rows:,} rows and {len(self.columns):,} columns:"
        return [heading, *(f"  {column.describe()}" for column in self.columns)]


def tables_in(data: Path) -> dict[str, Path]:
    """By name: `data` itself if it is a file, else the tables in it and in its sub-folders, one level down."""
    if data.is_file():
        return {data.name: data}
    if not data.is_dir():
        raise InputError(f"--data {data}: no such file or folder. Give a table, or the folder that holds it.")
    tables = {}
    for path in [*sorted(data.glob("*")), *sorted(data.glob("*/*"))]:
        relative = path.relative_to(data)
        is_clutter = any(part.startswith((".", "~$", "__MACOSX")) for part in relative.parts)
        is_of_a_run = path.parent != data and (path.parent / RUN_LOCK).exists()
        if path.suffix.lower() in SUFFIXES and path.is_file() and not is_clutter and not is_of_a_run:
            tables[relative.as_posix()] = path
    if not tables:
        raise InputError(f"--data {data} holds no table ({listing(SUFFIXES)}). Give the table's own path.")
    if len(tables) > MAX_TABLES:
        raise InputError(f"--data {data} holds {len(tables)} tables, and the limit is {MAX_TABLES}. Give one's path.")
    return tables


def profile_data(data: Path) -> list[TableProfile]:
    """At least one of the tables must be readable."""
    profiles = []
    for name, path in tables_in(data).items():
        try:
            profiles.append(profile_table(name, path, Data()))
        except InputError as error:
            profiles.append(TableProfile(name, problem=one_line(str(error))))
    if all(profile.problem for profile in profiles):
        raise InputError(profiles[0].problem)
    return profiles


def profile_table(name: str, path: Path, data: Data) -> TableProfile:
    """`data` says how to read it: its sheet, its encoding and its marks for gaps."""
    table = Table(path, data)
    share = max(MAX_REMEMBERED // len(table.header), 2 * FEW_VALUES)
    tallies = [
        _Tally(TableColumn(heading, position, data), share) for position, heading in enumerate(table.header) if heading
    ]
    rows = 0
    for line, cells in table.rows(used=[]):
        rows += 1
        for tally in tallies:
            tally.see(cells[tally.column.position], Place(path.name, line))
    if not rows:
        raise InputError(f"{path.name} has no rows below its header. Export the table again.")
    forms = {form for tally in tallies for form in tally.column.first}
    return TableProfile(name, rows, tuple(tally.profile(forms, table.delimiter) for tally in tallies))


class _Tally:
    """Counts a column's different values and finds its extremes, beside the compiler's own judgement of it."""

    def __init__(self, column: TableColumn, most_remembered: int) -> None:
        self.column = column
        self._most_remembered = most_remembered
        self._seen: set[int] = set()  # hashes, as cells may be long
        self._repeats = False
        self._lowest, self._highest = math.inf, -math.inf
        self._numbers = 0
        self._problem = ""

    def see(self, cell: str, place: Place) -> None:
        try:
            self.column.see(cell, place)
        except InputError as error:
            self._problem = self._problem or one_line(str(error))
        if cell in self.column.missing:
            return
        if hash(cell) in self._seen:
            self._repeats = True
        elif len(self._seen) < self._most_remembered:
            self._seen.add(hash(cell))
        if re.fullmatch(r"-?\d+(\.\d+)?", cell):
            self._numbers += 1
            self._lowest = min(self._lowest, float(cell))
            self._highest = max(self._highest, float(cell))

    def profile(self, forms_in_table: set[str], delimiter: str) -> ColumnProfile:
        column = self.column
        try:
            column.decide(forms_in_table, delimiter)
        except InputError as error:
            self._problem = self._problem or one_line(str(error))
        gaps = column.marks.total()
        # With decimal commas or grouped digits, the extremes of the plain numbers are not those of the column.
        has_span = column.numeric and not column.decimal_comma and 0 < self._numbers == column.numbers
        return ColumnProfile(
            name=column.name,
            kind=self._kind(),
            different=len(self._seen),
            counted_all=len(self._seen) < self._most_remembered,
            is_unique=not self._repeats and not gaps,
            gaps=gaps,
            values=tuple(sorted(map(printable, column.values))) if len(column.values) <= FEW_VALUES else (),
            span=(self._lowest, self._highest) if has_span else None,
            problem=self._problem,
        )

    def _kind(self) -> Literal["whole numbers", "numbers", "dates", "text", "nothing"]:
        if not self.column.filled:
            return "nothing"
        if self.column.numeric:
            return "numbers" if "fraction" in self.column.first else "whole numbers"
        return "dates" if self.column.has_dates else "text"
