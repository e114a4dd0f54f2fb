"""Which file a program meant, when it opened one that is not there."""

import posixpath
import re

from autocodabench.core.text import nearest
from autocodabench.repair.protocol import Diagnosis

_NOT_FOUND = re.compile(
    r"No such file or directory: b?'([^']+)'|(?:FileNotFoundError|OSError): (?:File b?')?(\S+?)'? "
    r"(?:not found|does not exist)"
)
_PLAIN_PATH = re.compile(r"[\w./ -]+")
_LABELS = "/app/input/ref/"
# A repair never swaps these: that would score the labels against themselves, or train on the test set.
_OPPOSITES = [
    (r"/res\b|/results?\b|pred|submi", r"/ref|truth|solution|label"),
    (r"train", r"test|valid"),
    (r"(?i:\bx_|_x\b)", r"(?i:\by_|_y\b)"),
]


def slip_in(diagnosis: Diagnosis) -> tuple[str, str] | None:
    """The missing path, and the one that is plainly meant."""
    if wrote := re.search(r"neither scores.json nor scores.txt .*\(it wrote: (.*)\)", diagnosis.error):
        names = [name for name in wrote[1].split(", ") if name.lower().endswith((".json", ".txt"))]
        if len(names) != 1:
            return None
        ending = posixpath.splitext(names[0])[1].lower()
        return f"/app/output/{names[0]}", f"/app/output/scores{ending}"
    missing = _missing_path(diagnosis)
    if not missing:
        return None
    folder, name = posixpath.split(missing)
    allowed = [
        path
        for path in diagnosis.visible
        if _PLAIN_PATH.fullmatch(path) and not path.endswith("/metadata") and not _crosses(missing, path)
    ]
    beside = [posixpath.basename(path) for path in allowed if posixpath.dirname(path) == folder]
    same = [path for path in allowed if posixpath.basename(path).casefold() == name.casefold()]
    if len(same) == 1:
        return missing, same[0]
    if meant := meant_by(name, beside):
        return missing, f"{folder}/{meant}"
    return None


def is_mended_path(old: str, new: str, diagnosis: Diagnosis) -> bool:
    """Whether one string in the place of another turns the missing path into the one that is meant."""
    missing = _missing_path(diagnosis)
    if not missing or not _PLAIN_PATH.fullmatch(old) or not _PLAIN_PATH.fullmatch(new):
        return False
    was = posixpath.normpath(old).strip("/")
    if f"/{was}/" not in f"{missing}/":
        return False
    above, _, below = f"{missing}/".rpartition(f"/{was}/")
    mended = posixpath.normpath(posixpath.join(above or "/", new, below))
    return slip_in(diagnosis) == (missing, mended)


def meant_by(name: str, present: list[str]) -> str | None:
    """The file with nearly this name, else the only one."""
    only = present[0] if len(present) == 1 else None
    return nearest(name, present) or only


def _missing_path(diagnosis: Diagnosis) -> str | None:
    found = _NOT_FOUND.findall(diagnosis.output)
    return posixpath.normpath(posixpath.join("/app/program", "".join(found[-1]))) if found else None


def _crosses(missing: str, path: str) -> bool:
    sides = [re.search(r"^/app/input/(ref|res)/", each) for each in (missing, path)]
    if sides[0] and sides[1]:
        return sides[0][1] != sides[1][1] or any(_opposed(pair, missing, path) for pair in _OPPOSITES[1:])
    if path.startswith(_LABELS) and not _plainly_means_labels(missing):
        return True
    return any(_opposed(pair, missing, path) for pair in _OPPOSITES)


def _plainly_means_labels(path: str) -> bool:
    """Predictions often have the same file name as the labels, so a name that says neither proves nothing."""
    folder = posixpath.dirname(path)
    if re.search(_OPPOSITES[0][0] + "|/out", path, re.I):
        return False
    names_labels = re.search(r"(?i)/ref|truth|solution|label|gold", folder)
    return bool(names_labels or (folder in ("/app/input", "/app/program") and re.search(_OPPOSITES[0][1], path)))


def _opposed(pair: tuple[str, str], one: str, other: str) -> bool:
    first, second = ([bool(re.search(side, path)) for side in pair] for path in (one, other))
    return first[0] != first[1] and first == second[::-1]
