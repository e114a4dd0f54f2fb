"""Renamed modules, and the imports that Python 2 looked for in a file's own package first."""

import ast
import posixpath
import re
from collections.abc import Iterator

from fissix.fixes.fix_imports import MAPPING

from autocodabench.repair.protocol import Files
from autocodabench.repair.python2.kinds import Kind
from autocodabench.repair.script import Script

_RENAMED = Kind("modules such as cPickle and StringIO", "their successors, under the same local names")
_RELATIVE = Kind("implicit relative imports", "explicit ones")
_SUCCESSORS: dict[str, str] = MAPPING | {"future_builtins": "builtins", "UserDict": "collections"}


def siblings_of(name: str, files: Files) -> frozenset[str]:
    """The modules beside a file, if it is imported as part of a package."""
    folder = posixpath.dirname(name)
    if not folder or f"{folder}/__init__.py" not in files:
        return frozenset()
    as_package = re.compile(rf"\b(from|import)\s+[\w., ]*\b{re.escape(posixpath.basename(folder))}\b".encode())
    extends_path = any(b"sys.path" in content for content in files.values())
    if extends_path and not any(map(as_package.search, files.values())):
        return frozenset()
    inside = (each.removeprefix(f"{folder}/") for each in files if each.startswith(f"{folder}/") and each != name)
    return frozenset(found[1] for each in inside if (found := re.fullmatch(r"(\w+)(/__init__)?\.py", each)))


def port_imports(script: Script, siblings: frozenset[str], own_modules: set[str]) -> Iterator[Kind]:
    if script.has_future("absolute_import"):
        siblings = frozenset()
    successors = {old: new for old, new in _SUCCESSORS.items() if old not in own_modules}
    for node in script.find(ast.ImportFrom):
        if node.level or not node.module:
            continue
        names = ", ".join(map(ast.unparse, node.names))
        if node.module.partition(".")[0] in siblings:
            script.replace(node, f"from .{node.module} import {names}")
            yield _RELATIVE
        elif node.module in successors:
            script.replace(node, f"from {successors[node.module]} import {names}")
            yield _RENAMED
    for plain in script.find(ast.Import):
        ported = [_ported(alias, siblings, successors) for alias in plain.names]
        if kinds := [kind for _, kind in ported if kind]:
            script.replace(plain, "; ".join(statement for statement, _ in ported))
            yield from kinds


def _ported(alias: ast.alias, siblings: frozenset[str], successors: dict[str, str]) -> tuple[str, Kind | None]:
    top = alias.name.partition(".")[0]
    if top in siblings:
        package, _, last = alias.name.rpartition(".")
        if alias.asname:
            return f"from .{package} import {last} as {alias.asname}", _RELATIVE
        part = f"from .{package} import {last} as _old_part; " if package else ""
        return f"{part}from . import {top}", _RELATIVE
    if alias.name in successors:
        new, local = successors[alias.name], alias.asname or alias.name
        return (f"import {new}" if new == local else f"import {new} as {local}"), _RENAMED
    return f"import {ast.unparse(alias)}", None
