"""The experimenter's container: commands go in, and its output and its requests come out, all over attached stdio."""

import queue
import threading
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from contextvars import copy_context
from typing import Any, NamedTuple

from autocodabench.core.errors import MachineError, Stopped
from autocodabench.sandbox.channel import Channel, converse
from autocodabench.sandbox.outcome import Tail
from autocodabench.sandbox.protocol import Program, Sandbox

START_SECONDS = 60
Reply = tuple[int, Any]  # an HTTP status, and a JSON value or a generator of pieces
Answer = Callable[[str, dict[str, Any]], Reply]


class Ran(NamedTuple):
    """How a command in the experimenter's container ended."""

    exit_code: int
    timed_out: bool
    output: str


class ShellDied(Exception):
    """The container has ended, or no longer answers."""


class Shell:
    """Runs commands in that container, and passes its requests on."""

    def __init__(
        self, channel: Channel, answer: Answer, on_output: Callable[[str], None], is_over: Callable[[], bool]
    ) -> None:
        """Once `is_over`, commands are stopped as if their time had run out."""
        self._channel, self._answer, self._on_output = channel, answer, on_output
        self._is_over = is_over
        self._offered: dict[str, Callable[[dict[str, Any]], Reply]] = {}
        self._results: queue.Queue[Any] = queue.Queue(8)
        self._tail, self._quiet = Tail(), False
        self._room = threading.Semaphore(16)  # a flood of requests waits in the container, not in our memory
        self._turn = threading.Lock()
        self.error: BaseException | None = None  # of ours, such as a full disk
        self.closing = False

    def offer(self, kind: str, answer: Callable[[dict[str, Any]], Reply]) -> None:
        """Answer one more kind of request, for as long as this container runs."""
        self._offered[kind] = answer

    def run(self, command: list[str], seconds: float, stdin: str = "", *, quiet: bool = False) -> Ran:
        with self._turn:
            self._tail, self._quiet = Tail(), quiet
            result = self.order(
                {"kind": "run", "command": command, "seconds": max(0, seconds), "stdin": stdin}, seconds + 5
            )
            result = result if isinstance(result, dict) else {"exit_code": 127}
            return Ran(result.get("exit_code") or 0, bool(result.get("timed_out")), self._tail.text())

    def order(self, order: dict[str, Any] | None, seconds: float = START_SECONDS) -> Any:
        if order:
            self._channel.send(order)
        deadline = time.monotonic() + seconds
        is_stopping = False
        while not self.error and self._may_still_answer(deadline):
            if not is_stopping and self._is_over():
                is_stopping = True
                self._channel.send({"kind": "stop"})
                deadline = min(deadline, time.monotonic() + 5)
            with suppress(queue.Empty):
                return self._results.get(timeout=0.1)
        if self.error:
            raise self.error
        if self._channel.container.removed():
            raise MachineError(
                "The experimenter's container was removed, perhaps by a restart of Docker. The same command resumes the"
                " run."
            )
        if self._channel.container.alive:
            raise ShellDied("Its container no longer answers.")
        raise ShellDied(f"Its container {self._channel.container.wait().cause('--time-limit')}")

    def _may_still_answer(self, deadline: float) -> bool:
        has_time = self._channel.container.in_time() and time.monotonic() < deadline
        return has_time or not self._results.empty()

    def listen(self) -> None:
        with suppress(Stopped), ThreadPoolExecutor(16) as workers:
            while not self.closing and (self._channel.container.alive or self._channel.pending):
                message = self._channel.receive(0.1)
                kind = message.get("kind") if isinstance(message, dict) else None
                if kind == "output":
                    self._tail.add(str(message.get("text")).encode("utf-8", "replace"))
                    if not self._quiet:
                        self._on_output(str(message.get("text")))
                elif kind == "done":
                    with suppress(queue.Full):
                        self._results.put_nowait(message.get("result"))
                elif kind:
                    self._room.acquire()
                    workers.submit(copy_context().run, self._serve, message)

    def _serve(self, message: dict[str, Any]) -> None:
        try:
            status, body = self._reply_to(str(message["kind"]), message.get("body", {}))
            answer = {"kind": "answer", "number": message.get("number"), "status": status}
            if isinstance(body, Generator):
                with closing(body):
                    for piece in body:
                        self._channel.send(answer | {"body": piece, "more": True})
                body = ""
            self._channel.send(answer | {"body": body})
        except Exception as error:
            self.error = error
        finally:
            self._room.release()

    def _reply_to(self, kind: str, body: dict[str, Any]) -> Reply:
        if self.closing:
            return 503, "The iteration has ended."
        return self._offered[kind](body) if kind in self._offered else self._answer(kind, body)


@contextmanager
def open_shell(
    sandbox: Sandbox, program: Program, answer: Answer, on_output: Callable[[str], None], is_over: Callable[[], bool]
) -> Iterator[Shell]:
    """On leaving, the container is gone and every grading that it had begun is recorded."""
    shell = listener = None
    try:
        with converse(sandbox, program) as channel:
            shell = Shell(channel, answer, on_output, is_over)
            listener = threading.Thread(target=copy_context().run, args=(shell.listen,), daemon=True)
            listener.start()
            yield shell
    except BaseException as error:
        if not isinstance(error, Exception):  # cancelled: a grading under way must not be waited for
            sandbox.stop.set()
        raise
    finally:
        if shell and listener:
            shell.closing = True
            listener.join()
    if shell.error:
        raise shell.error
