"""Rank: every submission in a folder, scored and ordered as the site would, with how sure that order is."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from autocodabench.codabench.worker import Worker
from autocodabench.core.files import remove, write_atomically
from autocodabench.core.rank_results import RankResult
from autocodabench.core.results import Failure, first_error
from autocodabench.core.runs.places import SCORED_ENTRIES
from autocodabench.procedures.chosen_task import ChosenTask
from autocodabench.procedures.describing import describe_tools, image_change
from autocodabench.procedures.given_bundle import GivenBundle
from autocodabench.procedures.rank_request import PLOT, TABLE, RankRequest
from autocodabench.procedures.recording import Run
from autocodabench.ranking import remarks
from autocodabench.ranking.certainty import Certainty, judge, why_no_halves
from autocodabench.ranking.phases import Contest, choose_contests
from autocodabench.ranking.plot import ranking_plot
from autocodabench.ranking.scoring import Marker
from autocodabench.ranking.standings import Marks, Standings, ranks_on_site
from autocodabench.ranking.table import as_csv
from autocodabench.sandbox.protocol import Image

Jobs = dict[str, Callable[[], Any]]  # by a name to show
Runner = Callable[[str, Jobs], dict[str, Any]]  # does jobs of one kind side by side, and returns each one's answer


class ChosenPhase:
    """The phase that is ranked, and the one before it. A bundle that cannot score them is refused here."""

    def __init__(self, request: RankRequest) -> None:
        self.request = request
        self.given = GivenBundle(request.bundle)
        self.competition = self.given.competition
        if not self.competition.tasks or not self.competition.phases or not self.competition.primary:
            raise Failure(f"The bundle is not valid. {first_error(self.given.findings)}", self.given.findings)
        self.contest, self.before = choose_contests(self.competition, request.listed, request.phase, request.task)
        self.chosen_tasks = [ChosenTask(self.given, str(task.index)) for task in self.contest.tasks]
        for each in self.chosen_tasks:
            each.require_valid()
        pulled = request.listed.pulled
        self.rule = pulled.submission_rule if pulled else self.competition.submission_rule


class Scoring:
    """All that scoring the entries takes."""

    def __init__(self, run: Run[RankResult], chosen: ChosenPhase, image: Image, runner: Runner) -> None:
        self.chosen = chosen
        self.runner = runner
        given, request = chosen.given, chosen.request
        scratch = run.folder.scratch
        self._worker = Worker(run.sandbox, image.id, given.files, given.competition, scratch, release=request.worker)
        self._store = run.folder.claim(SCORED_ENTRIES)
        if request.force:
            remove(self._store)

    def markers(self, contest: Contest) -> dict[str, Marker]:
        request = self.chosen.request
        return {
            str(task.index): Marker(self._worker, contest.phase, task, self._store, request.conditions, request.at_once)
            for task in contest.tasks
        }


def score_entries(scoring: Scoring, contest: Contest) -> Standings:
    entries = [entry for entry in contest.entries if not entry.skipped]
    marks: Marks = {entry: {} for entry in entries}
    for task, marker in scoring.markers(contest).items():
        kept = {entry: marker.kept_mark(entry) for entry in entries}
        jobs: Jobs = {entry.name: partial(marker.mark, entry) for entry in entries if not kept[entry]}
        made = scoring.runner(f"Scoring on task {task}", jobs)
        for entry in entries:
            marks[entry][task] = kept[entry] or made[entry.name]
    return Standings(scoring.chosen.competition, contest, scoring.chosen.rule, marks)


def measure_certainty(scoring: Scoring, standings: Standings) -> Certainty:
    """Of the entries on the leaderboard."""
    board, primary = standings.board, standings.competition.primary
    if cause := why_no_halves(standings.competition, standings.contest):
        return Certainty(lacking={entry.name: cause for entry in board})
    assert primary, "A bundle without one was refused."
    ((task, marker),) = scoring.markers(standings.contest).items()
    kept = {entry.name: found for entry in board if (found := marker.kept_halves(entry))}
    waiting = [entry for entry in board if entry.name not in kept]
    jobs: Jobs = {entry.name: partial(marker.halves, entry, standings.marks[entry][task].score) for entry in waiting}
    halves = kept | scoring.runner("Resampling", jobs)
    return judge({entry.name: place.scores[primary.key] for entry, place in board.items()}, halves)


def rank_in_feedback(scoring: Scoring) -> dict[str, int]:
    """The ranks in the phase before: the site's by owner, or else ours by entry."""
    before = scoring.chosen.before
    if before is None:
        return {}
    if before.site:
        return ranks_on_site(before)
    return {entry.name: place.rank for entry, place in score_entries(scoring, before).board.items()}


@dataclass
class RankProgress:
    """What the steps of rank have returned so far."""

    chosen: ChosenPhase | None = None
    image: Image | None = None
    standings: Standings | None = None
    certainty: Certainty = field(default_factory=Certainty)
    feedback_ranks: dict[str, int] = field(default_factory=dict)
    table_path: str | None = None
    plot_path: str | None = None

    def result(self, *, interrupted: bool) -> RankResult:
        result = RankResult(table_path=self.table_path, plot_path=self.plot_path)
        if self.chosen:
            self._describe_phase(result, self.chosen)
        describe_tools(result, self.image)
        if self.standings and not interrupted:
            self._describe_entries(result, self.standings)
        return result

    def _describe_phase(self, result: RankResult, chosen: ChosenPhase) -> None:
        chosen.competition.describe_in(result)
        listed = chosen.request.listed
        result.phase = chosen.contest.phase.name
        result.tasks = [str(task.index) for task in chosen.contest.tasks]
        result.feedback_phase = chosen.before.phase.name if chosen.before and self.feedback_ranks else None
        result.site = listed.pulled.site if listed.pulled else None
        result.submission_rule = chosen.rule if listed.pulled else None
        result.findings += [found for task in chosen.chosen_tasks for found in task.warnings]
        result.findings += listed.strays
        if self.image:
            result.findings += image_change(chosen.competition, self.image)

    def _describe_entries(self, result: RankResult, standings: Standings) -> None:
        result.ranking = standings.rows(self.certainty, self.feedback_ranks)
        result.interval_method = self.certainty.method
        result.identical = standings.identical()
        result.findings += remarks.about_entries(standings, result.ranking)
        result.findings += remarks.about_identical(result.identical)
        result.findings += remarks.about_the_site(standings, result.ranking)
        result.findings += remarks.about_intervals(self.certainty)


def write_table(run: Run[RankResult], result: RankResult) -> str:
    path = run.folder.claim(TABLE)
    write_atomically(path, as_csv(result))
    return str(path)


def write_plot(run: Run[RankResult], result: RankResult) -> str | None:
    plot = ranking_plot(result)
    if plot is None:
        return None
    path = run.folder.claim(PLOT)
    write_atomically(path, plot)
    return str(path)


def require_a_score(standings: Standings) -> None:
    """Entries may fail. When all do, the bundle is the likelier cause."""
    if standings.scores:
        return
    first = standings.rows(Certainty(), {})[0]
    raise Failure(f"No entry got a score. {first.name}: {first.error}")
