"""The unit in which a port is told to the user."""

from typing import NamedTuple

MARK = "# Ported from Python 2."  # the last line of a ported file


class Kind(NamedTuple):
    """One kind of change: what Python 2 had, and what stands in its place."""

    before: str
    after: str


class Doubt(NamedTuple):
    """Something that the port cannot keep as it was."""

    subject: str
    why: str
    line: int
