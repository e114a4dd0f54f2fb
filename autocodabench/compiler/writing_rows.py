"""The CSV and JSONL files that the host writes."""

import csv
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from autocodabench.compiler.facts import ID

WriteRow = Callable[[Sequence[Any]], object]


class _WithLineFeeds:
    """Python quotes a lone carriage return only if that is part of its line ending."""

    def __init__(self, file: IO[str]) -> None:
        self._file = file

    def write(self, line: str) -> None:
        self._file.write(line[:-2] + "\n")


@contextmanager
def csv_file(path: Path, header: Sequence[str]) -> Iterator[WriteRow]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(_WithLineFeeds(file), lineterminator="\r\n")
        writer.writerow(header)
        yield writer.writerow


@contextmanager
def predictions_file(path: Path, columns: Sequence[str]) -> Iterator[WriteRow]:
    """A row is an id and its prediction, in one cell for each column."""
    if path.suffix != ".jsonl":
        with csv_file(path, [ID, *columns]) as write_row:
            yield write_row
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        yield lambda row: file.write(json.dumps({ID: row[0], "prediction": row[1]}, ensure_ascii=False) + "\n")
