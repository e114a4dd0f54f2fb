"""Findings as the annotations of GitHub Actions."""

import os
from pathlib import Path

from autocodabench.core.results import Finding, Result

_LEVELS = {"error": "error", "warning": "warning", "info": "notice"}


def as_annotations(result: Result, source: Path) -> list[str]:
    """`source` is the bundle, plan or spec. A finding in a file that the repository lacks is put on that."""
    lines = [_annotation(each, source) for each in result.findings]
    if result.error and not any(each.severity == "error" for each in result.findings):
        lines.append(f"::error::{_escaped(result.error)}")
    return lines


def _annotation(found: Finding, source: Path) -> str:
    path = source / found.file if source.is_dir() else source
    is_there = path.exists() and (source.is_dir() or Path(found.file).name == source.name)
    properties = {"file": os.path.relpath(path if is_there else source), "title": found.id}
    if is_there and found.line:
        properties["line"] = str(found.line)
    listed = ",".join(f"{name}={_as_property(value)}" for name, value in properties.items())
    place = "" if is_there else f"{found.place}: "
    text = f"{place}{found.message} {found.fix}"
    return f"::{_LEVELS[found.severity]} {listed}::{_escaped(text)}"


def _as_property(text: str) -> str:
    return _escaped(text).replace(":", "%3A").replace(",", "%2C")


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
