"""Deflating a large file on several cores. The bytes are the same however many there are."""

import os
import zlib
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor

THREADS = min(os.cpu_count() or 1, 8)
_QUICKEST = 1
_NO_HEADER = -zlib.MAX_WBITS  # as a zip wants it


class BlockCompressor:
    """Stands in for zlib's compressor. Each block is deflated by itself, and together they are one stream."""

    def __init__(self, pool: ThreadPoolExecutor) -> None:
        self._pool = pool
        self._pending: deque[Future[bytes]] = deque()

    def compress(self, block: bytes) -> bytes:
        self._pending.append(self._pool.submit(_deflated, block))
        if len(self._pending) <= 2 * THREADS:  # enough to keep them busy, and no more in memory
            return b""
        return self._pending.popleft().result()

    def flush(self) -> bytes:
        rest = b"".join(block.result() for block in self._pending)
        end_of_stream = zlib.compress(b"", _QUICKEST, _NO_HEADER)
        return rest + end_of_stream


def _deflated(block: bytes) -> bytes:
    compressor = zlib.compressobj(_QUICKEST, wbits=_NO_HEADER)
    # This flush ends on a whole byte and leaves the stream open, so the next block can follow.
    return compressor.compress(block) + compressor.flush(zlib.Z_SYNC_FLUSH)
