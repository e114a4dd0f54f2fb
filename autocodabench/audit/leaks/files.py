"""The files of a bundle's parts, inside zips too, and the tables among them."""

import gzip
import posixpath
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from autocodabench.audit.forms import may_be_sheet, read_sheet
from autocodabench.audit.sheet import Sheet
from autocodabench.audit.splits import is_training
from autocodabench.codabench.bundle.tree import BadArchive, Tree
from autocodabench.core.errors import InputError, LimitExceeded
from autocodabench.core.spreadsheets import SPREADSHEETS, spreadsheet_rows

MAX_ZIP_NESTING = 4
MIN_ROWS = 6  # fewer labels match by chance
MAX_SPREADSHEET_ROWS = 20_000
PIECE_BYTES = 1024**2  # of a public table. A leak shows in so many rows, if it is there.
MAX_PIECES = 256  # of a training table, where all its rows count
MAX_WHOLE_BYTES = 32 * 1024**2  # of a file that is of use only whole: labels, JSON or NumPy
MAX_PART_BYTES = 48 * 1024**2
MAX_SHEETS = 24  # in each part
MANY_FILES = 4  # of one type in a folder, which then holds one file for each row
_UNREADABLE = (OSError, EOFError, zlib.error, ValueError, OverflowError, InputError)


@dataclass(frozen=True, eq=False)
class File:
    """`inside` is its path in its part, and `shown` that from the top of the bundle."""

    tree: Tree
    name: str
    inside: str
    shown: str

    @property
    def size(self) -> int:
        return self.tree.files[self.name].size

    @property
    def stem(self) -> str:
        return posixpath.basename(self.name).partition(".")[0]

    @property
    def shelf(self) -> tuple[str, str]:
        """Its folder and its type."""
        return posixpath.dirname(self.shown), posixpath.splitext(self.name)[1].lower()

    @property
    def is_training(self) -> bool:
        return is_training(self.inside)

    @cached_property
    def digest(self) -> str:
        return self.tree.hash_of(self.name)


class Part:
    """One part of a bundle. Each of its tables is read once."""

    def __init__(self, bundle: Tree, path: str, *, holds_labels: bool = False) -> None:
        self.path = path
        self.files = list(_files(bundle, path, path, path))
        self.shelves = Counter(file.shelf for file in self.files)
        self._holds_labels = holds_labels

    def is_one_of_many(self, file: File) -> bool:
        return self.shelves[file.shelf] >= MANY_FILES and bool(re.search(r"\d", file.stem))

    @cached_property
    def sheets(self) -> list[tuple[File, Sheet]]:
        """Files that stand alone come first: those of a large folder are rarely tables of all rows."""
        files = [file for file in self.files if may_be_sheet(file.name)]
        files.sort(key=lambda file: (self.shelves[file.shelf], file.size))
        found = []
        room = MAX_PART_BYTES
        for file in files[:MAX_SHEETS]:
            is_of_a_piece = self._holds_labels or file.name.lower().endswith((".json", ".npy"))
            limit = MAX_WHOLE_BYTES if is_of_a_piece else PIECE_BYTES
            room -= min(file.size, limit)
            sheet = next(pieces_of(file, limit), None) if room >= 0 else None
            if sheet and len(sheet.rows) >= MIN_ROWS:
                found.append((file, sheet))
        return found


def pieces_of(file: File, size: int = PIECE_BYTES) -> Iterator[Sheet]:
    """A table, so many bytes of its lines at a time."""
    name = file.name.lower()
    with suppress(*_UNREADABLE), file.tree.open(file.name) as raw:
        if name.endswith(SPREADSHEETS):
            rows = list(islice(filter(any, spreadsheet_rows(raw, file.name)), MAX_SPREADSHEET_ROWS))
            if first := read_sheet("table", _as_tsv(rows)):
                yield replace(first, is_whole=len(rows) < MAX_SPREADSHEET_ROWS)
            return
        stream = gzip.GzipFile(fileobj=raw) if name.endswith(".gz") else raw
        header = b""
        for number in range(MAX_PIECES):
            content = stream.read(size)
            is_whole = number == 0 and len(content) < size
            content += stream.readline(size)
            sheet = read_sheet(name.removesuffix(".gz"), header + content) if content else None
            if sheet is None:
                return
            if number == 0 and any(sheet.names) and sheet.form != "JSONL":
                header = content.partition(b"\n")[0] + b"\n"
            yield replace(sheet, is_whole=is_whole)


def _as_tsv(rows: list[list[str]]) -> bytes:
    width = max(map(len, rows), default=0)
    padded = ([*row, *[""] * (width - len(row))] for row in rows)
    return "\n".join("\t".join(" ".join(cell.replace('"', "").split()) for cell in row) for row in padded).encode()


def _files(tree: Tree, path: str, shown: str, part: str, depth: int = 0) -> Iterator[File]:
    """Every non-empty file at or below a path."""
    is_container = path in tree.folders or path.lower().endswith((".zip", ".npz"))
    if is_container and depth > MAX_ZIP_NESTING:
        raise LimitExceeded(shown, f"Zips are nested more than {MAX_ZIP_NESTING} deep.", "Unpack the inner ones.")
    inner = _opened(tree, path, depth) if is_container else None
    if inner is not None:
        for name in inner.files:
            yield from _files(inner, name, f"{shown}/{name}", part, depth + 1)
    elif tree.files[path].size:
        yield File(tree, path, shown.removeprefix(f"{part}/"), shown)


def _opened(tree: Tree, path: str, depth: int) -> Tree | None:
    """The worker unpacks only the part itself, so a zip inside it that we will not open is merely a file."""
    if depth == 0:
        with suppress(BadArchive):
            return tree.part(path)
    else:
        with suppress(BadArchive, LimitExceeded):
            return tree.only([path]).part(path)  # not kept open
    return None
