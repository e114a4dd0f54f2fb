"""What an organiser must know beside the leaderboard, as findings."""

from collections import defaultdict
from collections.abc import Iterator

from autocodabench.codabench.scores import changed_scores
from autocodabench.core.findings import finding
from autocodabench.core.rank_results import Identical, RankedEntry
from autocodabench.core.results import Finding
from autocodabench.core.text import listing
from autocodabench.ranking.board import ByTask
from autocodabench.ranking.certainty import Certainty
from autocodabench.ranking.standings import Standings


def about_entries(standings: Standings, rows: list[RankedEntry]) -> Iterator[Finding]:
    for row in rows:
        if row.status == "skipped":
            yield finding("entry-skipped", row.error or "", "It is left out of the ranking.", row.name)
        elif row.error:
            fix = f"Its logs are in {row.logs_dir}." if row.logs_dir else "Mend or replace it, and run this again."
            yield finding("entry-failed", row.error, fix, row.name)
    for entry, marks in standings.marks.items():
        for mark in marks.values():
            yield from (each.model_copy(update={"file": entry.name}) for each in mark.score.findings)


def about_identical(groups: list[Identical]) -> Iterator[Finding]:
    fix = "They may all be the baseline, or one entrant under several names. Look at them."
    for group in groups:
        message = f"{listing(group.names)} have the same {group.what}."
        yield finding("entries-identical", message, fix, group.names[0])


def about_intervals(certainty: Certainty) -> Iterator[Finding]:
    by_cause = defaultdict(list)
    for name, cause in certainty.lacking.items():
        by_cause[cause].append(name)
    fix = "The scores and ranks hold, but it is not known which gaps are chance."
    for cause, names in by_cause.items():
        is_all = len(by_cause) == 1 and not certainty.intervals
        subject = "There are no intervals" if is_all else f"There is no interval for {listing(names, 5)}"
        yield finding("no-intervals", f"{subject}: {cause}.", fix, ".")


def about_the_site(standings: Standings, rows: list[RankedEntry]) -> Iterator[Finding]:
    fix = "Expect this if the scorer was changed. If not, look for unseeded code, or another image on the site."
    entries = {entry.name: entry for entry in standings.contest.entries}
    for row in rows if standings.contest.site else []:
        changes = _score_changes(row, standings.site_scores(entries[row.name]))
        if standings.contest.is_whole and row.rank != row.site_rank:
            changes.append(f"its rank is {row.rank or 'none'} here and {row.site_rank or 'none'} on the site")
        if changes:
            message = "; ".join(changes)
            yield finding("ranking-differs", f"{message[0].upper()}{message[1:]}.", fix, row.name)


def _score_changes(row: RankedEntry, site: ByTask) -> list[str]:
    if row.status == "fail" and site:
        return ["it has no score here, but has one on the site"]
    if row.status == "pass" and not site:
        return ["it has a score here, but none on the site"]
    changes = []
    for task, here in row.task_scores.items():
        there = {key: value for key, value in site.get(task, {}).items() if key in here}
        on_task = f" on task {task}" if len(site) > 1 else ""
        for key in changed_scores(there, here)[:3]:
            changes.append(f"its {key}{on_task} is {here[key]:.10g} here and {there[key]:.10g} on the site")
    return changes
