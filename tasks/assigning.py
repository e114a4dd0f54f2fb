"""Handing a batch's assignment to an experiment's flow, beside its parameters, which are the user's to fill in."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from autocodabench.batch.assignment import Assignment

_VARIABLE = "_AUTOCODABENCH_ASSIGNMENT"  # reaches a pool's worker
_current: ContextVar[Assignment | None] = ContextVar("assignment", default=None)


@contextmanager
def assigned(given: Assignment) -> Iterator[None]:
    token = _current.set(given)
    try:
        yield
    finally:
        _current.reset(token)


def assignment() -> Assignment:
    if given := _current.get():
        return given
    return Assignment.model_validate_json(bytes.fromhex(os.environ.get(_VARIABLE, "")) or "{}")


def for_a_worker() -> dict[str, str]:
    """In hexadecimal, because Prefect reads a job's variables as templates."""
    return {_VARIABLE: assignment().model_dump_json().encode().hex()}
