"""An agent's request, as the provider gets it."""

import json
from typing import Any, NamedTuple

Json = dict[str, Any]


class Route(NamedTuple):
    """One call of a provider's API that an agent may make."""

    provider: str  # whose format it is
    flavour: str  # as pydantic-ai names it, for reading the usage
    turns: str  # the key that holds the conversation
    is_free: bool = False


ROUTES = {
    "/messages": Route("anthropic", "default", "messages"),
    "/messages/count_tokens": Route("anthropic", "default", "messages", is_free=True),
    "/chat/completions": Route("openai", "chat", "messages"),
    "/responses": Route("openai", "responses", "input"),
}
# Any other tool runs at the provider, and would be a way onto the network.
_AGENTS_OWN_TOOLS = ("function", "custom", "namespace", "local_shell", "apply_patch", "bash_", "text_editor_")
_ON_THE_NETWORK = ("mcp_servers", "web_search_options", "plugins")
_UNCOUNTED = ("background", "models", "fallbacks")  # answers that come later, or from another model


def for_provider(request: Json, route: Route, model: str, *, network: bool, asks_for_caching: bool) -> Json:
    dropped = _UNCOUNTED if network else (*_UNCOUNTED, *_ON_THE_NETWORK)
    sent: Json = {key: value for key, value in request.items() if key not in dropped} | {"model": model}
    if sent.get("tools") and not network:
        sent["tools"] = [tool for tool in sent["tools"] if (tool.get("type") or "custom").startswith(_AGENTS_OWN_TOOLS)]
    if route.flavour == "chat" and sent.get("stream"):
        sent["stream_options"] = (sent.get("stream_options") or {}) | {"include_usage": True}
    if asks_for_caching and not route.is_free and '"cache_control"' not in json.dumps(sent):
        sent["cache_control"] = {"type": "ephemeral"}
    return sent


class Notices:
    """Puts our own turns into an agent's conversations.

    The agent sends its history each time without them. So each goes back where it first stood, which keeps the
    provider's cache valid.
    """

    def __init__(self) -> None:
        self._places: dict[tuple[str, str], int] = {}  # by the conversation's opening, and the notice

    def added_to(self, request: Json, route: Route, notices: list[str]) -> Json:
        if not notices:
            return request
        given = request[route.turns]
        turns = [{"role": "user", "content": given}] if isinstance(given, str) else list(given)
        opening = next((_text_of(turn) for turn in turns if turn.get("role") == "user"), "")
        placed = []
        for notice in notices:
            place = self._places[opening, notice] = min(self._places.get((opening, notice), len(turns)), len(turns))
            placed.append((place, notice))
        for inserted, (place, notice) in enumerate(sorted(placed, key=lambda each: each[0])):
            turns.insert(place + inserted, {"role": "user", "content": notice})
        return request | {route.turns: turns}


def _text_of(turn: Json) -> str:
    content = turn.get("content") or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
