"""An error that ends a run, in words and as a result."""

from typing import TypeGuard

from autocodabench.core.errors import LimitExceeded, ProductError, Stopped
from autocodabench.core.findings import limit_finding
from autocodabench.core.results import Result, RunFailed
from autocodabench.core.text import printable

CANCELLED = "The run was cancelled. Its results so far are kept, and the same command resumes it."


def is_cancel(error: BaseException) -> bool:
    """Ctrl-C, the UI's Cancel and SIGTERM are no Exception. Threads learn of them as Stopped."""
    return isinstance(error, Stopped) or not isinstance(error, Exception)


def names_a_file(error: BaseException) -> TypeGuard[OSError]:
    return isinstance(error, OSError) and bool(error.filename)


def is_foreseen(error: BaseException) -> bool:
    """Whether its words say all that a user needs. Any other error is our bug, and its traceback helps."""
    return isinstance(error, ProductError) or is_cancel(error) or names_a_file(error)


def in_words(error: BaseException) -> str:
    if isinstance(error, ProductError) and not isinstance(error, Stopped):
        return printable(str(error))
    if is_cancel(error):
        return CANCELLED
    if names_a_file(error):
        return printable(f"{error.filename}: {error.strerror}. Check the path and its permissions.")
    return printable(f"Unexpected {type(error).__name__}: {error}.")


def end_with(error: BaseException, so_far: Result) -> Result:
    """Make this the result of the run that the error ends. Whoever catches the error finds it with `result_of`."""
    so_far.status = "error"
    so_far.error = in_words(error)
    so_far.cancelled = is_cancel(error)
    if isinstance(error, LimitExceeded):
        so_far.findings.append(limit_finding(error))
    vars(error)["_ended"] = so_far
    return so_far


def result_of(error: BaseException) -> Result | None:
    """None if the error came before there was a run folder."""
    return error.result if isinstance(error, RunFailed) else vars(error).get("_ended")
