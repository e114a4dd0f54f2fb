"""In Python 2, a list comprehension's variable lived on after it, and overwrote any of the same name."""

import ast
from collections.abc import Iterator

from autocodabench.repair.python2.kinds import Doubt, Kind
from autocodabench.repair.script import COMPREHENSIONS, SCOPES, Script, last_name

_LEAKS = Kind("a list comprehension's variable that is read after it", "assigned with :=, so that it still lives on")
_Leak = tuple[ast.ListComp, ast.comprehension, list[ast.Name]]


def port_leaks(script: Script, has_walrus: bool) -> Iterator[Kind | Doubt]:
    for whole, loop, variables in _leaks(script):
        if not has_walrus or not _takes_walrus(script, whole):
            yield Doubt("a list comprehension's variable", "it no longer lives on after its list", whole.lineno)
            continue
        for variable in variables:
            script.replace(variable, f"_old_{variable.id}")
        assignments = ", ".join(f"({each.id} := _old_{each.id})" for each in variables)
        following = whole.generators[whole.generators.index(loop) + 1 :]
        if loop.ifs or following:
            place = script.sign_after(loop.iter, "if" if loop.ifs else "for")
            script.replace_between(place, place, f"if [{assignments}] ")
        else:
            script.replace_between(script.end(whole) - 1, script.end(whole) - 1, f" if [{assignments}]")
        yield _LEAKS


def _leaks(script: Script) -> Iterator[_Leak]:
    reads: dict[tuple[ast.AST, str], list[ast.Name]] = {}
    for name in script.find(ast.Name):
        parent = script.parent(name)
        if isinstance(name.ctx, ast.Load) or isinstance(parent, ast.AugAssign):
            reads.setdefault((_owner(script, name), name.id), []).append(name)
    for whole in script.find(ast.ListComp):
        scope = _python2_scope(script, whole)
        for loop in whole.generators:
            leaking = [
                variable
                for variable in _variables(loop.target)
                if any(_may_see(script, read, whole) for read in reads.get((scope, variable.id), []))
            ]
            if leaking:
                yield whole, loop, leaking


def _python2_scope(script: Script, node: ast.AST) -> ast.AST:
    return next(each for each in script.above(node) if isinstance(each, SCOPES) and not isinstance(each, ast.ListComp))


def _owner(script: Script, name: ast.Name) -> ast.AST:
    """The scope whose variable this is. A comprehension owns its own only inside it."""
    passed: list[ast.AST] = [name]
    for scope in script.above(name):
        passed.append(scope)
        if isinstance(scope, COMPREHENSIONS) and scope.generators[0].iter in passed:
            continue
        if name.id in script.bound.get(scope, ()) or name.id in script.remembered(_leaked_into).get(scope, ()):
            return scope
    return script.module


def _leaked_into(script: Script) -> dict[ast.AST, set[str]]:
    leaked: dict[ast.AST, set[str]] = {}
    for whole in script.find(ast.ListComp):
        leaked.setdefault(_python2_scope(script, whole), set()).update(script.bound.get(whole, ()))
    return leaked


def _may_see(script: Script, read: ast.Name, whole: ast.ListComp) -> bool:
    """Whether this read can come after the comprehension, with no loop that sets the name anew."""
    round_it = set(script.above(whole))
    for loop in script.above(read):
        is_in_its_body = isinstance(loop, ast.For) and script.start(read) > script.end(loop.iter)
        if isinstance(loop, ast.For) and is_in_its_body and read.id in map(last_name, _variables(loop.target)):
            return loop in round_it and _can_follow(script, read, whole, inside=loop)
    return _can_follow(script, read, whole, inside=script.module)


def _can_follow(script: Script, read: ast.Name, whole: ast.ListComp, inside: ast.AST) -> bool:
    if script.start(read) >= script.end(whole) or script.function_of(read) is not script.function_of(whole):
        return True
    round_it = set(script.above(whole))
    for shared in (each for each in script.above(read) if each in round_it):
        if shared is inside:
            break
        # The target of an assignment is read after its value.
        if isinstance(shared, ast.For | ast.While) or (
            isinstance(shared, ast.Assign) and read.col_offset < shared.value.col_offset
        ):
            return True
    return False


def _takes_walrus(script: Script, whole: ast.ListComp) -> bool:
    """Not in a class's body or in what a comprehension loops over, and not for a name that is looped over twice."""
    scope = _python2_scope(script, whole)
    if isinstance(scope, (ast.ClassDef, *COMPREHENSIONS)):
        return False
    above = [whole, *script.above(whole)]
    if any(isinstance(each, ast.comprehension) and each.iter in above for each in above):
        return False
    outer = [each for each in above[1:] if isinstance(each, COMPREHENSIONS)]
    return not any(script.bound.get(each, set()) & script.bound.get(whole, set()) for each in outer)


def _variables(target: ast.expr) -> list[ast.Name]:
    return [each for each in ast.walk(target) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)]
