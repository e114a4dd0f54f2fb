"""What no port can keep of Python 2, at the places where it may change a result."""

import ast
from collections.abc import Iterator

from autocodabench.repair.python2.arithmetic import is_plain_pair
from autocodabench.repair.python2.evidence import dictionaries_in, makes_unordered
from autocodabench.repair.python2.kinds import Doubt
from autocodabench.repair.python2.library import DRAWS, binary_files, csv_files
from autocodabench.repair.script import Script, last_name

_ORDER = "the order of a dictionary or set", "Python 2 went through a dictionary or set in another order"
_TEXT = "text as bytes", "Python 2's strings were bytes, which compare, count and split otherwise"
_VIEWS = {prefix + view for prefix in ("", "iter", "view") for view in ("keys", "values", "items")}
_IGNORE_ORDER = {"len", "sum", "set", "frozenset", "any", "all", "dict", "Counter", "update", "unique", "mean", "print"}
_RANK = {"sorted", "sort", "min", "max"}  # with a key, the order decides ties
_KEEP_ORDER = {"list", "tuple", "iter", "array", "asarray", "map", "filter", "imap"}
_USE_ORDER = {"enumerate", "zip", "izip", "join", "next", "extend", "OrderedDict", "sample", "fromiter", "reduce"}
_IGNORED_METHODS = {"__cmp__", "__getslice__", "__setslice__", "__coerce__"}


def doubts_in(script: Script) -> Iterator[Doubt]:
    for node in script.find(ast.expr):
        if _is_only_shown(script, node):
            continue
        if _order_matters(script, node):
            yield Doubt(*_ORDER, node.lineno)
        if _mixes_bytes_and_text(script, node):
            yield Doubt(*_TEXT, node.lineno)
        if isinstance(node, ast.Call) and (doubt := _doubt_about_call(script, node)):
            yield Doubt(*doubt, node.lineno)
    for method in script.find(ast.FunctionDef):
        if method.name in _IGNORED_METHODS:
            yield Doubt(method.name, "Python 3 never calls it", method.lineno)
    as_text = csv_files(script)
    for call, uses in script.remembered(binary_files).items():
        if call not in as_text and any(_reads_lines(script, use) for use in uses):
            yield Doubt(*_TEXT, call.lineno)


def _doubt_about_call(script: Script, call: ast.Call) -> tuple[str, str] | None:
    name = script.library_name(call.func)
    builtin = call.func.id if isinstance(call.func, ast.Name) and script.is_free(call.func) else ""
    if builtin == "hash" and getattr(script.function_of(call), "name", "") != "__hash__":
        return "hash()", "Python 2 gave other numbers for text"
    if builtin in ("exec", "eval", "execfile"):
        return f"{builtin}()", "the code that it runs is not ported"
    if builtin in (*DRAWS, "floor", "ceil", "divide") and not name and {"random", "math"} & {*script.imports.starred}:
        return f"{builtin}()", "`import *` hides whose it is, and Python 2's gave other results"
    seed = call.args[0] if name in ("random.seed", "random.Random") and call.args else None
    if isinstance(seed, ast.Constant) and isinstance(seed.value, str | float):
        return "a seed that is no whole number", "Python 2 drew other numbers from it"
    if name == "numpy.divide" and not is_plain_pair(call):
        return "numpy.divide", "under Python 2 it rounded down between whole numbers"
    return None


def _is_only_shown(script: Script, node: ast.AST) -> bool:
    for parent in script.above(node):
        if isinstance(parent, ast.stmt):
            return isinstance(parent, ast.Raise | ast.Assert) or _only_shows(parent)
    return False


def _only_shows(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(value=ast.Call() as call):
            to_a_file = any(each.arg == "file" and "std" not in ast.unparse(each.value) for each in call.keywords)
            return last_name(call.func) in ("print", "info", "debug", "warning", "warn") and not to_a_file
        case ast.Expr(value=ast.Constant()):
            return True
    return False


def _order_matters(script: Script, node: ast.expr) -> bool:
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        owner = script.source(node.func.value)
        if owner in script.remembered(_ordered_in):
            return False
        if node.func.attr in ("most_common", "popitem"):
            return True
        if node.func.attr in _VIEWS and not node.args:
            return _uses_order(script, node, is_sequence=True)
    is_variable = isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load)
    is_unordered = makes_unordered(node) or (is_variable and script.source(node) in script.remembered(dictionaries_in))
    return is_unordered and _uses_order(script, node, is_sequence=False)


def _ordered_in(script: Script) -> set[str]:
    calls = [(node, node.value) for node in script.find(ast.Assign) if isinstance(node.value, ast.Call)]
    ordered = [node for node, call in calls if last_name(call.func) in ("OrderedDict", "Series", "read_csv")]
    return {script.source(target) for node in ordered for target in node.targets} - dictionaries_in(script)


def _uses_order(script: Script, node: ast.AST, *, is_sequence: bool) -> bool:
    """A sequence in that order counts wherever it goes. The collection itself counts only where it is gone through."""
    parent = script.parent(node)
    if isinstance(parent, ast.For) and parent.iter is node:
        keys = {each.id for each in ast.walk(parent.target) if isinstance(each, ast.Name)}
        return not all(_commutes(each, keys) for each in parent.body)
    if isinstance(parent, ast.comprehension) and parent.iter is node:
        whole = script.parent(parent)
        return not isinstance(whole, ast.DictComp | ast.SetComp) and _uses_order(script, whole, is_sequence=True)
    if isinstance(parent, ast.Call) and parent.func is not node:
        function = last_name(parent.func)
        if function in _RANK:
            return len(parent.args) > 1 or any(each.arg in ("key", "cmp") for each in parent.keywords)
        if function in _KEEP_ORDER:
            return _uses_order(script, parent, is_sequence=True)
        return function in _USE_ORDER or (is_sequence and function not in _IGNORE_ORDER)
    if isinstance(parent, ast.Assign) and is_sequence:
        return not _is_sorted_next(script, parent)
    return is_sequence and not isinstance(parent, ast.Compare)


def _is_sorted_next(script: Script, assignment: ast.Assign) -> bool:
    block = getattr(script.parent(assignment), "body", [])
    following = block[block.index(assignment) + 1 :][:1] if assignment in block else []
    return [ast.unparse(each) for each in following] == [f"{ast.unparse(assignment.targets[0])}.sort()"]


def _commutes(statement: ast.stmt, keys: set[str]) -> bool:
    """Whether the turns of a loop with this statement could be taken in any order."""
    match statement:
        case ast.If():
            return all(_commutes(each, keys) for each in statement.body + statement.orelse)
        case ast.For():
            return all(_commutes(each, keys) for each in statement.body)
        case ast.Assign(targets=[ast.Subscript() as target]) | ast.AugAssign(target=ast.Subscript() as target):
            has_own_slot = any(last_name(each) in keys for each in ast.walk(target))
            return has_own_slot and not any(map(_depends_on_turn, ast.walk(statement.value)))
        case ast.AugAssign(target=ast.Name() as total, op=ast.Add() | ast.Sub() | ast.Mult()):
            is_a_sum = not any(isinstance(each, ast.List | ast.Tuple) or _is_text(each) for each in ast.walk(statement))
            return is_a_sum and not isinstance(statement.value, ast.Constant) and total.id not in keys
        case ast.Expr(value=ast.Call() as call) if last_name(call.func) in ("setattr", "add"):
            return True
    return isinstance(statement, ast.Pass | ast.Continue | ast.Delete | ast.Assert) or _only_shows(statement)


def _depends_on_turn(node: ast.AST) -> bool:
    """A running count, or a draw."""
    if isinstance(node, ast.Call) and last_name(node.func) == "len":
        return True
    return last_name(node) in ("random", "rng", "rand", "randn", "uniform", "normal", "next", "pop", *DRAWS)


def _is_text(node: ast.AST) -> bool:
    return (isinstance(node, ast.Constant) and isinstance(node.value, str)) or last_name(node) == "str"


def _mixes_bytes_and_text(script: Script, node: ast.expr) -> bool:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return not node.value.isascii() and node.kind != "u" and not script.has_future("unicode_literals")
    if not isinstance(node, ast.Call) or last_name(node.func) != "encode" or not node.args:
        return False
    parent = script.parent(node)
    is_hashed = isinstance(parent, ast.Call) and script.library_name(parent.func).startswith("hashlib.")
    return _is_text(node.args[0]) and not is_hashed


def _reads_lines(script: Script, file: ast.expr) -> bool:
    parent = script.parent(file)
    return isinstance(parent, ast.For | ast.comprehension) or last_name(parent) in ("read", "readline", "readlines")
