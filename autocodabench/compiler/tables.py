"""Finding the organiser's table, and reading its rows however it was saved."""

import codecs
import csv
import io
import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from autocodabench.errors import InputError
from autocodabench.spreadsheets import SPREADSHEETS, spreadsheet_rows
from autocodabench.text import code_page_of, did_you_mean, encoding_of, listing

MAX_COLUMNS = 20_000
MAX_CELL = 16 * 1024**2
TITLE_ROWS = 50
Row = tuple[int, list[str]]  # its line in the file, and its cells


def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def find_table(name: str, data: Path) -> Path:
    """`data` is the table itself, or a folder that holds it."""
    wanted = folded(Path(name.replace("\\", "/")).name)
    if data.is_file():
        beside, matches = [data], [data] if folded(data.name) == wanted else []
    elif (data / name).is_file() and (data / name).resolve().is_relative_to(data.resolve()):
        return data / name
    else:
        beside = [path for pattern in ("*", "data/*") for path in sorted(data.glob(pattern)) if path.is_file()]
        matches = [path for path in beside if folded(path.name) == wanted]
    if not matches:
        fix = did_you_mean(name, [path.name for path in beside], "Give the folder that holds it with --data DIR.")
        raise InputError(f"The plan's data file {name} is not in {data}. {fix} No data is ever invented.")
    return matches[0]


class Table:
    def __init__(self, path: Path, target: str, sheet: str | None) -> None:
        self.path, self._target, self._sheet = path, target, sheet
        self.delimiter = ""
        if path.suffix.lower() not in SPREADSHEETS:
            self._encoding = _encoding(path)
            self.delimiter = self._find_delimiter()
        top = list(itertools.islice(self._all_rows(), TITLE_ROWS))
        if not top:
            raise InputError(f"{path.name} is empty. Export the table again.")
        width = max(_width(cells) for _, cells in top)
        named = [row for row in top if folded(target) in map(folded, row[1]) and 2 * _width(row[1]) > width]
        self.header_line, header = named[0] if named else max(top, key=lambda row: _width(row[1]))
        self.header = [" ".join(name.split()) for name in header]
        if len(header) > MAX_COLUMNS:
            raise InputError(f"{path.name} has over {MAX_COLUMNS:,} columns. Leave some out.")

    def position(self, name: str) -> int:
        found = [index for index, each in enumerate(self.header) if each == name]
        found = found or [index for index, each in enumerate(self.header) if folded(each) == folded(name)]
        if len(found) > 1:
            raise InputError(f"{self.path.name} has {len(found)} columns named '{name}'. Rename all but one.")
        if not found:
            raise InputError(
                f"{self.path.name} has no column '{name}'."
                f" {did_you_mean(name, self.header, f'Its columns are: {listing(self.header)}.')}"
            )
        return found[0]

    def rows(self) -> Iterator[Row]:
        width, line, totals = len(self.header), 0, list[int]()
        for line, cells in self._all_rows():
            if line <= self.header_line:
                continue
            if _width(cells) > width or (self.delimiter and len(cells) < _width(self.header)):
                raise InputError(
                    f"{self.path.name}, line {line}: {len(cells)} cells, but the header has {width}. Quote any cell"
                    " that holds the separator, and remove footers."
                )
            if cells == self.header and len(cells) > 1:
                raise InputError(f"{self.path.name}, line {line}: the header is repeated. Remove that line.")
            totals = [*totals[-1:], line] if re.fullmatch(r"(?i)(grand )?totals?:?", cells[0]) else totals
            yield line, [*cells, *[""] * (width - len(cells))]
        if totals == [line]:
            raise InputError(f"{self.path.name}, line {line}: the last row is a total, not a sample. Remove it.")

    def _all_rows(self) -> Iterator[Row]:
        with self.path.open("rb") as stream:
            if self.delimiter:
                rows = self._text_rows(io.TextIOWrapper(stream, self._encoding, newline=""), self.delimiter)
            else:
                rows = enumerate(spreadsheet_rows(stream, self.path.name, self._sheet, self._target), 1)
            for line, cells in rows:
                if any(stripped := [cell.strip() for cell in cells]):
                    yield line, stripped

    def _text_rows(self, lines: Iterator[str], delimiter: str) -> Iterator[Row]:
        csv.field_size_limit(MAX_CELL)
        reader = csv.reader(
            (line.lstrip("\ufeff").rstrip("\x1a") for line in lines),
            delimiter=delimiter,
            skipinitialspace=True,
            strict=delimiter != "\t",
        )
        line = 1
        try:
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1
        except (csv.Error, UnicodeError) as error:
            raise InputError(
                f"{self.path.name}, line {line}: it cannot be read as CSV ({error}). Look for an unclosed quote, or"
                " export it again."
            ) from None

    def _find_delimiter(self) -> str:
        with self.path.open(encoding=self._encoding, errors="replace", newline="") as text:
            lines = text.read(2 * 1024**2).splitlines()[: 4 * TITLE_ROWS]
        if stated := re.fullmatch(r'"?sep=(.)"?', next(iter(lines), "")):
            return stated[1]

        def merit(delimiter: str) -> tuple[bool, int]:
            csv.field_size_limit(MAX_CELL)
            rows = list(
                csv.reader((line.replace("\0", "") for line in lines), delimiter=delimiter, skipinitialspace=True)
            )
            widths = Counter(len(row) for row in rows if len(row) > 1)
            return any(len(row) > 1 and folded(self._target) in map(folded, row) for row in rows), max(
                widths.values(), default=0
            )

        return max(",;\t|", key=merit)


def _width(cells: list[str]) -> int:
    return next((len(cells) - position for position, cell in enumerate(reversed(cells)) if cell), 0)


def _encoding(path: Path) -> str:
    with path.open("rb") as stream:
        encoding = encoding_of(stream.read(65536))
        if encoding is None:
            raise InputError(
                f"{path.name} is not a text table. If it is a workbook or Parquet, give it that file ending."
            )
        stream.seek(0)
        decoder = codecs.getincrementaldecoder("utf-8")()
        while encoding == "utf-8" and (chunk := stream.read(1024**2)):  # the first accent may come late
            try:
                decoder.decode(chunk)
            except UnicodeDecodeError:
                return code_page_of(chunk)
    return encoding
