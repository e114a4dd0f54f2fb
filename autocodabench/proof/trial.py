"""What one attempt found."""

from dataclasses import dataclass, field

from autocodabench.audit.probes.subject import Subject
from autocodabench.codabench.scored import Scored
from autocodabench.core.results import Finding, Scores, SolutionRun
from autocodabench.repair.protocol import Diagnosis


@dataclass
class Trial:
    """The outcome of running something once."""

    diagnosis: Diagnosis | None = None  # None if it passed
    findings: list[Finding] = field(default_factory=list)
    runs: list[SolutionRun] = field(default_factory=list)
    cells: int = 0
    scores: Scores = field(default_factory=dict)  # of a submission
    subjects: list[Subject] = field(default_factory=list)  # the first run of each scorer, for the audit
    remark: str = "passed"  # for the log, if it did


def diagnose(scored: Scored, parts: dict[str, str], subject: str = "") -> Diagnosis | None:
    if scored.error is None:
        return None
    stage = scored.stage_failed or "scoring"
    error = f"{subject}{scored.error}"
    diagnosis = Diagnosis(stage, error, timed_out=scored.timed_out, program=parts.get(f"{stage}_program", ""))
    if step := scored.failed_step:
        diagnosis.output = step.outcome.stderr or step.outcome.stdout
        diagnosis.visible = step.visible
    return diagnosis
