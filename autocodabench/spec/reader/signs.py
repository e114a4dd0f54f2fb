"""Signs, anywhere in a plan, that a plain table with one label would be the wrong competition."""

import re

from autocodabench.spec.model import Draft
from autocodabench.spec.reader.fields import BACKGROUND
from autocodabench.spec.reader.forms import inputs_of
from autocodabench.spec.reader.reader import Reader
from autocodabench.spec.reader.statements import Statement
from autocodabench.spec.reader.vocabulary import VECTORISER_WORDS

_SURE = (
    r"multi[- ]?label|learning[- ]to[- ]rank"
    r"|(?:several|multiple|one or more|zero or more|any number of|more than one) (?:tags?|labels?|genres?)"
    r"|(?:tags|labels),? (?:are )?(?:separated|joined)|\w+-separated (?:tags|labels)|all (?:\w+ ){0,2}that apply"
    r"|belongs? to (?:several|multiple|more than one|one or more|two or \w+)"
)
# A plan that calls its task regression may still speak of a forecast.
_LIKELY = r"forecast\w*|time[- ]series|ndcg\w*|hamming[ _]loss|search ranking|tagging"
_DENIED = r"(?i)(?:\b(?:not|no|never|without|rather than|instead of|unlike)|n't) (?:[\w-]+ ){0,2}$"


def sign_of_another_kind(text: str, task: str | None, *, is_stated: bool) -> str | None:
    """`is_stated` says that the organiser calls the task so."""
    if task not in ("classification", "regression"):
        return None
    return _affirmed(_SURE if is_stated else f"{_SURE}|{_LIKELY}", text)


def sign_of_lost_words(text: str, draft: Draft) -> str | None:
    """The words for a vectoriser, if the spec's baseline would take each sentence for a category."""
    baseline = draft.baseline
    reads_words = draft.data.text or (baseline and (baseline.file or "Vectorizer(" in (baseline.call or "")))
    return None if reads_words else _affirmed(VECTORISER_WORDS, text)


def _affirmed(words: str, text: str) -> str | None:
    for found in re.finditer(rf"\b(?:{words})\b", text, re.I):
        if not re.search(_DENIED, text[max(0, found.start() - 80) : found.start()]):
            return found[0]
    return None


def ask_about_kind(reader: Reader, heading: Statement, *, is_stated: bool) -> None:
    task = reader.value("task")
    for statement in [heading, *reader.statements]:
        if statement.field == "note" or statement.section in (5, 6, 7):
            continue
        if sign := sign_of_another_kind(statement.quoted, task, is_stated=is_stated):
            fix = "State the kind in section 1, such as multi-label classification, ranking or forecasting."
            reader.ask(statement, f"'{sign}' may ask for another task than plain {task}.", fix, "task")
            reader.stated["task"].by.contradicted |= is_stated


def ask_about_vectorisers(reader: Reader, draft: Draft) -> None:
    """One that is named apart from the baseline's estimator would be left out."""
    if draft.baseline and draft.baseline.file:
        return
    # Several columns may be weights that were computed before. One cannot.
    has_one_input = len(inputs_of(reader, draft)) == 1
    for statement in reader.statements:
        describes = statement.field in ("note", "source", *BACKGROUND) or statement.section > 4
        is_read = any(field.startswith(("baseline", "trivial")) for field in statement.fields)
        unread = " ".join([statement.rest, *statement.asides])
        sign = None if describes else _affirmed(VECTORISER_WORDS, unread)
        if is_read or has_one_input:
            sign = sign or sign_of_lost_words(statement.text, draft)
        if sign:
            fix = "Name it in one sentence with its estimator, like: TF-IDF followed by `LogisticRegression()`."
            reader.ask(statement, f"'{sign}' is not read as a part of the baseline.", fix, "baseline")
