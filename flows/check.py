"""Check: the second half of build, for a bundle from anywhere."""

from autocodabench.audit.accepting import FailOn
from autocodabench.codabench.releases import CURRENT, Release
from autocodabench.core.results import BundleResult
from autocodabench.procedures.auditing import Audited, require_no_warnings
from autocodabench.procedures.check import CheckProgress, CheckRequest
from autocodabench.procedures.given_bundle import GivenBundle, choose_image
from autocodabench.procedures.passed_zips import remember_zip
from tasks.bundles import (
    copy_bundle,
    probe_scorers,
    require_valid,
    review_pages,
    try_to_prove,
    validate_bundle,
    zip_bundle,
)
from tasks.defining import flow_of
from tasks.models import assistant_for
from tasks.session import earlier_result, session

__all__ = ["check"]


@flow_of(CheckRequest)
def check(
    bundle: str,
    *,
    solution: str = "",
    task: str = "",
    repair: bool = False,
    model: str = "",
    quick: bool = False,
    fail_on: FailOn = "error",
    out: str = "",
    image: str = "",
    worker: Release = CURRENT,
    memory: str = "",
    network: bool = False,
    gpu: bool = False,
    force: bool = False,
) -> BundleResult:
    """Validate a copy of a bundle, run its solutions and notebooks in its image, audit it, and zip it.

    Args:
        bundle: The bundle's folder or zip. It is not changed.
        solution: A submission to run in place of the declared solutions.
        task: Run only the task with this index.
        repair: Mend outdated calls, path slips and missing libraries, in the copy.
        model: A model to review the pages, and with repair, to mend what the rules cannot.
        quick: Skip the scorer's probes and the review of the pages.
        fail_on: With "warning", one that is not accepted stops the zip.
        out: The run folder. Empty: runs/<name of the input>.
        image: A Docker image to use in place of the declared one.
        worker: Codabench's worker: 1.27 and later, or 1.25 and earlier.
        memory: The memory limit of each container, such as 8g. Empty: 4g.
        network: Let containers use the network.
        gpu: Wait for a free GPU, and give it to the containers.
        force: Run even if nothing has changed since the last run.
    """
    request = CheckRequest(
        bundle=bundle,
        solution=solution,
        task=task,
        repair=repair,
        model=model,
        quick=quick,
        fail_on=fail_on,
        out=out,
        image=image,
        worker=worker,
        memory=memory,
        network=network,
        gpu=gpu,
        force=force,
    )
    if earlier := earlier_result(request, BundleResult):
        return earlier
    done = CheckProgress(Audited(request))
    with session(request, done) as run:
        done.given = GivenBundle(bundle)
        require_valid(done.given, request)
        done.image = choose_image(run.sandbox, done.given, image)
        done.assistant = assistant_for(run, request)
        done.bench = copy_bundle(run, request, done.given, done.image, done.assistant)
        validate_bundle(done.bench)
        red = try_to_prove(done.bench)  # a red notebook does not keep the scorer from its audit
        if not request.is_quick:
            done.audited.audit = probe_scorers(done.bench)
        if red:
            raise red
        if not request.is_quick and done.assistant:
            done.audited.remarks = review_pages(done.bench, done.assistant)
        require_no_warnings(request, done.result(interrupted=False))
        done.zipped = zip_bundle(done.bench)
    remember_zip(run.result, made_from=request.audited)
    return run.result
