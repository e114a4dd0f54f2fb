"""Plan: from an idea to a plan and its spec, which build takes next."""

from autocodabench.core.results import PlanResult
from autocodabench.procedures.plan import PlanProgress, PlanRequest, ask_planner, look_at_data, save_plan
from tasks.defining import flow_of
from tasks.models import assistant_for
from tasks.retrying import step
from tasks.session import earlier_result, session

__all__ = ["plan"]


@flow_of(PlanRequest)
def plan(idea: str, *, data: str = "", model: str = "", out: str = "", force: bool = False) -> PlanResult:
    """Have a model turn an idea into a seven-section plan and its spec, with each decision marked given or inferred.

    Args:
        idea: The idea in your own words, or the path of a Markdown file or a PDF.
        data: Your table, or the folder that holds it.
        model: The model that plans, such as anthropic:claude-sonnet-5-5. Empty: AUTOCODABENCH_MODEL.
        out: The run folder. Empty: runs/<name of the input>.
        force: Run even if nothing has changed since the last run.
    """
    request = PlanRequest(idea=idea, data=data, model=model, out=out, force=force)
    if earlier := earlier_result(request, PlanResult):
        return earlier
    done = PlanProgress(request)
    with session(request, done) as run:
        done.assistant = assistant_for(run, request)
        profiles = step(look_at_data)(request)
        done.planned = step(ask_planner)(request, profiles, done.assistant)
        done.written = step(save_plan)(run, request, done.planned)
    return run.result
