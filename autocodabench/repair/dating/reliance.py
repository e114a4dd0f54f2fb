"""Finding the places where code leaves a choice to a default that has changed."""

import ast
import functools
from collections.abc import Iterator
from dataclasses import dataclass

from autocodabench.repair.dating.defaults import Default, defaults
from autocodabench.repair.old_forms import OLD_FORM, without_old_forms
from autocodabench.repair.script import Script, last_name


@dataclass
class Use:
    """One mention of a class or function that has a changed default."""

    name: str
    library: str
    node: ast.expr
    calls: list[ast.Call]  # those that give it its arguments; empty if it is only handed on
    has_self: bool = False  # as in SVC.__init__(self)

    def defaults(self) -> list[Default]:
        return [each for each in _by_call()[self.name] if each.library == self.library]


@dataclass
class Reliance:
    """A call that relies on a default, or a mention whose call cannot be seen."""

    use: Use
    call: ast.Call | None
    default: Default

    @property
    def arguments(self) -> str:
        return arguments_of(self.call) if self.call else ""

    @property
    def line(self) -> int:
        return (self.call or self.use.node).lineno

    @property
    def name(self) -> str:
        return self.use.name.removeprefix("*.")


def reliances_in(script: Script, own_modules: set[str], own_names: set[str]) -> Iterator[Reliance]:
    """`own_names` are the classes and functions that the submission defines."""
    authors_text = without_old_forms(script.text)
    for use in uses_in(script, own_modules, own_names):
        for default in (each for each in use.defaults() if each.beside in authors_text):
            calls: list[ast.Call | None] = [*use.calls] or [None]
            for call in calls:
                found = Reliance(use, call, default)
                if default.concerns(found.arguments) and not (call and _gives(call, use, default)):
                    yield found


def uses_in(script: Script, own_modules: set[str], own_names: set[str]) -> Iterator[Use]:
    nodes = [node for node in script.nodes if isinstance(node, ast.Name | ast.Attribute)]
    for node in sorted(nodes, key=script.start):
        named = _named(script, node, own_modules, own_names) if isinstance(node.ctx, ast.Load) else None
        if named and not any(
            getattr(each, "name", "").startswith(OLD_FORM) for each in _definitions_above(script, node)
        ):
            yield from _use(script, node, *named)


def arguments_of(call: ast.Call) -> str:
    return ", ".join(ast.unparse(each) for each in [*call.args, *call.keywords])


def keywords_of(call: ast.Call) -> set[str]:
    """Also those in a dictionary that is written out after **."""
    spread = [each.value for each in call.keywords if each.arg is None and isinstance(each.value, ast.Dict)]
    keys = {str(key.value) for each in spread for key in each.keys if isinstance(key, ast.Constant)}
    return keys | {each.arg for each in call.keywords if each.arg}


def _gives(call: ast.Call, use: Use, default: Default) -> bool:
    position = default.position_in(use.name)
    by_position = position is not None and len(call.args) - use.has_self > position
    is_starred = any(isinstance(each, ast.Starred) for each in call.args)
    return (by_position and not is_starred) or bool(keywords_of(call) & {default.argument, *default.aliases})


@functools.cache
def _by_call() -> dict[str, list[Default]]:
    table: dict[str, list[Default]] = {}
    for default in defaults():
        for call in default.calls:
            table.setdefault(call, []).append(default)
    return table


@functools.cache
def _stand_ins() -> dict[str, str]:
    return {each.instead: each.calls[0] for each in defaults() if each.instead}


def _named(script: Script, node: ast.expr, own_modules: set[str], own_names: set[str]) -> tuple[str, str] | None:
    """The table's name for an expression, and its library."""
    if isinstance(node, ast.Name) and node.id in _stand_ins():
        return _stand_ins()[node.id], "sklearn"
    full = script.library_name(node) or script.remembered(_relative_imports).get(last_name(node), "")
    if isinstance(node, ast.Attribute) and not script.library_name(node):
        methods = (f"*.{last_name(node.value)}.{node.attr}", f"*.{node.attr}")
        method = next((each for each in methods if each in _by_call()), None)
        return (method, _by_call()[method][0].library) if method and script.call_of(node) else None
    name = full.rpartition(".")[2] or last_name(node)
    if name not in _by_call():
        return None
    library, home = _by_call()[name][0].library, full.partition(".")[0]
    if home == library and library not in own_modules:
        return name, library
    # A class may come through the submission's own module, or through one of several `import *`.
    is_starred = isinstance(node, ast.Name) and script.is_free(node) and script.remembered(_has_star)
    is_passed_on = home in own_modules or full.startswith(".") or (is_starred and not full)
    is_distinct = name[0].isupper() or "_" in name
    return (name, library) if is_passed_on and is_distinct and name not in own_names else None


def _has_star(script: Script) -> bool:
    return any(alias.name == "*" for alias in script.find(ast.alias))


def _relative_imports(script: Script) -> dict[str, str]:
    relative = [node for node in script.find(ast.ImportFrom) if node.level]
    return {alias.asname or alias.name: f".{alias.name}" for node in relative for alias in node.names}


def _definitions_above(script: Script, node: ast.AST) -> list[ast.AST]:
    return [each for each in script.above(node) if isinstance(each, ast.FunctionDef | ast.ClassDef)]


def _use(script: Script, node: ast.expr, name: str, library: str) -> Iterator[Use]:
    parent = script.parent(node)
    is_wrapped = isinstance(parent, ast.Call) and last_name(parent.func).startswith(OLD_FORM)
    if call := script.call_of(node) or (script.call_of(parent) if is_wrapped else None):
        yield Use(name, library, node, [call])
    elif isinstance(parent, ast.Call) and last_name(parent.func) == "partial" and parent.args[0] is node:
        yield Use(name, library, node, [parent], has_self=True)
    elif isinstance(parent, ast.ClassDef):
        by_name, by_super = _inherited_calls(parent, node)
        yield Use(name, library, node, by_name or by_super, has_self=bool(by_name))
    elif not _is_never_called(script, node):
        yield Use(name, library, node, [])


def _inherited_calls(subclass: ast.ClassDef, base: ast.expr) -> tuple[list[ast.Call], list[ast.Call]]:
    """The calls of the base's __init__: through its name, and through super()."""
    calls = [each for each in ast.walk(subclass) if isinstance(each, ast.Call) and last_name(each.func) == "__init__"]
    owners = [(call, ast.unparse(call.func).removesuffix(".__init__")) for call in calls]
    by_name = [call for call, owner in owners if owner == ast.unparse(base) or owner in _stand_ins()]
    is_next_in_line = all(last_name(each).endswith("Mixin") for each in subclass.bases[: subclass.bases.index(base)])
    return by_name, [call for call, owner in owners if owner.startswith("super(") and is_next_in_line]


def _is_never_called(script: Script, node: ast.expr) -> bool:
    """It is asked for an attribute, compared, or named as a type."""
    if isinstance(script.parent(node), ast.Attribute | ast.Compare):
        return True
    child: ast.AST = node
    for parent in script.above(node):
        if isinstance(parent, ast.Call):
            return last_name(parent.func) in ("isinstance", "issubclass")
        if child in (getattr(parent, "annotation", None), getattr(parent, "returns", None)):
            return True
        child = parent
    return False
