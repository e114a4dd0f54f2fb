"""The spec's columns of the organiser's tables, streamed into one plain file that any image can split."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from autocodabench.compiler.facts import Doubt, Staged
from autocodabench.compiler.kinds import kind_of
from autocodabench.compiler.table.columns import MAX_CATEGORIES, MISSING, NO_NUMBER, TableColumn, TableRow
from autocodabench.compiler.table.files import FileColumn, names_a_file
from autocodabench.compiler.table.giveaways import Giveaways
from autocodabench.compiler.table.identities import Ids, Sides
from autocodabench.compiler.table.labels import Names
from autocodabench.compiler.table.roles import Roles
from autocodabench.compiler.table.table import ONE_HEADER_ROW, Table
from autocodabench.compiler.table.tables import Tables
from autocodabench.compiler.table.targets import Columns, as_list
from autocodabench.core.errors import InputError
from autocodabench.core.files import hash_file
from autocodabench.core.spreadsheets import Nested
from autocodabench.core.text import listing, printable
from autocodabench.spec.model import Spec

BLOCK_SIZE = 500_000  # of the rows that are in memory at once: their cells and characters
PROSE_WORDS = 5  # a column whose usual cell has this many is more likely free text than categories


def stage_table(
    spec: Spec,
    path: Path,
    target_file: Path,
    *,
    tests: Sequence[Path] = (),
    roots: Sequence[Path] = (),
    whole_rows: bool = False,
) -> Staged:
    """Write one JSON line a row: its target, its value in the split column, and its other cells.

    `tests` are the further tables of an own split, and `roots` the folders that paths in cells start from.
    """
    try:
        spec = _with_folder_columns(spec, [path, *tests])
        stage = _Stage(spec, _open(spec, [path, *tests], list(roots), whole_rows), whole_rows)
        stage.survey()
        stage.decide()
        return stage.write(target_file)
    except InputError as error:
        raise InputError(printable(str(error))) from None  # it may quote bytes that are no text


def _with_folder_columns(spec: Spec, paths: list[Path]) -> Spec:
    """A folder of classes has two columns, which the spec need not name."""
    folder = next((path for path in paths if path.is_dir()), None)
    if folder and spec.task != "classification":
        raise InputError(
            f"{folder.name} is a folder, which only classification takes. Name a table that lists the files."
        )
    if not folder and not spec.data.target:
        raise InputError(f"It is not said which column of {paths[0].name} is the target. Name it as data.target.")
    if not folder:
        return spec
    file, label = Table(folder, spec.data).header
    named = {"target": label, "files": (file,), "not_missing": tuple(sorted((MISSING | NO_NUMBER) - {""}))}
    return spec.model_copy(update={"data": spec.data.model_copy(update=named)})


def _open(spec: Spec, paths: list[Path], roots: list[Path], whole_rows: bool) -> Tables:
    kind = kind_of(spec.task)
    takes_lists = kind.takes_lists or bool(spec.baseline and spec.baseline.file)
    opened = [Table(path, spec.data, takes_lists=takes_lists, exact_target=kind.exact_target) for path in paths]
    tables = Tables(opened, roots)
    if not any(table.encoding_in_doubt for table in opened):
        return tables
    try:
        used = [column.position for column in Roles(spec, tables, whole_rows=whole_rows).used]
        positions = [list(tables.positions_in(table, used).values()) for table in opened]
    except InputError:  # the wrong encoding may be why a column is not found
        positions = [list(range(len(table.header))) for table in opened]
    pairs = zip(opened, positions, strict=True)
    return Tables([table.decoded_for(own) if table.encoding_in_doubt else table for table, own in pairs], roots)


class _Stage:
    """Two passes over the tables: one to judge the columns that the spec uses, and one to write them."""

    def __init__(self, spec: Spec, tables: Tables, whole_rows: bool) -> None:
        self.spec, self.tables = spec, tables
        self.notes: list[str] = []
        for table in tables.tables:
            table.check_top()
            self.notes += table.notes
        self.roles = roles = Roles(spec, tables, whole_rows=whole_rows)
        self.notes += roles.notes
        self.staged = [*roles.features, *roles.others]
        self._is_staged = set(self.staged)
        self.positions = [column.position for column in roles.used]
        self.input_files = {each: FileColumn(each) for each in roles.files if each in self.staged}
        self.files = dict(self.input_files)
        self.targets = kind_of(spec.task).targets(
            spec, Columns(roles.targets, roles.features, self.files, roles.categorical)
        )
        self.as_written = {*roles.text, *filter(None, [roles.id])}
        self.lists: set[TableColumn] = set()
        special = {*roles.targets, *self.files, *self.as_written}
        self.plain = [column for column in roles.used if column not in special]
        markers = [roles.group, roles.key if roles.key is not roles.time else None]
        self.names = {column: Names(column) for column in markers if column}

    def survey(self) -> None:
        unnamed = self._unnamed_columns()
        has_rows = False
        block: list[TableRow] = []
        size = 0
        for row in self.tables.rows(self.positions):
            if not has_rows and self.spec.ids:
                self._refuse_unmarked_paths(row)
            has_rows = True
            block.append(row)
            size += len(row.cells) + len("".join(row.cells))
            if size >= BLOCK_SIZE:
                self._see_block(block)
                block, size = [], 0
            for files in self.input_files.values():
                files.see(row)
            self.targets.see(row)
            for column, names in self.names.items():
                names.see(row.cells[column.position], row.place)
            for position in unnamed if row.table == 0 else []:
                if row.cells[position]:
                    cause = f"column {position + 1} has data but no name, as under a header of two rows"
                    raise self.tables.first.error(self.tables.first.header_line, cause, ONE_HEADER_ROW)
        self._see_block(block)
        for column in self.roles.targets:
            if not has_rows or (column.marks and not column.filled):
                raise self._no_targets(self.tables.first, column)

    def decide(self) -> None:
        source = self.spec.data
        self.lists |= {self.targets.tokens} if self.targets.tokens else set()
        self.plain = [column for column in self.plain if column not in self.lists]
        amounts = [column for column in self.plain if self._may_hold_amounts(column)]
        amounts += self.roles.targets if self.targets.are_amounts else []
        forms = {form for column in amounts if not column.texts for form in column.first}
        for column in amounts:
            column.decide(forms, self.tables.first.delimiter)
        self.notes += self.targets.settle()
        for column, names in self.names.items():
            as_text = column in self.roles.categorical or (column in self.roles.targets and not column.numbers)
            names.settle_groups(source, as_text=as_text)
        for column in self.plain:
            self.notes += column.notes(source.missing)
        digits = [each for each in self._categories() if each.numbers and each not in self.roles.categorical]
        if digits:
            names_shown = listing(column.name for column in digits)
            self.notes.append(f"Kept as text, as they hold codes or words beside numbers: {names_shown}.")

    def write(self, path: Path) -> Staged:
        roles = self.roles
        dropped, sizes = Counter[str](), [0] * len(self.tables.tables)
        secret = hashlib.sha256()
        ids = roles.id and Ids(roles.id, name_files=roles.targets[0] in self.files)
        sides = roles.group and Sides(roles.group.name)
        giveaways = Giveaways(self.spec.task, roles.id, roles.group, self._categories())
        positions = [column.position for column in self.staged]
        as_they_are = {column for column in self.plain if column.is_plain_already and column is not roles.time}
        rewritten = [(place, column) for place, column in enumerate(self.staged) if column not in as_they_are]
        with path.open("w", encoding="utf-8") as file:
            for row in self.tables.rows(self.positions):
                target = self.targets.value(row)
                if target is None:
                    dropped[row.cells[roles.targets[0].position] if len(roles.targets) == 1 else ""] += 1
                    continue
                self._require_markers(row)
                if ids:
                    ids.see(row)
                giveaways.see(row, target)
                if sides and roles.group and len(sizes) > 1 and self.spec.task != "forecasting":
                    sides.see(row, self._marker(roles.group, row), row.cells[roles.group.position])
                cells = list(map(row.cells.__getitem__, positions))
                for place, column in rewritten:
                    cells[place] = self._cell(column, row)
                file.write(json.dumps([target, self._marker(roles.key, row), cells]) + "\n")
                secret.update(json.dumps(self._wherever_it_lies(target, cells)).encode() if self.spec.ids else b"")
                sizes[row.table] += 1
        if 0 in sizes:
            raise self._no_targets(self.tables.tables[sizes.index(0)], roles.targets[0])
        if dropped:
            marks = listing(f"{count} {mark or 'empty'}" for mark, count in dropped.items())
            self.notes.append(f"Rows without a target: {dropped.total()} left out ({marks}).")
        doubts = [*giveaways.doubts(), *self.targets.doubts, *self._unmarked_text()]
        return self._described(dropped.total(), sizes, secret.hexdigest(), doubts)

    def _see_block(self, rows: list[TableRow]) -> None:
        """Column by column, which is several times quicker than cell by cell."""
        if not rows:
            return
        all_places = [row.place for row in rows]
        by_position = list(zip(*(row.cells for row in rows), strict=False))  # a row may end in empty cells
        for column in self.plain:
            cells: Sequence[str] = by_position[column.position]
            places = all_places
            if Nested in set(map(type, cells)):
                self.lists.add(column)
                places = [place for place, cell in zip(places, cells, strict=True) if not isinstance(cell, Nested)]
                cells = [cell for cell in cells if not isinstance(cell, Nested)]
            column.see_all(cells, places)

    def _described(self, dropped: int, sizes: list[int], secret: str, doubts: list[Doubt]) -> Staged:
        roles = self.roles
        has_groups = roles.group and self.spec.split.kind == "grouped"
        return Staged(
            targets=_names(roles.targets),
            header=[printable(name) for name in self.tables.header],
            features=_names(roles.features),
            text=_names(self._categories()),
            many_valued=[column.name for column in self._categories() if len(column.values) > MAX_CATEGORIES],
            has_gaps=any(column.gaps for column in self._plain_features()),
            dropped_rows=dropped,
            groups=self.names[roles.group].count if roles.group and has_groups else 0,
            notes=list(map(printable, self.notes)),
            doubts=doubts,
            others=_names(roles.others),
            numeric=[column.name for column in self.staged if column.numeric],
            free_text=[column.name for column in self.staged if column in roles.text and column not in self.lists],
            lists=[column.name for column in self.staged if column in self.lists],
            files={column.name: files.facts() for column, files in self.files.items()},
            context=_names(roles.context),
            for_metrics=_names(roles.for_metrics),
            named=roles.named,
            tags=self.targets.tags,
            separator=self.targets.separator,
            tokens=self.targets.tokens.name if self.targets.tokens else None,
            own_sizes=sizes if len(sizes) > 1 else [],
            secret=secret,
        )

    def _categories(self) -> list[TableColumn]:
        return [column for column in self._plain_features() if not column.numeric]

    def _plain_features(self) -> list[TableColumn]:
        plain = set(self.plain)
        return [column for column in self.roles.features if column in plain]

    def _refuse_unmarked_paths(self, row: TableRow) -> None:
        """As text, a path would ship without its file, and often with the label in it."""
        for column in [*self.roles.features, *self.roles.targets]:
            is_marked = column in self.files or column in self.as_written or column in self.roles.categorical
            if not is_marked and names_a_file(row.cells[column.position], row.folders):
                fix = "List it under data.files, or else under data.hidden or data.categorical."
                raise row.error(f"the column '{column.name}' holds the path of a file", fix)

    def _unmarked_text(self) -> list[Doubt]:
        doubts = []
        for column in self._categories() if not (self.spec.baseline and self.spec.baseline.file) else []:
            sentences = sum(len(value.split()) >= PROSE_WORDS for value in column.values)
            if sentences > max(20, len(column.values) / 2) and column not in self.roles.categorical:
                message = f"The column '{column.name}' looks like free text, but the baseline takes it for categories."
                doubts.append(Doubt(field="data", message=message, fix="List it under data.text."))
        return doubts

    def _unnamed_columns(self) -> list[int]:
        """Those whose data would be lost. R and pandas write their row numbers in a first column with no name."""
        if self.spec.data.inputs:
            return []
        unnamed = [column.position for column in self.roles.all if not column.name]
        return [position for position in unnamed if position > 0 or self.tables.first.name_above(position)]

    def _may_hold_amounts(self, column: TableColumn) -> bool:
        if column in self.roles.categorical:
            return False
        if column is self.roles.time:
            return not column.has_dates
        is_marker = self.spec.ids and column is self.roles.group  # 1.1 and 1.10 are two groups
        is_whole = column.first.keys() <= {"whole"}
        return column in self._is_staged and not column.has_codes and (is_whole or not is_marker)

    def _cell(self, column: TableColumn, row: TableRow) -> str:
        cell = row.cells[column.position]
        if column in self.files:
            return str(self.files[column].path(row))
        if column is self.targets.tokens:
            return json.dumps(as_list(cell) or cell.split(), ensure_ascii=False)
        if column in self.lists:
            return cell if isinstance(cell, Nested) else json.dumps(cell or None, ensure_ascii=False)
        if column is self.roles.time and self.spec.task == "forecasting" and not column.numeric:
            return column.iso_time(cell, row.place)
        return cell if column in self.as_written else column.plain(cell)

    def _wherever_it_lies(self, target: object, cells: list[str]) -> list[object]:
        """The row with the content of each file in place of its path."""
        if not self.files:
            return [target, *cells]
        values = zip([self.roles.targets[0], *self.staged], [target, *cells], strict=True)
        return [hash_file(Path(str(value))) if column in self.files else value for column, value in values]

    def _require_markers(self, row: TableRow) -> None:
        roles = self.roles
        for column in filter(None, [roles.key, roles.group, roles.time]):
            if not column.plain(row.cells[column.position]):
                raise _gap(row, column, "the split column")
        is_training = row.table == 0 and len(self.tables.tables) > 1
        for column in [] if is_training else roles.per:
            if not column.plain(row.cells[column.position]):
                raise _gap(row, column, "a metric's `per` column")

    def _marker(self, column: TableColumn | None, row: TableRow) -> object:
        """A group or a time, in a form that can be sorted."""
        if column is None:
            return None
        cell = row.cells[column.position]
        return self.names[column].value(cell) if column in self.names else column.moment(column.plain(cell), row.place)

    def _no_targets(self, table: Table, column: TableColumn) -> InputError:
        name = self.tables.name_of(table)
        return InputError(f"{name} has no row with a value for '{column.name}'. Export the table again.")


def _gap(row: TableRow, column: TableColumn, role: str) -> InputError:
    mark = row.cells[column.position]
    if not mark:
        return row.error(f"{role} '{column.name}' is empty", "Fill it in, or remove the row.")
    fix = f"Fill it in, remove the row, or write: `{mark}` is a real value."
    return row.error(f"{role} '{column.name}' is empty, as {mark} counts as missing", fix)


def _names(columns: list[TableColumn]) -> list[str]:
    return [column.name for column in columns]
