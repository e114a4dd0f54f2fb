"""Search: rounds of approaches side by side, ranked by the problem's own is_better."""

from typing import Any, cast

from prefect.task_runners import ThreadPoolTaskRunner

from autocodabench.core.experiment_results import ExperimentResult
from autocodabench.procedures.experiment_requests import MAX_SIDE_BY_SIDE, SearchRequest
from autocodabench.procedures.experiments import SearchProgress, choose_image, is_worth_another_round
from tasks.defining import flow_of
from tasks.experiments import (
    compare_with_last_batch,
    iterate_side_by_side,
    offered_gpus,
    preflight,
    prepare_workspace,
    propose,
    rank,
)
from tasks.models import assistant_for
from tasks.session import earlier_result, session
from tasks.watching import watching

__all__ = ["search"]


@flow_of(SearchRequest, task_runner=cast(Any, ThreadPoolTaskRunner(MAX_SIDE_BY_SIDE)))
def search(
    problem: str,
    hypotheses: str = "",
    time_limit: str = "10m",
    *,
    rounds: int = 0,
    approaches: int = 0,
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
) -> ExperimentResult:
    """Run several hypotheses side by side, round after round. Each round can read the earlier ones.

    Args:
        problem: The problem's folder, with its hidden evaluator.
        hypotheses: A folder with one .md file for each hypothesis.
        time_limit: The time budget of each round, such as 10m.
        rounds: How many rounds. 0: as many as the hypotheses need.
        approaches: How many approaches in each round. 0: all the hypotheses, up to five.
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
    request = SearchRequest(
        problem=problem,
        hypotheses=hypotheses,
        time_limit=time_limit,
        rounds=rounds,
        approaches=approaches,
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
    if earlier := earlier_result(request, ExperimentResult):
        return earlier
    done = SearchProgress()
    with session(request, done) as run, watching(run, request, done):
        done.gpus = offered_gpus(run, request)
        done.assistant = assistant_for(run, request)
        done.image = choose_image(run, request)
        done.setup = setup = prepare_workspace(run, request, done.image, done.gpus, one_approach=False)
        done.preflight = preflight(setup)
        for round in range(1, request.round_count + 1):
            done.approaches = propose(setup, request, round, done.ranking, done.assistant)
            if not done.approaches:
                break
            iterate_side_by_side(done.approaches)
            done.ranking = rank(setup, done.ranking, done.approaches)
            if not is_worth_another_round(setup, done.approaches, done.assistant):
                break
        done.ranking.require_result()
        done.comparison = compare_with_last_batch(setup)
    return run.result
