"""Sending an experiment to the work pool, and sending it again if its worker dies."""

import logging
import threading
import time
from contextlib import suppress
from typing import Any
from uuid import UUID

import httpx
from prefect import get_client
from prefect.deployments import run_deployment
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled, Cancelling, Crashed

from autocodabench.batch.request import BatchRequest
from autocodabench.core.errors import MachineError, Stopped
from autocodabench.core.locks import is_held
from autocodabench.core.results import Result
from autocodabench.core.runs.records import RESULT, RUN_LOCK, RUN_RECORD, read_record
from autocodabench.procedures.request import Request
from tasks.assigning import assignment, for_a_worker

log = logging.getLogger(BatchRequest.progress_log)
POOL = "autocodabench"
TRIES = 3
# A run that is alive holds its folder's lock, except while it starts and ends.
PATIENCE = {"RUNNING": 30, "PENDING": 90}
QUEUED_SECONDS = 120  # how often a run that waits in its queue makes us ask whether that still has a worker


def _queue_of(request: Request) -> str:
    return "gpu" if getattr(request, "gpu", False) else "cpu"


def _require_workers(*queues: str) -> None:
    with get_client(sync_client=True) as client:
        try:
            client.read_deployment_by_name("score/cpu")
            found = client.request(
                "POST", "/work_pools/{work_pool_name}/queues/filter", path_params={"work_pool_name": POOL}
            ).json()
        except (ObjectNotFound, httpx.HTTPStatusError):
            found = []
    if not any(queue["name"] in queues and queue["status"] == "READY" for queue in found):
        raise MachineError(
            f"--distribute needs the deployments of prefect.yaml, and a worker on the queue '{queues[0]}' of the pool"
            f" '{POOL}'. See docs/deployments.md."
        )


def _send(request: Request) -> UUID:
    sent: Any = run_deployment(
        f"{request.command}/{_queue_of(request)}",
        parameters=request.flow_parameters(),
        flow_run_name=assignment().name,
        job_variables={"env": for_a_worker()},
        timeout=0,
    )
    run_id: UUID = sent.id
    return run_id


def _result_written_at(request: Request) -> int | None:
    record = request.folder / RESULT
    return record.stat().st_mtime_ns if record.exists() else None


def _result_left(request: Request, state: Any, written_before: int | None) -> Result | None:
    """The result in the shared folder, if the run that ended in `state` stands behind it."""
    run_record = read_record(request.folder / RUN_RECORD) or {}
    if run_record.get("fingerprint") != request.fingerprint:
        return None
    stored = read_record(request.folder / RESULT)
    if not stored:
        return None
    result = request.result_type.model_validate(stored)
    has_only_missed = state.is_failed() and state.message == assignment().miss_of(result)
    is_this_runs = state.is_completed() or has_only_missed or _result_written_at(request) != written_before
    was_cut_off = stored["status"] == "error" and state.is_crashed()
    return result if is_this_runs and not was_cut_off else None


class Pool:
    """Runs a batch's experiments on the work pool, and reads their results from the shared folder."""

    def __init__(self, stop: threading.Event) -> None:
        self._stop = stop
        _require_workers("cpu", "gpu")

    def run(self, request: Request) -> Result:
        started = time.monotonic()
        _ = request.fingerprint  # reads every input, and refuses a bad one before it is sent
        written_before = _result_written_at(request)
        reading_seconds = 3 * (time.monotonic() - started)  # a worker reads all inputs too, before it takes the lock
        message = ""
        for _attempt in range(TRIES):
            while self._is_running(request):  # sent by a batch that was killed since
                self._pause()
            state = self._follow(_send(request), request, reading_seconds)
            if result := _result_left(request, state, written_before):
                return result
            message = state.message or state.name
            if not state.is_crashed():
                break
            log.info("%s crashed, and is sent again. %s", request.name, message)
        raise MachineError(
            f"Its worker left no result in {request.folder} ({message}). Is that folder shared, under the same path,"
            " and are the settings the same?"
        )

    def _follow(self, run_id: UUID, request: Request, reading_seconds: float) -> Any:
        """Wait for the run's final state. One that shows no sign of life for too long is marked as crashed."""
        seen = ""  # the type of its last state
        quiet_since = time.monotonic()
        with get_client(sync_client=True) as client:
            try:
                while True:
                    self._pause()
                    with suppress(httpx.HTTPError):  # the server may be restarting
                        state: Any = client.read_flow_run(run_id).state
                        if state.is_final():
                            return state
                        if state.type.value != seen or self._is_running(request):
                            seen = state.type.value
                            quiet_since = time.monotonic()
                            continue
                        quiet_seconds = time.monotonic() - quiet_since
                        if seen == "SCHEDULED" and quiet_seconds > QUEUED_SECONDS:
                            _require_workers(_queue_of(request))
                            quiet_since = time.monotonic()
                        elif seen in PATIENCE and quiet_seconds > PATIENCE[seen] + reading_seconds:
                            client.set_flow_run_state(run_id, Crashed(message="Its worker is gone."), force=True)
            except (Stopped, MachineError):
                has_a_worker = seen in PATIENCE
                client.set_flow_run_state(run_id, Cancelling() if has_a_worker else Cancelled())
                raise

    def _is_running(self, request: Request) -> bool:
        return (request.folder / RUN_LOCK).exists() and is_held(request.folder / RUN_LOCK)

    def _pause(self) -> None:
        if self._stop.wait(1):
            raise Stopped("The batch was cancelled.")
