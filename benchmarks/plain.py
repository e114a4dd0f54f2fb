"""The yardstick: the very containers that a flow starts, run again by plain `docker run`."""

import shutil
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from unittest.mock import patch

from autocodabench.runtime.container import Container, Program
from autocodabench.runtime.sandbox import Sandbox

Recorded = list[tuple[list[str], bytearray]]  # each command, and what it is sent


def record(work: Callable[[], object], folder: Path) -> Recorded:
    """Run `work` here, and keep each container's command, input, and mounts as they were at its start."""
    recorded: dict[str, tuple[list[str], bytearray]] = {}
    create, send = Sandbox._create, Container.send

    def creating(sandbox: Sandbox, name: str, job: Program, *, interactive: bool) -> None:
        copies = [shutil.copytree(mount.source, folder / name / str(place)) for place, mount in enumerate(job.mounts)]
        volumes = [f"--volume={copy}:{mount.target}" for copy, mount in zip(copies, job.mounts, strict=True)]
        flags = ["--rm", "--network=none", f"--workdir={job.workdir}", *["--interactive"] * interactive]
        recorded[name] = ["docker", "run", *flags, *volumes, job.image, *job.command], bytearray()
        create(sandbox, name, job, interactive=interactive)

    def sending(container: Any, data: bytes) -> None:
        recorded[container._name][1].extend(data)
        send(container, data)

    with patch.object(Sandbox, "_create", creating), patch.object(Container, "send", sending):
        work()
    return list(recorded.values())


def replay(recorded: Recorded, times: int = 1, at_once: int = 1) -> float:
    def once(_: int) -> None:
        for command, sent in recorded:
            subprocess.run(command, input=bytes(sent), check=True, capture_output=True)

    started = time.perf_counter()
    with ThreadPoolExecutor(at_once) as pool:
        list(pool.map(once, range(times)))
    return time.perf_counter() - started
