"""What came of a submission on the worker."""

from dataclasses import dataclass, field
from pathlib import Path

from autocodabench.core.results import Finding, Scores
from autocodabench.core.text import listing
from autocodabench.sandbox.outcome import Outcome


@dataclass(frozen=True)
class Step:
    """One program that ran for a submission."""

    stage: str  # submission, ingestion or scoring
    outcome: Outcome
    visible: list[str]  # the files in its mounts when it started

    @property
    def subject(self) -> str:
        return "The submission's command" if self.stage == "submission" else f"The {self.stage} program"

    @property
    def failure(self) -> str:
        return f"{self.subject} {self.outcome.cause()}"

    @property
    def printed(self) -> str:
        return f"{self.outcome.stdout}\n{self.outcome.stderr}"

    @property
    def saw(self) -> str:
        by_mount: dict[str, list[str]] = {}
        for path in self.visible:
            _, app, mount, name = path.split("/", 3)
            by_mount.setdefault(f"/{app}/{mount}", []).append(name)
        return "; ".join(f"{mount}: {listing(names, 8)}" for mount, names in by_mount.items())


@dataclass
class Scored:
    """A submission's scores, or the stage that failed and why."""

    scores: Scores = field(default_factory=dict)
    stage_failed: str | None = None
    error: str | None = None
    findings: list[Finding] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    predicted: list[str] = field(default_factory=list)  # what the prediction step added, at the top of its output
    stale: list[str] = field(default_factory=list)  # submitted files that were scored in place of ingestion's output
    kept: Path | None = None  # all that the prediction step wrote, if the worker was asked to keep it
    difference: str = ""  # the difference between the two workers that the failure points to

    @property
    def ok(self) -> bool:
        return self.error is None

    @property
    def failed_step(self) -> Step | None:
        return next((step for step in self.steps if step.stage == self.stage_failed), None)

    @property
    def timed_out(self) -> bool:
        """Of the program at fault: a scorer that waits in vain for a crashed ingestion is no hang."""
        return self.failed_step is not None and self.failed_step.outcome.ending == "timeout"

    @property
    def seconds(self) -> float:
        return sum(step.outcome.seconds for step in self.steps)
