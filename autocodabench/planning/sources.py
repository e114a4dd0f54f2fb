"""Whether the data that a model names is data that the organiser has, or asked for."""

import re
from collections.abc import Iterator
from pathlib import Path

from autocodabench.compiler.table.names import folded
from autocodabench.core.errors import InputError
from autocodabench.core.text import did_you_mean, listing
from autocodabench.planning.profile import TableProfile, profile_table
from autocodabench.spec.model import Draft, Spec
from autocodabench.spec.tasks import rules_of

WHAT_TO_GIVE = (
    "Give the table with --data, or name a scikit-learn data set in the idea, such as load_wine, or ask for synthetic"
    " data. No data is ever invented."
)
_BUNDLED = ("load_iris", "load_wine", "load_digits", "load_diabetes", "load_breast_cancer")
_GENERATOR = re.compile(r"make_(classification|regression|blobs|moons|circles|friedman[123]|gaussian_quantiles)")
_SYNTHETIC = (
    r"\b(synthetic(ally)?|simulated|artificial|generated)( [\w-]+){0,3}?"
    r" (data ?sets?|data|points|samples|rows|problem)\b"
    r"|\bdata (is|are|will be|should be|can be) (synthetic|simulated|artificial)"
)
_LIBRARY = r"(scikit[- ]learn|sklearn)"
_NEGATION = r"(\b(no|not|never|without|instead of|rather than|unlike|avoid)\b|n['’]t\b)((?!\. )[^,;:!?])*$"


def faults_in_source(spec: Spec, idea: str, tables: dict[str, Path]) -> list[str]:
    if call := spec.data.call:
        function = call.partition("(")[0].rpartition(".")[2]
        return [] if _asks_for(idea, function) else [f"The idea neither names nor asks for {function}."]
    names = list(spec.data.tables.values())
    if absent := [name for name in names if name not in tables]:
        there = f"--data holds {listing(tables, 20)}" if tables else "no --data was given"
        return [f"There is no table {listing(absent)}: {there}."]
    if len(set(names)) < len(names):
        return ["One table is named for two sets, which would publish the labels."]
    try:
        profiles = [profile_table(name, tables[name], spec.data) for name in names]
    except InputError as error:
        return [str(error)]
    return [fault for profile in profiles for fault in _faults_in_columns(spec, profile)]


def unseen_files(draft: Draft) -> Iterator[str]:
    """The model is shown only tables, so it cannot know that another file is there, or what it does."""
    fields = [f"data.{key}" for key in ("prepare", "root") if getattr(draft.data, key)]
    for field in [*fields, *(f"{part}.file" for part in draft.own_code)]:
        yield f"{field}: `plan` works from tables only. Leave it out, and say in left_out what the organiser must add."


def _asks_for(idea: str, function: str) -> bool:
    mentions = [rf"\b{function}\b"]
    if function in _BUNDLED:  # the word 'wine' alone may mean any data on wine, so it must be the library's
        name = function.removeprefix("load_").replace("_", "[ _-]")
        mentions.append(rf"{_LIBRARY}(['’]s)?( [\w-]+){{0,2}} {name}\b")
        mentions.append(rf"\b{name}( [\w-]+){{0,3}} (\(|(from|in|of|ships with|comes with|bundled with) ){_LIBRARY}")
    if _GENERATOR.fullmatch(function):
        mentions.append(_SYNTHETIC)
    words = folded(idea)
    for found in re.finditer("|".join(mentions), words):
        before = words[max(0, found.start() - 60) : found.start()]
        if not re.search(_NEGATION, before):
            return True
    return False


def _faults_in_columns(spec: Spec, table: TableProfile) -> Iterator[str]:
    data = spec.data
    columns = {column.name: column for column in table.columns}
    single = [*data.targets, data.id, data.group, data.time, spec.split.stratify_by]
    single += [metric.per for metric in spec.metrics]
    for name in dict.fromkeys([*single, *data.inputs, *data.hidden, *data.categorical, *data.text, *data.files]):
        if name and name not in columns:
            fix = did_you_mean(name, columns, f"Its columns are: {listing(columns, 30)}.")
            yield f"{table.name} has no column '{name}'. {fix}"
    for target in filter(None, map(columns.get, data.targets)):
        if rules_of(spec.task).estimator == "Regressor" and not target.is_numeric:
            yield f"The target '{target.name}' holds {target.kind}, so this is no {spec.task}."
        if data.positive and target.values and not target.is_numeric and data.positive not in target.values:
            yield f"The target has no class '{data.positive}'. It has: {listing(target.values)}."
