"""The names that a piece of code binds, and those that it takes from outside."""

import ast
from collections.abc import Iterable

from autocodabench.repair.running import Function

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
OwnScope = ast.Lambda | ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


def bound_in_scope(nodes: Iterable[ast.AST]) -> set[str]:
    """Those that these nodes bind in the scope that they lie in."""
    names: set[str] = set()
    for node in nodes:
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                names.add(name)
            case ast.alias():
                names.add(node.asname or node.name.partition(".")[0])
        if isinstance(node, Definition):
            names.add(node.name)
        elif not isinstance(node, OwnScope):
            names |= bound_in_scope(ast.iter_child_nodes(node))
    return names


def declared_global(node: ast.AST) -> set[str]:
    return {name for each in ast.walk(node) if isinstance(each, ast.Global) for name in each.names}


def free_names(node: ast.AST) -> set[str]:
    """Those that it reads from the scope round it."""
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Load) else set()
    names = {name for child in ast.iter_child_nodes(node) for name in free_names(child)}
    if isinstance(node, ast.AugAssign):
        return names | bound_in_scope([node.target])
    if not isinstance(node, Function | OwnScope):
        return names
    local = bound_in_scope(ast.iter_child_nodes(node)) - declared_global(node)
    in_defaults = free_names(node.args) if isinstance(node, Function | ast.Lambda) else set()
    return (names - local) | in_defaults


def definitions_behind(names: Iterable[str], modules: Iterable[ast.Module]) -> list[Definition]:
    """The top-level functions and classes of these names, and those that they name in turn."""
    by_name: dict[str, list[Definition]] = {}
    for module in modules:
        for node in module.body:
            if isinstance(node, Definition):
                by_name.setdefault(node.name, []).append(node)
    found = [node for name in names for node in by_name.pop(name, [])]
    for node in found:
        named = free_names(node) | module_attributes(node)
        found += [each for name in sorted(named) for each in by_name.pop(name, [])]
    return found


def module_attributes(node: ast.AST) -> set[str]:
    """`scale`, for `helpers.scale`, where `helpers` comes from outside and so may be a module."""
    outside = free_names(node)
    attributes = [each for each in ast.walk(node) if isinstance(each, ast.Attribute)]
    return {each.attr for each in attributes if isinstance(each.value, ast.Name) and each.value.id in outside}
