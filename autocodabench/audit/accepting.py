"""Warnings that an organiser has accepted, each with a reason, in a file beside the bundle, plan or spec."""

from pathlib import Path
from typing import Literal, NamedTuple

from autocodabench.codabench.bundle.document import Node, YamlError, load_yaml
from autocodabench.core.decoding import read_text
from autocodabench.core.errors import InputError
from autocodabench.core.findings import CHECKS
from autocodabench.core.results import Finding
from autocodabench.core.text import did_you_mean, listing, printable

FailOn = Literal["error", "warning"]
_FORM = "Write each line like 'single-phase: It is a class exercise.'"


class Accepted(NamedTuple):
    """`file` narrows it to the findings in one file or folder."""

    id: str
    reason: str
    file: str = ""

    def covers(self, found: Finding) -> bool:
        is_there = not self.file or f"{found.file}/".startswith(f"{self.file.rstrip('/')}/")
        return found.severity == "warning" and found.id == self.id and is_there


def accepted_file(source: Path) -> Path:
    source = source.resolve() if source.name in ("", "..") else source
    name = source.name if source.is_dir() else source.stem
    return source.parent / f"{name}.accepted.yaml"


def read_accepted(source: Path) -> list[Accepted]:
    path = accepted_file(source)
    if not path.is_file():
        return []
    try:
        root, repeated = load_yaml(read_text(path, "the accepted findings"), str(path))
    except YamlError as error:
        raise InputError(f"{path}:{error.line or 1}: {error}. Put the reason in quotes.") from None
    if repeated:
        id, line = repeated[0]
        raise InputError(f"{path}:{line}: '{id}' appears twice. Give it once, with a list of files and reasons.")
    if root.value is not None and not isinstance(root.value, dict):
        raise InputError(f"{path} holds no 'id: reason' lines. {_FORM}")
    accepted = []
    for id in root.value or {}:
        entries = root[id].entries() or [root[id]]
        accepted += [_read_one(path, id, entry) for entry in entries]
    return accepted


def _read_one(path: Path, id: str, node: Node) -> Accepted:
    place = f"{path}:{node.line}"
    if id not in CHECKS:
        raise InputError(f"{place}: no finding has the id '{id}'. {did_you_mean(id, CHECKS, 'See validate --list.')}")
    given = node.value if isinstance(node.value, dict) else {"reason": node.value}
    reason, file = given.get("reason"), given.get("file", "")
    if given.keys() - {"reason", "file"} or not isinstance(file, str):
        raise InputError(f"{place}: an entry has a reason, and perhaps one file. Remove the rest.")
    if not isinstance(reason, str) or not reason.strip():
        raise InputError(f"{place}: '{id}' is accepted without a reason. {_FORM}")
    return Accepted(id, printable(reason.strip()), file)


def apply_accepted(findings: list[Finding], accepted: list[Accepted]) -> list[Finding]:
    """An accepted warning stays on record, as information. An error cannot be accepted."""
    applied = []
    for found in findings:
        reason = next((each.reason for each in accepted if each.covers(found)), None)
        applied.append(found.model_copy(update={"severity": "info", "fix": f"Accepted: {reason}"}) if reason else found)
    return applied


def why_warnings_fail(findings: list[Finding], source: Path) -> str | None:
    ids = dict.fromkeys(each.id for each in findings if each.severity == "warning")
    if not ids:
        return None
    return f"It fails on its warnings: {listing(ids)}. Mend them, or accept them in {accepted_file(source)}."
