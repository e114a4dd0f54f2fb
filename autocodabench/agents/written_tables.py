"""The CSV, TSV and JSONL files in a written bundle's data."""

import csv
import hashlib
import io
import json
import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from autocodabench.codabench.bundle.tree import Tree
from autocodabench.compiler.table.names import folded
from autocodabench.core.decoding import MAX_TEXT_BYTES

_JSON_LINES = (".jsonl", ".ndjson")
_READABLE = (".csv", ".tsv", *_JSON_LINES)
_OPAQUE = (".parquet", ".feather", ".xlsx", ".xls", ".pkl", ".pickle", ".csv.gz", ".tsv.gz", ".jsonl.gz")


class UnreadableTable(Exception):
    """A file that is named like a table is not one."""


class WrittenTable:
    """One table with a header. Its rows are streamed."""

    def __init__(self, part: Tree, folder: str, name: str) -> None:
        self._part = part
        self._name = name
        self.path = f"{folder}/{name}"
        self.stem = PurePosixPath(name).stem.lower()

    def belongs_to(self, which: str) -> bool:
        """Whether its name, or its folder's, says `train` or `test`."""
        return bool(re.search(rf"(?<![a-z]){which}(ing)?(?![a-z])", self._name.lower()))

    @cached_property
    def header(self) -> list[str]:
        return [folded(name) for name in next(self._lines(), [])]

    @cached_property
    def size(self) -> int:
        return sum(1 for _ in self._rows())

    def has(self, column: str) -> bool:
        return folded(column) in self.header

    def values_of(self, column: str) -> set[str]:
        position = self.header.index(folded(column))
        return {_plain(row[position]) for row in self._rows() if position < len(row)}

    def fingerprints(self, columns: list[str]) -> set[bytes]:
        """One for each different row, as far as these columns go."""
        positions = [self.header.index(name) for name in columns]
        rows = ([self._content(row[each]) for each in positions if each < len(row)] for row in self._rows())
        return {hashlib.blake2b(repr(row).encode(), digest_size=8).digest() for row in rows}

    def _content(self, cell: str) -> str:
        """A path stands for what its file holds."""
        file = posixpath.join(posixpath.dirname(self._name), cell)
        return self._part.hash_of(file) if file in self._part.files else _plain(cell)

    def _rows(self) -> Iterator[list[str]]:
        lines = self._lines()
        next(lines, None)
        return lines

    def _lines(self) -> Iterator[list[str]]:
        """The header, then the rows."""
        return self._json_lines() if self._name.lower().endswith(_JSON_LINES) else self._delimited_lines()

    def _json_lines(self) -> Iterator[list[str]]:
        keys = list({key: None for record in self._records() for key in record})
        yield keys
        for record in self._records():
            yield [_as_cell(record.get(key)) for key in keys]

    def _records(self) -> Iterator[dict[str, Any]]:
        with self._part.open(self._name) as stream:
            for line in filter(str.strip, io.TextIOWrapper(stream, "utf-8-sig", "replace")):
                try:
                    record = json.loads(line)
                except (ValueError, RecursionError) as error:
                    raise UnreadableTable(f"{self.path} cannot be read as a table ({error}).") from None
                yield record if isinstance(record, dict) else {"": record}

    def _delimited_lines(self) -> Iterator[list[str]]:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT_BYTES))
        delimiter = "\t" if self._name.lower().endswith(".tsv") else ","
        with self._part.open(self._name) as stream:
            text = io.TextIOWrapper(stream, "utf-8-sig", "replace", newline="")
            try:
                yield from (row for row in csv.reader(text, delimiter=delimiter) if row)
            except csv.Error as error:
                raise UnreadableTable(f"{self.path} cannot be read as a table ({error}).") from None


def tables_in(tree: Tree, *folders: str | None) -> list[WrittenTable]:
    tables = []
    for folder in dict.fromkeys(each for each in folders if each):
        part = tree.part(folder)
        tables += [WrittenTable(part, folder, name) for name in part.files if name.lower().endswith(_READABLE)]
    return tables


def opaque_tables_in(tree: Tree, *folders: str | None) -> list[str]:
    """The paths of those whose columns are not read here."""
    paths = [f"{folder}/{name}" for folder in dict.fromkeys(folders) if folder for name in tree.part(folder).files]
    return [path for path in paths if path.lower().endswith(_OPAQUE)]


def _as_cell(value: object) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value)


def _plain(cell: str) -> str:
    """A whole number is the same with and without `.0`."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", cell.strip())
