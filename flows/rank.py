"""Rank: every submission in a folder, scored and ordered as the site would, with how sure that order is."""

from autocodabench.codabench.releases import CURRENT, Release
from autocodabench.core.rank_results import RankResult
from autocodabench.procedures.given_bundle import choose_image
from autocodabench.procedures.rank import (
    ChosenPhase,
    RankProgress,
    Scoring,
    measure_certainty,
    rank_in_feedback,
    score_entries,
    write_plot,
    write_table,
)
from autocodabench.procedures.rank_request import RankRequest
from tasks.defining import flow_of
from tasks.rankings import entry_runner, require_a_score
from tasks.session import earlier_result, session

__all__ = ["rank"]


@flow_of(RankRequest)
def rank(
    bundle: str,
    submissions: str,
    *,
    phase: str = "",
    task: str = "",
    concurrency: int = 0,
    out: str = "",
    image: str = "",
    worker: Release = CURRENT,
    memory: str = "",
    network: bool = False,
    gpu: bool = False,
    force: bool = False,
) -> RankResult:
    """Score every submission in a folder, rank them as the site would, and say who is tied with the best.

    Args:
        bundle: The bundle's folder or zip.
        submissions: A folder with a folder or zip for each entry, or one that pull wrote.
        phase: The phase's name or index. Empty: the last with entries.
        task: The index of one task to rank by. Empty: all of the phase.
        concurrency: How many entries run at once. 0: two, or one on a GPU.
        out: The run folder. Empty: runs/<name of the submissions>-ranking.
        image: A Docker image to use in place of the declared one.
        worker: Codabench's worker: 1.27 and later, or 1.25 and earlier.
        memory: The memory limit of each container, such as 8g. Empty: 4g.
        network: Let containers use the network.
        gpu: Wait for a free GPU, and give it to the containers.
        force: Score every entry again, changed or not.
    """
    request = RankRequest(
        bundle=bundle,
        submissions=submissions,
        phase=phase,
        task=task,
        concurrency=concurrency,
        out=out,
        image=image,
        worker=worker,
        memory=memory,
        network=network,
        gpu=gpu,
        force=force,
    )
    if earlier := earlier_result(request, RankResult):
        return earlier
    done = RankProgress()
    with session(request, done) as run:
        done.chosen = ChosenPhase(request)
        done.image = choose_image(run.sandbox, done.chosen.given, image)
        scoring = Scoring(run, done.chosen, done.image, entry_runner(run.stop, request.at_once))
        done.standings = score_entries(scoring, done.chosen.contest)
        done.certainty = measure_certainty(scoring, done.standings)
        done.feedback_ranks = rank_in_feedback(scoring)
        ranked = done.result(interrupted=False)
        done.table_path = write_table(run, ranked)
        done.plot_path = write_plot(run, ranked)
        require_a_score(done.standings)
    return run.result
