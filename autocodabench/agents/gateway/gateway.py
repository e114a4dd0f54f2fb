"""Answers one iteration's model calls: limits first, then the provider, then the count."""

import json
import re
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from typing import Any

import httpx
from pydantic_ai.messages import ModelResponse

from autocodabench.agents.faults import RESUMES, redacted
from autocodabench.agents.gateway.answers import Tally
from autocodabench.agents.gateway.requests import ROUTES, Json, Notices, Route, for_provider
from autocodabench.agents.gateway.upstream import Abandoned, Head, Upstream
from autocodabench.agents.spending import LimitReached, Meter
from autocodabench.core.errors import MachineError
from autocodabench.core.text import listing, shorten
from autocodabench.experiments.approach import Approach
from autocodabench.experiments.shell import Reply

_NO_CREDIT = re.compile(r"insufficient_quota|billing_error|credit balance")


class Gateway:
    """Nothing that the agent sends chooses the address, the key or the model."""

    def __init__(self, upstream: Upstream, meter: Meter, approach: Approach, is_over: Callable[[], bool]) -> None:
        self._upstream = upstream
        self._meter = meter
        self._approach = approach
        self._is_over = is_over
        self._notes_in_brief = len(approach.notes)
        self._notices = Notices()
        self._warning: str | None = None
        self.fault: MachineError | None = None  # of the last call, if the server was to blame

    def answer(self, body: Json) -> Reply:
        path = str(body.get("path")).partition("?")[0].removeprefix("/v1")
        if path not in ROUTES:
            return refusal(404, f"The controller passes on only these, under /v1: {listing(ROUTES)}.")
        route = ROUTES[path]
        try:
            request = self._prepared(body["request"], route)
            wants_usage = bool((body["request"].get("stream_options") or {}).get("include_usage"))
            headers = dict(body["headers"])
        except (KeyError, TypeError, ValueError, AttributeError, RecursionError) as error:
            return refusal(400, f"The request cannot be used ({type(error).__name__}).")
        with ExitStack() as asking:
            try:
                asking.enter_context(self._meter.allowing_one())
                pieces = asking.enter_context(closing(self._upstream.ask(path, headers, request, self._is_over)))
                head: Head = next(pieces)
                if head.status != 200 or route.is_free:
                    return self._uncounted(head, "".join(pieces), route)
            except LimitReached as limit:
                self._approach.pause(str(limit))
                return refusal(402, str(limit))
            except Abandoned:
                self._count(Tally(route, request), is_whole=False)
                return refusal(503, "The iteration has ended.")
            except (httpx.HTTPError, ValueError) as error:
                self.fault = self._fault(f"does not answer: {error}")
                return refusal(502, str(self.fault))
            self.fault = None
            return 200, self._counted(head, pieces, Tally(route, request), asking.pop_all(), wants_usage=wants_usage)

    def _prepared(self, request: Json, route: Route) -> Json:
        self._warning = self._warning or self._approach.budget.warning
        notices = self._approach.notes[self._notes_in_brief :]
        if self._warning:
            notices.append(self._warning)
        return for_provider(
            self._notices.added_to(request, route, notices),
            route,
            self._upstream.model,
            network=self._approach.setup.sandbox.limits.network,
            asks_for_caching=self._upstream.is_anthropic and route.provider == "anthropic",
        )

    def _uncounted(self, head: Head, text: str, route: Route) -> Reply:
        """An error goes to the agent, which knows how to wait or to shorten. One that cannot pass ends the run."""
        said = f"({head.status}: {shorten(text, 300)})"
        if head.status == 401:
            raise self._fault(f"refuses the key {said}")
        if head.status == 402 or _NO_CREDIT.search(text):
            raise self._fault(f"says that the quota or credit is spent {said}")
        if not route.is_free:
            self.fault = self._fault(f"failed or refused the agent's request {said}")
        return head.status, (piece for piece in (head.headers, redacted(text)) if piece != "")

    def _counted(
        self, head: Head, pieces: Iterator[str], tally: Tally, asking: ExitStack, *, wants_usage: bool
    ) -> Generator[Any, None, None]:
        is_stream = "event-stream" in head.headers.get("content-type", "")
        is_whole = False
        with asking:
            try:
                yield head.headers
                for piece in pieces:
                    lines = re.findall(r"[^\n]*\n|[^\n]+", piece) if is_stream else [piece]
                    # We ask for the usage even if the agent did not, and then it may not expect that line.
                    text = "".join(line for line in lines if not tally.read(line) or wants_usage or not is_stream)
                    if text:
                        yield redacted(text)
                is_whole = True
            except (Abandoned, httpx.HTTPError):
                return  # the agent sees an answer that ends too soon
            finally:
                self._count(tally, is_whole=is_whole)

    def _count(self, tally: Tally, *, is_whole: bool) -> None:
        usage = tally.usage(is_whole=is_whole)
        response = ModelResponse(
            [], usage=usage, model_name=self._upstream.model, provider_name=self._upstream.provider
        )
        self._approach.budget.spend(*self._meter.count(response))

    def _fault(self, what: str) -> MachineError:
        return MachineError(redacted(f"The server of {self._meter.usage.model} {what}. {RESUMES}"))


def refusal(status: int, message: str) -> Reply:
    """In a form that the clients of both formats show."""
    return status, json.dumps({"type": "error", "error": {"type": "controller", "message": message}})
