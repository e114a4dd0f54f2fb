"""A spec's expressions as readable Python, with the imports that they need."""

import ast
import re

from autocodabench.core.syntax import parse_expression, parse_module
from autocodabench.spec.expressions import dotted

WIDTH = 100
_DEFINED = {"y_true", "y_pred", "y_score", "CLASSES", "NUMBERS", "TEXT"}
_BUILTINS = {
    "abs",
    "bool",
    "dict",
    "float",
    "int",
    "len",
    "list",
    "max",
    "min",
    "object",
    "range",
    "round",
    "str",
    "sum",
}
_ALIASES = {"np": "numpy", "pd": "pandas", "xgb": "xgboost", "lgb": "lightgbm", "stats": "scipy.stats"} | {
    name: f"sklearn.{name}"
    for name in (
        "metrics",
        "linear_model",
        "ensemble",
        "svm",
        "tree",
        "neighbors",
        "dummy",
        "preprocessing",
        "pipeline",
    )
}
_BY_PREFIX = {"XGB": "xgboost", "LGBM": "lightgbm", "CatBoost": "catboost"}
_SHORT = {"numpy": "np", "pandas": "pd"}


class UnknownName(ValueError):
    """An expression uses a name that neither the spec nor the image defines."""


def names_in(code: str) -> list[str]:
    """What an expression takes from libraries: dotted names in full, and bare ones as they stand."""
    names = []
    waiting: list[ast.AST] = [parse_module(code)]
    while waiting:
        node = waiting.pop()
        name = dotted(node)
        if name is None:
            waiting += ast.iter_child_nodes(node)
        elif name.partition(".")[0] not in _DEFINED and name not in _BUILTINS:
            names.append(_in_full(name))
    return sorted(set(names))


def _in_full(name: str) -> str:
    root, _, rest = name.partition(".")
    if rest:
        return f"{_ALIASES.get(root, root)}.{rest}"
    libraries = [library for prefix, library in _BY_PREFIX.items() if name.startswith(prefix)]
    return f"{libraries[0]}.{name}" if libraries else name


class Code(ast.NodeTransformer):
    """Shortens the names in expressions, and collects the import lines for one file."""

    def __init__(self, modules: dict[str, str | None]) -> None:
        self._modules = modules
        self._from: dict[str, str] = {}
        self._plain: set[str] = set()

    def render(self, code: str, indent: int) -> str:
        return _wrap(self.visit(parse_expression(code)), indent)

    def imports(self) -> str:
        lines = sorted(self._plain)
        for module in sorted(set(self._from.values())):
            names = sorted(name for name, home in self._from.items() if home == module)
            lines.append(f"from {module} import {', '.join(names)}")
        return "\n".join(lines)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id in _DEFINED | _BUILTINS:
            return node
        module = self._modules.get(node.id)
        full = f"{module}.{node.id}" if module else _in_full(node.id)
        if "." not in full:
            raise UnknownName(node.id)
        return self._imported(full)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        root, _, rest = (dotted(node) or "").partition(".")
        if not root or root in _DEFINED:
            return self.generic_visit(node)
        if re.fullmatch(r"X\w*|df|data|y\w*", root):
            raise UnknownName(root)
        return self._imported(_in_full(f"{root}.{rest}"))

    def _imported(self, full: str) -> ast.AST:
        root, _, rest = full.partition(".")
        module, _, name = full.rpartition(".")
        if root in _SHORT:
            self._plain.add(f"import {root} as {_SHORT[root]}")
            return ast.Name(f"{_SHORT[root]}.{rest}")
        if self._from.setdefault(name, module) == module:
            return ast.Name(name)
        self._plain.add(f"import {module}")
        return ast.Name(full)


def _wrap(node: ast.AST, indent: int) -> str:
    line = ast.unparse(node)
    if indent + len(line) <= WIDTH - 20:
        return line
    if isinstance(node, ast.keyword):
        return f"{node.arg}={_wrap(node.value, indent)}" if node.arg else line
    if isinstance(node, ast.Call):
        opening, items, closing = f"{ast.unparse(node.func)}(", [*node.args, *node.keywords], ")"
    elif isinstance(node, ast.List | ast.Tuple) and not all(isinstance(each, ast.Constant) for each in node.elts):
        opening, items, closing = line[0], [*node.elts], line[-1]
    else:
        return line
    lines = [" " * (indent + 4) + _wrap(item, indent + 4) + "," for item in items]
    return "\n".join([opening, *lines, " " * indent + closing])
