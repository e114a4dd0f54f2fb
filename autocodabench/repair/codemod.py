"""Rewriting code with libcst, so that everything else in a file stays as it was."""

import re
from collections.abc import Callable
from typing import NamedTuple

import libcst as cst
from libcst.metadata import MetadataWrapper, ParentNodeProvider, QualifiedNameProvider, QualifiedNameSource

from autocodabench.repair.old_forms import is_old_form
from autocodabench.repair.sources import CELL_MARKER


class Change(NamedTuple):
    cause: str  # the missing name, or the example that fails
    before: str
    after: str
    caveat: str = ""


def text_of(node: cst.CSTNode) -> str:
    return cst.Module([]).code_for_node(node)


def with_first_argument(value: cst.BaseExpression, call: cst.Call) -> list[cst.Arg]:
    """A call's arguments, with one more before them."""
    others = list(call.args)
    if others and isinstance(others[0].value, cst.GeneratorExp) and not others[0].value.lpar:  # no longer alone
        enclosed = others[0].value.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])
        others[0] = others[0].with_changes(value=enclosed)
    return [cst.Arg(value), *others]


class Rewriter(cst.CSTTransformer):
    METADATA_DEPENDENCIES = (QualifiedNameProvider, ParentNodeProvider)

    def __init__(self) -> None:
        self.changes: list[Change] = []
        self._needed: set[str] = set()

    def rewrite(self, script: str) -> str:
        self._needed = set()
        try:
            return MetadataWrapper(cst.parse_module(script)).visit(self).code
        except (cst.ParserSyntaxError, cst.CSTValidationError, RecursionError):
            return script

    def on_visit(self, node: cst.CSTNode) -> bool:
        """The old forms that a port has copied in are right as they are."""
        is_ours = isinstance(node, cst.FunctionDef | cst.ClassDef) and is_old_form(node.name.value)
        return super().on_visit(node) and not is_ours

    def imported_name(self, node: cst.CSTNode) -> str | None:
        names = (
            list(self.get_metadata(QualifiedNameProvider, node, set()))
            if re.fullmatch(r"[\w.]+", text_of(node).strip("() "))
            else []
        )
        return names[0].name if len(names) == 1 and names[0].source == QualifiedNameSource.IMPORT else None

    def spelled(self, name: str, root: cst.CSTNode) -> cst.BaseExpression:
        """`name`, through the alias that the code uses at `root` if that reaches it, else through a new import."""
        while isinstance(root, cst.Attribute):
            root = root.value
        if is_old_form(name):
            return cst.parse_expression(name)
        base, (module, _, last) = self.imported_name(root), name.rpartition(".")
        if module == "builtins":
            return cst.Name(last)
        if base and name.startswith(base + "."):
            if (
                base in ("sklearn", "scipy", "collections", "urllib") and module != base
            ):  # these do not load their parts
                self._needed.add(f"import {module}")
            return cst.parse_expression(text_of(root) + name[len(base) :])
        top = name.partition(".")[0]
        self._needed.add(
            f"import {top if top in ('numpy', 'math', 'datetime', 'tensorflow', 'keras') else module or name}"
        )
        return cst.parse_expression(name)

    def by_own_name(self, name: str) -> cst.Name:
        module, _, last = name.rpartition(".")
        if module:
            self._needed.add(f"from {module} import {last}")
        return cst.Name(last)

    def leave_Module(self, original_node: cst.Module, updated_node: cst.Module) -> cst.Module:
        """New imports join the first group of imports, which comes before their use."""
        body = list(updated_node.body)
        is_import = [
            isinstance(each, cst.SimpleStatementLine) and isinstance(each.body[0], cst.Import | cst.ImportFrom)
            for each in body
        ]
        starts_with_cell = bool(body) and text_of(body[0]).startswith(CELL_MARKER)
        position = 1 if starts_with_cell else 0
        if any(is_import):
            position = is_import.index(True)
        while position < len(body) and is_import[position]:
            position += 1
        present = {text_of(each).strip() for each in body[:position]}
        body[position:position] = [cst.parse_statement(line) for line in sorted(self._needed - present)]
        return updated_node.with_changes(body=body)


class ReplaceText(Rewriter):
    """Changes the inside of string literals."""

    def __init__(self, replace: Callable[[str], str]) -> None:
        super().__init__()
        self._replace = replace

    def leave_SimpleString(self, original_node: cst.SimpleString, updated_node: cst.SimpleString) -> cst.BaseExpression:
        inside = self._changed(updated_node.raw_value)
        return updated_node.with_changes(value=f"{updated_node.prefix}{updated_node.quote}{inside}{updated_node.quote}")

    def leave_FormattedStringText(
        self, original_node: cst.FormattedStringText, updated_node: cst.FormattedStringText
    ) -> cst.BaseFormattedStringContent:
        return updated_node.with_changes(value=self._changed(updated_node.value))

    def _changed(self, text: str) -> str:
        new = self._replace(text)
        self.changes += [Change("", text, new)] if new != text else []
        return new
