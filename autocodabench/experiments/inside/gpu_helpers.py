"""GPUs for an experiment. The controller holds the slots; this only asks it."""

from __future__ import annotations

import gc
import http.client
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

__all__ = ["GpuUnavailableError", "get_gpu_info", "gpu_run", "gpu_session"]
_ADVICE = "gpu_run starts a process of its own, and frees all."
_bound_to: list[int] = []  # the GPUs on which this process has started CUDA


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


def gpu_run(gpu_ids: list[int], command: str | list[str], timeout: float = 300) -> subprocess.CompletedProcess[str]:
    """Run a command in a container of its own that has exactly these GPUs, and wait for its end.

    It sees your files and packages, but not your /tmp, and may submit. `timeout` is the longest wait for the GPUs.
    """
    words = ["sh", "-c", command] if isinstance(command, str) else [str(each) for each in command]
    with closing(_connect()) as link:
        ran = _when_free(link, "/gpu_run", gpu_ids, timeout, command=words, folder=os.getcwd())
    return subprocess.CompletedProcess(command, ran["exit_code"], ran["output"], "")


@contextmanager
def gpu_session(gpu_ids: list[int], approach_id: str = "", timeout: float = 300) -> Iterator[list[int]]:
    """Hold all these GPUs, and make them visible. They are freed when the block ends or this process dies."""
    if not approach_id.strip() or not gpu_ids:
        raise ValueError("gpu_session needs your approach_id and at least one GPU id.")
    with closing(_connect()) as link:
        held = _when_free(link, "/gpu_hold", gpu_ids, timeout, approach_id=approach_id)
        try:
            with _variables(CUDA_VISIBLE_DEVICES=held["visible"], EUREKA_GPU_LOCK_TOKEN=held["token"]):
                _require_devices(gpu_ids)
                try:
                    yield list(gpu_ids)
                finally:
                    _free_memory(gpu_ids)
        finally:
            _ask(link, "/gpu_release", token=held["token"])


def _when_free(link: http.client.HTTPConnection, path: str, gpu_ids: list[int], timeout: float, **body: Any) -> Any:
    deadline = time.monotonic() + timeout
    while True:
        answer = _ask(link, path, gpu_ids=[int(each) for each in gpu_ids], **body)
        if answer["token"]:
            return answer
        if time.monotonic() >= deadline:
            raise GpuUnavailableError(f"GPUs {gpu_ids} were not free within {timeout} s.")
        time.sleep(0.5)


@contextmanager
def _variables(**values: str) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            os.environ.pop(name, None)
            if value is not None:
                os.environ[name] = value


def _torch_with_cuda() -> Any:
    torch = sys.modules.get("torch")
    return torch if getattr(getattr(torch, "version", None), "cuda", None) else None


def _require_devices(gpu_ids: list[int]) -> None:
    """CUDA reads the visible devices once in a process, so a later choice would be ignored without a word."""
    if _bound_to and _bound_to != list(gpu_ids):
        raise RuntimeError(f"This process started CUDA on GPUs {_bound_to}, and cannot move to {gpu_ids}. {_ADVICE}")
    torch = _torch_with_cuda()
    with _variables(PYTORCH_NVML_BASED_CUDA_CHECK="0"):  # ask CUDA itself
        is_blind = torch is not None and not torch.cuda.is_available()
    if is_blind:
        raise RuntimeError(
            "PyTorch sees no GPU inside gpu_session. CUDA keeps its first answer, so nothing may ask it before the"
            f" block, as torch.cuda.is_available() can. {_ADVICE}"
        )


def _free_memory(gpu_ids: list[int]) -> None:
    torch = _torch_with_cuda()
    if torch is None or not torch.cuda.is_initialized():
        return
    _bound_to[:] = gpu_ids
    devices, kept = range(len(gpu_ids)), "some memory"
    with suppress(RuntimeError):  # after a fault of CUDA, every call raises it again
        for device in devices:
            torch.cuda.synchronize(device)
        gc.collect()
        torch.cuda.empty_cache()
        kept = f"{sum(map(torch.cuda.memory_reserved, devices)) / 1e6:,.0f} MB"
    print(
        f"gpu_session has ended, and others may take GPUs {gpu_ids}. This process still holds {kept} and a CUDA"
        f" context there, and must not compute on them. {_ADVICE}",
        file=sys.stderr,
        flush=True,
    )
