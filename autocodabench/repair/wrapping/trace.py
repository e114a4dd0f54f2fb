"""Following a script from top to bottom, and into its own functions, without running it."""

import ast
from collections import defaultdict
from functools import partial

from autocodabench.repair.protocol import Files
from autocodabench.repair.running import Modules, file_of, is_main_block
from autocodabench.repair.sources import is_notebook, place_in, script_of
from autocodabench.repair.wrapping.calling import Drivers, parameters_of
from autocodabench.repair.wrapping.expressions import Scope, Steps, key_of
from autocodabench.repair.wrapping.scopes import bound_in_scope, declared_global
from autocodabench.repair.wrapping.tables import NAMED_LIKE_LABELS
from autocodabench.repair.wrapping.values import Value, literal, truth_of


class Trace:
    """What one file computes when it is run as a script."""

    def __init__(self, script: str, files: Files, modules: Modules, models: set[str]) -> None:
        """`models` names the classes and functions that may be the model. Those are never entered."""
        self.bindings: dict[tuple[str, str], list[tuple[int, bool, Value]]] = defaultdict(list)
        """For each file and global name: when it was bound, whether only in a script's run, and to what."""
        self._files = files
        self._modules = modules
        self._models = models
        self._steps = Steps(self._enter, lambda file: self._module(file).variables)
        self._scopes: dict[str, Scope] = {}
        self._scripts: dict[str, str] = {}
        self._drivers = Drivers(modules, models)
        self._entered: list[ast.AST] = []
        self._returned: list[list[Value]] = []
        self.script = script
        self._bare_call: ast.expr | None = None
        self._module(script)
        self.values = self._steps.values

    def _module(self, file: str) -> Scope:
        if file not in self._scopes:
            self._scopes[file] = Scope(file)
            self._scripts[file] = script_of(file, self._files[file])
            self._run_elsewhere(self._modules[file].body, self._scopes[file])
        return self._scopes[file]

    def _run_elsewhere(self, body: list[ast.stmt], scope: Scope) -> None:
        steps = self._steps
        here = steps.file, steps.place
        self._run(body, scope)
        steps.file, steps.place = here

    def _run(self, body: list[ast.stmt], scope: Scope) -> bool:
        """Return whether it surely ends in a `return`."""
        for statement in body:
            self._steps.file = scope.file
            self._steps.place = partial(place_in, scope.file, self._scripts[scope.file], statement.lineno)
            if self._statement(statement, scope):
                return True
        return False

    def _statement(self, node: ast.stmt, scope: Scope) -> bool:
        steps = self._steps
        match node:
            case ast.Import() | ast.ImportFrom():
                for alias in node.names:
                    self._import(node, alias, scope)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                is_importable = node in self._modules[scope.file].body
                self._bind(node.name, steps.add("definition" if is_importable else "unknown", node, node.name), scope)
            case ast.Assign() if recoding := _as_recoding(node):
                where = steps.library("from numpy import where", "numpy.where")
                parts = [steps.key(each, scope) for each in recoding]
                recoded = steps.add("step", ast.Call(key_of(where), parts, []), ast.unparse(node))
                self._assign(recoding[2], recoded, scope)
            case ast.Assign():
                value = steps.evaluate(node.value, scope)
                for target in node.targets:
                    self._assign(target, value, scope)
            case ast.AnnAssign(value=ast.expr() as given):
                self._assign(node.target, steps.evaluate(given, scope), scope)
            case ast.AugAssign():
                self._assign(node.target, steps.evaluate(ast.BinOp(node.target, node.op, node.value), scope), scope)
            case ast.Expr():
                self._bare_call = node.value
                steps.evaluate(node.value, scope)
            case ast.Return() if self._returned:
                self._returned[-1] += [steps.evaluate(node.value, scope)] if node.value else []
                return True
            case ast.If():
                return self._branch(node, scope)
            case ast.For() | ast.While() | ast.Match():
                self._loop(node, scope)
            case ast.With():
                for item in node.items:
                    value = steps.evaluate(item.context_expr, scope)
                    if item.optional_vars:
                        self._assign(item.optional_vars, value, scope)
                return self._run(node.body, scope)
            case ast.Try():
                return self._run([*node.body, *node.orelse, *node.finalbody], scope)
        return False

    def _import(self, node: ast.Import | ast.ImportFrom, alias: ast.alias, scope: Scope) -> None:
        steps = self._steps
        module, level = (node.module or "", node.level) if isinstance(node, ast.ImportFrom) else (alias.name, 0)
        local = alias.asname or alias.name.partition(".")[0]
        own = file_of(module, scope.file, self._modules, level) if module else None
        inner = file_of(f"{module}.{alias.name}".lstrip("."), scope.file, self._modules, level)
        if isinstance(node, ast.Import) and own and ("." not in module or alias.asname):
            self._bind(local, self._own_module(own), scope)
        elif isinstance(node, ast.ImportFrom) and inner:
            self._bind(local, self._own_module(inner), scope)
        elif isinstance(node, ast.ImportFrom) and own:
            offered = self._module(own).variables
            if alias.name == "*":
                for name, value in list(offered.items()):
                    self._bind(name, value, scope)
                scope.has_library_star |= self._module(own).has_library_star
            else:
                self._bind(local, offered.get(alias.name) or steps.unknown(alias.name, []), scope)
        elif alias.name == "*":
            (scope.module or scope).has_library_star = True
        elif isinstance(node, ast.Import):
            self._bind(local, steps.library(f"import {ast.unparse(alias)}", module if alias.asname else local), scope)
        elif not _defines(scope, local):  # a notebook may import the very file that one of its cells wrote
            statement = f"from {'.' * level}{module} import {ast.unparse(alias)}"
            self._bind(local, steps.library(statement, f"{module}.{alias.name}"), scope)

    def _own_module(self, file: str) -> Value:
        self._module(file)
        value = self._steps.add("module", ast.Pass(), "")
        value.text = file
        return value

    def _bind(self, name: str, value: Value, scope: Scope) -> None:
        value.name = value.name or name
        home = scope.module if scope.module and name in scope.globals else scope
        home.variables[name] = value
        if not home.module:
            self.bindings[home.file, name].append((len(self._steps.values), self._steps.only_as_script, value))

    def _assign(self, target: ast.expr, value: Value, scope: Scope) -> None:
        steps = self._steps
        if isinstance(target, ast.Name):
            self._bind(target.id, value, scope)
        elif isinstance(target, ast.Tuple | ast.List):
            has_star = any(isinstance(each, ast.Starred) for each in target.elts)
            for index, each in enumerate(target.elts):
                item = steps.unknown(value.text, [value]) if has_star else self._item(value, index)
                self._assign(each.value if isinstance(each, ast.Starred) else each, item, scope)
        else:
            place = steps.with_parts(target, scope)
            store = ast.Assign([place], key_of(value), lineno=0)
            effect = steps.add("step", store, f"{ast.unparse(target)} = {value.text}")
            if changed := effect.input(getattr(place, "value", None)):
                changed.owner.effects.append(effect)
                if changed.kind == "module" and isinstance(place, ast.Attribute):
                    self._scopes[changed.text].variables[place.attr] = value

    def _item(self, value: Value, index: int) -> Value:
        if value.kind == "step" and isinstance(value.code, ast.Tuple) and index < len(value.code.elts):
            item = value.code.elts[index]
            return value.input(item) or self._steps.add("step", item, value.text)
        return self._steps.select(ast.Subscript(key_of(value), ast.Constant(index)), value.text)

    def _branch(self, node: ast.If, scope: Scope) -> bool:
        steps = self._steps
        if is_main_block(node):
            steps.only_as_script, before = True, steps.only_as_script
            self._run(node.body if scope.file == self.script else [], scope)
            steps.only_as_script = before
            return False
        truth = truth_of(steps.evaluate(node.test, scope))
        if truth is not None:
            return self._run(node.body if truth else node.orelse, scope)
        start, ends = dict(scope.variables), []
        steps.blocks += (node,)
        for body in (node.body, node.orelse):
            scope.variables = dict(start)
            self._run(body, scope)
            ends.append(scope.variables)
        steps.blocks = steps.blocks[:-1]
        for name in sorted(bound_in_scope([node])):
            choices = list(dict.fromkeys(end[name] for end in ends if name in end))
            if choices:
                self._bind(name, choices[0] if len(choices) == 1 else steps.unknown(name, choices), scope)
        return False

    def _loop(self, node: ast.For | ast.While | ast.Match, scope: Scope) -> None:
        steps = self._steps
        over = [steps.evaluate(node.iter, scope)] if isinstance(node, ast.For) else []
        carried = sorted(bound_in_scope([node]) & scope.variables.keys())
        for name in carried:
            self._bind(name, steps.unknown(name, [scope.variables[name]]), scope)
        for name in sorted(bound_in_scope([node.target])) if isinstance(node, ast.For) else []:
            self._bind(name, steps.unknown(name, over), scope)
        steps.blocks += (node,)
        for body in [case.body for case in node.cases] if isinstance(node, ast.Match) else [node.body]:
            self._run(body, scope)
        steps.blocks = steps.blocks[:-1]
        for name in sorted(bound_in_scope([node]) & scope.variables.keys()) if isinstance(node, ast.Match) else []:
            self._bind(name, steps.unknown(name, [scope.variables[name]]), scope)

    def _enter(self, call: Value) -> Value | None:
        """Follow a call into one of the script's own functions, and return its result."""
        function = call.function
        if not function or not call.call or not isinstance(function.code, ast.FunctionDef):
            return None
        node = function.code
        is_bare = self._bare_call is not None and ast.unparse(self._bare_call).startswith(call.text.removesuffix("…"))
        if node.name in self._models or node in self._entered or not (is_bare or self._drivers.includes(node)):
            return None
        scope = Scope(function.file, module=self._scopes[function.file], globals=declared_global(node))
        scope.variables = parameters_of(call, node, self._steps, self._scopes[function.file])
        self._entered.append(node)
        self._returned.append([])
        self._run_elsewhere(node.body, scope)
        self._entered.pop()
        results = self._returned.pop()
        return results[0] if len(results) == 1 else self._steps.unknown(call.text, results)


def _defines(scope: Scope, name: str) -> bool:
    return is_notebook(scope.file) and name in scope.variables and scope.variables[name].kind == "definition"


def _as_recoding(node: ast.Assign) -> list[ast.expr] | None:
    """`y[y == 0] = -1` as the arguments of `where`, which gives the same labels and changes nothing in place."""
    match node.targets:
        case [ast.Subscript(value=ast.Name() as labels, slice=ast.Compare(left=ast.Name(id=name)) as mask)]:
            is_recoding = name == labels.id and NAMED_LIKE_LABELS.fullmatch(name) and literal(node.value) is not ...
            return [mask, node.value, labels] if is_recoding else None
    return None
