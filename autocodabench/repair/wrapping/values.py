"""What a script computes, as a graph with one value for each step."""

import ast
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal

from autocodabench.repair.old_forms import OLD_FORM, is_old_form

Kind = Literal["step", "library", "module", "definition", "given", "unknown"]
_RETURNS_ITSELF = {"fit", "train", "set_params", "to", "cpu", "eval"}
_MAKES_AN_OBJECT = re.compile(r"(?!DataFrame$|Series$)[A-Z]\w*|make_(pipeline|union|column_\w+)|default_rng|clone")


class NotFollowed(Exception):
    """The rules cannot tell what the author's code does here. The argument says where and why."""


@dataclass(eq=False)
class Value:
    """One step of a script, or something that a step starts from."""

    kind: Kind
    code: ast.expr | ast.stmt  # in a step, the names that are keys of `inputs` stand for earlier values
    inputs: dict[str, "Value"] = field(default_factory=dict)
    order: float = 0
    text: str = ""  # as the author wrote it
    file: str = ""
    place: Callable[[], str] = str  # for a message, and only worked out for one
    name: str = ""  # the author's for it
    blocks: tuple[ast.stmt, ...] = ()  # the loops and conditions round it
    only_as_script: bool = False  # importing its file would not compute it
    effects: list["Value"] = field(default_factory=list)  # the later steps that change it

    def __str__(self) -> str:
        return f"`{self.text}` ({self.place()})"

    def input(self, node: ast.AST | None) -> "Value | None":
        return self.inputs.get(node.id) if isinstance(node, ast.Name) else None

    @property
    def call(self) -> ast.Call | None:
        return self.code if isinstance(self.code, ast.Call) else None

    @property
    def function(self) -> "Value | None":
        return self.input(self.call.func) if self.call else None

    @property
    def called(self) -> str:
        """The last part of the name that it calls. One of our old forms goes by the name that it stands for."""
        if function := self.function:
            if function.function and is_old_form(function.function.text) and function.arguments:
                function = function.arguments[0]  # the form is put round it
            is_named = function.kind in ("library", "definition")
            return function.text.rpartition(".")[2].removeprefix(OLD_FORM) if is_named else ""
        match self.code:
            case ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name)):
                return name
        return ""

    @property
    def base(self) -> "Value | None":
        """What it is an attribute or an item of, or what it calls a method of."""
        node = self.call.func if self.call else self.code
        return self.input(node.value) if isinstance(node, ast.Attribute | ast.Subscript) else None

    @property
    def arguments(self) -> list["Value"]:
        """Those that are not plain constants."""
        nodes = [*self.call.args, *(each.value for each in self.call.keywords)] if self.call else []
        return [value for node in nodes if (value := self.input(node))]

    @property
    def owner(self) -> "Value":
        """The object that changes when this does: `model`, for `model.fit(X, y).layers[0]`."""
        value = self
        while value.base and value.base.kind == "step" and (not value.call or value.called in _RETURNS_ITSELF):
            value = value.base
        return value

    @property
    def is_object(self) -> bool:
        is_own = self.function is not None and self.function.kind == "definition"
        return is_own or bool(_MAKES_AN_OBJECT.fullmatch(self.called))

    def constant(self, node: ast.AST | None) -> object:
        """The literal that a part of its code stands for. `...` if it is none."""
        if value := self.input(node):
            return ... if value.effects or value.kind != "step" else value.constant(value.code)
        if isinstance(node, ast.List | ast.Tuple):
            items = [self.constant(item) for item in node.elts]
            return ... if ... in items else items
        return literal(node)


def literal(node: ast.AST | None) -> object:
    try:
        return ast.literal_eval(node) if isinstance(node, ast.expr) else ...
    except (ValueError, TypeError):
        return ...


def reachable(starts: Iterable[Value], following: Callable[[Value], Iterable[Value]]) -> list[Value]:
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for value in found:
        fresh = [each for each in dict.fromkeys(following(value)) if each not in seen]
        seen.update(fresh)
        found += fresh
    return found


def ancestry(value: Value) -> list[Value]:
    """It, and all that went into it."""

    def before(each: Value) -> list[Value]:
        return [*each.inputs.values(), *(effect for effect in each.effects if effect.order < value.order)]

    return reachable([value], before)


def truth_of(test: Value) -> bool | None:
    """That of a condition on constants alone."""
    match test.code:
        case ast.UnaryOp(op=ast.Not(), operand=operand) if (value := test.constant(operand)) is not ...:
            return not value
        case ast.Compare(left=left, ops=[operator], comparators=[right]):
            one, other = test.constant(left), test.constant(right)
            is_decided = ... not in (one, other) and isinstance(operator, ast.Eq | ast.Is | ast.NotEq | ast.IsNot)
            return (one == other) == isinstance(operator, ast.Eq | ast.Is) if is_decided else None
    value = ... if test.kind != "step" or test.effects else test.constant(test.code)
    return None if value is ... else bool(value)
