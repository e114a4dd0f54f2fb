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
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from autocodabench.errors import InputError, LimitExceeded, ProductError, RunFailed
from flows import flow_named

if TYPE_CHECKING:
    from autocodabench.results import Result

Json = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]
Debug = Annotated[bool, typer.Option("--debug", help="Show tracebacks and Prefect's own log.")]
log = logging.getLogger("autocodabench")


class _Progress(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._started = time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        from autocodabench.text import printable

        clock = typer.style(f"{time.monotonic() - self._started:5.1f}s", dim=True)
        typer.echo(f"{clock} {printable(record.getMessage())}", err=True)


def show(result: "Result", *, json: bool, exit_code: int | None = None) -> NoReturn:
    from autocodabench.report.terminal import as_text

    typer.echo(jsonlib.dumps(result.as_json(), indent=2, allow_nan=False) if json else as_text(result))
    raise typer.Exit({"pass": 0, "fail": 1, "error": 2}[result.status] if exit_code is None else exit_code)


@contextmanager
def reporting(command: str, *, json: bool = False, debug: bool = False) -> Iterator[None]:
    """No traceback reaches a user without --debug."""
    log.addHandler(_Progress())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        yield
    except typer.Exit:
        raise
    except RunFailed as failed:
        show(failed.result, json=json)
    except BaseException as error:
        if debug:
            raise
        _fail(command, error, json=json)


def _fail(command: str, error: BaseException, *, json: bool) -> NoReturn:
    from autocodabench.checks.validate import limit_finding
    from autocodabench.results import RESULT_TYPES, Result
    from autocodabench.text import printable

    if isinstance(error, ProductError):
        message, exit_code = str(error), error.exit_code
    elif not isinstance(error, Exception):
        message, exit_code = "Interrupted. The same command resumes the run.", 130
    elif isinstance(error, OSError) and error.filename:
        message, exit_code = f"{error.filename}: {error.strerror}. Check the path and its permissions.", 2
    elif type(error).__module__.startswith(("httpx", "httpcore")) or type(error).__name__ == "PrefectHTTPStatusError":
        message, exit_code = f"The Prefect server failed: {error}. Finished work is kept; run this again.", 3
    else:
        message, exit_code = f"Unexpected {type(error).__name__}: {error}. Rerun with --debug to see where.", 3
    if json:
        findings = [limit_finding(error)] if isinstance(error, LimitExceeded) else []
        show(
            RESULT_TYPES.get(command, Result)(
                command=command, status="error", error=printable(message), findings=findings
            ),
            json=True,
            exit_code=exit_code,
        )
    typer.echo(f"{typer.style('ERROR', 'red', bold=True)} {printable(message)}", err=True)
    raise typer.Exit(exit_code)


def connect_prefect(*, debug: bool) -> None:
    """Join or start the server, and import Prefect while it comes up."""
    if not debug:  # we print our own progress; Prefect's console would add a traceback for each failed attempt
        os.environ["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "CRITICAL"
    from tasks import server

    joined = server.join()
    if joined.login and not server.answers(joined):
        log.info("Starting the local Prefect server. `autocodabench server status` shows its password.")
        importlib.import_module("prefect.flows")
    server.wait_for(joined)


def run_flow(command: str, *, json: bool, debug: bool, **arguments: Any) -> NoReturn:
    """Bad input, a missing engine and an unchanged run are all answered without waiting for Prefect."""
    with reporting(command, json=json, debug=debug):
        gc.disable()  # imports make many objects and no garbage, so collecting among them only costs time
        from autocodabench.commands import REQUESTS
        from autocodabench.job import finished
        from autocodabench.runtime.engine import connect

        if "extra_env" in arguments:
            arguments["extra_env"] = _variables(arguments["extra_env"] or [])
        request = REQUESTS[command](**arguments)
        if earlier := finished(request):
            log.info("Nothing has changed since the last run in %s. --force runs it again.", request.folder)
            show(earlier, json=json)
        connect()
        connect_prefect(debug=debug)
        if command == "batch" and not debug:  # one line for each experiment; their own progress is in the UI
            log.handlers[0].addFilter(
                lambda record: record.module in ("batches", "pool") or record.threadName == "MainThread"
            )
        flow = flow_named(command)
        gc.freeze()
        gc.enable()
        sys.stdout, stdout = sys.stderr, sys.stdout  # nothing else may print beside the result
        try:
            result = flow(**request.flow_parameters())
        finally:
            sys.stdout = stdout
        show(result, json=json)
    raise AssertionError("unreachable")


def _variables(pairs: list[str]) -> dict[str, str]:
    if bad := [pair for pair in pairs if "=" not in pair]:
        raise InputError(f"--extra-env {bad[0]!r} has no value. Write it like OMP_NUM_THREADS=1.")
    return dict(pair.split("=", 1) for pair in pairs)
