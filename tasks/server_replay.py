"""Requests that the local server puts to Prefect more than once.

The UI does not retry when SQLite is busy, so a request to start a run is repeated. And a deployment that is not found
under its earlier name is looked for under today's.
"""

import asyncio
import json
import re
import uuid
from typing import Any

from autocodabench.commands import COMMANDS, EARLIER_DEPLOYMENT

SUBMIT_PATH = re.compile(r"/api/deployments/[^/]+/create_flow_run")
# SQLite refuses at once when another write came between a request's read and its own. Waiting longer does not make
# that less likely, so there are many attempts. These are the seconds before each further one.
PAUSES = (0.05,) * 20 + (0.25,) * 100
BUSY = 503
NOT_FOUND = 404

Message = dict[str, Any]


def with_replayed_submits(app: Any) -> Any:
    """Wrap an ASGI app. Every attempt carries the same idempotency key, so that they make one run at most."""
    one_at_a_time = asyncio.Lock()  # or submits would refuse each other

    async def wrapped(scope: Message, receive: Any, send: Any) -> None:
        if scope.get("method") != "POST" or not SUBMIT_PATH.fullmatch(scope["path"]):
            await app(scope, receive, send)
            return
        body = await _read_body(receive)
        if body is None:
            return
        keyed = _with_idempotency_key(body)
        async with one_at_a_time:
            answer = await _attempt(app, scope, keyed or body)
            for pause in PAUSES:
                if keyed is None or not _is_busy(answer):
                    break
                await asyncio.sleep(pause)
                answer = await _attempt(app, scope, keyed)
        for message in answer:
            await send(message)

    return wrapped


def with_earlier_names(app: Any) -> Any:
    """Wrap an ASGI app, so that a program which runs `build/local` finds it without the UI listing it."""
    start = "/api/deployments/name"
    renamed = {
        f"{start}/{name}/{EARLIER_DEPLOYMENT}": f"{start}/{name}/{command.deployment}"
        for name, command in COMMANDS.items()
    }

    async def wrapped(scope: Message, receive: Any, send: Any) -> None:
        if scope.get("method") != "GET" or scope["path"] not in renamed:
            await app(scope, receive, send)
            return
        answer = await _attempt(app, scope, b"")
        if answer[0].get("status") == NOT_FOUND:
            path = renamed[scope["path"]]
            answer = await _attempt(app, scope | {"path": path, "raw_path": path.encode()}, b"")
        for message in answer:
            await send(message)

    return wrapped


async def _read_body(receive: Any) -> bytes | None:
    """None if the client left before it had sent everything."""
    parts = []
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            return None
        parts.append(message.get("body", b""))
        if not message.get("more_body"):
            return b"".join(parts)


def _with_idempotency_key(body: bytes) -> bytes | None:
    """None if the body is not a JSON object. The app then refuses it in its own words."""
    try:
        fields = json.loads(body)
    except (ValueError, RecursionError):
        return None
    if not isinstance(fields, dict):
        return None
    fields["idempotency_key"] = fields.get("idempotency_key") or uuid.uuid4().hex
    return json.dumps(fields).encode()


async def _attempt(app: Any, scope: Message, body: bytes) -> list[Message]:
    """Put the request to the app once, and collect its answer."""
    headers = [(name, value) for name, value in scope["headers"] if name != b"content-length"]
    headers.append((b"content-length", b"%d" % len(body)))
    incoming: asyncio.Queue[Message] = asyncio.Queue()
    incoming.put_nowait({"type": "http.request", "body": body})
    answer: list[Message] = []

    async def collect(message: Message) -> None:
        answer.append(message)

    try:
        await app(scope | {"headers": headers}, incoming.get, collect)
    except Exception:
        if not answer:  # else Prefect has logged and answered the error, and Starlette raises it once more
            raise
    return answer


def _is_busy(answer: list[Message]) -> bool:
    return bool(answer) and answer[0].get("status") == BUSY
