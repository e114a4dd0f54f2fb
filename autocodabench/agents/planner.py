"""The model as planner. It fills in a spec; code checks that, and writes the plan."""

from datetime import UTC, datetime
from pathlib import Path

from autocodabench.agents.conversation import Assistant, Conversation, prompt
from autocodabench.agents.faults import ModelGaveUp
from autocodabench.core.errors import ToolRefused
from autocodabench.core.findings import finding
from autocodabench.core.results import Failure
from autocodabench.core.text import one_line, shorten
from autocodabench.planning.profile import TableProfile
from autocodabench.planning.proposal import Background, Given, Planned, Proposal, Sentences, Unfounded, plan_from
from autocodabench.planning.sources import WHAT_TO_GIVE
from autocodabench.spec.model import Draft

MAX_TURNS = 5
SHOWN_CHARACTERS = 40_000  # of all the tables' profiles together


class PlannerTools:
    """What the model may call, and what came of it."""

    def __init__(self, idea: str, tables: dict[str, Path]) -> None:
        self._idea, self._tables = idea, tables
        self.planned: Planned | None = None
        self.missing = ""
        self.last_refusal = ""

    def propose(self, spec: Draft, given: list[Given], background: Background, left_out: Sentences) -> str:
        """Propose the competition. It is checked, and either accepted or refused with the reasons.

        Args:
            spec: Every decision. Leave out the keys whose default will do.
            given: The decisions that the organiser made. All others count as inferred.
            background: Sentences for the plan's seven sections.
            left_out: Each thing that the organiser asks to be built, and that the spec cannot say.
        """
        try:
            self.planned = plan_from(Proposal(spec, given, background, left_out), self._idea, self._tables)
        except Unfounded as fault:
            self.last_refusal = str(fault)
            raise ToolRefused(self.last_refusal) from None
        return "Accepted."

    def report_missing(self, what: str) -> str:
        """End without a plan, because the data is not there or the task is not one that a spec can say.

        Args:
            what: What is missing, in one or two sentences for the organiser.
        """
        self.missing = shorten(one_line(what), 600) or "The model gives no reason."
        return "Noted."


def converse_with_planner(
    assistant: Assistant, idea: str, tables: dict[str, Path], profiles: list[TableProfile]
) -> Planned:
    tools = PlannerTools(idea, tables)
    conversation = Conversation(assistant, "planner", prompt("planner"), [tools.propose, tools.report_missing])
    shown = [_shown(profile, SHOWN_CHARACTERS // len(profiles)) for profile in profiles]
    conversation.say(prompt("planner-brief", idea=idea, tables=shown, today=datetime.now(UTC).date()))
    for _ in range(MAX_TURNS):
        called_a_tool = conversation.turn()
        if tools.missing:
            cause = f"No plan was written. The model says: {tools.missing}"
            raise Failure(cause, [finding("data", cause, WHAT_TO_GIVE, "the idea")])
        if tools.planned:
            return tools.planned
        if not called_a_tool:
            conversation.say("Call propose, or report_missing.")
    why = shorten(tools.last_refusal, 2000) or "It made no valid call of its tools. Try a more capable model."
    raise ModelGaveUp(f"The model proposed no usable plan in {MAX_TURNS} turns. {why}")


def _shown(profile: TableProfile, room: int) -> str:
    """A wide table keeps its first and its last columns, as ids and targets stand there."""
    text = "\n".join(profile.describe())
    if len(text) <= room:
        return text
    start = text[: room // 2].rpartition("\n")[0]
    end = text[-room // 2 :].partition("\n")[2]
    return f"{start}\n  [more columns]\n{end}"
