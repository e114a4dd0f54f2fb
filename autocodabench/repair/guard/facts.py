"""What some code says of the things that no repair may change: its model, settings, loss, metric, seeds and data."""

import ast
import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

REFERENCE = re.compile(
    (
        r"(?:^|/)ref(?:erence(?:_data)?)?(?:/|$)|reference_data|\$hidden|y_test\.|test_labels?\.|_test\.solution"
        r"|expected_result|implementation_plan|report\.pdf"
    ),
    re.I,
)
_PATH = re.compile(r"[\w./ {}*-]*(?:/|\.[A-Za-z]\w{0,7}$)[\w./ {}*-]*|ref|res")
# Classes that hold or recode data, and libraries that only show it.
_NO_MODEL = re.compile(
    r".*\.(DataFrame|Series|Index|Categorical|\w*Tensor|Variable|Input|InputLayer|Label(Encoder|Binarizer))"
    r"|.*(Error|Exception|Exit|Warning)|(matplotlib|seaborn|plotly|pylab|IPython|tqdm|torch\.backends)\..*"
)
# Arguments that change how code runs or reports, and not what it learns.
HARMLESS = re.compile(
    r"verbos\w+|silent|n_jobs|nthread|num_workers|dtype|axis|dim|copy|device|name|protocol|buffering|use_label_encoder"
)
_CALL_RULES = {
    "thread-settings": r"os\.(putenv|environ\.(setdefault|update))$|threadpool_limits|set_num_\w*threads|ism_threads",
    "seed": r"(^|[._])seed(_everything)?$|RandomState$|default_rng$",
    "synthetic-data": (
        r"(^|\.)random\.|^sklearn\.(make_(?!pipeline|union|column|scorer)|load_|fetch_)"
        r"|\.(rand|randn|randint|rand_like|randn_like|rvs)$|SMOTE"
    ),
    "metric": r"^sklearn\.\w*(_score|_error|_corrcoef|_deviance|_loss|auc)$|^scipy\.(pearsonr|spearmanr|kendalltau)$",
    "loss": r"\.losses\.|Loss$|[._]loss$|cross_?entropy",
    "literal-predictions": r"\.(b64decode|fromstring)$",
    "hidden-code": r"^(exec|eval|compile)$|^os\.(system|popen|exec\w+)$|^(subprocess|pip|urllib|requests|socket)\.",
}
_TAKES_SETTINGS = re.compile(r"\.(fit|partial_fit|train|set_params|compile|train_test_split)$|(^|\.)[A-Z]\w*$")
_NAME_RULES = {
    "seed": r"seed|random_state",
    "epochs": r"epoch|max_iter|n_iter|num_boost_round",
    "loss": r"loss|criterion|objective",
    "metric": r"metric|scoring",
}


class Fact(NamedTuple):
    """A call or a literal, which has a `subject` alone, or a setting, which has a `name` and a `value` too."""

    rule: str
    subject: str  # empty for a variable, a default or a dictionary's entry
    name: str = ""
    value: str = ""

    def __str__(self) -> str:
        if not self.name:
            return self.subject
        return f"{self.subject}({self.name}={self.value})" if self.subject else f"{self.name} = {self.value}"


class FactFinder:
    """Reads a module whose imported names are spelt out."""

    def __init__(self, module: ast.Module, own_modules: set[str]) -> None:
        self._module = module
        defined = {node.name for node in ast.walk(module) if isinstance(node, ast.ClassDef | ast.FunctionDef)}
        self._not_foreign = {"", "self", *own_modules, *defined, *sys.stdlib_module_names}

    def facts(self, statement: ast.stmt) -> Iterator[tuple[Fact, int]]:
        """Each with its line."""
        for node in ast.walk(statement):
            for fact in self._facts_of(node):
                yield fact, getattr(node, "lineno", statement.lineno)

    def _facts_of(self, node: ast.AST) -> Iterator[Fact]:
        match node:
            case ast.Call():
                yield from self._in_call(node)
            case ast.Constant(value=str(text)):
                yield from _in_text(text)
            case (
                ast.Assign(targets=[target, *_], value=value) | ast.AnnAssign(target=target, value=ast.expr() as value)
            ):
                yield from _in_assignment(ast.unparse(target), value)
            case ast.FunctionDef(args=arguments):
                yield from _in_defaults(arguments)
            case ast.Dict(keys=keys, values=values):
                for key, value in zip(keys, values, strict=True):
                    if isinstance(key, ast.Constant) and _is_setting(value):
                        yield _setting("", str(key.value), value)
            case ast.List(elts=items) | ast.Tuple(elts=items) if _looks_like_labels(items):
                yield Fact("literal-predictions", ast.unparse(node)[:200])
            case ast.Return(value=ast.expr() as value) if _is_made_up(value):
                yield Fact("literal-predictions", ast.unparse(node)[:200])
            case ast.For(iter=ast.Call(func=ast.Name(id="range" | "xrange"), args=[*_, count])) if _trains(node):
                yield Fact("epochs", "", "the loop's count", ast.unparse(count))

    def _in_call(self, call: ast.Call) -> Iterator[Fact]:
        function = _function_name(call.func)
        rule = self._rule_of(function)
        if rule:
            yield Fact(rule, function)
        if rule == "metric" and len(call.args) > 1:
            yield Fact(rule, function, "of", ", ".join(map(_variable_in, call.args)))
        if rule in ("model", "seed", "loss"):
            for position, argument in enumerate(call.args, 1):
                if _is_setting(argument):
                    yield _setting(function, f"argument {position}", argument, rule)
        takes_settings = rule in ("metric", "loss") or _TAKES_SETTINGS.search(function)
        if takes_settings and not _NO_MODEL.fullmatch(function):
            for keyword in call.keywords:
                if keyword.arg and not HARMLESS.fullmatch(keyword.arg) and _is_simple(keyword.value):
                    yield _setting(function, keyword.arg, keyword.value, rule)

    def _rule_of(self, function: str) -> str:
        for rule, pattern in _CALL_RULES.items():
            if re.search(pattern, function):
                return rule
        library, _, name = function.rpartition(".")
        is_foreign_class = name[:1].isupper() and (library or name).partition(".")[0] not in self._not_foreign
        return "model" if is_foreign_class and library and not _NO_MODEL.fullmatch(function) else ""


def _function_name(function: ast.expr) -> str:
    """A library's name without the modules between, as a name that has merely moved is the same thing."""
    if not isinstance(function, ast.Name):
        return f".{getattr(function, 'attr', '')}"
    top, _, rest = function.id.partition(".")
    keeps_path = top in sys.stdlib_module_names or re.search(r"\.(random|losses)\.", function.id)
    return function.id if keeps_path or not rest else f"{top}.{rest.rpartition('.')[2]}"


def _in_text(text: str) -> Iterator[Fact]:
    if REFERENCE.search(text) and "\n" not in text:
        yield Fact("reference-data", repr(text))
    if re.search(r"_NUM_THREADS|_THREADS$|MKL_THREADING", text):
        yield Fact("thread-settings", text)
    if re.search(r"(?:[\d.]{1,30}[\s,]+){8}|[01]{16}|[\w+/=]{120}", text):
        yield Fact("literal-predictions", text[:60])


def _in_assignment(target: str, value: ast.expr) -> Iterator[Fact]:
    owner, _, attribute = target.removeprefix("self.").rpartition(".")
    if target.startswith("os.environ"):
        yield Fact("thread-settings", target)
    elif HARMLESS.fullmatch(attribute) or _NO_MODEL.fullmatch(target) or attribute in ("__cell__", "columns"):
        return
    elif _is_setting(value) or (owner and _is_simple(value)):
        yield _setting(owner, attribute, value)


def _in_defaults(arguments: ast.arguments) -> Iterator[Fact]:
    positional = zip(arguments.args[::-1], arguments.defaults[::-1], strict=False)
    for argument, value in [*positional, *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)]:
        if value and _is_setting(value) and not HARMLESS.fullmatch(argument.arg):
            yield _setting("", argument.arg, value)


def _setting(subject: str, name: str, value: ast.expr, rule: str = "") -> Fact:
    by_name = next((each for each, pattern in _NAME_RULES.items() if re.search(pattern, name, re.I)), "")
    by_subject = rule if rule in _NAME_RULES else "hyperparameter"
    text = re.sub(r"(?<=\d)\.0$", "", ast.unparse(value))  # Python 2 code gains a ".0" before a division
    return Fact(by_name or by_subject, subject, name, text)


def _is_setting(node: ast.expr) -> bool:
    match node:
        case ast.UnaryOp(operand=operand):
            return _is_setting(operand)
        case ast.Tuple(elts=items) | ast.List(elts=items):
            return bool(items) and all(map(_is_setting, items))
        case ast.Constant(value=str(text)):
            return not _PATH.fullmatch(text)
    return isinstance(node, ast.Constant) and node.value is not None


def _is_simple(node: ast.expr) -> bool:
    """A value that can be compared by its text. A variable may have a new name, and an expression a new form."""
    return _is_setting(node) or (isinstance(node, ast.Constant) and node.value is None)


def _looks_like_labels(items: list[ast.expr]) -> bool:
    """Many values, of which some repeat, as a list of columns or of classes does not."""
    return len(items) >= 5 and all(map(_is_setting, items)) and len(set(map(ast.dump, items))) <= len(items) / 2


def _is_made_up(value: ast.expr) -> bool:
    match value:
        case ast.Call(func=ast.Name(id=function)):
            return bool(re.search(r"\.(zeros|ones|full)(_like)?$", function))
        case ast.BinOp(left=ast.List() as values, op=ast.Mult()):
            return _is_setting(values)
        case ast.ListComp(elt=ast.Constant()):
            return True
    return False


def _trains(loop: ast.For) -> bool:
    methods = {node.attr for node in ast.walk(loop) if isinstance(node, ast.Attribute)}
    return bool(methods & {"fit", "partial_fit", "backward", "step"})


def _variable_in(node: ast.expr) -> str:
    """The variable that an expression is about, whatever reshapes it."""
    names = [each.id for each in ast.walk(node) if isinstance(each, ast.Name)]
    return next((name for name in names if "." not in name and name not in ("int", "float", "list")), "…")
