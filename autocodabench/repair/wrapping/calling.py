"""Which of a script's own functions are followed when it calls them, and with what arguments."""

import ast
import re

from autocodabench.repair.old_forms import is_old_form
from autocodabench.repair.running import Modules, words_in
from autocodabench.repair.wrapping.expressions import Scope, Steps
from autocodabench.repair.wrapping.scopes import bound_in_scope, declared_global, definitions_behind
from autocodabench.repair.wrapping.tables import LOADS, PREPARES, SPLITS
from autocodabench.repair.wrapping.values import Value

_DRIVES = re.compile(
    rf"{LOADS.pattern}|{SPLITS.pattern}|fit|train|predict\w*|\w*seed|parse_\w*args|set_params|cross_val\w+"
)


class Drivers:
    """The functions that load, split, train or set something. Any other is a helper, whose call can be repeated."""

    def __init__(self, modules: Modules, models: set[str]) -> None:
        self._modules = modules
        self._models = models
        self._known: dict[ast.FunctionDef, bool] = {}

    def includes(self, function: ast.FunctionDef) -> bool:
        if function not in self._known:
            self._known[function] = self._drives(function)
        return self._known[function]

    def _drives(self, function: ast.FunctionDef) -> bool:
        if is_old_form(function.name):  # it stands for a library's
            return False
        behind = [function, *definitions_behind([function.name], self._modules.values())]
        nodes = [node for each in behind for node in ast.walk(each)]
        called = words_in(node.func for node in nodes if isinstance(node, ast.Call))
        if SPLITS.fullmatch(function.name) and function.args.args and not any(map(PREPARES.search, called)):
            return False  # it only cuts rows, as a library's would
        changes_an_object = any(
            isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store) for node in ast.walk(function)
        )
        if called & self._models or declared_global(function) or changes_an_object:
            return True
        return any(map(_DRIVES.fullmatch, [function.name, *called]))


def parameters_of(call: Value, function: ast.FunctionDef, steps: Steps, module: Scope) -> dict[str, Value]:
    assert call.call
    signature = function.args
    positional = [each.arg for each in (*signature.posonlyargs, *signature.args)]
    defaults: dict[str, ast.expr | None] = dict(zip(positional[::-1], signature.defaults[::-1], strict=False))
    defaults |= {each.arg: node for each, node in zip(signature.kwonlyargs, signature.kw_defaults, strict=True)}
    given: dict[str | None, ast.expr] = dict(zip(positional, call.call.args, strict=False))
    given |= {each.arg: each.value for each in call.call.keywords}
    is_spread = None in given or any(isinstance(node, ast.Starred) for node in call.call.args)
    parameters = {}
    for name in sorted(bound_in_scope([signature])):
        if name in given and not is_spread:
            value = call.input(given[name]) or steps.add("step", given[name], ast.unparse(given[name]))
        elif (default := defaults.get(name)) and not is_spread:
            value = steps.evaluate(default, module)
        else:
            value = steps.unknown(name, list(call.inputs.values()))
        value.name = value.name or name
        parameters[name] = value
    return parameters
