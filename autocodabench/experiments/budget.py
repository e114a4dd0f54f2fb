"""The controller's clock. Time spent is saved every second, so a kill refunds none of it, and downtime is free."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from pathlib import Path

from autocodabench.core.files import write_atomically, write_json
from autocodabench.core.results import Record
from autocodabench.core.runs.records import read_model


class State(Record):
    """What an approach has spent, as it is stored between runs."""

    format: int = 1
    began: float = 0
    seconds_used: float = 0
    iterations: int = 0
    ended: str | None = None
    ended_within: float = 0  # the budget at that time; a larger one lets it go on
    commits: list[tuple[str, str]] = []
    timeline: list[tuple[float, float]] = []  # the seconds used, and the best score from then on
    failures: list[str] = []
    closing_words: str = ""
    tokens: int = 0
    cost: float | None = None


class Budget:
    """An approach's time, and the warning that it is running out."""

    def __init__(self, total: float, state_file: Path, shown_in: Path) -> None:
        self.total, self._file, self._shown_in = total, state_file, shown_in
        self.state = read_model(state_file, State) or State(began=time.time())
        self._origin: float | None = None
        self._saving = threading.Lock()

    @property
    def left(self) -> float:
        origin = self._origin
        return self.total - (self.state.seconds_used if origin is None else time.monotonic() - origin)

    @property
    def used(self) -> float:
        """A grading's grace after the deadline does not count."""
        return round(min(self.total - self.left, max(self.total, self.state.seconds_used)), 2)

    @property
    def warning(self) -> str | None:
        if self.left > min(300, self.total / 5):
            return None
        return (
            f"Time warning: {max(0, self.left):.0f} s are left. Stop changing the code, and make sure that a candidate"
            " is scored."
        )

    def save(self) -> None:
        with self._saving:
            self.state.seconds_used = self.used
            write_json(self._file, self.state.model_dump())

    def spend(self, tokens: int, cost: float | None) -> None:
        with self._saving:
            self.state.tokens += tokens
            if cost is not None:
                self.state.cost = round((self.state.cost or 0) + cost, 6)

    def note_best(self, score: float) -> None:
        """Of the bests within one thousandth of the budget, the last is kept."""
        step = self.total / 1000
        with self._saving:
            now, timeline = self.used, self.state.timeline
            is_in_same_step = len(timeline) > 1 and timeline[-1][0] // step == now // step
            self.state.timeline = [*(timeline[:-1] if is_in_same_step else timeline), (now, score)]

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._stop_clock()
        try:
            yield
        finally:
            self._start_clock()

    def _stop_clock(self) -> None:
        with self._saving:
            self.state.seconds_used = self.used
            self._origin = None

    def _start_clock(self) -> None:
        self._origin = time.monotonic() - self.state.seconds_used
        started = time.time() - self.state.seconds_used
        shown = {
            "started_at": started,
            "deadline_at": started + self.total,
            "total_seconds": self.total,
            "stage": "implement",
        }
        write_json(self._shown_in / "time_budget.json", shown)

    @contextmanager
    def running(self, on_warning: Callable[[str], None], each_second: Callable[[], None]) -> Iterator[None]:
        self._start_clock()
        (self._shown_in / "warning.txt").unlink(missing_ok=True)
        ended = threading.Event()

        def tick() -> None:
            while not ended.wait(1):
                with suppress(OSError):  # a full disk stops the run where it matters: at the next record
                    self.save()
                    each_second()
                    if self.warning and not (self._shown_in / "warning.txt").exists():
                        write_atomically(self._shown_in / "warning.txt", f"{self.warning}\n")
                        on_warning(self.warning)

        clock = threading.Thread(target=copy_context().run, args=(tick,), daemon=True)
        clock.start()
        try:
            yield
        finally:
            ended.set()
            clock.join()
            self._stop_clock()
            self.save()
