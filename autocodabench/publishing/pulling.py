"""Fetching a competition's bundle and submissions into a folder. What is there already is not fetched again."""

import logging
import shutil
from pathlib import Path
from typing import NamedTuple

from autocodabench.codabench.bundle.contents import open_bundle
from autocodabench.codabench.bundle.tree import BadArchive
from autocodabench.codabench.checks.reading import read_bundle
from autocodabench.codabench.pulled import SUBMISSIONS, Pulled, PulledEntry, PulledPhase
from autocodabench.codabench.site.client import Site
from autocodabench.codabench.site.faults import SiteFault, SiteRefused
from autocodabench.codabench.site.replies import SiteCompetition, Submission
from autocodabench.codabench.site.storage import ShowProgress
from autocodabench.core.files import replacing
from autocodabench.core.findings import finding, rejects_upload
from autocodabench.core.results import Finding
from autocodabench.core.text import listing, printable, shorten, slugify
from autocodabench.publishing.comparing import Comparison
from autocodabench.publishing.exporting import Export
from autocodabench.publishing.site_files import SiteFiles
from autocodabench.publishing.wanted import Wanted

log = logging.getLogger("autocodabench")
TaskIndexes = dict[int, str]  # for the id of each task on the site, its index in the pulled bundle


class PulledBundle(NamedTuple):
    """A bundle that holds what the site does now."""

    indexes: TaskIndexes
    findings: list[Finding]


class PulledEntries(NamedTuple):
    """The record of all submissions, and how many of their files this pull has fetched."""

    record: Pulled
    fetched: int
    findings: list[Finding]


def pull_bundle(site: Site, live: SiteCompetition, cache: Path, target: Path) -> PulledBundle:
    """The zip that was first uploaded, unless the competition has changed since."""
    files = SiteFiles(site, live, cache, may_export=True)
    first = _first_bundle(site, live, cache / "first.zip")
    comparison = Comparison(site, live, first, files) if first else None
    if comparison and _is_unchanged(comparison):
        with replacing(target) as partial:
            shutil.copyfile(cache / "first.zip", partial)
        return PulledBundle({task.id: str(index) for index, task in (comparison.pairs or {}).items()}, [])
    export = Export(site, live, files)
    export.write(target)
    message = "The competition is not as it was uploaded, so the bundle was made from what the site holds now."
    if export.left_out:
        message += f" The site does not give out {listing(export.left_out)}."
    indexes = {task.id: str(index) for index, task in enumerate(live.tasks)}
    return PulledBundle(indexes, [finding("bundle-remade", message, "Its files have other names.", target.name)])


def _first_bundle(site: Site, live: SiteCompetition, path: Path) -> Wanted | None:
    """None if there is none, as the competition was made in the editor, or if it is of no use here."""
    if not path.exists():
        link = site.archives(live.id).bundle
        if link is None:
            return None
        site.storage.download(link.url, path)
    try:
        files = open_bundle(path)
    except BadArchive:
        return None
    return None if any(map(rejects_upload, read_bundle(files).findings)) else Wanted(files)


def _is_unchanged(comparison: Comparison) -> bool:
    needs_the_site = any(task.on_platform for task in comparison.wanted.competition.tasks)
    return not (comparison.differences or comparison.notes or comparison.unread_parts or needs_the_site)


def pull_entries(
    site: Site, live: SiteCompetition, indexes: TaskIndexes, folder: Path, show: ShowProgress
) -> PulledEntries:
    listed = site.submissions(live.id)
    children: dict[int, list[Submission]] = {}
    for each in listed:
        if each.parent is not None:
            children.setdefault(each.parent, []).append(each)
    parents = [each for each in listed if each.parent is None and each.phase is not None]
    entries = [_entry(each, children.get(each.id, []), live, indexes) for each in parents]
    fetched = 0
    for done, entry in enumerate(entries, 1):
        target = folder / SUBMISSIONS / f"{entry.name}.zip"
        if not target.exists():
            fetched += _fetch(site, entry.id, target)
        if target.exists():
            entry.file = f"{SUBMISSIONS}/{target.name}"
        show(done / len(entries))
    parent_of = {each.id: each.parent or each.id for each in listed}
    record = Pulled(
        site=site.address,
        competition_id=live.id,
        title=live.title,
        submission_rule=str(live.leaderboards[0].value("submission_rule")) if live.leaderboards else "Add",
        phases=_phases(site, live, indexes, parent_of),
        entries=entries,
    )
    return PulledEntries(record, fetched, _missing(entries))


def _entry(parent: Submission, children: list[Submission], live: SiteCompetition, indexes: TaskIndexes) -> PulledEntry:
    assert parent.phase is not None
    runs = children or [parent]
    tasks = [task.id for phase in live.phases if phase.id == parent.phase for task in phase.tasks]
    scores = {}
    for run in runs:
        task = run.task if run.task is not None or len(tasks) != 1 else tasks[0]
        if task in indexes and run.scores:
            scores[indexes[task]] = run.by_column
    all_failed = bool(children) and all(run.status == "Failed" for run in runs)
    return PulledEntry(
        id=parent.id,
        name=f"{parent.id}-{slugify(parent.owner, 'user')}",
        owner=printable(parent.owner),
        phase=parent.phase,
        created=parent.created_when,
        status="Failed" if all_failed else parent.status,
        file_name=shorten(printable(parent.filename or ""), 255),
        scores=scores,
    )


def _fetch(site: Site, number: int, target: Path) -> bool:
    """False if the site no longer has the file, as after its owner has deleted it."""
    try:
        url = site.submission_files(number).get("submission")
        if url:
            site.storage.download(url, target)
    except SiteRefused:
        return False
    except SiteFault:
        submission = site.submission(number)
        if submission and not submission.value("is_soft_deleted"):
            raise
    return target.exists()


def _phases(site: Site, live: SiteCompetition, indexes: TaskIndexes, parent_of: dict[int, int]) -> list[PulledPhase]:
    return [
        PulledPhase(
            id=phase.id,
            name=phase.name,
            tasks=[indexes[task.id] for task in phase.tasks],
            leaderboard=list(dict.fromkeys(parent_of[row] for row in site.leaderboard(phase.id) if row in parent_of)),
        )
        for phase in live.phases
    ]


def _missing(entries: list[PulledEntry]) -> list[Finding]:
    names = [entry.name for entry in entries if entry.file is None]
    if not names:
        return []
    message = f"The site no longer has the files of {listing(names)}."
    return [finding("entry-missing", message, "Their scores are kept, and they cannot be run again.", SUBMISSIONS)]
