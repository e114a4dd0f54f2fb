"""Showing an experiment while it runs: its bars, its report and its plot, and its best when it is cut short."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context

import httpx

from autocodabench.core.experiment_results import ExperimentResult
from autocodabench.core.files import write_atomically
from autocodabench.core.runs.records import REPORT
from autocodabench.core.text import printable, shorten
from autocodabench.procedures.experiment_requests import ExperimentRequest
from autocodabench.procedures.experiments import SearchProgress
from autocodabench.procedures.recording import Run
from autocodabench.report.html import as_html
from autocodabench.report.progress import progress_plot
from tasks.artifacts import show_plot
from tasks.outages import outages

log = logging.getLogger("autocodabench")
REFRESH_SECONDS = 2
PLOT_SECONDS = 30  # the UI keeps every plot, so it gets fewer


@contextmanager
def repeating(work: Callable[[], None]) -> Iterator[None]:
    """Do this every few seconds beside the block. It only shows things, so its faults end nothing."""
    ended = threading.Event()

    def repeat() -> None:
        while not ended.wait(REFRESH_SECONDS):
            with suppress(OSError, httpx.HTTPError):
                work()

    threading.Thread(target=copy_context().run, args=(repeat,), daemon=True).start()
    try:
        yield
    finally:
        ended.set()


@contextmanager
def watching(run: Run[ExperimentResult], request: ExperimentRequest, done: SearchProgress) -> Iterator[None]:
    view = _LiveView(run, request, done)
    try:
        with repeating(view.refresh):
            yield
    except BaseException:
        _name_the_best(done)
        raise
    finally:
        view.close()


class _LiveView:
    def __init__(self, run: Run[ExperimentResult], request: ExperimentRequest, done: SearchProgress) -> None:
        self._report = run.folder.claim(REPORT)
        self._request = request
        self._done = done
        self._writing = threading.Lock()
        self._is_closed = False
        self._plotted_at = time.monotonic()
        self._plotted: list[float | None] = []

    def refresh(self) -> None:
        result = self._done.result(interrupted=True)
        result.command, result.name = self._request.command, self._request.name
        with self._writing:
            if self._is_closed:  # the final report must not be overwritten
                return
            write_atomically(self._report, as_html(result, running=True), durable=False)
        scores = [each.score for each in result.ranking]
        is_due = scores != self._plotted and time.monotonic() - self._plotted_at >= PLOT_SECONDS
        if is_due and not outages().ongoing and (plot := progress_plot(result.ranking)):
            self._plotted, self._plotted_at = scores, time.monotonic()
            show_plot(plot)

    def close(self) -> None:
        with self._writing:
            self._is_closed = True


def _name_the_best(done: SearchProgress) -> None:
    lead = done.setup.lead if done.setup else None
    if lead and (best := lead.best):
        log.info("The best score so far is %r, by %s.", best["score"], best["approach_id"])
        log.info("Its description: %s", shorten(printable(best["description"]), 1000))
        log.info("It is in %s. The same command resumes the run, with the time that is left.", lead.file)
