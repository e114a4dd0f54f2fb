"""Paths inside a bundle or a submission, which are text with forward slashes."""

from collections.abc import Iterable


def lies_in_any(path: str, folders: Iterable[str]) -> bool:
    """By whole names, so scoring_2/score.py is not in scoring. A folder lies in itself, and all lies in ''."""
    return any(not folder or f"{path}/".startswith(f"{folder}/") for folder in folders)
