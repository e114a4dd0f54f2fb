"""A file's syntax tree in the form that layout, comments, import aliases and exact ports do not change."""

import ast
import builtins
import re
from collections import Counter
from collections.abc import Iterator

from autocodabench.core.syntax import parse_quietly
from autocodabench.repair.old_forms import OLD_FORM
from autocodabench.repair.sources import MASK, script_of
from autocodabench.repair.table.ports import plain_keras, ports

LIBRARY = "@"  # begins the full name of what was imported. No name in Python code can.
_MAGIC = re.compile(rf"{re.escape(MASK)}(.*)")
_USUAL_ALIASES = {"np": "numpy", "pd": "pandas", "plt": "matplotlib.pyplot", "tf": "tensorflow"}


def may_be_a_port(before: str, after: str) -> bool:
    """Whether a word of the table has come or gone. Porting is slow, and can explain no other edit."""
    had, has = (Counter(re.findall(r"\w+", script)) for script in (before, after))
    return any(word in ports().words or word.startswith(OLD_FORM) for word in (had - has) + (has - had))


def tree_of(name: str, content: bytes, *, ported: bool) -> ast.Module | None:
    """If `ported`, after every port that has no caveat. None if it is not Python 3."""
    from autocodabench.repair.table.porting import as_ported  # libcst is slow to import, and seldom needed

    script = script_of(name, content)
    if not parse_quietly(script):
        return None
    if ported:
        script = as_ported(script, with_caveats=False)
    if name.lower().endswith(".ipynb"):  # a magic is masked as a comment, but it runs
        script = _MAGIC.sub(lambda magic: f"__magic__({magic[1]!r})", script)
    return parse_quietly(script)


def assigned_anywhere(tree: ast.AST) -> set[str]:
    """Those given a value anywhere, by anything but an import."""
    names: set[str] = set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(id=name, ctx=ast.Store() | ast.Del()) | ast.arg(arg=name):
                names.add(name)
            case ast.MatchMapping(rest=str(name)):
                names.add(name)
            case ast.alias():
                pass
            case _ if isinstance(getattr(node, "name", None), str):  # def, class, except and case
                names.add(vars(node)["name"])
    return names


def read_names(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}


def undefined_names(tree: ast.Module) -> set[str]:
    if _has_star_import(tree):
        return set()
    imported = {local for statement in _all_imports(tree) for local, _ in _bindings(statement)}
    used = {name for name in read_names(tree) if not name.startswith((LIBRARY, "__"))}
    return used - assigned_anywhere(tree) - imported - set(dir(builtins))


def plain_imports(tree: ast.Module, own_modules: set[str]) -> dict[str, str]:
    """Each name that stands for one thing of a library throughout the file, and that thing's full name."""
    if _has_star_import(tree):  # it may bind any name
        return {}
    unconditional = {id(statement) for statement in _unconditional_imports(tree)}
    doubtful = assigned_anywhere(tree)
    meanings: dict[str, str] = {}
    for statement in _all_imports(tree):
        for local, full in _bindings(statement):
            is_library = full.partition(".")[0] not in {"", "__future__", *own_modules}
            if not is_library or id(statement) not in unconditional or meanings.setdefault(local, full) != full:
                doubtful.add(local)
    return {local: full for local, full in meanings.items() if local not in doubtful}


def forgotten_imports(undefined: set[str], imports_after: dict[str, str]) -> dict[str, str]:
    """Imports that supply an undefined name with the thing of that name."""
    return {
        local: full
        for local, full in imports_after.items()
        if local in undefined and (full.rpartition(".")[2] == local or _USUAL_ALIASES.get(local) == full)
    }


def resolve_imports(tree: ast.Module, imports: dict[str, str]) -> None:
    """Spell out each imported name where it is used, and remove its import. An unused one leaves no trace."""
    _Resolver(imports).visit(tree)


class _Resolver(ast.NodeTransformer):
    def __init__(self, imports: dict[str, str]) -> None:
        self._imports = imports

    def visit_Import(self, node: ast.Import | ast.ImportFrom) -> ast.AST | None:
        pairs = zip(node.names, _bindings(node), strict=True)
        node.names = [alias for alias, (local, _) in pairs if local not in self._imports]
        return node if node.names else None

    visit_ImportFrom = visit_Import

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id in self._imports:
            node.id = LIBRARY + plain_keras(self._imports[node.id])
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.value, ast.Name) or not node.value.id.startswith(LIBRARY):
            return node
        full = plain_keras(f"{node.value.id.removeprefix(LIBRARY)}.{node.attr}")
        return ast.copy_location(ast.Name(LIBRARY + full, node.ctx), node)


def _all_imports(tree: ast.AST) -> list[ast.Import | ast.ImportFrom]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]


def _unconditional_imports(scope: ast.Module | ast.FunctionDef | ast.ClassDef) -> Iterator[ast.stmt]:
    """Not those under `try` or `if`, where success is itself a decision, nor those that become a class's attributes."""
    for statement in scope.body:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            yield from _unconditional_imports(statement)
        elif isinstance(statement, ast.Import | ast.ImportFrom) and not isinstance(scope, ast.ClassDef):
            yield statement


def _has_star_import(tree: ast.Module) -> bool:
    return any(alias.name == "*" for statement in _all_imports(tree) for alias in statement.names)


def _bindings(statement: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, str]]:
    """The local name and the full name, for each thing imported."""
    for alias in statement.names:
        if isinstance(statement, ast.ImportFrom):
            yield alias.asname or alias.name, f"{'.' * statement.level}{statement.module or ''}.{alias.name}"
        elif alias.asname:
            yield alias.asname, alias.name
        else:
            top = alias.name.partition(".")[0]
            yield top, top
