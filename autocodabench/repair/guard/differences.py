"""Where two syntax trees differ, as narrowly as can be said."""

import ast
import difflib
from collections.abc import Iterator
from typing import Any, NamedTuple

_ONLY_SPELLING = {"kind", "type_comment"}  # u"text", and a comment


class Difference(NamedTuple):
    """One node in the place of another. With a `field`, they differ in that name or value."""

    old: ast.AST | None
    new: ast.AST | None
    line: int  # in the new code
    field: str = ""


def differences(old: ast.AST | None, new: ast.AST | None, line: int = 1) -> Iterator[Difference]:
    line = getattr(new, "lineno", line)
    if old is None or new is None or type(old) is not type(new):
        yield Difference(old, new, line)
        return
    for field, was in ast.iter_fields(old):
        now = getattr(new, field)
        if isinstance(was, list) and all(isinstance(each, ast.AST) for each in [*was, *now]):
            yield from _in_lists(was, now, line)
        elif isinstance(was, ast.AST) or isinstance(now, ast.AST):
            yield from differences(was, now, line)
        elif field not in _ONLY_SPELLING and _exactly(was) != _exactly(now):
            yield Difference(old, new, line, field)


def _exactly(value: Any) -> Any:
    """1, 1.0 and True are equal in Python, but not the same."""
    if isinstance(value, list):
        return [ast.dump(each) if isinstance(each, ast.AST) else each for each in value]
    return type(value), value


def _in_lists(old: list[ast.AST], new: list[ast.AST], line: int) -> Iterator[Difference]:
    if len(old) == len(new):
        for was, now in zip(old, new, strict=True):
            yield from differences(was, now, line)
        return
    matcher = difflib.SequenceMatcher(None, list(map(ast.dump, old)), list(map(ast.dump, new)))
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        gone, come = old[old_start:old_end], new[new_start:new_end]
        if change == "equal":
            line = getattr(come[-1], "lineno", line)
        elif len(gone) == len(come):
            yield from _in_lists(gone, come, line)
        else:
            first = next(iter(come), None)
            yield Difference(next(iter(gone), None), first, getattr(first, "lineno", line))
