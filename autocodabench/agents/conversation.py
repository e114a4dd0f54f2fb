"""A model at work: ask, run its tools, tell it what they said, and keep the transcript."""

import dataclasses
import json
import logging
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from pydantic import ValidationError
from pydantic_ai import Tool
from pydantic_ai.messages import (
    ModelMessage,
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    SystemPromptPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from autocodabench.agents.faults import ModelGaveUp, WindowFull, redacted
from autocodabench.agents.provider import OnSpent, Provider
from autocodabench.core.errors import InputError, ToolRefused
from autocodabench.core.files import append_line
from autocodabench.core.settings import settings
from autocodabench.core.text import printable, shorten

log = logging.getLogger("autocodabench")
Step = Callable[[str, Callable[[], Any]], Any]  # runs one named piece of work; in a flow, as a Prefect task
MAX_RESULT = 16_000  # characters of one tool's answer
MAX_CALLS_AT_ONCE = 50
MAX_STUCK = 6  # turns in a row that only repeat themselves or are malformed
_prompts = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("prompts")), undefined=StrictUndefined, trim_blocks=True
)


def prompt(name: str, **values: Any) -> str:
    return _prompts.get_template(f"{name}.md").render(values)


@dataclasses.dataclass
class Assistant:
    """What a role needs to talk to the model: who answers, where transcripts go, and how a step is run."""

    provider: Provider
    transcripts: Path
    step: Step


class Conversation:
    """One role's exchange with the model, which its caller drives a turn at a time."""

    # pydantic-ai's Agent steps through turns only in async code, and cannot replay our transcripts.

    def __init__(
        self,
        assistant: Assistant,
        name: str,
        instructions: str,
        tools: list[Callable[..., str]],
        *,
        replay: bool = True,
    ) -> None:
        """With `replay`, answers in an earlier transcript of this name are used again, unpaid, and their tools run
        again.
        """
        self._assistant, self._name = assistant, name
        self._tools: dict[str, Tool[None]] = {each.__name__: Tool(each, takes_ctx=False) for each in tools}
        self._file = assistant.transcripts / f"{name}.jsonl"
        self._file.parent.mkdir(exist_ok=True)
        self._earlier = responses_in(self._file) if replay and self._file.exists() else []
        self._messages: list[ModelMessage] = []
        self._pending: list[ModelRequestPart] = [SystemPromptPart(instructions)]
        self._recent: deque[str] = deque(maxlen=2 * MAX_STUCK)
        self._room = 3 * settings().context_tokens  # in characters
        self.deadline = float("inf")
        self.on_spent: OnSpent = lambda tokens, cost: None
        self.last_words = ""

    def say(self, text: str) -> None:
        self._pending.append(UserPromptPart(printable(text)))

    @property
    def full(self) -> bool:
        return self._size() > self._room

    def turn(self) -> bool:
        """One answer and its tools. False if the model called none, which is how it says that it is done."""
        response = self._ask()
        self.last_words = redacted(response.text or "")
        calls = response.tool_calls
        if len(calls) > MAX_CALLS_AT_ONCE:
            raise ModelGaveUp(f"The model made {len(calls)} tool calls at once.")
        answers = [self._call(call) for call in calls]
        self._pending = [
            ToolReturnPart(call.tool_name, answer, call.tool_call_id)
            for call, answer in zip(calls, answers, strict=True)
        ]
        self._check_progress(calls, answers)
        return bool(calls)

    def _check_progress(self, calls: list[ToolCallPart], answers: list[str]) -> None:
        # pydantic-ai's retry budget counts one tool's failures, and misses a valid call that is made over and over.
        if calls and all(answer.startswith("Malformed") for answer in answers):
            this_turn, fault = "malformed", "sent malformed tool calls"
        else:
            asked = [(call.tool_name, call.args) for call in calls]
            this_turn, fault = repr((asked, answers)), "repeated itself"
        self._recent.append(this_turn)
        if self._recent.count(this_turn) >= MAX_STUCK:
            raise ModelGaveUp(f"The model {fault} {MAX_STUCK} times.")

    def _ask(self) -> ModelResponse:
        request = ModelRequest(self._pending)
        self._pending = []
        self._messages.append(request)
        self._make_room()
        if self._earlier:
            response = self._earlier.pop(0)
        else:
            response = self._request_within_window()
            self._record(request, response)
        self._messages.append(response)
        return response

    def _request_within_window(self) -> ModelResponse:
        try:
            return self._request()
        except WindowFull:
            size = self._size()
            self._room = size * 3 // 4  # the window is smaller than the setting says
            self._make_room()
            if self._size() == size:
                raise
            return self._request()

    def _request(self) -> ModelResponse:
        definitions = [tool.tool_def for tool in self._tools.values()]
        seconds_left = self.deadline - time.monotonic()
        ask = partial(self._assistant.provider.request, self._messages, definitions, seconds_left, self.on_spent)
        response: ModelResponse = self._assistant.step(f"model: {self._name}", ask)
        return response

    def _record(self, request: ModelRequest, response: ModelResponse) -> None:
        exchange = ModelMessagesTypeAdapter.dump_python([request, response], mode="json")
        line = json.dumps({"format": 1, "messages": exchange})
        append_line(self._file, redacted(line))

    def _call(self, call: ToolCallPart) -> str:
        tool = self._tools.get(call.tool_name)
        if tool is None:
            return (
                f"Malformed call: there is no tool {shorten(call.tool_name)!r}. The tools are:"
                f" {', '.join(self._tools)}."
            )
        try:
            sent = call.args_as_dict(raise_if_invalid=True)
            arguments = tool.function_schema.validator.validate_python(sent)
        except ValidationError as error:
            return f"Malformed call: {_faults_in(error)}"
        except (ValueError, AssertionError, RecursionError):
            return "Malformed call: the arguments are not one JSON object. If they were cut off, send less at a time."
        first_argument = str(next(iter(arguments.values()), ""))
        on_one_line = " ".join(first_argument.split())
        log.info("%s: %s %s", self._name, call.tool_name, shorten(on_one_line, 70))
        work = partial(_refusable, tool.function, arguments)
        answer = self._assistant.step(f"tool: {call.tool_name}", work)
        return _without_middle(printable(answer))

    def _size(self) -> int:
        sent = [part for message in self._messages for part in message.parts]
        size = 0
        for part in [*sent, *self._pending]:
            content = getattr(part, "content", None) or getattr(part, "args", "")
            size += len(str(content))
        return size

    def _make_room(self) -> None:
        """Old tool calls and answers give way first. What they did is in the files, which can be read again."""
        if not self.full:
            return
        for message in self._messages[:-4]:
            for part in message.parts:
                if isinstance(part, ToolReturnPart) and len(str(part.content)) > 300:
                    part.content = "[left out, to save room]"
                elif isinstance(part, ToolCallPart) and len(str(part.args)) > 600:
                    part.args = {name: shorten(str(value), 100) for name, value in part.args_as_dict().items()}


def _faults_in(error: ValidationError) -> str:
    faults = []
    for each in error.errors()[:5]:
        argument = ".".join(map(str, each["loc"]))
        faults.append(f"{argument}: {each['msg']}")
    return "; ".join(faults)


def _without_middle(answer: str) -> str:
    """A long answer keeps more of its end, where a program says why it failed."""
    if len(answer) <= MAX_RESULT:
        return answer
    start = answer[: MAX_RESULT // 4]
    end = answer[-3 * MAX_RESULT // 4 :]
    return f"{start}\n[…cut…]\n{end}"


def _refusable(function: Callable[..., Any], arguments: dict[str, Any]) -> str:
    try:
        return str(function(**arguments)) or "(nothing)"
    except ToolRefused as refusal:
        return f"Refused: {refusal}"


def responses_in(file: Path) -> list[ModelResponse]:
    messages: list[ModelMessage] = []
    for number, line in enumerate(file.read_bytes().splitlines(keepends=True), 1):
        if not line.endswith(b"\n"):  # torn by a kill
            break
        try:
            messages += ModelMessagesTypeAdapter.validate_python(json.loads(line)["messages"])
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{file}, line {number}, is damaged. Restore it, or start afresh with --force.") from None
    return [each for each in messages if isinstance(each, ModelResponse)]
