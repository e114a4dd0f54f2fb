"""One request to a model: limits first, then back-off on a busy server, and a clear error for all else."""

import asyncio
import logging
import os
import threading
from collections.abc import Callable
from pathlib import Path

from pydantic_ai.direct import model_request
from pydantic_ai.exceptions import AgentRunError, ModelAPIError, ModelConnectionError, UserError
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import Model, ModelRequestParameters, infer_model
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from autocodabench.agents.faults import CutOff, WindowFull, explained, fault_in, may_pass
from autocodabench.agents.spending import Meter
from autocodabench.core.errors import InputError, MachineError, Stopped
from autocodabench.core.results import Usage
from autocodabench.core.settings import settings

log = logging.getLogger("autocodabench")
BACK_OFF = (0.25, 0.5, 1, 2, 4, 8, 16, 32, 60)  # seconds
LONGEST_WAIT = 300  # seconds, whatever the server asks for
OnSpent = Callable[[int, float | None], None]  # takes the tokens and the cost of one answer


class OutOfTime(Exception):
    """The caller's deadline passed while the model was answering."""


def load_model(name: str) -> Model:
    provider, _, rest = name.partition(":")
    if not rest:
        raise InputError(
            f"The model {name!r} is not spelled provider:name, such as anthropic:claude-sonnet-5-5 or ollama:qwen3."
        )
    if provider == "openai" and "api.openai.com" not in os.environ.get("OPENAI_BASE_URL", "api.openai.com"):
        name = f"openai-chat:{rest}"  # compatible servers have Chat Completions, and seldom the Responses API
    try:
        return infer_model(name)
    except ImportError as error:  # its text names the extra to install
        raise MachineError(f"The model {name} needs a library. {error}") from None
    except (UserError, ValueError) as error:
        message = f"The model {name} cannot be used: {str(error).partition(' or pass')[0]}"
        if "environment variable" in str(error):
            raise MachineError(message) from None
        raise InputError(message) from None


class Provider:
    """The model of one run."""

    def __init__(self, name: str, usage_file: Path, stop: threading.Event) -> None:
        load_model(name)
        self.name = name
        self.meter = Meter(name, usage_file)
        self._stop = stop
        if name.startswith("ollama:"):
            log.warning(
                "Ollama's default context window is small, and it drops what does not fit without a word. Start it with"
                " OLLAMA_CONTEXT_LENGTH=32768 or more, and set AUTOCODABENCH_CONTEXT_TOKENS (%s) below that.",
                f"{settings().context_tokens:,}",
            )

    @property
    def usage(self) -> Usage:
        return self.meter.usage

    def request(
        self, messages: list[ModelMessage], tools: list[ToolDefinition], seconds: float, on_spent: OnSpent
    ) -> ModelResponse:
        with self.meter.allowing_one():
            try:
                response = asyncio.run(self._within(seconds, messages, tools))
            except (AgentRunError, UserError, ValueError) as error:
                raise self._noted(explained(error, self.name)) from None
            on_spent(*self.meter.count(response))
        if fault := fault_in(response, self.name):
            raise self._noted(fault)
        return response

    def _noted(self, fault: Exception) -> Exception:
        if isinstance(fault, CutOff | WindowFull):
            self.meter.blame_a_setting()
        return fault

    async def _within(self, seconds: float, messages: list[ModelMessage], tools: list[ToolDefinition]) -> ModelResponse:
        asking = asyncio.ensure_future(self._patiently(messages, tools))
        loop = asyncio.get_running_loop()
        deadline = loop.time() + seconds
        while True:
            await asyncio.wait([asking], timeout=0.2)
            if asking.done():
                return asking.result()
            if self._stop.is_set():
                raise Stopped("The run was cancelled.")
            if loop.time() > deadline:
                raise OutOfTime

    async def _patiently(self, messages: list[ModelMessage], tools: list[ToolDefinition]) -> ModelResponse:
        # The clients' own retries log no wait for the user, and cannot tell a busy server from a spent quota.
        chosen = ModelSettings(max_tokens=settings().output_tokens, cache=True, max_retries=0)
        parameters = ModelRequestParameters(function_tools=tools)
        waits = list(BACK_OFF)
        while True:
            try:
                async with load_model(self.name) as model:
                    return await model_request(
                        model, messages, model_settings=chosen, model_request_parameters=parameters
                    )
            except ModelAPIError as error:
                if not waits or not self._may_recover(error, waits[0]):
                    raise
                wait = min(max(waits.pop(0), error.retry_after or 0), LONGEST_WAIT)
                status = getattr(error, "status_code", "no answer")
                log.info("The model's server is busy (%s). Trying again in %g s.", status, wait)
                await asyncio.sleep(wait)

    def _may_recover(self, error: ModelAPIError, next_wait: float) -> bool:
        if isinstance(error, ModelConnectionError) and not self.usage.requests:
            return next_wait <= 1  # a server that has never answered is probably not there
        return may_pass(error)
