"""Score: one submission, run as the platform's worker would run it."""

from autocodabench.codabench.releases import CURRENT, Release
from autocodabench.core.results import ScoreResult
from autocodabench.procedures.chosen_task import ChosenTask
from autocodabench.procedures.given_bundle import GivenBundle, choose_image
from autocodabench.procedures.score import ScoreProgress, ScoreRequest, worker_for
from tasks.defining import flow_of
from tasks.session import earlier_result, session
from tasks.submissions import require_scores, run_submission

__all__ = ["score"]


@flow_of(ScoreRequest)
def score(
    bundle: str,
    submission: str,
    *,
    task: str = "",
    extra_env: dict[str, str] | None = None,
    out: str = "",
    image: str = "",
    worker: Release = CURRENT,
    memory: str = "",
    network: bool = False,
    gpu: bool = False,
    force: bool = False,
) -> ScoreResult:
    """Run a submission, unchanged, through a bundle's ingestion and scoring programs.

    Args:
        bundle: The bundle's folder or zip.
        submission: The submission's folder or zip.
        task: The index of the task. Empty: the first.
        extra_env: Variables to set in the containers.
        out: The run folder. Empty: runs/<name of the input>.
        image: A Docker image to use in place of the declared one.
        worker: Codabench's worker: 1.27 and later, or 1.25 and earlier.
        memory: The memory limit of each container, such as 8g. Empty: 4g.
        network: Let containers use the network.
        gpu: Wait for a free GPU, and give it to the containers.
        force: Run even if nothing has changed since the last run.
    """
    request = ScoreRequest(
        bundle=bundle,
        submission=submission,
        task=task,
        extra_env=extra_env or {},
        out=out,
        image=image,
        worker=worker,
        memory=memory,
        network=network,
        gpu=gpu,
        force=force,
    )
    if earlier := earlier_result(request, ScoreResult):
        return earlier
    done = ScoreProgress()
    with session(request, done) as run:
        given = GivenBundle(request.bundle)
        done.chosen = ChosenTask(given, task)
        valid_task = done.chosen.require_valid()
        done.image = choose_image(run.sandbox, given, image)
        platform = worker_for(run, request, given, done.image)
        done.submitted = run_submission(run, request, platform, valid_task)
        require_scores(done.submitted)
    return run.result
