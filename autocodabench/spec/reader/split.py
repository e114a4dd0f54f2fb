"""Section 2: the kind of split, its column and its seed."""

import ast
import re

from autocodabench.spec.expressions import CODE, dotted, expression
from autocodabench.spec.reader.data import take_name
from autocodabench.spec.reader.reader import NAME, NOT, Reader, Stated, group_of
from autocodabench.spec.reader.repeats import GROUP_KEPT_WHOLE, take_repeats
from autocodabench.spec.reader.sizes import read_sizes
from autocodabench.spec.reader.statements import Statement

_BY = (
    r"(?: (?:random |shuffle )?(?:split|sampling))?(?:,? \(?(?:by|on|over|along|using|according to)(?: the)?(?: "
    r"(?:group|time|date))?"
    rf"(?: column)? (?:{NAME}|(?!the\b)([A-Za-z]\w*))(?: column)?)?"
)
_KINDS = {
    "stratified": rf"\bstratif(?:ied|y|ication)\b{_BY}",
    "grouped": rf"(?<!cannot )\bgroup(?:ed|-wise|-aware|-based)?\b{_BY}",
    "temporal": (
        rf"\b(?:temporal(?:ly)?|chronological(?:ly)?|time[- ](?:based|ordered)|by time|out-of-time|sorted"
        rf"|ordered(?= by))\b{_BY}"
    ),
}
_COLUMNS = {"stratified": "split.stratify_by", "grouped": "data.group", "temporal": "data.time"}
_SPLITTERS = {
    "train_test_split": "",
    "ShuffleSplit": "",
    "StratifiedShuffleSplit": "stratified",
    "GroupShuffleSplit": "grouped",
}
_SWITCH = r"\b(?:stratif\w+|shuffl\w+) ?[=:] ?(?:false|none|no)\b"
_SEED = r"`?\b(?:random[ _](?:state|seed)|seed(?:ed)?)\W{0,3}(?:is |of |with )?`?(\d{1,12})\b`?"
_EACH_ROW = r"^\W*(?:per[- ]|one |by |each )?(?:sample|row|record|instance|example|observation|image)s?\b"
_ONE_ROW_EACH = (
    r"(?:^\W*(?:per[- ])?[\w -]+ )?\W*(?:(?:exactly )?one row (?:per|for each|is one)|each row is (?:an?"
    r"|one)) [\w -]+|^\W*per[- ]\w+ \((?:one row each|each (?:\w+ )?appears once)\)"
)
_PROPORTIONS_KEPT = (
    r"(?:so (?:that )?)?(?:the )?class (?:proportions|shares|balance) (?:are|is) (?:preserved|kept)"
    r"(?: in (?:every|each) (?:part|set))?"
)
_ABOUT_SPLIT = r"split|train|test|held|hold|seed|stratif|group|random|shuffle"
_TARGET_WORDS = r"y|targets?|labels?|class(?:es)?"


def read_split(reader: Reader) -> None:
    labelled = reader.of("split", "split column", "split unit", "seed", "part")
    unlabelled = [
        each for each in reader.of("source", "size", None, section=2) if re.search(_ABOUT_SPLIT, each.text, re.I)
    ]
    statements = sorted([*labelled, *unlabelled], key=lambda each: each.line)
    is_in_time = reader.value("task") == "forecasting" and not reader.has_own_split
    if is_in_time:  # so that its sizes may be periods
        reader.stated["split.kind"] = Stated("temporal", reader.stated["task"].by)
    for statement in statements:
        _read_call(reader, statement)
        _read_words(reader, statement)
    for statement in reader.of("split column", "split unit"):
        _read_column(reader, statement)
    for statement in statements:
        take_repeats(reader, statement)
    read_sizes(reader, statements)
    _settle_kind(reader)
    if is_in_time and not any(field.startswith("split") for each in statements for field in each.fields):
        del reader.stated["split.kind"]  # the split is still open


def _read_call(reader: Reader, statement: Statement) -> None:
    for span in list(re.finditer(CODE, statement.rest)):
        node = expression(span[1]) or expression(f"train_test_split({span[1]})")
        name = _last_name(node) if node else ""
        if name not in _SPLITTERS:
            continue
        statement.blank(*span.span())
        if _SPLITTERS[name]:
            reader.state("split.kind", _SPLITTERS[name], statement)
        for keyword in getattr(node, "keywords", []):
            if not _use_argument(reader, statement, keyword.arg, ast.unparse(keyword.value)):
                fix = "Use test_size, train_size, stratify, shuffle and random_state, with plain values."
                reader.ask(statement, f"The argument {ast.unparse(keyword)} cannot be followed.", fix, "split")


def _last_name(node: ast.expr) -> str:
    """Such as KFold, of model_selection.KFold with or without its arguments."""
    named = node.func if isinstance(node, ast.Call) else node
    return (dotted(named) or "").rpartition(".")[2]


def _use_argument(reader: Reader, statement: Statement, name: str, text: str) -> bool:
    column = re.fullmatch(r"\w+\['(.+)'\]|\w+\.(\w+)|'(.+)'|([A-Za-z]\w*)", text)
    size = re.fullmatch(r"(\d+)|(0\.\d+)|(\d+) / ([1-9]\d*)", text)
    if name in ("test_size", "train_size") and size:
        value = int(text) if size[1] else float(size[2] or int(size[3]) / int(size[4]))
        reader.state(f"split.{name.removesuffix('_size')}", value, statement)
    elif name == "random_state" and text.isdigit():
        reader.state("split.seed", int(text), statement)
    elif (name, text) in (("stratify", "None"), ("stratify", "False"), ("shuffle", "False")):
        reader.state(f"_not_{name}", True, statement)
    elif name in ("stratify", "groups") and column:
        _state_kind(reader, statement, "stratified" if name == "stratify" else "grouped", group_of(column))
    else:
        return (name, text) in (("shuffle", "True"), ("n_splits", "1"))
    return True


def _read_words(reader: Reader, statement: Statement) -> None:
    """Fields that start with an underscore only serve to settle the kind."""
    is_stratify_label = statement.label.lower().startswith("stratif")
    for found in statement.take_all(_SEED + (r"|^\W*(\d{1,12})\b" if statement.field == "seed" else "")):
        reader.state("split.seed", int(group_of(found)), statement)
    for found in statement.take_all(rf"{NOT}(?:stratif|shuffl)\w+|{_SWITCH}"):
        reader.state("_not_shuffle" if "shuffl" in found[0].lower() else "_not_stratify", True, statement)
    if is_stratify_label and not reader.phrase(statement, r"^\W*(?:no|none|false)\b", "_not_stratify", True):
        statement.take(r"^\W*(?:yes|true|by|on)\b\W*?")
        _state_kind(reader, statement, "stratified", take_name(statement) if re.search(r"\w", statement.rest) else "")
    if statement.field == "split" and re.search(GROUP_KEPT_WHOLE, statement.rest, re.I):
        reader.state("split.kind", "grouped", statement)
    if statement.field == "split" and statement.take(_PROPORTIONS_KEPT):
        reader.state("split.kind", "stratified", statement)
    for kind, pattern in _KINDS.items():
        for found in statement.take_all(pattern):
            _state_kind(reader, statement, kind, group_of(found))
    if (kind := reader.value("split.kind")) in ("grouped", "temporal"):
        reader.phrase(statement, rf"(?<=  )\({NAME}\)", _COLUMNS[kind])
        reader.phrase(statement, rf"\b(?:by|on|column)(?: the)?(?: column)? (?!`\d){NAME}(?: column)?", _COLUMNS[kind])
    reader.phrase(statement, r"\b(?:at )?random(?:ly)?\b|\bshuffled?\b|\bi\.?i\.?d\b", "_random", True)


def _state_kind(reader: Reader, statement: Statement, kind: str, column: str | None) -> None:
    reader.state("split.kind", kind, statement)
    target = "|".join(map(re.escape, reader.targets))
    # A loader's data has no column to stratify by but its target, whatever the plan calls that.
    is_target = not target or re.fullmatch(rf"{_TARGET_WORDS}|True|{target}", column or "", re.I)
    if column and not (kind == "stratified" and is_target):
        reader.state(_COLUMNS[kind], column, statement)


def _read_column(reader: Reader, statement: Statement) -> None:
    if not statement.opens_line:
        return
    label, kind = statement.label.lower(), reader.value("split.kind")
    if statement.field == "split unit":
        statement.take(r", not per[- ]\w+")
        is_each_row = statement.take(_EACH_ROW) if kind != "grouped" else None
        if kind == "grouped":
            statement.take(r"\((?:several|many|multiple|about \d+|\d+) \w+ (?:per \w+|each)\)")
        if kind != "grouped" and (statement.take(_ONE_ROW_EACH) or is_each_row):
            statement.set_aside(r"\([^()]+\)")
            return
        named = re.search(NAME, statement.rest)
        if not named and _is_one_row(reader, statement):
            return
        if named or kind in ("grouped", "temporal"):  # the unit's own name says nothing more
            statement.take(r"^\W*(?:per[- ]|by )?[\w-]+(?: \w+)?\s*(?=[(,.;]|$)")
            statement.set_aside(r"\([^()`]+ [^()`]+\)")
        column = group_of(named) if named and statement.take(NAME) else None
    else:
        column = take_name(statement)
    if column:
        is_time = label.startswith(("time", "date")) or (kind == "temporal" and not label.startswith("group"))
        _state_kind(reader, statement, "temporal" if is_time else "grouped", column)


def _is_one_row(reader: Reader, statement: Statement) -> bool:
    """Whether a unit such as 'per-flower' can only mean a row: no column could put several rows into one unit."""
    unit = re.fullmatch(r"\W*(?:per[- ])?([a-z]+)(?:; each has one row)?\W*", statement.rest, re.I)
    is_loaded = not reader.targets
    divides_rows = reader.value("split.kind") == "stratified" or reader.value("_random")
    is_ruled_out = divides_rows and reader.columns and reader.value("split.kind") != "grouped"
    if not unit or not (is_loaded or (is_ruled_out and not reader.names_a_column(unit[1]))):
        return False
    statement.take_rest()
    return True


def _settle_kind(reader: Reader) -> None:
    kind = reader.value("split.kind")
    hints = {name: reader.stated.pop(name, None) for name in ("_not_shuffle", "_not_stratify", "_random")}
    in_order, plain, random = hints.values()
    if plain and kind == "stratified":
        reader.state("split.kind", "random", plain.by)
    if in_order and kind != "temporal":
        reader.state("split.kind", "ordered", in_order.by)
    if random and reader.value("split.kind") not in ("stratified", "grouped"):
        reader.state("split.kind", "random", random.by)
    if plain and "split.kind" not in reader.stated:
        reader.state("split.kind", "random", plain.by)
