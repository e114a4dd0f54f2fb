"""Publish: the steps from a proven zip to a competition that the site runs as we did."""

import logging
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from autocodabench.codabench.bundle.contents import open_bundle
from autocodabench.codabench.bundle.loose import open_input
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.codabench.site.address import competition_address
from autocodabench.codabench.site.client import Site
from autocodabench.codabench.site.faults import GOES_ON, SiteFault
from autocodabench.codabench.site.replies import SiteCompetition
from autocodabench.codabench.site.storage import ShowProgress
from autocodabench.core.errors import InputError
from autocodabench.core.results import BundleResult, Failure, Finding, errors_in, first_error
from autocodabench.core.runs.places import REPLACED
from autocodabench.core.runs.records import REPORT
from autocodabench.core.site_results import PublishResult
from autocodabench.core.text import listing
from autocodabench.procedures.given_bundle import GivenBundle
from autocodabench.procedures.inputs import path_of
from autocodabench.procedures.passed_zips import earlier_pass, unread_sentences
from autocodabench.procedures.publish_request import PublishRequest
from autocodabench.procedures.recording import Run
from autocodabench.publishing import images, leftovers, trials, updating
from autocodabench.publishing.comparing import Comparison
from autocodabench.publishing.creating import Creation
from autocodabench.publishing.exposure import look_as_anyone
from autocodabench.publishing.journal import Journal, Testing, upload_journal
from autocodabench.publishing.site_files import SiteFiles
from autocodabench.publishing.wanted import Wanted, as_stored

log = logging.getLogger("autocodabench")
PublishRun = Run[PublishResult]


class ChosenImage(NamedTuple):
    """The name under which the bundle goes to the site, and any doubt that its workers can pull that."""

    name: str
    findings: list[Finding]


class Proven:
    """The zip that goes to the site, with the run that it passed."""

    def __init__(self, request: PublishRequest, proof: BundleResult, archive: Path) -> None:
        self.proof = proof
        self.archive = archive
        self.wanted = Wanted(open_bundle(archive))
        self.unread = unread_sentences(path_of(request.bundle))
        self._given_solution = request.checking("").solution_path

    @property
    def warnings(self) -> list[Finding]:
        """Whether the image can be pulled is asked of its registry, which knows better than its name."""
        return [each for each in self.proof.findings if each.severity == "warning" and each.id != "image-local"]

    @property
    def has_unproven_task(self) -> bool:
        return any(each.id == "task-unproven" for each in self.warnings)

    def solution(self, name: str) -> Tree:
        return open_input(self._given_solution) if self._given_solution else self.wanted.files.part(name)


def choose_image(run: PublishRun, request: PublishRequest, site: Site) -> ChosenImage:
    given = GivenBundle(request.bundle)
    if errors_in(given.findings):
        raise Failure(f"The bundle is not valid. {first_error(given.findings)}", given.findings)
    if request.competition and given.competition.version == 1:
        raise InputError(f"{request.bundle} is in the old format, which cannot update a competition. Use version 2.")
    local = run.sandbox.images
    name = request.image or images.name_for_the_site(local, given.competition.image)
    has_own_workers = given.competition.has_queue  # they may have a login, or the image itself
    doubts = images.require_pullable(local, name, site.address, is_optional=request.force or has_own_workers)
    return ChosenImage(name, doubts)


def proven_earlier(request: PublishRequest, image: str) -> Proven | None:
    """A pass counts only if it ran all the declared solutions, in this image."""
    archive = path_of(request.bundle)
    proof = None if request.solution else earlier_pass(archive)
    if proof is None or proof.docker_image != image:
        return None
    proven = Proven(request, proof, archive)
    competition = proven.wanted.competition
    runnable = {task.index for task in competition.tasks if not task.on_platform}
    declared = {(each.path, task) for each in competition.solutions for task in each.tasks if task in runnable}
    return proven if declared == {(each.solution, each.task) for each in proof.runs} else None


def proven_by(request: PublishRequest, check: BundleResult) -> Proven:
    if check.status != "pass" or check.zip_path is None:
        where = Path(check.run_dir or "", REPORT)
        raise Failure(f"Nothing was uploaded, as the bundle fails its check. {check.error} See {where}", check.findings)
    return Proven(request, check, Path(check.zip_path))


def upload(run: PublishRun, site: Site, proven: Proven, show: ShowProgress) -> int:
    """The competition that this zip is, which is made unless the site has it."""
    title = as_stored(proven.wanted.competition.title)
    with upload_journal(site, str(proven.proof.zip_sha256)) as journal:
        number = Creation(site, journal, proven.archive, title, run.folder.scratch).competition(show)
    log.info("It is %s", competition_address(site.address, number))
    return number


def read_back(run: PublishRun, request: PublishRequest, site: Site, number: int, proven: Proven) -> Comparison:
    live = site.competition(number)
    files = SiteFiles(site, live, run.folder.scratch / "site", may_export=bool(request.competition))
    comparison = Comparison(site, live, proven.wanted, files)
    if request.competition and comparison.unread_parts:
        raise SiteFault(f"{site.address} does not give out {listing(comparison.unread_parts)}, so nothing is changed.")
    return comparison


def require_possible(comparison: Comparison) -> None:
    if any(each.blocks for each in comparison.differences):
        blocking = listing(each.change.what for each in comparison.differences if each.blocks)
        raise Failure(f"Nothing was changed. The site's API cannot change {blocking}, and the rest may depend on that.")


def save_replaced(run: PublishRun, site: Site, before: Comparison) -> Path:
    folder = run.folder.claim(REPLACED) / f"{before.live.id}-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
    updating.save_replaced(site, before, folder)
    log.info("What is replaced is saved in %s", folder)
    return folder


def update(run: PublishRun, site: Site, before: Comparison, journal: Journal[Testing]) -> list[Finding]:
    if before.affects_scores:
        journal.note(is_owed=True)  # first, so that a kill after the changes still leaves the tests to be made
    updating.apply_changes(site, before.differences, run.folder.scratch)
    return list(leftovers.stale_scores(site, before.live.id)) if before.affects_scores else []


def try_solutions(
    run: PublishRun, request: PublishRequest, site: Site, now: Comparison, proven: Proven, journal: Journal[Testing]
) -> trials.Tested:
    journal.note(is_owed=True)
    if request.delete_tests:
        trials.delete_tests(site, now.live.id)  # those of earlier runs, whose places this one may need
    solutions = {each.solution: proven.solution(each.solution) for each in proven.proof.runs}
    planned = trials.plan_trials(proven.proof.runs, solutions, now.pairs or {}, now.live)
    tested = trials.Tester(site, now.live, journal, run.folder.scratch).run(planned)
    journal.note(is_owed=bool(errors_in(tested.findings)))
    return tested


def open_to_all(site: Site, number: int) -> SiteCompetition:
    site.change_competition(number, {"published": True})
    live = site.competition(number)
    if not live.published:
        raise SiteFault(f"{site.address} did not make the competition public. {GOES_ON}")
    return live


def look_around(request: PublishRequest, site: Site, now: Comparison, live: SiteCompetition) -> list[Finding]:
    """All that the organiser should know of the competition as it is left."""
    if request.delete_tests and not request.is_preview:
        trials.delete_tests(site, live.id)
    found = list(trials.cost_of_tests(site, live))
    if request.competition:
        found += leftovers.left_as_they_are(now)
    else:
        found += leftovers.namesakes(site, live.id, live.title)
    if live.published:
        found += look_as_anyone(site, live)
    return found
