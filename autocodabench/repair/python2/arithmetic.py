"""Keeping Python 2's division and rounding."""

import ast
from collections.abc import Iterator

from autocodabench.repair.python2.kinds import Kind
from autocodabench.repair.script import Script

DIVISION = Kind("/ between whole numbers", "_old_div, which rounds down as Python 2 did")
_FLOORS = Kind("math.floor and math.ceil", "floats, as in Python 2")
_GIVE_FLOATS = {
    f"{module}.{name}" for module in ("math", "numpy") for name in ("sqrt", "exp", "log", "log2", "log10", "pi", "e")
} | {f"numpy.{name}" for name in ("mean", "std", "var", "linalg.norm", "float", "float32", "float64")}


def port_arithmetic(script: Script) -> Iterator[Kind]:
    for division in whole_divisions(script):
        if isinstance(division, ast.BinOp):
            script.wrap(division, "_old_div(", ")")
            script.replace_operator(division.left, "/", ",")
        else:
            script.wrap(division, "", ")")
            script.replace_operator(division.target, "/=", f" = _old_idiv({ast.unparse(division.target)},")
        yield DIVISION
    for node in script.nodes:
        name, call = script.library_name(node), None
        if isinstance(node, ast.expr) and name:
            call = script.call_of(node)
            if name == "operator.div" or (name == "numpy.divide" and call and is_plain_pair(call)):
                script.replace(node, "_old_" + name.partition(".")[2])
                yield DIVISION
        # As a whole number, the result would round down a division that follows.
        if name in ("math.floor", "math.ceil") and call and not is_used_as_whole(script, call):
            script.wrap(call, "float(", ")")
            yield _FLOORS


def whole_divisions(script: Script) -> list[ast.BinOp | ast.AugAssign]:
    """Those that may be between whole numbers."""
    if script.has_future("division"):
        return []
    floats = _floats_in(script)
    found: list[ast.BinOp | ast.AugAssign] = [
        node for node in script.find(ast.BinOp) if isinstance(node.op, ast.Div) and node not in floats
    ]
    in_place = [node for node in script.find(ast.AugAssign) if isinstance(node.op, ast.Div)]
    return found + [node for node in in_place if node.value not in floats]


def name_parts_of_targets(script: Script) -> None:
    """The port of `a[f(x)] /= b` reads its target twice, so whatever is computed there gets a name first."""
    for node in whole_divisions(script):
        if isinstance(node, ast.AugAssign):
            parts = list(_computed_parts(node.target))
            names = [f"_old_part{number}" for number in range(1, len(parts) + 1)]
            first = "".join(f"{name} = {ast.unparse(part)}; " for name, part in zip(names, parts, strict=True))
            script.wrap(node, first, "")
            for name, part in zip(names, parts, strict=True):
                script.replace(part, name)


def is_plain_pair(call: ast.Call) -> bool:
    return len(call.args) == 2 and not call.keywords


def is_used_as_whole(script: Script, call: ast.Call) -> bool:
    """In `int()`, or as an index, where old NumPy took a float."""
    parent = script.parent(call)
    if isinstance(parent, ast.Call):
        return isinstance(parent.func, ast.Name) and parent.func.id == "int"
    return isinstance(parent, ast.Slice)


def _computed_parts(node: ast.AST) -> Iterator[ast.expr]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Call) or (isinstance(child, ast.BinOp) and isinstance(child.op, ast.Div)):
            yield child
        else:
            yield from _computed_parts(child)


def _floats_in(script: Script) -> set[ast.AST]:
    """The expressions that plainly are no whole numbers."""
    floats: set[ast.AST] = set()
    for node in reversed(script.nodes):  # an expression comes after its parts
        match node:
            case ast.Constant(value=float()) | ast.Call(func=ast.Name(id="float")):
                is_float = True
            case ast.BinOp():
                is_float = node.left in floats or node.right in floats
            case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
                is_float = node.operand in floats
            case ast.Call():
                is_float = script.library_name(node.func) in _GIVE_FLOATS
            case _:
                is_float = script.library_name(node) in _GIVE_FLOATS
        if is_float:
            floats.add(node)
    return floats
