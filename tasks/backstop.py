"""Ending a process that should be ending, but is held up by a retry or by a queue that cannot drain."""

import os
import queue
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from types import FrameType

GRACE_SECONDS = 8  # for the ordinary way out, which records the result and tells the server


class Backstop:
    """Exits by force a few seconds after `end_soon`. That is as safe as a kill: the watchdog removes the containers.

    `report` tells the user the cause, and returns the exit status.
    """

    def __init__(self, report: Callable[[BaseException], int]) -> None:
        self.exit_code: int | None = None  # set once the command has reported its own ending
        self.interruption: KeyboardInterrupt | None = None  # whatever error follows Ctrl-C, that is the cause
        self._report = report
        self._causes: queue.SimpleQueue[BaseException] = queue.SimpleQueue()  # safe to use in a signal handler
        threading.Thread(target=self._wait, name="backstop", daemon=True).start()

    def end_soon(self, cause: BaseException) -> None:
        self._causes.put(cause)

    def catch_ctrl_c(self) -> None:
        is_main = threading.current_thread() is threading.main_thread()
        if is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, self._on_ctrl_c)

    def _on_ctrl_c(self, number: int, frame: FrameType | None) -> None:
        if self.exit_code is not None:  # only Prefect's queues are left
            os._exit(self.exit_code)
        self.interruption = KeyboardInterrupt()
        self.end_soon(self.interruption)
        raise self.interruption

    def _wait(self) -> None:
        cause = self._causes.get()
        time.sleep(GRACE_SECONDS)
        try:
            if self.exit_code is None:
                self.exit_code = self._report(cause)
            with suppress(OSError, ValueError):
                sys.stdout.flush()
        finally:
            os._exit(1 if self.exit_code is None else self.exit_code)
