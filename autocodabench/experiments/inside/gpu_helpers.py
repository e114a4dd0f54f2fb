"""GPUs for an experiment. The controller holds the slots; this only asks it."""

from __future__ import annotations

import http.client
import json
import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

__all__ = ["GpuUnavailableError", "get_gpu_info", "gpu_session"]


class GpuUnavailableError(Exception):
    """The GPUs were still taken when the wait ran out."""


def _connect() -> http.client.HTTPConnection:
    return http.client.HTTPConnection(os.environ["EUREKA_SECURE_SUBMIT_URL"].partition("//")[2])


def _ask(link: http.client.HTTPConnection, path: str, **body: Any) -> Any:
    link.request(
        "POST", path, json.dumps(body), {"Authorization": "Bearer " + os.environ["EUREKA_SECURE_SUBMIT_TOKEN"]}
    )
    reply = link.getresponse()
    text = reply.read().decode()
    if reply.status != 200:
        raise (ValueError if reply.status == 400 else GpuUnavailableError)(text)
    return json.loads(text)


def get_gpu_info() -> list[dict[str, Any]]:
    """For each allowed GPU: id, locked_by, memory_used_pct and memory_total_mb."""
    with closing(_connect()) as link:
        return list(_ask(link, "/gpu_info")["gpus"])


@contextmanager
def gpu_session(gpu_ids: list[int], approach_id: str = "", timeout: float = 300) -> Iterator[list[int]]:
    """Hold all these GPUs, and make them visible. They are freed when the block ends or this process dies."""
    if not approach_id.strip() or not gpu_ids:
        raise ValueError("gpu_session needs your approach_id and at least one GPU id.")
    deadline = time.monotonic() + timeout
    with closing(_connect()) as link:
        while True:
            held = _ask(link, "/gpu_hold", gpu_ids=[int(each) for each in gpu_ids], approach_id=approach_id)
            if held["token"]:
                break
            if time.monotonic() >= deadline:
                raise GpuUnavailableError(f"GPUs {gpu_ids} were not free within {timeout} s.")
            time.sleep(0.5)
        before = {name: os.environ.get(name) for name in ("CUDA_VISIBLE_DEVICES", "EUREKA_GPU_LOCK_TOKEN")}
        os.environ.update(CUDA_VISIBLE_DEVICES=held["visible"], EUREKA_GPU_LOCK_TOKEN=held["token"])
        try:
            yield list(gpu_ids)
        finally:
            for name, value in before.items():
                del os.environ[name]
                os.environ.update({} if value is None else {name: value})
            _ask(link, "/gpu_release", token=held["token"])
