"""Driving a scorer through many variants of its input, in one container."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from autocodabench.audit.inside import rounds as inside
from autocodabench.audit.probes.subject import Edits, Subject
from autocodabench.codabench.bundle.commands import read_metadata
from autocodabench.codabench.bundle.competition import Task
from autocodabench.codabench.bundle.tree import Tree, bytes_entry, file_entry
from autocodabench.codabench.scores import NoScores, parse_scores, to_columns
from autocodabench.codabench.worker import Worker
from autocodabench.core.results import Scores

SECONDS = 6  # for the rounds, beside a few of the scorer's own runs
_FOLDER = ".rounds"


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
