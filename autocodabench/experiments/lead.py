"""The best of a whole run while it goes on: the order of its approaches, its target, and best_solution.json."""

import json
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from autocodabench.core.files import write_atomically
from autocodabench.experiments.ledger import Entry

BEST_SOLUTION = "best_solution.json"
Target = float | Literal["met"] | None  # "met": when the evaluator says opt_target_met


class Lead:
    """Kept up to date with each new best, because a cancelled run can ask the evaluator nothing more."""

    def __init__(self, file: Path, target: Target) -> None:
        self.file = file
        self.bests: list[Entry] = []  # of each approach, the best first
        self.target_reached: str | None = None  # in words
        self._target = target
        self._changing = threading.Lock()

    @property
    def best(self) -> Entry | None:
        return self.bests[0] if self.bests else None

    def offer(self, best: Entry, rank: Callable[[list[float]], list[int]]) -> None:
        """Take one approach's new best. `rank` is the evaluator's."""
        with self._changing:
            bests = [*(each for each in self.bests if each["approach_id"] != best["approach_id"]), best]
            scores = [each["score"] for each in bests]
            places = rank(scores) if len(scores) > 1 else [0]
            self.settle([bests[place] for place in places])
            # The target comes first, so that a score which is_better cannot tell from it has not reached it.
            score = best["score"]
            if isinstance(self._target, float) and (score == self._target or rank([self._target, score])[0] == 1):
                self.target_reached = f"The target of {self._target:.10g} is reached."

    def heed(self, *, opt_target_met: bool) -> None:
        if opt_target_met and self._target == "met":
            self.target_reached = "The evaluator says that its target is met."

    def settle(self, bests: list[Entry]) -> None:
        before, self.bests = self.best, bests
        if self.best is not None and self.best is not before:
            write_atomically(self.file, json.dumps(self.best["solution"]) + "\n", durable=False)
