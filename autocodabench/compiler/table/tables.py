"""The tables of an organiser's own split, read as one. Their columns may stand in any order."""

from collections.abc import Iterator
from pathlib import Path

from autocodabench.compiler.table.columns import Place, TableRow
from autocodabench.compiler.table.names import folded
from autocodabench.compiler.table.table import Table
from autocodabench.core.errors import InputError


class Tables:
    """The header is the first table's, then the names that only later ones have."""

    def __init__(self, tables: list[Table], roots: list[Path]) -> None:
        self.tables, self.first, self._roots = tables, tables[0], roots
        self.header = list(self.first.header)
        for table in tables[1:]:
            known = set(map(folded, self.header))
            self.header += [name for name in table.header if name and folded(name) not in known]

    def position(self, name: str) -> int:
        later = [folded(each) for each in self.header[len(self.first.header) :]]
        if folded(name) in later:
            return len(self.first.header) + later.index(folded(name))
        return self.first.position(name)

    def require(self, positions: list[int]) -> None:
        """These columns must be in every table."""
        for table in self.tables:
            for position in positions if len(self.tables) > 1 else []:
                table.position(self.header[position])

    def positions_in(self, table: Table, used: list[int]) -> dict[int, int]:
        """Where this table has each of the columns in use, if it has it."""
        if table is self.first:
            return {position: position for position in used if position < len(table.header)}
        has = set(map(folded, table.header))
        return {each: table.position(self.header[each]) for each in used if folded(self.header[each]) in has}

    def rows(self, used: list[int]) -> Iterator[TableRow]:
        for number, table in enumerate(self.tables):
            own = self.positions_in(table, used)
            name, folders, is_folder = self.name_of(table), self._folders_of(table), table.path.is_dir()
            is_empty = True
            for line, cells in table.rows(list(own.values())):
                if len(self.tables) > 1:
                    cells = self._in_common_order(cells, own, table)
                is_empty = False
                yield TableRow(Place(name, 0 if is_folder else line), cells, number, folders)
            if is_empty and len(self.tables) > 1:
                raise InputError(f"{name} has no rows. Export the table again.")

    def name_of(self, table: Table) -> str:
        is_shared = sum(each.path.name == table.path.name for each in self.tables) > 1
        return f"{table.path.parent.name}/{table.path.name}" if is_shared else table.path.name

    def _in_common_order(self, cells: list[str], own: dict[int, int], table: Table) -> list[str]:
        ordered = cells[: len(table.header)] if table is self.first else []
        ordered += [""] * (len(self.header) - len(ordered))
        for position, own_position in own.items():
            ordered[position] = cells[own_position]
        return ordered

    def _folders_of(self, table: Table) -> list[Path]:
        """Where the paths in its cells may start."""
        return [table.path, *self._roots] if table.path.is_dir() else [*self._roots, table.path.parent]
