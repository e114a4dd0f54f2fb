"""Pull: a competition's bundle, submissions and scores, into a folder."""

from autocodabench.core.site_results import PullResult
from autocodabench.procedures.pull import PullProgress, PullRequest, write_manifest
from tasks.defining import flow_of
from tasks.session import session
from tasks.sites import fetch_bundle, fetch_submissions, open_site, transfer_bar

__all__ = ["pull"]


@flow_of(PullRequest)
def pull(competition: str, *, site: str = "", out: str = "", force: bool = False) -> PullResult:
    """Fetch a competition's bundle, its submissions and their scores. A second pull fetches only what is new.

    Args:
        competition: The competition's number, or the address of its page.
        site: The site's address. Its token comes from a Secret block or the environment.
        out: The folder. Empty: runs/competition-<number>.
        force: Fetch everything again.
    """
    request = PullRequest(competition=competition, site=site, out=out, force=force)
    done = PullProgress(request)
    with session(request, done) as run:
        remote = open_site(run, request)
        done.live = remote.competition(request.number)
        done.bundle = fetch_bundle(run, remote, done.live)
        done.entries = fetch_submissions(run, remote, done.live, done.bundle, transfer_bar("Submissions"))
        done.remarks = write_manifest(run, done.live, done.entries)
    return run.result
