"""The places where the author builds a model, trains it and predicts with it."""

import ast
import re
from dataclasses import dataclass

from autocodabench.repair.wrapping.candidates import FITS, PREDICTS, PROBABILITIES, Candidate
from autocodabench.repair.wrapping.scopes import OwnScope
from autocodabench.repair.wrapping.tables import NAMED_LIKE_LABELS, Tables, has_data
from autocodabench.repair.wrapping.trace import Trace
from autocodabench.repair.wrapping.values import Value, ancestry, reachable

MEASURES = re.compile(r"(?i)score|accura|report|loss|error|matrix|metric|eval|auc|curve|^(len|sum|mean|print|r?mse)$")
_PREDICTS = {*PREDICTS, *PROBABILITIES, "decision_function"}
_SAVES = re.compile(r"savetxt|save|savez|to_csv|to_json|tofile|write\w*|dump")


class Consumers:
    """For each value of a script, the steps that take it."""

    def __init__(self, trace: Trace) -> None:
        self._taking: dict[Value, list[Value]] = {}
        for value in trace.values:
            for source in (*value.inputs.values(), *value.effects):
                self._taking.setdefault(source, []).append(value)

    def of(self, value: Value) -> list[Value]:
        return self._taking.get(value, [])

    def saves(self, prediction: Value) -> bool:
        later = reachable([prediction], lambda value: [x for x in self.of(value) if not MEASURES.search(x.called)])
        return any(_SAVES.fullmatch(value.called) for value in later)


@dataclass(eq=False)
class Use:
    """One training of one model, with the prediction that follows, as far as the script has them."""

    candidate: Candidate
    trace: Trace
    consumers: Consumers
    model: Value
    fit: Value | None = None  # or a cross-validation
    features: Value | None = None
    labels: Value | None = None
    prediction: Value | None = None  # or a call of `score`
    test: Value | None = None
    is_saved: bool = False

    def __str__(self) -> str:
        return str(self.model)

    @property
    def parts(self) -> list[Value]:
        """All that went into the trained model."""
        return ancestry(self.fit or self.model)


def uses_in(trace: Trace, candidates: list[Candidate]) -> list[Use]:
    consumers = Consumers(trace)
    by_name = {(each.file, name): each for each in candidates for name in each.names}
    calls: dict[Value, list[Value]] = {}  # by the object that they act on
    for value in trace.values:
        for target in _targets(value):
            calls.setdefault(target.owner, []).append(value)
    uses = []
    for value in trace.values:
        function = value.function
        own = by_name.get((function.file, function.text)) if function and function.kind == "definition" else None
        if own and own.kind == "functions":
            uses += _of_functions(Use(own, trace, consumers, value))
        elif own or (value.is_object and value in calls):
            candidate = own or Candidate(value.file, "object", value.called, inherits=True)
            uses += _of_object(Use(candidate, trace, consumers, value), calls.get(value, []))
    return uses


def method_of(step: Value) -> str:
    """The method that it calls, even row by row in a comprehension."""
    call = row_by_row(step)
    return call.attr if call else step.called


def row_by_row(step: Value) -> ast.Attribute | None:
    match step.code:
        case ast.ListComp(elt=ast.Call(func=ast.Attribute() as method)) if step.input(method.value):
            return method
    return None


def only_scores(call: Value) -> bool:
    """It is given the true labels too, so it shows no more than what the test set is."""
    return call.called in ("score", "evaluate", "accuracy", "test") and len(call.arguments) > 1


def _predicts(call: Value) -> bool:
    method = method_of(call).lower()
    return method in _PREDICTS or method.startswith("predict")


def _targets(step: Value) -> list[Value]:
    if step.called.startswith("cross_val"):
        return step.arguments[:1]
    method = row_by_row(step)
    target = step.input(method.value) if method else step.base if step.call else None
    return [target] if target else []


def _of_object(use: Use, calls: list[Value]) -> list[Use]:
    fits = [each for each in calls if each.called.lower() in FITS]
    fits = fits or [each for each in calls if each.called.startswith("cross_val")]
    predictions = [each for each in calls if _predicts(each) and not only_scores(each)]
    predictions = predictions or list(filter(only_scores, calls))
    if use.candidate.kind == "object":
        # A scaler is fitted too, but it neither predicts nor is it cross-validated.
        fits = [each for each in fits if len(each.arguments) > 1 and (predictions or each.called not in FITS)]
    elif not fits:
        return [use]
    ends = [*(each.order for each in fits[1:]), float("inf")]
    return [
        _completed(use, fit, [each for each in predictions if fit.order < each.order < end])
        for fit, end in zip(fits, ends, strict=False)
    ]


def _of_functions(use: Use) -> list[Use]:
    if use.model.called.lower() not in FITS:
        return []
    names = use.candidate.names - {use.model.called}
    later = [each for each in use.trace.values if each.order > use.model.order]
    return [_completed(use, use.model, [each for each in later if each.function and each.called in names])]


def _completed(bare: Use, fit: Value, predictions: list[Value]) -> Use:
    use = Use(bare.candidate, bare.trace, bare.consumers, bare.model, fit)
    given = fit.arguments[1:] if fit.called.startswith("cross_val") else fit.arguments
    if len(given) < 2 and use.candidate.kind == "class":  # the constructor may have taken the data
        given = use.model.arguments
    tables = [each for each in given if has_data(each)]
    tables = tables if len(tables) > 1 else given
    if len(tables) < 2:
        return use
    use.features, use.labels = tables[:2]
    if NAMED_LIKE_LABELS.fullmatch(use.features.name) and not NAMED_LIKE_LABELS.fullmatch(use.labels.name):
        use.features, use.labels = use.labels, use.features
    data = Tables(use.features, use.labels)
    trained_on = {step for leaf in data.leaves(use.features) for step in data.lineage(leaf)}

    def merit(prediction: Value) -> tuple[bool, bool, bool]:
        test = _test_of(prediction, use)
        is_fresh = bool(test and set(data.leaves(test)) - trained_on)
        return use.consumers.saves(prediction), is_fresh, method_of(prediction) == "predict"

    if usable := [each for each in predictions if _test_of(each, use)]:
        use.prediction = max(usable, key=merit)
        use.test = _test_of(use.prediction, use)
        use.is_saved = use.consumers.saves(use.prediction)
    return use


def _test_of(prediction: Value, use: Use) -> Value | None:
    if isinstance(prediction.code, OwnScope):
        loops = getattr(prediction.code, "generators", [])
        return prediction.input(loops[0].iter) if len(loops) == 1 else None
    given = [each for each in prediction.arguments if use.model not in ancestry(each)]
    tables = [each for each in given if has_data(each)] or given
    fresh = [each for each in tables if each not in (use.features, use.labels)]
    return next(iter(fresh or tables), None)
