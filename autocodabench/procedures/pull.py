"""Pull: a competition's bundle, submissions and scores, in a folder that rank, batch and reformat read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from autocodabench.codabench.pulled import BUNDLE, MANIFEST, RECORD, SUBMISSIONS
from autocodabench.codabench.site.address import competition_address, competition_number, site_address
from autocodabench.codabench.site.client import Site
from autocodabench.codabench.site.replies import SiteCompetition
from autocodabench.codabench.site.storage import ShowProgress
from autocodabench.core.errors import InputError
from autocodabench.core.files import hash_values, write_atomically, write_json
from autocodabench.core.findings import finding
from autocodabench.core.results import Finding
from autocodabench.core.site_results import PullResult
from autocodabench.core.text import printable
from autocodabench.procedures.options import Argument, Option
from autocodabench.procedures.recording import Run
from autocodabench.procedures.site_request import SiteRequest
from autocodabench.publishing import pulling
from autocodabench.publishing.manifest import manifest_of

SITE_FILES = "site_files"  # the programs and data, as they were fetched
PullRun = Run[PullResult]


class PullRequest(SiteRequest):
    """The arguments of pull."""

    command = "pull"
    result_type = PullResult
    paths = ()
    places = (RECORD, BUNDLE, SUBMISSIONS, MANIFEST, SITE_FILES)

    competition: Annotated[str, Argument("The competition's number, or the address of its page.")]
    out: Annotated[str, Option("The folder.  [default: runs/competition-<number>]", "DIR", changes_result=False)] = ""
    force: Annotated[bool, Option("Fetch everything again.", changes_result=False)] = False

    @classmethod
    def title(cls, arguments: Mapping[str, Any]) -> str:
        return f"competition {str(arguments.get('competition')).partition('?')[0].rstrip('/').rpartition('/')[2]}"

    @property
    def address(self) -> str:
        """The token goes only to a site that --site names."""
        if not self.site and "/competitions/" in self.competition:
            raise InputError(f"No site is named. Add --site {site_address(self.competition.partition('?')[0])}")
        return super().address

    @property
    def number(self) -> int:
        return competition_number(self.competition, self.address)

    @property
    def name(self) -> str:
        return f"competition-{self.number}"

    @property
    def identities(self) -> tuple[str, ...]:
        return (hash_values(self.command, self.address, self.number),)

    def check(self) -> None:
        _ = self.number


def fetch_bundle(run: PullRun, site: Site, live: SiteCompetition) -> pulling.PulledBundle:
    return pulling.pull_bundle(site, live, run.folder.claim(SITE_FILES), run.folder.claim(BUNDLE))


def fetch_submissions(
    run: PullRun, site: Site, live: SiteCompetition, bundle: pulling.PulledBundle, show: ShowProgress
) -> pulling.PulledEntries:
    run.folder.claim(SUBMISSIONS).mkdir(exist_ok=True)
    entries = pulling.pull_entries(site, live, bundle.indexes, run.folder.path, show)
    write_json(run.folder.claim(RECORD), entries.record.model_dump())
    return entries


def write_manifest(run: PullRun, live: SiteCompetition, entries: pulling.PulledEntries) -> list[Finding]:
    ownership = run.folder.ownership
    if MANIFEST in ownership and (run.folder.path / MANIFEST).exists() and ownership.edits(MANIFEST):
        message = "It was edited, so it is left as it is, without any new submissions."
        return [finding("manifest-kept", message, "Rename it, and pull again.", MANIFEST)]
    if manifest := manifest_of(entries.record, live.primary_column):
        write_atomically(run.folder.claim(MANIFEST), manifest)
    return []


@dataclass
class PullProgress:
    """What the steps of pull have returned so far."""

    request: PullRequest
    live: SiteCompetition | None = None
    bundle: pulling.PulledBundle | None = None
    entries: pulling.PulledEntries | None = None
    remarks: list[Finding] = field(default_factory=list)

    def result(self, *, interrupted: bool) -> PullResult:
        number, folder = self.request.number, Path(self.request.folder)
        result = PullResult(competition_id=number, url=competition_address(self.request.address, number))
        if self.live:
            result.name = printable(self.live.title)
        if self.bundle:
            result.bundle_path = str(folder / BUNDLE)
            result.findings += self.bundle.findings
        if self.entries:
            result.submissions_dir = str(folder / SUBMISSIONS)
            result.manifest_path = str(folder / MANIFEST) if (folder / MANIFEST).exists() else None
            result.submissions = len(self.entries.record.entries)
            result.fetched = self.entries.fetched
            result.findings += self.entries.findings
        result.findings += self.remarks
        return result
