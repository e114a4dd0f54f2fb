"""One request under way. However it ends, its result is assembled and written."""

import errno
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import cached_property
from typing import Generic, Protocol, TypeVar

from autocodabench.core.endings import end_with
from autocodabench.core.errors import MachineError
from autocodabench.core.findings import finding
from autocodabench.core.results import Failure, Finding, Result
from autocodabench.core.runs.choosing import one_chooser_at_a_time
from autocodabench.core.runs.folder import Asked, RunFolder, open_run
from autocodabench.core.runs.places import STEPS
from autocodabench.core.runs.records import RUN_RECORD, read_record
from autocodabench.core.runs.saving import save_result
from autocodabench.core.stopping import new_stop_event
from autocodabench.core.text import listing, shown_name
from autocodabench.procedures.request import Request, SandboxRequest
from autocodabench.procedures.reuse import image_moved, stored_result
from autocodabench.sandbox.backend import open_sandbox, require_engine
from autocodabench.sandbox.outcome import Limits
from autocodabench.sandbox.protocol import Labels, Sandbox
from autocodabench.sandbox.reuse.store import StepStore

R = TypeVar("R", bound=Result, covariant=True)
Renderer = Callable[[Result], str]  # makes report.html


class Progress(Protocol[R]):
    """What a flow's steps have returned so far. Each procedure has one, and it alone assembles the result."""

    def result(self, *, interrupted: bool) -> R:
        """With `interrupted`, the machine or the user ended the run, so nothing more may be read or run."""


class Run(Generic[R]):
    """A request under way, and what its steps work with."""

    def __init__(self, request: Request, folder: RunFolder, labels: Labels) -> None:
        self.folder = folder
        self.stop = new_stop_event()
        self.wait_for_threads: Callable[[], None] = lambda: None  # before a run that was cut short closes its folder
        self._request = request
        self._labels = labels
        self._sandbox: Sandbox | None = None
        self._result: R | None = None

    @property
    def sandbox(self) -> Sandbox:
        """Opened on first use, so that a flow that runs no container needs no engine."""
        if self._sandbox is None:
            assert isinstance(self._request, SandboxRequest), "Only a SandboxRequest has the limits of containers."
            limits = Limits.of(self._request.memory, self._request.network)
            self._sandbox = open_sandbox(limits, self._labels, self.stop)
        return self._sandbox

    @cached_property
    def steps(self) -> StepStore:
        """What earlier runs in this folder have proven."""
        return StepStore(self.folder.claim(STEPS), self.sandbox.description())

    @property
    def result(self) -> R:
        assert self._result is not None, "The run has not ended yet."
        return self._result

    def halt(self) -> None:
        self.stop.set()
        if self._sandbox:
            self._sandbox.clear()


@contextmanager
def recording(
    request: Request,
    progress: Progress[R],
    render: Renderer,
    labels: Labels | None = None,
    once_saved: Callable[[Result], None] | None = None,
) -> Iterator[Run[R]]:
    """A Failure inside ends as a failed result. Any other error is recorded, and raised again.

    `once_saved` is called while the folder is still this run's.
    """
    fingerprint = request.fingerprint
    if request.needs_engine:
        require_engine()  # before the folder is touched
    with _disk_errors(), _opened(request) as folder:
        notes = _begin(request, folder, fingerprint)
        run = Run[R](request, folder, labels or {})

        def save(result: Result) -> None:
            result.command = request.command
            result.name = result.name or request.name
            result.findings[:0] = notes
            save_result(result, folder, render, request.result_copies)
            if once_saved:
                once_saved(result)

        failure = None
        try:
            with _disk_errors():
                try:
                    yield run
                except Failure as raised:
                    failure = raised
                result = progress.result(interrupted=False)
        except BaseException as error:
            run.halt()
            with suppress(OSError):
                save(end_with(error, progress.result(interrupted=True)))
            run.wait_for_threads()
            raise
        _give_verdict(result, failure)
        folder.event("run_finished", status=result.status, error=result.error)
        save(result)
        run._result = result


@contextmanager
def _opened(request: Request) -> Iterator[RunFolder]:
    # A folder that the user names stays that of the work which chose it, if any did.
    work = (read_record(request.folder / RUN_RECORD) or {}).get("work") if request.out else request.work.key
    asked = Asked(work, request.parts)
    with ExitStack() as held:
        with nullcontext() if request.out else one_chooser_at_a_time():
            opening = open_run(request.folder, request.command, request.inputs, request.places, asked)
            folder = held.enter_context(opening)
        yield folder


def _begin(request: Request, folder: RunFolder, fingerprint: str) -> list[Finding]:
    afresh = request.force or image_moved(stored_result(request))
    edits = folder.begin(fingerprint, request.identities, afresh=afresh, force=request.force)
    if edits is None:
        return []
    message = f"The bundle was made anew, without the edits made by hand to {listing(edits.files, 5)}."
    return [finding("edits-set-aside", message, f"They are kept in {edits.revision}.", ".")]


def _give_verdict(result: Result, failure: Failure | None) -> None:
    if failure is None:
        result.status = "pass"
        return
    result.status = "fail"
    result.error = shown_name(str(failure))
    result.findings += failure.findings


@contextmanager
def _disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        place = error.filename or "while writing the run folder"
        raise MachineError(f"The disk is full ({place}). Free some space, then rerun.") from None
