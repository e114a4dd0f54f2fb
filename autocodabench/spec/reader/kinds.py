"""Section 1: the kinds of task beyond one label or one number for each row of a table."""

import re

from autocodabench.spec.reader.reader import COUNT, Reader, names_in
from autocodabench.spec.reader.statements import Statement
from autocodabench.spec.reading import Claim


def _alone(word: str) -> str:
    """Within a sentence, such a word usually means something else."""
    return rf"^\W*{word}(?=\W*$|:| \(| of )|\b{word}(?= (?:task|problem|competition|challenge)\b)"


_KINDS = {
    "multilabel": r"\bmulti[- ]?label(?: classification| tagging)?\b",
    "ranking": rf"\blearning[- ]to[- ]rank\b|\b(?:search|document|passage) ranking\b|{_alone('ranking')}",
    "forecasting": r"\b(?:(?:univariate |point )?time[- ]series |point )?forecasting\b",
    "tagging": (
        r"\bnamed[- ]entity recognition\b|(?-i:\bNER\b)|\b(?:sequence|token|BIO) (?:tagging|labell?ing)\b"
        r"|\btoken classification\b|^\W*tagging(?=\W*$| \()"
    ),
    "segmentation": rf"\b(?:(?:binary|semantic|image) )+segmentation\b|{_alone('segmentation')}",
    "custom": r"^\W*custom(?=\W*$)",
}
# What these say is checked against the columns, once those are known.
_FORMS = {
    "text": r"\b(?:text|document|sentence)[- ](?=classification|regression)",
    "images": r"\bimage[- ](?=classification|regression)",
    "several targets": r"\bmulti[- ]?(?:target|output) (?=regression)",
}
_CHOICE_OF_CLASSES = r"\b(?:to|into|as|is|one of) (?:`[^`]+`, )*`[^`]+`,? or `[^`]+`(?=\W*$)"
_HEADER = (
    r"(?:\b(?:an? )?csv(?: file)? )?(?:\bwith )?(?:\b(?:the|a) )?\b(?:header|columns)(?: row| line)?(?: is|:)? "
    r"(?:`id, ?prediction`|id,prediction\b|`id`(?:,| and) `prediction`)"
)


def note_forms(reader: Reader, statement: Statement) -> None:
    """The word goes, so that 'binary text classification' reads as 'binary classification'."""
    for form, pattern in _FORMS.items():
        statement.rest, times = re.subn(pattern, "", statement.rest, flags=re.I)
        if times:
            reader.forms.setdefault(form, statement)


def take_kind(reader: Reader, statement: Statement) -> re.Match[str] | None:
    """The first kind that it names. Two different ones are a question."""
    mentions = []
    for task, pattern in _KINDS.items():
        for found in statement.take_all(pattern):
            reader.state("task", task, statement)
            mentions.append(found)
    if mentions and reader.value("task") == "multilabel":
        statement.take(r"\bclassification\b")
        for tags in statement.take_all(rf"\b(?:with|over) ({COUNT}) (?:tags|labels)\b"):
            reader.claim("classes", tags[1], statement)
    return min(mentions, key=re.Match.start, default=None)


def read_choice_of_classes(reader: Reader, statement: Statement) -> None:
    """This 'or' leaves nothing open. The classes are counted, so that they are no selection in disguise."""
    if found := re.search(_CHOICE_OF_CLASSES, statement.rest, re.I):
        reader.claims.append(Claim("classes", len(names_in(found[0])), statement.line))
        listed = re.sub(r"(?<=`),? or (?=`)", ", ", found[0])
        statement.rest = statement.rest.replace(found[0], listed)
        statement.rest = re.sub(r"(?i)\bsort(?= each\b)", "put", statement.rest)  # this orders no rows


def read_header(reader: Reader) -> None:
    """Of the file of predictions, in whichever section speaks of it."""
    for statement in reader.statements:
        is_about_data = statement.section == 2 and statement.field != "protocol"
        if statement.field in ("note", "background") or is_about_data:
            continue
        if reader.phrase(statement, _HEADER, "ids", True):
            reader.state("submission", "results", statement)
            reader.forms.setdefault("one prediction column", statement)
