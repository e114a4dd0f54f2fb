"""Any file of predictions, labels or inputs as rows, and the way back into its own form."""

import csv
import io
import json
import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any
from zipfile import BadZipFile, ZipFile

from autocodabench.audit.cells import Row, number_of
from autocodabench.audit.sheet import Sheet, is_column_name
from autocodabench.core.decoding import decode

MAX_ARRAY_COLUMNS = 1000
MAX_UNPACKED = 64 * 1024**2
_NO_TABLE = re.compile(
    r"(?i).*\.(py|pyc|sh|r|jl|js|c|h|cpp|java|md|rst|html?|css|xml|svg|ipynb|ya?ml|toml|ini|cfg|conf|log|pdf"
    r"|png|jpe?g|gif|bmp|tiff?|webp|wav|mp[34]|flac|zip|tar|pkl|pickle|pth?|h5|onnx)"
)


def may_be_sheet(name: str) -> bool:
    return not _NO_TABLE.fullmatch(name)


def read_sheet(name: str, content: bytes) -> Sheet | None:
    """None if the file has no rows that we can tell apart."""
    if not may_be_sheet(name):
        return None
    with suppress(ValueError, RecursionError, csv.Error, EOFError, MemoryError, BadZipFile, zlib.error):
        if content.startswith(b"\x93NUMPY"):
            return _read_array(content)
        if name.lower().endswith(".npz"):
            return _read_arrays(content)
        text = decode(content)
        if not text or not text.strip():
            return None
        if text.lstrip().startswith(("[", "{")) or name.lower().endswith((".json", ".jsonl")):
            return _read_json(text)
        return _read_text(text)
    return None


def _read_array(content: bytes) -> Sheet | None:
    import numpy as np  # slow to import, and few bundles need it

    array = np.load(io.BytesIO(content), allow_pickle=False)
    if array.ndim == 0 or array.size == 0 or array.dtype.kind not in "biufU":
        return None
    has_columns = array.ndim == 2 and array.shape[1] <= MAX_ARRAY_COLUMNS

    def write(rows: list[Row]) -> bytes:
        changed = np.array(rows if has_columns else [row[0] for row in rows])
        if np.can_cast(changed.dtype, array.dtype, "same_kind") and changed.dtype.kind != "U":
            changed = changed.astype(array.dtype)
        saved = io.BytesIO()
        np.save(saved, changed, allow_pickle=False)
        return saved.getvalue()

    rows = [tuple(each) if has_columns else (each,) for each in array.tolist()]
    return Sheet("NumPy", [""] * len(rows[0]), rows, write)


def _read_arrays(content: bytes) -> Sheet | None:
    """The longest arrays of an archive are its columns, and the others stay as they are."""
    import numpy as np

    if sum(member.file_size for member in ZipFile(io.BytesIO(content)).infolist()) > MAX_UNPACKED:
        return None
    arrays = dict(np.load(io.BytesIO(content), allow_pickle=False))
    usable = {name: each for name, each in arrays.items() if getattr(each, "ndim", 0) and each.dtype.kind in "biufU"}
    length = max(map(len, usable.values()), default=0)
    names = [name for name, each in usable.items() if len(each) == length]
    names.sort(key=lambda name: usable[name].dtype.kind == "f" or usable[name].ndim > 1)  # any ids come first

    def write(rows: list[Row]) -> bytes:
        saved = io.BytesIO()
        np.savez(saved, **arrays | {name: np.array(column) for name, column in _by_column(names, rows).items()})
        return saved.getvalue()

    rows = list(zip(*(usable[name].tolist() for name in names), strict=True))
    return Sheet("NumPy", names, rows, write) if rows else None


def _read_json(text: str) -> Sheet | None:
    try:
        document = json.loads(text)
    except ValueError:
        records = [json.loads(line) for line in text.split("\n") if line.strip()]
        return _from_list("JSONL", records, lambda values: "".join(json.dumps(each) + "\n" for each in values))
    return _from_document(document, json.dumps)


def _from_document(document: Any, dump: Callable[[Any], str]) -> Sheet | None:
    if isinstance(document, list):
        return _from_list("JSON", document, dump)
    if not isinstance(document, dict) or not document:
        return None
    lengths = {key: len(value) if isinstance(value, list | dict) else 0 for key, value in document.items()}
    longest = max(lengths, key=lengths.__getitem__)
    names = list(document)
    are_lists = all(isinstance(value, list) for value in document.values())
    if are_lists and len(set(lengths.values())) == 1 and len(names) > 1 and any(map(is_column_name, names)):
        rows = list(zip(*document.values(), strict=True))
        return Sheet("JSON", names, rows, lambda new: dump(_by_column(names, new)).encode())
    if len(names) <= 4 and lengths[longest] > len(names) and not re.search(r"\d", longest):  # as {"predictions": […]}
        return _from_document(document[longest], lambda inner: dump(document | {longest: inner}))
    return Sheet("JSON", ["id", ""], list(document.items()), lambda new: dump(dict(new)).encode(), can_repeat=False)


def _by_column(names: list[str], rows: list[Row]) -> dict[str, list[Any]]:
    return {name: [row[position] for row in rows] for position, name in enumerate(names)}


def _from_list(form: str, values: list[Any], dump: Callable[[Any], str]) -> Sheet | None:
    if not values:
        return None
    names = list(values[0]) if isinstance(values[0], dict) else []
    if names and all(isinstance(each, dict) and each.keys() == values[0].keys() for each in values):
        rows = [tuple(each[name] for name in names) for each in values]
        return Sheet(form, names, rows, lambda new: dump([dict(zip(names, row, strict=True)) for row in new]).encode())
    return Sheet(form, [""], [(each,) for each in values], lambda new: dump([row[0] for row in new]).encode())


def _read_text(text: str) -> Sheet:
    lines = [line for line in text.split("\n") if line.strip()]
    delimiter, rows = _split(text, lines)
    header = rows[0] if _is_header(rows) else None
    names = [name.strip() for name in header] if header else [""] * len(rows[0])
    form = {"": "lines", " ": "lines", "\t": "TSV"}.get(delimiter, "CSV")
    return Sheet(form, names, rows[1:] if header else rows, partial(_write_text, delimiter, header))


def _split(text: str, lines: list[str]) -> tuple[str, list[Row]]:
    """Lines that do not all split alike are sentences, or lists of tags."""
    for delimiter in "\t;,|":
        if delimiter in lines[0]:
            rows = [tuple(row) for row in csv.reader(io.StringIO(text), delimiter=delimiter) if row]
            if len({len(row) for row in rows}) == 1 and len(rows[0]) > 1:
                return delimiter, rows
    width = len(lines[0].split())
    if width > 1 and all(len(line.split()) == width for line in lines):
        rows = [tuple(line.split()) for line in lines]
        # Numbers may be parted by spaces; words that are may be one label.
        if any(number_of(cell) is not None for cell in rows[-1]) or len({row[0] for row in rows}) == len(rows):
            return " ", rows
    return "", [(line.strip(),) for line in lines]


def _is_header(rows: list[Row]) -> bool:
    first, body = rows[0], rows[1:2000]
    if not body:
        return False
    columns = list(zip(*body, strict=True))
    new = [title for title, column in zip(first, columns, strict=True) if title not in column]
    if any(is_column_name(title.strip().strip('"')) or not title for title in new):
        return True
    if len(new) < len(first) or any(number_of(title) is not None for title in first):
        return False
    return any(number_of(column[0]) is not None or len(set(column)) <= len(column) / 4 for column in columns)


def _write_text(delimiter: str, header: Row | None, rows: list[Row]) -> bytes:
    every = [header, *rows] if header else rows
    if delimiter in ("", " "):
        return "".join(" ".join(map(str, row)) + "\n" for row in every).encode()
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(every)
    return text.getvalue().encode()
