"""Copying into a ported script the definitions of ours that it has come to use."""

import ast
import builtins
import copy
import functools
from pathlib import Path

from autocodabench.repair.script import Script

_HOMES = ("as_python2.py", "as_old_sklearn.py")
BUILTINS = "_old_builtins"  # for a script that has taken a built-in's name


def with_helpers(script: Script) -> str:
    needed = _needed_by(script.nodes) - script.all_bound
    waiting = list(needed)
    while waiting:
        more = _needed_by(list(ast.walk(_definitions()[waiting.pop()]))) - needed - script.all_bound
        needed |= more
        waiting += more
    if not needed:
        return script.text
    taken = set(dir(builtins)) if script.imports.starred else script.bound.get(script.module, set())
    copies = [_plain(node, taken) for name, node in _definitions().items() if name in needed - {BUILTINS}]
    if BUILTINS not in script.all_bound and (BUILTINS in needed or any(BUILTINS in each for each in copies)):
        copies.insert(0, ast.unparse(_definitions()[BUILTINS]))
    imports = [each for each in copies if each.startswith("import ")]
    blocks = ["\n".join(imports), *(each for each in copies if each not in imports)]
    first = next(each for each in script.module.body if not _is_preamble(each))
    script.add_before(first, ("\n\n\n".join(filter(None, blocks)) + "\n\n").split("\n"))
    return script.edited()


def _needed_by(nodes: list[ast.AST]) -> set[str]:
    return {node.id for node in nodes if isinstance(node, ast.Name) and node.id in _definitions()}


@functools.cache
def _definitions() -> dict[str, ast.stmt]:
    found: dict[str, ast.stmt] = {BUILTINS: ast.Import([ast.alias("builtins", BUILTINS)])}
    for home in _HOMES:
        for node in ast.parse((Path(__file__).with_name("inside") / home).read_bytes()).body:
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                found[node.name] = node
            elif isinstance(node, ast.Import) and node.names[0].asname:
                found[node.names[0].asname] = node
    return found


def _plain(definition: ast.stmt, taken: set[str]) -> str:
    return ast.unparse(ast.fix_missing_locations(_Plain(taken).visit(copy.deepcopy(definition))))


class _Plain(ast.NodeTransformer):
    """Frees a definition from its annotations, and from the built-ins whose names a script has taken."""

    def __init__(self, taken: set[str]) -> None:
        # `super()` finds its class only under its own name.
        self._taken = taken.intersection(dir(builtins)) - {"super"}

    def visit_arg(self, node: ast.arg) -> ast.arg:
        return ast.arg(node.arg)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        assert node.value
        return ast.Assign([node.target], self.visit(node.value))

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Attribute(ast.Name(BUILTINS), node.id) if node.id in self._taken else node


def _is_preamble(statement: ast.stmt) -> bool:
    """An import, a docstring, an earlier definition of ours, or what stands for a notebook's cell or magic."""
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return statement.name in _definitions()
    if isinstance(statement, ast.Expr):
        return isinstance(statement.value, ast.Constant)
    if isinstance(statement, ast.Assign):
        return isinstance(statement.targets[0], ast.Name) and statement.targets[0].id == "__cell__"
    return isinstance(statement, ast.Import | ast.ImportFrom | ast.Pass)
