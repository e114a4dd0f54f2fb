"""Parsing users' Python, which is never run here."""

import ast
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

_TRIES = 10
_Node = TypeVar("_Node", bound=ast.AST)


def parse_module(source: str | bytes) -> ast.Module:
    return _despite_threads(lambda: ast.parse(source))


def parse_expression(code: str) -> ast.expr:
    return _despite_threads(lambda: ast.parse(code, mode="eval").body)


def parse_quietly(source: str) -> ast.Module | None:
    return _quietly(parse_module, source)


def parse_expression_quietly(code: str) -> ast.expr | None:
    return _quietly(parse_expression, code)


def _despite_threads(parse: Callable[[], _Node]) -> _Node:
    """In some releases of Python 3.11 and 3.12, ast.parse fails if another thread parses meanwhile."""
    for _ in range(_TRIES - 1):
        with suppress(SystemError):
            return parse()
    return parse()


def _quietly(parse: Callable[[str], _Node], source: str) -> _Node | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
