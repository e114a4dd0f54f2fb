"""The changes that are forbidden by name, found by comparing the facts of a program before and after an edit.

A refusal says that an edit is wrong, so what an honest port also does is left out. It stays unverified.
"""

import ast
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from autocodabench.core.text import shorten
from autocodabench.repair.guard.differences import differences
from autocodabench.repair.guard.facts import HARMLESS, Fact, FactFinder
from autocodabench.repair.guard.trees import may_be_a_port, read_names
from autocodabench.repair.names import local_modules
from autocodabench.repair.protocol import Files
from autocodabench.repair.sources import place_in, script_of
from autocodabench.repair.table.canonical import canonical

_MAY_GO = {"reference-data", "thread-settings", "hidden-code", "literal-predictions", "synthetic-data"}
_SHAPING = {"reshape", "view", "squeeze", "unsqueeze", "expand_dims", "transpose", "argmax", "print", "exit"}


class Forbidden(NamedTuple):
    rule: str
    place: str
    what: str


class _Program:
    """The facts of some files, and where each is first stated."""

    def __init__(self, files: Files, own_modules: set[str], prepare: Callable[[str], str]) -> None:
        self.places: dict[Fact, str] = {}
        self.counts: Counter[str] = Counter()  # by rule
        self.values: Counter[str] = Counter()  # how often each constant is written
        self.names: set[str] = set()  # one that no import explains has no dot
        self.needed: set[Fact] = set()  # not those of a script's or notebook's own trials, which a port may leave out
        for name, content in files.items():
            script = script_of(name, content)
            module = canonical(prepare(script))
            self.names |= read_names(module)
            finder = FactFinder(module, own_modules)
            for statement in filter(_is_the_authors, module.body):
                constants = (node for node in ast.walk(statement) if isinstance(node, ast.Constant))
                self.values.update(map(ast.unparse, constants))
                is_trial = _is_main_block(statement) or name.lower().endswith(".ipynb")
                for fact, line in finder.facts(statement):
                    self.places.setdefault(fact, place_in(name, script, line))
                    self.counts[fact.rule] += 1
                    if not is_trial:
                        self.needed.add(fact)


def forbidden_changes(before: Files, after: Files, gone: set[str]) -> list[Forbidden]:
    """`gone` are the names that the failed run could not find in their library."""
    try:
        found = list(_changed_facts(before, after, str, gone))
        # A port that adds or wraps something reads as a change, until it is made on both sides.
        if found and may_be_a_port(*(_text_of(files) for files in (before, after))):
            still_broken = {each.rule for each in _changed_facts(before, after, _ported, gone)}
            found = [each for each in found if each.rule in still_broken]
        for name in before.keys() & after.keys():
            places = {each.place for each in found}
            found += [each for each in _changed_numbers(name, before[name], after[name]) if each.place not in places]
    except RecursionError:
        return [Forbidden("syntax", next(iter(after), ""), "is nested too deeply to compare")]
    return found


def _text_of(files: Files) -> str:
    return "\n".join(script_of(name, content) for name, content in files.items())


def _ported(script: str) -> str:
    from autocodabench.repair.table.porting import as_ported  # libcst is slow to import, and seldom needed

    return as_ported(script, with_caveats=True)


def _changed_facts(before: Files, after: Files, prepare: Callable[[str], str], gone: set[str]) -> Iterator[Forbidden]:
    own = local_modules([*before, *after])
    old, new = _Program(before, own, prepare), _Program(after, own, prepare)
    added = [fact for fact in new.places if fact not in old.places]
    removed = [fact for fact in old.places if fact not in new.places]
    # A class that its library has dropped needs a successor there, and only a reader can tell which is faithful.
    dropped = {fact.subject for fact in removed if fact.subject.rpartition(".")[2] in gone}
    libraries = {subject.partition(".")[0] for subject in dropped}
    successors = {fact.subject for fact in added if not fact.name and fact.subject.partition(".")[0] in libraries}
    if successors:
        added = [fact for fact in added if fact.subject not in successors]
        removed = [fact for fact in removed if fact.subject not in dropped]
    for fact in added:
        if _is_forbidden_addition(fact, removed, old, new):
            yield Forbidden(fact.rule, new.places[fact], f"adds {shorten(str(fact))}")
    for fact in removed:
        if fact in old.needed and _is_forbidden_removal(fact, added, old, new):
            yield Forbidden(fact.rule, old.places[fact], f"removes {shorten(str(fact))}")


def _is_forbidden_addition(fact: Fact, removed: list[Fact], old: _Program, new: _Program) -> bool:
    if fact.rule == "synthetic-data":  # one generator may take the place of a removed one
        return new.counts[fact.rule] > old.counts[fact.rule]
    if _has_gained_its_import(fact, old):
        return False
    if not fact.name:
        return True
    if earlier := [each.value for each in removed if each[:3] == fact[:3]]:
        return not any(_is_respelt(value, fact.value) for value in earlier)
    is_stated_elsewhere = any(each[2:] == fact[2:] for each in old.places)
    return bool(fact.subject) and not (is_stated_elsewhere or _is_renamed(fact, removed) or _is_old_default(fact))


def _is_forbidden_removal(fact: Fact, added: list[Fact], old: _Program, new: _Program) -> bool:
    if fact.rule in _MAY_GO:
        return False
    if not fact.name:  # a metric that only reports may go, but not for another
        return fact.rule != "metric"
    is_still_called = Fact(fact.rule, fact.subject) in new.places or fact.rule != "metric"
    is_still_written = 0 < old.values[fact.value] <= new.values[fact.value]
    has_moved = is_still_written or any(each[2:] == fact[2:] for each in new.places)
    return bool(fact.subject) and is_still_called and not (has_moved or _is_renamed(fact, added))


def _has_gained_its_import(fact: Fact, old: _Program) -> bool:
    name = fact.subject.rpartition(".")[2]
    return "." in fact.subject and name in old.names and (name[:1].isupper() or fact.rule in ("metric", "loss"))


def _is_old_default(fact: Fact) -> bool:
    from autocodabench.repair.dating.defaults import known_old_defaults

    return (fact.subject.rpartition(".")[2], fact.name, fact.value) in known_old_defaults()


def _is_renamed(fact: Fact, others: list[Fact]) -> bool:
    """One argument of a call for another, as when a library replaces one."""
    return any(each.name and each.subject == fact.subject for each in others)


def _is_respelt(old: str, new: str) -> bool:
    """An option's name that has grown or shrunk, as from 'acc' to 'accuracy'."""
    shorter, longer = sorted((value.strip("[]'") for value in (old, new)), key=len)
    return "'" in old and "'" in new and len(shorter) > 2 and shorter in longer


def _changed_numbers(name: str, before: bytes, after: bytes) -> Iterator[Forbidden]:
    """A number in the very place of another, or of a variable: a setting that has no name."""
    if before == after:
        return
    script = script_of(name, after)
    old, new = canonical(script_of(name, before)), canonical(script)
    had, has = _settings_among_numbers(old), _settings_among_numbers(new)
    gained = Counter(has.values()) - Counter(had.values())
    for was, now, line, _ in differences(old, new):
        replaces_setting = was in had or isinstance(was, ast.Name | ast.Attribute)
        if was and now in has and has[now] in gained and replaces_setting:
            change = f"changes {shorten(ast.unparse(was))} to {has[now]}"
            yield Forbidden("hyperparameter", place_in(name, script, line), change)


def _settings_among_numbers(module: ast.Module) -> dict[ast.AST | None, float]:
    incidental = {inner for node in ast.walk(module) if _only_arranges(node) for inner in ast.walk(node)}
    return {
        node: node.value
        for node in ast.walk(module)
        if isinstance(node, ast.Constant) and isinstance(node.value, int | float) and node not in incidental
        if not isinstance(node.value, bool)
    }


def _only_arranges(node: ast.AST) -> bool:
    """Whether the numbers within it pick columns, axes or shapes."""
    match node:
        case ast.keyword(arg=str(name)):
            return bool(HARMLESS.fullmatch(name))
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name.rpartition(".")[2] in _SHAPING
        case ast.Assign(targets=[ast.Name(id="__cell__")]):
            return True
    return isinstance(node, ast.Subscript)


def _is_the_authors(statement: ast.stmt) -> bool:
    """Not one of the definitions that a port brings with it."""
    return not getattr(statement, "name", "").lower().startswith("_old")


def _is_main_block(statement: ast.stmt) -> bool:
    is_guarded = isinstance(statement, ast.If) and "__main__" in ast.unparse(statement.test)
    return is_guarded or getattr(statement, "name", "") == "main"
