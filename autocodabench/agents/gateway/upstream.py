"""The provider's server, as the controller calls it for an agent."""

import queue
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import httpx

from autocodabench.agents.gateway.requests import Json
from autocodabench.agents.provider import load_model
from autocodabench.core.errors import InputError

SILENT_SECONDS = 600
_FROM_THE_AGENT = ("anthropic-version", "anthropic-beta", "openai-beta")
_TO_THE_AGENT = ("content-type", "retry-after", "x-should-retry")


class Head(NamedTuple):
    """How an answer begins."""

    status: int
    headers: dict[str, str]


class Abandoned(Exception):
    """The iteration ended before the answer did."""


class Upstream:
    """The address and the key come from the model's own client, so they are those that our roles would use."""

    def __init__(self, name: str) -> None:
        model = load_model(name)
        client: Any = getattr(model, "client", None)
        library = type(client).__name__
        if library not in ("AsyncAnthropic", "AsyncOpenAI"):
            raise InputError(f"--agent needs a --model that is served in Anthropic's or OpenAI's format, not {name}.")
        self.model = model.model_name
        self.provider = model.system
        self.is_anthropic = library == "AsyncAnthropic"
        self._root = str(client.base_url).rstrip("/") + ("/v1" if self.is_anthropic else "")
        self._headers = {
            name.lower(): value for name, value in client.default_headers.items() if isinstance(value, str)
        }
        self._headers |= {name.lower(): value for name, value in client.auth_headers.items()}
        if self.is_anthropic and client.api_key:
            self._headers["x-api-key"] = client.api_key  # some compatible servers read only this

    def ask(self, path: str, headers: Json, request: Json, is_over: Callable[[], bool]) -> Generator[Any, None, None]:
        """A Head, and then the answer as text: a stream in whole lines, anything else in one piece."""
        passed = {name: str(headers[name]) for name in _FROM_THE_AGENT if name in headers}
        pieces: queue.SimpleQueue[Head | str | Exception | None] = queue.SimpleQueue()
        unwanted = threading.Event()

        def fetch() -> None:  # in a thread of its own, as a read that blocks cannot be cancelled
            try:
                for piece in self._pieces(path, self._headers | passed, request):
                    if unwanted.is_set():
                        return
                    pieces.put(piece)
                pieces.put(None)
            except Exception as error:
                pieces.put(error)

        threading.Thread(target=fetch, daemon=True).start()
        try:
            while not is_over():
                with suppress(queue.Empty):
                    piece = pieces.get(timeout=0.1)
                    if piece is None:
                        return
                    if isinstance(piece, Exception):
                        raise piece
                    yield piece
            raise Abandoned
        finally:
            unwanted.set()

    def _pieces(self, path: str, headers: dict[str, str], request: Json) -> Iterator[Head | str]:
        timeout = httpx.Timeout(SILENT_SECONDS, connect=10)
        with httpx.stream("POST", self._root + path, headers=headers, json=request, timeout=timeout) as answer:
            yield Head(
                answer.status_code, {name: answer.headers[name] for name in _TO_THE_AGENT if name in answer.headers}
            )
            is_stream = "event-stream" in answer.headers.get("content-type", "")
            pending = bytearray()
            for chunk in answer.iter_bytes():
                pending += chunk
                if is_stream and b"\n" in chunk:
                    lines, _, pending = pending.rpartition(b"\n")
                    yield lines.decode(errors="replace") + "\n"
            yield pending.decode(errors="replace")
