"""The header and the rows of the organiser's table, however it was saved."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from autocodabench.compiler.table.class_folders import ClassFolders
from autocodabench.compiler.table.delimited import SEPARATOR_LINE, DelimitedFile, Row, is_undecoded
from autocodabench.compiler.table.encoding import Encoding, encoding_of_file, encoding_of_words
from autocodabench.compiler.table.json_lines import JSON_LINES, JsonLines
from autocodabench.compiler.table.likeness import RowLikeness
from autocodabench.compiler.table.names import find_table, folded, withheld_columns
from autocodabench.core.code_pages import foreign_words
from autocodabench.core.errors import InputError
from autocodabench.core.spreadsheets import SPREADSHEETS, Marked, Nested, Unreadable, spreadsheet_rows
from autocodabench.core.text import did_you_mean, listing, shorten
from autocodabench.spec.model import Data

__all__ = ["Table", "find_table", "folded"]

MAX_COLUMNS = 20_000
TITLE_ROWS = 50
ONE_HEADER_ROW = "Give each column one name, in one row."
_TOTAL = re.compile(r"(grand )?totals?:?", re.I)


class Table:
    """A table that can be streamed many times. `notes` says what was assumed or skipped in reading it."""

    def __init__(
        self,
        path: Path,
        source: Data,
        encoding: Encoding | None = None,
        *,
        takes_lists: bool = False,
        exact_target: bool = False,
    ) -> None:
        """Without `takes_lists`, a list in a column that is used is refused. `exact_target` keeps its JSON type."""
        self.path, self._source = path, source
        self._takes_lists = takes_lists
        self._target = next(iter(source.targets), "")
        self._names = [self._target, *source.inputs, *withheld_columns(source), *source.categorical]
        self._text: DelimitedFile | None = None
        self._records: ClassFolders | JsonLines | None = None  # these have a sure header
        self._as_written: set[int] = set()
        self.notes: list[str] = []
        if path.is_dir():
            self._records = ClassFolders(path, source)
            self.notes += self._records.notes
        elif path.suffix.lower() in JSON_LINES:
            encoding = encoding_of_file(path, source.encoding, self._names)
            self._records = JsonLines(path, encoding, self._target if exact_target else "", MAX_COLUMNS)
        elif path.suffix.lower() not in SPREADSHEETS:
            encoding = encoding or encoding_of_file(path, source.encoding, self._names)
            self._text = DelimitedFile(path, encoding, self._target)
            self.notes += filter(None, [encoding.note, *self._text.notes])
        self.delimiter = self._text.delimiter if self._text else ""
        top = list(itertools.islice(self._all_rows(), 2 * TITLE_ROWS))
        if not top:
            raise InputError(f"{path.name} is empty. Export the table again.")
        index = 0 if self._records else self._find_header(top[:TITLE_ROWS])
        self.header_line, self._header_cells = top[index]
        self.header = [" ".join(name.split()) for name in self._header_cells]
        if len(self.header) > MAX_COLUMNS:
            raise InputError(f"{path.name} has over {MAX_COLUMNS:,} columns. Leave some out.")
        self._positions: dict[str, list[int]] = {}  # by the folded name
        for position, name in enumerate(self.header):
            self._positions.setdefault(folded(name), []).append(position)
        free_text = set(map(folded, source.text))
        self._as_written = {position for position, name in enumerate(self.header) if folded(name) in free_text}
        self._above, self._below = top[:index], top[index + 1 :]
        self._likeness = RowLikeness([cells for _, cells in self._below[1:]], len(self.header))

    @property
    def encoding_in_doubt(self) -> bool:
        return self._text is not None and self._text.encoding.doubtful

    def decoded_for(self, positions: list[int]) -> "Table":
        """The same table, in the encoding that these columns make plain."""
        assert self._text
        so_far = self._text.encoding
        pieces = (
            cells[position].encode(so_far.name, "surrogateescape")
            for line, cells in self._all_rows()
            for position in positions
            if line >= self.header_line and position < len(cells)
        )
        encoding = encoding_of_words(self.path.name, foreign_words(pieces), self._names, so_far)
        return Table(self.path, self._source, encoding, takes_lists=self._takes_lists)

    def position(self, name: str) -> int:
        alike = self._positions.get(folded(name), [])
        found = [index for index in alike if self.header[index] == name] or alike
        if len(found) > 1:
            raise InputError(f"{self.path.name} has {len(found)} columns named '{name}'. Rename all but one.")
        if not found:
            fix = did_you_mean(name, self.header, f"Its columns are: {listing(self.header)}.")
            raise InputError(f"{self.path.name} has no column '{name}'. {fix}")
        return found[0]

    def check_top(self) -> None:
        """Refuse a header of two rows, and rows of data above the header. Note the title lines."""
        target = self.position(self._target)
        if self._records:
            return
        for cell in self._header_cells:
            if isinstance(cell, Unreadable):
                raise self.error(self.header_line, f"a cell of the header {cell.cause}", ONE_HEADER_ROW)
        for line, cells in self._above:
            self._check_swallowed(line, cells)
            if self._likeness.share(cells) > 0.5 and sum(map(bool, cells)) > 1:
                cause = f"it looks like a row of data, but the header is on line {self.header_line}"
                raise self.error(line, cause, "Move it below the header, or remove it.")
        if self._below:
            line, cells = self._below[0]
            label = cells[target] if target < len(cells) else ""
            if label in ("", self.header[target]) and self._likeness.has_words_for_numbers(cells):
                raise self.error(line, "the header goes on in a second row", ONE_HEADER_ROW)
        self._note_titles()

    def name_above(self, position: int) -> str:
        """What stands over a column in the row above the header, if that row is more than a title."""
        cells = self._above[-1][1] if self._above else []
        return cells[position] if position < len(cells) and sum(map(bool, cells)) > 1 else ""

    def rows(self, used: list[int]) -> Iterator[Row]:
        """The rows below the header. A cell that cannot be read is refused, if its position is among the `used`."""
        width, named_width = len(self.header), _width(self.header)
        lenient = self._text is None or self._text.encoding.errors != "strict"
        line, totals = 0, list[int]()
        for line, cells in self._all_rows():
            if line <= self.header_line:
                continue
            self._likeness.learn(cells)
            self._check_swallowed(line, cells)
            if _width(cells) > width or (self.delimiter and len(cells) < named_width):
                cause = f"{len(cells)} cells, but the header has {width}"
                raise self.error(line, cause, "Quote any cell that holds the separator, and remove footers.")
            if cells == self.header and len(cells) > 1:
                raise self.error(line, "the header is repeated", "Remove that line.")
            if _TOTAL.fullmatch(cells[0]):
                totals = [*totals[-1:], line]
            cells += [""] * (width - len(cells))
            if lenient:
                self._check_readable(line, cells, used)
            yield line, cells
        if totals == [line] and not self._records and 0 not in self._as_written:
            raise self.error(line, "the last row is a total, not a sample", "Remove it.")

    def error(self, line: int, cause: str, fix: str) -> InputError:
        return InputError(f"{self.path.name}, line {line}: {cause}. {fix}")

    def _find_header(self, top: list[Row]) -> int:
        """The first wide row that names the target, else the widest."""
        widths = [_width(cells) for _, cells in top]
        for index, (_, cells) in enumerate(top):
            if self._target and folded(self._target) in map(folded, cells) and 2 * widths[index] > max(widths):
                return index
        return widths.index(max(widths))

    def _note_titles(self) -> None:
        texts = {line: " ".join(filter(None, cells)) for line, cells in self._above}
        titles = [
            f"line {line} ('{shorten(' '.join(text.split()), 40)}')"
            for line, text in texts.items()
            if text and not SEPARATOR_LINE.fullmatch(text)
        ]
        if titles:
            self.notes.append(f"Skipped above the header of {self.path.name}: {listing(titles)}.")

    def _check_readable(self, line: int, cells: list[str], used: list[int]) -> None:
        for position in used:
            cell = cells[position]
            if isinstance(cell, Unreadable) and not (self._takes_lists and isinstance(cell, Nested)):
                raise self.error(line, f"the cell in column '{self.header[position]}' {cell.cause}", cell.fix)
            if self._text and is_undecoded(cell):
                raise self._text.undecodable(f", line {line}")

    def _check_swallowed(self, line: int, cells: list[str]) -> None:
        """Two stray quotes make one valid cell out of all the rows between them."""
        if self.delimiter and (swallowed := self._likeness.lines_swallowed(cells, self.delimiter)):
            raise self.error(
                line,
                f"a quote opens a cell that runs to line {line + swallowed}, over what looks like rows",
                "Remove the stray quotes. If it really is one cell, save the table as xlsx or Parquet.",
            )

    def _all_rows(self) -> Iterator[Row]:
        reader = self._text or self._records
        for line, cells in reader.rows() if reader else self._spreadsheet_rows():
            if self._text:  # which marks no cell
                stripped = list(map(str.strip, cells))
            else:
                stripped = [cell if isinstance(cell, Marked) else cell.strip() for cell in cells]
            if any(stripped) or any(isinstance(cell, Unreadable) for cell in stripped):
                for position in self._as_written:  # spaces count in free text, if offsets into it do
                    stripped[position : position + 1] = cells[position : position + 1]
                yield line, stripped

    def _spreadsheet_rows(self) -> Iterator[Row]:
        with self.path.open("rb") as stream:
            yield from enumerate(spreadsheet_rows(stream, self.path.name, self._source.sheet, self._target), 1)


def _width(cells: list[str]) -> int:
    """The number of cells, without the empty ones at the end."""
    width = len(cells)
    while width and not cells[width - 1]:
        width -= 1
    return width
