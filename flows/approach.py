"""Approach: one experiment, iterating against a hidden grader within a time budget."""

from autocodabench.core.experiment_results import ApproachResult
from autocodabench.experiments.approach import Approach
from autocodabench.procedures.experiment_requests import ApproachRequest
from autocodabench.procedures.experiments import ApproachProgress, choose_image, experimenter_for
from tasks.defining import flow_of
from tasks.experiments import compare_with_last_batch, iterate, offered_gpus, preflight, prepare_workspace, rank
from tasks.models import assistant_for
from tasks.session import earlier_result, session
from tasks.watching import watching

__all__ = ["approach"]


@flow_of(ApproachRequest)
def approach(
    problem: str,
    hypothesis: str,
    time_limit: str = "10m",
    *,
    id: str = "",
    solver: str = "",
    agent: str = "",
    model: str = "",
    max_iterations: int = 0,
    target: str | float = "",
    data: str = "",
    out: str = "",
    image: str = "",
    memory: str = "",
    network: bool = False,
    gpu: bool = False,
    force: bool = False,
) -> ApproachResult:
    """Try one hypothesis on a problem: commit, run and submit, until the time or the iterations are spent.

    Args:
        problem: The problem's folder, with its hidden evaluator.
        hypothesis: A file that says what to try.
        time_limit: The time budget, such as 10m or 1 hour 30 minutes.
        id: The approach's id. Empty: made from the hypothesis's file name.
        solver: Your own experimenter: a Python file, or a folder with main.py.
        agent: A coding agent as experimenter: a shell command, which gets the brief on its standard input.
        model: A model that experiments where there is no solver, such as anthropic:claude-sonnet-5-5.
        max_iterations: End an approach after this many iterations. 0: only time ends it.
        target: End the run at this score, or with 'met' when the evaluator says that its target is met.
        data: A folder that experimenter and grader both see, read-only, at /data.
        out: The run folder. The same one again resumes the run. Empty: runs/<name of the problem>.
        image: The Docker image. Empty: ours.
        memory: The memory limit of each container, such as 8g. Empty: 4g.
        network: Let containers use the network.
        gpu: Offer this host's GPUs through gpu_run and gpu_session.
        force: Start afresh, and keep the earlier run as a revision.
    """
    request = ApproachRequest(
        problem=problem,
        hypothesis=hypothesis,
        time_limit=time_limit,
        id=id,
        solver=solver,
        agent=agent,
        model=model,
        max_iterations=max_iterations,
        target=str(target),
        data=data,
        out=out,
        image=image,
        memory=memory,
        network=network,
        gpu=gpu,
        force=force,
    )
    if earlier := earlier_result(request, ApproachResult):
        return earlier
    done = ApproachProgress()
    with session(request, done) as run, watching(run, request, done):
        done.gpus = offered_gpus(run, request)
        done.assistant = assistant_for(run, request)
        done.image = choose_image(run, request)
        done.setup = setup = prepare_workspace(run, request, done.image, done.gpus, one_approach=True)
        done.preflight = preflight(setup)
        (idea,) = request.ideas
        experimenter = experimenter_for(idea, request, done.assistant)
        done.approaches = [Approach(setup, done.ranking, id or idea.id_in(1), 1, idea, experimenter)]
        iterate(done.approaches[0])
        done.ranking = rank(setup, done.ranking, done.approaches)
        done.ranking.require_result()
        done.comparison = compare_with_last_batch(setup)
    return run.result
