"""The part of the port that fissix, the kept copy of 2to3, makes exactly."""

import functools
import io
import re
import threading
from typing import Any

from fissix.pgen2 import driver, parse, pgen, token, tokenize

from autocodabench.core.syntax import parse_quietly
from autocodabench.repair.python2.kinds import Kind

# fissix would keep its grammar in the user's home, which may be read-only or missing. The imports below load it.
driver.load_grammar = pgen.generate_grammar

from fissix.fixes.fix_imports import MAPPING  # noqa: E402
from fissix.refactor import RefactoringTool  # noqa: E402

RENAMED_MODULES: dict[str, str] = MAPPING
SYNTAX = {
    "print": Kind("print statements", "print()"),
    "except": Kind("except E, name", "except E as name"),
    "raise": Kind("raise E, message", "raise E(message)"),
    "exec": Kind("exec statements", "exec()"),
    "ne": Kind("<>", "!="),
    "repr": Kind("backticks", "repr()"),
    "numliterals": Kind("numbers such as 1L and 0755", "1 and 0o755"),
    "tuple_params": Kind("tuple parameters", "unpacked in the function"),
    "paren": Kind("a bare tuple in a comprehension", "in brackets"),
}
_ITERTOOLS = Kind("itertools' izip, imap and their like", "their successors")
_INTERNALS = Kind("attributes such as func_name and im_self", "their successors")
NAMES = {
    "dict": Kind("dictionary methods", "lists for keys(), values() and items(), and iterators for iteritems()"),
    "has_key": Kind("has_key()", "in"),
    "itertools": _ITERTOOLS,
    "itertools_imports": _ITERTOOLS,
    "urllib": Kind("urllib and urllib2", "urllib's parts"),
    "renames": Kind("sys.maxint", "sys.maxsize"),
    "metaclass": Kind("__metaclass__", "metaclass="),
    "execfile": Kind("execfile()", "exec()"),
    "types": Kind("types.ListType and its like", "the built-in types"),
    "xreadlines": Kind("xreadlines()", "the file itself"),
    "getcwdu": Kind("os.getcwdu()", "os.getcwd()"),
    "funcattrs": _INTERNALS,
    "methodattrs": _INTERNALS,
}
_TABS = Kind("tabs mixed with spaces", "spaces, with a tab as eight")
_STRINGS = Kind("ur'' and \\u in plain strings", "the same text")
_UNREADABLE = (parse.ParseError, tokenize.TokenError, SyntaxError, RecursionError, ValueError, AssertionError)


@functools.lru_cache(maxsize=256)
def fix_syntax(text: str, has_print_function: bool) -> tuple[str, list[Kind]] | None:
    """The same program as Python 3 can parse it, or None if it is not Python 2."""
    try:
        spelled = _fix_strings(text)
        fixed, kinds = _syntax_fixers(has_print_function).run(spelled)
        kinds += [_STRINGS] if spelled != text else []
        if not parse_quietly(fixed):
            fixed, kinds = _expand_tabs(fixed), [*kinds, _TABS]
    except _UNREADABLE:
        return None
    return (fixed, kinds) if parse_quietly(fixed) else None


def fix_names(text: str) -> tuple[str, list[Kind]] | None:
    try:
        return _name_fixers().run(text)
    except _UNREADABLE:
        return None


class _Fixers:
    """Some of fissix's fixers, which note the kinds of change that they make. They are slow to set up."""

    def __init__(self, kinds: dict[str, Kind], has_print_function: bool) -> None:
        names = [f"fissix.fixes.fix_{name}" for name in kinds]
        self._tool = RefactoringTool(names, {"print_function": has_print_function})
        self._made: list[Kind] = []
        self._lock = threading.Lock()
        for fixer in [*self._tool.pre_order, *self._tool.post_order]:
            kind = kinds[type(fixer).__module__.rpartition(".fix_")[2]]
            fixer.transform = functools.partial(_noting, fixer.transform, kind, self._made)

    def run(self, text: str) -> tuple[str, list[Kind]]:
        with self._lock:
            self._made.clear()
            tree = self._tool.refactor_string(text + "\n", "script")  # the parser wants a last line end
            return str(tree)[:-1], list(dict.fromkeys(self._made))


@functools.cache
def _syntax_fixers(has_print_function: bool) -> _Fixers:
    return _Fixers(SYNTAX, has_print_function)


@functools.cache
def _name_fixers() -> _Fixers:
    return _Fixers(NAMES, has_print_function=True)


def _noting(transform: Any, kind: Kind, made: list[Kind], node: Any, results: Any) -> Any:
    before, parent = str(node), node.parent
    new = transform(node, results)
    if str(new or node) != before or node.parent is not parent:
        made.append(kind)
    return new


def _strings(text: str) -> list[Any]:
    tokens = tokenize.generate_tokens(io.StringIO(text + "\n").readline)
    return [each for each in tokens if each[0] == token.STRING]


def _fix_strings(text: str) -> str:
    if not re.search(r"""\\[uUN]|\b[uU][rR]['"]""", text):
        return text
    has_unicode_literals = bool(re.search(r"from __future__ import[^\n]*unicode_literals", text))
    starts = [0, 0, *(found.end() for found in re.finditer("\n", text))]
    pieces, done = [], 0
    for _, literal, (line, column), _, _ in _strings(text):
        start = starts[line] + column
        pieces += [text[done:start], _respelled(literal, has_unicode_literals)]
        done = start + len(literal)
    return "".join([*pieces, text[done:]])


def _respelled(literal: str, has_unicode_literals: bool) -> str:
    if literal[:2].lower() == "ur":  # raw, except for \u
        return re.sub(r"\\(?![uU])(.)", lambda found: "\\\\" + _escaped(found[1]), literal[2:], flags=re.S)
    if literal[0] in "'\"" and not has_unicode_literals:
        return re.sub(r"\\(.)", lambda found: "\\" + found[0] if found[1] in "uUN" else found[0], literal)
    return literal


def _escaped(character: str) -> str:
    return {"\\": "\\\\", "'": "\\'", '"': '\\"', "\n": "\\n\\\n"}.get(character, character)


def _expand_tabs(text: str) -> str:
    inside_strings = {line for _, _, start, end, _ in _strings(text) for line in range(start[0] + 1, end[0] + 1)}
    lines = [
        line if number in inside_strings else re.sub(r"^[ \t]+", lambda indent: indent[0].expandtabs(8), line)
        for number, line in enumerate(text.split("\n"), 1)
    ]
    return "\n".join(lines)
