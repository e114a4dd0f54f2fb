"""What the commands report. These keys are a public format: add to them, never change them."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from autocodabench.core.budgets import MAX_ATTEMPTS
from autocodabench.core.errors import ProductError

Severity = Literal["error", "warning", "info"]
Status = Literal["pass", "fail", "error"]
Scores = dict[str, float]
Port = Literal["unchanged", "verified", "unverified"]


class Record(BaseModel):
    """The base of every value that is stored, or that crosses from one part to another."""

    model_config = ConfigDict(defer_build=True)  # `validate` must not pay for models it never uses


class Finding(Record):
    """One thing that a check found: where, how grave, and how to mend it."""

    id: str
    severity: Severity
    file: str
    line: int | None = None
    message: str
    fix: str

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file

    @property
    def has_place(self) -> bool:
        """One that is about the whole has the file ".", which tells a reader nothing."""
        return self.file != "."


class Deviation(Record):
    """One repair: what the original said, why that failed, and what changed."""

    original: str
    reason: str
    change: str
    files: list[str]
    caveat: str = ""  # why the code may now compute something else. It makes a port unverified.

    def __str__(self) -> str:
        doubt = f"; unverified: {self.caveat}" if self.caveat else ""
        return f"{', '.join(self.files)}: {self.original} -> {self.change} ({self.reason}{doubt})"


class PhaseRow(Record):
    """A phase as the platform will store it."""

    name: str
    start: str | None
    end: str | None
    max_submissions: int | None
    max_submissions_per_day: int | None
    execution_time_limit: int


class Column(Record):
    """A column of the leaderboard."""

    key: str
    title: str
    index: int
    sorting: str = "desc"
    precision: int = 2
    hidden: bool = False
    computation: str | None = None
    computation_indexes: list[int] = []
    line: int | None = None


class Page(Record):
    """A page of a competition, and its file in the bundle."""

    title: str
    file: str


class SolutionRun(Record):
    """The scores of one solution on one task."""

    solution: str
    task: int | str
    scores: Scores


class ProbeRun(Record):
    """One changed submission, and what the scorer made of it."""

    task: int | str
    name: str
    change: str
    outcome: Literal["scored", "refused", "not run"]
    score: float | None = None
    detail: str = ""  # the refusal, or why it was not run
    sound: bool = True
    kept: str | None = None  # the folder with its files, if it shows a fault


class Interval(Record):
    """The 95% interval of a baseline's score, or why there is none."""

    task: int | str
    key: str
    score: float
    low: float | None = None
    high: float | None = None
    smallest_gap: float | None = None  # between two entries whose mistakes are independent
    method: str


class Exposure(Record):
    """One part of a bundle, and what participants get of it."""

    path: str
    role: str
    files: str
    access: str
    since: str | None = None


class Attempt(Record):
    """One turn of an attempt loop."""

    kind: str
    label: str
    ok: bool
    error: str | None = None
    seconds: float = 0
    logs_dir: str


class Reused(Record):
    """Steps of one kind that did not run again, as their containers would have seen the same."""

    proof: str
    step: str
    count: int
    of: int  # all such steps of this run
    since: str  # when the oldest of them ran


class Quote(Record):
    """A sentence of a plan, or a line of a spec."""

    line: int | None
    quote: str


class Question(Quote):
    """Something that must be answered before anything is built. `field` is dotted, like `split.kind`."""

    field: str
    question: str
    suggestion: str


class Decision(Record):
    """One thing that was understood, and the line that says it. A default has none."""

    topic: str
    text: str
    line: int | None = None

    @property
    def place(self) -> str:
        return f"line {self.line}" if self.line else "default"


class Result(Record):
    """What every command reports."""

    format: int = 1
    command: str = ""
    name: str = ""
    status: Status = "fail"
    error: str | None = None
    findings: list[Finding] = []
    run_dir: str | None = None
    cancelled: bool = False  # its status is then "error"

    @property
    def outcome(self) -> str:
        """The status as it is shown."""
        return "cancelled" if self.cancelled else self.status

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    def image_used(self) -> tuple[str, str] | None:
        """The name and the id of the image that the result holds for."""
        return None

    def main_scores(self) -> Scores:
        """The scores that a batch compares from run to run."""
        return {}

    def primary_sorting(self) -> dict[str, str]:
        """The key of the score that ranks, and its sort order."""
        return {}

    def explains_failure(self) -> bool:
        """Whether its summary has a verdict of its own for a failure, in place of the error."""
        return False


class Usage(Record):
    """Of the whole run, resumed parts included."""

    model: str
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None  # in US dollars, where the price is known
    limit_reached: bool = False


class ImageResult(Result):
    """The result of a command that runs containers, and may ask a model."""

    usage: Usage | None = None
    docker_image: str | None = None
    image_id: str | None = None

    def image_used(self) -> tuple[str, str] | None:
        return (self.docker_image or "", self.image_id) if self.image_id else None


class CompetitionResult(ImageResult):
    """A result about a bundle, with its schedule and leaderboard as the platform will store them."""

    phases: list[PhaseRow] = []
    columns: list[Column] = []
    primary_metric: str | None = None
    exposure: list[Exposure] = []
    task_names: dict[str, str] = {}  # by index
    pages: list[Page] = []
    logo: str | None = None  # its file in the bundle

    def task_name(self, index: int | str) -> str:
        return self.task_names.get(str(index), str(index))

    def primary_sorting(self) -> dict[str, str]:
        return {column.key: column.sorting for column in self.columns if column.key == self.primary_metric}


class ValidateResult(CompetitionResult):
    """The result of validate."""

    upload: Literal["accepted", "rejected"] = "rejected"

    def explains_failure(self) -> bool:
        return self.status == "fail" and bool(errors_in(self.findings))


class SpecResult(ImageResult):
    """The result of spec, and the part of a build's that says what was understood."""

    spec: dict[str, Any] | None = None
    understood: list[Decision] = []
    questions: list[Question] = []
    unread: list[Quote] = []
    defaults: list[str] = []
    spec_path: str | None = None


class Basis(Record):
    """Whether the organiser made one of a plan's decisions, and in which words. `field` is dotted."""

    field: str
    basis: Literal["given", "inferred"]
    quote: str | None = None


class PlanResult(SpecResult):
    """The result of plan."""

    decisions: list[Basis] = []
    plan_path: str | None = None
    next_command: str | None = None


class BundleResult(CompetitionResult, SpecResult):
    """The result of build and check."""

    validate_bundle: bool = False
    validate_runtime: bool = False
    bundle_dir: str | None = None
    zip_path: str | None = None
    zip_sha256: str | None = None
    baseline_scores: Scores = {}
    runs: list[SolutionRun] = []
    cells_executed: int = 0
    attempts_used: dict[str, int] = {"baseline": 0, "notebook": 0}
    deviations: list[Deviation] = []
    attempts: list[Attempt] = []
    logs_dir: str | None = None
    probes: list[ProbeRun] = []
    intervals: list[Interval] = []
    reused: list[Reused] = []

    def main_scores(self) -> Scores:
        return self.baseline_scores


class ScoreResult(CompetitionResult):
    """The result of score."""

    scores: Scores = {}
    stage_failed: str | None = None
    logs_dir: str | None = None
    attempts: list[Attempt] = []

    def main_scores(self) -> Scores:
        return self.scores


class ReformatResult(ScoreResult):
    """The result of reformat."""

    attempts_used: int = 0
    max_attempts: int = MAX_ATTEMPTS["submission"]
    final_attempt_dir: str | None = None
    adapter_notes: list[str] = []
    extra_env: dict[str, str] = {}
    port: Port | None = None  # None if it got no scores
    caveats: list[str] = []  # why it is unverified
    diff: str = ""  # from the code as it came to that of the last attempt

    def warns_of_old_defaults(self) -> bool:
        return any(each.id == "old-defaults" and each.severity == "warning" for each in self.findings)


class Removable(Record):
    """A revision or a cache that can go, and what that frees."""

    path: str
    bytes: int


class CleanResult(Result):
    """The result of clean."""

    removable: list[Removable] = []
    removed: bool = False
    kept: list[str] = []  # what was passed over, and why


class Failure(ProductError):
    """The work was done and came out red. The findings say why."""

    def __init__(self, message: str, findings: list[Finding] | None = None) -> None:
        super().__init__(message)
        self.findings = findings or []


class RunFailed(ProductError):
    """A flow ran to its end, and `result` is not a pass. Raising this makes it a Failed run in Prefect."""

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        return self.result.error or "It failed."


def errors_in(findings: list[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity == "error"]


def first_error(findings: list[Finding]) -> str | None:
    errors = errors_in(findings)
    if not errors:
        return None
    more = f" (and {len(errors) - 1} more)" if len(errors) > 1 else ""
    return f"{errors[0].place}: {errors[0].message} {errors[0].fix}{more}"


def tidy(findings: list[Finding]) -> list[Finding]:
    """Without repeats, gravest first."""
    unique = {(each.id, each.file, each.line, each.message): each for each in findings}
    return sorted(unique.values(), key=lambda each: ("error", "warning", "info").index(each.severity))
