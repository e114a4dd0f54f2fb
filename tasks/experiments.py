"""The steps of approach and search, as tasks."""

from contextlib import suppress

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.futures import wait

from autocodabench.core.experiment_results import Comparison, ExperimentResult
from autocodabench.core.settings import settings
from autocodabench.experiments.approach import Approach
from autocodabench.experiments.failures import SAME_FAILURES
from autocodabench.experiments.gpus import GpuPool, require_gpus
from autocodabench.experiments.preflight import preflight as try_evaluator
from autocodabench.experiments.setup import Setup
from autocodabench.procedures import experiments
from autocodabench.procedures.experiment_requests import ExperimentRequest
from autocodabench.procedures.recording import Run
from tasks.artifacts import progress_bar
from tasks.assigning import assignment
from tasks.gpus import PrefectGpus
from tasks.retrying import AttemptFailed, step, worth_retrying
from tasks.watching import repeating

prepare_workspace = step(experiments.prepare_workspace)
preflight = step(try_evaluator)
propose = step(experiments.propose)
rank = step(experiments.rank)
_compare_with = step(experiments.compare_with)


def compare_with_last_batch(setup: Setup) -> Comparison | None:
    last_score = assignment().last_score
    return None if last_score is None else _compare_with(setup, last_score)


def offered_gpus(run: Run[ExperimentResult], request: ExperimentRequest) -> GpuPool | None:
    """An experimenter takes its GPUs itself, through gpu_run or gpu_session."""
    if not request.gpu and not settings().gpus:
        return None
    pool = PrefectGpus(run.sandbox)
    if request.gpu:
        require_gpus(pool)
    return pool


@task(cache_policy=NO_CACHE, persist_result=False, retries=SAME_FAILURES - 1, retry_condition_fn=worth_retrying)
def iteration(approach: Approach) -> None:
    if error := approach.iterate():
        raise AttemptFailed(error, worth_retrying=not approach.why_ended)


@step
def iterate(approach: Approach) -> None:
    show_progress = progress_bar(f"{approach.id}: time used")
    with approach.running(), repeating(lambda: show_progress(approach.budget.used / approach.budget.total)):
        while not approach.why_ended:
            name = f"{approach.id} iteration {approach.budget.state.iterations + 1}"
            with suppress(AttemptFailed):  # it is logged, and the next iteration goes on
                iteration.with_options(task_run_name=name)(approach)
    show_progress(1)


def iterate_side_by_side(approaches: list[Approach]) -> None:
    futures = [iterate.with_options(task_run_name=each.id).submit(each) for each in approaches]
    wait(futures)
    for future in futures:
        future.result()
