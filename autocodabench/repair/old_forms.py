"""Copying into a ported script our old forms: definitions, in inside/old_*.py, of what Python or a library once did."""

import ast
import builtins
import copy
import functools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from autocodabench.core.syntax import parse_module, parse_quietly
from autocodabench.repair.script import Script

OLD_FORM = "_old_"  # how the name of each of our definitions and imports begins
BUILTINS = "_old_builtins"  # for a script that has taken a built-in's name
_GAP = ["", ""]  # the blank lines that follow a copy


class _Form(NamedTuple):
    """A function, a class, or an import that they need."""

    source: str
    tree: str  # the same however a copy is laid out
    is_import: bool


def is_old_form(name: str) -> bool:
    return name.startswith(OLD_FORM) and name.partition(".")[0] in _forms()


def with_old_forms(text: str) -> str:
    """Each form that the script needs comes just before the first statement that needs it."""
    script = _parsed(without_old_forms(text))
    if script is None:
        return text
    lines, starts = script.text.split("\n"), _starts_of_lines(script)
    taken = _taken_builtins(script)
    present = set(script.bound.get(script.module, ()))
    copies: dict[int, list[_Form]] = {}
    for statement, start in starts.items():
        for name in _forms_used(script, statement):
            copies.setdefault(start, []).extend(_with_its_needs(name, taken, present))
    for start in sorted(copies, reverse=True):
        lines[start:start] = _laid_out(copies[start])
    return "\n".join(lines)


def without_old_forms(text: str) -> str:
    """A definition goes only if it is exactly ours."""
    script = _parsed(text)
    if script is None:
        return text
    lines = text.split("\n")
    for statement in reversed(_on_lines_of_their_own(script.module.body)):
        if _is_ours(statement):
            start, end = _first_line(statement) - 1, _last_line(statement)
            del lines[start : end + len(_GAP) if lines[end : end + len(_GAP)] == _GAP else end]
    return "\n".join(lines)


def _parsed(text: str) -> Script | None:
    """None too where there is nothing to do, which saves the parsing."""
    module = parse_quietly(text) if OLD_FORM in text else None
    return Script(text, module) if module else None


def _starts_of_lines(script: Script) -> dict[ast.stmt, int]:
    """For each statement, the index of the line before which its copies go: above its comments, and never after `;`."""
    lines = script.text.split("\n")
    starts, start, taken_up_to = {}, 0, 0
    for statement in script.module.body:
        if _first_line(statement) > taken_up_to:
            start = _first_line(statement) - 1
            # The comments at the head of a file stay there: they may name its interpreter or its encoding.
            while 0 < taken_up_to < start and lines[start - 1].startswith("#"):
                start -= 1
        starts[statement], taken_up_to = start, _last_line(statement)
    return starts


def _on_lines_of_their_own(body: list[ast.stmt]) -> list[ast.stmt]:
    ends = [0, *map(_last_line, body)]
    starts = [*map(_first_line, body[1:]), ends[-1] + 1]
    neighbours = zip(ends, body, starts, strict=False)
    return [each for before, each, after in neighbours if before < _first_line(each) and _last_line(each) < after]


def _first_line(statement: ast.stmt) -> int:
    return min(each.lineno for each in [statement, *getattr(statement, "decorator_list", [])])


def _last_line(statement: ast.stmt) -> int:
    return statement.end_lineno or statement.lineno


def _forms_used(script: Script, part: ast.AST) -> list[str]:
    names = [node for node in ast.walk(part) if isinstance(node, ast.Name) and is_old_form(node.id)]
    return sorted({node.id for node in names if script.is_free(node)})


def _taken_builtins(script: Script) -> frozenset[str]:
    """`super()` is left out, as it finds its class only under its own name."""
    every = frozenset(dir(builtins)) - {"super"}
    if any(alias.name == "*" for alias in script.find(ast.alias)):
        return every
    declared = {name for each in script.find(ast.Global) for name in each.names}
    return every & (script.bound.get(script.module, set()) | declared)


def _with_its_needs(name: str, taken: frozenset[str], present: set[str]) -> Iterator[_Form]:
    if name in present:
        return
    present.add(name)
    form = _avoiding(taken, _forms()[name])
    for need in sorted(filter(is_old_form, re.findall(r"\w+", form.source))):
        yield from _with_its_needs(need, taken, present)
    yield form


def _avoiding(taken: frozenset[str], form: _Form) -> _Form:
    """The form, with another way to each built-in whose name is taken."""
    script = Script(form.source, parse_module(form.source))
    for node in script.find(ast.Name):
        is_local = script.function_of(node) is not script.module and not script.is_free(node)
        if node.id in taken and isinstance(node.ctx, ast.Load) and not is_local:
            script.replace(node, f"{BUILTINS}.{node.id}")
    return form._replace(source=script.edited())


def _laid_out(forms: list[_Form]) -> list[str]:
    imports = "\n".join(sorted(each.source for each in forms if each.is_import))
    blocks = [imports, *(each.source for each in forms if not each.is_import)]
    return [line for block in blocks if block for line in [*block.split("\n"), *_GAP]]


def _is_ours(statement: ast.stmt) -> bool:
    ours = _forms().get(_bound_by(statement))
    return ours is not None and ours.tree == _tree_of(statement)


def _tree_of(statement: ast.stmt) -> str:
    try:
        return ast.dump(_PlainBuiltins().visit(copy.deepcopy(statement)))
    except RecursionError:  # none of ours is that deep
        return ""


class _PlainBuiltins(ast.NodeTransformer):
    """Undoes `_avoiding`."""

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        is_built_in = isinstance(node.value, ast.Name) and node.value.id == BUILTINS and hasattr(builtins, node.attr)
        return ast.Name(node.attr, node.ctx) if is_built_in else self.generic_visit(node)


def _bound_by(statement: ast.stmt) -> str:
    """The name that a definition, or an import with `as`, binds."""
    match statement:
        case ast.FunctionDef() | ast.ClassDef():
            return statement.name
        case ast.Import(names=[alias]) | ast.ImportFrom(names=[alias]):
            return alias.asname or ""
    return ""


@functools.cache
def _forms() -> dict[str, _Form]:
    homes = sorted(Path(__file__).with_name("inside").glob("old_*.py"))
    found = {}
    for text in [f"import builtins as {BUILTINS}", *(home.read_text(encoding="utf-8") for home in homes)]:
        lines = text.split("\n")
        for statement in filter(_bound_by, parse_module(text).body):
            source = "\n".join(lines[_first_line(statement) - 1 : _last_line(statement)])
            is_import = isinstance(statement, ast.Import | ast.ImportFrom)
            found[_bound_by(statement)] = _Form(source, ast.dump(statement), is_import)
    return found
