"""The model as a participant who reads the pages. Its remarks are advice, and each must quote what is there."""

import re
from typing import Literal

from pydantic import BaseModel

from autocodabench.agents.conversation import Assistant, Conversation, prompt
from autocodabench.agents.faults import redacted
from autocodabench.codabench.bundle.competition import YAML_FILE, Competition
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.codabench.checks.programs import sources_of
from autocodabench.core.decoding import MAX_TEXT_BYTES, decode
from autocodabench.core.errors import InputError, MachineError, ServerFault, ToolRefused
from autocodabench.core.findings import finding
from autocodabench.core.results import Failure, Finding
from autocodabench.core.text import listing, shorten

MAX_TURNS = 3
MAX_REMARKS = 20
MAX_FILE = 20_000  # characters shown of each file
MAX_SHOWN = 120_000
MIN_QUOTE = 4


class Evidence(BaseModel):
    """A short passage, copied exactly."""

    file: str
    quote: str


class Remark(BaseModel):
    """One thing that would mislead or stop a participant."""

    topic: Literal["contradiction", "submission", "licence", "external data", "ties", "prizes"]
    remark: str
    evidence: list[Evidence]
    suggestion: str


def review_pages(assistant: Assistant, bundle: Tree, competition: Competition) -> list[Finding]:
    """The model sees the pages, competition.yaml and the programs, and no data."""
    files = _files_to_read(bundle, competition)
    found: list[Finding] = []
    refused: list[str] = []

    def remark(remarks: list[Remark]) -> str:
        """Give all your remarks, in one call."""
        found[:] = [each for one in remarks[:MAX_REMARKS] if (each := _with_evidence(one, files))]
        refused[:] = [one.remark for one in remarks[:MAX_REMARKS] if not _with_evidence(one, files)]
        if refused:
            raise ToolRefused(f"Not in the files: the evidence of {listing(refused)}. Send all remarks again.")
        return "Accepted."

    conversation = Conversation(assistant, "reviewer", prompt("reviewer"), [remark])
    conversation.say("\n\n".join(f"=== {name} ===\n{text}" for name, text in files.items()))
    try:
        for _ in range(MAX_TURNS):
            if not conversation.turn() or not refused:
                break
    except ServerFault:
        raise
    except (Failure, InputError, MachineError) as error:
        message = f"The review of the pages was cut short. {error}"
        found.append(finding("page-review", message, "Run it again with --force."))
    return found


def _files_to_read(bundle: Tree, competition: Competition) -> dict[str, str]:
    texts = {name: decode(bundle.read(name, MAX_TEXT_BYTES)) or "" for name in [YAML_FILE, *competition.pages]}
    for role in ("scoring_program", "ingestion_program"):
        for path in dict.fromkeys(task.parts[role] for task in competition.tasks if role in task.parts):
            texts |= {f"{path}/{name}": code for name, code in sources_of(bundle.part(path)).items()}
    shown, room = {}, MAX_SHOWN
    for name, text in texts.items():
        without_images = re.sub(r"base64,[\w+/=]+", "base64,…", text)
        if room > 0:
            shown[name] = redacted(without_images)[: min(MAX_FILE, room)]
            room -= len(shown[name])
    return shown


def _with_evidence(remark: Remark, files: dict[str, str]) -> Finding | None:
    lines = [_line_of(each.quote, files.get(each.file, "")) for each in remark.evidence]
    if not lines or None in lines:
        return None
    quotes = " ".join(f'{each.file}: "{shorten(" ".join(each.quote.split()), 200)}".' for each in remark.evidence[:3])
    message = f"{remark.topic.capitalize()}: {shorten(remark.remark, 600)} {quotes}"
    return finding("page-review", message, shorten(remark.suggestion, 600), remark.evidence[0].file, lines[0])


def _line_of(quote: str, text: str) -> int | None:
    if len(quote.strip()) < MIN_QUOTE:
        return None
    found = re.search(r"\s+".join(map(re.escape, quote.split())), text)
    return text.count("\n", 0, found.start()) + 1 if found else None
