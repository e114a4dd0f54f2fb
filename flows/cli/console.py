"""Between a command and its flow: progress, the printed result, errors in words, and the exit status."""

import gc
import importlib
import json as jsonlib
import logging
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, NoReturn, TypeVar

import typer

from autocodabench.core.errors import ProductError
from autocodabench.core.working_folder import is_passed_over
from tasks.backstop import Backstop

if TYPE_CHECKING:
    from autocodabench.core.results import Result
    from autocodabench.procedures.request import Request

R = TypeVar("R", bound="Request")
Json = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]
Debug = Annotated[bool, typer.Option("--debug", help="Show tracebacks and Prefect's own log.")]
Format = Annotated[
    Literal["text", "github"], typer.Option("--format", help="With 'github', also print GitHub's annotations.")
]
log = logging.getLogger("autocodabench")


class _Progress(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._started = time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        from autocodabench.core.text import printable

        if getattr(record, "is_last_word", False):  # the command prints that with its result
            return
        clock = typer.style(f"{time.monotonic() - self._started:5.1f}s", dim=True)
        typer.echo(f"{clock} {printable(record.getMessage())}", err=True)


@contextmanager
def quick_imports() -> Iterator[None]:
    """Imports make many objects and no garbage, so collecting among them, now or later, only costs time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def show(result: "Result", *, json: bool, exit_code: int | None = None) -> NoReturn:
    _print(result, json=json)
    raise typer.Exit({"pass": 0, "fail": 1, "error": 2}[result.status] if exit_code is None else exit_code)


def annotate(result: "Result", source: str, *, json: bool) -> None:
    """GitHub reads both streams, and --json has standard output to itself."""
    from autocodabench.report.github import as_annotations

    for line in as_annotations(result, Path(source)):
        typer.echo(line, err=json)


def _print(result: "Result", *, json: bool) -> None:
    from autocodabench.report.terminal import as_text

    typer.echo(jsonlib.dumps(result.as_json(), indent=2, allow_nan=False) if json else as_text(result))


@contextmanager
def reporting(
    command: str, result_type: "type[Result] | None" = None, *, json: bool = False, debug: bool = False
) -> Iterator[Backstop]:
    """No traceback reaches a user without --debug, and Ctrl-C always ends the command.

    With --json, an error is printed as a result of `result_type`.
    """
    log.addHandler(_Progress())
    log.setLevel(logging.INFO)
    log.propagate = False
    stdout = sys.stdout

    def report(error: BaseException) -> int:
        sys.stdout = stdout  # the backstop may cut in while a flow has it redirected
        return _report(command, result_type, error, json=json)

    backstop = Backstop(report)
    backstop.catch_ctrl_c()
    try:
        try:
            yield backstop
        except typer.Exit:
            raise
        except BaseException as error:
            from autocodabench.core.results import RunFailed

            if isinstance(error, RunFailed):
                show(error.result, json=json)
            if debug:
                raise
            raise typer.Exit(report(backstop.interruption or error)) from None
    except typer.Exit as ending:
        backstop.exit_code = ending.exit_code
        raise
    backstop.exit_code = 0


def _report(command: str, result_type: "type[Result] | None", error: BaseException, *, json: bool) -> int:
    """Print an error, with the results so far if there are any, and return the exit status for it."""
    from autocodabench.core.endings import end_with, is_foreseen, result_of
    from autocodabench.core.results import Result
    from tasks.server_watch import as_server_fault

    stored = result_of(error)
    error = as_server_fault(error) or error
    result = end_with(error, (result_type or Result)(command=command))
    if result.cancelled and result_type is None:  # such as `serve`, which is no run
        result.error = "The command was ended."
    if not is_foreseen(error):
        result.error = f"{result.error} Rerun with --debug to see where."
    if json:
        _print(stored if stored and stored.error == result.error else result, json=True)
    elif stored and stored.cancelled and result.cancelled:
        _print(stored, json=False)
    else:
        typer.echo(f"{typer.style(result.outcome.upper(), 'red', bold=True)} {result.error}", err=True)
    return _exit_code(error)


def _exit_code(error: BaseException) -> int:
    from autocodabench.core.endings import names_a_file

    if isinstance(error, ProductError):
        return error.exit_code
    if not isinstance(error, Exception):
        return 130
    return 2 if names_a_file(error) else 3


def leave_folder_under_test(request: R) -> R:
    """Prefect reads settings wherever it stands, so a stranger's folder is left before Prefect is imported."""
    from autocodabench.core.processes import leave_working_folder

    if not is_passed_over():
        return request
    absolute = request.with_absolute_paths()
    leave_working_folder()
    return absolute


def connect_prefect(backstop: Backstop, *, debug: bool) -> None:
    """Join or start the server, and import Prefect while it comes up. The command ends if that server is lost."""
    if not debug:  # we print our own progress; Prefect's console would add a traceback for each failed attempt
        os.environ["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "CRITICAL"
        os.environ["PREFECT_LOGGING_INTERNAL_LEVEL"] = "CRITICAL"  # or it prints each event that an outage loses
    from tasks import server
    from tasks.server_watch import ServerWatch

    joined = server.join()
    if joined.login and not server.answers(joined):
        log.info("Starting the local Prefect server. `autocodabench server status` shows its password.")
        importlib.import_module("prefect.flows")
    server.wait_for(joined)
    ServerWatch(joined.api, on_loss=backstop.end_soon, is_needed=lambda: True).start()
