"""Renamed modules, and the imports that Python 2 looked for in a file's own package first."""

import ast
import posixpath
import re
from collections.abc import Iterator

from autocodabench.repair.protocol import Files
from autocodabench.repair.python2.fixers import RENAMED_MODULES
from autocodabench.repair.python2.kinds import Kind
from autocodabench.repair.script import Script

_RENAMED = Kind("modules such as cPickle and StringIO", "their successors, under the same local names")
_RELATIVE = Kind("implicit relative imports", "explicit ones")
_SUCCESSORS: dict[str, str] = RENAMED_MODULES | {"future_builtins": "builtins", "UserDict": "collections"}


def packages_in(files: Files) -> dict[str, set[str]]:
    """Each folder that is imported as a package, and the modules in it."""
    folders = {posixpath.dirname(name) for name in files if name.endswith("/__init__.py")}
    if any(b"sys.path" in content for content in files.values()):  # a folder on that path is not a package
        lines = b" ".join(line for each in files.values() for line in re.findall(rb"(?:from|import) [\w., ]+", each))
        imported = set(re.findall(r"\w+", lines.decode()))
        folders = {each for each in folders if posixpath.basename(each) in imported}
    packages: dict[str, set[str]] = {folder: set() for folder in folders}
    for name in files:
        folder, module = posixpath.split(name.removesuffix(".py").removesuffix("/__init__"))
        if folder in packages and name.endswith(".py"):
            packages[folder].add(module)
    return packages


def port_imports(script: Script, siblings: set[str], own_modules: set[str]) -> Iterator[Kind]:
    if script.has_future("absolute_import"):
        siblings = set()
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


def _ported(alias: ast.alias, siblings: set[str], successors: dict[str, str]) -> tuple[str, Kind | None]:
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
