"""Recognising the predictions among a submission's files, and finding their truth in the reference data."""

import json
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

from autocodabench.audit.cells import Cell, Row, is_whole, leaves_of, number_of, plain, with_leaves
from autocodabench.audit.forms import may_be_sheet, read_sheet
from autocodabench.audit.probes.subject import Edits
from autocodabench.audit.sheet import LABEL_NAME, Sheet, has_doubtful_keys, match_by_id, match_rows, plain_id
from autocodabench.audit.splits import is_training
from autocodabench.codabench.bundle.tree import Tree, bytes_entry

MAX_BYTES = 64 * 1024**2  # of the predictions, and of each reference table
MAX_TABLES = 50
MANY_FILES = 4
MAX_NUMBERED_TAGS = 10
MAX_DATA_SETS = 12
SAMPLE = 2000  # rows by which the kind of a column is judged
_NO_PREDICTIONS = re.compile(
    r"(?i)(.*/)?(metadata|readme|licen[cs]e|requirements|config|params|duration|time|timing|logs?|stdout|stderr)"
    r"([._-][^/]*)?|.*\.(py|pyc|sh|r|ipynb|md|html|ya?ml|log|pdf)"
)


@dataclass(eq=False)
class Predictions:
    """One file of predictions, or a folder with a file for each row. `truth` is in the same form and order."""

    name: str
    sheet: Sheet
    suffix: str | None = None  # of the files, if this is a folder
    truth: list[Row] | None = None
    source: Sheet | None = None  # the table of the truth
    matched: list[int | None] | None = None  # each row's number in that

    @property
    def rows(self) -> list[Row]:
        return self.sheet.rows

    def value_of(self, row: Row) -> Row:
        return tuple(row[position] for position in self.sheet.values)

    def with_value(self, row: Row, value: Row) -> Row:
        cells = list(row)
        for position, cell in zip(self.sheet.values, value, strict=True):
            cells[position] = cell
        return tuple(cells)

    def with_each_leaf(self, rows: list[Row], change: Callable[[Cell], Cell]) -> list[Row]:
        return [self.with_value(row, tuple(with_leaves(list(self.value_of(row)), change))) for row in rows]

    def leaves(self, rows: list[Row]) -> list[Cell]:
        return [leaf for row in rows[:SAMPLE] for leaf in leaves_of(self.value_of(row))]

    @cached_property
    def are_numbers(self) -> bool:
        return all(number_of(leaf) is not None for leaf in self.leaves(self.rows))

    @cached_property
    def are_classes(self) -> bool:
        """As against amounts, free text or files."""
        predicted, known = self.leaves(self.rows), self.leaves(self.truth or self.rows)
        if self.suffix is not None or (self.are_numbers and not all(map(is_whole, [*predicted, *known]))):
            return False
        distinct = len(set(map(plain, known)))
        nested = {type(cell) for cell in self.value_of(self.rows[0])} & {list, dict}
        if self.are_numbers and nested:  # mostly positions, such as the ends of a span or the corners of a box
            return nested == {list} and distinct <= MAX_NUMBERED_TAGS
        return distinct <= max(len(known) / 2, 2)

    def edits(self, rows: list[Row]) -> Edits:
        if self.suffix is None:
            return {self.name: bytes_entry(self.sheet.write(rows))}
        removed: Edits = {self.path_of(row): None for row in self.rows}
        return removed | {self.path_of(row): bytes_entry(row[1]) for row in rows}

    def path_of(self, row: Row) -> str:
        return posixpath.join(self.name, f"{row[0]}{self.suffix}")


def find_predictions(output: Tree, reference: Tree) -> list[Predictions] | str:
    """Or why there are none."""
    names = [name for name, entry in output.files.items() if entry.size and not _NO_PREDICTIONS.fullmatch(name)]
    shelves: dict[tuple[str, str], list[str]] = defaultdict(list)
    for name in names:
        shelves[posixpath.dirname(name), _suffix(name)].append(name)
    folders = {shelf: members for shelf, members in shelves.items() if _is_one_for_each_row(output, members)}
    tables = [name for shelf in shelves.keys() - folders.keys() for name in shelves[shelf] if may_be_sheet(name)]
    chosen = [*tables, *(name for members in folders.values() for name in members)]
    if sum(output.files[name].size for name in chosen) > MAX_BYTES:
        return "The predictions are larger than 64 MiB."
    found = [_folder(output, *shelf, members) for shelf, members in folders.items()]
    sheets = reference_sheets(reference)
    for name in sorted(tables)[:MAX_TABLES]:
        sheet = read_sheet(name, output.read(name, MAX_BYTES))
        if sheet and has_doubtful_keys(sheet) and not any(match_by_id(sheet, other) for other in sheets.values()):
            sheet = replace(sheet, may_guess_keys=False)
        if sheet and len(sheet.rows) > 2 and sheet.values:
            found.append(Predictions(name, sheet))
    for each in found:
        _find_truth(each, reference, sheets)
    # Beside predictions that the reference data is about, the rest are logs and the like.
    found = [each for each in found if each.matched or each.truth] or found
    return found or "No predictions were recognised: lines, CSV, TSV, JSON, JSONL, NumPy, or a folder of files."


def _suffix(name: str) -> str:
    found = re.search(r"\.[A-Za-z]\w*(\.gz)?$", posixpath.basename(name))
    return found[0] if found else ""


def _is_one_for_each_row(output: Tree, members: list[str]) -> bool:
    are_few = len(members) <= MAX_DATA_SETS and may_be_sheet(members[0])
    if are_few and all(output.read(name, 4096).count(b"\n") >= 10 for name in members):
        return False  # a table for each of a few data sets
    is_tiny = all(output.files[name].size < 32 for name in members)
    return len(members) >= MANY_FILES or (len(members) > 2 and (is_tiny or not may_be_sheet(members[0])))


def _folder(output: Tree, folder: str, suffix: str, members: list[str]) -> Predictions:
    rows = [(posixpath.basename(name).removesuffix(suffix), output.read(name, MAX_BYTES)) for name in members]
    return Predictions(folder, Sheet("a folder of files", ["id", ""], rows, lambda _: b"", can_repeat=False), suffix)


def reference_sheets(reference: Tree) -> dict[str, Sheet]:
    names = [name for name, entry in reference.files.items() if may_be_sheet(name) and entry.size <= MAX_BYTES]
    siblings = Counter(map(posixpath.dirname, names))
    names.sort(key=lambda name: siblings[posixpath.dirname(name)])
    totals = accumulate(reference.files[name].size for name in names[:MAX_TABLES])
    chosen = [name for name, total in zip(names, totals, strict=False) if total <= 2 * MAX_BYTES]
    read = {name: read_sheet(name, reference.read(name, MAX_BYTES)) for name in chosen}
    return {name: sheet for name, sheet in read.items() if sheet and len(sheet.rows) > 2}


def _find_truth(found: Predictions, reference: Tree, sheets: dict[str, Sheet]) -> None:
    best: tuple[object, ...] = ()
    for name, sheet in sheets.items():
        if is_training(name) and not is_training(found.name):
            continue
        if has_doubtful_keys(sheet) and not found.sheet.keys and len(sheet.names) == len(found.sheet.names):
            sheet = replace(sheet, may_guess_keys=False)
        matched = match_rows(found.sheet, sheet)
        if matched is None or (sheet.lists_only_ids and not found.sheet.lists_only_ids):
            continue
        is_table = found.suffix is None
        truth = _cast(found, sheet, matched) if is_table else _named_files(found, sheet, matched, reference)
        pairs = zip(found.rows[:SAMPLE], truth or [], strict=False)
        agreeing = sum(plain(one[-1]) == plain(other[-1]) for one, other in pairs)
        shared_words = len(_words(name) & _words(found.name))
        merit = (truth is not None, bool(sheet.ids), shared_words, bool(LABEL_NAME.fullmatch(name[-200:])), agreeing)
        if merit > best:
            best = merit
            found.truth, found.source, found.matched = truth, sheet, matched
    if found.suffix is not None and found.truth is None:
        found.truth = _files_of_the_same_name(found, reference)


def _words(name: str) -> set[str]:
    return set(re.findall(r"[a-z]+|\d+", name.removesuffix(_suffix(name)).lower()))


def _cast(found: Predictions, truth: Sheet, matched: list[int | None]) -> list[Row] | None:
    """The truth as these predictions would say it. None unless it has their form."""
    columns = _truth_columns(found.sheet, truth)
    classes = _classes_of_columns(found, truth) if len(columns) != len(found.sheet.values) else None
    rows = []
    try:
        for row, number in zip(found.rows, matched, strict=True):
            if number is None:  # a scorer may count only some of the rows
                rows.append(row)
                continue
            cells = [truth.rows[number][position] for position in columns]
            if classes:
                cells = [int(plain(cells[-1]) == each) for each in classes]
            value = tuple(_like(own, cell) for own, cell in zip(found.value_of(row), cells, strict=True))
            rows.append(found.with_value(row, value))
    except (ValueError, IndexError, RecursionError):
        return None
    return rows if classes or _is_of_a_kind(found, rows) else None


def _truth_columns(predicted: Sheet, truth: Sheet) -> list[int]:
    by_name = [truth.position_of(predicted.names[position]) for position in predicted.values]
    if None not in by_name:
        return [position for position in by_name if position is not None]
    return truth.values if len(truth.values) == len(predicted.values) else truth.labels


def _classes_of_columns(found: Predictions, truth: Sheet) -> list[str] | None:
    """The label that each column gives the probability of."""
    labels = set(map(plain, truth.column(truth.labels[-1]))) if truth.labels else set()
    names = [found.sheet.names[position] for position in found.sheet.values]
    by_name = [plain(name) for name in names]
    without_prefix = [plain(re.sub(r"(?i)^(p|prob\w*?|class)[_ ]", "", name)) for name in names]
    are_shares = all(0 <= (number_of(leaf) or 0) <= 1 for leaf in found.leaves(found.rows))
    by_number = [str(number) for number in range(len(names))] if are_shares else []
    return next((each for each in (by_name, without_prefix, by_number) if labels and labels <= set(each)), None)


def _like(own: Cell, cell: Cell) -> Cell:
    if isinstance(own, list | dict):
        value = json.loads(cell) if isinstance(cell, str) else cell
        if type(value) is not type(own):
            raise ValueError(cell)
        return value
    if isinstance(cell, list | dict):
        raise ValueError(cell)
    if isinstance(own, str):
        return str(cell)
    if isinstance(cell, str) and not isinstance(own, bool) and own is not None:
        return int(float(cell)) if is_whole(cell) and isinstance(own, int) else float(cell)
    return cell


def _is_of_a_kind(found: Predictions, truth: list[Row]) -> bool:
    predicted, known = (set(map(plain, found.leaves(rows))) for rows in (found.rows, truth))
    if found.are_numbers != all(number_of(each) is not None for each in known):
        return False
    are_few = len(known) <= len(found.leaves(truth)) / 2
    if are_few and (not found.are_numbers or all(map(is_whole, predicted))):
        are_ranks = len(predicted) > 2 * len(known) + 2
        return len(predicted & known) >= min(len(predicted) / 2, len(known)) and not are_ranks
    return True


def _named_files(found: Predictions, table: Sheet, matched: list[int | None], reference: Tree) -> list[Row] | None:
    """Where a table names the file of each row's truth."""
    if not table.labels or None in matched:
        return None
    names = [table.rows[number][table.labels[-1]] for number in matched if number is not None]
    return _read_files(found, names, reference) if all(isinstance(name, str) for name in names) else None


def _files_of_the_same_name(found: Predictions, reference: Tree) -> list[Row] | None:
    """Or of the same number, as in pred_7.txt and truth_7.txt."""
    shelves: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for name in reference.files:
        stem = posixpath.basename(name).removesuffix(_suffix(name))
        shelves[posixpath.dirname(name), re.sub(r"\d+", "", stem)][numbers_in(stem)] = name
        shelves[posixpath.dirname(name), "/"][plain_id(stem)] = name
    fitting = []
    for (_, pattern), by_key in shelves.items():
        names = [by_key.get(plain_id(id) if pattern == "/" else numbers_in(id), "") for id, _ in found.rows]
        if all(names) and len(set(names)) == len(names) and names not in fitting:
            fitting.append(names)
    if len(fitting) > 1:
        fitting = [names for names in fitting if re.search(r"(?i)label|mask|target|truth|gt|gold", names[0])]
    return _read_files(found, fitting[0], reference) if len(fitting) == 1 else None


def numbers_in(stem: str) -> str:
    return " ".join(map(plain, re.findall(r"\d+", stem)))


def _read_files(found: Predictions, names: list[str], reference: Tree) -> list[Row] | None:
    if not all(name in reference.files and _suffix(name) == found.suffix for name in names):
        return None
    if sum(reference.files[name].size for name in names) > MAX_BYTES:
        return None
    rows = [(row[0], reference.read(name, MAX_BYTES)) for row, name in zip(found.rows, names, strict=True)]
    return rows if _shape(names[0], rows[0][1]) == _shape(names[0], found.rows[0][1]) else None


def _shape(name: str, content: bytes) -> object:
    """A reference file of the same name may be the problem, not its answer."""
    with suppress(ValueError, RecursionError):
        document = json.loads(content)
        if isinstance(document, dict | list):
            return sorted(document) if isinstance(document, dict) else list
    sheet = read_sheet(name, content)
    return len(sheet.names) if sheet else None
