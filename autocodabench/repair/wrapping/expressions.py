"""Turning a script's expressions into values, each call and each selection a step of its own."""

import ast
import builtins
import copy
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from autocodabench.core.syntax import parse_expression, parse_module
from autocodabench.core.text import shorten
from autocodabench.repair.wrapping.options import PARSES, default_options
from autocodabench.repair.wrapping.scopes import OwnScope, free_names
from autocodabench.repair.wrapping.values import Kind, NotFollowed, Value

MAX_STEPS = 10_000
_FROM_OUTSIDE = {"sys.argv", "sys.stdin", "os.environ", "os.getenv"}  # only the author knows what these held
_CHANGES_A_CONTAINER = {"append", "extend", "insert", "pop", "remove", "update", "sort", "fill", "reverse", "fit"}
_ONLY_READS = re.compile(
    r"(predict|plot|print|show|save|get|score|eval|visuali[sz]e|draw|display|report|summary|accuracy|inverse)_?\w*|"
    r"transform|decision_function|test|classify|infer\w*|split|\w+_(score|accuracy)"
)


@dataclass
class Scope:
    """The variables of a module, or of one call of a function."""

    file: str
    variables: dict[str, Value] = field(default_factory=dict)
    module: "Scope | None" = None  # round a function
    globals: set[str] = field(default_factory=set)  # what that function declares so
    has_library_star: bool = False


class Steps:
    """All the values of one script, in the order in which it computes them."""

    def __init__(self, enter: Callable[[Value], Value | None], names_in: Callable[[str], dict[str, Value]]) -> None:
        """`enter` gives the result of a call that is followed into the function. `names_in` reads a submitted file."""
        self.values: list[Value] = []
        self.file = ""
        self.place: Callable[[], str] = str
        self.blocks: tuple[ast.stmt, ...] = ()
        self.only_as_script = False
        self._enter = enter
        self._names_in = names_in
        self._by_key: dict[str, Value] = {}
        self._selections: dict[str, Value] = {}

    def add(self, kind: Kind, code: ast.expr | ast.stmt, text: str) -> Value:
        if len(self.values) > MAX_STEPS:
            raise NotFollowed(f"{self.file} has too many steps to follow")
        keys = [node.id for node in ast.walk(code) if isinstance(node, ast.Name)] if kind != "definition" else []
        inputs = {key: self._by_key[key] for key in keys if key in self._by_key}
        value = Value(kind, code, inputs, len(self.values), shorten(text, 90), self.file, self.place)
        value.blocks, value.only_as_script = self.blocks, self.only_as_script
        self.values.append(value)
        self._by_key[key_of(value).id] = value
        return value

    def unknown(self, text: str, sources: list[Value]) -> Value:
        return self.add("unknown", ast.Tuple([key_of(each) for each in sources]), text)

    def library(self, statement: str, full_name: str) -> Value:
        value = self.add("library", parse_module(statement).body[0], "")
        value.text = full_name
        return value

    def evaluate(self, node: ast.expr, scope: Scope) -> Value:
        if isinstance(node, ast.Name):
            return self._look_up(node.id, scope)
        text = ast.unparse(node)
        if isinstance(node, ast.NamedExpr | ast.Yield | ast.YieldFrom | ast.Await):
            return self.unknown(text, [self.evaluate(node.value, scope)] if node.value else [])
        if isinstance(node, OwnScope):
            return self.add("step", self._closed(node, scope), text)
        if isinstance(node, ast.Call):
            return self._call(node, scope, text)
        code = self.with_parts(node, scope)
        return (
            self.select(code, text) if isinstance(code, ast.Attribute | ast.Subscript) else self.add("step", code, text)
        )

    def with_parts(self, node: ast.expr, scope: Scope) -> ast.expr:
        """A copy, in which the parts stand for their values."""
        code = copy.copy(node)
        for name, part in ast.iter_fields(node):
            parts = [self._part(each, scope) for each in part] if isinstance(part, list) else self._part(part, scope)
            setattr(code, name, parts)
        return code

    def select(self, code: ast.Attribute | ast.Subscript, text: str) -> Value:
        base = self._by_key.get(code.value.id) if isinstance(code.value, ast.Name) else None
        if base and isinstance(code, ast.Attribute) and (known := self._attribute(base, code)):
            return known
        # The same selection twice is the same value, so that `X[:100]` is known again as the training set.
        same = ast.dump(code)
        if same not in self._selections or (base and base.owner.effects):
            self._selections[same] = self.add("step", code, text)
        return self._selections[same]

    def _attribute(self, base: Value, code: ast.Attribute) -> Value | None:
        if base.kind == "module":
            return self._names_in(base.text).get(code.attr)
        if base.kind == "library" and f"{base.text}.{code.attr}" in _FROM_OUTSIDE:
            return self.unknown(f"{base.text}.{code.attr}", [])
        if base.kind == "library":
            value = self.add("library", code, "")
            value.text = f"{base.text}.{code.attr}"
            return value
        if base.called == "Namespace" and base.call and not base.effects:
            given = [each.value for each in base.call.keywords if each.arg == code.attr]
            text = f"the option {code.attr}"
            return (base.input(given[0]) or self.add("step", given[0], text)) if given else self.unknown(text, [])
        return None

    def _part(self, part: object, scope: Scope) -> object:
        if isinstance(part, ast.keyword):
            return ast.keyword(part.arg, self.key(part.value, scope))
        return self.key(part, scope) if isinstance(part, ast.expr) else part

    def key(self, node: ast.expr, scope: Scope) -> ast.expr:
        """What stands for this expression in a step's code."""
        if isinstance(node, ast.Constant) or self._is_builtin(node, scope):
            return node
        if isinstance(node, ast.Slice | ast.Tuple | ast.Starred | ast.UnaryOp | ast.JoinedStr | ast.FormattedValue):
            return self.with_parts(node, scope)
        return key_of(self.evaluate(node, scope))

    def _call(self, node: ast.Call, scope: Scope, text: str) -> Value:
        function = self.key(node.func, scope)
        method = self._by_key.get(function.id) if isinstance(function, ast.Name) else None
        if method and method.kind == "step" and isinstance(method.code, ast.Attribute):
            function = method.code
        keywords = [ast.keyword(each.arg, self.key(each.value, scope)) for each in node.keywords]
        call = self.add("step", ast.Call(function, [self.key(each, scope) for each in node.args], keywords), text)
        if call.called == "input" and not call.function:
            return self.unknown(text, [])
        if call.called in PARSES and call.base and not call.arguments:
            return self._options(call.base, call)
        if call.base and _changes_its_base(call):
            call.base.owner.effects.append(call)
        if result := self._enter(call):
            call.inputs = {}  # the function's own steps have taken them
        return result or call

    def _options(self, parser: Value, call: Value) -> Value:
        namespace = self.library("from argparse import Namespace", "argparse.Namespace")
        defaults = default_options(parser).items()
        keywords = [ast.keyword(name, parse_expression(repr(default))) for name, default in defaults]
        options = self.add("step", ast.Call(key_of(namespace), [], keywords), call.text)
        if call.called == "parse_args":
            return options
        return self.add("step", ast.Tuple([key_of(options), ast.List([])]), call.text)

    def _closed(self, node: OwnScope, scope: Scope) -> ast.expr:
        """A comprehension or a lambda stays in one piece."""
        code, outside = copy.deepcopy(node), free_names(node)
        for name in (each for each in ast.walk(code) if isinstance(each, ast.Name)):
            if name.id in outside and not self._is_builtin(name, scope):
                name.id = key_of(self._look_up(name.id, scope)).id
        return code

    def _is_builtin(self, node: ast.expr, scope: Scope) -> bool:
        return isinstance(node, ast.Name) and hasattr(builtins, node.id) and not _find(node.id, scope)

    def _look_up(self, name: str, scope: Scope) -> Value:
        if value := _find(name, scope):
            return value
        if hasattr(builtins, name):
            return self.add("step", ast.Name(name), name)
        if not (scope.module or scope).has_library_star:
            return self.unknown(name, [])
        starred = self.add("definition", ast.Name(name), name)  # its file will have it
        starred.file = scope.file
        return starred


def key_of(value: Value) -> ast.Name:
    """No name of the author's can look like this."""
    return ast.Name(f"#{value.order}")


def _find(name: str, scope: Scope) -> Value | None:
    return scope.variables.get(name) or (scope.module.variables.get(name) if scope.module else None)


def _changes_its_base(call: Value) -> bool:
    assert call.call and call.base
    if call.called in _CHANGES_A_CONTAINER or any(each.arg == "inplace" for each in call.call.keywords):
        return True
    return call.base.owner.is_object and not _ONLY_READS.fullmatch(call.called)
