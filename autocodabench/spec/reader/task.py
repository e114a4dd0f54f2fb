"""Section 1: what is predicted, and what participants send."""

import re

from autocodabench.spec.reader.kinds import note_forms, read_choice_of_classes, take_kind
from autocodabench.spec.reader.reader import COUNT, NAME, NOT, Reader, count, group_of, singular
from autocodabench.spec.reader.roles import read_roles_in, take_what_the_kind_means
from autocodabench.spec.reader.seasons import read_season
from autocodabench.spec.reader.statements import Statement
from autocodabench.spec.reader.vocabulary import NEGATIONS
from autocodabench.spec.reading import Claim
from autocodabench.spec.tasks import rules_of

_KIND = (
    r"(?:(?:supervised|tabular|single[- ](?:label|target|output)|scalar|univariate|imbalanced|balanced|binary"
    rf"|multi-? ?class|{COUNT}[- ](?:class|way)),? )*"
    r"(?:(?<!logistic )(?<!linear )(classification|regression)|\bbinary\b|\bmulti-?class\b)"
)
# The subject of the task may follow its kind, as in "regression of house prices".
_SUBJECT = r"\([^()]+ [^()]+\)|(?:\b(?:of|on|into|to predict|predict(?:ing)?)\b|:|[-–—] )[^;()]+"
_SEND = r"\b(?:submit|send|upload|hand in)s? "
_PROTOCOLS = {
    "code": rf"γ|\bgamma\b|\bcode[- ](?:submission|competition|based)s?|{_SEND}(?:their |python )?code",
    "results": (
        r"λ|\blambda\b|\b(?:results?|predictions?)[- ](?:submission|competition|only|based)s?"
        rf"|{_SEND}(?:only )?(?:their |an? \w+ (?:file )?(?:of|with) (?:their )?)?(?:predictions|results)"
    ),
}
_BARE_PROTOCOLS = {"code": r"^\W*code\b", "results": r"^\W*(?:results?|predictions?)\b(?![.\w])"}
_OWN_METHODS = r"`?\b(?:\w+\.)?(?:fit|predict)\b(?:\([\w, ]*\))?`?"
_SEVERAL = (
    r"\b(?:lists?|tags?|rank\w*|several|set of|intervals?|quantiles?|masks?|sequences?|log(?![- ]?loss)"
    r"|logits?|multi\w*|one or more)\b"
)
# Those of these words that describe what a kind of task predicts anyway.
_SEVERAL_ANYWAY = {
    "multilabel": r"lists?|tags?|several|set of|one or more|multi-?(?:label|hot)",
    "ranking": r"rank\w*(?= score)",
    "tagging": r"lists?|tags?|sequences?",
    "segmentation": r"masks?",
}
_ONE_FOR_EACH_ROW = r"\bone +(?:[\w-]+ +){0,3}(?:per|for each|for every) (?!class)(?:[\w-]+ ?){1,3}(?=[,;.)]|$)"
# A reason that speaks of neither protocol cannot turn the choice round.
_WHY_THIS_PROTOCOL = r", (?:as|so|since|to|which) (?:(?!submi|upload|send|predictions|result|`)[^;])+(?=;|$)"


def read_task(reader: Reader) -> None:
    for statement in reader.of("kind", "protocol", None, section=1):
        _read_protocol(reader, statement)
        if statement.field != "protocol":
            _read_kind(reader, statement)


def _read_kind(reader: Reader, statement: Statement) -> None:
    note_forms(reader, statement)
    mentions = [take_kind(reader, statement), _take_plain_kind(reader, statement)]
    if found := next(filter(None, mentions), None):
        read_roles_in(reader, statement)
        read_season(reader, statement)
        take_what_the_kind_means(reader, statement)
        if reader.value("task") == "classification":
            read_choice_of_classes(reader, statement)
        statement.set_aside(_SUBJECT, start=found.end())


def _take_plain_kind(reader: Reader, statement: Statement) -> re.Match[str] | None:
    found = statement.take(_KIND)
    if not found:
        return None
    reader.state("task", (found[1] or "classification").lower(), statement)
    if classes := re.search(rf"(?i)binary|({COUNT})[- ](?:class|way)", found[0]):
        reader.claims.append(Claim("classes", count(classes[1] or "2"), statement.line))
    for classes in statement.take_all(rf"(?:with |into |over )?({COUNT}) (?:[a-z]+ )?classes"):
        reader.claims.append(Claim("classes", count(classes[1]), statement.line))
    reader.phrase(statement, r"\bprobabilistic\b", "output", "probabilities")
    return found


def _read_protocol(reader: Reader, statement: Statement) -> None:
    is_labelled = statement.field == "protocol"
    for protocol, pattern in _PROTOCOLS.items():
        reader.phrase(statement, pattern, "submission", protocol)
        if is_labelled:
            reader.phrase(statement, _BARE_PROTOCOLS[protocol], "submission", protocol)
    reader.phrase(statement, r"\bno (?:participant )?code (?:is )?(?:run|executed)", "submission", "results")
    if not is_labelled and not statement.fields and not re.search(_SEND, statement.rest, re.I):
        return
    if reader.phrase(statement, r"`?\b([A-Za-z]\w*\.py)\b`?", "model_file"):
        reader.state("submission", "code", statement)
    if reader.value("submission") != "code":
        if reader.phrase(statement, r"`?\b([\w-]+\.(?:txt|csv|jsonl))\b`?", "predictions_file"):
            reader.state("submission", "results", statement)
    elif named := statement.take(r"\bclass (?:named |called )?`?((?-i:[A-Z])\w*)`?|`((?-i:[A-Z])\w*)`(?: class)?"):
        reader.state("model_class", group_of(named), statement)
    reader.phrase(statement, r"`?predict_proba(?:\([\w, ]*\))?`?|\bprobabilit\w+", "output", "probabilities")
    what_is_sent = re.sub(r"(?i)\b(?:per|for each|for every) (?:test )?\w+", "", statement.rest)
    if (is_labelled or statement.fields) and not re.search(_SEVERAL, what_is_sent, re.I):
        statement.take_all(_ONE_FOR_EACH_ROW)
        statement.take_all(_WHY_THIS_PROTOCOL)
    statement.take_all(rf"{_OWN_METHODS}|\bone (?=(?:\w+ ){{0,2}} *(?:a|per|for each) (?:test )?(?:line|row|sample))")
    statement.take_all(r"\bone (?=\w+ (?:per|for each) )(?:\w+ (?:per|for each) )(?:test )?\w+")
    statement.take_all(r"(?<=predicted )[a-z]+s\b(?=\W*$)")
    statement.take_all(r"\bno header(?: row)?|\bwithout a header|\bin (?:the )?(?:same |test[- ]|row )*order")


def read_outputs(reader: Reader) -> None:
    """After the data, whose positive class may be named here."""
    for statement in reader.of("output"):
        _read_output(reader, statement)


def _read_output(reader: Reader, statement: Statement) -> None:
    """The line describes one prediction, and decides whether that is a label or a probability."""
    text = re.sub(rf"(?i){NOT}(?:class )?probabilit\w+", "", statement.rest)
    if "log" in re.split(r"[\W_]", "_".join(reader.targets).lower()):  # the column holds it already
        text = re.sub(r"(?i)\blog\b", "", text)
    task = reader.value("task")
    if anyway := "several" if len(reader.targets) > 1 else _SEVERAL_ANYWAY.get(task):
        text = re.sub(rf"(?i)\b(?:{anyway})\b", "", text)
    if several := re.search(_SEVERAL, text, re.I):
        question = f"'{several[0]}' may ask for more than one plain label or number for each row."
        reader.ask(statement, question, "Say 'one label' or 'one number', or build with --model.", "output")
    if re.search(r"(?i)probabilit|predict_proba", text):
        reader.state("output", "probabilities", statement)
        _read_event(reader, statement, text)
    elif re.search(r"(?i)\blabels?\b|\bone of\b", text) and rules_of(task).estimator == "Classifier":
        reader.state("output", "labels", statement)
    statement.take_rest()


def _read_event(reader: Reader, statement: Statement, text: str) -> None:
    """Which class a single probability is of."""
    if re.search(r"(?i)\b(?:each|every|per|vector|probabilities)\b", text):
        return
    if reader.phrase(statement, rf"(?<=probability of )(?:class )?{NAME}", "data.positive") or reader.value(
        "data.positive"
    ):
        return
    target = re.escape("_".join(reader.targets) or "target")
    if reader.phrase(
        statement, rf"(?:`{target}` (?:=|is)|(?<=\()(?:label|class)) `?(\w+)`?(?=\)?\W*$)", "data.positive"
    ):
        return
    bold = re.search(r"\*\*(\w+)\*\*", text)
    of_target = map(singular, re.split(r"[\W_]", "_".join(reader.targets)))
    if bold and singular(bold[1]) in of_target and not re.search(rf"(?i)\b{NEGATIONS}\b", text):
        return  # the event is the one that the target column is named after
    # A loader's class 1 is not always the event that people care about.
    is_loaded = ".load_" in str(reader.value("data.source"))
    names_event = re.search(r"(?i)probability\b.* (?:that|of) (?!class|the positive)", text)
    if names_event and (is_loaded or re.search(r"`|\*\*|positive", text)):
        fix = "Add a line like: **Positive class**: `1`"
        reader.ask(statement, "It is not said which class this is the probability of.", fix, "data.positive")
