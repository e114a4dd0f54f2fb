"""Parquet and Excel files as streams of text rows."""

import json
import math
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime, time
from decimal import Decimal
from typing import IO, Any, NamedTuple

from autocodabench.core.errors import InputError, LimitExceeded
from autocodabench.core.text import listing

SPREADSHEETS = (".parquet", ".pq", ".xlsx", ".xlsm")
MAX_WORKBOOK_BYTES = 2 * 1024**3


class Marked(str):
    """A cell of which the file tells more than its text."""


class Number(Marked):
    """A cell stored as a number, so that its point is surely a decimal point."""


class Unreadable(Marked):
    """A cell that has no one value. It stops a build only if its column is used."""

    cause: str  # completes 'The cell …'
    fix: str

    @classmethod
    def of(cls, text: str, cause: str, fix: str) -> "Unreadable":
        cell = cls(text)
        cell.cause, cell.fix = cause, fix
        return cell


class Nested(Unreadable):
    """A list or a record, as JSON. Only some tasks can use one."""


class Merge(NamedTuple):
    """A range of merged cells, counted from 1."""

    left: int
    top: int
    right: int
    bottom: int


_DROP = "list the column under **Drop** in the plan."
_NESTED = Unreadable.of("", "holds lists or records", f"Flatten them, or {_DROP}")
_BINARY = Unreadable.of("", "holds bytes that are not text", f"Store them as text, or {_DROP}")
_UNCOMPUTED = Unreadable.of(
    "", "is a formula that was never computed", "Open the workbook in Excel or LibreOffice, recalculate, and save it."
)


def spreadsheet_rows(
    stream: IO[bytes], name: str, sheet: str | None = None, column: str | None = None
) -> Iterator[list[str]]:
    """Of several sheets, take the one named, else the only one that has `column` near its top."""
    try:
        if name.lower().endswith((".parquet", ".pq")):
            yield from _parquet_rows(stream, name)
        else:
            yield from _excel_rows(stream, name, sheet, column)
    except (ValueError, KeyError, OSError, SyntaxError, TypeError, NotImplementedError, zipfile.BadZipFile) as error:
        raise InputError(f"{name} cannot be read ({error}). Export it again, or as CSV.") from None


def _parquet_rows(stream: IO[bytes], name: str) -> Iterator[list[str]]:
    import pyarrow.parquet

    table = pyarrow.parquet.ParquetFile(stream)
    names = [field.name for field in table.schema_arrow if not field.name.startswith("__index_level_")]
    yield names
    for batch in table.iter_batches(4096, columns=names):
        yield from map(list, zip(*map(_parquet_cells, batch.columns), strict=True))


def _parquet_cells(column: Any) -> list[str]:
    import pyarrow

    if pyarrow.types.is_nested(getattr(column.type, "storage_type", column.type)):
        return [nested_cell(value) for value in column.to_pylist()]
    if getattr(column.type, "unit", None) == "ns":
        return _nanosecond_cells(column)
    return [as_cell(value) for value in column.to_pylist()]


def _nanosecond_cells(column: Any) -> list[str]:
    """Python's times end at microseconds, so the last three digits are added as text."""
    import pyarrow

    if pyarrow.types.is_timestamp(column.type):
        coarser = pyarrow.timestamp("us", column.type.tz)
    else:
        coarser = pyarrow.time64("us") if pyarrow.types.is_time(column.type) else pyarrow.duration("us")
    counts = column.cast(pyarrow.int64()).to_pylist()
    times = pyarrow.array([None if count is None else count // 1000 for count in counts], coarser).to_pylist()
    cells = []
    for count, value in zip(counts, times, strict=True):
        if count is None or count % 1000 == 0:
            cells.append(as_cell(value))
        else:
            cells.append(re.sub(r"(:\d\d:\d\d)(\.\d+)?", rf"\g<1>.{count % 10**9:09}", str(value), count=1))
    return cells


def _excel_rows(stream: IO[bytes], name: str, sheet: str | None, column: str | None) -> Iterator[list[str]]:
    import openpyxl

    if sum(member.file_size for member in zipfile.ZipFile(stream).infolist()) > MAX_WORKBOOK_BYTES:
        raise LimitExceeded(name, "The workbook unpacks to more than 2 GiB.", "Export it as CSV.")
    with warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
    tops = {}
    for each in book.worksheets:
        each.reset_dimensions()  # some writers record wrong ones
        tops[each.title] = {
            as_cell(value).strip().casefold() for row in each.iter_rows(max_row=50, values_only=True) for value in row
        } - {""}
    filled = [title for title, cells in tops.items() if cells]
    if sheet:
        chosen = [title for title in tops if title.casefold() == sheet.casefold()]
    elif column:
        with_column = [title for title in filled if column.casefold() in tops[title]]
        chosen = with_column or filled
    else:
        chosen = filled[:1]
    if len(chosen) != 1:
        raise InputError(
            f"{name} has the sheets {listing(tops)}. Name one in the plan, like: **Sheet**:"
            f" `{next(iter(chosen or tops), 'Data')}`"
        )
    merges, has_formulas = _scan(book[chosen[0]])
    rows = _sheet_rows(stream, book[chosen[0]], has_formulas)
    yield from _with_merges(rows, merges)


def _scan(sheet: Any) -> tuple[list[Merge], bool]:
    """A sheet's merged ranges, which the streaming reader does not give, and whether it has formulas."""
    from openpyxl.utils import range_boundaries

    ranges, has_formulas, tail = set[bytes](), False, b""
    with sheet._get_source() as xml:
        while chunk := xml.read(1024**2):
            text = tail + chunk
            ranges.update(re.findall(rb"""<(?:\w+:)?mergeCell\s[^>]*?ref=["']([A-Z]+\d+:[A-Z]+\d+)["']""", text))
            has_formulas = has_formulas or re.search(rb"<(?:\w+:)?f[\s/>]", text) is not None
            tail = text[-200:]  # a tag may lie across two chunks
    return [Merge._make(range_boundaries(each.decode())) for each in ranges], has_formulas


def _sheet_rows(stream: IO[bytes], sheet: Any, has_formulas: bool) -> Iterator[list[str]]:
    import openpyxl

    if not has_formulas:
        yield from ([_shown(cell) for cell in row] for row in sheet.iter_rows())
        return
    with warnings.catch_warnings(action="ignore"):
        formulas = openpyxl.load_workbook(stream, read_only=True)[sheet.title]
    formulas.reset_dimensions()
    zero_is_placeholder = _asks_for_computing(stream)
    for row, formula_row in zip(sheet.iter_rows(), formulas.iter_rows(), strict=True):
        cells = []
        for cell, formula in zip(row, formula_row, strict=True):
            no_value = cell.value is None and cell.data_type != "str"  # a formula may rightly give empty text
            placeholder = zero_is_placeholder and cell.value == 0
            cells.append(_UNCOMPUTED if formula.data_type == "f" and (no_value or placeholder) else _shown(cell))
        yield cells


def _asks_for_computing(stream: IO[bytes]) -> bool:
    """Libraries that cannot compute a formula store 0 for it, and ask Excel to compute it on opening."""
    archive = zipfile.ZipFile(stream)
    if "xl/workbook.xml" not in archive.namelist():
        return False
    return re.search(rb'fullCalcOnLoad="(?:1|true)"', archive.read("xl/workbook.xml")) is not None


def _with_merges(rows: Iterator[list[str]], merges: list[Merge]) -> Iterator[list[str]]:
    """A cell merged downwards holds for each of its rows. One merged across belongs to no one column."""
    waiting = sorted(merges, key=lambda merge: merge.top, reverse=True)
    active: dict[Merge, str] = {}
    for number, cells in enumerate(rows, 1):
        while waiting and waiting[-1].top <= number:
            merge = waiting.pop()
            value = cells[merge.left - 1] if merge.left <= len(cells) else ""
            if value or isinstance(value, Unreadable):
                active[merge] = value
        active = {merge: value for merge, value in active.items() if merge.bottom >= number}
        for merge, value in active.items():
            cells += [""] * (merge.right - len(cells))
            if merge.left == merge.right:
                cells[merge.left - 1] = value
            else:
                covered = [_merged_across("")] * (merge.right - merge.left)
                cells[merge.left - 1 : merge.right] = [_merged_across(value), *covered]
        yield cells


def _merged_across(text: str) -> Unreadable:
    return Unreadable.of(text, "is merged across columns", "Unmerge it, and fill in each cell.")


def _shown(cell: Any) -> str:
    """Excel keeps a code such as 007 as the number 7, with the format 000."""
    if type(cell.value) is int and re.fullmatch("00+", cell.number_format or ""):
        return str(cell.value).zfill(len(cell.number_format))
    return as_cell(cell.value)


def nested_cell(value: object) -> str:
    if value is None:
        return ""
    try:
        return Nested.of(json.dumps(value, ensure_ascii=False), _NESTED.cause, _NESTED.fix)
    except (TypeError, ValueError, RecursionError):  # it holds bytes or dates
        return _NESTED


def as_cell(value: object) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, datetime) and value.time() == time() and not value.tzinfo:
        return value.date().isoformat()
    if isinstance(value, float | Decimal) and math.isfinite(value):
        return Number(value)
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return _BINARY
    return str(value)
