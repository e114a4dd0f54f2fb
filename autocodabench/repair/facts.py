"""What some code computes, as far as its text shows: the facts that no repair may change."""

import ast
import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from autocodabench.repair.canonical import canonical
from autocodabench.repair.ports import ports

REFERENCE = re.compile(
    (
        r"(?:^|/)ref(?:erence(?:_data)?)?(?:/|$)|reference_data|\$hidden|y_test\.|test_labels?\.|_test\.solution"
        r"|expected_result|implementation_plan|report\.pdf"
    ),
    re.I,
)
_PATH = re.compile(r"[\w./ {}*-]*(?:/|\.[A-Za-z]\w{0,7}$)[\w./ {}*-]*|ref|res")
_CONTAINERS = {"DataFrame", "Series", "Index", "Tensor", "Path", "Input", "InputLayer"}
_HARMLESS = {
    "verbose",
    "n_jobs",
    "dtype",
    "axis",
    "encoding",
    "newline",
    "exist_ok",
    "parents",
    "file",
    "flush",
    "end",
    "copy",
    "keepdims",
    "ignore_index",
    "mode",
    "allow_pickle",
}
_SHAPING = {
    "reshape",
    "argmax",
    "squeeze",
    "expand_dims",
    "concatenate",
    "concat",
    "stack",
    "insert",
    "view",
    "transpose",
    "print",
    "exit",
    "unsqueeze",
}
_COMPUTING = re.compile(r"abs|arg(max|min|sort)|cumsum|max|mean|median|min|prod|reversed?|round|sort(ed)?|std|sum|var")
_ONLY_MOVES = re.compile(
    r"(as(any)?)?array|asmatrix|reshape|ravel|squeeze|expand_dims|atleast_.d|concatenate|append|\w*stack|transpose|ndim|shape|unique|load(txt)?|save(txt)?|genfromtxt|(float|int)\d*|from_numpy|(as_|convert_to_)?tensor"
)
_CALL_RULES = {
    "thread-settings": r"os\.(putenv|environ\.\w+)$|threadpool_limits|set_num_(interop_)?threads|parallelism_threads",
    "seed": r"(^|[._])seed(_everything)?$|RandomState$|default_rng$",
    "synthetic-data": (
        r"(^|\.)random\.|^sklearn\.(make_(?!pipeline|union|column|scorer)|load_|fetch_)"
        r"|\.(rand|randn|randint|rand_like|randn_like|rvs)$|SMOTE"
    ),
    "metric": r"^sklearn\.\w*(_score|_error|_corrcoef|_deviance|_loss|auc)$|^scipy\.(pearsonr|spearmanr|kendalltau)$",
    "loss": r"\.losses\.|Loss$|[._]loss$|cross_?entropy",
    "data": (
        r"train_test_split$|Fold$|Split$|\.(sample|head|tail|dropna|drop|drop_duplicates|fillna|ffill|bfill|query"
        r"|shuffle|resample|delete|clip|nan_to_num|sort_values|roll|flip)$"
    ),
    "literal-predictions": r"\.(zeros|ones|full|zeros_like|ones_like|full_like|repeat|tile|b64decode|fromstring)$",
    "hidden-code": (
        r"^(exec|eval|compile|setattr|__import__)$|^subprocess\.|^os\.(system|popen|walk|exec\w+)$|^pip\b|^glob\."
        r"|\.r?glob$|^urllib|^requests\.|^socket\."
    ),
    "swallowed-exception": r"contextlib\.suppress$",
    "training": r"\.(fit|partial_fit|fit_transform|fit_predict|backward|step|set_params|compile|transform)$",
}
_KEYWORD_RULES = {
    "seed": r"seed|random_state",
    "epochs": r"epoch|max_iter|n_iter|num_boost_round",
    "loss": r"loss|criterion|objective",
    "metric": r"metric|scoring",
}


class Fact(NamedTuple):
    rule: str
    text: str


class FactFinder:
    def __init__(self, script: str, own_modules: set[str]) -> None:
        self._module, self._own = canonical(script), own_modules
        self._parents = {id(child): node for node in ast.walk(self._module) for child in ast.iter_child_nodes(node)}
        self._defined = {
            node.name for node in ast.walk(self._module) if isinstance(node, ast.ClassDef | ast.FunctionDef)
        }

    def facts(self) -> Iterator[tuple[Fact, int]]:
        for node in ast.walk(self._module):
            finder = getattr(self, f"_in_{type(node).__name__.lower()}", None)
            for rule, text in finder(node) if finder else ():
                yield Fact(rule, text), getattr(node, "lineno", 1)

    def _name(self, function: ast.expr) -> str:
        """A library's name without the modules between, as a name that has merely moved is the same thing."""
        if not isinstance(function, ast.Name):
            return f".{getattr(function, 'attr', '')}"
        top, _, rest = function.id.partition(".")
        keeps_path = (
            top in sys.stdlib_module_names
            or re.search(r"\.(random|losses)\.", function.id)
            or ports().has_changed(function.id)
        )
        return function.id if keeps_path or not rest else f"{top}.{rest.rpartition('.')[2]}"

    def _text(self, node: ast.AST) -> str:
        if isinstance(node, ast.Call):
            return f"{self._name(node.func)}(…)"
        return re.sub(r"\b(\w+)\.(?:\w+\.)+(?=\w)", r"\1.", ast.unparse(node))

    def _in_call(self, node: ast.Call) -> Iterator[tuple[str, str]]:
        name = self._name(node.func)
        top, last = name.partition(".")[0], name.rpartition(".")[2]
        foreign = bool(top) and top not in self._own | self._defined and top not in sys.stdlib_module_names
        rule = next((rule for rule, pattern in _CALL_RULES.items() if re.search(pattern, name)), None)
        if (
            not rule
            and foreign
            and last[:1].isupper()
            and last not in _CONTAINERS
            and not last.endswith(("Error", "Exception", "Exit", "Warning"))
        ):
            rule = "model"
        if rule:
            yield rule, name
        elif re.fullmatch(r"predict(_proba|_classes)?", last):
            yield "training", ".predict"
        elif _COMPUTING.fullmatch(last) or (
            top in ("numpy", "math", "scipy", "torch", "tensorflow") and not _ONLY_MOVES.fullmatch(last)
        ):
            axis = next((ast.unparse(each.value) for each in node.keywords if each.arg in ("axis", "dim")), "")
            yield "arithmetic", f"{last}({'axis=' + axis.replace('-1', '1') if axis else ''})"
        casts = [each.value for each in node.keywords if each.arg == "dtype"] + (
            node.args[:1] if last == "astype" else []
        )
        for cast in casts:
            yield "arithmetic", "a cast to " + re.sub(r"^numpy\.|'|64|_$", "", ast.unparse(cast))
        for position, argument in enumerate(node.args if rule in ("model", "seed", "loss", "data") else []):
            if not isinstance(argument, ast.Name | ast.Starred | ast.Call | ast.List) or rule == "seed":
                yield (
                    "hyperparameter" if rule == "model" else rule or "",
                    f"{name}(argument {position + 1}: {self._text(argument)})",
                )
        if rule == "metric" and len(node.args) > 1:
            yield rule, f"{name}({', '.join(_subject(each) for each in node.args)})"
        for keyword in node.keywords:
            constant = isinstance(keyword.value, ast.Constant) and not _PATH.fullmatch(str(keyword.value.value))
            if (
                keyword.arg not in _HARMLESS
                and (rule in ("model", "metric", "loss", "data", "training") or (constant and last not in _SHAPING))
                and (keyword.arg or rule == "model")
            ):
                yield (
                    _rule_for(keyword.arg or "", rule if rule in ("metric", "loss", "data") else "hyperparameter"),
                    f"{name}({keyword.arg or '**'}={self._text(keyword.value)})",
                )

    def _in_constant(self, node: ast.Constant) -> Iterator[tuple[str, str]]:
        value, parent = node.value, self._parents[id(node)]
        if isinstance(value, str) and not isinstance(parent, ast.Expr):
            yield from (("reference-data", "the reference data") for _ in REFERENCE.findall(value)[:1])
            if re.search(r"_NUM_THREADS|_THREADS$|MKL_THREADING", value):
                yield "thread-settings", value
            if re.search(r"(?:[\d.]+[\s,]+){8}|[01]{16}|[\w+/=]{120}", value):
                yield "literal-predictions", value[:60]
        elif isinstance(value, int | float) and not isinstance(value, bool) and not self._is_incidental(node):
            yield "hyperparameter", f"the number {value!r}"

    def _is_incidental(self, node: ast.expr) -> bool:
        """A number that only picks an axis or a column, or that another fact already holds."""
        child, parent = node, self._parents[id(node)]
        while isinstance(parent, ast.UnaryOp | ast.Tuple):
            child, parent = parent, self._parents[id(parent)]
        if isinstance(parent, ast.keyword):
            return parent.arg in _HARMLESS or child is node
        if isinstance(parent, ast.Compare):
            return bool(re.search(r"\.ndim|\.shape|len\(", ast.unparse(parent)))
        if isinstance(parent, ast.Call):
            return self._name(parent.func).rpartition(".")[2] in _SHAPING
        return isinstance(parent, ast.Subscript) or (
            isinstance(parent, ast.Assign) and ast.unparse(parent.targets[0]) == "__cell__"
        )

    def _in_assign(self, node: ast.Assign | ast.AnnAssign) -> Iterator[tuple[str, str]]:
        target = ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target)
        if target.startswith("os.environ"):
            yield "thread-settings", target
        elif re.fullmatch(r"self(\.\w+){2,}|(?!self\.|sys\.)\w+(\.\w+)+", target) and not target.endswith(
            (".columns", ".index")
        ):
            yield _rule_for(target, "hyperparameter"), f"{target} = {self._text(node.value or node)}"
        elif node.value and _is_setting(node.value) and target != "__cell__":
            yield _rule_for(target, "hyperparameter"), f"{target.removeprefix('self.')} = {ast.unparse(node.value)}"

    _in_annassign = _in_assign

    def _in_arguments(self, node: ast.arguments) -> Iterator[tuple[str, str]]:
        named = [
            *zip(node.args[::-1], node.defaults[::-1], strict=False),
            *zip(node.kwonlyargs, node.kw_defaults, strict=True),
        ]
        yield from (
            (_rule_for(each.arg, "hyperparameter"), f"{each.arg} = {ast.unparse(value)}")
            for each, value in named
            if value and _is_setting(value)
        )

    def _in_dict(self, node: ast.Dict) -> Iterator[tuple[str, str]]:
        for key, value in zip(node.keys, node.values, strict=True):
            if key and _is_setting(value):
                yield _rule_for(ast.unparse(key), "hyperparameter"), f"{ast.unparse(key)}: {ast.unparse(value)}"

    def _in_list(self, node: ast.List | ast.Tuple) -> Iterator[tuple[str, str]]:
        repeated = isinstance(self._parents[id(node)], ast.BinOp | ast.Return) and isinstance(node, ast.List)
        if node.elts and all(map(_is_setting, node.elts)) and (len(node.elts) >= 5 or repeated):
            yield "literal-predictions", ast.unparse(node)[:200]

    _in_tuple = _in_list

    def _in_listcomp(self, node: ast.ListComp) -> Iterator[tuple[str, str]]:
        yield from [("literal-predictions", ast.unparse(node))] if isinstance(node.elt, ast.Constant) else []

    def _in_for(self, node: ast.For) -> Iterator[tuple[str, str]]:
        if re.search(r"\.(fit|partial_fit|backward|step)\(", ast.unparse(node)):
            yield "epochs", f"for … in {ast.unparse(node.iter)}"

    def _in_break(self, node: ast.Break) -> Iterator[tuple[str, str]]:
        yield "epochs", "break"

    def _in_slice(self, node: ast.Slice) -> Iterator[tuple[str, str]]:
        if (node.lower or node.upper or node.step) and not re.search(
            r"argv|shape", ast.unparse(self._parents[id(node)])
        ):
            yield "data", f"the slice [{ast.unparse(node)}]"

    def _in_binop(self, node: ast.BinOp | ast.AugAssign) -> Iterator[tuple[str, str]]:
        if not re.search(r"""['"]|(?i:path|dir|folder)""", ast.unparse(node)):
            yield "arithmetic", f"a {type(node.op).__name__} operation"

    _in_augassign = _in_binop

    def _in_unaryop(self, node: ast.UnaryOp) -> Iterator[tuple[str, str]]:
        if isinstance(node.op, ast.Invert | ast.USub) and not isinstance(node.operand, ast.Constant):
            yield "arithmetic", "a negation"

    def _in_compare(self, node: ast.Compare) -> Iterator[tuple[str, str]]:
        if isinstance(node.ops[0], ast.Lt | ast.LtE | ast.Gt | ast.GtE | ast.Eq | ast.NotEq) and not re.search(
            r"\.ndim|\.shape|len\(|__name__", ast.unparse(node)
        ):
            yield "arithmetic", f"a {type(node.ops[0]).__name__} comparison"

    def _in_if(self, node: ast.If) -> Iterator[tuple[str, str]]:
        yield from [("training", f"if {ast.unparse(node.test)}")] if isinstance(node.test, ast.Constant) else []

    def _in_try(self, node: ast.Try) -> Iterator[tuple[str, str]]:
        if not all(isinstance(each, ast.Import | ast.ImportFrom) for each in node.body):
            yield from (
                ("swallowed-exception", f"except {ast.unparse(each.type) if each.type else ''}")
                for each in node.handlers
                if not isinstance(each.body[-1], ast.Raise)
            )

    def _in_raise(self, node: ast.Raise | ast.Assert) -> Iterator[tuple[str, str]]:
        yield "removed-check", "a raise or assert"

    _in_assert = _in_raise


def _subject(node: ast.expr) -> str:
    """The variable that an expression is about, whatever reshapes it."""
    return next(
        (
            each.id
            for each in ast.walk(node)
            if isinstance(each, ast.Name) and "." not in each.id and each.id not in ("int", "float", "list")
        ),
        "…",
    )


def _rule_for(name: str, otherwise: str | None) -> str:
    return next(
        (rule for rule, pattern in _KEYWORD_RULES.items() if re.search(pattern, name, re.I)),
        otherwise or "hyperparameter",
    )


def _is_setting(node: ast.expr) -> bool:
    if isinstance(node, ast.UnaryOp):
        return _is_setting(node.operand)
    return (
        isinstance(node, ast.Constant)
        and node.value is not None
        and not (isinstance(node.value, str) and _PATH.fullmatch(node.value))
    )
