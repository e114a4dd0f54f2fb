"""The yardstick: the very containers that a flow starts, run again by plain `docker run`."""

import shutil
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from unittest.mock import patch

from autocodabench.sandbox.docker.container import DockerContainer
from autocodabench.sandbox.docker.sandbox import DockerSandbox
from autocodabench.sandbox.docker.users import RunAs
from autocodabench.sandbox.protocol import Program

Recorded = list[tuple[list[str], bytearray]]  # each command, and what it is sent
_NOT_STARTED = (125, 126, 127)


def record(work: Callable[[], object], folder: Path) -> Recorded:
    """Run `work` here, and keep each container's command, input, and mounts as they were at its start."""
    recorded: dict[str, tuple[list[str], bytearray]] = {}
    create, send = DockerSandbox._create, DockerContainer.send

    def creating(sandbox: DockerSandbox, name: str, program: Program, who: RunAs, *, interactive: bool) -> None:
        copies = [
            shutil.copytree(mount.source, folder / name / str(place)) for place, mount in enumerate(program.mounts)
        ]
        volumes = [f"--volume={copy}:{mount.target}" for copy, mount in zip(copies, program.mounts, strict=True)]
        flags = ["--rm", "--network=none", f"--workdir={program.workdir}", *["--interactive"] * interactive]
        recorded[name] = ["docker", "run", *flags, *volumes, program.image, *program.command], bytearray()
        create(sandbox, name, program, who, interactive=interactive)

    def sending(container: Any, data: bytes) -> None:
        recorded[container._name][1].extend(data)
        send(container, data)

    with patch.object(DockerSandbox, "_create", creating), patch.object(DockerContainer, "send", sending):
        work()
    return list(recorded.values())


def replay(recorded: Recorded, times: int = 1, at_once: int = 1) -> float:
    def once(_: int) -> None:
        for command, sent in recorded:
            done = subprocess.run(command, input=bytes(sent), check=False, capture_output=True)
            if done.returncode in _NOT_STARTED:  # a probe is meant to fail, but its container must run
                raise RuntimeError(done.stderr.decode())

    started = time.perf_counter()
    with ThreadPoolExecutor(at_once) as pool:
        list(pool.map(once, range(times)))
    return time.perf_counter() - started
