"""Running one program in one fresh container, within limits."""

import os
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import copy_context
from typing import TypeVar
from weakref import WeakSet

import docker
import requests
from docker.errors import NotFound
from docker.types import DeviceRequest, LogConfig
from docker.types import Mount as DockerMount

from autocodabench.errors import Stopped
from autocodabench.runtime.container import Container, Listener, Program
from autocodabench.runtime.engine import connect, engine_errors
from autocodabench.runtime.outcome import Limits, Outcome
from autocodabench.runtime.watchdog import OWNER_LABEL, remove_labelled, remove_orphans, this_process

GPU_LABEL, SANDBOX_LABEL = "autocodabench.gpu-", "autocodabench.sandbox"
T = TypeVar("T")
R = TypeVar("R")


class Sandbox:
    def __init__(self, limits: Limits, labels: dict[str, str] | None = None) -> None:
        self.limits = limits
        self.client: docker.DockerClient = connect()
        self.labels = {OWNER_LABEL: str(this_process().path), SANDBOX_LABEL: uuid.uuid4().hex, **(labels or {})}
        self.stop = threading.Event()  # threads get no signal when a run is cancelled, so they watch this
        _SANDBOXES.add(self)
        with engine_errors("looking for orphaned containers"):
            remove_orphans(self.client)
            self._user = _user_for(self.client)

    def run(self, job: Program) -> Outcome:
        with self.start(job) as container:
            return container.wait()

    def side_by_side(self, work: Callable[[T], R], items: Sequence[T], at_once: int = 2) -> list[R]:
        if len(items) < 2:
            return [work(item) for item in items]
        with ThreadPoolExecutor(at_once) as pool:
            try:
                return [each.result() for each in [pool.submit(copy_context().run, work, item) for item in items]]
            except BaseException:  # such as Ctrl-C, which the pool's threads do not get
                self.stop.set()
                raise

    @contextmanager
    def start(
        self, job: Program, on_stdout: Listener | None = None, on_stderr: Listener | None = None
    ) -> Iterator[Container]:
        """With `on_stdout`, the program's input stays open and its output goes there instead of the log."""
        with self._named() as name:
            with engine_errors("starting a container"):
                self._create(name, job, interactive=on_stdout is not None)
                container = Container(self.client, self.limits, self.stop, name, job, on_stdout, on_stderr)
            yield container

    @contextmanager
    def marker(self, image: str, labels: dict[str, str]) -> Iterator[None]:
        """A container that never starts, and only shows these labels to other runs."""
        with self._named() as name:
            with engine_errors("labelling a GPU"):
                self.client.api.create_container(image, ["true"], name=name, labels=self.labels | labels)
            yield

    def clear(self) -> None:
        self.stop.set()
        with suppress(requests.RequestException):
            remove_labelled(self.client, f"{SANDBOX_LABEL}={self.labels[SANDBOX_LABEL]}")

    @contextmanager
    def _named(self) -> Iterator[str]:
        if self.stop.is_set():
            raise Stopped("The run was cancelled.")
        name = f"autocodabench-{uuid.uuid4().hex[:16]}"
        this_process().containers.add(name)
        try:
            yield name
        finally:
            with suppress(requests.RequestException):  # the watchdog tries again
                with suppress(NotFound):
                    self.client.api.remove_container(name, force=True, v=True)
                this_process().containers.discard(name)

    def _create(self, name: str, job: Program, *, interactive: bool) -> None:
        limits = self.limits
        gpus = limits.gpus if job.gpus is None else job.gpus
        host_config = self.client.api.create_host_config(
            mounts=[
                DockerMount(each.target, str(each.source), "bind", read_only=each.mode == "ro") for each in job.mounts
            ],
            network_mode=None if limits.network else "none",
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            userns_mode="host",
            init=True,
            read_only=job.confined,
            tmpfs={"/tmp": "exec,mode=1777"} if job.confined else None,
            shm_size=limits.memory if job.confined else None,
            mem_limit=limits.memory,
            memswap_limit=limits.memory,
            pids_limit=limits.processes,
            log_config=LogConfig(type="none"),
            device_requests=[DeviceRequest(device_ids=[str(gpu) for gpu in gpus], capabilities=[["gpu"]])]
            if gpus
            else [],
        )
        env = {"PYTHONUNBUFFERED": "1", "http_proxy": "", "https_proxy": ""}
        env |= (
            {"CUDA_DEVICE_ORDER": "PCI_BUS_ID"} if gpus else {"NVIDIA_VISIBLE_DEVICES": "void"}
        )  # a CUDA image asks for all of them
        env |= {"HOME": "/tmp", "USER": "participant"} if self._user or job.confined else {}
        config = self.client.api.create_container_config(
            job.image,
            job.command,
            working_dir=job.workdir,
            environment=env | job.env,
            user=self._user or ("0:0" if job.confined else None),
            labels=self.labels,
            stdin_open=interactive,
            host_config=host_config,
        )
        self.client.api.create_container_from_config(config, name)


_SANDBOXES: WeakSet[Sandbox] = WeakSet()


def stop_all() -> None:
    for sandbox in list(_SANDBOXES):
        sandbox.stop.set()


def _user_for(client: docker.DockerClient) -> str | None:
    """Root without capabilities cannot write to an ordinary user's folders, nor they delete what it wrote."""
    if os.getuid() == 0 or any("rootless" in option for option in client.info().get("SecurityOptions") or []):
        return None
    return f"{os.getuid()}:{os.getgid()}"
