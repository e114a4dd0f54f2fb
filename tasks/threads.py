"""Jobs side by side, each as a task run of its own."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from prefect.futures import PrefectFuture
from prefect.task_runners import ThreadPoolTaskRunner

from tasks.retrying import named


@contextmanager
def task_runs(
    task: Any,
    jobs: Mapping[str, Callable[[], Any]],
    stop: threading.Event,
    *,
    at_once: int,
    cut_short: Callable[[], None],
    prefix: str = "",
) -> Iterator[dict[PrefectFuture[Any], str]]:
    """Start `task(stop, work)` for each job, and give the jobs' names by their futures.

    Leaving the block waits for the threads. So if it raises, `cut_short` is called first, to make them end.
    """
    with ThreadPoolTaskRunner[Any](at_once) as threads:
        try:
            names: dict[PrefectFuture[Any], str] = {}
            for name, work in jobs.items():
                future = threads.submit(named(task, prefix + name), {"stop": stop, "work": work})
                names[future] = name
            yield names
        except BaseException:  # such as a cancellation, which the threads do not get
            cut_short()
            raise
