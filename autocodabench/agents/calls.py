"""Finding a plan's library calls in some code."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from autocodabench.repair.protocol import Files
from autocodabench.repair.sources import is_python, script_of
from autocodabench.repair.table.canonical import canonical
from autocodabench.spec.expressions import calls_in, dotted, expression

PREDICTOR = re.compile(r"[A-Z]\w*(Classifier|Regressor|Regression|NB)|(Linear|Nu)?SV[CR]|Ridge|Lasso|ElasticNet")
_SETS_NOTHING = {"n_jobs", "verbose", "labels", "pos_label", "random_state", "return_X_y", "as_frame", "zero_division"}
_GLUE = re.compile(r"(numpy|np)\.|.*make_pipeline")  # what other code may do as well in another way


@dataclass
class Call:
    """One call, with its arguments as source text."""

    name: str
    positional: list[str]
    keywords: dict[str | None, str]

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    def fulfils(self, wanted: "Call") -> bool:
        is_own_namesake = "." not in self.name
        if self.short_name != wanted.short_name or is_own_namesake:
            return False
        for keyword, value in wanted.keywords.items():
            is_constant = isinstance(expression(value), ast.Constant | ast.UnaryOp)
            if is_constant and not self._passes(keyword, value):
                return False
        if not PREDICTOR.fullmatch(self.short_name):
            return True
        added = {
            keyword
            for keyword, value in self.keywords.items()
            if keyword not in wanted.keywords and value not in wanted.positional
        }
        return added <= _SETS_NOTHING

    def _passes(self, keyword: str | None, value: str) -> bool:
        if keyword in self.keywords:
            return self.keywords[keyword] == value
        return value in self.positional


class Calls:
    """The calls in some code, after every port, with simple constants put in place of their names."""

    def __init__(self, files: Files) -> None:
        self.modules = [canonical(script_of(name, content)) for name, content in files.items() if is_python(name)]
        self.found = [call for module in self.modules for call in _calls_of(module)]

    def names(self, pattern: re.Pattern[str]) -> set[str]:
        matching = [call for call in self.found if pattern.fullmatch(call.name) or pattern.fullmatch(call.short_name)]
        return {call.short_name for call in matching}

    def lacks(self, named: list[str]) -> Iterator[str]:
        """Each of the plan's expressions that is not here with the plan's own arguments, and no others."""
        for code in named:
            roots = {name.partition(".")[0] for name in re.findall(r"\b\w+\.\w", code)} | {"sklearn"}
            script = f"import {', '.join(roots)}\n{code}"
            planned = Calls({"plan.py": script.encode()}).found
            wanted = [call for call in planned if not _GLUE.match(call.name)]
            if not all(map(self._has, wanted)):
                yield code

    def _has(self, wanted: Call) -> bool:
        return any(call.fulfils(wanted) for call in self.found)


def _calls_of(module: ast.Module) -> Iterator[Call]:
    constants = {
        ast.unparse(node.targets[0]): ast.unparse(node.value)
        for node in ast.walk(module)
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant)
    }

    def value_of(node: ast.expr) -> str:
        text = ast.unparse(node)
        return constants.get(text, text)

    for _, call in calls_in(module):
        name = dotted(call.func) or f".{getattr(call.func, 'attr', '')}"
        positional = [value_of(each) for each in call.args]
        keywords = {each.arg: value_of(each.value) for each in call.keywords}
        yield Call(name, positional, keywords)
