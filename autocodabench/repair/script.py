"""A parsed script that takes edits at its nodes, and keeps every other character as it was."""

import ast
import builtins
import itertools
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, TypeVar, cast

from autocodabench.repair.names import Imports

_Node = TypeVar("_Node", bound=ast.AST)
_Fact = TypeVar("_Fact")
Placed = ast.expr | ast.stmt | ast.keyword | ast.alias
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
SCOPES = (ast.Module, ast.ClassDef, *FUNCTIONS, *COMPREHENSIONS)
_CLOSES, _OPENS, _REPLACES = range(3)  # the order of edits that meet at one place


class Script:
    """Places count bytes of UTF-8, as the parser's do."""

    def __init__(self, text: str, module: ast.Module) -> None:
        self.text = text
        self.module = module
        self.imports = Imports(module)
        self.nodes = list(ast.walk(module))
        self._parents = {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}
        self._bytes = text.encode()
        self._line_starts = [0, *itertools.accumulate(len(line) + 1 for line in self._bytes.split(b"\n"))]
        self._edits: list[tuple[int, int, int, int, str]] = []  # start, kind, rank, end and the new text
        self._facts: dict[object, Any] = {}

    def remembered(self, find_out: Callable[["Script"], _Fact]) -> _Fact:
        """A fact about the whole script, which is worked out only once."""
        if find_out not in self._facts:
            self._facts[find_out] = find_out(self)
        return cast(_Fact, self._facts[find_out])

    def find(self, kind: type[_Node]) -> list[_Node]:
        return [node for node in self.nodes if isinstance(node, kind)]

    def parent(self, node: ast.AST) -> ast.AST:
        return self._parents[node]

    def above(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self._parents:
            node = self._parents[node]
            yield node

    def function_of(self, node: ast.AST) -> ast.AST:
        """The function that holds a node, or the module."""
        return next((each for each in self.above(node) if isinstance(each, FUNCTIONS)), self.module)

    def call_of(self, node: ast.AST) -> ast.Call | None:
        """The call in which this is what is called."""
        parent = self.parent(node)
        return parent if isinstance(parent, ast.Call) and parent.func is node else None

    def has_future(self, feature: str) -> bool:
        return f"__future__.{feature}" in self.imports.required

    @cached_property
    def bound(self) -> dict[ast.AST, set[str]]:
        """The names that each scope defines."""
        bound: dict[ast.AST, set[str]] = {}
        for node in self.nodes:
            if name := _name_bound_by(node):
                scope = next(each for each in self.above(node) if isinstance(each, SCOPES))
                bound.setdefault(scope, set()).add(name)
        return bound

    @cached_property
    def all_bound(self) -> set[str]:
        return set().union(*self.bound.values())

    def is_free(self, node: ast.Name) -> bool:
        """Whether the script reads a name here that it does not define: a built-in, or one from `import *`."""
        if not isinstance(node.ctx, ast.Load):
            return False
        if node.id not in self.all_bound:
            return True
        scopes = [each for each in self.above(node) if isinstance(each, SCOPES)]
        # A method does not see the names of its class.
        visible = [scopes[0], *(each for each in scopes[1:] if not isinstance(each, ast.ClassDef))]
        return not any(node.id in self.bound.get(scope, ()) for scope in visible)

    def library_name(self, node: ast.AST) -> str:
        """The full name of what an expression has imported, or nothing."""
        if not isinstance(node, ast.Name | ast.Attribute) or not isinstance(node.ctx, ast.Load):
            return ""
        is_starred = isinstance(node, ast.Name) and not hasattr(builtins, node.id) and self.is_free(node)
        if is_starred and len(self.imports.starred) == 1:
            return f"{self.imports.starred[0]}.{ast.unparse(node)}"
        return self.imports.resolve(node) or ""

    def start(self, node: Placed) -> int:
        return self._line_starts[node.lineno - 1] + node.col_offset

    def end(self, node: Placed) -> int:
        return self._line_starts[(node.end_lineno or node.lineno) - 1] + (node.end_col_offset or 0)

    def source(self, node: Placed) -> str:
        return self._bytes[self.start(node) : self.end(node)].decode()

    def sign_after(self, node: Placed, sign: str) -> int:
        """Where the operator or bracket that follows a node stands, past any comment."""
        place = self.end(node)
        while not self._bytes.startswith(sign.encode(), place):
            place = self._bytes.index(b"\n", place) if self._bytes.startswith(b"#", place) else place + 1
        return place

    def replace(self, node: Placed, text: str) -> None:
        self.replace_between(self.start(node), self.end(node), text)

    def replace_between(self, start: int, end: int, text: str) -> None:
        self._edits.append((start, _REPLACES, 0, end, text))

    def replace_operator(self, left: Placed, sign: str, text: str) -> None:
        """The blanks before it go too."""
        place = start = self.sign_after(left, sign)
        while self._bytes[start - 1] in b" \t":
            start -= 1
        starts_line = self._bytes[start - 1] == ord("\n")
        self.replace_between(place if starts_line else start, place + len(sign), text)

    def wrap(self, node: Placed, before: str, after: str) -> None:
        start, end = self.start(node), self.end(node)
        self._edits.append((start, _OPENS, start - end, start, before))
        self._edits.append((end, _CLOSES, end - start, end, after))

    def add_argument(self, call: ast.Call, text: str) -> None:
        given: list[Placed] = [*call.args, *call.keywords]
        closing = self.end(call) - 1
        if not given:
            self.replace_between(closing, closing, text)
            return
        last = max(given, key=self.end)
        if isinstance(last, ast.keyword):
            self.replace_between(self.end(last), self.end(last), f", {text}")
            return
        # A positional argument may be followed by its own brackets, a comma and comments.
        rest = [line.partition(b"#")[0] for line in self._bytes[self.end(last) : closing].split(b"\n")]
        self.replace_between(closing, closing, f" {text}" if b"," in b"".join(rest) else f", {text}")

    def add_before(self, statement: ast.stmt, lines: list[str]) -> None:
        """Add lines at the statement's own depth."""
        first = min(each.lineno for each in [statement, *getattr(statement, "decorator_list", [])])
        start = self._line_starts[first - 1]
        line = self._bytes[start : self._line_starts[first]].decode()
        indent = line[: len(line) - len(line.lstrip())]
        added = "".join(f"{indent}{each}\n" if each else "\n" for each in lines)
        self._edits.append((start, _CLOSES, 0, start, added))

    def edited(self) -> str:
        pieces, done = [], 0
        for start, _, _, end, text in sorted(self._edits, key=lambda edit: edit[:3]):
            pieces += [self._bytes[done:start], text.encode()]
            done = max(done, end)
        return b"".join([*pieces, self._bytes[done:]]).decode()


def last_name(node: ast.AST) -> str:
    """`c` for `a.b.c` and for `c`."""
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""


def _name_bound_by(node: ast.AST) -> str | None:
    if isinstance(node, ast.Name):
        return None if isinstance(node.ctx, ast.Load) else node.id
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    if isinstance(node, ast.arg):
        return node.arg
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.ExceptHandler):
        return node.name
    return None
