"""Answers that cite the plan rightly, and would still make another competition than it describes."""

import re
from collections.abc import Iterator

from autocodabench.agents.answering.citing import letters_of
from autocodabench.agents.answering.forms import Value
from autocodabench.agents.stated import leaves_of
from autocodabench.core.text import shorten
from autocodabench.planning.unsealing import allows_unsealing, unseals
from autocodabench.spec.reader.signs import sign_of_another_kind, sign_of_lost_words
from autocodabench.spec.reading import Reading


def unfounded_unsealing(reading: Reading, values: list[Value]) -> Iterator[str]:
    """The whole sentence counts, as a quote may leave out its 'not'."""
    for each in values:
        words = letters_of(each.quote)
        sentences = [f"{prose.label} {prose.text}" for prose in reading.prose if prose.line == each.line]
        sentence = next((text for text in sentences if words in letters_of(text)), reading.quote(each.line))
        for field, value in leaves_of(each.value, each.field):
            if unseals(field, value) and not allows_unsealing(sentence, field):
                yield (
                    f'{field}: "{shorten(sentence, 80)}" does not say that participants get this. Leave it out:'
                    " submitted code could use it to pass on the test inputs."
                )


def flattenings(answered: Reading) -> Iterator[str]:
    """Tags that would become one class, or sentences that would become categories."""
    draft = answered.draft
    is_stated = re.search(rf"(?i)\b{draft.task}\b", answered.text) is not None
    advice = "If the plan does not mean that, give the verdict `ambiguous`."
    for prose in answered.prose:
        sentence = f"{prose.label} {prose.text}"
        if prose.is_note or prose.section in (5, 6, 7):
            continue
        if sign := sign_of_another_kind(sentence, draft.task, is_stated=is_stated):
            yield f"task: line {prose.line} says '{sign}', which is no plain {draft.task}. {advice}"
        if prose.section != 2 and (sign := sign_of_lost_words(sentence, draft)):
            yield f"baseline: line {prose.line} says '{sign}'. Give data.text, and the vectoriser in the call. {advice}"
