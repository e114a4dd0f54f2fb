"""Failing a build at the line that a value of the spec came from."""

import re
from pathlib import Path
from typing import NoReturn

from autocodabench.core.findings import finding
from autocodabench.core.results import Failure
from autocodabench.spec.reading import Origin

NOWHERE = Origin("competition_spec.yaml", {})  # for a spec that no file holds


def stop(origin: Origin | None, field: str, message: str, id: str = "data") -> NoReturn:
    """The message's first sentence is the cause, and the rest is the fix."""
    origin = origin or NOWHERE
    cause, *rest = re.split(r"(?<=[\w')]\.) (?=[A-Z])", message, maxsplit=1)
    fix = "".join(rest) or "Correct that line or the data."
    raise Failure(message, [finding(id, cause, fix, origin.file, origin.line_of(field))])


def stop_in_file(path: Path, line: int | None, cause: str, fix: str) -> NoReturn:
    """At a mistake in the organiser's own code."""
    found = finding("own-code", cause, fix, str(path), line)
    raise Failure(f"{found.place}: {found.message} {fix}", [found])
