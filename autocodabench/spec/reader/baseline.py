"""Section 4: the trivial and the modest baseline, and how they prepare a table."""

import ast
import re

from autocodabench.core.syntax import parse_expression
from autocodabench.spec.expressions import CODE, as_call, calls_in, dotted, expression, keyword_of, set_keyword
from autocodabench.spec.known import BASELINES, baseline_call
from autocodabench.spec.reader.reader import COUNT, NAMES, NOT, SCRIPT, Reader, count, group_of, singular
from autocodabench.spec.reader.statements import Statement
from autocodabench.spec.reader.vectorisers import behind, take_vectoriser
from autocodabench.spec.reading import Claim
from autocodabench.spec.tasks import rules_of

_WORDED_ARGUMENTS = {
    "n_estimators": r"(\d+) (?:trees|estimators)",
    "max_depth": r"(?:max(?:imum)? )?depth[- ](?:of )?(\d+)",
    "n_neighbors": r"\bk ?= ?(\d+)|(\d+)(?: neighbou?rs|-(?= ))",
    "random_state": r"\bseed (\d+)",
}
_ARGUMENT = r"""`?\b(?!k\b)(\w+) ?= ?('[^']*'|"[^"]*"|-?\d+(?:\.\d+)?(?:e-?\d+)?|True|False|None)`?"""
_FILLERS = {
    "median": "median",
    "mean": "mean|average",
    "most_frequent": "most[- _](?:frequent|common)|mode",
    "zero": "zeros?|0",
}
_SCALING = r"(?:standardi[sz]\w+|standard[- ]scal\w+|z-scor\w+)"
_ON_ALL_INPUTS = rf"\bon (?:all |the )+({COUNT}) (?:numeric )?[a-z]+s\b(?=\W*$)"  # the count is checked
_USUAL_CALL = r"`[a-z]\w*\.(?:fit|predict|predict_proba)\([\w, ]*\)`"


def read_baselines(reader: Reader) -> None:
    about_baselines = reader.of("trivial", "modest", None, section=4)
    for statement in [*reader.of("preparation", None, section=2), *about_baselines]:
        _read_preparation(reader, statement)
    for statement in about_baselines:
        _spell_out(statement)
        statement.take_all(rf"{_USUAL_CALL}|^\W*none\b|{NOT}tun(?:ing|ed)\b")
        for inputs in statement.take_all(_ON_ALL_INPUTS):
            reader.claims.append(Claim("features", count(inputs[1]), statement.line))
        if statement.field == "trivial":
            _take_name_of_target(reader, statement)
        _read_file_or_name(reader, statement)
        vectoriser = take_vectoriser(reader, statement)
        codes = _estimators_in(reader, statement)
        for code in behind(vectoriser, codes, reader, statement) if vectoriser else codes:
            is_dummy = re.match(r"[\w.]*Dummy", code) and not statement.label.lower().startswith("modest")
            reader.state(
                "trivial.call" if statement.field == "trivial" or is_dummy else "baseline.call", code, statement
            )
    for statement in reader.of("preparation", "modest", None, section=4):
        reader.phrase(statement, rf"{NOT}(?:{_SCALING}|scal\w+)|\b(?:raw|unscaled)\b", "preparation.standardise", False)
        if "Scaler" in (reader.value("baseline.call") or ""):
            statement.take_all(rf"\b(?:{_SCALING}|scal\w+)")
        reader.phrase(statement, rf"\b{_SCALING}(?: first)?", "preparation.standardise", True)


def _read_file_or_name(reader: Reader, statement: Statement) -> None:
    """The organiser's own model, or one that the kind of task knows."""
    is_trivial = statement.field == "trivial" or re.search(r"(?i)\btrivial\b", statement.rest)
    field = "trivial" if is_trivial else "baseline"
    if reader.phrase(statement, SCRIPT, f"{field}.file"):
        statement.take_all(r"`Model`|\b(?:own|file)\b")
    for words, name in rules_of(reader.value("task")).baselines.items():
        reader.phrase(statement, rf"(?<![\w.'-])(?:{words})\b(?! bayes)(?: forecast| method)?", f"{field}.name", name)


def _take_name_of_target(reader: Reader, statement: Statement) -> None:
    """As in 'the mean yield'."""
    target = " ".join(reader.targets).lower()
    for noun in re.finditer(r"(?:(?<=mean )|(?<=median ))`?(\w{3,})`?(?=\W*$)", statement.rest):
        if singular(noun[1]) in target:
            statement.blank(*noun.span())


def _spell_out(statement: Statement) -> None:
    """Put short ways of saying it into the words that the other rules know."""
    rest = re.sub(
        r"\b(?:after|behind|preceded by) (?:a )?`(?:[\w.]+\.)?StandardScaler(?:\(\))?`",
        "after standardising",
        statement.rest,
    )
    rest = re.sub(r"(?i)(`[^`]+`) on min-max[- ]scaled", r"`sklearn.preprocessing.MinMaxScaler()` then \1", rest)
    rest = re.sub(r"(`[^`]+`),? (?:preceded by|after|behind) (?:an? )?(`[^`]+`)", r"\2 then \1", rest)
    if statement.field == "trivial" and "Dummy" not in rest:
        rest = re.sub(
            r"(?i)^(?:always )?(?:the |overall |global )*(mean|median)(?: \w+)?(?=\W*$| ?[(,;])", r"training \1", rest
        )
        rest = re.sub(r"(?i)\b(most (?:frequent|common)|commonest) \w+(?=\W*$| ?[(,;])", r"\1", rest)
        rest = re.sub(
            r"(?i)^always (?:predicts? )?`([^\W\d]\w*)`", r"`DummyClassifier(strategy='constant', constant='\1')`", rest
        )
    statement.rest = rest


def _estimators_in(reader: Reader, statement: Statement) -> list[str]:
    spans = list(re.finditer(CODE, statement.rest))
    if statement.field and not spans:
        spans = list(re.finditer(r"\b([A-Z]\w*[a-z][A-Z]\w*|SV[CR])\b", statement.rest))
    nodes = []
    for span in spans:
        node = expression(span[1])
        if node and (isinstance(node, ast.Call) or re.search(r"(^|\.)[A-Z]\w\w+$", dotted(node) or "")):
            statement.blank(*span.span())
            nodes.append(as_call(node))
    written = " ".join(map(ast.unparse, nodes))
    for code, words in BASELINES.items():
        found = re.search(rf"(?<!\w)(?:{words})(?!\w)", statement.rest, re.I)
        is_written = re.split(r"[{(]", code)[0] in written
        is_second_baseline = code.startswith("Dummy") and not statement.field
        if found and (is_written or not nodes or is_second_baseline):  # else the words are left over
            statement.blank(*found.span())
            if not is_written:
                estimator = rules_of(reader.value("task")).estimator or ""
                nodes.append(parse_expression(str(baseline_call(found[0], estimator))))
    if nodes and isinstance(nodes[-1], ast.Call):
        statement.rest = re.sub(r"(?i)balanced class weights?", "class_weight='balanced'", statement.rest)
        _take_arguments(statement, nodes[-1])
    codes = [ast.unparse(node) for node in nodes]
    if len(codes) > 1 and "Dummy" not in written and statement.take_all(r"\bthen\b|followed by|->|→|\+"):
        codes = [f"sklearn.pipeline.make_pipeline({', '.join(codes)})"]
    statement.take_words_of(re.sub(r"\w*Scaler", "", " ".join(codes)))
    return codes


def _take_arguments(statement: Statement, call: ast.Call) -> None:
    """Arguments given beside an estimator are added to it, or only repeat what it has."""
    pairs = [(found[1], found[2], found) for found in re.finditer(_ARGUMENT, statement.rest)]
    for name, words in _WORDED_ARGUMENTS.items():
        pairs += [(name, group_of(found), found) for found in re.finditer(words, statement.rest)]
    calls = [each for _, each in calls_in(call)]
    for name, text, found in pairs:
        value = expression(text)
        stated = [ast.unparse(had) for each in calls if (had := keyword_of(each, name))]
        if value and not stated and len(calls) == 1:
            set_keyword(call, name, ast.literal_eval(value))
        elif not value or ast.unparse(value) not in stated:
            continue
        statement.blank(*found.span())


def _read_preparation(reader: Reader, statement: Statement) -> None:
    """It is the baseline's doing, and never the data's: participants get the table with its gaps."""
    if statement.section == 2 and not statement.field and "baseline" not in statement.text.lower():
        return
    reader.phrase(
        statement,
        rf"(?:{NAMES} (?:is |are )?)?\bone[- ]hot(?:[- ]encod\w+)?(?: (?:of |for )?{NAMES})?|\bdummy variables",
        "preparation.encode",
        "one-hot",
    )
    reader.phrase(statement, r"\bordinal(?:ly)?[- ]encod\w+", "preparation.encode", "ordinal")
    if statement.field == "preparation":
        statement.take(r"^\W*(?:none|no missing \w+|there are none)\b|\b(?:left|kept) (?:in|as they are|as is)\b")
    outside_code = re.sub(CODE, lambda span: " " * len(span[0]), statement.rest)
    if not re.search(r"\bimput|\bfill|missing", f"{statement.label} {outside_code}", re.I):
        return
    for clause in re.finditer(r"(?:(?!\band\b|\bthen\b)[^,;.])+", outside_code):
        field = "fill_categories" if re.search(r"(?i)categor|text|string", clause[0]) else "fill_numbers"
        for strategy, words in _FILLERS.items():
            if found := re.search(rf"\b(?:{words})\b(?! class)", clause[0], re.I):
                reader.state(f"preparation.{field}", strategy, statement)
                statement.blank(clause.start() + found.start(), clause.start() + found.end())
                statement.take_all(r"\b(?:imput|fill)\w*")
