"""What makes a function one of our flows: its runs' names, its form, and a summary however it ends."""

import functools
import inspect
import logging
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from prefect import Flow, flow
from prefect.context import FlowRunContext

from autocodabench.core.endings import end_with, is_cancel, result_of
from autocodabench.core.errors import ServerFault
from autocodabench.core.results import Result, RunFailed
from autocodabench.procedures.request import Request
from autocodabench.report.summary import with_its_fix
from tasks.artifacts import publish
from tasks.assigning import assignment
from tasks.endings import OURS, reword_endings
from tasks.form import cleaned, name_in_form
from tasks.session import forward_logs

log = logging.getLogger("autocodabench")
P = ParamSpec("P")
R = TypeVar("R", bound=Result)
MAX_NAME = 100

reword_endings()


def flow_of(kind: type[Request], **options: Any) -> Callable[[Callable[P, R]], Flow[P, R]]:
    """In place of Prefect's `flow`. A result that is not a pass ends the run as Failed, with the reason."""

    def define(procedure: Callable[P, R]) -> Flow[P, R]:
        @functools.wraps(procedure)
        def run(*arguments: P.args, **named: P.kwargs) -> R:
            given = inspect.signature(procedure).bind(*arguments, **named)
            if not assignment().name:  # a batch knows its experiments by their very arguments
                given.arguments.update({name: cleaned(name, value) for name, value in given.arguments.items()})
            return _shown(kind, lambda: procedure(*given.args, **given.kwargs))

        setattr(run, OURS, True)
        return flow(flow_run_name=functools.partial(_run_name, kind), **options)(run)

    return define


def _shown(kind: type[Request], work: Callable[[], R]) -> R:
    if FlowRunContext.get() is None:  # the bare function was called, so there is no page to show anything on
        return work()
    forward_logs()
    try:
        result = work()
        judged = assignment().judge(result)
        if judged.status != "pass":
            raise RunFailed(judged)
    except ServerFault:
        raise
    except BaseException as error:
        ended = result_of(error) or end_with(error, kind.result_type(command=kind.command, name=_title(kind)))
        level = logging.WARNING if is_cancel(error) else logging.ERROR
        log.log(level, "%s", with_its_fix(ended.error or "", ended.findings), extra={"is_last_word": True})
        publish(ended)
        raise
    publish(result)
    return result


def _run_name(kind: type[Request]) -> str:
    """A run is named after what it works on, unless a user or a manifest has named it."""
    context = FlowRunContext.get()
    assert context and context.flow_run, "Prefect asks for a name only inside a run."
    if assignment().name:
        return assignment().name[:MAX_NAME]
    if context.flow_run.deployment_id:
        return name_in_form(context.flow_run.name, _title(kind))
    return _title(kind)


def _title(kind: type[Request]) -> str:
    context = FlowRunContext.get()
    parameters = (context and context.parameters) or {}
    fields = {parameter: field for field, parameter in kind.flow_names.items()}
    arguments = {fields.get(name, name): cleaned(name, value) for name, value in parameters.items()}
    return kind.title(arguments)[:MAX_NAME] or "unnamed"
