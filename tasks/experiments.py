"""The steps of approach and search."""

from contextlib import suppress
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.futures import wait

from autocodabench.experiments.approach import SAME_FAILURES, Approach, Solver
from autocodabench.experiments.lab import Lab
from autocodabench.experiments.problem import Hypothesis
from autocodabench.experiments.requests import ExperimentRequest, SearchRequest
from autocodabench.job import Job
from autocodabench.settings import settings
from tasks.artifacts import progress_bar
from tasks.gpus import PrefectGpus
from tasks.retrying import Red, step, worth_retrying


@step
def prepare_workspace(job: Job[Any], request: ExperimentRequest) -> Lab:
    return Lab(job, request, PrefectGpus(job.sandbox) if request.gpu or settings().gpus else None)


def new_approach(lab: Lab, id: str, round: int, hypothesis: Hypothesis) -> Approach:
    return Approach(lab, id, round, hypothesis, Solver())


@task(cache_policy=NO_CACHE, persist_result=False, retries=SAME_FAILURES - 1, retry_condition_fn=worth_retrying)
def iteration(approach: Approach) -> None:
    if error := approach.attempt():
        raise Red(error, worth_retrying=not approach.why_ended)


@step
def iterate(approach: Approach) -> None:
    show_progress = progress_bar(f"{approach.id}: time used")
    with approach.running(approach.lab.earlier, approach.lab.round_state):
        while not approach.why_ended:
            with suppress(Red):  # it is logged, and the next iteration goes on
                iteration.with_options(task_run_name=f"{approach.id} iteration {approach.budget.state.iterations + 1}")(
                    approach
                )
            approach.finish_iteration()
            show_progress(1 - approach.budget.left / approach.budget.total)
    show_progress(1)


@step
def propose(lab: Lab, request: SearchRequest, round: int) -> list[Approach]:
    hypotheses = request.written_for(round)
    lab.announce(round, hypotheses)
    return [new_approach(lab, each.id_in(round), round, each) for each in hypotheses]


def side_by_side(approaches: list[Approach]) -> None:
    futures = [iterate.with_options(task_run_name=each.id).submit(each) for each in approaches]
    wait(futures)
    for future in futures:
        future.result()


@step
def rank(lab: Lab, approaches: list[Approach]) -> None:
    lab.rank(approaches[0].round, [(each.standing(), each.hypothesis, each.ledger.best) for each in approaches])
    lab.job.result.findings += [found for each in approaches for found in each.findings]
