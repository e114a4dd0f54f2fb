"""The two solutions of a bundle. A call is put behind whatever it needs to read the data."""

import re
from dataclasses import dataclass
from typing import Literal

from autocodabench.compiler.facts import Facts
from autocodabench.compiler.kinds import kind_of
from autocodabench.compiler.stopping import stop
from autocodabench.compiler.table.columns import MAX_CATEGORIES
from autocodabench.core.text import listing
from autocodabench.spec.model import Baseline, Preparation, Spec
from autocodabench.spec.reading import Origin

_STOCHASTIC = (
    r"Forest|Tree|Boost|MLP|SGD|Bagging|KMeans|Perceptron|LinearSV|Nystroem|RBFSampler|probability=True|saga?'"
    r"|'stratified'|'uniform'"
)
_FILLERS = {"zero": "strategy='constant', fill_value=0"}
_SCALER = "sklearn.preprocessing.StandardScaler()"
_TF_IDF = "sklearn.feature_extraction.text.TfidfVectorizer"
_OWN_FILE = "Give a baseline file with a class Model"
MAX_WORDS = 2000  # of each text column beside other inputs, as these become a dense matrix
Takes = Literal["table", "strings", "text files", "pixels", "few pixels"]


@dataclass
class Solution:
    """It has an `estimator`, or is `named` in its kind's template, or else is the organiser's own file."""

    estimator: str | None = None
    named: str | None = None
    takes: Takes = "table"  # what the estimator is given
    column: str | None = None  # the one that it reads, unless it takes the table
    left_out: str | None = None  # a column of the table that it is not given
    dates: str | None = None  # a column that it is given as a count of days

    @property
    def needs_seed(self) -> bool:
        return bool(re.search(_STOCHASTIC, self.estimator or "")) and "random_state" not in str(self.estimator)


def solutions_of(
    spec: Spec, facts: Facts, origin: Origin, said: list[str], *, probabilities: bool
) -> dict[str, Solution]:
    """By name: "baseline", then "trivial" unless the kind has none."""
    usual = kind_of(spec.task).baselines(spec, probabilities=probabilities)
    solutions = {}
    for field, stated, default in (("baseline", spec.baseline, usual.modest), ("trivial", spec.trivial, usual.trivial)):
        if chosen := stated or default:
            solutions[field] = solution = _solution(chosen, spec, facts, origin, field, said, is_default=not stated)
            if solution.needs_seed:
                said.append(f"The {field} solution names no seed: NumPy's is set to 0.")
    return solutions


def _solution(
    baseline: Baseline, spec: Spec, facts: Facts, origin: Origin, field: str, said: list[str], *, is_default: bool
) -> Solution:
    call = baseline.call
    is_dummy = re.match(r"[\w.]*Dummy", call or "")
    solution = (
        Solution(call, baseline.name)
        if is_dummy or not call
        else _inputs_for(call, spec, facts, origin, field, is_default)
    )
    if call and is_default and not is_dummy and solution.takes not in ("strings", "text files"):
        call = _chain([_SCALER, call])
    if is_default:
        said.append(f"{'Modest' if field == 'baseline' else 'Trivial'} baseline: {call or baseline.name}.")
    if solution.named == "brightness" and any(each.holds != "images" for each in facts.files.values()):
        stop(origin, field, f"The baseline cannot read files that are not images. {_OWN_FILE}.")
    if call and not is_dummy:
        call = kind_of(spec.task).estimator(call, facts, said)
        solution.estimator = _prepared(call, solution, spec.preparation, facts, said)
    return solution


def _inputs_for(call: str, spec: Spec, facts: Facts, origin: Origin, field: str, is_default: bool) -> Solution:
    table = facts.table
    if table is None or re.search(r"ColumnTransformer|make_column_transformer", call):
        return Solution(call)
    query = facts.column(spec.data.group) if spec.task == "ranking" and not spec.data.inputs else None
    inputs = [name for name in facts.features if name != query]
    files = [name for name in inputs if name in table.files]
    has_vectoriser = "Vectorizer(" in call and "DictVectorizer(" not in call
    if files and (len(inputs) == 1 or is_default) and table.files[files[0]].holds != "other":
        return _reading_files(call, files[0], facts, origin, field, is_default)
    if unreadable := [*files, *(name for name in inputs if name in table.lists)]:
        cause = f"A call cannot read the files or lists in {listing(unreadable)}, except one column of images alone."
        stop(origin, field, f"{cause} {_OWN_FILE}, or list other data.inputs.")
    if len(inputs) == 1 and (inputs[0] in table.free_text or (has_vectoriser and inputs[0] in table.text)):
        return Solution(call, takes="strings", column=inputs[0])
    if has_vectoriser:
        cause = f"The baseline's vectoriser reads one column of text, but the inputs are {listing(inputs)}."
        stop(origin, field, f"{cause} List that column alone as data.inputs, or use a ColumnTransformer.")
    time = facts.column(spec.data.time)
    return Solution(call, left_out=query, dates=time if spec.task == "forecasting" and time in table.text else None)


def _reading_files(call: str, column: str, facts: Facts, origin: Origin, field: str, is_default: bool) -> Solution:
    files = facts.files[column]
    if files.holds == "text":
        return Solution(call, takes="text files", column=column)
    if not is_default and not files.has_one_shape:
        stop(
            origin,
            field,
            f"The images differ in size, so a call cannot take their pixels. {_OWN_FILE}, or resize them.",
        )
    return Solution(call, takes="few pixels" if is_default else "pixels", column=column)


def table_columns(solution: Solution, facts: Facts) -> tuple[list[str], list[str], list[str]]:
    """The numbers, the categories and the free text that a solution's estimator is given."""
    table = facts.table
    inputs = [name for name in facts.features if name != solution.left_out]
    if table is None or solution.takes != "table":
        return inputs, [], []
    text = [name for name in inputs if name in table.text and name != solution.dates]
    free_text = [name for name in inputs if name in table.free_text]
    special = {*text, *free_text, *table.lists, *table.files}
    return [name for name in inputs if name not in special], text, free_text


def _prepared(estimator: str, solution: Solution, stated: Preparation, facts: Facts, said: list[str]) -> str:
    if re.search(r"ColumnTransformer|make_column_transformer|Encoder\(|Vectorizer\(", estimator):
        return estimator
    if solution.takes in ("strings", "text files"):
        said.append("The baseline turns the text into TF-IDF weights.")
        return _chain([f"{_TF_IDF}()", estimator])
    numbers, text, free_text = table_columns(solution, facts)
    has_gaps = bool(facts.table and facts.table.has_gaps and solution.takes == "table")
    chosen = [f"takes '{solution.dates}' as a count of days"] if solution.dates else []
    chosen += ["takes each image at 16 × 16 pixels"] if solution.takes == "few pixels" else []
    for_numbers = _number_steps(estimator, stated, has_gaps, chosen) if numbers and facts.table else []
    for_numbers += [_SCALER] if stated.standardise else []
    parts = [f"('numbers', {_chain(for_numbers)}, NUMBERS)"]
    if text:
        parts.append(f"('text', {_chain(_category_steps(stated, facts, has_gaps, chosen))}, TEXT)")
    for position, name in enumerate(free_text):
        parts.append(f"('words_{position}', {_TF_IDF}(max_features={MAX_WORDS}), {name!r})")
        chosen.append(f"turns '{name}' into TF-IDF weights")
    if chosen:
        said.append(f"The baseline {', '.join(chosen)}.")
    if len(parts) == 1:
        return _chain([*for_numbers, estimator])
    return _chain([f"sklearn.compose.ColumnTransformer([{', '.join(parts)}], sparse_threshold=0)", estimator])


def _number_steps(estimator: str, stated: Preparation, has_gaps: bool, chosen: list[str]) -> list[str]:
    copes = re.search(r"Imputer|HistGradientBoosting|XGB|LGBM|CatBoost", estimator)
    if not stated.fill_numbers and (copes or not has_gaps):
        return []
    if not stated.fill_numbers:
        chosen.append("fills missing numbers with the training median")
    strategy = stated.fill_numbers or "median"
    return [f"sklearn.impute.SimpleImputer({_FILLERS.get(strategy, f'strategy={strategy!r}')})"]


def _category_steps(stated: Preparation, facts: Facts, has_gaps: bool, chosen: list[str]) -> list[str]:
    steps = ["sklearn.impute.SimpleImputer(strategy='most_frequent')"] if has_gaps else []
    if has_gaps and not stated.fill_categories:
        chosen.append("fills missing categories with the most frequent one")
    if stated.encode == "ordinal":
        return [*steps, "sklearn.preprocessing.OrdinalEncoder(handle_unknown='use_encoded_value', unknown_value=-1)"]
    many_valued = facts.table.many_valued if facts.table else []
    limit = f", max_categories={MAX_CATEGORIES}" if many_valued else ""
    if not stated.encode:
        chosen.append("one-hot encodes text columns")
    if limit:
        chosen.append(f"keeps the {MAX_CATEGORIES} most frequent values of {listing(many_valued)}")
    return [*steps, f"sklearn.preprocessing.OneHotEncoder(handle_unknown='ignore'{limit})"]


def _chain(steps: list[str]) -> str:
    if not steps:
        return "'passthrough'"
    if len(steps) == 1:
        return steps[0]
    return f"sklearn.pipeline.make_pipeline({', '.join(steps)})"
