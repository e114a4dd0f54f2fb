"""The command that frees disk."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from flows.cli.console import Debug, Json, reporting, show


def clean(
    folder: Annotated[str, typer.Argument(help="A run folder, or a folder of them.")] = "runs",
    yes: Annotated[bool, typer.Option("--yes", help="Remove it without asking.")] = False,
    downloads: Annotated[bool, typer.Option("--downloads", help="Also the files that the UI's links lead to.")] = False,
    json: Json = False,
    debug: Debug = False,
) -> None:
    """Show what old revisions and caches hold, and remove them if you agree."""
    from autocodabench.core.results import CleanResult

    with reporting("clean", CleanResult, json=json, debug=debug):
        from autocodabench.core.errors import InputError
        from autocodabench.core.runs import cleaning
        from autocodabench.report.terminal import as_text

        path = Path(folder).expanduser()
        if folder != "runs" and not path.is_dir():
            raise InputError(f"{folder}: no such folder. Give a run folder, or a folder of them.")
        result = cleaning.clean(path, removing=yes, downloads=downloads)
        if result.removable and not yes and not json and sys.stdin.isatty():
            typer.echo(as_text(result))
            if not typer.confirm("Remove them now?"):
                return
            result = cleaning.clean(path, removing=True, downloads=downloads)
        show(result, json=json)
