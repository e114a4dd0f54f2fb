"""What the section readers share: the statements, the values that they have stated, and the questions."""

import re
from typing import Any, NamedTuple

from pydantic import ValidationError

from autocodabench.core.results import Question
from autocodabench.spec.model import Data
from autocodabench.spec.reader.statements import Statement
from autocodabench.spec.reading import Claim

_WORDS = "zero one two three four five six seven eight nine ten eleven twelve"
_COUNTS = {word: number for number, word in enumerate(_WORDS.split())}
_COUNTS |= {"fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60}
COUNT = rf"(?:\d{{1,3}}(?:[, ]\d{{3}})+(?!\d)|\d{{1,12}}|\b(?:{'|'.join(_COUNTS)})\b)"
NOT = r"\b(?:no|not|non|without|never|un|do not|don't)[- ]?(?:be |a |any )?"
NAME = r"""(?:`([^`()]+(?:\s\([^`()]*\))?)`|"([^"]+)"|(?<!\w)'([^']+)')"""
NAMES = rf"{NAME}(?:(?:,? and |,? or |, ?| ?& ?){NAME})*"
SCRIPT = r"`?(?<![\w./-])(\w[\w/-]*\.py)\b`?"


class Stated(NamedTuple):
    """A value, and the first statement that gave it."""

    value: Any
    by: Statement


def count(text: str) -> int:
    return _COUNTS[text.lower()] if text.isalpha() else int(re.sub(r"\D", "", text))


def singular(noun: str) -> str:
    """A stem that a noun shares with its plural."""
    return re.sub(r"(?:ies|y|ves|fe?|es?|s)$", "", noun.lower())


def group_of(found: re.Match[str]) -> str:
    """The one of its alternative groups that matched."""
    return next(filter(None, found.groups()), "").strip()


def names_in(text: str) -> list[str]:
    return [group_of(found) for found in re.finditer(NAME, text)]


class Reader:
    """Collects values by their dotted field in the spec."""

    def __init__(self, statements: list[Statement]) -> None:
        self.statements = statements
        self.stated: dict[str, Stated] = {}
        self.questions: dict[Statement, Question] = {}
        self.claims: list[Claim] = []
        self.assumed: list[str] = []
        self.phase_count = 2
        self.columns: list[str] = []  # of the table, once the plan has named one that can be read
        self.subject: set[str] = set()
        self.forms: dict[str, Statement] = {}  # such as 'text' or 'images', and the statement that says so

    @property
    def data(self) -> Data:
        """As far as it is read. Empty while a value does not fit, which is a question of its own."""
        values = {field[5:]: each.value for field, each in self.stated.items() if field.startswith("data.")}
        try:
            return Data.model_validate(values)
        except ValidationError:
            return Data()

    @property
    def targets(self) -> list[str]:
        target = self.value("data.target") or []
        return list(map(str, target)) if isinstance(target, list) else [str(target)]

    @property
    def has_own_split(self) -> bool:
        return "data.train" in self.stated or "data.prepare" in self.stated

    def names_a_column(self, noun: str) -> bool:
        """As 'patients' does `patient_id`. The id and the target do not count: they cannot group the rows."""
        others = set(self.columns) - {self.value("data.id"), *self.targets}
        return any(singular(noun) in map(singular, re.split(r"[\W_]+", column)) for column in others)

    def of(self, *fields: str | None, section: int | None = None) -> list[Statement]:
        """The statements with one of these fields. None stands for unlabelled prose, in `section` only."""
        return [each for each in self.statements if each.field in fields and (each.field or each.section == section)]

    def value(self, field: str) -> Any:
        return self.stated[field].value if field in self.stated else None

    def state(self, field: str, value: object, statement: Statement) -> None:
        statement.fields.append(field)
        earlier = self.stated.setdefault(field, Stated(value, statement))
        if earlier.value != value:
            earlier.by.contradicted = True
            question = f"It gives {field} as {value}, but line {earlier.by.line} gives {earlier.value}."
            self.ask(statement, question, "Keep one of them.", field)

    def add(self, field: str, names: list[str], statement: Statement) -> None:
        """To a list, which several statements may fill."""
        if names:
            statement.fields.append(field)
            known = self.stated.setdefault(field, Stated([], statement)).value
            known += [name for name in dict.fromkeys(names) if name not in known]

    def claim(self, what: str, number: str, statement: Statement) -> None:
        self.claims.append(Claim(what, count(number), statement.line))

    def phrase(self, statement: Statement, pattern: str, field: str, value: object = None) -> bool:
        """If the statement has this phrase, it states the value. Without one, that is the phrase's group."""
        found = statement.take_all(pattern)
        for each in found:
            self.state(field, group_of(each) if value is None else value, statement)
        return bool(found)

    def ask(self, statement: Statement, question: str, suggestion: str, field: str = "") -> None:
        """One question for each statement is enough."""
        field = field or next(iter(statement.fields), "")
        asked = Question(
            line=statement.line, quote=statement.quoted, field=field, question=question, suggestion=suggestion
        )
        self.questions.setdefault(statement, asked)
