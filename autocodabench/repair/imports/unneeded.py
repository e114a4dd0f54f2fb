"""Imports of a missing library that the predictions do not need."""

import ast
import builtins
import copy
import re
from dataclasses import dataclass, field

from autocodabench.compiler.rendering import TEMPLATES
from autocodabench.core.results import Deviation
from autocodabench.repair.imports.drawing import DRAWING, drawing_statements
from autocodabench.repair.imports.libraries import PACKAGES, lacking, libraries_in
from autocodabench.repair.interface import Interface
from autocodabench.repair.names import local_modules
from autocodabench.repair.probe import Probe
from autocodabench.repair.protocol import Files, Repair
from autocodabench.repair.running import Modules, file_of, imported_files, reached_nodes, words_in
from autocodabench.repair.sources import parsed, replaced, script_of, with_script

_NO_BARS = "without_progress_bars"
_BARS = {"tqdm", "trange", "tqdm_notebook", "tnrange"}
# Importing one of these changes other libraries, although no code names it again.
REGISTERS = re.compile(
    r"enable_|patch|regist|plugin|accessor|sklearnex|daal4py|swifter|janitor|pillow_|tensorflow_|intel_|_envs?\b"
)
Import = ast.Import | ast.ImportFrom


@dataclass
class _Removal:
    """How one file does without one library."""

    file: str
    library: str
    change: str
    aliases: list[ast.alias]
    statements: dict[ast.stmt, str] = field(default_factory=dict)  # each with its replacement
    caveat: str = ""


def drop_unneeded_imports(files: Files, probe: Probe, image: str, interface: Interface) -> Repair:
    modules, reached = running_code(files, interface)
    own = local_modules([*files, *interface.files])
    possible = [
        removal
        for file, nodes in reached.items()
        for library in sorted(libraries_in(modules[file], nodes) - own)
        if (removal := _removal(file, library, modules, reached))
    ]
    missing = lacking({each.library for each in possible}, probe, image)
    removals = [each for each in possible if each.library in missing]
    repaired = dict(files)
    for file in {each.file for each in removals}:
        edits = _edits(reached[file], [each for each in removals if each.file == file])
        repaired[file] = with_script(file, files[file], replaced(script_of(file, files[file]), edits))
    if any(each.library == "tqdm" for each in removals):
        repaired[f"{_NO_BARS}.py"] = (TEMPLATES / f"{_NO_BARS}.py").read_bytes()
    return Repair(repaired, list(map(_deviation, removals)))


def running_code(files: Files, interface: Interface) -> tuple[Modules, dict[str, list[ast.AST]]]:
    """The modules that may run, and in each the nodes that may."""
    modules = {file: module for file, module in parsed(files).items() if file.endswith(".py")}
    if interface.file in modules:
        modules = {file: modules[file] for file in imported_files([interface.file], modules)}
    as_scripts = not interface.takes_code and interface.file not in modules
    return modules, reached_nodes(modules, [interface.name, *interface.methods], as_scripts=as_scripts)


def _removal(file: str, library: str, modules: Modules, reached: dict[str, list[ast.AST]]) -> _Removal | None:
    nodes = reached[file]
    full_names = {
        alias: full
        for node in nodes
        if isinstance(node, Import)
        for alias in node.names
        if (full := _full_name(node, alias)).partition(".")[0] == library
    }
    aliases = list(full_names)
    if any(map(REGISTERS.search, full_names.values())):
        return None
    if library == "tqdm" and all(full == "tqdm" or full.rpartition(".")[2] in _BARS for full in full_names.values()):
        return _Removal(file, library, "the same loops without progress bars", aliases)
    names = {alias.asname or alias.name.partition(".")[0] for alias in aliases}
    if "*" in names and (library not in DRAWING - {"pylab"} or _has_unbound_names(modules[file], nodes)):
        return None  # pylab's star even replaces `sum` and `any`
    if names & _taken_by_others(file, modules, reached):
        return None
    if not any(isinstance(node, ast.Name) and node.id in names for node in nodes):
        is_bare = any(full == alias.name and not alias.asname for alias, full in full_names.items())
        caveat = f"importing {library} may itself have had an effect" if is_bare and library not in PACKAGES else ""
        return _Removal(file, library, "dropped, as nothing that runs uses it", aliases, caveat=caveat)
    statements = drawing_statements(nodes, names) if library in DRAWING else None
    if statements is None:
        return None
    return _Removal(file, library, "dropped, with the statements that only draw", aliases, statements)


def _full_name(node: Import, alias: ast.alias) -> str:
    return f"{'.' * node.level}{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name


def _has_unbound_names(module: ast.Module, nodes: list[ast.AST]) -> bool:
    """Whether a name may have come from a star import."""
    bound = {*dir(builtins), "__file__"}
    for node in ast.walk(module):
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                bound.add(name)
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.ExceptHandler(name=str(name)):
                bound.add(name)
            case ast.alias():
                bound.add(node.asname or node.name.partition(".")[0])
    return any(isinstance(node, ast.Name) and node.id not in bound for node in nodes)


def _taken_by_others(file: str, modules: Modules, reached: dict[str, list[ast.AST]]) -> set[str]:
    """The names that other files may get from this one."""
    taken = set()
    for other in modules.keys() - {file}:
        for node in reached[other]:
            if isinstance(node, ast.ImportFrom) and file_of(node.module or "", other, modules, node.level) == file:
                names = {alias.name for alias in node.names}
                taken |= words_in(reached[other]) if "*" in names else names
            elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
                taken |= {node.attr} if file_of(node.value.id, other, modules) == file else set()
    return taken


def _edits(nodes: list[ast.AST], removals: list[_Removal]) -> dict[ast.stmt, str]:
    edits = {statement: text for each in removals for statement, text in each.statements.items()}
    libraries = {alias: each.library for each in removals for alias in each.aliases}
    for node in nodes:
        if not isinstance(node, Import) or not any(alias in libraries for alias in node.names):
            continue
        rest = copy.copy(node)
        rest.names = [alias for alias in node.names if alias not in libraries]
        lines = [ast.unparse(rest)] if rest.names else []
        for alias in (alias for alias in node.names if libraries.get(alias) == "tqdm"):
            if isinstance(node, ast.ImportFrom):
                lines.append(f"from {_NO_BARS} import {ast.unparse(alias)}")
            else:
                lines.append(f"import {_NO_BARS} as {alias.asname or 'tqdm'}")
        edits[node] = "; ".join(lines) or "pass"
    return edits


def _deviation(removal: _Removal) -> Deviation:
    return Deviation(
        original=f"import of {removal.library}",
        change=removal.change,
        reason="the image lacks it, and the predictions do not need it",
        files=[removal.file],
        caveat=removal.caveat,
    )
