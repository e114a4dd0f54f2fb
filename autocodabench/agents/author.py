"""The model as author of a bundle. It has no tool that zips: the flow decides that, from its own proofs."""

from autocodabench.agents.author_tools import AuthorTools
from autocodabench.agents.conversation import Assistant, Conversation, prompt
from autocodabench.proof.solution_per_task import give_each_task_its_solution
from autocodabench.repair.probe import Probe

REMINDERS = 2
_SHOWN = (".yaml", "ingestion.py", "score.py", "details.py", "program/metrics.py", "kit/make_predictions.py")


def brief(tools: AuthorTools) -> str:
    copy = tools.bench.copy
    answers = Probe(tools.bench.sandbox, copy.folder.scratch).ask(copy.image.id)
    return prompt(
        "author-brief",
        plan=tools.plan_text,
        stated=tools.stated.as_text(),
        run=tools.autocodabench_current_run(),
        packages=answers.as_text(copy.image.name)[:6000],
        example={name: text.decode() for name, text in tools.example.items() if name.endswith(_SHOWN)},
    )


def converse_with_author(assistant: Assistant, tools: AuthorTools) -> None:
    conversation = Conversation(assistant, "author", prompt("author"), tools.offered())
    conversation.say(brief(tools))
    _talk_until_done(conversation, tools)
    give_each_task_its_solution(tools.bench.copy)  # the flow proves what was edited after the author's last run


def _talk_until_done(conversation: Conversation, tools: AuthorTools) -> None:
    for _ in range(1 + REMINDERS):
        while conversation.turn():
            pass
        unproven = tools.bench.unproven()
        loops = [tools.bench.loops[kind] for kind in unproven]
        is_done = all(loop.passed for loop in loops)  # what passed before a last small edit is renewed by the flow
        is_out_of_attempts = any(loop.left == 0 for loop in loops)
        if is_done or is_out_of_attempts:
            return
        conversation.say(
            f"You are not done: these have not passed: {', '.join(unproven)}. Go on, or say what makes it impossible."
        )
