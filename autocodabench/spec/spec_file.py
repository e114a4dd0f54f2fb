"""A spec as YAML: reading a person's, and writing ours."""

import re
from pathlib import Path
from typing import Any

import yaml

from autocodabench.codabench.bundle.document import Node, YamlError, load_yaml
from autocodabench.core.errors import InputError
from autocodabench.core.files import hash_values
from autocodabench.core.results import Question
from autocodabench.core.text import shorten
from autocodabench.spec.reading import Origin, Reading, Values

# Here YAML's own guesses would turn the class `no` into false, and the code `007` into 7.
_AS_WRITTEN = re.compile(
    r"title|description|data\.(?!season).*|.*\.(name|per|key|title|stratify_by|from|to|after|before|reward)"
)
_QUESTION = "# QUESTION"
_UNANSWERED = "# draft"


def is_spec(name: str, text: str) -> bool:
    if Path(name).suffix.lower() in (".yaml", ".yml", ".json"):
        return True
    in_braces = re.match(r'\s*\{\s*"?spec"?: *\d', text)
    return bool(in_braces or re.search(r"(?m)^spec: *\d+ *(#.*)?$", text))


def read_spec(text: str, name: str) -> Reading:
    """Faults are questions. Only a text that is no spec at all raises."""
    try:
        root, repeated = load_yaml(text, name)
    except YamlError as error:
        place = f"{name}, line {error.line}" if error.line else name
        raise InputError(f"{place}: it is not valid YAML ({error}). Quote any value that holds a colon.") from None
    if not isinstance(root.value, dict):
        raise InputError(f"{name} holds no 'key: value' lines. `autocodabench init spec` writes an example.")
    lines: dict[str, int] = {}
    values = _plain(root, "", lines)
    asked = [_ask(text, line, key, f"'{key}' appears twice.", "Remove one.") for key, line in repeated]
    if "spec" not in values:
        asked.append(_ask(text, 1, "spec", "The format's version is missing.", "Start the file with 'spec: 1'."))
    if _QUESTION in text and f"{_UNANSWERED} {_digest(values)}" in text:
        line = text[: text.index(_QUESTION)].count("\n") + 1
        fix = "Change what is wrong. If all is right as it stands, delete the QUESTION lines."
        asked.append(_ask(text, line, "", "This draft has not been edited since its questions were asked.", fix))
    return Reading(Origin(Path(name).name, lines), text, values, is_plan=False, asked=tuple(asked))


def as_yaml(values: Values, questions: list[Question] | None = None) -> str:
    """Each question stands as a comment above the value that it is about."""
    text = yaml.safe_dump(values, sort_keys=False, allow_unicode=True, width=1000)
    if not questions:
        return text
    written = read_spec(text, "draft.yaml")
    rows = text.splitlines()
    comments: dict[int, list[str]] = {}
    for question in questions:
        line = written.origin.line_of(question.field)
        comments.setdefault(line - 1 if line else len(rows), []).extend(_as_comment(question))
    out = [
        f"{_UNANSWERED} {_digest(written.values)}: answer each question by editing the values, then build this file."
    ]
    for number, row in enumerate([*rows, ""]):
        indent = " " * (len(row) - len(row.lstrip()))
        out += [indent + comment for comment in comments.get(number, [])]
        out.append(row)
    return "\n".join(out)


def _as_comment(question: Question) -> list[str]:
    about = f' Line {question.line} of the plan: "{shorten(question.quote, 300)}"' if question.line else ""
    parts = [
        f"{_QUESTION} ({question.field}){about}",
        f"#   {question.question}",
        f"#   Suggested: {question.suggestion}",
    ]
    return [" ".join(part.splitlines()) for part in parts]


def _plain(node: Node, field: str, lines: dict[str, int]) -> Any:
    """The node's value, noting the line of everything in it. A key with no value counts as left out."""
    if field and node.line:
        lines[field] = node.line
    prefix = f"{field}." if field else ""
    if isinstance(node.value, dict):
        given = [key for key, value in node.value.items() if value is not None]
        return {str(key): _plain(node[key], f"{prefix}{key}", lines) for key in given}
    if entries := node.entries():
        return [_plain(entry, f"{prefix}{position}", lines) for position, entry in enumerate(entries)]
    if isinstance(node.source, yaml.ScalarNode) and _AS_WRITTEN.fullmatch(field):
        return node.source.value
    return node.value


def _ask(text: str, line: int, field: str, question: str, suggestion: str) -> Question:
    quote = "".join(text.split("\n")[line - 1 : line]).strip()
    return Question(line=line, quote=quote, field=field, question=question, suggestion=suggestion)


def _digest(values: Values) -> str:
    return hash_values(repr(values))[:8]
