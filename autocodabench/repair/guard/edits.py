"""What is left of an edit once the typed operations are taken out of it."""

import ast
import json
import posixpath
import re
import sys
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from autocodabench.core.decoding import decode
from autocodabench.core.paths import lies_in_any
from autocodabench.core.syntax import parse_quietly
from autocodabench.core.text import shorten
from autocodabench.repair.guard import trees
from autocodabench.repair.guard.differences import Difference, differences
from autocodabench.repair.guard.renames import apply_safe_renames, is_made_by_its_author
from autocodabench.repair.names import library_names, local_modules
from autocodabench.repair.path_slips import is_mended_path
from autocodabench.repair.protocol import Diagnosis, Files
from autocodabench.repair.sources import is_metadata, is_python, place_in, script_of

_CODING = re.compile(rb"(?:.*\n)?[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)")


class Unexplained(NamedTuple):
    """A change that is not a port from the table, a mended path, a rename or a dropped unused import."""

    file: str
    place: str
    what: str

    def __str__(self) -> str:
        return f"{self.place} {self.what}"


def unexplained(before: Files, after: Files, diagnosis: Diagnosis | None = None) -> list[Unexplained]:
    """Nothing, if the edit is verified. Only a path that the `diagnosis` shows to be missing can be mended."""
    before = _follow_move(before, after)
    own = local_modules([*before, *after])
    found = []
    for name in sorted(name for name in before.keys() | after.keys() if before.get(name) != after.get(name)):
        if name not in before or name not in after:
            found.append(Unexplained(name, name, "is new" if name in after else "is gone"))
        elif is_python(name):
            found += _in_code(name, before, after[name], own, diagnosis)
        elif not _is_same_command(name, before, after):
            found.append(Unexplained(name, name, "is changed"))
    return found


def _in_code(name: str, before: Files, new: bytes, own: set[str], diagnosis: Diagnosis | None) -> list[Unexplained]:
    if _around_the_code(name, before[name]) != _around_the_code(name, new):
        return [Unexplained(name, name, "is changed outside its code")]
    try:
        left = _left_over(name, before, new, own, _reported_undefined(diagnosis))
    except RecursionError:
        return [Unexplained(name, name, "is nested too deeply to compare")]
    if left is None:
        return [Unexplained(name, name, "is not Python 3 both before and after, and so cannot be compared")]
    script = script_of(name, new)
    return [
        Unexplained(name, place_in(name, script, _line_of(each, script)), _describe(each))
        for each in left
        if not _mends_a_path(name, each, diagnosis)
    ]


def _left_over(name: str, before: Files, content: bytes, own: set[str], undefined: set[str]) -> list[Difference] | None:
    ported = trees.may_be_a_port(script_of(name, before[name]), script_of(name, content))
    old, new = (trees.tree_of(name, each, ported=ported) for each in (before[name], content))
    if not old or not new:
        return None
    importers = "\n".join(_importers_of(name, before))
    had, has = trees.plain_imports(old, own), trees.plain_imports(new, own)
    undefined = undefined & trees.undefined_names(old)
    had |= trees.forgotten_imports(undefined, has)
    for local, _ in had.items() ^ has.items():
        if _may_be_passed_on(local, name, importers):  # so it counts, though this file does not use it
            had.pop(local, None)
            has.pop(local, None)
    trees.resolve_imports(old, had)
    trees.resolve_imports(new, has)
    apply_safe_renames(old, list(differences(old, new)), importers, undefined)
    return list(differences(old, new))


def _reported_undefined(diagnosis: Diagnosis | None) -> set[str]:
    """Only a name that stopped the run is mended. Any other may be in a step that always failed in silence."""
    said = f"{diagnosis.error}\n{diagnosis.output}" if diagnosis else ""
    return set(re.findall(r"NameError: name '(\w+)' is not defined", said))


def _may_be_passed_on(local: str, name: str, importers: str) -> bool:
    module = re.escape(_module_of(name))
    takes_all = re.search(rf"\b{module} import \*", importers) and re.search(rf"\b{local}\b", importers)
    return bool(takes_all or re.search(rf"(?:\.|\b{module} import (?:\([^)]*|.*))\b{local}\b", importers))


def _module_of(name: str) -> str:
    path = PurePosixPath(name)
    return path.parent.name if path.stem == "__init__" else path.stem


def _importers_of(name: str, files: Files) -> Iterator[str]:
    """The code of each other file in the same program that names this one."""
    module = re.escape(_module_of(name))
    for other in filter(is_python, files):
        script = script_of(other, files[other])
        if other != name and re.search(rf"(?m)^.*(?:import|%run).*\b{module}\b|from [\w.]*\b{module}\b", script):
            yield script


def _follow_move(before: Files, after: Files) -> Files:
    """`before`, with a script under its new name, if it was the only one in its folder that could have been meant."""
    gone, come = list(before.keys() - after.keys()), list(after.keys() - before.keys())
    if len(gone) != 1 or len(come) != 1 or not (gone[0].endswith(".py") and come[0].endswith(".py")):
        return before
    old, new = gone[0], come[0]
    folder = posixpath.dirname(old)
    beside = [name for name in before if name.endswith(".py") and posixpath.dirname(name) == folder and name != old]
    has_rival = any(not any(_importers_of(name, {old: before[old]})) for name in beside)
    libraries = {name.partition(".")[0] for name in library_names(before)} | sys.stdlib_module_names
    hides_library = posixpath.basename(new).removesuffix(".py") in libraries
    if posixpath.dirname(new) != folder or has_rival or hides_library or _uses_its_own_model(old, before[old]):
        return before
    return {new if name == old else name: content for name, content in before.items()}


def _uses_its_own_model(name: str, content: bytes) -> bool:
    tree = parse_quietly(script_of(name, content))
    classes = [node for node in tree.body if isinstance(node, ast.ClassDef)] if tree else []
    return tree is None or any(is_made_by_its_author(owner, tree) for owner in classes)


def _is_same_command(name: str, before: Files, after: Files) -> bool:
    """Apart from `python3` for `python`. A script's name is mended by rule."""
    commands = [re.sub(rb"\bpython3?\b", b"python", files[name]).split() for files in (before, after)]
    return is_metadata(name) and commands[0] == commands[1]


def _around_the_code(name: str, content: bytes) -> object:
    """What decides how a file runs, and is not in its syntax tree: an odd encoding, or a notebook's tags and kernel."""
    if not name.lower().endswith(".ipynb"):
        declared = _CODING.match(content)
        return declared[1] if declared and not re.match(rb"(?i)utf-?8|latin|iso|ascii|cp125", declared[1]) else None
    try:
        notebook = json.loads(decode(content) or "")
        cells = [{**cell, "source": ""} if cell["cell_type"] == "code" else cell for cell in notebook["cells"]]
    except (ValueError, RecursionError, LookupError, TypeError):
        return content
    return {**notebook, "cells": cells}, content.count(b"# not Python")


def _mends_a_path(name: str, difference: Difference, diagnosis: Diagnosis | None) -> bool:
    match difference:
        case Difference(old=ast.Constant(value=str(old)), new=ast.Constant(value=str(new))) if diagnosis:
            is_in_failed_program = lies_in_any(name, [diagnosis.program]) or not diagnosis.scorers
            return is_in_failed_program and is_mended_path(old, new, diagnosis)
    return False


def _line_of(difference: Difference, script: str) -> int:
    """A port may have added lines above it."""
    return min(difference.line, script.count("\n") + 1)


def _describe(difference: Difference) -> str:
    old, new = (_shown(node) for node in (difference.old, difference.new))
    if old and new:
        return f"changes {old} to {new}"
    return f"adds {new}" if new else f"removes {old}"


def _shown(node: ast.AST | None) -> str:
    if node is None:
        return ""
    text = ast.unparse(node).strip().partition("\n")[0] or type(node).__name__  # an operator has no text of its own
    spelt = re.sub(rf"{trees.LIBRARY}(?=\w)", "", text)
    return f"`{shorten(spelt, 80)}`"
