"""Section 2: a list of all the table's columns, as in "`rows.jsonl`, with `id`, `text` and `label`"."""

import re

from autocodabench.core.text import listing
from autocodabench.spec.reader.reader import Reader, names_in
from autocodabench.spec.reader.roles import COLUMN_LIST
from autocodabench.spec.reader.statements import Statement

_JSON_LINES = (
    r"\b(?:one|an?) (?:JSON )?(?:object|record) (?:per|on each|for each) line\b|\bJSON ?L(?:ines)?\b(?: format)?"
)
_LISTED = rf"\b(?:(?:with|has|have)(?: the)?(?: columns| fields| keys)?|(?:fields|keys|columns are):?) {COLUMN_LIST}"
_TARGET_NAMES = {"multilabel": "tags labels", "tagging": "tags labels", "ranking": "relevance", "segmentation": "mask"}


def read_listed_columns(reader: Reader) -> None:
    """After the data, whose header must be that list: a shorter one may be meant to select."""
    if not reader.data.file:
        return
    for statement in reader.of("source", None, section=2):
        if re.search(r"(?i)\.(?:jsonl|ndjson)$", reader.data.file):
            statement.take_all(_JSON_LINES)
        if found := statement.take(_LISTED):
            _read_list(reader, statement, names_in(found[0]))


def _read_list(reader: Reader, statement: Statement, names: list[str]) -> None:
    statement.fields.append("data")
    if reader.columns and set(map(str.casefold, names)) != set(map(str.casefold, reader.columns)):
        question = f"It lists other columns than the table has, which are: {listing(reader.columns)}."
        reader.ask(statement, question, "List all of them, or name the inputs as Features.", "data.inputs")
        return
    reader.columns = reader.columns or names
    usual = ["label", "target", *_TARGET_NAMES.get(reader.value("task"), "").split()]
    targets = [name for name in names if name.lower() in usual]
    if not reader.targets and len(targets) == 1:
        reader.state("data.target", targets[0], statement)
        reader.assumed.append(f"Target: '{targets[0]}', going by its name.")
    has_other_part = [*reader.data.hidden, *reader.data.inputs, reader.data.group]
    if "id" in names and "id" not in has_other_part and not reader.value("data.id"):
        reader.state("data.id", "id", statement)
