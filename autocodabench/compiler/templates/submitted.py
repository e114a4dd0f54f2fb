"""Reading submitted predictions, however they were saved, in the order of the test set."""

from __future__ import annotations

import csv
import io
import json
import math
import re
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, Sequence

_INDEX_COLUMNS = ("", "index", "unnamed: 0")  # what R, pandas and spreadsheets add


class Quoted(str):
    """A part of a message that comes from the submission or the test set."""


class Refused(Exception):
    """The submission gets no score. The arguments are the parts of the message."""

    def message(self, quoting: bool = True) -> str:
        return "".join("…" if isinstance(part, Quoted) and not quoting else part for part in self.args)


class Prediction(NamedTuple):
    """What was submitted for one row: cells, a JSON value, or the path of a file."""

    name: str
    value: Any

    def refuse(self, cause: str) -> NoReturn:
        is_cells = isinstance(self.value, tuple)
        shown = ",".join(self.value) if is_cells else getattr(self.value, "name", None) or json.dumps(self.value)
        raise Refused("prediction ", Quoted(self.name), " is ", Quoted(shown[:60] or "empty"), f": {cause}.")

    def numbers(self) -> list[float]:
        try:
            numbers = [float(cell) for cell in self.value]
        except ValueError:
            self.refuse("that is not a number")
        if not all(abs(number) <= 1e100 for number in numbers):
            self.refuse("that is not finite, or is out of range")
        return numbers


def has_header(path: Path) -> bool:
    return re.match(r'(?i)(sep=.\n)?([^\n]*[,;\t])?"?id"?[,;\t]', _read_text(path)) is not None


def read_lines(path: Path, expected: int, split: bool = False) -> list[Prediction]:
    """A file without ids. With `split`, a line may hold several numbers."""
    lines = [line.strip().strip('"') for line in _read_text(path).split("\n") if line.strip()]
    if len(lines) != expected:
        raise Refused(
            f"expected {expected} predictions, one a line and with no header, but got ", Quoted(len(lines)), "."
        )
    cells = [tuple(line.replace(",", " ").split()) if split else (line,) for line in lines]
    return [Prediction(str(number), each) for number, each in enumerate(cells, 1)]


def read_table(path: Path, ids: list[str], *headers: Sequence[str], numbers: bool = False) -> list[Prediction]:
    """The file has the column id, and those of one of the `headers`, in any order."""
    text = re.sub(r'\A\s*"?sep=.?"?\n', "", _read_text(path)).lstrip("\n")
    first_line = text.partition("\n")[0]
    delimiter = max(",;\t", key=lambda each: "id" in _folded(first_line.replace('"', "").split(each)))
    try:
        rows = [[cell.strip() for cell in row] for row in csv.reader(io.StringIO(text), delimiter=delimiter)]
    except csv.Error:
        raise Refused(f"{path.name} cannot be read as CSV. Look for an unclosed quote.") from None
    header, *rows = [row for row in rows if any(row)] or [[]]
    id_position, *positions = _positions(header, headers)
    found = []
    for row in rows:
        if len(row) <= max(id_position, *positions) or any(row[len(header) :]):
            raise Refused("the row ", Quoted(delimiter.join(row)[:60]), " does not have one cell for each column.")
        cells = [row[position] for position in positions]
        if numbers and delimiter != ",":
            cells = [cell.replace(",", ".") for cell in cells]
        found.append((row[id_position], tuple(cells)))
    return _in_order(found, ids)


def read_json_lines(path: Path, ids: list[str]) -> list[Prediction]:
    found = []
    for number, line in enumerate(_read_text(path).split("\n"), 1):
        try:
            if line.strip():
                record = json.loads(line, parse_float=_finite, parse_constant=_finite)
                found.append((str(record["id"]), record["prediction"]))
        except (ValueError, TypeError, KeyError, RecursionError):
            form = '{"id": …, "prediction": …}, with finite numbers only'
            raise Refused("line ", Quoted(number), f" of {path.name} is not of the form {form}.") from None
    return _in_order(found, ids)


def find_files(folder: Path, ids: list[str], suffix: str) -> list[Prediction]:
    """One file for each id, which is named by it."""
    paths = [path for path in sorted(folder.rglob("*")) if path.is_file() and path.name.lower().endswith(suffix)]
    paths = [path for path in paths if not path.name.startswith(".") and not path.name.startswith("metadata")]
    if not paths:
        raise Refused(f"there are no predictions. Each is a file that is named by its id and ends in '{suffix}'.")
    return _in_order([(path.name[: len(path.name) - len(suffix)], path) for path in paths], ids)


def _read_text(path: Path) -> str:
    content = path.read_bytes()
    try:
        text = content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeError:
        text = content.decode("cp1252", "replace")  # as Excel saves it
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _folded(names: Sequence[str]) -> list[str]:
    return [name.strip().casefold() for name in names]


def _positions(header: list[str], headers: Sequence[Sequence[str]]) -> list[int]:
    """Of the id, then of each column of the header that fits."""
    for columns in headers:
        unused: list[str | None] = list(_folded(header))
        positions = []
        for name in _folded(["id", *columns]):
            if name in unused:
                positions.append(unused.index(name))
                unused[positions[-1]] = None
        if len(positions) > len(columns) and all(name is None or name in _INDEX_COLUMNS for name in unused):
            return positions
    wanted = " or ".join(",".join(["id", *columns])[:300] for columns in headers)
    raise Refused(f"the header must be {wanted}, but it is ", Quoted(",".join(header)[:100] or "missing"), ".")


def _in_order(found: list[tuple[str, Any]], ids: list[str]) -> list[Prediction]:
    known = set(ids)
    # A spreadsheet saves the id 007 as 7.
    shortened = {id.lstrip("0") or "0": id for id in ids if id.isdigit()}
    if len(shortened) < len(ids):
        shortened = {}
    by_id: dict[str, Any] = {}
    for written, value in found:
        id = written if written in known else shortened.get(written)
        if id is None:
            raise Refused("the id ", Quoted(repr(written[:60])), " is unknown. Are these this phase's predictions?")
        if id in by_id:
            raise Refused("the id ", Quoted(repr(id)), " is repeated.")
        by_id[id] = value
    missing = [id for id in ids if id not in by_id]
    if missing:
        raise Refused(
            "predictions are missing for ", Quoted(len(missing)), " ids: ", Quoted(", ".join(missing[:5])), "."
        )
    return [Prediction(f"for {id}", by_id[id]) for id in ids]


def _finite(text: str) -> float:
    if not math.isfinite(float(text)):
        raise ValueError(text)
    return float(text)
