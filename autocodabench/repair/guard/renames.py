"""The renames that cannot change what code computes.

A new name is also a choice: whatever comes to be called `Model` or `predict` is what gets scored. So such a rename is
safe only where there was nothing else to choose.
"""

import ast
import builtins
import re
from collections.abc import Iterable

from autocodabench.repair.guard.differences import Difference
from autocodabench.repair.guard.trees import LIBRARY, assigned_anywhere, read_names

# Bases that call none of a subclass's methods of their own accord.
_INERT_BASE = re.compile(r"object|@sklearn\.base\.(BaseEstimator|ClassifierMixin|RegressorMixin)")
_READS_NAMES = {"eval", "exec", "globals", "locals", "vars", "dir", "getattr", "hasattr"}


def apply_safe_renames(tree: ast.Module, found: list[Difference], elsewhere: str, undefined: set[str]) -> None:
    """Make in `tree`, everywhere, those of the renames found that are safe. `elsewhere` is the code that imports it."""
    if read_names(tree) & _READS_NAMES:
        return
    mentioned = set(re.findall(r"\w+", " ".join([elsewhere, *_texts_and_keywords(tree)])))
    wanted = dict(filter(None, map(_rename_in, found)))
    methods = {each.name for owner in _classes(tree) for each in _functions(owner)}
    for old, new in wanted.items():
        if _is_misspelling(tree, old, new, undefined):
            _rename_variable(tree, old, new)
        elif old in mentioned or "__" in old + new or {old, new} & set(dir(builtins)):
            continue
        elif old in methods and _may_rename_method(tree, old, new):
            _rename_method(tree, old, new)
        elif old not in methods and _may_rename(tree, old, new):
            _rename_variable(tree, old, new)


def is_made_by_its_author(owner: ast.ClassDef, tree: ast.Module) -> bool:
    """If so, the author's own use may have arguments or steps that the bundle's call will lack."""
    outside = [statement for statement in tree.body if statement is not owner]
    return any(owner.name in read_names(statement) for statement in outside)


def _rename_in(difference: Difference) -> tuple[str, str] | None:
    if difference.field not in ("id", "name", "arg") or isinstance(difference.old, ast.keyword | ast.alias):
        return None
    old, new = (getattr(node, difference.field) for node in (difference.old, difference.new))
    return (old, new) if old and new and LIBRARY not in old + new else None


def _is_misspelling(tree: ast.Module, old: str, new: str, undefined: set[str]) -> bool:
    """One of the two is undefined, and the other is the only name that it could be a slip for."""
    defined = assigned_anywhere(tree)
    if old in undefined:
        return _slips_for(old, defined) == [new]
    return new in undefined and old not in read_names(tree) and _slips_for(new, defined) == [old]


def _slips_for(name: str, names: Iterable[str]) -> list[str]:
    """Not a letter in another's place, nor a digit: x_test and y_test are both meant."""
    return [each for each in names if min(len(name), len(each)) > 3 and (_slips(name, each) or _slips(each, name))]


def _slips(name: str, other: str) -> bool:
    letters = [index for index, letter in enumerate(name) if letter.isalpha()]
    left_out = {name[:index] + name[index + 1 :] for index in letters}
    swapped = {name[:index] + name[index : index + 2][::-1] + name[index + 2 :] for index in letters}
    return other in left_out | swapped or name.lower() == other.lower()


def _may_rename(tree: ast.Module, old: str, new: str) -> bool:
    imported = {each.asname or each.name for each in ast.walk(tree) if isinstance(each, ast.alias)}
    taken = assigned_anywhere(tree) | read_names(tree) | imported
    if old not in assigned_anywhere(tree) or new in taken or imported & {old, "*"}:
        return False
    if owner := next((each for each in _classes(tree) if each.name == old), None):
        return not _has_rival_class(owner, tree) and not is_made_by_its_author(owner, tree)
    if function := next((each for each in _functions(tree) if each.name == old), None):
        return not _has_rival_function(function, tree)
    shared = [*tree.body, *(each for owner in _classes(tree) for each in owner.body)]
    return not any(
        old in assigned_anywhere(each) for each in shared if not isinstance(each, ast.FunctionDef | ast.ClassDef)
    )


def _may_rename_method(tree: ast.Module, old: str, new: str) -> bool:
    owners = [owner for owner in _classes(tree) if old in assigned_anywhere(owner)]
    owner = owners[0]
    attributes = {node.attr for node in ast.walk(owner) if isinstance(node, ast.Attribute) and _is_on_self(node)}
    if len(owners) > 1 or new in attributes | assigned_anywhere(owner) or old in read_names(owner):
        return False
    if not all(_INERT_BASE.fullmatch(ast.unparse(base)) for base in owner.bases):
        return False
    method = next(each for each in _functions(owner) if each.name == old)
    return not _has_rival_function(method, owner) and not is_made_by_its_author(owner, tree)


def _has_rival_class(owner: ast.ClassDef, tree: ast.Module) -> bool:
    return any(each is not owner and (each.bases or _public(each) & _public(owner)) for each in _classes(tree))


def _has_rival_function(function: ast.FunctionDef, scope: ast.Module | ast.ClassDef) -> bool:
    """Another that takes as many arguments, and is not a mere step of this one."""
    attributes = {node.attr for node in ast.walk(function) if isinstance(node, ast.Attribute) and _is_on_self(node)}
    steps = attributes | read_names(function)
    others = [each for each in _functions(scope) if each is not function and not each.name.startswith("_")]
    return any(_needs(each) == _needs(function) and each.name not in steps for each in others)


def _needs(function: ast.FunctionDef) -> int:
    return len(function.args.args) - len(function.args.defaults)


def _rename_variable(tree: ast.Module, old: str, new: str) -> None:
    for node in ast.walk(tree):
        for field in ("id", "arg", "name"):
            if getattr(node, field, None) == old and not isinstance(node, ast.keyword | ast.alias):
                setattr(node, field, new)


def _rename_method(tree: ast.Module, old: str, new: str) -> None:
    owner = next(each for each in _classes(tree) if old in assigned_anywhere(each))
    for method in _functions(owner):
        method.name = new if method.name == old else method.name
    for node in ast.walk(owner):
        if isinstance(node, ast.Attribute) and node.attr == old and _is_on_self(node):
            node.attr = new


def _texts_and_keywords(tree: ast.Module) -> list[str]:
    """Names that are spelt where a rename would not follow. A sentence names nothing."""
    texts = [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    keywords = [node.arg for node in ast.walk(tree) if isinstance(node, ast.keyword) and node.arg]
    declared = [name for node in ast.walk(tree) if isinstance(node, ast.Global | ast.Nonlocal) for name in node.names]
    return [*filter(str.isidentifier, texts), *keywords, *declared]


def _is_on_self(node: ast.Attribute) -> bool:
    return isinstance(node.value, ast.Name) and node.value.id == "self"


def _classes(tree: ast.Module) -> list[ast.ClassDef]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]


def _functions(scope: ast.Module | ast.ClassDef) -> list[ast.FunctionDef]:
    return [node for node in scope.body if isinstance(node, ast.FunctionDef)]


def _public(owner: ast.ClassDef) -> set[str]:
    return {each.name for each in _functions(owner) if not each.name.startswith("_")}
