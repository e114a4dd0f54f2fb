"""A port as a diff, for a person to read."""

import difflib
import posixpath

from autocodabench.core.text import printable
from autocodabench.repair.protocol import Files
from autocodabench.repair.sources import script_of

MAX_DIFF_CHARACTERS = 200_000
MAX_COMPARED_LINES = 20_000  # difflib's time can grow with the square of this


def diff_of(before: Files, after: Files) -> str:
    """A file that was moved or renamed is compared with what it was. The author's files come before new ones."""
    origins = _origins(before, after)
    pairs = [(origins[name], name) for name in sorted(origins)]
    pairs += [(name, "") for name in sorted(before.keys() - origins.values())]
    pairs += [("", name) for name in sorted(after.keys() - origins.keys())]
    lines = []
    for old, new in pairs:
        lines += _diff_lines(old, before.get(old, b""), new, after.get(new, b""))
    text = printable("".join(f"{line}\n" for line in lines))
    return text if len(text) <= MAX_DIFF_CHARACTERS else f"{text[:MAX_DIFF_CHARACTERS]}\n[cut short]\n"


def _diff_lines(old: str, was: bytes, new: str, now: bytes) -> list[str]:
    heading = [f"--- {old or '/dev/null'}", f"+++ {new or '/dev/null'}"]
    if was == now:
        return heading if old != new else []
    old_lines, new_lines = script_of(old, was).splitlines(), script_of(new, now).splitlines()
    if max(len(old_lines), len(new_lines)) > MAX_COMPARED_LINES:
        return [*heading, "[too long to compare]"]
    return heading + list(difflib.unified_diff(old_lines, new_lines, lineterm=""))[2:]


def _origins(before: Files, after: Files) -> dict[str, str]:
    """For each file now, the one that it was. A wrapper may have taken a name, so the lines decide."""
    origins = {name: name for name in after if before.get(name) == after[name]}
    lines_now = {name: set(script_of(name, after[name]).splitlines()) for name in after.keys() - origins.keys()}
    for old in sorted(before.keys() - origins.keys()):
        lines = set(script_of(old, before[old]).splitlines()) - {""}
        stem = posixpath.basename(old)
        free = sorted(lines_now.keys() - origins.keys())
        likeness = {name: (len(lines & lines_now[name]), posixpath.basename(name) == stem) for name in free}
        best = max(free, key=likeness.__getitem__, default=None)
        if best and (best.endswith(stem) or likeness[best][0] > len(lines) / 2):
            origins[best] = old
    return origins
