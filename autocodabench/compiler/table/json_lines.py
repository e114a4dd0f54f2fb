"""A JSONL file as rows of cells. Its columns are all the keys that any line has."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from autocodabench.compiler.table.delimited import Row, is_undecoded
from autocodabench.compiler.table.encoding import Encoding
from autocodabench.compiler.table.names import folded
from autocodabench.core.errors import InputError
from autocodabench.core.spreadsheets import as_cell, nested_cell

JSON_LINES = (".jsonl", ".ndjson", ".json")


class JsonLines:
    """`exact` is a key whose values keep their JSON type, even if they are plain."""

    def __init__(self, path: Path, encoding: Encoding, exact: str, max_columns: int) -> None:
        self.path, self._encoding, self._exact = path, encoding, folded(exact)
        self._keys: dict[str, None] = {}
        for _, record in self._records():
            self._keys |= dict.fromkeys(record)
            if len(self._keys) > max_columns:  # which the table refuses
                break

    def rows(self) -> Iterator[Row]:
        """The header is line 0."""
        yield 0, list(self._keys)
        exact = {key for key in self._keys if self._exact and folded(key) == self._exact}
        for line, record in self._records():
            cells = [_cell(record.get(key), key in exact) for key in self._keys]
            if not _is_text("".join(cells)):
                raise self._error(line, "it has half of a surrogate pair, which is no character", "Remove it.")
            yield line, cells

    def _records(self) -> Iterator[tuple[int, dict[str, Any]]]:
        fix = "Write one JSON object on each line."
        with self.path.open(encoding=self._encoding.name, errors="surrogateescape") as lines:
            for line, text in enumerate(lines, 1):
                text = text.lstrip("\ufeff")
                if is_undecoded(text) or (self._encoding.doubtful and not text.isascii()):
                    raise self._error(line, "it is not UTF-8", "Save it as UTF-8.")
                if not text.strip():
                    continue
                try:
                    record = json.loads(text)
                except (ValueError, RecursionError) as error:
                    raise self._error(line, f"it is not JSON ({getattr(error, 'msg', error)})", fix) from None
                if not isinstance(record, dict):
                    raise self._error(line, "it is not a JSON object", fix)
                yield line, record

    def _error(self, line: int, cause: str, fix: str) -> InputError:
        return InputError(f"{self.path.name}, line {line}: {cause}. {fix}")


def _cell(value: Any, is_exact: bool) -> str:
    return nested_cell(value) if is_exact or isinstance(value, list | dict) else as_cell(value)


def _is_text(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True
