"""Running one program in one fresh container, within limits."""

import os
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import copy_context
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar

import docker
import requests
from docker.errors import APIError, NotFound
from docker.types import DeviceRequest, LogConfig
from docker.types import Mount as DockerMount
from docker.utils.socket import STDERR, frames_iter

from autocodabench.errors import MachineError, Stopped
from autocodabench.runtime.engine import connect, engine_errors
from autocodabench.runtime.outcome import Ending, Limits, Outcome, Tail
from autocodabench.runtime.watchdog import OWNER_LABEL, remove_labelled, remove_orphans, this_process

GPU_LABEL, SANDBOX_LABEL = "autocodabench.gpu-", "autocodabench.sandbox"
Listener = Callable[[bytes], None]
T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Mount:
    source: Path
    target: str
    mode: Literal["ro", "rw"] = "ro"


@dataclass(frozen=True)
class Job:
    image: str
    command: list[str]
    mounts: list[Mount] = field(default_factory=list)
    workdir: str = "/"
    env: dict[str, str] = field(default_factory=dict)
    seconds: float = 600
    gpus: tuple[int, ...] | None = None  # None: those of the sandbox's limits
    confined: bool = False  # nothing but its mounts and /tmp is writable, and it runs as the owner of the mounts


class Sandbox:
    def __init__(self, limits: Limits, labels: dict[str, str] | None = None) -> None:
        self.limits = limits
        self.client: docker.DockerClient = connect()
        self.labels = {OWNER_LABEL: str(this_process().path), SANDBOX_LABEL: uuid.uuid4().hex, **(labels or {})}
        self.stop = threading.Event()  # threads get no signal when a run is cancelled, so they watch this
        with engine_errors("looking for orphaned containers"):
            remove_orphans(self.client)
            self._user = _user_for(self.client)

    def run(self, job: Job) -> Outcome:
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
        self, job: Job, on_stdout: Listener | None = None, on_stderr: Listener | None = None
    ) -> Iterator["Container"]:
        """With `on_stdout`, the program's input stays open and its output goes there instead of the log."""
        with self._named() as name:
            with engine_errors("starting a container"):
                self._create(name, job, interactive=on_stdout is not None)
                container = Container(self, name, job, on_stdout, on_stderr)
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

    def _create(self, name: str, job: Job, *, interactive: bool) -> None:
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


def _user_for(client: docker.DockerClient) -> str | None:
    """Root without capabilities cannot write to an ordinary user's folders, nor they delete what it wrote."""
    if os.getuid() == 0 or any("rootless" in option for option in client.info().get("SecurityOptions") or []):
        return None
    return f"{os.getuid()}:{os.getgid()}"


class Container:
    def __init__(
        self, sandbox: Sandbox, name: str, job: Job, on_stdout: Listener | None, on_stderr: Listener | None
    ) -> None:
        self._sandbox, self._api, self._name, self._job = sandbox, sandbox.client.api, name, job
        self.stdout, self.stderr = Tail(), Tail()
        self._listeners = on_stdout or self.stdout.add, on_stderr
        self._sending = threading.Lock()
        self._ending: Ending = "exited"
        # Attached before the start, so that no output is lost although Docker logs none.
        streams = {"stdin": int(on_stdout is not None), "stdout": 1, "stderr": 1, "stream": 1}
        self._socket: Any = self._api.attach_socket(name, params=streams)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._started = time.monotonic()
        try:
            self._api.start(name)
        except APIError as error:
            cause = str(error.explanation)
            if "device driver" in cause or "nvidia" in cause.lower():
                raise MachineError(
                    f"Docker cannot give a container a GPU: {cause}. Install the NVIDIA Container Toolkit."
                ) from None
            if not any(sign in cause for sign in ("executable file", "no such file", "unable to find user")):
                raise
            self._ending = "not-started"
            self.stderr.add(cause.encode())
        else:
            self._reader.start()

    @property
    def alive(self) -> bool:
        return self._reader.is_alive()

    def removed(self) -> bool:
        """Whether something outside ended it: another run, a user, or the engine going down."""
        try:
            state = self._api.inspect_container(self._name)["State"]
        except requests.RequestException:
            return True
        return bool(state["Status"] in ("removing", "dead") or (not self.alive and state["ExitCode"] in (143, 255)))

    def send(self, data: bytes) -> None:
        with self._sending, suppress(OSError):  # a dead program shows in its outcome
            getattr(self._socket, "_sock", self._socket).sendall(data)

    def in_time(self) -> bool:
        """Whether to go on waiting. Raises Stopped if the run was cancelled."""
        if self._sandbox.stop.is_set():
            raise Stopped("The run was cancelled.")
        return self.alive and time.monotonic() - self._started < self._job.seconds

    def wait(self) -> Outcome:
        while self.in_time():
            self._reader.join(0.1)
        seconds = time.monotonic() - self._started
        with engine_errors("running a container"):
            if self.alive:
                self._ending = "timeout"
                with suppress(APIError):  # it ended by itself just now
                    self._api.kill(self._name)
                self._reader.join(10)
            if self._ending != "not-started":
                self._api.wait(self._name, timeout=60)
            state = self._api.inspect_container(self._name)["State"]
        self._socket.close()
        return Outcome(
            ending="out-of-memory" if state["OOMKilled"] else self._ending,
            exit_code=state["ExitCode"],
            seconds=seconds,
            stdout=self.stdout.text(),
            stderr=self.stderr.text(),
            time_limit=self._job.seconds,
            limits=self._sandbox.limits,
        )

    def _read(self) -> None:
        on_stdout, on_stderr = self._listeners
        with suppress(OSError, ValueError):  # the engine went away; `wait` finds that out
            for stream, data in frames_iter(self._socket, tty=False):
                if stream != STDERR:
                    on_stdout(data)
                    continue
                self.stderr.add(data)
                if on_stderr:
                    on_stderr(data)
