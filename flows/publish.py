"""Publish: from a proven zip to a competition that the site runs as we did."""

from autocodabench.codabench.releases import CURRENT, Release
from autocodabench.core.results import BundleResult, RunFailed
from autocodabench.core.site_results import PublishResult
from autocodabench.procedures.check import CheckRequest
from autocodabench.procedures.publish import proven_by, proven_earlier, require_possible
from autocodabench.procedures.publish_progress import PublishProgress
from autocodabench.procedures.publish_request import PublishRequest
from autocodabench.publishing.journal import testing_journal
from autocodabench.publishing.trials import still_owed
from flows.check import check
from tasks.defining import flow_of
from tasks.session import session
from tasks.sites import (
    choose_image,
    look_around,
    open_site,
    open_to_all,
    read_back,
    save_replaced,
    transfer_bar,
    try_solutions,
    update,
    upload,
)

__all__ = ["publish"]


@flow_of(PublishRequest)
def publish(
    bundle: str,
    *,
    site: str = "",
    competition: str = "",
    yes: bool = False,
    public: bool = False,
    delete_tests: bool = False,
    solution: str = "",
    out: str = "",
    image: str = "",
    worker: Release = CURRENT,
    memory: str = "",
    network: bool = False,
    gpu: bool = False,
    force: bool = False,
) -> PublishResult:
    """Put a proven zip on a Codabench site, or update a competition there, and compare the site's scores with ours.

    Args:
        bundle: The zip. One that has not passed build or check is checked first.
        site: The site's address. Its token comes from a Secret block or the environment.
        competition: The number of a competition to update. Empty: make one.
        yes: Make the update's changes. Without it they are only shown.
        public: Open the competition to everyone, once all agrees.
        delete_tests: Delete our test submissions afterwards.
        solution: A submission to test with, in place of the declared solutions.
        out: The run folder. Empty: runs/<name of the input>-publish.
        image: A Docker image to use in place of the declared one.
        worker: For the check. Codabench's worker: 1.27 and later, or 1.25 and earlier.
        memory: For the check. The memory limit of each container, such as 8g. Empty: 4g.
        network: For the check. Let containers use the network.
        gpu: For the check. Wait for a free GPU, and give it to the containers.
        force: Go on with a doubtful image, and open the competition even if something disagrees.
    """
    request = PublishRequest(
        bundle=bundle,
        site=site,
        competition=competition,
        yes=yes,
        public=public,
        delete_tests=delete_tests,
        solution=solution,
        out=out,
        image=image,
        worker=worker,
        memory=memory,
        network=network,
        gpu=gpu,
        force=force,
    )
    done = PublishProgress(request)
    with session(request, done) as run:
        remote = open_site(run, request)
        if request.number is not None:
            remote.competition(request.number)  # a wrong number is refused before a long check
        done.image = choose_image(run, request, remote)
        proven = proven_earlier(request, done.image.name)
        if proven is None:
            checked = _checked(request.checking(done.image.name))
            proven = proven_by(request, checked)
        done.proven = proven
        number = request.number
        if number is None:
            number = upload(run, remote, proven, transfer_bar("Uploading"))
        done.number = number

        with testing_journal(remote, number) as journal:
            done.now = now = read_back(run, request, remote, number, proven)
            if request.competition:
                done.before = now
                require_possible(now)
            if request.competition and yes and now.can_be_mended:
                done.replaced = save_replaced(run, remote, now)
                done.remarks += update(run, remote, now, journal)
                done.now = now = read_back(run, request, remote, number, proven)
            if request.calls_for_tests(now, journal.now):
                done.tested = try_solutions(run, request, remote, now, proven, journal)
            elif request.is_preview and journal.now.is_owed:
                done.tested = still_owed(is_to_change=now.affects_scores)
            if done.is_to_open:
                done.opened = open_to_all(remote, number)
            done.remarks += look_around(request, remote, now, done.opened or now.live)
        done.require_agreement()
    return run.result


def _checked(request: CheckRequest) -> BundleResult:
    try:
        result: BundleResult = check(**request.flow_parameters())
    except RunFailed as failed:
        assert isinstance(failed.result, BundleResult)
        return failed.result
    return result
