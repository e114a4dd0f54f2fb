"""Signs that the author did something with the model that the wrapper does not."""

import ast
import re

from autocodabench.repair.protocol import Files
from autocodabench.repair.running import Modules, words_in
from autocodabench.repair.sources import masked_code
from autocodabench.repair.wrapping.candidates import FITS, Candidate, classes_in
from autocodabench.repair.wrapping.scopes import Definition
from autocodabench.repair.wrapping.tables import NAMED_LIKE_LABELS, PREPARES, has_data
from autocodabench.repair.wrapping.uses import MEASURES, Use, method_of
from autocodabench.repair.wrapping.values import Value, ancestry, reachable
from autocodabench.spec.expressions import calls_in

_CHANGES_PREDICTIONS = {"argmin", "exp", "expm1", "clip", "maximum", "minimum", "power", "square", "ceil", "floor"}
_CHANGES_PREDICTIONS |= {"column_stack", "vstack", "mode", "logical_not", "logical_or", "logical_and"}
_ONLY_LOOKS = {"clone", "deepcopy", "type", "isinstance", "cross_validate", "cross_val_predict"}
_SHOWS = re.compile(r"(?i)plot|show|draw|print|display|visuali|save|write|submi")
_SIGNED_OUTPUT = re.compile(r"sign\(|\b1(\.0?)?, -1\b|-1(\.0?)?, 1\b|else -1\b|-1(\.0?)? if|return -1\b")


def change_after(use: Use, prediction: Value) -> str | None:
    """The wrapper turns scores into labels in the usual way, and does nothing more."""

    def following(value: Value) -> list[Value]:
        return [each for each in use.consumers.of(value) if not _measures(each, value)]

    changes = [each for each in reachable([prediction], following)[1:] if _changes(each)]
    return f"what the author does to the predictions was left out: {changes[0]}" if changes else None


def _measures(step: Value, source: Value) -> bool:
    if MEASURES.search(step.called) or _SHOWS.search(step.called) or step.text.endswith((".shape", ".size")):
        return True
    if isinstance(step.code, ast.Compare) and isinstance(step.code.ops[0], ast.Eq | ast.NotEq):
        return any(has_data(each) or each.kind == "step" for each in step.inputs.values() if each is not source)
    others = [each for each in step.inputs.values() if each is not source]
    is_truth = [each for each in others if not any("predict" in method_of(x) for x in ancestry(each))]
    return any(NAMED_LIKE_LABELS.fullmatch(each.name) for each in is_truth)


def _changes(step: Value) -> bool:
    if step.called in _CHANGES_PREDICTIONS or (step.function and step.function.kind == "definition"):
        return True
    if step.called == "where" and step.call and len(step.call.args) == 3:  # the larger label for the larger score
        high, low = map(step.constant, step.call.args[1:])
        is_equality = isinstance(step.arguments[0].code, ast.Compare) and "==" in step.arguments[0].text
        return not is_equality and (high, low) not in ((1, 0), (1, -1))
    for node in ast.walk(step.code):
        match node:
            case ast.Compare(ops=[ast.Gt() | ast.GtE()], comparators=[cut]) if step.constant(cut) not in (0, 0.5):
                return True
            case ast.Compare(ops=[ast.Lt() | ast.LtE()]) | ast.UnaryOp(op=ast.Invert() | ast.Not()):
                return True
            case ast.BinOp() if not any(isinstance(each, ast.JoinedStr) or _is_text(each) for each in ast.walk(node)):
                return True
            case ast.Subscript(slice=ast.Tuple(elts=[_, column])) if step.constant(column) == 0:
                return "proba" in step.text or "proba" in method_of(step.base or step)
    return False


def _is_text(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def other_handling(use: Use, repeated: set[float]) -> str | None:
    """A call that may change the model before it is trained, or predict in a way of its own afterwards."""
    end = (use.fit or use.model).order
    for step in use.consumers.of(use.model):
        is_harmless = MEASURES.search(step.called) or _SHOWS.search(step.called) or step.called in _ONLY_LOOKS
        if step.order in repeated or is_harmless:
            continue
        may_change = step.order < end and use.model in step.arguments
        is_method = step.order > end and step.call and step.base is use.model and step.called not in FITS
        if may_change or (is_method and not use.prediction and any(map(has_data, step.arguments))):
            return f"{step} was left out"
    return None


def wants_signed_labels(model: Candidate) -> str | None:
    """Code that answers -1 or +1, and does not itself bring the labels into that form, was given them so."""
    fit, predict = (model.methods.get(model.method_for(role) or "") for role in ("fit", "predict"))
    source = "\n".join(map(ast.unparse, model.nodes))
    labels = _labels_parameter(model)
    if not fit or not predict or not labels or not _SIGNED_OUTPUT.search(source):
        return None
    for node in ast.walk(fit):
        is_recoding = isinstance(node, ast.Assign) and re.search(r"-1\b(?!, 1\))|- 1\b|where\(", ast.unparse(node))
        if is_recoding and labels in words_in(ast.walk(node)):
            return None
    return f"{model} seems to expect labels of -1 and +1, and gets the bundle's as they are"


def wants_one_hot_labels(model: Candidate) -> bool:
    """As in ChaLearn's challenges: its training starts from the largest column of the labels, whatever their shape."""
    fit, labels = model.methods.get(model.method_for("fit") or ""), _labels_parameter(model)
    if not fit or not labels:
        return False
    source = ast.unparse(fit)
    takes_columns = re.search(rf"argmax\({labels}, (axis=)?-?1\)|\b{labels}\.argmax\((axis=)?-?1\)", source)
    looks_first = re.search(rf"\b{labels}\.ndim|len\({labels}\.shape\)|\b{labels} = (?!.*argmax)", source)
    return bool(takes_columns) and not looks_first


def _labels_parameter(model: Candidate) -> str | None:
    fit = model.methods.get(model.method_for("fit") or "")
    parameters = [each.arg for each in fit.args.args][int(model.kind == "class") :] if fit else []
    return parameters[1] if len(parameters) > 1 else None


def unused_preparation(modules: Modules, used: list[Definition]) -> str | None:
    """A transformer that the model does not name was applied by something else."""
    for each in classes_in(modules):
        if "transform" in each.methods and each.nodes[0] not in used:
            return f"{each} may prepare the data, and is left out"
    return None


def unfollowed_use(model: Candidate, modules: Modules) -> str | None:
    """For a model that no script was seen to use: signs of a use in code that the rules did not follow."""
    statements = [(file, node) for file, module in modules.items() for node in module.body if node not in model.nodes]
    for file, statement in statements:
        calls = list(calls_in(statement))
        has_more = any(
            PREPARES.search(name) or "seed" in name or _fits_with_settings(name, call) for name, call in calls
        )
        for name, call in calls:
            is_passed_on = name not in ("super", "isinstance") and model.names & words_in(call.args)
            if is_passed_on or (name in model.names and (call.args or call.keywords or has_more)):
                return f"the use round `{ast.unparse(call)}` in {file} was left out"
    return None


def _fits_with_settings(name: str, call: ast.Call) -> bool:
    return name == "set_params" or (name in FITS and len(call.args) + len(call.keywords) > 2)


def unread_code(model: Candidate, files: Files, modules: Modules) -> str | None:
    for file, content in files.items():
        if file.endswith(".py") and file not in modules and any(name.encode() in content for name in model.names):
            return f"{file} may use the model, but is not valid Python"
    if line := masked_code(model.file, files[model.file]):
        return f"`{line}` in {model.file} is not plain Python, and is left out"
    return None
