"""The controller's three results. The history is the record; the other two are derived from it."""

import json
import os
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field, ValidationError, model_validator

from autocodabench.core.errors import InputError
from autocodabench.core.files import append_line, write_atomically
from autocodabench.core.results import Record
from autocodabench.core.runs.records import first_fault

FEEDBACK = "eval_feedback"
HISTORY = "intermediate_results.jsonl"
BEST = "best_result.jsonl"
LATEST = "latest_feedback.json"
Entry = dict[str, Any]


class _Line(Record):
    """The fields of a stored line that we rely on."""

    model_config = ConfigDict(strict=True)
    approach_id: Any
    valid: bool
    score: float | None = Field(allow_inf_nan=False)
    evaluated_at: str
    notes: Any
    error: Any

    @model_validator(mode="after")
    def _is_usable(self) -> "_Line":
        datetime.fromisoformat(self.evaluated_at)
        if self.valid and self.score is None:
            raise ValueError("it is valid, but has no score")
        return self


class Ledger:
    """Every grading of one approach, and the best of them."""

    def __init__(self, folder: Path, improvements: Callable[[list[float]], list[int]]) -> None:
        """`improvements` gives the places of the scores that beat all before them."""
        self._folder = folder
        self.count = self.valid = 0
        self.best: Entry | None = None
        self.last: Entry | None = None
        self.has_met_target = False
        (folder / HISTORY).touch()
        scored = [
            (number, entry["evaluated_at"], entry["score"])
            for number, entry in enumerate(self._read())
            if entry["valid"]
        ]
        better = [scored[place] for place in improvements([score for _, _, score in scored])]
        self.progress: list[tuple[str, float]] = [(when, score) for _, when, score in better]
        best_number = better[-1][0] if better else None
        for number, entry in enumerate(self._read()):  # read again, as all solutions at once may not fit in memory
            self._tally(entry)
            if number == best_number:
                self.best = entry
        self._derive(best_too=True)

    def add(self, entry: Entry, *, better: bool) -> None:
        append_line(self._folder / HISTORY, json.dumps(entry, allow_nan=False))
        self._tally(entry)
        if better:
            self.best = entry
            self.progress.append((entry["evaluated_at"], entry["score"]))
        self._derive(best_too=better)

    def _tally(self, entry: Entry) -> None:
        self.count += 1
        self.valid += entry["valid"]
        self.last = entry
        self.has_met_target |= bool(entry.get("opt_target_met"))

    def _derive(self, *, best_too: bool) -> None:
        if self.best and best_too:
            write_atomically(self._folder / BEST, json.dumps(self.best) + "\n", durable=False)
        if self.last:
            write_atomically(self._folder / LATEST, json.dumps(self.last, indent=2) + "\n", durable=False)

    def _read(self) -> Iterator[Entry]:
        with (self._folder / HISTORY).open("r+b") as history:
            for number, line in enumerate(history, 1):
                if not line.endswith(b"\n"):  # torn by a kill, so never acknowledged
                    history.truncate(os.fstat(history.fileno()).st_size - len(line))
                    return
                yield _parsed(line, f"{history.name}, line {number}")


def _parsed(line: bytes, place: str) -> Entry:
    try:
        entry: Entry = json.loads(line)
        _Line.model_validate(entry)
    except (ValueError, RecursionError) as error:
        fault = first_fault(error) if isinstance(error, ValidationError) else "it is not JSON"
        raise InputError(f"{place}, is damaged ({fault}). Restore or remove that line.") from None
    return entry
