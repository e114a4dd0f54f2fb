"""Batch: many experiments from one manifest, rerunning only what has changed."""

from autocodabench.batch.request import BatchProgress, BatchRequest
from autocodabench.codabench.releases import CURRENT, Release
from autocodabench.commands import IN_MANIFESTS
from autocodabench.core.batch_results import BatchResult
from autocodabench.core.results import Result
from autocodabench.procedures.request import Request
from flows import flow_named
from tasks.alerts import alert_if_it_cannot_run
from tasks.batches import find_unchanged, pull_images, report_changes, require_all_passed, run_changed
from tasks.defining import flow_of
from tasks.pool import Pool
from tasks.session import session

__all__ = ["batch"]
# Imported now: after `autocodabench.api` has loaded this module, the name `flows` may be the user's again.
_FLOWS = {name: flow_named(name) for name in IN_MANIFESTS}


@flow_of(BatchRequest)
def batch(
    manifest: str,
    *,
    force: bool = False,
    max_age: str = "",
    pull: bool = False,
    concurrency: int = 0,
    distribute: bool = False,
    model: str = "",
    out: str = "",
    image: str = "",
    worker: Release = CURRENT,
    memory: str = "",
    network: bool = False,
) -> BatchResult:
    """Run a manifest's experiments, each as a flow run of its own, and report what changed since the last batch.

    Args:
        manifest: The manifest's file.
        force: Rerun every experiment, changed or not.
        max_age: Also rerun results older than this, such as 7d.
        pull: Pull the images again first, in case a tag has moved.
        concurrency: How many run at once. 0: two here, or 32 in the pool.
        distribute: Send the experiments to the work pool.
        model: The model of experiments that name none.
        out: The batch's folder. Empty: runs/<name of the manifest>.
        image: The image of experiments that name none. Empty: the declared one.
        worker: Codabench's worker: 1.27 and later, or 1.25 and earlier.
        memory: The memory limit of experiments that name none. Empty: 4g.
        network: Let containers use the network.
    """
    request = BatchRequest(
        manifest=manifest,
        force=force,
        max_age=max_age,
        pull=pull,
        concurrency=concurrency,
        distribute=distribute,
        model=model,
        out=out,
        image=image,
        worker=worker,
        memory=memory,
        network=network,
    )
    done = BatchProgress(request)
    with alert_if_it_cannot_run(request), session(request, done) as run:
        if pull:
            done.findings = pull_images(request)
        sorted_out = find_unchanged(run, request)
        runner = Pool(run.stop).run if distribute else _run_here
        run_changed(run, done, sorted_out, runner)
        done.changes = report_changes(run, request, done.rows)
        require_all_passed(done.rows)
    return run.result


def _run_here(request: Request) -> Result:
    result: Result = _FLOWS[request.command](**request.flow_parameters())
    return result
