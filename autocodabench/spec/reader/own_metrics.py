"""Section 3: metrics that are no library call, and those that are computed within each value of a column."""

import re
from typing import NamedTuple

from autocodabench.spec.expressions import CODE
from autocodabench.spec.reader.reader import SCRIPT, Reader, names_in, singular
from autocodabench.spec.reader.roles import COLUMN
from autocodabench.spec.reader.statements import Statement
from autocodabench.spec.tasks import named_metric, rules_of

_FUNCTION = r"(?:\b(?:our |own |the )*function )?`([A-Za-z_]\w*)(?:\([\w, ]*\))?`"
_OWN = (
    rf"(?:\bour own )?{_FUNCTION}(?: function)?,? (?:defined )?(?:in|from) (?:our |own |the |file )*{SCRIPT}"
    r"|`([\w/-]+\.py)::?([A-Za-z_]\w*)`"
)
_AVERAGED = r"(?:,? (?:and |then )*averaged(?: (?:over|across) (?:them|(?:the |all )?(?P<plural>\w+)))?)?"
_PER = (
    rf"\b(?:(?:separately |averaged )?(?:per|for each|within each)|averaged (?:over|across)) (?P<column>{COLUMN})"
    rf"{_AVERAGED}"
)
_UNITS = {"ranking": "quer(?:y|ies)", "forecasting": "series", "segmentation": "images?"}  # each is scored apart anyway
_SPAN_WORDS = r"\bmicro(?:[- ]averaged)?\b|\bexact(?:[- ]match| spans)?\b"


class Measure(NamedTuple):
    """The keys that tell one metric of a plan from another."""

    call: str = ""
    name: str = ""
    file: str = ""
    function: str = ""
    per: str = ""


def own_metrics_in(statement: Statement) -> list[tuple[int, Measure]]:
    return [
        (found.start(), Measure(file=found[2] or found[3], function=found[1] or found[4]))
        for found in statement.take_all(_OWN)
    ]


def named_metrics_in(reader: Reader, statement: Statement) -> list[tuple[int, Measure]]:
    """Before the library's names, which some of these contain."""
    task = reader.value("task")
    mentions = []
    for pattern in rules_of(task).metrics:
        for found in list(re.finditer(rf"(?<![\w.'-])`?(?P<name>{pattern})`?(?![\w('-])", statement.rest, re.I)):
            metric = named_metric(found["name"], task)
            statement.blank(*found.span())
            if metric and not _is_written_out(metric.title, statement):
                mentions.append((found.start(), Measure(name=metric.title)))
    if [measure.name for _, measure in mentions] == ["Span F1"]:
        statement.take_all(_SPAN_WORDS)
    if unit := _UNITS.get(task):
        each_apart = rf"(?:per|for each|within each) {unit}(?:,? (?:and |then )*averaged)?"
        statement.take_all(rf"\b(?:{each_apart}|(?:averaged|mean) (?:over|across) (?:the |all )?{unit})\b")
    return mentions


def _is_written_out(title: str, statement: Statement) -> bool:
    """As in "NDCG@5, `ndcg_score(y_true, y_score, k=5)`"."""
    name, _, cutoff = title.partition("@")
    calls = [code for code in re.findall(CODE, statement.rest) if "ndcg_score" in code]
    return name == "NDCG" and any("".join(re.findall(r"\bk ?= ?(\d+)", call)) == cutoff for call in calls)


def take_per(reader: Reader, statement: Statement) -> str:
    """The column within whose values a metric is computed, unless the kind of task does that anyway."""
    found = re.search(_PER, statement.rest, re.I)
    if not found:
        return ""
    column = names_in(found["column"])[0]
    is_mean_of_others = found["plural"] and singular(found["plural"]) not in singular(column)
    if is_mean_of_others or column in reader.targets:  # an average over the classes is another matter
        return ""
    statement.blank(*found.span())
    task = reader.value("task")
    if task == "ranking" and not reader.value("data.group"):
        reader.state("data.group", column, statement)
    is_anyway = task in _UNITS and column == reader.value("data.group")
    return "" if is_anyway else column
