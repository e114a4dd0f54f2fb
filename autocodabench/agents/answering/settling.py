"""Checking a model's answer, and making the reading that follows from it."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from autocodabench.agents.answering import phase_count
from autocodabench.agents.answering.citing import Citable, Span
from autocodabench.agents.answering.forms import Value, Verdict
from autocodabench.agents.answering.merging import ColumnsOf, Merged, refuse
from autocodabench.agents.answering.safeguards import flattenings, unfounded_unsealing
from autocodabench.agents.stated import is_within
from autocodabench.core.findings import finding
from autocodabench.core.results import Finding, Question, Quote
from autocodabench.core.text import shorten
from autocodabench.spec.reading import Claim, Origin, Prose, Reading


class Answered(NamedTuple):
    """A reading with a model's answers in it."""

    reading: Reading
    beyond: list[str]  # what no spec can say. Empty if the compiler is to build, or the organiser is to be asked.


def settle(
    reading: Reading, values: list[Value], verdicts: list[Verdict], columns: list[str], columns_of: ColumnsOf | None
) -> Answered:
    """Raises ToolRefused with what the model must mend."""
    answer = _Answer(reading, values, verdicts)
    refuse(list(answer.false_citations()))
    refuse(list(unfounded_unsealing(reading, values)))
    merged = Merged(reading, values)
    refuse([*merged.faults, *merged.misfits(), *merged.inventions(columns, columns_of), *answer.omissions()])
    answered = answer.applied(merged)
    if answered.asked:
        return Answered(answered, [])
    beyond = [_located(each) for each in answer.of_kind("beyond_spec")]
    left_open = answered.questions
    if beyond:  # the author brings the data and the metric, but is held to the phases
        left_open = [each for each in left_open if is_within(each.field, "phases")]
    else:
        refuse(list(flattenings(answered)))
    advice = "If the plan does not settle it, give the verdict `ambiguous`."
    refuse([f"{each.field}: {each.question} {each.suggestion} {advice}" for each in left_open])
    return Answered(answered, beyond)


def _located(verdict: Verdict) -> str:
    return f"Line {verdict.line}: {verdict.reason}" if verdict.line else verdict.reason


class _Answer:
    """A model's values and verdicts, beside the sentences that they are about."""

    def __init__(self, reading: Reading, values: list[Value], verdicts: list[Verdict]) -> None:
        self._reading = reading
        self._values = values
        self._verdicts = verdicts
        self._plan = Citable(reading.text, reading.prose)

    def of_kind(self, kind: str) -> list[Verdict]:
        return [each for each in self._verdicts if each.kind == kind]

    def false_citations(self) -> Iterator[str]:
        # Only a question can be about something that the plan leaves unsaid.
        located = [each for each in self._verdicts if each.line is not None or each.kind != "ambiguous"]
        citations: list[Value | Verdict] = [*self._values, *located]
        for each in citations:
            if fault := self._plan.fault_in(each.line, each.quote):
                yield f"{each.field or 'A verdict'}: {fault}"

    def omissions(self) -> Iterator[str]:
        everything: list[Value | Verdict] = [*self._values, *self._verdicts]
        fields = [each.field for each in everything if each.field]
        for each in [*self._reading.asked, *self._reading.unread]:
            if each.line and not self._is_cited(each, everything):
                yield f'Line {each.line}, "{shorten(each.quote, 200)}", has neither a value nor a verdict.'
        for each in self._reading.asked:
            if not each.line and not any(is_within(field, each.field) for field in fields):
                yield f"The question about {each.field} has neither a value nor a verdict with that field."

    def applied(self, merged: Merged) -> Reading:
        reading = self._reading
        # The task that the rules implied was only a suggestion.
        assumed = [each for each in reading.assumed if not each.startswith("Task kind")]
        return replace(
            reading,
            origin=Origin(reading.origin.file, merged.rules_lines | merged.cited),
            values=merged.values(),
            tentative=frozenset(),
            asked=tuple(self._questions()),
            unread=tuple(each for each in reading.unread if not self._sets_a_value(each)),
            prose=tuple(map(self._placed, reading.prose)),
            claims=tuple(each for each in reading.claims if not self._is_a_value(each)),
            warnings=(*filter(self._still_holds, reading.warnings), *self._not_enforced()),
            assumed=(*assumed, *self._credits(merged)),
        )

    def _placed(self, prose: Prose) -> Prose:
        """The pages state decisions from the spec alone. A rule that only people can keep must be on them."""
        sentence = Quote(line=prose.line, quote=prose.text)
        if self._sets_a_value(sentence):
            return prose._replace(for_pages=False)
        if self._is_cited(sentence, [*self.of_kind("not_enforced")]):
            return prose._replace(for_pages=True)
        return prose

    def _is_a_value(self, claim: Claim) -> bool:
        """A number that turns out to be a set's size is no count of the whole data."""
        return any((each.line, each.value) == (claim.line, claim.number) for each in self._values)

    def _still_holds(self, warning: Finding) -> bool:
        """The rules' warning about a sentence ends when the model has read that sentence."""
        read: list[Value | Verdict] = [*self._values, *self.of_kind("not_enforced")]
        about = [
            each
            for each in self._reading.unread
            if each.line == warning.line and shorten(each.quote, 300) in warning.message
        ]
        return not any(self._is_cited(each, read) for each in about)

    def _questions(self) -> Iterator[Question]:
        for each in self.of_kind("ambiguous"):
            suggestion = each.suggestion or "Say which is meant."
            yield Question(
                line=each.line, quote=each.quote, field=each.field, question=each.reason, suggestion=suggestion
            )

    def _not_enforced(self) -> Iterator[Finding]:
        for each in self.of_kind("not_enforced"):
            message = f'"{shorten(each.quote, 300)}" is not enforced. {each.reason}'
            fix = "See to it yourself."
            yield finding("plan-not-enforced", message, fix, self._reading.origin.file, each.line)

    def _credits(self, merged: Merged) -> Iterator[str]:
        """The organiser is told of everything that rests on the model's word."""
        by_line: dict[int, list[str]] = {}
        for field, line in merged.cited.items():
            shown = json.dumps(merged.leaves[field], ensure_ascii=False)
            by_line.setdefault(line, []).append(f"{field} = {shorten(shown, 200)}")
        for each_value in self._values:
            if each_value.field == phase_count.FIELD:
                by_line.setdefault(each_value.line, []).append(f"the number of phases = {merged.phases}")
        for line in sorted(by_line):
            yield f"A model read line {line} as {', '.join(by_line[line])}."
        for each in self.of_kind("harmless"):
            if any(self._is_cited(question, [each]) for question in self._reading.asked):
                yield f'A model judged "{shorten(each.quote, 80)}" on line {each.line} harmless: {each.reason}'

    def _sets_a_value(self, sentence: Quote) -> bool:
        return self._is_cited(sentence, [*self._values])

    def _is_cited(self, sentence: Quote, citations: list[Value | Verdict]) -> bool:
        span = self._span(sentence)
        return any(span.overlaps(self._span(each)) for each in citations)

    def _span(self, cited: Quote | Value | Verdict) -> Span:
        return self._plan.span_of(cited.line, cited.quote) if cited.line else Span(0, 0)
