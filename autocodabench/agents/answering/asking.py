"""The conversation in which a model answers a reading's questions."""

import json
import logging
from dataclasses import replace

from autocodabench.agents.answering.forms import Value, Verdict
from autocodabench.agents.answering.merging import ColumnsOf
from autocodabench.agents.answering.phase_count import count_by_rules
from autocodabench.agents.answering.settling import Answered, settle
from autocodabench.agents.conversation import Assistant, Conversation, prompt
from autocodabench.agents.faults import ModelGaveUp
from autocodabench.agents.stated import leaves_of, stated_in
from autocodabench.spec.model import json_schema
from autocodabench.spec.reading import Reading

log = logging.getLogger("autocodabench")
MAX_TURNS = 4
MAX_COLUMNS = 500  # shown to the model


def answer_questions(
    assistant: Assistant, reading: Reading, columns: list[str], columns_of: ColumnsOf | None = None
) -> Answered:
    """`columns` is the table's header, if it is known. `columns_of` gives that of a source that the model names."""
    if not reading.is_plan or not (reading.questions or reading.unread):
        return Answered(reading, [])
    accepted: list[Answered] = []

    def answer(values: list[Value], verdicts: list[Verdict]) -> str:
        """Give your whole reading of the plan, in one call."""
        accepted.append(settle(reading, values, verdicts, columns, columns_of))
        return "Accepted."

    conversation = Conversation(assistant, "reader", prompt("reader"), [answer])
    conversation.say(_brief(reading, columns))
    try:
        for _ in range(MAX_TURNS):
            has_called = conversation.turn()
            if accepted:
                return accepted[-1]
            if not has_called:
                conversation.say("Only a call of `answer` counts. What the plan leaves unclear is `ambiguous`.")
    except ModelGaveUp as error:
        log.warning("%s", error)
    notice = "The model gave no usable answer, so only the rules read the plan."
    return Answered(replace(reading, assumed=(*reading.assumed, notice)), [])


def _brief(reading: Reading, columns: list[str]) -> str:
    stated = {field: value for field, value in stated_in(reading).items() if value != {}}
    suggested = {field: value for field, value in leaves_of(reading.values) if field not in stated and value != {}}
    return prompt(
        "reader-brief",
        lines=[(number, line) for number, line in enumerate(reading.text.split("\n"), 1) if line.strip()],
        today=reading.today,
        columns=_as_json(columns[:MAX_COLUMNS]) if columns else "",
        schema=_as_json(json_schema()),
        stated=_as_json(stated),
        phase_count=count_by_rules(reading),
        suggested=_as_json(suggested),
        questions=reading.questions,
        unread=reading.unread,
    )


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
