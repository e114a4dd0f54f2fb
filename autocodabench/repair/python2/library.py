"""Keeping what Python 2's built-ins, special methods and standard library did."""

import ast
from collections.abc import Iterator

from autocodabench.repair.old_forms import BUILTINS
from autocodabench.repair.python2.arithmetic import is_used_as_whole
from autocodabench.repair.python2.kinds import Kind
from autocodabench.repair.script import Script, last_name

_GONE = Kind("xrange, unicode, long, reduce and other names that are gone", "their successors")
_LISTS = Kind("map, filter, zip and range", "lists, as in Python 2")
ROUND = Kind("round()", "_old_round, which takes a half away from zero and gives a float")
_CMP = Kind("cmp(), and sorting by it", "_old_cmp, _old_sorted and _old_sort")
_METHODS = Kind("next, __div__ and __nonzero__", "reached under Python 3's names too")
RANDOM = Kind("random's shuffle, choice, sample, randint and randrange", "Python 2's draws from the same seed")
_PICKLES = Kind("pickle.load", "encoding='latin1', which reads Python 2's strings and arrays")
_NOT_NUMPYS = Kind("max and min after `from numpy import *`", "the built-ins, which NumPy 2 hides")
_CSV = Kind("CSV files opened as bytes", "opened as text")

_RENAMED = {
    "xrange": "range",
    "basestring": "str",
    "long": "int",
    "unichr": "chr",
    "raw_input": "input",
    "file": "open",
    "StandardError": "Exception",
}
_REPLACED = {
    "reduce": ("_old_functools.reduce", _GONE),
    "intern": ("_old_sys.intern", _GONE),
    "reload": ("__import__('importlib').reload", _GONE),
    "cmp": ("_old_cmp", _CMP),
    "round": ("_old_round", ROUND),
    **{name: (f"_old_{name}", _LISTS) for name in ("map", "filter", "zip", "range")},
}
_IN_STRING = {"letters": "ascii_letters", "lowercase": "ascii_lowercase", "uppercase": "ascii_uppercase"}
_SPECIAL = {
    "next": "__next__",
    "__nonzero__": "__bool__",
    "__div__": "__truediv__",
    "__rdiv__": "__rtruediv__",
    "__idiv__": "__itruediv__",
}
DRAWS = ("shuffle", "choice", "sample", "randint", "randrange")


def port_library(script: Script, defined_elsewhere: set[str]) -> Iterator[Kind]:
    """`defined_elsewhere` are the names that `import *` may bring from the submission's other files."""
    for name in script.find(ast.Name):
        if name.id not in defined_elsewhere and script.is_free(name) and (kind := _port_builtin(script, name)):
            yield kind
    for node in script.find(ast.expr):
        if kind := _port_imported(script, node):
            yield kind
    for call in script.find(ast.Call):
        if kind := _port_method_call(script, call):
            yield kind
    for owner in script.find(ast.ClassDef):
        yield from _port_special_methods(script, owner)
    for call in csv_files(script):
        script.replace(call.args[1], script.source(call.args[1]).replace("b", ""))
        script.add_argument(call, "newline=''")
        yield _CSV


def _port_builtin(script: Script, name: ast.Name) -> Kind | None:
    call = script.call_of(name)
    if name.id == "file" and not call:
        return None
    if name.id in ("max", "min") and "numpy" in script.imports.starred:
        script.replace(name, f"{BUILTINS}.{name.id}")
        return _NOT_NUMPYS
    if name.id == "unicode" and call and (len(call.args) > 1 or call.keywords):
        script.replace(name, "_old_unicode")
        return _GONE
    if new := "str" if name.id == "unicode" else _RENAMED.get(name.id):
        script.replace(name, f"{BUILTINS}.{new}" if new in script.all_bound else new)
        return _GONE
    if name.id == "sorted" and call and (len(call.args) > 1 or _has_keyword(call, "cmp")):
        script.replace(name, "_old_sorted")
        return _CMP
    if name.id not in _REPLACED or (name.id == "range" and call and _is_looped_over(script, call)):
        return None
    if name.id == "round" and call and isinstance(script.parent(call), ast.Slice) and is_used_as_whole(script, call):
        script.wrap(call, "int(", ")")
    new, kind = _REPLACED[name.id]
    script.replace(name, new)
    return kind


def _port_imported(script: Script, node: ast.expr) -> Kind | None:
    module, _, name = script.library_name(node).rpartition(".")
    call = script.call_of(node)
    if module == "random" and name in (*DRAWS, "Random"):
        script.replace(node, "_old_Random" if name == "Random" else f"_old_random().{name}")
        return RANDOM
    if module == "string" and name in _IN_STRING and isinstance(node, ast.Attribute):
        script.replace(node, f"{script.source(node.value)}.{_IN_STRING[name]}")
        return _GONE
    if (module, name) == ("sys", "setdefaultencoding"):
        script.replace(node, "str")  # it does nothing with the encoding's name
        return _GONE
    if module in ("pickle", "cPickle") and name in ("load", "loads") and call and not call.keywords:
        script.add_argument(call, "encoding='latin1'")
        return _PICKLES
    return None


def _port_method_call(script: Script, call: ast.Call) -> Kind | None:
    method = call.func
    if not isinstance(method, ast.Attribute) or script.library_name(method):
        return None
    dot = script.sign_after(method.value, ".")
    on_super = isinstance(method.value, ast.Call) and last_name(method.value.func) == "super"
    if method.attr == "next" and not call.args and not call.keywords and not on_super:
        script.wrap(call, "_old_next(", "")
        script.replace_between(dot, script.end(call), ")")
        return _METHODS
    if method.attr == "sort" and (call.args or _has_keyword(call, "cmp")):
        script.wrap(call, "_old_sort(", "")
        script.replace_between(dot, script.sign_after(method, "(") + 1, ", ")
        return _CMP
    return None


def _port_special_methods(script: Script, owner: ast.ClassDef) -> Iterator[Kind]:
    for method in owner.body:
        if not isinstance(method, ast.FunctionDef) or method.name not in _SPECIAL:
            continue
        new = _SPECIAL[method.name]
        if new not in script.bound[owner] and not method.decorator_list:
            script.add_before(method, [f"def {new}(self, *other): return self.{method.name}(*other)", ""])
            yield _METHODS


def binary_files(script: Script) -> dict[ast.Call, list[ast.expr]]:
    """Each `open` in a binary mode, with the expressions that stand for its file."""
    reads: dict[tuple[ast.AST, str], list[ast.expr]] = {}
    for name in script.find(ast.Name):
        reads.setdefault((script.function_of(name), name.id), []).append(name)
    opened = {}
    for call in script.find(ast.Call):
        match call:
            case ast.Call(func=ast.Name(id="open" | "file"), args=[_, ast.Constant(value=str(mode))]) if "b" in mode:
                parent = script.parent(call)
                target = parent.targets[0] if isinstance(parent, ast.Assign) else getattr(parent, "optional_vars", None)
                key = script.function_of(call), last_name(target or call)
                opened[call] = [call, *reads.get(key, [])]
    return opened


def csv_files(script: Script) -> list[ast.Call]:
    def receivers(uses: list[ast.expr]) -> set[str]:
        calls = [parent for parent in map(script.parent, uses) if isinstance(parent, ast.Call)]
        return {script.library_name(call.func).partition(".")[0] for call in calls}

    return [call for call, uses in script.remembered(binary_files).items() if receivers(uses) == {"csv"}]


def _is_looped_over(script: Script, call: ast.Call) -> bool:
    parent = script.parent(call)
    return isinstance(parent, ast.For | ast.comprehension) and parent.iter is call


def _has_keyword(call: ast.Call, name: str) -> bool:
    return any(keyword.arg == name for keyword in call.keywords)
