"""Reading a file of either Python as a syntax tree."""

import re
from typing import NamedTuple

from autocodabench.core.syntax import parse_quietly
from autocodabench.repair.python2.kinds import Kind
from autocodabench.repair.script import Script
from autocodabench.repair.sources import CELL_MARKER, MASK, script_of

_MAGIC = re.compile(r"(?m)^([ \t]*)(?=[%!?]|\w+ *= *[%!]|[\w.]+\?+$)")


class Reading(NamedTuple):
    """A file as Python 3 can parse it."""

    script: Script
    python2_line: int | None  # the first that Python 3 refuses


def read(name: str, content: bytes) -> Reading | None:
    text = full_script(name, content)
    if module := parse_quietly(text):
        return Reading(Script(text, module), None)
    fixed = with_python3_syntax(text)
    script = parsed(fixed[0]) if fixed else None
    return Reading(script, _first_refused_line(text, script.text)) if script else None


def parsed(text: str) -> Script | None:
    module = parse_quietly(text)
    return Script(text, module) if module else None


def with_python3_syntax(text: str, notebook: str = "") -> tuple[str, list[Kind]] | None:
    """For a cell, `notebook` is the whole, whose imports from __future__ count."""
    from autocodabench.repair.python2.fixers import fix_syntax  # fissix is slow to import, and seldom needed

    asks_for_function = re.search(r"(?m)^from __future__ import (\([^)]*|.*)print_function", notebook or text)
    return fix_syntax(text, bool(asks_for_function))


def full_script(name: str, content: bytes) -> str:
    """As `script_of`, which masks a cell of Python 2 as it masks all that it cannot parse."""
    script = script_of(name, content)
    if not name.lower().endswith(".ipynb"):
        return script
    masked_cell = rf"(?m)(^{CELL_MARKER}\d+\n)((?:{re.escape(MASK)}.*\n)+)(?={CELL_MARKER}|\Z)"
    return re.sub(masked_cell, lambda found: found[1] + _unmasked(found[2], script), script)


def _unmasked(cell: str, notebook: str) -> str:
    source = cell.replace(MASK, "")
    if re.match(r"\s*%%(?!time|capture|writefile)", source):
        return cell
    without_magics = _MAGIC.sub(rf"\1{MASK}", source)
    readable = (each for each in (source, without_magics) if with_python3_syntax(each, notebook))
    return next(readable, cell)


def _first_refused_line(text: str, fixed: str) -> int:
    pairs = zip(text.split("\n"), fixed.split("\n"), strict=False)
    changed = [(number, old) for number, (old, new) in enumerate(pairs, 1) if old != new]
    # print("a", "b") is changed too, though Python 3 takes it.
    refused = (number for number, old in changed if not re.match(r"\s*print\s*\(", old))
    return next(refused, changed[0][0] if changed else 1)
