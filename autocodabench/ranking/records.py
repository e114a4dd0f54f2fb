"""What is kept of each entry, so that it is not run again. These keys are a stored format."""

from pathlib import Path
from typing import TypeVar

from autocodabench.core.results import Finding, Record, Scores
from autocodabench.core.runs.records import FORMAT, DamagedRecord, read_model

SCORE = "score.json"
HALVES = "halves.json"
PREDICTIONS = "predictions"
Kept = TypeVar("Kept", bound=Record)


class EntryScore(Record):
    """How an entry fared on one task."""

    format: int = FORMAT
    scores: Scores = {}
    error: str | None = None
    findings: list[Finding] = []
    predictions: str = ""  # their digest, if there are any
    predicted: list[str] = []  # what ingestion wrote, at the top of its output
    scorer_seconds: float = 0
    timed_out_among: int = 0  # if it ran out of time: how many entries ran at once


class EntryHalves(Record):
    """An entry's primary score on each random half of the test set, or why it has none."""

    format: int = FORMAT
    values: list[float | None] = []  # None where the scorer refused a half
    units: int = 0  # the rows or groups that were drawn from
    grouped_by: str = ""
    pairing: str = ""  # equal for entries that were scored on the same halves
    lacking: str | None = None


def read_kept(path: Path, kind: type[Kept]) -> Kept | None:
    """A damaged record is none, as the work can be done again."""
    try:
        return read_model(path, kind)
    except DamagedRecord:
        return None
