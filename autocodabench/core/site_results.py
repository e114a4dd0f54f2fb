"""What publish and pull report. These keys are a public format: add to them, never change them."""

from autocodabench.core.results import CompetitionResult, Record, Result, Scores, SolutionRun


class SiteRun(SolutionRun):
    """The scores of one solution on one task, here and on the site."""

    site_scores: Scores = {}
    submission_id: int | None = None


class SiteChange(Record):
    """One thing that the site has otherwise than the bundle."""

    what: str
    site: str
    bundle: str
    can_change: bool = True
    changed: bool = False

    def __str__(self) -> str:
        return f"{self.what}: {self.site} -> {self.bundle}"


class PublishResult(CompetitionResult):
    """The result of publish."""

    competition_id: int | None = None
    url: str | None = None
    public: bool = False
    preview: bool = False  # an update without --yes
    runs: list[SiteRun] = []
    changes: list[SiteChange] = []
    zip_path: str | None = None  # what was uploaded or compared
    replaced_dir: str | None = None


class PullResult(Result):
    """The result of pull."""

    competition_id: int | None = None
    url: str | None = None
    bundle_path: str | None = None
    submissions_dir: str | None = None
    manifest_path: str | None = None
    submissions: int = 0
    fetched: int = 0  # of them, by this run
