"""Proof that a model's code was written for Python 2, and proof that it was not."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from autocodabench.repair.python2.reading import Reading
from autocodabench.repair.script import Placed, Script, last_name
from autocodabench.repair.sources import place_in

MAX_SIGNS = 100
SYNTAX = "Python 2 syntax"
# `long` and `file` are missing, as a slip in Python 3 could leave such a variable undefined.
_BUILTINS = {"xrange", "unicode", "basestring", "unichr", "raw_input", "execfile", "reduce", "cmp", "StandardError"}
_METHODS = {"has_key", "iterkeys", "itervalues", "viewitems", "viewkeys", "viewvalues", "xreadlines"}
_LIBRARY_NAMES = re.compile(
    r"(cPickle|cStringIO|StringIO|ConfigParser|Queue|urllib2|urlparse|httplib|__builtin__|copy_reg|HTMLParser|Tkinter"
    r"|UserDict|future_builtins|itertools\.(izip|izip_longest|imap|ifilter|ifilterfalse)|operator\.div"
    r"|sys\.(maxint|setdefaultencoding)|string\.(letters|lowercase|uppercase|maketrans))(\.|$)"
)
_BRIDGES = {"six", "future", "past", "builtins"}
_VERSION_TEST = re.compile(r"(?i)version|\bpy_?[23]|python_?[23]|hasattr|\bis bytes|bytes is|bytes ==|== bytes")
_PYTHON3_NODES = (
    ast.JoinedStr,
    ast.AnnAssign,
    ast.NamedExpr,
    ast.Nonlocal,
    ast.MatMult,
    ast.YieldFrom,
    ast.AsyncFunctionDef,
    ast.Match,
)
_PYTHON3_MODULES = re.compile(r"(urllib\.(request|parse)|dataclasses|__future__\.annotations|collections\.abc)(\.|$)")


class Sign(NamedTuple):
    """Something in a submission that tells its age."""

    file: str
    place: str
    what: str
    functions: tuple[str, ...] = ()  # that hold it
    never_runs: bool = False  # nothing calls one of them

    @property
    def may_not_run(self) -> bool:
        return bool(self.functions)

    def __str__(self) -> str:
        return f"{self.place} has {self.what}"


def proof_of_python2(reached: dict[str, Reading], own_modules: set[str]) -> Sign | None:
    """The strongest sign in these files."""
    for name, reading in reached.items():
        if reading.python2_line and not is_python3(reading):
            return Sign(name, place_in(name, reading.script.text, reading.python2_line), SYNTAX)
    scripts = {name: reading.script for name, reading in reached.items()}
    if any(map(is_python3, reached.values())):
        return None
    defined = set().union(*(script.all_bound for script in scripts.values()))
    signs = [
        sign_at(name, script, node, f"Python 2's {what}")
        for name, script in scripts.items()
        for node, what in _python2_names(script, defined, own_modules)
        if not is_guarded(script, node)
    ]
    signs = [with_callers(sign, scripts) for sign in signs[:MAX_SIGNS]]
    return min(signs, key=lambda sign: (sign.never_runs, sign.may_not_run), default=None)


def sign_at(name: str, script: Script, node: Placed, what: str) -> Sign:
    functions = tuple(each.name for each in script.above(node) if isinstance(each, ast.FunctionDef))
    return Sign(name, place_in(name, script.text, node.lineno), what, functions)


def with_callers(sign: Sign, scripts: dict[str, Script]) -> Sign:
    """The sign, marked if it stands in a function that nothing calls."""
    inner = [each for each in sign.functions if not _is_called_from_outside(each)]
    unused = [each for each in inner if not any(each in script.remembered(_mentions) for script in scripts.values())]
    return sign._replace(never_runs=bool(unused))


def _mentions(script: Script) -> set[str]:
    return set(map(last_name, script.nodes))


def is_python3(reading: Reading) -> bool:
    """Whether it holds something that Python 2 could not run."""
    script = reading.script
    if any(map(_PYTHON3_MODULES.match, _unguarded_imports(script))):
        return True
    # Reading `print x,` has made it print(x, end=" ").
    has_print_function = script.has_future("print_function") or bool(reading.python2_line)
    return any(_is_python3_only(script, node, has_print_function) for node in script.nodes)


def is_guarded(script: Script, node: ast.AST) -> bool:
    """Whether the code is ready for this to be missing."""
    for parent in script.above(node):
        if isinstance(parent, ast.Try) and _expects_absence(parent):
            return True
        if isinstance(parent, ast.If | ast.IfExp) and _VERSION_TEST.search(script.source(parent.test)):
            return True
        if isinstance(parent, ast.BoolOp) and _VERSION_TEST.search(script.source(parent.values[0])):
            return True
    return False


def imported_names(script: Script) -> Iterator[tuple[Placed, str]]:
    """Each full name that it imports, or reads from what it has imported."""
    for node in script.nodes:
        if isinstance(node, ast.Import):
            yield from ((node, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from ((node, f"{node.module}.{alias.name}".removesuffix(".*")) for alias in node.names)
        elif isinstance(node, ast.Attribute) and not isinstance(script.parent(node), ast.Attribute):
            name = script.library_name(node)
            if name and script.source(node).partition(".")[0] not in script.remembered(_guarded_aliases):
                yield node, name


def _guarded_aliases(script: Script) -> set[str]:
    guarded = [each for each in script.find(ast.alias) if is_guarded(script, each)]
    return {each.asname or each.name.partition(".")[0] for each in guarded}


def _unguarded_imports(script: Script) -> Iterator[str]:
    return (name for node, name in imported_names(script) if not is_guarded(script, node))


def _python2_names(script: Script, defined: set[str], own_modules: set[str]) -> Iterator[tuple[Placed, str]]:
    parts = {
        part for name in script.imports.required | set(script.imports.aliases.values()) for part in name.split(".")
    }
    if parts & _BRIDGES:
        return
    for node, name in imported_names(script):
        if (found := _LIBRARY_NAMES.match(name)) and name.partition(".")[0] not in own_modules:
            yield node, found[1]
    is_starred = bool(script.imports.starred)
    for variable in script.find(ast.Name):
        is_old = variable.id in _BUILTINS or (variable.id == "long" and script.call_of(variable))
        could_be_imported = is_starred and (variable.id in defined or variable.id in ("reduce", "unicode", "long"))
        if is_old and variable.id not in script.all_bound and not could_be_imported:
            yield variable, variable.id
    dictionaries = script.remembered(dictionaries_in)
    for method in script.find(ast.Attribute):
        # pandas had iteritems under Python 3 too.
        is_old = method.attr in _METHODS or (method.attr == "iteritems" and script.source(method.value) in dictionaries)
        call = script.call_of(method)
        if is_old and call and method.attr not in defined and len(call.args) == (method.attr == "has_key"):
            yield method, f"{method.attr}()"
    yield from _python2_uses(script)


def _python2_uses(script: Script) -> Iterator[tuple[Placed, str]]:
    """Names that Python 3 has too, used as only Python 2 could."""
    for call in script.find(ast.Call):
        function = last_name(call.func)
        if function in ("sort", "sorted") and any(each.arg == "cmp" for each in call.keywords):
            yield call, f"{function}(cmp=)"
        parent = script.parent(call)
        is_lazy_now = (
            function in ("map", "filter", "zip") and isinstance(call.func, ast.Name) and script.is_free(call.func)
        )
        if is_lazy_now and isinstance(parent, ast.Subscript) and parent.value is call:
            yield call, f"{function}() as a list"
    for variable in script.find(ast.Name):
        # Python 3 parses `print >> file, x` and `print ("%d") % x`, but cannot run them.
        if variable.id == "print" and "print" not in script.all_bound:
            printed = script.call_of(variable)
            uses_it = (ast.BinOp, ast.Attribute, ast.Subscript) if printed else ast.BinOp
            if isinstance(script.parent(printed or variable), uses_it):
                yield variable, "print statement"


def dictionaries_in(script: Script) -> set[str]:
    """The variables and attributes that are given a dictionary or a set."""
    assigned = [node for node in script.find(ast.Assign) if makes_unordered(node.value)]
    return {script.source(target) for node in assigned for target in node.targets}


def makes_unordered(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return last_name(node.func) in ("dict", "defaultdict", "Counter", "set", "frozenset", "fromkeys")
    if isinstance(node, ast.BinOp):
        return isinstance(node.op, ast.Sub | ast.BitAnd | ast.BitOr) and makes_unordered(node.right)
    return isinstance(node, ast.Dict | ast.DictComp | ast.Set | ast.SetComp)


def _is_called_from_outside(function: str) -> bool:
    return bool(re.match(r"__|fit|train|learn|predict|test|classify|infer|transform|forward|get_estimator", function))


def _expects_absence(attempt: ast.Try) -> bool:
    """To catch everything round a whole loop is no plan for a missing name: Python 3 would silently skip the work."""
    caught = " ".join(ast.unparse(each.type) if each.type else "Exception" for each in attempt.handlers)
    if re.search(r"\b(Import|ModuleNotFound|Name|Attribute|Type)Error", caught):
        return True
    does_work = any(isinstance(each, ast.For | ast.While | ast.With) for each in attempt.body)
    return bool(re.search(r"\b(Base)?Exception\b", caught)) and not does_work


def _is_python3_only(script: Script, node: ast.AST, has_print_function: bool) -> bool:
    match node:
        case ast.Call(func=ast.Name(id="super"), args=[]):
            return True
        case ast.Call(func=ast.Name(id="print"), keywords=[_, *_]):
            return not has_print_function
        case ast.arg(annotation=ast.expr()) | ast.FunctionDef(returns=ast.expr()) | ast.Raise(cause=ast.expr()):
            return True
        case ast.arguments(kwonlyargs=[_, *_]):
            return True
        case ast.Starred():
            return not isinstance(script.parent(node), ast.Call)
        case ast.Dict():
            return None in node.keys
    return isinstance(node, _PYTHON3_NODES)
