"""Serving tools over MCP, for an organiser's own coding agent."""

import asyncio
import functools
import inspect
import logging
import time
from collections.abc import Awaitable, Callable
from typing import Any

import anyio
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from autocodabench.agents.author_tools import TOOL_PREFIX
from autocodabench.agents.conversation import prompt
from autocodabench.core.errors import ProductError, ToolRefused
from autocodabench.core.stopping import stop_all

PROGRESS_SECONDS = 1


def serve(toolboxes: dict[type, Callable[[], object]], after_cancel: Callable[[], None]) -> None:
    """Offer the tools of each class until the client leaves. Beside each class is what gives its current instance.

    A cancel stops every open run. `after_cancel` then closes them.
    """
    server = MCPServer("autocodabench", instructions=prompt("outside-agent"))
    calls = _Calls(after_cancel)
    logging.getLogger("autocodabench").addHandler(calls)
    for toolbox, instance in toolboxes.items():
        for name, method in vars(toolbox).items():
            if name.startswith(TOOL_PREFIX):
                server.add_tool(_as_tool(method, instance, calls), structured_output=False)
    server.run("stdio")


class _Calls(logging.Handler):
    """Runs one tool at a time. While it works, the client gets the latest line of the log as progress."""

    def __init__(self, after_cancel: Callable[[], None]) -> None:
        super().__init__()
        self._after_cancel = after_cancel
        self._turn = asyncio.Lock()
        self._latest = ""

    def emit(self, record: logging.LogRecord) -> None:
        self._latest = record.getMessage()

    async def run(self, work: Callable[[], str], context: Context[Any, Any]) -> str:
        async with self._turn:
            self._latest, started = "Working.", time.monotonic()
            working = asyncio.ensure_future(asyncio.to_thread(work))
            try:
                while not working.done():
                    await context.report_progress(time.monotonic() - started, message=self._latest)
                    await asyncio.wait([working], timeout=PROGRESS_SECONDS)
            except asyncio.CancelledError:
                with anyio.CancelScope(shield=True):
                    await self._stop(working)
                raise
            return working.result()

    async def _stop(self, working: "asyncio.Future[str]") -> None:
        while not working.done():  # again and again, as the tool may not have opened its run yet
            stop_all()
            await asyncio.wait([working], timeout=0.2)
        working.exception()  # nobody waits for it
        await asyncio.to_thread(self._after_cancel)


def _as_tool(
    method: Callable[..., str], instance: Callable[[], object], calls: _Calls
) -> Callable[..., Awaitable[str]]:
    @functools.wraps(method)
    async def tool(context: Context[Any, Any], **arguments: Any) -> str:
        try:
            return await calls.run(lambda: method(instance(), **arguments), context)
        except (ToolRefused, ProductError) as error:
            raise ToolError(str(error)) from None

    signature = inspect.signature(method)
    without_self = list(signature.parameters.values())[1:]
    context = inspect.Parameter("context", inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=Context)
    tool.__signature__ = signature.replace(parameters=[context, *without_self])  # type: ignore[attr-defined]
    tool.__annotations__ = method.__annotations__ | {"context": Context}
    return tool
