"""How a container's run ended, in words that say who is at fault."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from autocodabench.core.settings import settings, size_in_bytes
from autocodabench.core.text import printable, shorten

MAX_LOG_BYTES = 1024**2
_START_BYTES = MAX_LOG_BYTES // 8  # of a log that is cut, this much is from its start
Ending = Literal["exited", "timeout", "out-of-memory", "not-started"]
_OFFLINE = re.compile(
    r"Temporary failure in name resolution|Network is unreachable|Could not resolve host|Name or service not known"
)
_NO_PROCESS = re.compile(r"can't start new thread|Resource temporarily unavailable|pthread_create failed|Cannot fork")
_NO_COMMAND = re.compile(r"exec (\S+) failed: No such file|exec: \"(\S+)\": executable file")
_CANNOT_WRITE = re.compile(r"Read-only file system|Permission denied")
# Files that only root may use, or that were looked for in the stand-in's home.
_ROOTS_FILES = re.compile(r"Permission denied|Operation not permitted|(?<![\w/])/root\b|/tmp/\.\w|\.cache\b")
_IN_HOME = re.compile(r"No such file or directory: ['\"]/tmp/")
_OWN_FRAME = re.compile(r'File "/app/(?:program|ingested_program|input/res|kit)/(?:\./)?([^"]+)", line (\d+)')
_EXCEPTION = re.compile(r"[A-Za-z_][\w.]*(Error|Exception|Exit|Interrupt|Warning)\b(:|$)")


@dataclass(frozen=True)
class Limits:
    """What each container of a sandbox may use. Memory is in bytes."""

    memory: int
    processes: int
    network: bool = False
    gpus: tuple[int, ...] = ()

    @classmethod
    def of(cls, memory: str = "", network: bool = False) -> "Limits":
        size = size_in_bytes(memory or settings().memory)
        return cls(size, settings().processes, network)


class Tail:
    """The start and the end of a stream, in bounded memory."""

    def __init__(self) -> None:
        self._kept = bytearray()
        self._dropped = 0

    def add(self, data: bytes) -> None:
        self._kept += data
        if len(self._kept) > 2 * MAX_LOG_BYTES:
            self._trim()

    def text(self) -> str:
        self._trim()
        gap = f"\n[{self._dropped:,} bytes left out]\n".encode() if self._dropped else b""
        log = self._kept[:_START_BYTES] + gap + self._kept[_START_BYTES:]
        return log.decode(errors="replace")

    def _trim(self) -> None:
        surplus = len(self._kept) - MAX_LOG_BYTES
        if surplus > 0:
            del self._kept[_START_BYTES : _START_BYTES + surplus]
            self._dropped += surplus


@dataclass(frozen=True)
class Outcome:
    """How a program ended, what it printed, and the limits that it ran under."""

    ending: Ending
    exit_code: int
    seconds: float
    stdout: str
    stderr: str
    time_limit: float
    limits: Limits
    locked_out: str = ""  # the image's user, if that is not root and so could not write to the mounts
    stand_in: str = ""  # the host's user, if it ran in place of the image's

    @property
    def ok(self) -> bool:
        return self.ending == "exited" and self.exit_code == 0

    def save(self, folder: Path, name: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.stdout.txt").write_text(self.stdout, encoding="utf-8")
        (folder / f"{name}.stderr.txt").write_text(self.stderr, encoding="utf-8")

    def cause(self, time_setting: str = "the phase's execution_time_limit") -> str:
        if self.ending == "timeout":
            return f"timed out after {self.time_limit:g} s and was stopped. If it needs longer, raise {time_setting}."
        if self.ending == "out-of-memory":
            return (
                f"ran out of memory at our limit of {self.limits.memory / 1024**2:,.0f} MiB (the platform sets none)."
                " Raise it with --memory."
            )
        if absent := _NO_COMMAND.search(self.stderr):
            return f"could not start: the image has no '{absent[1] or absent[2]}'. Use a command or an image that fits."
        error = last_error(self.stderr or self.stdout)
        hint = self.limit_hint(self.stderr + self.stdout)
        return f"exited with status {self.exit_code}: {error}{hint}"

    def limit_hint(self, output: str) -> str:
        """What about this machine or the image, rather than the program, may have caused a failure."""
        return self._resource_hint(output) + self._user_hint(output) + emulation_hint(output)

    def _user_hint(self, output: str) -> str:
        if self.locked_out and _CANNOT_WRITE.search(output):
            return (
                f" The image's user is {self.locked_out}, and on Codabench's worker only root can write to"
                " the mounted folders. End the Dockerfile with USER root."
            )
        # A library that misses its cache tries to download it.
        signs = (_ROOTS_FILES, _IN_HOME, _OFFLINE)
        if self.stand_in and any(sign.search(output) for sign in signs):
            return (
                f" It ran as your user ({self.stand_in}) with HOME=/tmp, so it cannot use what the image keeps for"
                " root, such as /root/.cache. Codabench's worker can. Move such files to where all may read them,"
                " or use rootless Docker."
            )
        return ""

    def _resource_hint(self, output: str) -> str:
        if not self.limits.network and _OFFLINE.search(output):
            return " It needs the network, which is off here (the platform usually has it). Allow it with --network."
        if _NO_PROCESS.search(output):
            return f" It may have hit our limit of {self.limits.processes} processes. Raise AUTOCODABENCH_PROCESSES."
        return ""


def emulation_hint(output: str) -> str:
    if "exec format error" not in output.lower():
        return ""
    return " If the image is for another kind of processor than this machine's, install qemu-user-static to emulate it."


def last_error(output: str) -> str:
    """The exception that ended a Python program, with its place; else the last words of the output."""
    lines = [line for line in printable(output[-20000:]).splitlines() if line.strip()]
    if not lines:
        return "it printed nothing."
    exception = _exception_in(lines)
    if not exception:
        line_before = [line for line in lines[-2:-1] if not _EXCEPTION.match(line)]
        return _one_line([*line_before, lines[-1]])
    own_frames = _OWN_FRAME.findall("\n".join(lines))
    if not own_frames:
        return _one_line(exception)
    file, number = own_frames[-1]
    return f"{_one_line(exception)} ({file}, line {number})"


def _exception_in(lines: list[str]) -> list[str]:
    """The first lines of the exception that follows the last frame of a traceback."""
    frames = [position for position, line in enumerate(lines) if line.startswith('  File "')]
    if not frames:
        return []
    for position in range(frames[-1], len(lines)):
        if not lines[position].startswith(" "):
            return lines[position : position + 3]
    return []


def _one_line(lines: list[str]) -> str:
    return shorten(" ".join(line.strip() for line in lines), 500)
