"""The entries of one phase with their marks, and the leaderboard that those make."""

from functools import cached_property

from autocodabench.codabench.bundle.competition import Competition
from autocodabench.core.files import hash_values
from autocodabench.core.rank_results import Identical, RankedEntry
from autocodabench.ranking.board import ByTask, Place, best_task, leaderboard
from autocodabench.ranking.certainty import Certainty
from autocodabench.ranking.entries import Entry
from autocodabench.ranking.identical import find_identical
from autocodabench.ranking.phases import Contest
from autocodabench.ranking.scoring import Mark

Marks = dict[Entry, dict[str, Mark]]  # by the index of the task. A skipped entry has none.


class Standings:
    """How all the entries of a phase fared."""

    def __init__(self, competition: Competition, contest: Contest, rule: str, marks: Marks) -> None:
        self.competition = competition
        self.contest = contest
        self.rule = rule
        self.marks = marks

    @cached_property
    def scores(self) -> dict[Entry, ByTask]:
        """Of the entries that got any."""
        passed = {
            entry: {task: mark.score.scores for task, mark in marks.items() if not mark.score.error}
            for entry, marks in self.marks.items()
        }
        return {entry: passed[entry] for entry in self.contest.entries if passed.get(entry)}

    @cached_property
    def board(self) -> dict[Entry, Place]:
        return leaderboard(self.competition, self.contest, self.rule, self.scores)

    def identical(self) -> list[Identical]:
        code = {entry: entry.contents.code for entry in self.contest.entries if self.contest.takes_code}
        predictions = {}
        for entry in self.scores:
            digests = {task: mark.score.predictions for task, mark in self.marks[entry].items()}
            predictions[entry] = hash_values(digests) if all(digests.values()) else ""
        return find_identical(code, predictions)

    def rows(self, certainty: Certainty, feedback_ranks: dict[str, int]) -> list[RankedEntry]:
        """The leaderboard, then the entries off it, then those without a score."""
        rows = []
        for entry in dict.fromkeys([*self.board, *self.scores, *self.contest.entries]):
            row = self._row(entry)
            row.interval = certainty.intervals.get(entry.name)
            row.tied_with_best = certainty.tied.get(entry.name)
            if row.rank:
                row.feedback_rank = feedback_ranks.get(entry.owner or entry.name)
            rows.append(row)
        return rows

    def _row(self, entry: Entry) -> RankedEntry:
        row = RankedEntry(name=entry.name, owner=entry.owner, status="skipped", error=entry.skipped)
        if marks := self.marks.get(entry):
            failed = {task: mark for task, mark in marks.items() if mark.score.error}
            task, shown = next(iter((failed or marks).items()))
            row.status = "pass" if entry in self.scores else "fail"
            row.error = f"Task {task}: {shown.score.error}" if failed and len(marks) > 1 else shown.score.error
            row.cached = all(mark.cached for mark in marks.values())
            row.logs_dir = str(shown.folder / "logs") if shown.folder else None
        row.task_scores = self.scores.get(entry, {})
        row.scores = best_task(self.competition, row.task_scores)
        if entry in self.board:
            row.rank, row.scores = self.board[entry]
        if entry.site:
            row.site_status = entry.site.status
            row.site_scores = best_task(self.competition, self.site_scores(entry))
            # The site ranks by all the tasks of a phase, which says nothing about a ranking by one of them.
            row.site_rank = self.contest.site_rank(entry) if self.contest.is_whole else None
        return row

    def site_scores(self, entry: Entry) -> ByTask:
        tasks = [str(task.index) for task in self.contest.tasks]
        return {task: scores for task in tasks if (scores := self.contest.site_scores(entry, task))}


def ranks_on_site(contest: Contest) -> dict[str, int]:
    """Each owner's best rank on the leaderboard that participants saw."""
    ranks: dict[str, int] = {}
    for entry in contest.entries:
        if entry.owner and (rank := contest.site_rank(entry)):
            ranks[entry.owner] = min(rank, ranks.get(entry.owner, rank))
    return ranks
