"""The steps of rank, as tasks."""

import logging
import threading
from collections.abc import Callable
from typing import Any

from prefect.futures import as_completed

from autocodabench.core.errors import Stopped
from autocodabench.procedures import rank
from autocodabench.procedures.rank_request import RankRequest
from tasks.artifacts import progress_bar
from tasks.retrying import step
from tasks.threads import task_runs

log = logging.getLogger(RankRequest.progress_log)

require_a_score = step(rank.require_a_score)


@step
def entry(stop: threading.Event, work: Callable[[], Any]) -> Any:
    if stop.is_set():
        raise Stopped("The ranking was cancelled.")
    return work()


def entry_runner(stop: threading.Event, at_once: int) -> rank.Runner:
    """Each job becomes a task run of its own."""

    def run(kind: str, jobs: rank.Jobs) -> dict[str, Any]:
        answers: dict[str, Any] = {}
        if not jobs:
            return answers
        show_progress = progress_bar(kind)
        with task_runs(entry, jobs, stop, at_once=at_once, cut_short=stop.set, prefix=f"{kind}: ") as names:
            for future in as_completed(list(names)):
                name = names[future]
                answers[name] = future.result()
                log.info("%s, %d of %d: %s", kind, len(answers), len(jobs), name)
                show_progress(len(answers) / len(jobs))
        return answers

    return run
