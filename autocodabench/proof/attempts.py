"""The one attempt loop: run, and if that fails, repair and run again, within a budget.

Build and check have one for the baseline and one for the notebook, and reformat has one for the submission.
Whoever holds a loop decides when it takes its next turn: Prefect's retries in a flow, or an author's tool call.
"""

import logging
import time
from pathlib import Path
from typing import Protocol

from autocodabench.core.budgets import MAX_ATTEMPTS, AttemptKind
from autocodabench.core.files import write_atomically
from autocodabench.core.results import Attempt
from autocodabench.core.runs.folder import RunFolder
from autocodabench.proof.trial import Trial
from autocodabench.repair.guarded import Refusal
from autocodabench.repair.protocol import Diagnosis

log = logging.getLogger("autocodabench")
_LOG_FOLDERS: dict[AttemptKind, str] = {"baseline": "baseline", "notebook": "starting_kit", "submission": ""}


class Attempted(Protocol):
    """What a loop runs and repairs."""

    def run(self, kind: AttemptKind, logs: Path) -> Trial: ...

    def mend(self, kind: AttemptKind, diagnosis: Diagnosis, *, by_rules_only: bool) -> bool | Refusal:
        """Whether another attempt could end differently, or the guard's refusal of the repair."""


class AttemptLoop:
    """The attempts at one piece of work: their count, their logs and their record."""

    def __init__(self, kind: AttemptKind, subject: Attempted, folder: RunFolder, records: list[Attempt]) -> None:
        """Each attempt is added to `records`, which loops that run side by side may share."""
        self.kind: AttemptKind = kind
        self.records = records
        self.used = 0
        self.trial = Trial()  # the last that really ran
        self.logs: Path | None = None  # of that trial
        self.last_error = "it did not run"
        self._subject = subject
        self._folder = folder
        self._renewals = 0
        self._refusal: Refusal | None = None  # it takes the place of the next attempt
        self._history: list[str] = []

    @property
    def passed(self) -> bool:
        return self.logs is not None and self.trial.diagnosis is None

    @property
    def left(self) -> int:
        return MAX_ATTEMPTS[self.kind] - self.used

    @property
    def left_after_next(self) -> int:
        """Renewing a pass that an edit has voided costs no attempt."""
        return self.left if self.passed else self.left - 1

    @property
    def next_label(self) -> str:
        return f"renewal_{self._renewals + 1}" if self.passed else f"attempt_{self.used + 1}"

    def attempt(self) -> str | None:
        """Take one turn, and return its error."""
        label = self.next_label
        shown = label.replace("_", " ")
        if self.passed:
            self._renewals += 1
        else:
            self.used += 1
            shown += f" of {MAX_ATTEMPTS[self.kind]}"
        logs = self._folder.claim("run_logs") / _LOG_FOLDERS[self.kind] / label
        logs.mkdir(parents=True, exist_ok=True)
        log.info("%s: %s", self.kind.capitalize(), shown)
        started = time.monotonic()
        error = self._spend_on(self._refusal, logs) if self._refusal else self._run(logs)
        self._record(label, error, time.monotonic() - started, logs)
        return error

    def repair(self, *, by_rules_only: bool = False) -> bool:
        """Whether another attempt could end differently."""
        diagnosis = self.trial.diagnosis
        if diagnosis is None or diagnosis.stage == "nothing":
            return False
        diagnosis.earlier = list(self._history)
        diagnosis.max_attempts = MAX_ATTEMPTS[self.kind]
        answer = self._subject.mend(self.kind, diagnosis, by_rules_only=by_rules_only)
        if isinstance(answer, Refusal):
            self._refusal = answer
            return True
        return answer

    def _run(self, logs: Path) -> str | None:
        self.trial = self._subject.run(self.kind, logs)
        self.logs = logs
        return self.trial.diagnosis.error if self.trial.diagnosis else None

    def _spend_on(self, refusal: Refusal, logs: Path) -> str:
        write_atomically(logs / "refusal.txt", "".join(f"{each}\n" for each in refusal.violations))
        self.trial.findings.append(refusal.violations[0].as_finding())
        self._refusal = None
        return str(refusal)

    def _record(self, label: str, error: str | None, seconds: float, logs: Path) -> None:
        ok = error is None
        self.records.append(
            Attempt(kind=self.kind, label=label, ok=ok, error=error, seconds=round(seconds, 2), logs_dir=str(logs))
        )
        self._folder.event("attempt_finished", check=self.kind, label=label, ok=ok, error=error)
        if error is None:
            log.info("%s: %s", self.kind.capitalize(), self.trial.remark)
            return
        cause = self.trial.diagnosis.error if self.trial.diagnosis else error  # a refusal leaves it as it was
        self.last_error = error if error == cause else f"{cause.rstrip('.')}. {error}"
        self._history.append(f"{label}: {error}")
        log.info("%s: failed. %s", self.kind.capitalize(), error)
