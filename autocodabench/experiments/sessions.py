"""The GPUs that one experimenter holds, each set under a token."""

import secrets
import threading
from collections.abc import Callable
from typing import Any

from autocodabench.experiments.gpus import GpuPool, driver_count, memory_of


class GpuSessions:
    """Hands out a pool's GPUs to one experimenter, and takes them back."""

    def __init__(self, pool: GpuPool | None, holder: str, image: str) -> None:
        self._pool, self._holder, self._image = pool, holder, image
        self.allowed = pool.ids if pool else []
        self._held: dict[str, tuple[list[int], Callable[[], None]]] = {}
        self._changing = threading.Lock()

    def info(self) -> list[dict[str, Any]]:
        holders = self._pool.holders() if self._pool else {}
        return [{"id": gpu, "locked_by": holders.get(gpu), **memory_of(gpu)} for gpu in self.allowed]

    def checked(self, asked: list[int]) -> list[int]:
        ids = list(dict.fromkeys(asked))
        if not ids or not set(ids) <= set(self.allowed):
            raise ValueError(f"The GPUs allowed here are {self.allowed}, not {ids}.")
        return ids

    def try_hold(self, ids: list[int]) -> str | None:
        with self._changing:
            release = self._pool.try_hold(ids, self._holder, self._image) if self._pool else None
            if release is None:
                return None
            token = secrets.token_hex(16)
            self._held[token] = ids, release
            return token

    def held_under(self, token: object) -> list[int]:
        return self._held[token][0] if isinstance(token, str) and token in self._held else []

    def release(self, token: str | None = None) -> None:
        """With no token, all of them."""
        with self._changing:
            tokens = [each for each in self._held if not token or each == token]
            for each in tokens:
                _, release = self._held.pop(each)
                release()


def devices(ids: list[int]) -> tuple[int, ...]:
    """What a container is given for these GPUs. Without a driver, their slots are held and it gets none."""
    return tuple(ids) if ids and driver_count() else ()


def visible(ids: list[int], attached: list[int]) -> str:
    """CUDA_VISIBLE_DEVICES for these GPUs. A container numbers the devices that it has from 0."""
    if not ids or not driver_count():
        return ",".join(map(str, ids))
    in_order = sorted(attached)
    return ",".join(str(in_order.index(gpu)) for gpu in ids)
