"""The author's own use of a model, written out again so that it runs on the bundle's data."""

import ast
import copy
import re
from dataclasses import dataclass, field

from autocodabench.repair.wrapping.doubts import other_handling
from autocodabench.repair.wrapping.expressions import key_of
from autocodabench.repair.wrapping.roles import Roles
from autocodabench.repair.wrapping.scopes import Definition, free_names
from autocodabench.repair.wrapping.uses import Use, method_of, only_scores, row_by_row
from autocodabench.repair.wrapping.values import NotFollowed, Value, ancestry, literal, reachable
from autocodabench.repair.wrapping.writing import Program, write_out

_MAY_BE_RANDOM = re.compile(r"rand|shuffle|permut|choice|sample\(|\.fit\(|torch|keras|nn\.|Classifier|Regressor")
_SEEDS = re.compile(r"(\w+_)?seed(_\w+)?")
_ONLY_WATCHES = {"validation_data", "eval_set", "X_val", "y_val", "x_val", "X_valid", "y_valid"}


@dataclass
class Replay:
    """What the wrapper must do to use the model as its author did."""

    program: Program
    carried: list[str] = field(default_factory=list)  # all that a plain `Model().fit(X, y)` would not do
    caveats: list[str] = field(default_factory=list)
    globals: set[str] = field(default_factory=set)  # those that it sets for the model's definitions
    recodes_labels: bool = False


def replay(use: Use, behind: list[Definition], loaded: list[str], predictor: str | None) -> Replay:
    """`behind` are the model's definitions, and `loaded` the files that importing it runs.

    `predictor` is the method that must be called, whichever the author called.
    """
    try:
        return _Replayer(use, behind, loaded, Roles(use, follows=True)).replay(predictor)
    except NotFollowed as error:
        made = _Replayer(use, behind, loaded, Roles(use, follows=False)).replay(predictor)
        made.caveats.append(f"the author's preparation of the data was left out: {error}")
        return made


class _Replayer:
    def __init__(self, use: Use, behind: list[Definition], loaded: list[str], roles: Roles) -> None:
        self._use = use
        self._behind = behind
        self._loaded = loaded
        self._roles = roles
        self._caveats = list(roles.caveats)
        self._end = (use.fit or use.model).order + 0.5

    def replay(self, predictor: str | None) -> Replay:
        use, roles = self._use, self._roles
        fit, prediction = self._fit(), self._prediction(predictor)
        settings, seeds = self._global_settings(), self._seeds()
        steps = reachable([fit, prediction, *settings.values(), *seeds], lambda step: self._needs(step, prediction))
        training = reachable([fit, *settings.values(), *seeds], lambda step: self._needs(step, fit))
        self._require_certain(steps, fit)
        if roles.test in training:
            raise NotFollowed(f"{use.fit} depends on the test set")
        for_testing = {step for step in steps if step not in training}
        targets = roles.standing_for(use.labels) if use.labels else roles.labels
        program = write_out(steps, for_testing, roles.standing_for, roles.standing_for(use.model), targets, prediction)
        self._note_other_draws(seeds, steps)
        self._caveats += filter(None, [other_handling(use, {each.order for each in steps})])
        changes = [each for each in steps if _is_change(each, steps) and each not in (fit, use.fit)]
        carried = [*roles.carried, *changes, *settings.values(), *filter(self._is_missed_on_import, seeds)]
        carried += [each for each in (use.model, fit, prediction) if self._has_settings(each)]
        texts = [each.text for each in sorted(set(carried), key=lambda each: each.order)]
        return Replay(program, texts, self._caveats + roles.late_caveats, set(settings), targets.kind != "given")

    def _needs(self, step: Value, last: Value) -> list[Value]:
        effects = [each for each in step.effects if each.order < last.order and not self._is_other_training(each)]
        if step.kind in ("library", "module", "definition"):
            effects = list(filter(self._is_missed_on_import, effects))
        return [self._roles.standing_for(each) for each in (*step.inputs.values(), *effects)]

    def _is_other_training(self, step: Value) -> bool:
        fit = self._use.fit
        is_fit = fit and step.base and step.base.owner is self._use.model and step.called == fit.called
        return bool(is_fit) and step is not fit

    def _is_missed_on_import(self, step: Value) -> bool:
        return step.only_as_script or step.file not in self._loaded

    def _fit(self) -> Value:
        use, roles = self._use, self._roles
        if not use.fit or not use.fit.call or use.fit.called.startswith("cross_val"):
            if not use.fit and use.consumers.of(use.model):
                self._caveats.append(f"the rules cannot see how the author trains {use.model}")
            given = [use.features or roles.features, use.labels or roles.labels]
            return self._method_call(use.candidate.method_for("fit") or "fit", given, self._end - 0.25)
        if not use.features:
            raise NotFollowed(f"{use.fit} is not given features and labels")
        if any(isinstance(each, ast.For | ast.While) for each in use.fit.blocks if each not in use.model.blocks):
            raise NotFollowed(f"{use.fit} is repeated in a loop")
        if any(self._is_other_training(each) and each.order < use.fit.order for each in use.model.effects):
            self._caveats.append(f"only the last training of the model is repeated: {use.fit}")
        watching = [each for each in use.fit.call.keywords if each.arg in _ONLY_WATCHES]
        if not watching:
            return use.fit
        self._caveats.append(f"the validation data of {use.fit} was left out")
        code = ast.Call(use.fit.call.func, use.fit.call.args, [x for x in use.fit.call.keywords if x not in watching])
        return roles.substitute(use.fit, code)

    def _prediction(self, predictor: str | None) -> Value:
        use = self._use
        test = use.test or self._roles.untested
        if use.prediction and not only_scores(use.prediction) and predictor in (None, method_of(use.prediction)):
            return use.prediction
        if use.candidate.kind == "functions" or (use.prediction and row_by_row(use.prediction)):
            raise NotFollowed(f"the rules cannot see how the author predicts with {use.model}")
        method = predictor or use.candidate.method_for("predict") or "predict"
        return self._method_call(method, [test], max(self._end, use.prediction.order if use.prediction else 0) + 0.25)

    def _method_call(self, method: str, arguments: list[Value], order: float) -> Value:
        model = self._use.model
        code = ast.Call(ast.Attribute(key_of(model), method), list(map(key_of, arguments)), [])
        return Value("step", code, {key_of(each).id: each for each in (model, *arguments)}, order, blocks=model.blocks)

    def _global_settings(self) -> dict[str, Value]:
        """For each global that the model reads and an import would not give as it was, the step that sets it."""
        use = self._use
        homes = {value.code: value.file for value in use.trace.values if value.kind == "definition"}
        read = {(homes[node], name) for node in self._behind if node in homes for name in free_names(node)}
        settings = {}
        for file, name in sorted(read):
            bindings = use.trace.bindings.get((file, name), [])
            earlier = [value for when, _, value in bindings if when <= self._end]
            on_import = [value for _, only_as_script, value in bindings if not only_as_script]
            if not earlier or earlier[-1].kind in ("library", "module"):
                continue
            value = earlier[-1]
            if value.kind == "definition":
                if on_import and on_import[-1] is not value:
                    self._caveats.append(f"{name} is defined again after {use.fit or use.model}")
                continue
            is_changed = any(self._is_missed_on_import(each) or each.order > self._end for each in value.effects)
            if on_import[-1:] != [value] or is_changed or self._roles.is_from_data(value):
                settings[name] = _setting(file, name, value)
        for value in use.trace.values:
            for effect in value.effects if value.kind == "module" or value.code in self._behind else []:
                if effect.order < self._end and self._is_missed_on_import(effect):
                    settings[effect.text] = effect
        return settings

    def _seeds(self) -> list[Value]:
        use = self._use
        is_own = use.candidate.kind == "class" and not use.candidate.inherits
        if is_own and not any(_MAY_BE_RANDOM.search(ast.unparse(node)) for node in self._behind):
            return []
        calls = [each for each in use.trace.values if each.function and each.function.kind == "library"]
        end = use.prediction.order if use.prediction else self._end
        return [each for each in calls if _SEEDS.fullmatch(each.called) and each.order < end]

    def _note_other_draws(self, seeds: list[Value], steps: list[Value]) -> None:
        use = self._use
        is_seeded_itself = "random_state" in use.model.text
        seeds = [each for each in seeds if each.order < self._end]
        between = [each for each in use.trace.values if seeds and seeds[-1].order < each.order < self._end]
        replayed = {each.order for each in steps}
        drawing = next((each for each in between if each.order not in replayed and _may_draw(each)), None)
        if drawing and not is_seeded_itself:
            self._caveats.append(f"{drawing} is left out, and may draw random numbers after the author's seed")

    def _require_certain(self, steps: list[Value], fit: Value) -> None:
        for step in steps:
            if step.kind == "unknown":
                raise NotFollowed(f"{step} has no one value that the rules can read")
            for effect in step.effects:
                unsure = set(effect.blocks) - set(step.blocks) - set(fit.blocks)
                if unsure and effect in steps:
                    raise NotFollowed(f"{effect} runs in a loop or under a condition")

    def _has_settings(self, call: Value) -> bool:
        """Whether it has arguments, other than the data, that differ from the defaults."""
        use = self._use
        if not call.call:
            return True
        name = "__init__" if call is use.model and use.candidate.kind == "class" else call.called
        defined = use.candidate.methods.get(name) or (call.function.code if call.function else None)
        parameters, defaults = _signature(defined, is_method=use.candidate.kind == "class")
        given = [(parameters[i] if i < len(parameters) else None, node) for i, node in enumerate(call.call.args)]
        given += [(each.arg, each.value) for each in call.call.keywords]
        data = [use.features, use.labels, use.test, self._roles.features, self._roles.labels, self._roles.untested]
        settings = [(name, node) for name, node in given if not call.input(node) or call.input(node) not in data]
        if call is use.model and len(settings) < len(given):
            return True
        differing = [(name, node) for name, node in settings if name != "verbose"]
        return any(repr(call.constant(node)) != defaults.get(name or "") for name, node in differing)


def _signature(defined: ast.AST | None, *, is_method: bool) -> tuple[list[str], dict[str, str]]:
    """Its parameters, and the defaults that are literals."""
    if not isinstance(defined, ast.FunctionDef):
        return [], {}
    names = [each.arg for each in defined.args.args]
    pairs = zip(reversed(names), map(literal, reversed(defined.args.defaults)), strict=False)
    return names[int(is_method) :], {name: repr(default) for name, default in pairs if default is not ...}


def _setting(file: str, name: str, value: Value) -> Value:
    module = Value("module", ast.Pass(), order=-1 - value.order, text=file)
    store = ast.Assign([ast.Attribute(key_of(module), name)], key_of(value), lineno=0)
    setting = copy.copy(value)
    setting.kind, setting.code, setting.effects, setting.name = "step", store, [], ""
    setting.inputs = {key_of(module).id: module, key_of(value).id: value}
    setting.order, setting.text = value.order + 0.1, f"{name} = {value.text}"
    return setting


def _is_change(step: Value, steps: list[Value]) -> bool:
    return any(step in owner.effects for owner in steps if owner.effects)


def _may_draw(step: Value) -> bool:
    if not step.call or "random_state" in {each.arg for each in step.call.keywords}:
        return False
    name = step.function.text if step.function else step.called
    if re.search(r"RandomState|default_rng|seed", name):
        return False
    is_own = any(each.kind == "definition" and _MAY_BE_RANDOM.search(ast.unparse(each.code)) for each in ancestry(step))
    return bool(re.search(r"random\.|rand|shuffle|_split|\.make_|^sample$|^fit$|cross_val", name)) or is_own
