"""The commands that are flows. Their arguments and flags are made from the fields of their requests."""

import logging
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from inspect import Parameter, Signature
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

from autocodabench.commands import COMMANDS
from autocodabench.core.errors import InputError
from flows import flow_named
from flows.cli.console import (
    Debug,
    Format,
    Json,
    annotate,
    connect_prefect,
    leave_folder_under_test,
    quick_imports,
    reporting,
    show,
)

if TYPE_CHECKING:
    from autocodabench.core.results import Result
    from autocodabench.procedures.request import Request

log = logging.getLogger("autocodabench")
Pairs = dict[str, str]  # a field of this type is an option that is repeated, each time with K=V


def list_flows(app: typer.Typer) -> None:
    """Give each flow its line in `--help`. FlowCommands supplies the rest when the command is used."""
    for name, command in COMMANDS.items():
        app.command(name, help=command.summary)(lambda: None)


class FlowCommands(TyperGroup):
    """Imports a flow's request only when its command is used, so that the other commands start quickly."""

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return super().get_command(ctx, cmd_name)
        alone = typer.Typer(add_completion=False, rich_markup_mode=None)
        alone.command(cmd_name, help=COMMANDS[cmd_name].summary)(_command_for(COMMANDS[cmd_name].request))
        return typer.main.get_command(alone)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        TyperGroup(commands=dict(self.commands), rich_markup_mode=None).format_commands(ctx, formatter)


def _command_for(kind: "type[Request]") -> Callable[..., None]:
    """A function with the signature that Typer reads a command's arguments and flags from."""

    def command(json: bool, debug: bool, format: str = "text", **arguments: Any) -> None:
        _run_flow(kind, arguments, json=json, debug=debug, for_github=format == "github")

    parameters = [_parameter(kind, field) for field in _own_fields_first(kind)]
    if "fail_on" in kind.model_fields:
        parameters.append(Parameter("format", Parameter.KEYWORD_ONLY, default="text", annotation=Format))
    parameters.append(Parameter("json", Parameter.KEYWORD_ONLY, default=False, annotation=Json))
    parameters.append(Parameter("debug", Parameter.KEYWORD_ONLY, default=False, annotation=Debug))
    command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command


def _own_fields_first(kind: "type[Request]") -> list[str]:
    declared = [field for base in kind.__mro__ for field in vars(base).get("__annotations__", {})]
    return [field for field in dict.fromkeys([*declared, *kind.model_fields]) if field in kind.model_fields]


def _parameter(kind: "type[Request]", name: str) -> Parameter:
    from autocodabench.procedures.options import Argument

    field, declared = kind.model_fields[name], kind.declaration_of(name)
    value_type: Any = field.annotation
    default: Any = Parameter.empty if field.is_required() else field.default
    if value_type == Pairs:
        value_type, default = list[str] | None, None
    if isinstance(declared, Argument):
        for_typer = typer.Argument(help=declared.help)
    else:
        flag = "--" + name.replace("_", "-")
        for_typer = typer.Option(flag, metavar=declared.metavar, help=declared.help, show_default=bool(default))
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[value_type, for_typer])


def _request_from(kind: "type[Request]", arguments: dict[str, Any]) -> "Request":
    for name, field in kind.model_fields.items():
        if field.annotation == Pairs:
            arguments[name] = _pairs(name, arguments[name] or [])
    return kind(**arguments)


def _pairs(name: str, given: list[str]) -> Pairs:
    for pair in given:
        if "=" not in pair:
            raise InputError(f"--{name.replace('_', '-')} {pair!r} has no value. Write it like OMP_NUM_THREADS=1.")
    return dict(pair.split("=", 1) for pair in given)


def _run_flow(kind: "type[Request]", arguments: dict[str, Any], *, json: bool, debug: bool, for_github: bool) -> None:
    """Bad input, a missing engine and an unchanged run are all answered without waiting for Prefect."""

    def end_with(result: "Result") -> None:
        if for_github:
            annotate(result, arguments[kind.paths[0]], json=json)
        show(result, json=json)

    with reporting(kind.command, kind.result_type, json=json, debug=debug) as backstop:
        with quick_imports():
            from autocodabench.core.results import RunFailed
            from autocodabench.procedures.reuse import finished
            from autocodabench.sandbox.backend import require_engine

            request = _request_from(kind, arguments)
            request.pass_over_strangers_settings()
            if earlier := finished(request):
                log.info("Nothing has changed since the last run in %s. --force runs it again.", request.folder)
                end_with(earlier)
            if request.needs_engine:
                require_engine()
            request = leave_folder_under_test(request)
            connect_prefect(backstop, debug=debug)
            if request.progress_log and not debug:
                _show_only(request.progress_log)
            flow = flow_named(kind.command)
        with redirect_stdout(sys.stderr):  # nothing else may print beside the result
            try:
                result = flow(**request.flow_parameters())
            except RunFailed as failed:
                result = failed.result
        end_with(result)


def _show_only(logger: str) -> None:
    """Of what other threads log, keep this logger's lines. The rest is in the UI."""
    log.handlers[0].addFilter(lambda record: record.name == logger or record.threadName == "MainThread")
