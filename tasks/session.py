"""What surrounds every flow's procedure: the run folder, the files for the UI's links, and the UI's log."""

import logging
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TypeVar, cast

from prefect import get_run_logger
from prefect.context import FlowRunContext, TaskRunContext
from prefect.exceptions import MissingContextError
from prefect.logging.loggers import flow_run_logger
from prefect.runtime import flow_run

from autocodabench.core.results import Result, RunFailed
from autocodabench.procedures.recording import Progress, Run, recording
from autocodabench.procedures.request import Request
from autocodabench.procedures.reuse import finished, stored_result
from autocodabench.report.html import as_html
from tasks.assigning import assignment
from tasks.ephemeral import start_temporary_server_elsewhere
from tasks.form import in_form_words
from tasks.gpus import one_gpu
from tasks.links import keep_for_links, run_page
from tasks.outages import outages

FLOW_RUN_LABEL = "autocodabench.flow-run"
THREADS_SECONDS = 4  # how long a run that is cut short waits for them
log = logging.getLogger("autocodabench")
T = TypeVar("T", bound=Result)

start_temporary_server_elsewhere()  # on import, as Prefect starts it before a flow's first line runs


class _ToPrefect(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        with suppress(MissingContextError):
            _run_logger().log(record.levelno, "%s", in_form_words(record.getMessage()))


def _run_logger() -> Any:
    """Prefect would give a subflow's lines to the task that started it."""
    of_flow, of_task = FlowRunContext.get(), TaskRunContext.get()
    if of_flow and of_flow.flow_run and of_task and of_task.task_run.flow_run_id != of_flow.flow_run.id:
        return flow_run_logger(of_flow.flow_run, of_flow.flow)
    return get_run_logger()


def forward_logs() -> None:
    if not any(isinstance(handler, _ToPrefect) for handler in log.handlers):
        log.addHandler(_ToPrefect())
        log.setLevel(logging.INFO)
        log.propagate = False


def earlier_result(request: Request, _: type[T]) -> T | None:
    request.pass_over_strangers_settings()
    result = finished(request)
    if result:
        outages()  # watches the server from here on
        keep_for_links(result)
        if stored_result(request) != result:  # another run has begun there, and the copies may be of its files
            return None
        log.info("Nothing has changed since the last run in %s.", request.folder)
    return cast(T | None, result)


@contextmanager
def session(request: Request, progress: Progress[T]) -> Iterator[Run[T]]:
    """Raises RunFailed if the result is not a pass."""
    request.pass_over_strangers_settings()
    labels = {FLOW_RUN_LABEL: str(flow_run.id)}
    with recording(request, progress, _report, labels, keep_for_links) as run, ExitStack() as held:
        log.info("Run folder: %s", run.folder.path)
        if page := run_page():
            log.info("Follow it at %s", page)
        run.wait_for_threads = _wait_for_tasks
        held.enter_context(outages().stopping(run.stop))
        if request.takes_a_gpu:
            held.enter_context(one_gpu(run.sandbox, request.name))
        yield run
    if run.result.status != "pass":
        raise RunFailed(run.result)


def _report(result: Result) -> str:
    return as_html(assignment().judge(result), words=in_form_words)


def _wait_for_tasks() -> None:
    """Prefect waits for submitted tasks only after the run folder is closed, and they would go on writing there."""
    runner: Any = getattr(FlowRunContext.get(), "task_runner", None)
    if hasattr(runner, "cancel_all"):
        waiting = threading.Thread(target=runner.cancel_all, daemon=True)
        waiting.start()
        waiting.join(THREADS_SECONDS)
