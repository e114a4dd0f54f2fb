"""An attempt loop as a retried task: attempt, repair, and try again only if something has changed."""

from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.futures import PrefectFuture

from autocodabench.core.errors import ProductError
from autocodabench.proof.attempts import AttemptLoop

step = task(cache_policy=NO_CACHE, persist_result=False)  # these tasks have side effects; the run folder is our cache


class AttemptFailed(ProductError):
    """Raised to show an attempt as failed in the UI, and to tell Prefect whether to retry."""

    def __init__(self, error: str, worth_retrying: bool = False) -> None:
        super().__init__(error)
        self.worth_retrying = worth_retrying


def named(job: Any, name: str) -> Any:
    """The task, with runs of this name. Prefect would read a plain name as a template."""
    return job.with_options(task_run_name=lambda: name)


def worth_retrying(task: Any, task_run: Any, state: Any) -> bool:
    error = state.result(raise_on_failure=False)
    return isinstance(error, AttemptFailed) and error.worth_retrying


def until_passed(loop: AttemptLoop, name: str) -> None:
    """Raises AttemptFailed if the loop ends without a pass."""
    _attempts.with_options(name=name, retries=loop.left_after_next)(loop)


def start_until_passed(loop: AttemptLoop) -> PrefectFuture[None]:
    """The same, in another thread."""
    return _attempts.with_options(name=loop.kind, retries=loop.left_after_next).submit(loop)


@task(cache_policy=NO_CACHE, persist_result=False, retry_condition_fn=worth_retrying)
def _attempts(loop: AttemptLoop) -> None:
    name = f"{loop.kind} {loop.next_label.replace('_', ' ')}"
    try:
        _attempt.with_options(task_run_name=name)(loop)
    except AttemptFailed as failed:
        could_differ = loop.left > 0 and _repair(loop)
        raise AttemptFailed(str(failed), worth_retrying=could_differ) from None


@task(name="attempt", cache_policy=NO_CACHE, persist_result=False)
def _attempt(loop: AttemptLoop) -> None:
    if error := loop.attempt():
        raise AttemptFailed(error)


@task(name="repair", cache_policy=NO_CACHE, persist_result=False)
def _repair(loop: AttemptLoop) -> bool:
    return loop.repair()
