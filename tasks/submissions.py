"""The steps of score and reformat."""

import time
from contextlib import suppress

from autocodabench.bundle.competition import Task
from autocodabench.files import write_atomically
from autocodabench.job import Job
from autocodabench.repair import interface
from autocodabench.repair.adapter import MAX_ATTEMPTS, Adapter
from autocodabench.repair.probe import Probe
from autocodabench.requests import ScoreRequest, open_input, path_of
from autocodabench.results import Attempt, Failure, ReformatResult, ScoreResult
from autocodabench.runtime.worker import Worker
from tasks.retrying import Red, step, until_green


@step
def run_submission(job: Job[ScoreResult], request: ScoreRequest, worker: Worker, task: Task) -> None:
    result, logs, started = job.result, job.run.folder / "run_logs" / "submission", time.monotonic()
    scored = worker.score(task, open_input(path_of(request.submission)), logs)
    result.scores, result.stage_failed, result.logs_dir = scored.scores, scored.stage_failed, str(logs)
    result.findings += scored.findings
    seconds = round(time.monotonic() - started, 2)
    result.attempts = [
        Attempt(
            kind="submission",
            label="as_submitted",
            ok=scored.ok,
            error=scored.error,
            seconds=seconds,
            logs_dir=str(logs),
        )
    ]
    if scored.error:
        raise Failure(scored.error)


@step
def probe_image(job: Job[ReformatResult]) -> Probe:
    probe = Probe(job.sandbox, job.run.scratch)
    write_atomically(job.run.folder / "env_probe.txt", probe.ask(job.image.id).as_text(job.image.name))
    return probe


@step
def learn_interface(worker: Worker, task: Task) -> interface.Interface:
    return interface.learn_interface(worker.bundle, worker.competition, task)


class _AdapterLoop:
    def __init__(self, adapter: Adapter) -> None:
        self.attempt, self.repair, self._result = adapter.attempt, adapter.repair, adapter.job.result

    def label(self) -> str:
        return f"attempt {self._result.attempts_used + 1}"

    def can_go_on(self) -> bool:
        return self._result.attempts_used < MAX_ATTEMPTS


def adapt(adapter: Adapter) -> None:
    with suppress(Red):  # `finish` gives the reason
        until_green.with_options(name="adapt", retries=MAX_ATTEMPTS - 1)(_AdapterLoop(adapter))
    adapter.finish()
