"""What a run has spent on its model, and the limits on that."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from pydantic_ai.messages import ModelResponse

from autocodabench.core.errors import InputError
from autocodabench.core.files import write_json
from autocodabench.core.results import Failure, Usage
from autocodabench.core.runs.records import read_model
from autocodabench.core.settings import settings


class LimitReached(Failure):
    """A limit on requests, tokens or cost ends the model's part in this run."""


class Spent(NamedTuple):
    """On one answer."""

    tokens: int
    cost: float | None  # in US dollars, where the price is known


class Meter:
    """Counts for all roles and agents of a run, and keeps the count for a resumed run."""

    def __init__(self, model: str, file: Path) -> None:
        self._file = file
        self.usage = read_model(file, Usage) or Usage(model=model)
        self.usage.model = model
        self.usage.limit_reached = False
        self._is_spent = False
        self._under_way = 0
        self._counting = threading.Lock()

    @contextmanager
    def allowing_one(self) -> Iterator[None]:
        """Around a request. It counts from now, so that requests side by side cannot pass the limit together."""
        with self._counting:
            self._check_limits()
            self._under_way += 1
        try:
            yield
        finally:
            with self._counting:
                self._under_way -= 1

    def count(self, response: ModelResponse) -> Spent:
        spent = Spent(response.usage.input_tokens + response.usage.output_tokens, _cost_of(response))
        with self._counting:
            usage = self.usage
            usage.requests += 1
            usage.input_tokens += response.usage.input_tokens
            usage.output_tokens += response.usage.output_tokens
            if spent.cost is not None:
                usage.cost = round((usage.cost or 0) + spent.cost, 6)
            usage.limit_reached = self._is_spent
            write_json(self._file, {"format": 1, **usage.model_dump()})
        return spent

    def blame_a_setting(self) -> None:
        """Unless a later answer is whole, the run's result is not final: another setting may mend it."""
        self.usage.limit_reached = True

    def _check_limits(self) -> None:
        # UsageLimits allows one more request at exactly the token or cost limit, and only warns of an unknown price.
        usage, limits = self.usage, settings()
        if limits.max_cost and usage.requests and usage.cost is None:
            raise InputError(
                f"The price of {usage.model} is unknown, so AUTOCODABENCH_MAX_COST cannot hold. Give it in"
                " AUTOCODABENCH_PRICE, or use AUTOCODABENCH_MAX_TOKENS."
            )
        spent = {
            "REQUESTS": (usage.requests + self._under_way, limits.max_requests),
            "TOKENS": (usage.input_tokens + usage.output_tokens, limits.max_tokens),
            "COST": (usage.cost or 0, limits.max_cost),
        }
        for what, (used, limit) in spent.items():
            if limit and used >= limit:
                usage.limit_reached = self._is_spent = True
                raise LimitReached(
                    f"The limit on {what.lower()} is reached ({used:g} of {limit:g}). Raise AUTOCODABENCH_MAX_{what},"
                    " and the same command goes on."
                )


def _cost_of(response: ModelResponse) -> float | None:
    usage = response.usage
    if price := settings().price_per_million:
        fresh = usage.input_tokens - usage.cache_read_tokens
        return (fresh * price.input + usage.cache_read_tokens * price.cached + usage.output_tokens * price.output) / 1e6
    try:
        return float(response.cost().total_price)
    except (LookupError, AssertionError, ValueError):
        return None
