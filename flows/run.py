"""The entry of the command line: `autocodabench`, or `python -m flows.run`."""

import typer

from flows.cli import machine, tools
from flows.cli.cleaning import clean
from flows.cli.flow_commands import FlowCommands, list_flows

app = typer.Typer(
    cls=FlowCommands,
    help="Build, check and run Codabench bundles in their own Docker image.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
list_flows(app)
for command in (tools.spec, tools.validate, tools.steer, tools.mcp, clean):
    app.command()(command)
machine.add_commands(app)


def main() -> None:
    app(prog_name="autocodabench")


if __name__ == "__main__":
    main()
