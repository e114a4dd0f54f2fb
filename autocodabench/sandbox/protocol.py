"""What a back end for containers offers. tests/conformance.py holds every back end to it.

A program that fails is an Outcome. A back end that fails raises MachineError, and a cancelled run raises Stopped.
"""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from autocodabench.core.errors import MachineError
from autocodabench.sandbox.image_names import WORKER_PLATFORM
from autocodabench.sandbox.outcome import Limits, Outcome, Tail

Listener = Callable[[bytes], None]
Labels = dict[str, str]


@dataclass(frozen=True)
class Mount:
    """A file or folder of the host, as a program sees it."""

    source: Path
    target: str
    mode: Literal["ro", "rw"] = "ro"


@dataclass(frozen=True)
class Program:
    """A command to run in a fresh container, and all that it may see."""

    image: str
    command: list[str]
    mounts: list[Mount] = field(default_factory=list)
    workdir: str = "/"
    env: dict[str, str] = field(default_factory=dict)
    seconds: float = 600
    gpus: tuple[int, ...] | None = None  # None: those of the sandbox's limits
    confined: bool = False  # nothing but its mounts and /tmp is writable, and it runs as the owner of the mounts

    @property
    def has_workers_folders(self) -> bool:
        """Whether it has mounts under /app, where Codabench's worker lets only an image that runs as root write."""
        return any(mount.target.startswith("/app/") for mount in self.mounts)


class Image(NamedTuple):
    """An image that is on this machine."""

    name: str
    id: str  # containers start from the id, so a tag that moves during a run changes nothing
    size: int
    platform: str = WORKER_PLATFORM
    user: str = ""  # as its USER line has it


class Offered(NamedTuple):
    """What a registry gives to anyone under a name."""

    digest: str
    platforms: set[str]


class PullFailed(MachineError):
    """An image could not be pulled. A local copy of it may be out of date."""

    def __init__(self, name: str, cause: str, fix: str) -> None:
        super().__init__(name, cause, fix)
        self.name = name
        self.cause = cause
        self.fix = fix

    def __str__(self) -> str:
        return f"The image {self.name} could not be pulled: {self.cause}. {self.fix}"


class Container(Protocol):
    """A program that has been started."""

    stderr: Tail

    @property
    def alive(self) -> bool: ...

    def in_time(self) -> bool:
        """Whether it is alive and within its time limit. Raises Stopped if the run was cancelled."""

    def send(self, data: bytes) -> None:
        """Write to its standard input."""

    def wait(self) -> Outcome:
        """Wait for its end, and stop it at its time limit."""

    def removed(self) -> bool:
        """Whether something outside ended it: another run, a user, or the engine going down."""


class Images(Protocol):
    """The images of a back end."""

    def find(self, name: str) -> Image | None: ...

    def names_in(self, repository: str) -> list[str]:
        """The local images whose name is this, with any tag."""

    def pull(self, name: str) -> None:
        """Pull it for the worker's platform. Raises PullFailed if that fails, even if there is a local copy."""

    def push(self, image: Image, name: str) -> None:
        """Give it this name too, and push that with the user's own login."""

    def offered(self, name: str) -> Offered:
        """Ask its registry with no login, and fetch nothing. Raises PullFailed if a pull would fail."""

    def digests(self, name: str) -> set[str]:
        """Those under which the local image was pulled from this name's repository, or pushed to it."""

    def build_ours(self, packages: list[str] | None = None, tag: str = "", *, compiler: bool = False) -> str:
        """Build our image, with these packages on top, unless it is there already. Return its name."""

    def architecture(self, image: str = "") -> str:
        """That of this image, or of those that we pull and build, as Python's wheels spell it: x86_64 or aarch64."""


class Sandbox(Protocol):
    """Runs the programs of one run, each in a fresh container that cannot outlive this process."""

    limits: Limits
    labels: Labels  # on each container that it starts from now on
    stop: threading.Event  # once set, running programs end with Stopped and no more start

    @property
    def images(self) -> Images: ...

    def description(self) -> str:
        """The engine and its version, for people."""

    def run(self, program: Program) -> Outcome: ...

    def start(
        self, program: Program, on_stdout: Listener | None = None, on_stderr: Listener | None = None
    ) -> AbstractContextManager[Container]:
        """With `on_stdout`, the program's input stays open and its output goes there instead of the log."""

    def clear(self) -> None:
        """Set `stop`, and remove all of this sandbox's containers."""

    # Runs that share a host's GPUs learn of each other through labels.

    def marker(self, image: str, labels: Labels) -> AbstractContextManager[None]:
        """Show these labels to other sandboxes, without running anything."""

    def labelled(self, label: str) -> list[Labels]:
        """The labels of every container and marker that has this one, in any sandbox whose process is alive."""

    def evict(self, labels: Labels) -> None:
        """Remove all containers of the sandbox that one of the answers of `labelled` came from."""
