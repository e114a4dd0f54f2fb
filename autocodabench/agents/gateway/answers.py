"""Reading what a provider's answer has cost, while it passes through."""

import json
from contextlib import suppress
from typing import Any

from pydantic_ai.usage import RequestUsage

from autocodabench.agents.gateway.requests import Json, Route

CHARACTERS_PER_TOKEN = 3


class Tally:
    """Gathers the usage of one answer, whole or streamed."""

    def __init__(self, route: Route, request: Json) -> None:
        self._route = route
        self._model = request["model"]
        self._sent = len(json.dumps(request))
        self._received = 0
        self._usage: Json = {}

    def read(self, text: str) -> bool:
        """Take a whole answer, or one line of a stream. True if it holds nothing but the usage."""
        with suppress(ValueError, AttributeError, RecursionError):
            event = json.loads(text.removeprefix("data:"))
            self._received += _text_in(event.get("delta") or event.get("choices") or event.get("content"))
            for holder in (event, event.get("message"), event.get("response")):
                usage = holder.get("usage") if isinstance(holder, dict) else None
                self._usage |= {key: value for key, value in (usage or {}).items() if value is not None}
            return event.get("choices") == [] and bool(event.get("usage"))
        return False

    def usage(self, *, is_whole: bool) -> RequestUsage:
        """What the provider did not report is estimated, so that an answer that was broken off is not free."""
        usage = RequestUsage()
        if self._usage:
            usage = RequestUsage.extract(
                {"model": self._model, "usage": self._usage},
                provider=self._route.provider,
                provider_url="",
                provider_fallback=self._route.provider,
                api_flavor=self._route.flavour,
            )
        if not is_whole or not usage.input_tokens:
            usage.input_tokens = usage.input_tokens or self._sent // CHARACTERS_PER_TOKEN
            usage.output_tokens = max(usage.output_tokens, self._received // CHARACTERS_PER_TOKEN)
        return usage


def _text_in(value: Any) -> int:
    if isinstance(value, dict):
        return sum(_text_in(each) for key, each in value.items() if key != "type")
    if isinstance(value, list):
        return sum(map(_text_in, value))
    return len(value) if isinstance(value, str) else 0
