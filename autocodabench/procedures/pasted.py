"""A plan or spec that was pasted into the form. It is saved under runs/plans/, and built from there."""

import os
import re
from pathlib import Path

from autocodabench.core.errors import InputError
from autocodabench.core.files import hash_values, write_atomically
from autocodabench.spec.reader.read import read_plan
from autocodabench.spec.spec_file import is_spec, read_spec

SAVED_IN = ("runs", "plans")


def plan_path(path: str, pasted: str) -> str:
    """The path of a plan or spec that was either named or pasted."""
    if not pasted.strip() and is_text(path):
        path, pasted = "", path
    if not pasted.strip():
        return path
    if path:
        raise InputError("Give either a plan's path or its text, not both.")
    if is_spec("", pasted):
        name = f"{read_spec(pasted, 'The pasted spec').draft.slug}.yaml"
    else:
        name = f"{read_plan(pasted, 'The pasted plan').draft.slug}.md"
    saved = Path(*SAVED_IN, hash_values(pasted)[:12], name)
    write_atomically(saved, pasted)
    return str(saved)


def is_text(given_as_path: str) -> bool:
    """The form's field for the path comes first, and is as easy to paste a plan into."""
    looks_so = "\n" in given_as_path.strip() or given_as_path.startswith("{")
    return looks_so and not os.path.lexists(given_as_path)


def pasted_hash(file: Path) -> str | None:
    """The hash of its text, if this is where a pasted plan was saved."""
    is_saved = file.parts[-4:-2] == SAVED_IN and re.fullmatch("[0-9a-f]{12}", file.parent.name)
    return file.parent.name if is_saved else None


def folder_of(file: Path) -> Path:
    """Where the paths in a plan or spec start. For a pasted one, that is where the flows are served from."""
    return file.parents[3] if pasted_hash(file) else file.parent
