"""Reformat: port a stranger's submission without changing what it computes, and score it."""

from autocodabench.codabench.releases import CURRENT, Release
from autocodabench.core.results import ReformatResult
from autocodabench.procedures.chosen_task import ChosenTask
from autocodabench.procedures.given_bundle import GivenBundle, choose_image
from autocodabench.procedures.reformat import ReformatProgress, ReformatRequest, learn_age
from autocodabench.procedures.repairers import submission_repairers
from autocodabench.procedures.score import worker_for
from autocodabench.proof.adapter import Adapter
from autocodabench.proof.blind_copy import blind_copy
from tasks.defining import flow_of
from tasks.models import assistant_for
from tasks.session import earlier_result, session
from tasks.submissions import adapt, learn_interface, probe_image, require_verified

__all__ = ["reformat"]


@flow_of(ReformatRequest)
def reformat(
    bundle_dir: str,
    submission_dir: str,
    env_name: str = "",
    out_dir: str = "",
    *,
    task: str = "",
    extra_env: dict[str, str] | None = None,
    model: str = "",
    strict: bool = False,
    image: str = "",
    worker: Release = CURRENT,
    memory: str = "",
    network: bool = False,
    gpu: bool = False,
    force: bool = False,
) -> ReformatResult:
    """Adapt a submission to a bundle's interface and libraries, attempt by attempt, and score it.

    Args:
        bundle_dir: The bundle's folder or zip. It is not changed.
        submission_dir: The submission's folder or zip. It is not changed.
        env_name: Ignored: everything runs in the bundle's Docker image.
        task: The index of the task. Empty: the first.
        extra_env: Variables to set in the containers, such as OMP_NUM_THREADS.
        model: A model for what the rules cannot port, such as anthropic:claude-sonnet-5-5.
        strict: Fail a port that is unverified.
        out_dir: The run folder. Empty: runs/<name of the input>.
        image: A Docker image to use in place of the declared one.
        worker: Codabench's worker: 1.27 and later, or 1.25 and earlier.
        memory: The memory limit of each container, such as 8g. Empty: 4g.
        network: Let containers use the network.
        gpu: Wait for a free GPU, and give it to the containers.
        force: Run even if nothing has changed since the last run.
    """
    request = ReformatRequest(
        bundle=bundle_dir,
        submission=submission_dir,
        env_name=env_name,
        task=task,
        extra_env=extra_env or {},
        model=model,
        strict=strict,
        out=out_dir,
        image=image,
        worker=worker,
        memory=memory,
        network=network,
        gpu=gpu,
        force=force,
    )
    if earlier := earlier_result(request, ReformatResult):
        return earlier
    done = ReformatProgress()
    with session(request, done) as run:
        done.assistant = assistant_for(run, request)
        given = GivenBundle(request.bundle)
        done.chosen = ChosenTask(given, task)
        valid_task = done.chosen.require_valid()
        done.image = choose_image(run.sandbox, given, image)
        platform = worker_for(run, request, given, done.image)
        probe = probe_image(run, done.image)
        interface = learn_interface(platform, valid_task)
        done.code = blind_copy(request.open_submission(), platform)
        done.old_code = learn_age(done.code, interface, probe, done.image)
        repairers = submission_repairers(probe, interface, done.old_code, done.assistant)
        done.adapter = Adapter(
            run.folder, platform, done.image.name, valid_task, interface, done.code.path, done.old_code, repairers
        )
        adapt(done.adapter)
        if strict:
            require_verified(done.adapter)
    return run.result
