"""The details that a spec leaves open and that depend on the data. Each choice is reported as a default."""

import re
from dataclasses import dataclass

from autocodabench.compiler.baselines import Solution, solutions_of
from autocodabench.compiler.facts import Facts
from autocodabench.compiler.formulas import Column, columns_of
from autocodabench.compiler.outputs import has_ids, wants_probabilities
from autocodabench.compiler.stopping import stop
from autocodabench.core.text import listing
from autocodabench.spec.known import AVERAGED
from autocodabench.spec.model import Spec
from autocodabench.spec.reading import Origin


@dataclass
class Choices:
    """All that the bundle's templates need, beyond the spec and the facts of its data."""

    columns: list[Column]
    probabilities: bool
    positive: int | str | None
    solutions: dict[str, Solution]
    needs_rows: bool  # whether the scorer reads the test rows
    needs_train: bool
    defaults: list[str]

    @property
    def has_own_rows(self) -> bool:
        """Whether the organiser's code gets rows."""
        return any(each.metric.file and (each.uses("rows") or each.uses("train")) for each in self.columns)


def choose(spec: Spec, facts: Facts, origin: Origin) -> Choices:
    said: list[str] = []
    probabilities = wants_probabilities(spec, facts)
    if probabilities and spec.output == "labels":
        stop(origin, "output", "A metric takes y_score, but the output is a label. Make the two agree.")
    if probabilities and 0 in facts.counts[0]:
        absent = facts.classes[facts.counts[0].index(0)]
        cause = f"The class '{absent}' is not in the training set, so it can get no probability."
        stop(origin, "split", f"{cause} Change the split.")
    if probabilities and spec.output is None:
        said.append(f"Output: one probability for each {'tag' if facts.tags else 'class'}, as the metric needs them.")
    if has_ids(spec) and not spec.ids:
        said.append(
            "Predictions without ids are accepted too, so those for one phase may be scored in the other. To refuse"
            " them, set ids to true."
        )
    positive = _positive(spec, facts, origin, probabilities, said)
    columns = columns_of(spec, facts, origin, positive, said, probabilities=probabilities)
    solutions = solutions_of(spec, facts, origin, said, probabilities=probabilities)
    shows_past = spec.task == "forecasting"  # in its detailed results
    needs_train = shows_past or any(column.uses("train") for column in columns)
    needs_rows = needs_train or any(column.within or column.uses("rows") for column in columns)
    return Choices(columns, probabilities, positive, solutions, needs_rows, needs_train, said)


def _positive(spec: Spec, facts: Facts, origin: Origin, probabilities: bool, said: list[str]) -> int | str | None:
    if len(facts.classes) != 2 and spec.data.positive:
        cause = f"A positive class needs two classes, but the target has {len(facts.classes)}."
        stop(origin, "data.positive", f"{cause} Remove the positive class, or correct the target.")
    if len(facts.classes) != 2:
        return None
    by_name: dict[str, int | str] = {}
    for position, meaning in enumerate(facts.meanings[:2]):
        by_name[meaning.casefold()] = facts.classes[position]
    for label in facts.classes:
        by_name[str(label).casefold()] = label
    code = " ".join(metric.call or "" for metric in spec.metrics)
    stated = spec.data.positive or next(iter(re.findall(r"pos_label='?([^',)]+)", code)), None)
    if stated and stated.casefold() not in by_name:
        message = f"The positive class '{stated}' is not in the data. Its classes are: {listing(facts.classes)}."
        stop(origin, "data.positive", message)
    if stated:
        return by_name[stated.casefold()]
    usual = [by_name[word] for word in ("1", "yes", "true", "positive") if word in by_name]
    positive = usual[0] if usual else facts.classes[1]
    scores_one_class = any(name in code for name in AVERAGED) and "average=" not in code
    if positive != 1 and (probabilities or scores_one_class):
        said.append(f"Positive class: {positive}.")
    return positive
