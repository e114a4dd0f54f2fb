"""The globs of a manifest: which paths are one, what they match, and what each match is called."""

import glob
import re
from pathlib import Path
from typing import NamedTuple

from autocodabench.core.errors import InputError

_GLOB_SIGN = re.compile(r"[*?\[]")
_WILDCARD = re.compile(r"[*?]|\[[^\[]{2,}\]")  # brackets around one character only escape it
_EXTENSION = re.compile(r"\.(md|zip|py|txt)$")


class Match(NamedTuple):
    """One path that a glob matches."""

    label: str  # the parts of the path that the wildcards stand for
    path: str


def is_glob(text: str, base: Path) -> bool:
    """A file may have such signs in its own name."""
    return bool(_GLOB_SIGN.search(text)) and not (base / text).exists()


def matches_of(pattern: str, base: Path) -> list[Match]:
    paths = sorted(glob.glob(pattern, root_dir=base), key=_with_padded_numbers)
    if not paths:
        raise InputError(f"nothing matches {pattern}. Paths are relative to the manifest.")
    wild_places = [place for place, part in enumerate(Path(pattern).parts) if _WILDCARD.search(part)]
    return [Match(_label(path, wild_places), path) for path in paths]


def _with_padded_numbers(path: str) -> str:
    """So that 2 comes before 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), path)


def _label(path: str, wild_places: list[int]) -> str:
    parts = Path(path).parts
    return "-".join(_EXTENSION.sub("", parts[place]) for place in wild_places)
