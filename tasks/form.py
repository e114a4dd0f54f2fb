"""What differs when a run comes from the UI's form: its name, the text in its fields, and the words of its messages."""

import os
import re
from collections.abc import Collection
from functools import cache
from typing import Any

from prefect.context import FlowRunContext

from autocodabench.commands import COMMANDS, IN_MANIFESTS

FREE_TEXT = ("plan_text", "agent")  # every character of these counts
# The form offers a name: an adjective and a short word, or in the old UI a Greek letter with a number, and a word.
_OFFERED_NAME = re.compile(
    "(Awesome|Rustic|Small|Gorgeous|Fantastic|Sleek|Intelligent|Unbranded|Refined|Licensed|Generic|Practical|Ergonomic"
    r"|Handcrafted|Tasty|Handmade|Incredible)-[A-Za-z]{1,6}"
    "|(alpha|beta|gamma|delta|epsilon|zeta|eta|theta|iota|kappa|lambda|mu|nu|xi|omicron|pi|rho|sigma|tau|upsilon|phi|chi"
    r"|psi|omega)\d*-[a-z-]+"
)
# A flag is left as it is in a command, in quotes, and in what a program printed, such as "required: --data".
_FLAG = re.compile(
    r"""(?P<kept>`[^`]*`|(?<!\w)'[^'\n]*'|"[^"\n]*"|\bautocodabench [a-z]+ .*?(?=\.\s|$)|(?:: |\[)--[^.\n]*)"""
    r"|(?P<another>another )?(?<![\w/=-])--(?P<name>[a-z][a-z-]*)(?![\w=])"
    r"(?: (?:(?P<example>[A-Z]+[:/][\w:/]+)|[A-Z]{2,}\b))?",
    re.MULTILINE,
)


def cleaned(parameter: str, value: Any) -> Any:
    """Every field is a text area, in which Enter adds a line break."""
    if not isinstance(value, str) or parameter in FREE_TEXT or os.path.lexists(value):
        return value
    return value.strip()


def name_in_form(given: str, title: str) -> str:
    """A name that someone typed is kept. So is the form's own offer, as it cannot be told from one for sure."""
    if _OFFERED_NAME.fullmatch(given):
        return f"{title} ({given})"
    adjective, _, animal = given.partition("-")
    is_made_by_the_server = adjective in _server_words("adj_any") and animal in _server_words("subj")
    return title if is_made_by_the_server else given


def in_form_words(text: str) -> str:
    """The same text, unless this run came from a form. That has fields where the command line has flags."""
    context = FlowRunContext.get()
    is_deployed = "PREFECT__FLOW_RUN_ID" in os.environ  # as are the flows that it starts in its process
    if not (is_deployed and context and context.flow and context.flow.name in COMMANDS):
        return text
    request = COMMANDS[context.flow.name].request
    fields = set(request.model_fields)
    if request.command == "batch":  # it tells of its experiments, whose fields are the manifest's keys
        fields.update(*(COMMANDS[name].request.model_fields for name in IN_MANIFESTS))
    return with_fields(text, fields, request.flow_names)


def with_fields(text: str, fields: Collection[str], renamed: dict[str, str]) -> str:
    def as_field(found: re.Match[str]) -> str:
        name = (found["name"] or "").replace("-", "_")
        if name not in fields:
            return found[0]
        shown = f"'{renamed.get(name, name)}'"
        if found["example"]:
            shown += f" set to {found['example']}"
        if found["another"]:
            return f"another value for the field {shown}"
        before = text[max(0, found.start() - 2) : found.start()]
        starts_a_sentence = before in ("", ". ", "? ") or before.endswith("\n")
        return f"The field {shown}" if starts_a_sentence else f"the field {shown}"

    worded = _FLAG.sub(as_field, text)
    return re.sub("(?<=[Tt]he same )command(?= resumes)", "form, sent again,", worded)


@cache
def _server_words(kind: str) -> frozenset[str]:
    """Prefect's server names a run from the word lists of coolname."""
    from coolname.data import config

    entry: Any = config.get(kind, {})
    return frozenset(entry.get("words", ())).union(*map(_server_words, entry.get("lists", ())))
