"""Porting names and methods that are gone."""

import builtins
import re
from collections.abc import Mapping, Sequence

import libcst as cst
from libcst.helpers import get_full_name_for_node
from libcst.metadata import ExpressionContext, ExpressionContextProvider, ParentNodeProvider

from autocodabench.repair.codemod import Change, Rewriter, text_of, with_first_argument
from autocodabench.repair.old_forms import is_old_form
from autocodabench.repair.table.ports import Renamed, ports

# `import *` from it fails on its experimental classes, so the names in use are imported one by one.
_TAKES_NO_STAR = "sklearn.model_selection"


class RenameNames(Rewriter):
    """Gives each dotted name its successor, under the local name that it had."""

    def __init__(self, successors: Mapping[str, Renamed], in_use: set[str]) -> None:
        super().__init__()
        self._successors = successors
        self._in_use = in_use  # the words that the code has outside its imports
        self._words: set[str] = set()

    def rewrite(self, script: str) -> str:
        self._words = set(re.findall(r"\w+", script))
        is_concerned = any(
            self._words.issuperset([old.partition(".")[0], old.rpartition(".")[2]]) for old in self._successors
        )
        return super().rewrite(script) if is_concerned else script

    def visit_Import(self, node: cst.Import) -> bool:
        return False

    def visit_ImportFrom(self, node: cst.ImportFrom) -> bool:
        return False

    def leave_Attribute(self, original_node: cst.Attribute, updated_node: cst.Attribute) -> cst.BaseExpression:
        port = self._successors.get(self.imported_name(original_node) or "")
        if not port or isinstance(self.get_metadata(ParentNodeProvider, original_node), cst.Attribute):
            return updated_node
        root = original_node.value
        while isinstance(root, cst.Attribute):
            root = root.value
        of_import = self._successors.get(self.imported_name(root) or "")
        if of_import and of_import.new + port.old[len(of_import.old) :] == port.new:
            if port.caveat and not of_import.caveat:
                self._note(port)
            return updated_node  # its import is ported, under the same local name
        self._note(port)
        return self.spelled(port.new, original_node).with_changes(lpar=updated_node.lpar, rpar=updated_node.rpar)

    def leave_SimpleStatementLine(
        self, original_node: cst.SimpleStatementLine, updated_node: cst.SimpleStatementLine
    ) -> cst.BaseStatement | cst.FlattenSentinel[cst.BaseStatement]:
        smalls = self._all_ported(updated_node.body)
        if smalls is None:
            return updated_node
        return cst.FlattenSentinel(
            [updated_node.with_changes(body=smalls[:1]), *(cst.SimpleStatementLine([each]) for each in smalls[1:])]
        )

    def leave_SimpleStatementSuite(
        self, original_node: cst.SimpleStatementSuite, updated_node: cst.SimpleStatementSuite
    ) -> cst.BaseSuite:
        return updated_node.with_changes(body=self._all_ported(updated_node.body) or updated_node.body)

    def _all_ported(self, smalls: Sequence[cst.BaseSmallStatement]) -> list[cst.BaseSmallStatement] | None:
        ported = [self._ported(small) for small in smalls]
        if not any(ported):
            return None
        kept = [each for small, new in zip(smalls, ported, strict=True) for each in new or [small]]
        return [each.with_changes(semicolon=cst.MaybeSentinel.DEFAULT) for each in kept]

    def _ported(self, node: cst.BaseSmallStatement) -> list[cst.BaseSmallStatement]:
        if not isinstance(node, cst.Import | cst.ImportFrom) or getattr(node, "relative", None):
            return []
        module = get_full_name_for_node(node.module) if isinstance(node, cst.ImportFrom) and node.module else None
        imports: dict[str, list[str]] = {}
        assignments = []
        count = len(self.changes)
        for name, alias in self._imported_by(node, module):
            old = f"{module}.{name}".removesuffix(".*") if module else name
            port = self._successors.get(old)
            new = port.new if port else old
            home, _, last = (new, "", "*") if name == "*" else new.rpartition(".") if module else ("", "", new)
            local = alias or (name if module or "." not in name else last)
            is_used = name == "*" or local.partition(".")[0] in self._in_use
            if port:
                self._note(port, is_used=is_used)
            if name == "*" and port and new == _TAKES_NO_STAR:
                continue
            if not is_old_form(new):
                start = f"from {home} import " if home else "import "
                imports.setdefault(start, []).append(last if local == last else f"{last} as {local}")
            elif is_used and name != "*":
                assignments.append(f"{local} = {new}")
        if len(self.changes) == count:
            return []
        lines = [line for start, names in imports.items() for line in _import_lines(start, names)] + assignments
        statements = map(cst.parse_statement, lines or ["pass"])
        return [cst.ensure_type(each, cst.SimpleStatementLine).body[0] for each in statements]

    def _imported_by(self, node: cst.Import | cst.ImportFrom, module: str | None) -> list[tuple[str, str | None]]:
        """Each name, and its alias. A star also stands for the names that it no longer brings."""
        if not isinstance(node.names, cst.ImportStar):
            return [(each.evaluated_name, each.evaluated_alias) for each in node.names]
        members = [old.rpartition(".") for old in sorted(self._successors)]
        wanted = self._words - set(dir(builtins))
        return [("*", None), *((last, None) for home, _, last in members if home == module and last in wanted)]

    def _note(self, port: Renamed, *, is_used: bool = True) -> None:
        self.changes.append(Change(port.old, port.old, port.new, port.caveat if is_used else ""))


def _import_lines(start: str, names: list[str]) -> list[str]:
    if names[0] == "*" and len(names) > 1:
        return [f"{start}*", start + ", ".join(names[1:])]
    return [start + ", ".join(names)]


class RenameMembers(Rewriter):
    """Ports methods and attributes. The owner's type is unknown here, so an old form looks at it when it runs."""

    METADATA_DEPENDENCIES = (*Rewriter.METADATA_DEPENDENCIES, ExpressionContextProvider)  # type: ignore[assignment]

    def __init__(self, members: Sequence[Renamed]) -> None:
        super().__init__()
        self._members = {each.old.rpartition(".")[2]: each for each in members}

    def rewrite(self, script: str) -> str:
        return super().rewrite(script) if any(name in script for name in self._members) else script

    def leave_Attribute(self, original_node: cst.Attribute, updated_node: cst.Attribute) -> cst.BaseExpression:
        port = self._port_of(original_node)
        if not port or (is_old_form(port.new) and port not in ports().attributes):
            return updated_node
        self._note(port)
        if is_old_form(port.new):
            owner = [cst.Arg(updated_node.value)]
            return cst.Call(cst.Name(port.new), owner, lpar=updated_node.lpar, rpar=updated_node.rpar)
        return updated_node.with_changes(attr=cst.Name(port.new))

    def leave_Call(self, original_node: cst.Call, updated_node: cst.Call) -> cst.BaseExpression:
        port = self._port_of(original_node.func)
        if not port or not is_old_form(port.new) or not isinstance(updated_node.func, cst.Attribute):
            return updated_node
        is_discarded = isinstance(self.get_metadata(ParentNodeProvider, original_node), cst.Expr)
        if is_discarded and port in ports().common_methods:
            return updated_node
        self._note(port)
        arguments = with_first_argument(updated_node.func.value, updated_node)
        return updated_node.with_changes(func=cst.Name(port.new), args=arguments)

    def _port_of(self, node: cst.BaseExpression) -> Renamed | None:
        if not isinstance(node, cst.Attribute) or node.attr.value not in self._members:
            return None
        is_read = self.get_metadata(ExpressionContextProvider, node, None) == ExpressionContext.LOAD
        port = self._members[node.attr.value]
        # `from data import train` makes `train.ix` an imported name, as `numpy.append` is.
        name = self.imported_name(node) or ""
        is_a_function = bool(name) and (not is_old_form(port.new) or name.startswith(("numpy.", "scipy.")))
        is_of_six = text_of(node.value) in ("six", "_old_Six")
        return port if is_read and not is_a_function and not is_of_six else None

    def _note(self, port: Renamed) -> None:
        after = f"{port.new}(…)" if is_old_form(port.new) else f".{port.new}"
        self.changes.append(Change(port.old, f".{port.old.rpartition('.')[2]}", after, port.caveat))
