"""How much a score owes to the draw of the test set, asked of the scorer itself.

It scores random halves of the test set. Their scores spread as those of fresh test sets of full size would. Unlike a
bootstrap, a half repeats no id, so a scorer that checks ids takes it.
"""

import json
import posixpath
import re
import statistics
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from random import Random

from autocodabench.audit.cells import number_of, plain
from autocodabench.audit.inside import rounds as inside
from autocodabench.audit.probes.predictions import Predictions, numbers_in, reference_sheets
from autocodabench.audit.probes.subject import Edits, Subject
from autocodabench.audit.sheet import GROUP_NAME, Sheet, match_rows
from autocodabench.audit.splits import is_training
from autocodabench.codabench.bundle.commands import read_metadata
from autocodabench.codabench.bundle.competition import Task
from autocodabench.codabench.bundle.tree import Tree, bytes_entry, file_entry
from autocodabench.codabench.scores import NoScores, parse_scores, to_columns
from autocodabench.codabench.worker import Worker
from autocodabench.core.results import Interval, Scores

MAX_ROUNDS = 50
MIN_ROUNDS = 10
MAX_CELLS = 5_000_000  # in all rounds together
MIN_UNITS = 8
SECONDS = 6  # for the rounds, beside a few of the scorer's own runs
_FOLDER = ".rounds"


class TestSet:
    """The rows of one set of predictions, with everything in the reference data that belongs to each."""

    def __init__(self, found: Predictions, reference: Tree) -> None:
        self.found = found
        self.tables: dict[str, tuple[Sheet, list[int | None]]] = {}
        sheets = reference_sheets(reference)
        for name, sheet in sheets.items():
            if not is_training(name) and (rows := self._rows_of(sheet)):
                self.tables[name] = (sheet, rows)
        by_number = {numbers_in(row[0]): number for number, row in enumerate(found.rows) if found.suffix is not None}
        by_name = {row[0]: number for number, row in enumerate(found.rows) if found.suffix is not None}
        self.files = {}
        for name in reference.files if found.truth and not self.tables else []:
            stem = posixpath.basename(name).partition(".")[0]
            if (number := by_name.get(stem, by_number.get(numbers_in(stem) or "none"))) is not None:
                self.files[name] = number
        self.group_name, self.groups = self._groups()

    def _rows_of(self, sheet: Sheet) -> list[int | None] | None:
        """For each of its rows, that of the predictions. A table without ids is in the order of the labels."""
        source = self.found.source
        if source and not sheet.ids and len(sheet.rows) == len(source.rows):
            sheet = source
        return match_rows(sheet, self.found.sheet)

    def _groups(self) -> tuple[str, list[object]]:
        """Rows of one query or patient stay together. test_rows.csv has the columns that our own metrics group by."""
        groups: list[object] = list(range(len(self.found.rows)))
        for name, (sheet, rows) in self.tables.items():
            for position, title in enumerate(sheet.names):
                is_for_metric = name == "test_rows.csv" and position < len(sheet.names) - 1
                if not (GROUP_NAME.fullmatch(title) or is_for_metric):
                    continue
                values = list(map(plain, sheet.column(position)))
                is_amount = any(number_of(value) is not None and "." in value for value in values)
                if MIN_UNITS <= len(set(values)) <= len(values) / 2 and not is_amount:
                    for number, value in zip(rows, values, strict=True):
                        if number is not None:
                            groups[number] = value
                    return title, groups
        return self._groups_in_ids() or ("", groups)

    def _groups_in_ids(self) -> tuple[str, list[object]] | None:
        """As in q17-d4, the id of a document for a query."""
        starts: list[object] = [re.split(r"[-_:/]", id[0])[0] for id in self.found.sheet.ids or []]
        return ("the start of the id", starts) if MIN_UNITS <= len(set(starts)) <= len(starts) / 2 else None

    def half(self, seed: int) -> Edits:
        units = list(dict.fromkeys(self.groups))
        return self.only(set(Random(seed).sample(units, len(units) // 2)))

    def only(self, chosen: set[object]) -> Edits:
        """The files with these rows or groups alone, by their paths below /app/input."""
        kept = [group in chosen for group in self.groups]
        rows = [row for row, is_kept in zip(self.found.rows, kept, strict=True) if is_kept]
        edits = {f"res/{name}": entry for name, entry in self.found.edits(rows).items()}
        if self.found.suffix is not None:
            edits = {name: None for name, entry in edits.items() if entry is None}
        for name, (sheet, numbers) in self.tables.items():
            its_rows = [row for row, number in zip(sheet.rows, numbers, strict=True) if number is None or kept[number]]
            edits[f"ref/{name}"] = bytes_entry(sheet.write(its_rows))
        return edits | {f"ref/{name}": None for name, number in self.files.items() if not kept[number]}


def interval_of(subject: Subject, predictions: list[Predictions], key: str, logs: Path) -> Interval:
    scores = subject.scored.scores
    unknown = Interval(task=subject.task.index, key=key, score=scores[key], method="")
    low, high = (scores.get(f"{key}_ci_{end}") for end in ("low", "high"))
    if low is not None and high is not None:
        return _between(unknown, low, high, "by the scorer's own interval")
    reference = subject.task.parts.get("reference_data")
    aligned = [found for found in predictions if found.matched or found.truth]
    if reference is None or not aligned:
        return unknown.model_copy(update={"method": "the reference data does not match the predictions row by row"})
    sets = [TestSet(found, subject.worker.bundle.part(reference)) for found in aligned]
    units = len(set(sets[0].groups))
    cells = sum(len(found.rows) * len(found.sheet.names) for found in aligned)
    if units < MIN_UNITS or cells * MIN_ROUNDS > 4 * MAX_CELLS:
        return unknown.model_copy(update={"method": f"{units:,} rows are too {'few' if units < MIN_UNITS else 'many'}"})
    count = max(MIN_ROUNDS, min(MAX_ROUNDS, MAX_CELLS // cells))
    halves = ({name: entry for each in sets for name, entry in each.half(seed).items()} for seed in range(count))
    values = [each[key] for each in score_rounds(subject, halves, logs) if key in each]
    spread = _spread(values, scores[key])
    if spread is None:
        return unknown.model_copy(update={"method": "the scorer gave no comparable scores for halves of the test set"})
    what = f"groups, by {sets[0].group_name}" if sets[0].group_name else "rows"
    method = f"from {len(values)} random halves of {units:,} {what}"
    return _between(unknown, scores[key] - 2 * spread, scores[key] + 2 * spread, method)


def _between(interval: Interval, low: float, high: float, method: str) -> Interval:
    gap = 2**0.5 * (high - low) / 2
    return interval.model_copy(update={"low": low, "high": high, "smallest_gap": gap, "method": method})


def _spread(values: list[float], score: float) -> float | None:
    if len(values) < MIN_ROUNDS:
        return None
    mean, spread = statistics.fmean(values), statistics.stdev(values)
    for scale in sorted((1, 2), key=lambda each: abs(each * mean - score)):  # half of the rows have half of a sum
        if abs(scale * mean - score) <= 3 * scale * spread + 1e-9:
            return scale * spread
    return None


def score_rounds(subject: Subject, rounds: Iterator[Edits], logs: Path) -> list[Scores]:
    """All in one container, as starting one costs far more than scoring. A round that fails has no scores."""
    worker, task = with_rounds(subject, rounds, SECONDS + 3 * subject.scored.steps[-1].outcome.seconds)
    replace(subject, worker=worker, task=task).score({}, logs)
    return read_rounds(subject, logs)


def with_rounds(subject: Subject, rounds: Iterator[Edits], seconds: float) -> tuple[Worker, Task]:
    """A worker and a task whose scorer goes through these rounds, until the time is up."""
    program = subject.worker.bundle.part(subject.scorer)
    files, lacking = dict(program.files), []
    for number, edits in enumerate(rounds):
        files |= {f"{_FOLDER}/{number}/{name}": entry for name, entry in edits.items() if entry}
        lacking.append([name for name, entry in edits.items() if entry is None])
    command = str(read_metadata(program).command).strip()
    python = re.match(r"\S*python[\d.]*(?=\s)", command)
    driver = f"{python[0] if python else 'python3'} /app/program/{_FOLDER}/rounds.py {seconds} {command}"
    files[f"{_FOLDER}/rounds.py"] = file_entry(inside.__file__)
    files[f"{_FOLDER}/rounds.json"] = bytes_entry(json.dumps(lacking).encode())
    files["metadata.yaml"] = bytes_entry(json.dumps({"command": driver}).encode())
    return subject.worker.with_parts(subject.task, scoring_program=Tree("rounds", files))


def read_rounds(subject: Subject, logs: Path) -> list[Scores]:
    with suppress(OSError, ValueError, TypeError):
        return [_scores_in(each, subject) for each in json.loads((logs / "scoring_output/rounds.json").read_bytes())]
    return []


def _scores_in(written: list[str] | None, subject: Subject) -> Scores:
    with suppress(NoScores, AttributeError):
        name, text = written or ("scores.json", "{}")
        named = parse_scores(Path(name), text.encode(), subject.worker.release)
        return to_columns(named, subject.worker.competition.columns, subject.scorer)[0]
    return {}
