"""The commands that work on plans, bundles and runs without being flows: spec, validate, steer and mcp."""

import json as jsonlib
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from autocodabench.core.errors import InputError, Stopped
from autocodabench.core.working_folder import pass_over_if_inside
from flows.cli.console import Debug, Format, Json, annotate, quick_imports, reporting, show


def spec(
    plan: Annotated[str, Argument(help="A plan or a spec, or a run folder that holds one.")] = "",
    data: Annotated[str, Option(metavar="DIR", help="The folder with the plan's data file.")] = "",
    model: Annotated[str, Option(metavar="PROVIDER:NAME", help="A model to answer the questions.")] = "",
    out: Annotated[str, Option(metavar="DIR", help="Also write the spec, or its draft, into this run folder.")] = "",
    schema: Annotated[bool, Option("--schema", help="Print the spec's JSON Schema, for your editor.")] = False,
    json: Json = False,
    debug: Debug = False,
) -> None:
    """Show what a plan is understood to say. Needs no Docker."""
    from autocodabench.core.results import SpecResult
    from autocodabench.core.settings import settings
    from autocodabench.procedures.show_spec import show_spec
    from autocodabench.procedures.understanding import Given
    from autocodabench.report.html import as_html
    from autocodabench.spec.model import json_schema

    with reporting("spec", SpecResult, json=json, debug=debug):
        if schema:
            typer.echo(jsonlib.dumps(json_schema(), indent=2))
            return
        if not plan:
            raise InputError("spec needs a plan or a spec, or --schema.")
        show(show_spec(Given(plan, data), model or settings().model, out, as_html), json=json)


def validate(
    bundle: Annotated[str, Argument(help="The bundle's folder or zip. It is not changed.")] = "",
    list_checks: Annotated[bool, Option("--list", help="Print the checks.")] = False,
    fail_on: Annotated[
        Literal["error", "warning"], Option(help="Also fail on a warning that is not accepted.")
    ] = "error",
    format: Format = "text",
    out: Annotated[str, Option(metavar="DIR", help="Also write result.json and report.html here.")] = "",
    json: Json = False,
    debug: Debug = False,
) -> None:
    """Say what Codabench will do with a bundle. Needs no Docker."""
    with quick_imports():
        from autocodabench.core import findings
        from autocodabench.core.results import ValidateResult
        from autocodabench.procedures.validate import validate

    with reporting("validate", ValidateResult, json=json, debug=debug):
        if list_checks:
            typer.echo(findings.as_json() if json else findings.as_text())
            return
        if not bundle:
            raise InputError("validate needs a bundle's folder or zip, or --list.")
        pass_over_if_inside([Path(bundle)])
        result = validate(Path(bundle), fail_on)
        if out:
            from autocodabench.core.runs.saving import save_alone
            from autocodabench.report.html import as_html

            save_alone(result, Path(out), Path(bundle), partial(as_html, bundle=Path(bundle)))
        if format == "github":
            annotate(result, bundle, json=json)
        show(result, json=json)


def steer(
    run: Annotated[str, Argument(help="The run folder of an approach or a search.")],
    text: Annotated[str, Argument(help="The note.")],
    debug: Debug = False,
) -> None:
    """Add a note that a run's experimenters get at their next turn."""
    with reporting("steer", debug=debug):
        from autocodabench.experiments.notes import add_note

        add_note(Path(run).expanduser(), text)
        typer.echo("The experimenters get it at their next turn, now or when the run is resumed.")


def mcp(debug: Debug = False) -> None:
    """Serve the bundle and experiment tools over stdio, for your own coding agent."""
    with reporting("mcp", debug=debug):
        from autocodabench.agents.author_tools import AuthorTools
        from autocodabench.agents.mcp import serve
        from autocodabench.core.results import Failure
        from autocodabench.procedures.outside_agent import RunTools
        from autocodabench.procedures.outside_experimenter import ApproachTools
        from autocodabench.report.html import as_html

        runs = RunTools(as_html)
        approaches = ApproachTools(as_html)

        def after_cancel() -> None:
            runs.close(Failure("The agent cancelled a tool."))
            approaches.close(Stopped("The agent cancelled a tool."))

        toolboxes = {RunTools: lambda: runs, AuthorTools: runs.author_tools, ApproachTools: lambda: approaches}
        try:
            serve(toolboxes, after_cancel)
        finally:
            runs.close(Failure("The agent ended without zipping the bundle."))
            approaches.close()
