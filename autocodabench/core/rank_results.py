"""What rank reports. These keys are a public format: add to them, never change them."""

from typing import Literal

from autocodabench.core.results import CompetitionResult, Record, Scores


class RankedEntry(Record):
    """One submission: its scores, its place and how sure that is. Only those on the leaderboard have a rank."""

    name: str
    owner: str | None = None  # known only of a pulled entry, like all that begins with `site`
    status: Literal["pass", "fail", "skipped"]
    rank: int | None = None
    scores: Scores = {}  # of several tasks, those of the one that gives it its place
    task_scores: dict[str, Scores] = {}  # by the index of the task
    interval: tuple[float, float] | None = None  # 95%, of the primary score
    tied_with_best: bool | None = None  # None where that could not be tested
    feedback_rank: int | None = None  # in the phase before
    site_status: str | None = None
    site_rank: int | None = None
    site_scores: Scores = {}
    error: str | None = None
    cached: bool = False
    logs_dir: str | None = None


class Identical(Record):
    """Entries that have the same code, or the same predictions."""

    what: Literal["code", "predictions"]
    names: list[str]


class RankResult(CompetitionResult):
    """The result of rank."""

    phase: str | None = None
    tasks: list[str] = []
    feedback_phase: str | None = None
    site: str | None = None
    submission_rule: str | None = None
    ranking: list[RankedEntry] = []  # the leaderboard in its order, then the rest
    interval_method: str | None = None
    identical: list[Identical] = []
    table_path: str | None = None
    plot_path: str | None = None

    @property
    def board(self) -> list[RankedEntry]:
        return [entry for entry in self.ranking if entry.rank is not None]
