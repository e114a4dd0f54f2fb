"""GPU slots: one Prefect global concurrency limit of 1 for each physical GPU of this host."""

import logging
import socket
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import copy_context
from dataclasses import replace

import httpx
from prefect import get_client
from prefect.client.schemas.actions import GlobalConcurrencyLimitCreate
from prefect.exceptions import ObjectAlreadyExists, ObjectNotFound, ObjectUnsupported
from prefect.settings import get_current_settings

from autocodabench.core.errors import MachineError, ServerFault, Stopped
from autocodabench.core.text import slugify
from autocodabench.experiments.gpus import allowed_gpus, require_gpus
from autocodabench.sandbox.protocol import Sandbox

log = logging.getLogger("autocodabench")
LEASE_SECONDS = 60  # Prefect's shortest
GPU_LABEL = "autocodabench.gpu-"
SERVER_LABEL, HOLDER_LABEL = "autocodabench.server", "autocodabench.holder"


def limit_name(gpu: int) -> str:
    return f"gpu-{slugify(socket.gethostname(), 'host')}-{gpu}"


def create_limits(ids: list[int]) -> None:
    """Prefect lets everyone through a limit that is missing or inactive, so each is checked first."""
    with get_client(sync_client=True) as client:
        for name in map(limit_name, ids):
            try:
                limit = client.read_global_concurrency_limit_by_name(name)
            except ObjectNotFound:
                with suppress(ObjectAlreadyExists, ObjectUnsupported, httpx.HTTPStatusError):  # another run was quicker
                    client.create_global_concurrency_limit(GlobalConcurrencyLimitCreate(name=name, limit=1))
                limit = client.read_global_concurrency_limit_by_name(name)
            if not limit.active or limit.limit > 1:
                raise MachineError(
                    f"The Prefect concurrency limit {name} would let runs share a GPU. Make it active, with a limit"
                    " of 1."
                )


class PrefectGpus:
    """This host's GPUs, each held by one run at a time through a lease on its concurrency limit."""

    def __init__(self, sandbox: Sandbox) -> None:
        self.ids, self._sandbox = allowed_gpus(), sandbox
        server = str(get_current_settings().api.url)
        sandbox.labels[SERVER_LABEL] = server.replace("//localhost", "//127.0.0.1").rstrip("/")
        create_limits(self.ids)

    def holders(self) -> dict[int, str]:
        holders = {}
        with get_client(sync_client=True) as client:
            for gpu in self.ids:
                limit = client.read_global_concurrency_limit_by_name(limit_name(gpu))
                if limit.active_slots:
                    holders[gpu] = self._holder_of(gpu)
        return holders

    def _holder_of(self, gpu: int) -> str:
        for labels in self._users(gpu):
            if HOLDER_LABEL in labels:
                return labels[HOLDER_LABEL]
        return "another run"

    def try_hold(self, ids: list[int], holder: str, image: str | None = None) -> Callable[[], None] | None:
        with get_client(sync_client=True) as client:
            try:
                taken = client.increment_concurrency_slots_with_lease(
                    list(map(limit_name, ids)), 1, "concurrency", LEASE_SECONDS
                ).json()
            except httpx.HTTPStatusError as error:
                # With 503 the server's database is busy. Whoever waits for a GPU asks again, as for a taken one.
                if error.response.status_code in (httpx.codes.LOCKED, httpx.codes.SERVICE_UNAVAILABLE):
                    return None
                raise
        with ExitStack() as held:
            held.enter_context(self._renewed(uuid.UUID(taken["lease_id"])))
            if len(taken["limits"]) != len(ids):
                raise MachineError("A GPU's concurrency limit was deleted in Prefect. Run this again to create it.")
            self._evict_users(ids)
            if image:  # a running container cannot get a new label, so one that never starts carries it
                gpu_labels = {f"{GPU_LABEL}{gpu}": "1" for gpu in ids}
                held.enter_context(self._sandbox.marker(image, {HOLDER_LABEL: holder} | gpu_labels))
            return held.pop_all().close

    def _users(self, gpu: int) -> list[dict[str, str]]:
        return self._sandbox.labelled(f"{GPU_LABEL}{gpu}")

    def _evict_users(self, ids: list[int]) -> None:
        """The slot is ours, so whoever still has these GPUs through our server is dead, or has lost its lease."""
        users = [(gpu, labels) for gpu in ids for labels in self._users(gpu)]
        for gpu, labels in users:
            if labels.get(SERVER_LABEL) != self._sandbox.labels[SERVER_LABEL]:
                raise MachineError(
                    f"GPU {gpu} is held through another Prefect server, {labels.get(SERVER_LABEL)}. People who share a"
                    " GPU host must share a server: set PREFECT_API_URL."
                )
            self._sandbox.evict(labels)

    @contextmanager
    def _renewed(self, lease: uuid.UUID) -> Iterator[None]:
        """A short outage of the server is waited out. A lease that is really lost stops the run."""
        # Prefect's own renewal gives up after three quick tries, and interrupts only the thread that took the lease.
        released = threading.Event()

        def renew() -> None:
            while not released.wait(LEASE_SECONDS / 6):
                try:
                    with get_client(sync_client=True) as client:
                        client.renew_concurrency_lease(lease, LEASE_SECONDS)
                except ServerFault:  # the run is being stopped already
                    return
                except httpx.HTTPError as error:
                    refused = isinstance(error, httpx.HTTPStatusError) and error.response.is_client_error
                    if refused and not released.is_set():
                        log.error("The GPU's lease was lost, so the run stops.")
                        self._sandbox.stop.set()
                        return

        threading.Thread(target=copy_context().run, args=(renew,), daemon=True).start()
        try:
            yield
        finally:
            released.set()
            # Without a server, the lease expires.
            with suppress(httpx.HTTPError, ServerFault), get_client(sync_client=True) as client:
                client.release_concurrency_slots_with_lease(lease)


def _wait_for_any(pool: PrefectGpus, holder: str, stop: threading.Event) -> tuple[int, Callable[[], None]]:
    # Prefect can wait for all of some limits, but not for any one of them.
    while True:
        for gpu in pool.ids:
            if release := pool.try_hold([gpu], holder):
                return gpu, release
        if stop.wait(0.5):
            raise Stopped("The run was cancelled.")


@contextmanager
def one_gpu(sandbox: Sandbox, holder: str) -> Iterator[None]:
    """Wait for any free GPU, and give that one alone to the sandbox's containers."""
    pool = PrefectGpus(sandbox)
    require_gpus(pool)
    log.info("Waiting for one of the GPUs %s", pool.ids)
    gpu, release = _wait_for_any(pool, holder, sandbox.stop)
    log.info("Holding GPU %d", gpu)
    sandbox.limits = replace(sandbox.limits, gpus=(gpu,))
    sandbox.labels |= {HOLDER_LABEL: holder, f"{GPU_LABEL}{gpu}": "1"}
    try:
        yield
    finally:
        sandbox.clear()  # threads of a cancelled run may not have removed their containers yet
        release()
