"""How a run that fails or is cancelled reads in the UI: the reason once, and no traceback unless it is our bug.

Prefect takes every exception for a surprise, and every signal for a crash. It has no setting for either, so its states
and log lines are reworded on their way out. Those of other flows than ours are left alone.
"""

import functools
import logging
import sys
from typing import Any

from prefect.client.schemas.objects import State
from prefect.context import FlowRunContext
from prefect.flow_engine import FlowRunEngine
from prefect.states import Cancelled, Failed
from prefect.task_engine import SyncTaskRunEngine

from autocodabench.commands import COMMANDS
from autocodabench.core.endings import in_words, is_cancel, is_foreseen
from tasks.form import in_form_words

OURS = "is_of_autocodabench"  # the mark on a flow's function
# The errors that these lines tell of are said once by the flow, and stand in the state of each run.
_REPEATS = ("Task run failed with", "Encountered exception during", "Engine execution", "Crash detected!")


def reword_endings() -> None:
    if hasattr(FlowRunEngine.set_state, "__wrapped__"):
        return
    _reword_states(FlowRunEngine, lambda engine: engine.flow)
    _reword_states(SyncTaskRunEngine, lambda _: getattr(FlowRunContext.get(), "flow", None))
    for name in ("prefect.flow_runs", "prefect.task_runs"):
        logging.getLogger(name).addFilter(_is_worth_logging)


def _reword_states(engine_type: Any, flow_of: Any) -> None:
    set_state = engine_type.set_state

    @functools.wraps(set_state)
    def reworded(engine: Any, state: State[Any], force: bool = False) -> Any:
        is_ours = hasattr(getattr(flow_of(engine), "fn", None), OURS)
        if is_ours and (state.is_failed() or state.is_crashed()):
            state = _in_our_words(state, getattr(engine, "flow_run", None))
        return set_state(engine, state, force or state.is_cancelled())

    engine_type.set_state = reworded


def _in_our_words(state: State[Any], flow_run: Any) -> State[Any]:
    error = getattr(state.data, "result", state.data)
    if not isinstance(error, BaseException) or not is_foreseen(error):
        return state
    if not isinstance(error, Exception) and flow_run and flow_run.deployment_id:
        return state  # nobody cancelled it: its worker is going down, and a batch sends it again
    if is_cancel(error):
        return Cancelled(message="The run was cancelled.", data=state.data)
    return Failed(message=in_form_words(in_words(error)), data=state.data)


def _is_worth_logging(record: logging.LogRecord) -> bool:
    if not _is_of_ours(record):
        return True
    message = record.getMessage()
    if message.startswith("Finished in state Running"):  # a served run's cancel, whose state the runner sets
        return False
    if message.startswith(("Finished in state Failed", "Finished in state Cancelled")):
        record.msg, record.args = message.partition("(")[0], ()
        record.levelno, record.levelname = logging.INFO, "INFO"
    error = sys.exception()
    return not (message.startswith(_REPEATS) and error and is_foreseen(error))


def _is_of_ours(record: logging.LogRecord) -> bool:
    """A served run's last line comes from outside its flow, and does not name it."""
    name = getattr(record, "flow_name", None)
    return name in COMMANDS or (name == "<unknown>" and FlowRunContext.get() is None)
