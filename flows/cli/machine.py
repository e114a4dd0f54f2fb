"""The commands that look after this machine: serve, init, doctor, login, image and server."""

import importlib
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

from autocodabench.sandbox.image_names import OUR_IMAGE
from flows.cli.console import Debug, Json, connect_prefect, leave_folder_under_test, reporting, show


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
    compiler: Annotated[bool, Option("--compiler", help="Add gcc, g++, make and Python's headers.")] = False,
    debug: Debug = False,
) -> None:
    """Build our image, unless it is there already, and print its name."""
    with reporting("image", debug=debug):
        from autocodabench.sandbox.backend import open_images

        typer.echo(open_images().build_ours(packages, tag, compiler=compiler))


def push_image(
    name: Annotated[str, typer.Argument(help="Its name in a registry, such as you/name:1.")],
    source: Annotated[str, Option("--from", metavar="NAME", help="The local image.")] = OUR_IMAGE,
    debug: Debug = False,
) -> None:
    """Push our image with your own Docker login. `publish` then proves bundles under that name."""
    with reporting("image", debug=debug):
        from autocodabench.publishing import images
        from autocodabench.sandbox.backend import open_images

        images.push_image(open_images(), source, name)
        typer.echo(name)


def login(
    site: Annotated[str, Option(metavar="URL", help="The site's address. There is no default.")] = "",
    username: Annotated[str, Option(metavar="NAME", help="Your name or e-mail address there.")] = "",
    debug: Debug = False,
) -> None:
    """Ask a Codabench site for your token, and store it. The password is typed or piped in, and is not stored."""
    with reporting("login", debug=debug):
        from autocodabench.codabench.site.address import site_address
        from autocodabench.procedures.site_request import log_in

        address = site_address(site)
        username = username or _ask("User name")
        file = log_in(address, username.strip(), _ask("Password", is_secret=True))
        typer.echo(f"The token for {address} is stored in {file}")


def _ask(question: str, *, is_secret: bool = False) -> str:
    if sys.stdin.isatty():
        return str(typer.prompt(question, hide_input=is_secret, err=True))
    return sys.stdin.readline().rstrip("\r\n")


def server_status() -> None:
    """Print the server's address and how to log in."""
    with reporting("server"):
        from tasks import server

        if api := server.configured_api():
            typer.echo(
                f"Runs go to {api}, which {'answers' if server.answers(server.Server(api)) else 'does not answer'}."
            )
        elif local := server.local_server():
            typer.echo(local.directions)
        else:
            typer.echo("Not running. The next flow starts it.")


def server_stop() -> None:
    """Stop the local server, even if runs are using it."""
    with reporting("server"):
        from tasks import server

        users = server.count_users()
        if not server.stop():
            typer.echo("Not running.")
            return
        typer.echo("Stopped.")
        if users:
            who = "1 run was" if users == 1 else f"{users} runs were"
            typer.echo(
                f"{who} using it, and will end within a minute unless another command starts it again."
                " Finished work is kept, and the same command resumes a run."
            )


def server_files() -> None:
    """Serve the files that the UI's links lead to, beside a Prefect server of your own."""
    with reporting("server"):
        from autocodabench.core.errors import InputError
        from tasks import server

        api = server.configured_api()
        if not api or server.is_local(api):
            raise InputError("The local server serves them itself. Set PREFECT_API_URL to serve them for another.")
        thread, port = importlib.import_module("deployments.files").start_file_server(api)
        typer.echo(f"Serving the files of runs on {api} at http://127.0.0.1:{port}\nCtrl-C ends this.")
        thread.join()


def init(
    kind: Annotated[Literal["plan", "spec", "problem", "manifest"], typer.Argument(help="What to write.")] = "plan",
    path: Annotated[str, typer.Argument(help="Where.  [default: plan.md, spec.yaml, problem or manifest.yaml]")] = "",
    folder: Annotated[str, typer.Argument(help="Where, if PATH is a kind of task.  [default: its name]")] = "",
    data: Annotated[str, Option(metavar="DIR", help="For a spec: draft it from this table, or its folder.")] = "",
) -> None:
    """Write a plan, a spec, a problem folder or a manifest to start from.

    `init spec KIND [FOLDER]` writes a working example with its data: classification, regression, multilabel, ranking,
    forecasting, tagging, segmentation, custom, prepare or images.
    """
    with reporting("init"):
        from autocodabench.core.errors import InputError
        from autocodabench.procedures.starters import (
            DEFAULT_NAMES,
            example_named,
            write_example,
            write_spec,
            write_starter,
        )

        if kind == "spec" and example_named(path, has_path=bool(folder)):
            if data:
                raise InputError(f"The example '{path}' has its own data. Leave out --data, or the kind.")
            written = write_example(path, Path(folder) if folder else None)
            typer.echo("\n".join(f"Wrote {each}" for each in written))
            typer.echo(f"To build it: {shlex.join(['autocodabench', 'build', str(written[0])])}")
            return
        if folder:
            raise InputError(f"init {kind} takes one path. Remove '{folder}'.")
        target = Path(path or DEFAULT_NAMES[kind])
        if kind == "spec":
            write_spec(target, Path(data).expanduser() if data else None)
            typer.echo(f"Wrote {target}")
        elif data:
            raise InputError("--data is for a spec: autocodabench init spec --data DIR")
        else:
            typer.echo("\n".join(f"Wrote {each}" for each in write_starter(kind, target)))
        if data:
            build = shlex.join(["autocodabench", "build", str(target), "--data", data])
            typer.echo(f"Its target is a guess. Answer its questions, then: {build}")


def serve(
    manifest: Annotated[str, typer.Argument(help="The manifest that --schedule reruns.")] = "",
    schedule: Annotated[str, Option(metavar="CRON", help='When, in UTC, such as "0 3 * * *".')] = "",
    force: Annotated[bool, Option("--force", help="Scheduled runs rerun everything.")] = False,
    max_age: Annotated[str, Option(metavar="TIME", help="Scheduled runs rerun results older than this.")] = "",
    out: Annotated[str, Option(metavar="DIR", help="The scheduled batch's folder.")] = "",
    notify: Annotated[
        str, Option(metavar="BLOCK", help="Tell this Prefect notification or webhook block of every regression.")
    ] = "",
    debug: Debug = False,
) -> None:
    """Serve the flows to the Prefect UI, and rerun a batch on a schedule."""
    with reporting("serve", debug=debug) as backstop:
        from autocodabench.batch.request import BatchRequest
        from autocodabench.core.errors import InputError
        from autocodabench.sandbox.backend import require_engine
        from tasks import server

        if bool(schedule) != bool(manifest):
            raise InputError('A schedule and a manifest go together: serve --schedule "0 3 * * *" MANIFEST')
        batch = BatchRequest(manifest=manifest, force=force, max_age=max_age, out=out) if manifest else None
        folder = Path.cwd()
        if batch:
            batch.pass_over_strangers_settings()
            _ = batch.fingerprint  # refuses a bad manifest now, not at night
            batch = leave_folder_under_test(batch)
        require_engine()
        connect_prefect(backstop, debug=debug)
        # By name: the command line is the one caller that sits above the deployments.
        importlib.import_module("deployments.serve").serve_all(server.join(), schedule, batch, folder, notify)


def add_commands(app: typer.Typer) -> None:
    for function in (serve, init, doctor, login):
        app.command()(function)
    image: dict[str, Callable[..., None]] = {"build": build_image, "push": push_image}
    server: dict[str, Callable[..., None]] = {"status": server_status, "stop": server_stop, "files": server_files}
    groups = {("image", "Our Docker image."): image, ("server", "The local Prefect server."): server}
    for (name, description), commands in groups.items():
        group = typer.Typer(help=description, no_args_is_help=True, rich_markup_mode=None)
        for command, action in commands.items():
            group.command(command)(action)
        app.add_typer(group, name=name)
