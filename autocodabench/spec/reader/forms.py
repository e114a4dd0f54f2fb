"""Holding the columns to what the plan says of its form: text, images, several targets, one column of predictions."""

import re
from collections.abc import Collection

from autocodabench.core.text import listing
from autocodabench.spec.model import Draft
from autocodabench.spec.reader.reader import Reader, Stated
from autocodabench.spec.reader.statements import Statement
from autocodabench.spec.tasks import rules_of

_NUMBERS_ROWS = r"(?i)id|index|row_?id|unnamed: 0"


def settle_forms(reader: Reader, draft: Draft, exact: Collection[str]) -> None:
    """`draft` holds all that the plan states, and `exact` the fields of its `spec:` lines.

    Sentences or paths must never be taken for categories.
    """
    if (statement := reader.forms.get("several targets")) and len(draft.data.targets) == 1:
        question = "It speaks of several targets, but one is named."
        reader.ask(statement, question, "List them, like: Targets: `a`, `b`.", "data.target")
    if (statement := reader.forms.get("one prediction column")) and not _has_one_prediction_column(draft):
        question = "The predictions of this competition are not one label or number for each row."
        reader.ask(statement, question, "Leave the header out: the pages give the right one.", "ids")
    if "task" not in exact:
        _ask_for_needed_columns(reader, draft)
    is_table = draft.data.prepare or (draft.data.file and not draft.data.may_be_folder)
    if not is_table or not draft.data.targets:
        return
    _settle_text(reader, draft)
    if "task" not in exact and "data.files" not in exact:
        _settle_files(reader, draft)


def _ask_for_needed_columns(reader: Reader, draft: Draft) -> None:
    for key in rules_of(draft.task).needs:
        if not getattr(draft.data, key):
            role = {"group": "query"}.get(key, key)
            question = f"A {draft.task} task needs a {role} column, and none is named."
            fix = f"Add a line to section 2, like: {role.capitalize()} column: `{role}`"
            reader.ask(reader.stated["task"].by, question, fix, f"data.{key}")


def _has_one_prediction_column(draft: Draft) -> bool:
    rules = rules_of(draft.task)
    takes_scores = any(metric.calls_for_scores for metric in draft.metrics)
    has_probabilities = rules.estimator == "Classifier" and (takes_scores or draft.output == "probabilities")
    return rules.predictions_file.endswith(".csv") and len(draft.data.targets) <= 1 and not has_probabilities


def _settle_text(reader: Reader, draft: Draft) -> None:
    call = (draft.baseline and draft.baseline.call) or ""
    worded = reader.stated.get("baseline.call")
    has_vectoriser = re.search(r"(?<!Dict)Vectorizer\(", call)
    statement = worded.by if worded and has_vectoriser else reader.forms.get("text")
    if not statement or re.search(r"ColumnTransformer|make_column_transformer", call):  # which names its columns
        return
    inputs = inputs_of(reader, draft)
    if not draft.data.text and not draft.data.files:
        _take_only_input(reader, statement, inputs, "text", "the text", "Free text: `review`")
    elif has_vectoriser and len(inputs) > 1:
        question = f"A vectoriser reads one column of text, but the inputs are {listing(inputs)}."
        reader.ask(statement, question, "List that column alone as Features, or write a ColumnTransformer.", "baseline")


def _settle_files(reader: Reader, draft: Draft) -> None:
    worded = reader.stated.get("task")
    is_of_masks = worded and draft.task == "segmentation"
    statement = worded.by if worded and is_of_masks else reader.forms.get("images")
    if statement and not set(draft.data.files) - set(draft.data.targets):
        inputs = inputs_of(reader, draft)
        _take_only_input(reader, statement, inputs, "files", "the paths of the images", "Image column: `photo`")


def _take_only_input(reader: Reader, statement: Statement, inputs: list[str], key: str, holds: str, like: str) -> None:
    if len(inputs) == 1:
        reader.stated[f"data.{key}"] = Stated(inputs, statement)
        reader.assumed.append(f"'{inputs[0]}' holds {holds}, as it is the only input.")
    else:
        reader.ask(statement, f"It is not said which column holds {holds}.", f"Add a line like: {like}", f"data.{key}")


def inputs_of(reader: Reader, draft: Draft) -> list[str]:
    """The columns that a baseline would get, as far as they are known."""
    data = draft.data
    others = {name.casefold() for name in (*data.targets, *data.hidden, data.id, data.group, data.time) if name}
    usual = [name for name in reader.columns if not re.fullmatch(_NUMBERS_ROWS, name)]
    return [name for name in data.inputs or usual if name.casefold() not in others]
