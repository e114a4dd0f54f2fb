"""Copying into a script our definitions of what a library has removed. They are written in inside/old_*.py."""

import ast
import functools
import re
from pathlib import Path
from typing import NamedTuple

import libcst as cst

from autocodabench.repair.table.ports import OLD_FORM

_HOMES = ("arrays", "boosting", "estimators", "folds", "networks", "pandas")


class _Definition(NamedTuple):
    statement: cst.BaseStatement
    tree: str  # the same however the statement is laid out


def is_old_form(name: str) -> bool:
    return name.startswith(OLD_FORM) and name.partition(".")[0] in _definitions()


def with_old_forms(script: str) -> str:
    """Each definition that the script needs comes just before the first statement that needs it."""
    module = _parsed(without_old_forms(script))
    if module is None:
        return script
    present = {each.name.value for each in module.body if isinstance(each, cst.FunctionDef | cst.ClassDef)}
    body: list[cst.BaseStatement] = []
    for statement in module.body:
        wanted = sorted(filter(is_old_form, _names_in(statement)))
        copies = [each for name in wanted for each in _with_its_needs(name, present)]
        copies.sort(key=lambda each: not _is_import(each))
        body += [each if _is_import(each) else each.with_changes(leading_lines=[cst.EmptyLine()]) for each in copies]
        body.append(statement)
    return module.with_changes(body=body).code


def without_old_forms(script: str) -> str:
    """A definition goes only if it is exactly ours."""
    module = _parsed(script)
    if module is None:
        return script
    defined = [each for each in module.body if _is_ours(each)]
    needed = {name for each in defined if not _is_import(each) for name in _names_in(each)}
    copies = {id(each) for each in defined if not _is_import(each) or _bound_by(each) in needed}
    return module.with_changes(body=[each for each in module.body if id(each) not in copies]).code


def _parsed(script: str) -> cst.Module | None:
    """None too where there is nothing to do, which saves the parsing."""
    if not any(map(is_old_form, re.findall(r"\b_\w+", script))):
        return None
    try:
        return cst.parse_module(script)
    except (cst.ParserSyntaxError, cst.CSTValidationError, RecursionError):
        return None


def _with_its_needs(name: str, present: set[str]) -> list[cst.BaseStatement]:
    if name in present or name not in _definitions():
        return []
    present.add(name)
    statement = _definitions()[name].statement
    needs = [each for other in sorted(_names_in(statement)) for each in _with_its_needs(other, present)]
    return [*needs, statement]


def _is_ours(statement: cst.BaseStatement) -> bool:
    ours = _definitions().get(_bound_by(statement))
    return ours is not None and ours.tree == _tree_of(statement)


def _tree_of(statement: cst.BaseStatement) -> str:
    return ast.dump(ast.parse(cst.Module([]).code_for_node(statement)))


def _is_import(statement: cst.BaseStatement) -> bool:
    return isinstance(statement, cst.SimpleStatementLine) and isinstance(statement.body[0], cst.Import | cst.ImportFrom)


def _names_in(statement: cst.BaseStatement) -> set[str]:
    """Those that may be ours, which all start with "_"."""
    return set(re.findall(r"\b_\w+", cst.Module([]).code_for_node(statement)))


def _bound_by(statement: cst.BaseStatement) -> str:
    """The name that a definition, or an import with `as`, binds."""
    match statement:
        case cst.FunctionDef() | cst.ClassDef():
            return statement.name.value
        case cst.SimpleStatementLine(body=[cst.Import(names=[alias]) | cst.ImportFrom(names=[alias])]):
            return alias.evaluated_alias or ""
    return ""


@functools.cache
def _definitions() -> dict[str, _Definition]:
    found = {}
    for home in _HOMES:
        source = (Path(__file__).parent.with_name("inside") / f"old_{home}.py").read_text(encoding="utf-8")
        for statement in cst.parse_module(source).body:
            if name := _bound_by(statement):
                found[name] = _Definition(statement.with_changes(leading_lines=[]), _tree_of(statement))
    return found
