"""Clauses that only say again what a grouped or a temporal split is."""

import re

from autocodabench.spec.reader.reader import Reader, singular
from autocodabench.spec.reader.statements import Statement
from autocodabench.spec.reader.vocabulary import GLUE

GROUP_KEPT_WHOLE = (
    r"(?:so (?:that )?)?(?:"
    r"(?:an?|each|every|one) \w+ is (?:never|not) (?:divided|split)"
    r"|no(?:body's| one's)? \w+(?:'s)?(?: \w+)? (?:(?:is|are|appears?|occurs?|falls?|lands?|sits?) (?:on both sides"
    r"|in (?:both|two|more than one)(?: (?:sets?|splits?|parts?|train(?:ing)? and test))?)|(?:spans|straddles"
    r"|crosses) (?:the |two )?(?:splits?|sets))"
    r"|(?:(?:all )?(?:the )?\w+ (?:of|from) (?:an?|one|the same) \w+|(?:an?|each|one) \w+(?:'s \w+)?) (?:land|stay|fall"
    r"|go|are|is)e?s? (?:together|(?:entirely |wholly )?(?:in|on|to) (?:the same|one|a single) (?:set|side|split|part))"
    r"|(?:the )?test \w+ are (?:new|unseen)|whole \w+ are held out)"
)
_CLAUSE = r"[^;:()]+"
_EARLY = r"oldest|earliest|earlier|older|first|past"
_LATE = r"newest|latest|later|newer|last|(?:most )?recent|future"
_TRAINING_COMES_FIRST = rf"(?:(?:{_EARLY})\b(?:(?!test).)*train|train(?:(?!test).)*\b(?:{_EARLY})).*\b(?:{_LATE})\b"
_TEST_COMES_LAST = rf"^(?!.*(?:train|{_EARLY}))(?=.*(?:test|final)).*\b(?:{_LATE})\b"
_KEPT_TOGETHER = r"together|same (?:set|side|split|part)|\b(?:no|never)\b.*\b(?:both|two|more than one)\b"
_GROUP_WORDS = r"so|no|never|stays?|kept|falls?|lands?|appears?|together|same|both|two|one|more|than|sides?|parts?"
_TIME_WORDS = rf"{_EARLY}|{_LATE}|most|ones|so|days|dates|weeks|months|years"


def take_repeats(reader: Reader, statement: Statement) -> None:
    if group := reader.value("data.group"):
        statement.take_all(rf"`{re.escape(group)}`")
        for found in re.finditer(GROUP_KEPT_WHOLE, statement.rest, re.I):
            named = {singular(word) for word in re.findall(r"\w+", found[0]) if reader.names_a_column(word)}
            if named <= _stems(group):
                statement.blank(*found.span())
        _take_clauses(reader, statement, _KEPT_TOGETHER, _GROUP_WORDS, group)
    if time := reader.value("data.time"):
        statement.take_all(rf"`{re.escape(time)}`")
        _take_clauses(reader, statement, f"{_TRAINING_COMES_FIRST}|{_TEST_COMES_LAST}", _TIME_WORDS, time)


def _stems(column: str) -> set[str]:
    return set(map(singular, re.split(r"[\W_]+", column)))


def _take_clauses(reader: Reader, statement: Statement, meaning: str, words: str, column: str) -> None:
    """Beside its own words, such a clause may name only the rows and this column."""
    of_column = _stems(column)

    def is_known(word: str) -> bool:
        names_rows = singular(word) in reader.subject and singular(word) not in map(singular, reader.columns)
        return word in GLUE[2] or singular(word) in of_column or names_rows or bool(re.fullmatch(words, word))

    for clause in re.finditer(_CLAUSE, statement.rest.lower()):
        if re.search(meaning, clause[0]) and all(map(is_known, re.findall(r"\w+", clause[0]))):
            statement.blank(*clause.span())
