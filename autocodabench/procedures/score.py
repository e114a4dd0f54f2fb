"""Score: one submission, run as the platform's worker would run it."""

import re
import shlex
import time
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, ClassVar, NamedTuple

from autocodabench.codabench.bundle.competition import Task
from autocodabench.codabench.bundle.loose import open_input
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.codabench.worker import Worker
from autocodabench.core.errors import InputError
from autocodabench.core.findings import finding
from autocodabench.core.results import Attempt, Failure, Finding, Result, ScoreResult, Scores
from autocodabench.procedures.chosen_task import ChosenTask, describe_task
from autocodabench.procedures.describing import describe_tools
from autocodabench.procedures.given_bundle import GivenBundle
from autocodabench.procedures.inputs import bundle_digest, path_of
from autocodabench.procedures.options import Argument, Option
from autocodabench.procedures.recording import Run
from autocodabench.procedures.scoring_request import ScoringRequest
from autocodabench.repair.sources import code_of
from autocodabench.sandbox.protocol import Image


class ScoreRequest(ScoringRequest):
    """The arguments of score."""

    command = "score"
    result_type = ScoreResult
    paths = ("submission", "bundle")
    strangers_code = paths
    other_work = ("bundle", "task")
    places: ClassVar[tuple[str, ...]] = ("run_logs",)

    bundle: Annotated[str, Argument("The bundle's folder or zip. It is not changed.")]
    submission: Annotated[str, Argument("The submission's folder or zip. It is not changed.")]
    task: Annotated[str, Option("The index of the task.", "N")] = ""
    extra_env: Annotated[dict[str, str], Option("Set a variable in the containers. May be repeated.", "K=V")] = {}

    @property
    def name(self) -> str:
        path = path_of(self.submission).resolve()
        if path.stem == "submission" and path.parent.name:
            return path.parent.name
        return super().name

    def open_submission(self) -> Tree:
        return open_input(path_of(self.submission))

    def check(self) -> None:
        super().check()
        for name, value in self.extra_env.items():
            if not re.fullmatch(r"[A-Za-z_]\w*", name, re.A) or "\0" in value:
                raise InputError(f"--extra-env {name!r} is not a variable's name. Write it like OMP_NUM_THREADS=1.")

    @cached_property
    def named_contents(self) -> dict[str, object]:
        return {"bundle": bundle_digest(path_of(self.bundle)), "submission": self.open_submission().digest}


class Submitted(NamedTuple):
    """How an unchanged submission fared."""

    scores: Scores
    stage_failed: str | None
    findings: list[Finding]
    attempt: Attempt


def worker_for(run: Run[Result], request: ScoreRequest, given: GivenBundle, image: Image) -> Worker:
    env = dict(request.extra_env)
    return Worker(run.sandbox, image.id, given.files, given.competition, run.folder.scratch, env, request.worker)


def run_submission(run: Run[ScoreResult], request: ScoreRequest, worker: Worker, task: Task) -> Submitted:
    logs = run.folder.claim("run_logs") / "submission"
    started = time.monotonic()
    submission = request.open_submission()
    scored = worker.score(task, submission, logs)
    attempt = Attempt(
        kind="submission",
        label="as_submitted",
        ok=scored.ok,
        error=scored.error,
        seconds=round(time.monotonic() - started, 2),
        logs_dir=str(logs),
    )
    has_crashed = not scored.ok or any(not step.outcome.ok for step in scored.steps)
    advice = _advice_on_old_code(request, submission) if has_crashed else []
    return Submitted(scored.scores, scored.stage_failed, scored.findings + advice, attempt)


def _advice_on_old_code(request: ScoreRequest, submission: Tree) -> list[Finding]:
    from autocodabench.repair.dating.age import signs_of_age  # slow to import, and needed only after a crash

    sign = signs_of_age(code_of(submission))
    if not sign:
        return []
    task = ["--task", request.task] if request.task else []
    command = shlex.join(["autocodabench", "reformat", request.bundle, request.submission, *task])
    return [finding("old-code", f"The submission is old code: {sign}.", f"`{command}` ports it.", ".")]


def require_scores(submitted: Submitted) -> None:
    if submitted.attempt.error:
        advice = [f"{each.message} {each.fix}" for each in submitted.findings if each.id == "old-code"]
        raise Failure(" ".join([submitted.attempt.error, *advice]))


@dataclass
class ScoreProgress:
    """What the steps of score have returned so far."""

    chosen: ChosenTask | None = None
    image: Image | None = None
    submitted: Submitted | None = None

    def result(self, *, interrupted: bool) -> ScoreResult:
        result = ScoreResult()
        describe_task(result, self.chosen, self.image)
        describe_tools(result, self.image)
        if self.submitted:
            result.scores = self.submitted.scores
            result.stage_failed = self.submitted.stage_failed
            result.findings += self.submitted.findings
            result.logs_dir = self.submitted.attempt.logs_dir
            result.attempts = [self.submitted.attempt]
        return result
