"""Parquet and Excel files as streams of text rows."""

import math
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime, time
from typing import IO

from autocodabench.errors import InputError, LimitExceeded
from autocodabench.text import listing

SPREADSHEETS = (".parquet", ".pq", ".xlsx", ".xlsm")
MAX_WORKBOOK_BYTES = 2 * 1024**3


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
    if nested := [field.name for field in table.schema_arrow if pyarrow.types.is_nested(field.type)]:
        raise InputError(f"{name}: the columns {listing(nested)} hold lists or records. Flatten them.")
    yield names
    for batch in table.iter_batches(4096, columns=names):
        for row in zip(*(column.to_pylist() for column in batch.columns), strict=True):
            yield [_cell(value) for value in row]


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
            _cell(value).strip().casefold() for row in each.iter_rows(max_row=50, values_only=True) for value in row
        } - {""}
    filled = [title for title, cells in tops.items() if cells]
    if sheet:
        chosen = [title for title in tops if title.casefold() == sheet.casefold()]
    else:
        chosen = [title for title in filled if column and column.casefold() in tops[title]] or (
            filled if column else filled[:1]
        )
    if len(chosen) != 1:
        raise InputError(
            f"{name} has the sheets {listing(tops)}. Name one in the plan, like: **Sheet**:"
            f" `{next(iter(chosen or tops), 'Data')}`"
        )
    for row in book[chosen[0]].iter_rows(values_only=True):
        yield [_cell(value) for value in row]


def _cell(value: object) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, datetime) and value.time() == time() and not value.tzinfo:
        return value.date().isoformat()
    return str(value)
