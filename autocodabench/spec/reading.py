"""What a plan or a spec file was understood to say: its values, the line of each, and what is still to be asked."""

import copy
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from functools import cached_property
from typing import Any, NamedTuple

from pydantic import ValidationError

from autocodabench.core.findings import finding
from autocodabench.core.results import Finding, Question, Quote
from autocodabench.core.text import shorten
from autocodabench.spec.contradictions import faults_in_draft
from autocodabench.spec.defaults import with_defaults
from autocodabench.spec.faults import Fault, faults_in_values
from autocodabench.spec.model import Draft, Spec

Values = dict[str, Any]  # as in a spec's YAML
MAX_DROPPED = 100  # values that do not fit, before the draft is given up


class Prose(NamedTuple):
    """A sentence of a plan. The spec holds none."""

    section: int  # 1 to 7, or 8 outside them
    line: int
    label: str
    text: str
    for_pages: bool  # it sets nothing, and is meant for participants
    is_note: bool = False


class Claim(NamedTuple):
    """A count that a plan gives. It is checked against the data, so that none is a selection in disguise."""

    what: str  # rows, features, columns, classes, train rows, or the name of a test set with 'rows'
    number: int
    line: int


class Origin(NamedTuple):
    """Where each value of a spec was written, for messages."""

    file: str
    lines: dict[str, int]  # by dotted field, like `split.test` or `metrics.0.call`

    def line_of(self, field: str) -> int | None:
        """That of the field, else of something in it, else of the part that it is in."""
        inside = [line for name, line in self.lines.items() if f"{name}.".startswith(f"{field}.")]
        if field in self.lines or inside:
            return self.lines.get(field) or min(inside)
        return self.line_of(field.rpartition(".")[0]) if "." in field else None


class _Assembled(NamedTuple):
    draft: Draft
    defaults: list[str]
    faults: list[Fault]


@dataclass(frozen=True)
class Reading:
    """Made by the plan reader or from a spec file. A model's answers make a new one, with `dataclasses.replace`."""

    origin: Origin
    text: str
    values: Values
    is_plan: bool = True
    tentative: frozenset[str] = frozenset()  # fields from sentences that are in question: they are only suggestions
    asked: tuple[Question, ...] = ()  # about the text. `questions` adds those about the values.
    unread: tuple[Quote, ...] = ()
    prose: tuple[Prose, ...] = ()
    claims: tuple[Claim, ...] = ()
    warnings: tuple[Finding, ...] = ()
    assumed: tuple[str, ...] = ()  # defaults that the reader chose itself
    today: date = field(default_factory=lambda: datetime.now(UTC).date())

    @property
    def draft(self) -> Draft:
        """With its defaults, and without the values that do not fit."""
        return self._assembled.draft

    @property
    def defaults(self) -> list[str]:
        return [*self.assumed, *self._assembled.defaults]

    @cached_property
    def questions(self) -> list[Question]:
        questions = list(self.asked)
        for fault in self._assembled.faults:
            line = self.origin.line_of(fault.field)
            is_asked = any(each.field == fault.field or (line and each.line == line) for each in self.asked)
            if not is_asked:
                question = f"{fault.cause}."
                quote = self.quote(line)
                questions.append(
                    Question(line=line, quote=quote, field=fault.field, question=question, suggestion=fault.fix)
                )
        return sorted(questions, key=lambda each: each.line or 0)

    @property
    def findings(self) -> list[Finding]:
        """Each question as an error, and the warnings."""
        errors = []
        for each in self.questions:
            quoted = f'Line {each.line}, "{shorten(each.quote, 300)}": ' if each.line and self.is_plan else ""
            errors.append(finding("plan", quoted + each.question, each.suggestion, self.origin.file, each.line))
        return [*errors, *self.warnings]

    @property
    def spec(self) -> Spec:
        assert not self.questions, "A reading with questions has only a draft."
        return Spec.model_validate(self.draft.as_json())

    def quote(self, line: int | None) -> str:
        return self.text.split("\n")[line - 1].strip() if line else ""

    @cached_property
    def _assembled(self) -> _Assembled:
        values = copy.deepcopy(self.values)
        faults: list[Fault] = []
        for _ in range(MAX_DROPPED):
            try:
                given = Draft.model_validate(values)
                break
            except ValidationError as error:
                faults = faults or faults_in_values(error)
                _drop(values, error.errors()[0]["loc"])
        else:
            given = Draft()
        filled, defaults = with_defaults(given, self.today, is_plan=self.is_plan)
        # A value that was dropped would only be missed again.
        return _Assembled(filled, defaults, faults or faults_in_draft(given, filled))


def put(values: Values, field: str, value: object) -> None:
    """Set a dotted field. Numbers are positions in a list, which grows as needed."""
    keys = field.split(".")
    node: Any = values
    for key, following in zip(keys, [*keys[1:], None], strict=True):
        empty: Any = [] if following and following.isdigit() else {}
        if isinstance(node, list):
            node += [{} for _ in range(int(key) + 1 - len(node))]
        place: Any = int(key) if isinstance(node, list) else key
        if following is None:
            node[place] = value
        else:
            node = node[place] if isinstance(node, list) else node.setdefault(place, empty)


def _drop(values: Values, location: tuple[int | str, ...]) -> None:
    """Remove the value at this location, or the nearest one above it. A union's branch is no place in the values."""
    holder: Any = None
    last: Any = None
    node: Any = values
    for key in location:
        is_there = key in node if isinstance(node, dict) else isinstance(node, list) and key in range(len(node))
        if not is_there:
            break
        holder, last, node = node, key, node[key]
    if holder is not None:
        del holder[last]
