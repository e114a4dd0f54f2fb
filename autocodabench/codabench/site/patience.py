"""Asking again, and waiting, in a way that a cancelled run can end."""

import logging
import threading
import time
from collections.abc import Callable
from typing import TypeVar

from autocodabench.codabench.site.faults import GOES_ON, NotDelivered, SiteFault
from autocodabench.core.errors import Stopped

log = logging.getLogger("autocodabench")
T = TypeVar("T")
RETRY_PAUSES = (0.5, 2, 5)
FIRST_POLL, SLOWEST_POLL = 0.2, 5


class Patience:
    """The waits of one run."""

    def __init__(self, stop: threading.Event) -> None:
        self._stop = stop

    def pause(self, seconds: float) -> None:
        if self._stop.wait(seconds):
            raise Stopped("The run was cancelled.")

    def retrying(self, attempt: Callable[[], T], *, is_repeatable: bool) -> T:
        """What must not happen twice is sent again only if it surely did not arrive."""
        for seconds in RETRY_PAUSES:
            try:
                return attempt()
            except SiteFault as fault:
                if not is_repeatable and not isinstance(fault, NotDelivered):
                    raise
                log.info("%s Trying again.", str(fault).removesuffix(GOES_ON).strip())
            self.pause(seconds)
        return attempt()

    def until(self, look: Callable[[], T | None], seconds: float) -> T | None:
        """The first answer that is not None, or None once the time is up."""
        deadline = time.monotonic() + seconds
        pause = FIRST_POLL
        while (found := look()) is None and time.monotonic() < deadline:
            self.pause(pause)
            pause = min(pause * 1.5, SLOWEST_POLL)
        return found
