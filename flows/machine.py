"""The commands that look after this machine: doctor, image and server."""

from collections.abc import Callable
from typing import Annotated

import typer
from typer import Option

from flows.console import Debug, Json, reporting, show


def doctor(json: Json = False, debug: Debug = False) -> None:
    """Say what is missing here, and how to mend it."""
    with reporting("doctor", json=json, debug=debug):
        from tasks.doctor import examine

        result = examine()
        exit_code = 0 if result.status == "pass" else 3
        if json:
            show(result, json=True, exit_code=exit_code)
        for each in result.findings:
            mark = {"info": "ok     ", "warning": "note   ", "error": "MISSING"}[each.severity]
            typer.echo(f"{mark} {each.file}: {each.message} {each.fix}".rstrip())
        raise typer.Exit(exit_code)


def build_image(
    packages: Annotated[
        list[str] | None, Option("--with", metavar="PKG", help="Add a package. May be repeated.")
    ] = None,
    tag: Annotated[
        str, Option(metavar="NAME", help="Its name.  [default: autocodabench-cpu:1, then the packages]")
    ] = "",
    debug: Debug = False,
) -> None:
    """Build our image, unless it is there already, and print its name."""
    with reporting("image", debug=debug):
        from autocodabench.runtime import engine, image_build

        typer.echo(image_build.build_image(engine.connect(), packages, tag))


def server_status() -> None:
    """Print the server's address and how to log in."""
    with reporting("server"):
        from tasks import server

        if api := server.configured_api():
            typer.echo(
                f"Runs go to {api}, which {'answers' if server.answers(server.Server(api)) else 'does not answer'}."
            )
        elif local := server.local_server():
            typer.echo(f"Running at {local.api.removesuffix('/api')}\nPassword: {local.login}")
        else:
            typer.echo("Not running. The next flow starts it.")


def server_stop() -> None:
    """Stop the local server."""
    with reporting("server"):
        from tasks import server

        typer.echo("Stopped." if server.stop() else "Not running.")


def add_commands(app: typer.Typer) -> None:
    app.command()(doctor)
    groups: dict[tuple[str, str], dict[str, Callable[..., None]]] = {
        ("image", "Our Docker image."): {"build": build_image},
        ("server", "The local Prefect server."): {"status": server_status, "stop": server_stop},
    }
    for (name, description), commands in groups.items():
        group = typer.Typer(help=description, no_args_is_help=True, rich_markup_mode=None)
        for command, function in commands.items():
            group.command(command)(function)
        app.add_typer(group, name=name)
