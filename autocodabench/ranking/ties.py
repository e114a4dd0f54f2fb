"""From scores on paired halves to intervals, and to who cannot be told from the best. Plain arithmetic."""

import math
from collections.abc import Sequence
from functools import lru_cache
from statistics import NormalDist
from typing import Any

import numpy as np

CONFIDENCE = 0.95
# How entries vary together is only estimated. Asking for 95% calls equal ones different up to 7 times in 100.
_TIE_CONFIDENCE = 0.965
_DRAWS = 4000
_USUAL_BOUNDS = (0, 1, 100)
_TINY = 1e-9  # the site stores ten decimals, so less than this is rounding
Array = Any


class Bootstrap:
    """Each entry's score, and its scores on the same random halves of `units` rows or groups."""

    def __init__(self, scores: Sequence[float], halves: Sequence[Sequence[float]], units: int) -> None:
        self.scores = np.array(scores, dtype=float)
        self.halves = np.array(halves, dtype=float)
        drawn, count = units // 2, self.halves.shape[1]
        # A half has half of a sum, and all of a mean.
        self.halves *= min((1, units / drawn), key=self._distance_at)
        # Scaled so that the length of a row is the standard error of its score, and so for a difference of rows.
        centred = self.halves - self.halves.mean(axis=1, keepdims=True)
        self._noise = centred * math.sqrt(drawn / (units - drawn) / (count - 1))
        self._errors = np.linalg.norm(self._noise, axis=1)
        self._freedom = 1 / (1 / (units - 1) + 1 / (count - 1))  # few units and few halves both blur an error

    def moves(self, entry: int) -> bool:
        return bool(self._errors[entry] > _TINY)

    def is_centred(self, entry: int) -> bool:
        """Whether its halves lie around its score. If not, they measure something else."""
        bias = abs(self.halves[entry].mean() - self.scores[entry])
        return bool(bias <= 2 * self._errors[entry] + _TINY)

    def interval(self, entry: int) -> tuple[float, float] | None:
        """None for a score that is the same on every half, such as a perfect one: its doubt does not show."""
        if not self.moves(entry):
            return None
        score = self.scores[entry]
        reach = self._student(NormalDist().inv_cdf((1 + CONFIDENCE) / 2)) * self._errors[entry]
        seen = [score, *self.halves[entry]]
        # An accuracy of 0.99 gets no interval beyond 1, which no half has crossed.
        low = max([score - reach, *(bound for bound in _USUAL_BOUNDS if bound <= min(seen) + _TINY)])
        high = min([score + reach, *(bound for bound in _USUAL_BOUNDS if bound >= max(seen) - _TINY)])
        return round(float(low), 10), round(float(high), 10)

    def tied_with(self, best: int) -> list[bool]:
        """The best was picked for its score, so each gap is held against the widest that chance makes in any pair."""
        gaps = np.abs(self.scores - self.scores[best])
        allowed = self._student(self._widest_gap_by_chance()) * self._errors_from(best)
        return [bool(each) for each in gaps <= allowed + _TINY]

    def _distance_at(self, scale: float) -> float:
        return float(np.abs(scale * self.halves.mean(axis=1) - self.scores).sum())

    def _errors_from(self, entry: int) -> Array:
        """The standard error of each entry's difference from this one."""
        return np.linalg.norm(self._noise - self._noise[entry], axis=1)

    def _widest_gap_by_chance(self) -> float:
        """In standard errors, among equal entries that vary together as these do."""
        weights = _normal_draws(self._noise.shape[1], _DRAWS)
        luck = (self._noise @ weights).astype(np.float32)  # for speed, as there may be a million pairs
        widest = np.zeros(_DRAWS)
        for entry in range(1, len(luck)):
            errors = self._errors_from(entry)[:entry].astype(np.float32)
            errors[errors <= _TINY] = np.inf  # identical entries are one
            gaps = np.abs(luck[:entry] - luck[entry]) / errors[:, None]
            widest = np.maximum(widest, gaps.max(axis=0))
        return max(float(np.quantile(widest, _TIE_CONFIDENCE)), NormalDist().inv_cdf((1 + _TIE_CONFIDENCE) / 2))

    def _student(self, normal: float) -> float:
        """The quantile of Student's t for one of the normal distribution, by a closed approximation."""
        freedom = self._freedom
        return math.sqrt(freedom * math.expm1(normal**2 * (freedom - 1.5) / (freedom - 1) ** 2))


@lru_cache(maxsize=1)
def _normal_draws(rows: int, columns: int) -> Array:
    """Seeded, so that the same scores always get the same verdict."""
    return np.random.RandomState(0).standard_normal((rows, columns))
