"""Python expressions in a plan. They are parsed and checked here, and never evaluated on the host."""

import ast
import re
from collections.abc import Iterator
from typing import Literal

from autocodabench.core.syntax import parse_expression_quietly, parse_quietly

CODE = r"`([^`]+)`"
MAX_EXPRESSION = 10_000
MAX_NESTING = 50
_ALLOWED = (
    *(ast.Expression, ast.Call, ast.keyword, ast.Attribute, ast.Name, ast.Load, ast.Constant, ast.Subscript, ast.Slice),
    *(ast.List, ast.Tuple, ast.Dict, ast.UnaryOp, ast.unaryop, ast.BinOp, ast.operator, ast.Compare, ast.cmpop),
)
_BARE = re.compile(
    r"`[^`]*`|(?<![\w./])[A-Za-z_][\w.]*\(|(?<![\w./])(?:sklearn|scipy|xgboost|lightgbm)(?:\.\w+)+(?![\w(.]*\()"
)


def parse(code: str, mode: Literal["eval", "exec"] = "eval") -> ast.AST | None:
    if len(code) > MAX_EXPRESSION:
        return None
    tree: ast.AST | None
    if mode == "exec":
        tree = parse_quietly(code.strip())
    else:
        body = parse_expression_quietly(code.strip())
        tree = ast.Expression(body) if body else None
    return None if tree is None or _is_too_deep(tree) else tree


def _is_too_deep(tree: ast.AST) -> bool:
    level = [tree]
    for _ in range(MAX_NESTING):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    return bool(level)


def expression(code: str) -> ast.expr | None:
    """The expression, if it is made only of calls, names, literals and arithmetic."""
    tree = parse(re.sub(r"^\s*[\w, ]+=(?!=)\s*(?=[\w.]+\()", "", code))
    if not isinstance(tree, ast.Expression):
        return None
    for node in ast.walk(tree):
        name = getattr(node, "attr", None) or getattr(node, "id", "")
        if not isinstance(node, _ALLOWED) or name.startswith("_") or name in ("eval", "exec", "open", "compile"):
            return None
    return tree.body


def dotted(node: ast.AST) -> str | None:
    if isinstance(node, ast.Attribute):
        base = dotted(node.value)
        return base and f"{base}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else None


def calls_in(node: ast.AST) -> Iterator[tuple[str, ast.Call]]:
    """Each call with the last part of its name, outermost first."""
    for each in ast.walk(node):
        if isinstance(each, ast.Call):
            yield (dotted(each.func) or "").rpartition(".")[2], each


def as_call(node: ast.expr) -> ast.expr:
    """A bare name such as sklearn.svm.SVC means a call with no arguments."""
    return ast.Call(node, [], []) if dotted(node) else node


def keyword_of(call: ast.Call, name: str) -> ast.expr | None:
    return next((keyword.value for keyword in call.keywords if keyword.arg == name), None)


def set_keyword(call: ast.Call, name: str, value: str | float | bool) -> None:
    call.keywords.append(ast.keyword(name, ast.Constant(value)))


def mark_code(text: str) -> str:
    """Put backticks round calls that were written without them."""
    text = re.sub(r"``+", "`", text)
    marked, position = [], 0
    while found := _BARE.search(text, position):
        end = found.end()
        if found[0].endswith("("):
            depth = 1
            while depth and end < len(text):
                depth += {"(": 1, ")": -1}.get(text[end], 0)
                end += 1
        code = text[found.start() : end]
        is_code = "`" not in code and re.search(r"^\w*[_.]|=|\(\)", code) and parse(code.replace("\\_", "_"))
        marked += [text[position : found.start()], "`" + code.replace("\\_", "_") + "`" if is_code else code]
        position = end
    return "".join(marked) + text[position:]
