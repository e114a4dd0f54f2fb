"""Values as lines of Python again."""

import ast
import copy
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from autocodabench.repair.wrapping.scopes import bound_in_scope
from autocodabench.repair.wrapping.values import NotFollowed, Value

_OUR_NAMES = {"X", "y", "self", "own", "as_array", "as_frame", "as_series", "importlib"}


@dataclass
class Program:
    """The bodies of `fit` and `predict`. In them, `own(file)` is a submitted module."""

    imports: list[str] = field(default_factory=list)
    fit: list[str] = field(default_factory=list)
    predict: list[str] = field(default_factory=list)
    needs: set[tuple[str, str]] = field(default_factory=set)  # the files and the names that it takes from them
    shape: str = ""  # equal for programs that differ only in their names


def write_out(
    steps: list[Value],
    for_testing: set[Value],
    standing_for: Callable[[Value], Value],
    model: Value,
    targets: Value,
    prediction: Value,
) -> Program:
    return _Writer(steps, standing_for, {model, targets}).write(for_testing, model, targets, prediction)


class _Writer:
    def __init__(self, steps: list[Value], standing_for: Callable[[Value], Value], shown: set[Value]) -> None:
        self._steps = sorted(steps, key=lambda step: step.order)
        self._standing_for = standing_for
        self._program = Program()
        self._takers = Counter(standing_for(each) for step in steps for each in step.inputs.values())
        self._takers.update(shown)
        self._imported: dict[str, str] = {}
        self._variables: dict[Value, str] = {}

    def write(self, for_testing: set[Value], model: Value, targets: Value, prediction: Value) -> Program:
        program = self._program
        for step in self._steps:
            if step.kind != "step" or step is prediction or _is_plain_literal(step):
                continue
            line = self._text(step)
            if self._takers[step]:
                self._variables[step] = f"self.{self._fresh_name(step)}"
                line = f"{self._variables[step]} = {line}"
            (program.predict if step in for_testing else program.fit).append(line)
        program.fit += [f"self.model_ = {self._name(model)}", f"self.targets_ = {self._name(targets)}"]
        program.predict.append(f"return {self._text(prediction)}")
        program.shape = "\n".join([*program.fit, *program.predict])
        for number, variable in enumerate(self._variables.values()):
            program.shape = program.shape.replace(f"{variable} ", f"#{number} ").replace(f"{variable}.", f"#{number}.")
            for end in ",)\n[":
                program.shape = program.shape.replace(variable + end, f"#{number}{end}")
        return program

    def _fresh_name(self, step: Value) -> str:
        stem = step.name.strip("_") or "step"
        taken = {*self._variables.values(), "self.fit", "self.predict"}
        choices = (stem if number == 1 else f"{stem}_{number}" for number in range(1, len(taken) + 2))
        return next(name for name in choices if f"self.{name}" not in taken)

    def _text(self, step: Value) -> str:
        code = copy.deepcopy(step.code)
        for node in ast.walk(code):
            if isinstance(node, ast.Name) and node.id in step.inputs:
                node.id = self._name(self._standing_for(step.inputs[node.id]))
        return ast.unparse(code)

    def _name(self, value: Value) -> str:
        if value.kind == "given":
            return value.text
        if value.kind == "module":
            self._program.needs.add((value.text, ""))
            return f"own({value.text!r})"
        if value.kind == "definition":
            self._program.needs.add((value.file, value.text))
            return f"own({value.file!r}).{value.text}"
        if value.kind == "library":
            return self._text(value) if value.inputs else self._import(value)
        if value in self._variables:
            return self._variables[value]
        if not _is_plain_literal(value):
            raise NotFollowed(f"{value} is needed before it is computed")
        return f"({self._text(value)})" if isinstance(value.code, ast.UnaryOp) else self._text(value)

    def _import(self, value: Value) -> str:
        (name,) = bound_in_scope([value.code])
        if name in _OUR_NAMES or self._imported.setdefault(name, value.text) != value.text:
            raise NotFollowed(f"the name {name} ({value.place()}) stands for two things")
        statement = ast.unparse(value.code)
        if statement not in self._program.imports:
            self._program.imports.append(statement)
        return name


def _is_plain_literal(step: Value) -> bool:
    """Written in place, so that `Model(k=3)` and `Model(k=K)` with `K = 3` are the same program."""
    return step.kind == "step" and isinstance(step.code, ast.Constant | ast.UnaryOp) and not step.inputs
