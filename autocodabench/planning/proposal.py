"""What a model proposes, and the checks that stand between it and a plan."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from autocodabench.compiler.table.table import Table
from autocodabench.core.results import Basis, Failure
from autocodabench.core.text import did_you_mean, shorten
from autocodabench.planning.citations import holds_quote, invented_citations
from autocodabench.planning.decisions import decision_holding, decisions_of
from autocodabench.planning.plan_text import read_back, write_plan
from autocodabench.planning.sources import WHAT_TO_GIVE, faults_in_source, unseen_files
from autocodabench.planning.unsealing import allows_unsealing, unseals
from autocodabench.spec.model import Data, Draft
from autocodabench.spec.reader.signs import sign_of_another_kind, sign_of_lost_words
from autocodabench.spec.reading import Reading
from autocodabench.spec.spec_file import as_yaml, read_spec

Sentences = Annotated[list[Annotated[str, Field(max_length=600)]], Field(max_length=12)]


class Given(BaseModel):
    """A decision that the organiser made."""

    field: Annotated[str, Field(description="Dotted, such as data.target, split.test, metrics.0 or phases.1.end.")]
    quote: Annotated[str, Field(max_length=400, description="The organiser's words that make it, copied exactly.")]


class Background(BaseModel):
    """Sentences for each section of the plan. They explain, and decide nothing."""

    model_config = ConfigDict(extra="forbid")

    task: Sentences = []
    data: Sentences = []
    metric: Sentences = []
    baseline: Sentences = []
    rules: Sentences = []
    ethics: Sentences = []
    schedule: Sentences = []

    def by_section(self) -> dict[int, list[str]]:
        return dict(enumerate(self.model_dump().values(), 1))


@dataclass(frozen=True)
class Proposal:
    """A model's answer, not checked yet."""

    draft: Draft
    given: list[Given]
    background: Background
    left_out: list[str]  # what the organiser asks for, and no spec can say


@dataclass(frozen=True)
class Planned:
    """A plan that reads back to its spec."""

    reading: Reading  # of the plan, whose text it holds
    decisions: list[Basis]
    defaults: list[str]
    left_out: list[str]


class Unfounded(Exception):
    """A proposal is refused. The text lists why, for the model and for the organiser."""


def plan_from(proposal: Proposal, idea: str, tables: dict[str, Path]) -> Planned:
    reading = read_spec(as_yaml(proposal.draft.as_json()), "spec.yaml")
    faults = [f"{each.field}: {each.question} {each.suggestion}" for each in reading.questions]
    faults += unseen_files(proposal.draft)
    if not faults and (missing := faults_in_source(reading.spec, idea, tables)):
        faults += [*missing, WHAT_TO_GIVE]
    faults += _faults_in_quotes(proposal, idea)
    faults += _faults_in_citations(proposal, idea)
    faults += _faults_in_meaning(proposal, idea)
    if faults:
        raise Unfounded(" ".join(faults))
    spec = reading.spec
    quotes = _quotes_by_decision(proposal)
    header = Table(tables[spec.data.file], spec.data).header if spec.data.file else []

    def columns_of(data: Data) -> list[str]:
        return header if data.file == spec.data.file else []

    try:
        text = write_plan(spec, quotes, proposal.background.by_section(), columns_of)
    except Failure as failure:
        raise Unfounded(str(failure)) from None
    decisions = [
        Basis(field=field, basis="given" if field in quotes else "inferred", quote=quotes.get(field))
        for field in decisions_of(spec)
    ]
    return Planned(read_back(text, columns_of), decisions, reading.defaults, proposal.left_out)


def _quotes_by_decision(proposal: Proposal) -> dict[str, str]:
    quotes = {decision_holding(each.field): each.quote for each in proposal.given}
    # The plan has dates in place of a length. An end is given only if both the start and the length are.
    for field, quote in list(quotes.items()):
        phase, _, key = field.rpartition(".")
        if key == "days" and f"{phase}.start" in quotes:
            quotes.setdefault(f"{phase}.end", quote)
    return quotes


def _faults_in_quotes(proposal: Proposal, idea: str) -> Iterator[str]:
    # With the keys that the model set to their usual value, which the spec itself leaves out.
    made = {*decisions_of(proposal.draft), *_keys_set_in(proposal.draft)}
    for each in proposal.given:
        if decision_holding(each.field) not in made:
            fix = did_you_mean(each.field, sorted(made), "Name one key that you set, such as split.test.")
            yield f"given: {shorten(each.field, 60)} is not a single decision of your spec. {fix}"
        elif not holds_quote(idea, each.quote):
            yield f'given: "{shorten(each.quote)}" is not in the idea. Copy its words, or leave {each.field} inferred.'


def _faults_in_meaning(proposal: Proposal, idea: str) -> Iterator[str]:
    """A long idea may speak of other work too, so a decision that is quoted is judged by its quote alone."""
    draft, quotes = proposal.draft, _quotes_by_decision(proposal)
    about_task = quotes.get("task", idea)
    is_stated = str(draft.task) in about_task.lower()
    if sign := sign_of_another_kind(about_task, draft.task, is_stated=is_stated):
        yield f"task: the idea says '{sign}', which is no plain {draft.task}. Choose that kind, or quote the task."
    if sign := sign_of_lost_words(quotes.get("baseline", idea), draft):
        yield f"baseline: the idea says '{sign}'. Give data.text, and the vectoriser in the call."
    for position, phase in enumerate(draft.phases):
        for key, value in phase:
            field = f"phases.{position}.{key}"
            if unseals(field, value) and not allows_unsealing(quotes.get(field, ""), field):
                yield f"{field}: leave it out, unless you quote words that say that participants get this."


def _keys_set_in(draft: Draft) -> Iterator[str]:
    parts = {"": draft, "platform.": draft.platform}
    parts |= {f"phases.{position}.": phase for position, phase in enumerate(draft.phases)}
    for prefix, part in parts.items():
        yield from (prefix + key for key in part.model_fields_set if isinstance(getattr(part, key), str | bool))


def _faults_in_citations(proposal: Proposal, idea: str) -> Iterator[str]:
    # Not the data's keys and the calls, which are checked in their own ways and look like addresses.
    described = proposal.draft.model_dump(include={"title", "description", "contact", "phases", "platform"})
    for text in _texts_in([described, proposal.background.model_dump(), proposal.left_out]):
        for citation in invented_citations(text, idea):
            yield f'"{shorten(citation)}" is not in the idea. No link, address or reference may be added to it.'


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(each)
