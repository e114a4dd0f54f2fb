"""Each metric of a spec as an expression that the scorer computes."""

import ast
from dataclasses import dataclass
from pathlib import PureWindowsPath

from autocodabench.compiler.facts import Facts, Parameter
from autocodabench.compiler.kinds import kind_of
from autocodabench.compiler.stopping import stop
from autocodabench.core.syntax import parse_expression, parse_module
from autocodabench.spec.known import key_and_title
from autocodabench.spec.model import Metric, Spec
from autocodabench.spec.reading import Origin
from autocodabench.spec.tasks import named_metric, rules_of

_CORRELATIONS = ("pearsonr", "spearmanr", "kendalltau")
_OFFERED = ("y_true", "y_pred", "y_score", "rows", "train")


@dataclass
class Column:
    """One metric on the leaderboard, and the expression that computes it."""

    metric: Metric
    key: str
    title: str
    code: str
    definition: str  # for the pages
    within: list[str]  # the columns within whose values it is computed, innermost first

    @property
    def higher_is_better(self) -> bool:
        return self.metric.better == "higher"

    def uses(self, name: str) -> bool:
        return any(isinstance(node, ast.Name) and node.id == name for node in ast.walk(parse_module(self.code)))


def columns_of(
    spec: Spec, facts: Facts, origin: Origin, positive: int | str | None, said: list[str], *, probabilities: bool
) -> list[Column]:
    kind = kind_of(spec.task)
    columns = []
    for position, metric in enumerate(spec.metrics):
        assert metric.key, "The spec's defaults have been filled in."
        if metric.call:
            title = key_and_title(metric.call, set())[1]
            code = definition = _without_gaps(kind.formula(metric.call, facts, positive, said), said)
        elif named := named_metric(metric.name, spec.task):
            title, code, definition = named.title, named.code, named.definition
        else:
            field = f"metrics.{position}"
            arguments = _arguments(facts.parameters[field], spec, origin, field, probabilities=probabilities)
            title, code = _as_title(metric.key), f"own_{metric.key}({arguments})"
            definition = (
                f"The function {metric.function} in the starting kit's {PureWindowsPath(str(metric.file)).name}."
            )
        within = dict.fromkeys(filter(None, map(facts.column, [kind.scored_within(spec), metric.per])))
        if metric.per:
            is_known = facts.column(metric.per) in facts.features
            title = f"{title} by {metric.per if is_known else 'group'}"[:36]
        columns.append(Column(metric, metric.key, metric.title or title, code, definition, list(within)))
    if any(metric.name == "MASE" for metric in spec.metrics) and not spec.data.season:
        said.append("MASE is scaled by the change from one step to the next, as no season is given.")
    return columns


def _as_title(key: str) -> str:
    """A very short key is an abbreviation."""
    return key.upper() if len(key) < 4 else key.replace("_", " ").capitalize()


def _without_gaps(code: str, said: list[str]) -> str:
    if not any(name in code for name in _CORRELATIONS):
        return code
    said.append("A correlation with constant predictions is undefined, and scores 0.")
    is_bare_call = isinstance(parse_expression(code), ast.Call)
    return f"numpy.nan_to_num({code}{'[0]' if is_bare_call else ''})"


def _arguments(parameters: list[Parameter], spec: Spec, origin: Origin, field: str, *, probabilities: bool) -> str:
    """Parameters are filled by name. Up to two with other names are the truth, then the predictions."""
    names = {parameter.name for parameter in parameters}
    unnamed = [*({"y_true"} - names), *([] if names & {"y_pred", "y_score"} else ["y_pred"])]
    arguments, in_order = [], True
    for parameter in parameters:
        value = parameter.name if parameter.name in _OFFERED else None
        if value is None and parameter.required and unnamed:
            value = unnamed.pop(0)
        elif value is None and parameter.required:
            fix = f"Give it a default. A metric gets only: {', '.join(_OFFERED)}."
            stop(origin, f"{field}.function", f"The metric's parameter '{parameter.name}' has no value. {fix}")
        if value == "y_score" and not probabilities:
            value = _in_place_of_scores(parameter, names, spec, origin, field)
        in_order = in_order and bool(value) and parameter.by_position
        if value:
            arguments.append(value if in_order else f"{parameter.name}={value}")
    if unnamed:
        stop(
            origin, f"{field}.function", f"The metric takes no {unnamed[0]}. Define it like: def score(y_true, y_pred)"
        )
    return ", ".join(arguments)


def _in_place_of_scores(parameter: Parameter, names: set[str], spec: Spec, origin: Origin, field: str) -> str | None:
    """Where a prediction is itself a score, the two names mean the same."""
    if spec.task in ("ranking", "custom"):
        return "y_pred"
    if parameter.required or "y_pred" not in names:
        fix = "Write output: probabilities." if rules_of(spec.task).estimator == "Classifier" else "Name it y_pred."
        stop(origin, f"{field}.function", f"The metric takes y_score, but the predictions are no probabilities. {fix}")
    return None
