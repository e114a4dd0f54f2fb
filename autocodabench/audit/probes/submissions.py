"""Whole submissions that should fail: empty, misnamed, or shipping predictions. And the baseline once more."""

import posixpath
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from autocodabench.audit.probes.subject import Subject, keep
from autocodabench.codabench.bundle.tree import Tree, bytes_entry
from autocodabench.codabench.checks.programs import SCRIPTS
from autocodabench.codabench.releases import CURRENT, OLD
from autocodabench.codabench.scored import Scored
from autocodabench.codabench.scores import changed_scores, show_scores
from autocodabench.core.findings import finding
from autocodabench.core.results import Finding, ProbeRun
from autocodabench.core.stopping import side_by_side
from autocodabench.core.text import listing
from autocodabench.repair.sources import is_metadata

MUST_BE_REFUSED = ("bad-submission-scored", "shipped-predictions")
_CRASH = b"this model crashes on purpose ) (\n"  # no language can parse that
_WORDS = {
    "repeat": "the baseline, run again",
    "empty": "no files",
    "misnamed": "every file misnamed",
    "shipped": "predictions shipped beside a crashing model",
}


class BadSubmissions:
    """These go through both steps."""

    def __init__(self, subject: Subject, logs: Path) -> None:
        self._subject, self._logs = subject, logs
        self._files = {"repeat": subject.files, "empty": Tree("empty", {}), "misnamed": _misnamed(subject.files)}
        if subject.takes_code and subject.written.files and not subject.task.ingestion_during_scoring:
            self._files["shipped"] = _beside_a_crashing_model(subject.written, subject.files)
        self.names = list(self._files)
        self.runs: dict[str, ProbeRun] = {}
        self.outcomes: dict[str, Scored] = {}

    def run(self, name: str) -> None:
        subject, files, logs = self._subject, self._files[name], self._logs / name
        if name == "repeat":
            scored = subject.worker.prove(subject.task, files, logs)
        else:
            scored = subject.worker.impatient(subject.scored.seconds).score(subject.task, files, logs)
        self.outcomes[name] = scored
        self.runs[name] = subject.record(name, _WORDS[name], scored)

    def faults(self) -> Iterator[Finding]:
        baseline = show_scores(self._subject.scored.scores)
        for name, article in (("empty", "An"), ("misnamed", "A")):
            if self.outcomes[name].ok:
                scores = show_scores(self.outcomes[name].scores)
                message = f"{article} {name} submission gets a score ({scores}; the baseline has {baseline})."
                fix = "Make the scorer exit with a message that a participant can act on."
                yield self._fault("bad-submission-scored", name, message, fix)
        yield from self._varies()
        yield from self.shipped_faults()

    def shipped_faults(self) -> Iterator[Finding]:
        shipped, empty = self.outcomes.get("shipped"), self.outcomes.get("empty")
        if shipped is None or not shipped.ok:
            return
        if empty and empty.ok and not changed_scores(shipped.scores, empty.scores):
            return  # that is what this scorer gives for no predictions at all
        message = (
            f"On worker {self._subject.worker.release}, a submission that ships predictions beside a crashing model"
            f" gets a score ({show_scores(shipped.scores)}). So an uploaded file can count as the model's output."
        )
        fix = (
            "Have the scorer refuse predictions that are also in /app/ingested_program (from Codabench 1.27),"
            " and have ingestion delete them from /app/output before it loads the model (up to 1.25)."
        )
        yield self._fault("shipped-predictions", "shipped", message, fix)

    def _varies(self) -> Iterator[Finding]:
        first, again = self._subject.scored.scores, self.outcomes["repeat"].scores
        changed = []
        for key in changed_scores(first, again):
            second = f"{again[key]:.6g}" if key in again else "none"
            changed.append(f"{key} {first[key]:.6g}, then {second}")
        if changed:
            self.runs["repeat"].sound = False
            message = f"Run twice, it scored {listing(changed, 3)}."
            yield finding("score-varies", message, "Seed it, if you want it to repeat.", self._subject.name)

    def _fault(self, id: str, name: str, message: str, fix: str) -> Finding:
        found = finding(id, message, fix, self._subject.scorer)
        return keep(self._files[name], self._logs / name, self.runs[name], found)


def try_other_worker(subject: Subject, logs: Path) -> str | None:
    """Why the bundle is not sound on the other generation of the worker, if it is not."""
    other = replace(subject.worker, release=OLD if subject.worker.release == CURRENT else CURRENT)
    bad = BadSubmissions(replace(subject, worker=other), logs / f"on_worker_{other.release}")
    side_by_side(bad.run, [name for name in bad.names if name in ("repeat", "shipped")], other.sandbox.stop)
    if error := bad.outcomes["repeat"].error:
        return f"The bundle must work on both of Codabench's workers, and fails on {other.release}. {error}"
    return next((f"{each.message} {each.fix}" for each in bad.shipped_faults()), None)


def _beside_a_crashing_model(predictions: Tree, submission: Tree) -> Tree:
    files = submission.files | predictions.files
    crashing = {name: bytes_entry(_CRASH) for name in files if name.endswith(SCRIPTS)}
    return Tree("shipped", {name: file for name, file in (files | crashing).items() if not is_metadata(name)})


def _misnamed(submission: Tree) -> Tree:
    files = {}
    for number, (name, file) in enumerate(submission.files.items()):
        wrong_name = posixpath.join(posixpath.dirname(name), f"my{number}.misnamed")
        files[name if is_metadata(name) else wrong_name] = file
    return Tree("misnamed", files)
