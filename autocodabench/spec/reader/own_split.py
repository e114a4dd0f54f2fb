"""Section 2: the organiser's own tables or folders for each set, and the script that writes them."""

import re
from pathlib import PurePosixPath
from typing import NamedTuple

from autocodabench.core.text import listing
from autocodabench.spec.reader.data import EXPORTED, FILE
from autocodabench.spec.reader.reader import COUNT, SCRIPT, Reader, group_of
from autocodabench.spec.reader.sizes import PART
from autocodabench.spec.reader.statements import Statement

_FOLDER = r"(?:sub-?)?(?:folders?|director(?:y|ies))"
_BY_CLASS = (
    rf"\b(?:each )?(?:with |has |have |holds? )?(?:one|an?) {_FOLDER} (?:of \w+ )?(?:per|for each) (?:class|label)\b"
    rf"|\b(?:sorted |arranged |organi[sz]ed )?(?:into |in )?{_FOLDER} by (?:class|label)\b|\bclass {_FOLDER}\b"
)
_FOLDER_NAME = r"`([\w][\w ./-]*?)/`"
_FOLDER_BY_WORD = (
    r"(?:(?<=are in )|(?<=folder )|(?<=folders )|(?<=directory ))`([\w/-]+)`|`(train\w*|test\w*|dev|val\w*)`"
)
_AS_IT_IS = (
    r"\b(?:used |taken )?as (?:it is|they are|is|given|provided)\b|\b(?:pre-?defined|official|already|pre-?split)\b"
    r"|\b(?:files|tables)\b"
)
_PREPARES = (
    rf"\b(?:prepare|preparation) script(?: is|:)? {SCRIPT}(?:,? (?:which )?writes\b)?"
    rf"|(?:\b(?:prepare |preparation )?script )?{SCRIPT} (?:prepares|writes)\b"
    rf"|\b(?:is|are) prepared by (?:the |our )?(?:script )?{SCRIPT}"
)


class _Named(NamedTuple):
    """A table or a folder, where the plan names it."""

    path: str
    found: re.Match[str]
    statement: Statement


def read_own_split(reader: Reader) -> None:
    """Before the source is read. Unless each table's set is sure, they are left to become a question there."""
    statements = reader.of("source", "part", "split", None, section=2)
    for statement in statements:
        reader.phrase(statement, _PREPARES, "data.prepare")
    has_folders = any(re.search(_BY_CLASS, each.rest, re.I) for each in statements)
    named = {statement: _named_in(statement, has_folders) for statement in statements}
    paths = {each.path for in_statement in named.values() for each in in_statement}
    if len(paths) > 1:
        _state_sets(reader, [in_statement for in_statement in named.values() if in_statement])
    elif has_folders:
        _state_folder(reader, [each for in_statement in named.values() for each in in_statement])
    for statement in statements:
        _take_descriptions(reader, statement)


def check_prepared_source(reader: Reader) -> None:
    """In a spec, a source beside a script is what the script writes. In a plan it may well be what it reads."""
    source, script = reader.stated.get("data.source"), reader.stated.get("data.prepare")
    if source and script and not (source.by is script.by and re.search(r"(?i)\bwrites\b", source.by.text)):
        question = f"It is not said whether {script.value} reads or writes {source.value}."
        fix = f"Name only what it writes, like: `{script.value}` writes `train.csv` and `test.csv`."
        reader.ask(source.by, question, fix, "data.source")


def _named_in(statement: Statement, has_folders: bool) -> list[_Named]:
    text = re.sub(EXPORTED, lambda found: " " * len(found[0]), statement.rest, flags=re.I)
    pattern = f"{FILE}|{_FOLDER_NAME}|{_FOLDER_BY_WORD}" if has_folders else FILE
    return [_Named(group_of(found), found, statement) for found in re.finditer(pattern, text, re.I)]


def _state_folder(reader: Reader, named: list[_Named]) -> None:
    for each in named:
        if not re.fullmatch(FILE, each.found[0], re.I):
            each.statement.blank(*each.found.span())
            reader.state("data.source", each.path, each.statement)


def _state_sets(reader: Reader, by_statement: list[list[_Named]]) -> None:
    placed: list[tuple[str, _Named]] = []
    for named in by_statement:
        parts = _parts_of(named)
        if not parts:
            return
        placed += zip(parts, named, strict=True)
    tests = [part for part in ("feedback", "test", "final") if part in dict(placed)]
    if "train" not in dict(placed) or len(tests) not in (1, 2):
        return
    # One test set is 'test' and two are 'feedback' and 'final', whatever the plan calls them.
    keys: dict[str, str] = dict(zip(tests, ["test"] if len(tests) == 1 else ["feedback", "final"], strict=True))
    for part, each in placed:
        key = keys.get(part, part)
        each.statement.blank(*each.found.span())
        reader.state(f"data.{key}", each.path, each.statement)
        _read_count(reader, each, key)
    for statement in {each.statement for _, each in placed}:
        statement.take_all(r"\b(?:dev|development|val)\b")
    if len(tests) == 2 and "test" in tests:
        tables = listing([reader.value("data.feedback"), reader.value("data.final")])
        reader.assumed.append(f"The test sets of the feedback and the final phase, in that order: {tables}.")


def _parts_of(named: list[_Named]) -> list[str]:
    """The set of each, by the words beside it or else by its name. Nothing if that leaves a doubt."""
    statement = named[0].statement
    outside_code = re.sub(rf"`[^`]*`|{FILE}", lambda found: " " * len(found[0]), statement.rest, flags=re.I)
    words = [(found.start(), str(found.lastgroup)) for found in PART.finditer(outside_code)]
    if statement.field == "part" and (labelled := PART.search(statement.label)):
        words = [(-1, str(labelled.lastgroup)), *(each for each in words if each[1] != labelled.lastgroup)]
    by_words = [part for _, part in words]
    places = sorted([(start, "w") for start, _ in words] + [(each.found.start(), "t") for each in named])
    takes_turns = re.fullmatch("(wt)+|(tw)+", "".join(token for _, token in places))
    if takes_turns:
        return by_words
    by_names = [_part_in_name(each.path) for each in named]
    return by_names if all(by_names) and by_words in ([], by_names) else []


def _part_in_name(path: str) -> str:
    words = re.sub(r"[\W_]+", " ", PurePosixPath(path).stem)
    parts = {str(found.lastgroup) for found in PART.finditer(words)}
    # Such a file holds half of a set.
    is_half = re.search(r"(?i)\b(?:x|y|labels?|features?|inputs?|targets?|solutions?)\b", words)
    return parts.pop() if len(parts) == 1 and not is_half else ""


def _read_count(reader: Reader, named: _Named, key: str) -> None:
    counted = re.compile(rf" ?\(({COUNT}) (?:rows|samples|examples|images|sentences)\)", re.I)
    if found := counted.match(named.statement.rest, named.found.end()):
        named.statement.blank(*found.span())
        reader.claim(f"{key} rows", found[1], named.statement)


def _take_descriptions(reader: Reader, statement: Statement) -> None:
    first = reader.data.file
    if first and reader.data.may_be_folder and (statement.take_all(_BY_CLASS) or statement.fields):
        statement.take_all(rf"\b{_FOLDER}\b")
    if not reader.has_own_split:
        return
    if statement.fields or statement.field == "split":
        statement.take_all(_AS_IT_IS)
        statement.take_all(r"\b(?:our|the organi[sz]ers?'?s?'?) own\b")
