"""The steps of rank, as tasks."""

import logging
import threading
from collections.abc import Callable
from typing import Any

from prefect.futures import as_completed
from prefect.task_runners import ThreadPoolTaskRunner

from autocodabench.core.errors import Stopped
from autocodabench.procedures import rank
from tasks.artifacts import progress_bar
from tasks.retrying import named, step

log = logging.getLogger(rank.RankRequest.progress_log)

require_a_score = step(rank.require_a_score)


@step
def entry(stop: threading.Event, work: Callable[[], Any]) -> Any:
    if stop.is_set():
        raise Stopped("The ranking was cancelled.")
    return work()


def side_by_side(stop: threading.Event, at_once: int) -> rank.Runner:
    """Each job becomes a task run of its own."""

    def submit(threads: Any, name: str, work: Callable[[], Any]) -> Any:
        return threads.submit(named(entry, name), {"stop": stop, "work": work})

    def run(kind: str, jobs: rank.Jobs) -> dict[str, Any]:
        answers: dict[str, Any] = {}
        if not jobs:
            return answers
        show_progress = progress_bar(kind)
        with ThreadPoolTaskRunner[Any](at_once) as threads:
            try:
                names = {submit(threads, f"{kind}: {name}", work): name for name, work in jobs.items()}
                for future in as_completed(list(names)):
                    answers[names[future]] = future.result()
                    log.info("%s, %d of %d: %s", kind, len(answers), len(jobs), names[future])
                    show_progress(len(answers) / len(jobs))
            except BaseException:  # such as a cancellation, which the entries' threads do not get
                stop.set()
                raise
        return answers

    return run
