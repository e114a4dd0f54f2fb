"""Parsing users' Python, which is never run here."""

import ast
import warnings
from contextlib import suppress

_TRIES = 10


def parse_module(source: str | bytes) -> ast.Module:
    """Like ast.parse. In some releases of Python 3.11 and 3.12, that fails if another thread parses meanwhile."""
    for _ in range(_TRIES - 1):
        with suppress(SystemError):
            return ast.parse(source)
    return ast.parse(source)


def parse_quietly(source: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return parse_module(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
