"""Probes that have been made and scored."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path

from autocodabench.audit.inside import listing
from autocodabench.audit.probes.changes import CHANGES
from autocodabench.audit.probes.predictions import Predictions
from autocodabench.audit.probes.subject import Edits, Subject, keep
from autocodabench.codabench.bundle.tree import Tree, file_entry
from autocodabench.codabench.scored import Scored
from autocodabench.core.findings import finding
from autocodabench.core.results import Column, Finding, ProbeRun

LISTED = "listed"
LISTED_WORDS = "its files listed in another order"
_ALWAYS_RUN = ("unchanged", "truth")


@dataclass
class Probes:
    """One subject's probes. They are judged by one column."""

    subject: Subject
    predictions: list[Predictions]
    column: Column
    logs: Path
    runs: dict[str, ProbeRun] = field(default_factory=dict)
    outcomes: dict[str, Scored] = field(default_factory=dict)

    def run(self, name: str) -> None:
        outcome = self._list_in_reverse() if name == LISTED else self._score(name)
        self.runs[name] = self.subject.record(name, self.words(name), outcome)
        if not isinstance(outcome, str):
            self.outcomes[name] = outcome

    def words(self, name: str) -> str:
        return LISTED_WORDS if name == LISTED else CHANGES[name].words

    def edits(self, name: str) -> Edits:
        """Made anew each time, so that no more than the probes under way are in memory."""
        edits: Edits = {}
        for found in self.predictions if name in CHANGES else []:
            rows = CHANGES[name].make(found)
            if rows and (name in _ALWAYS_RUN or rows != found.rows):
                edits |= found.edits(rows)
        return edits

    def score(self, name: str, key: str = "") -> float | None:
        outcome = self.outcomes.get(name)
        return outcome.scores.get(key or self.column.key) if outcome and outcome.ok else None

    @property
    def baseline(self) -> float:
        return self.subject.scored.scores[self.column.key]

    @property
    def of_baseline(self) -> str:
        """How a finding begins."""
        return f"The baseline scores {self.shown(self.baseline)}"

    def shown(self, score: float) -> str:
        return f"{self.column.key} {score:.6g}"

    def fault(self, id: str, names: list[str], message: str, fix: str) -> Finding:
        """A finding about the scorer, which these probes show."""
        found = finding(id, message, fix, self.subject.scorer)
        kept = [keep(self._submission(name), self.logs / name, self.runs[name], found) for name in names]
        return kept[0]

    def _submission(self, name: str) -> Tree:
        edits = self.edits(name)
        _, predicted = self.subject.edited(edits)
        return predicted.only(file for file in predicted.files if file in edits or file in self.subject.output.files)

    def _score(self, name: str) -> Scored | str:
        try:
            edits = self.edits(name)
        except (ValueError, OverflowError) as error:  # such as lists of unequal length, for a NumPy file
            return f"It cannot be written in the form of these predictions: {error}"
        if edits:
            return self.subject.score(edits, self.logs / name)
        if name == "truth":
            return "No reference file has the form of the predictions."
        return "It would change nothing here, or does not fit these predictions."

    def _list_in_reverse(self) -> Scored | str:
        subject = self.subject
        if len(self.predictions) == 1 and self.predictions[0].suffix is None:
            return "There is only one file."
        program = subject.worker.bundle.part(subject.scorer)
        hook = {".listing/sitecustomize.py": file_entry(listing.__file__)}
        worker, task = subject.worker.with_parts(subject.task, scoring_program=Tree("scorer", program.files | hook))
        worker = replace(worker, env=worker.env | {"PYTHONPATH": "/app/program/.listing"})
        scored = replace(subject, worker=worker, task=task).score({}, self.logs / LISTED)
        if not any(listing.MARK in step.outcome.stderr for step in scored.steps):
            return "The scorer lists no folder through Python."
        return scored


def is_same(one: float, other: float) -> bool:
    """Sums in another order differ in their last digits."""
    return math.isclose(one, other, rel_tol=1e-6, abs_tol=1e-9)


def beats(one: float, other: float, sorting: str) -> bool:
    return not is_same(one, other) and (one > other) == (sorting == "desc")
