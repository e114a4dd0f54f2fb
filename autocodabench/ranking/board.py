"""A leaderboard as Codabench makes it: which entries its rule puts there, and in which order."""

from collections import defaultdict
from statistics import fmean
from typing import NamedTuple

from autocodabench.codabench.bundle.competition import Competition
from autocodabench.core.results import Column, Scores
from autocodabench.ranking.entries import Entry
from autocodabench.ranking.phases import Contest

ByTask = dict[str, Scores]


class Place(NamedTuple):
    """An entry's rank, and its scores on the task that gives it that rank."""

    rank: int
    scores: Scores


class _Row(NamedTuple):
    entry: Entry
    scores: Scores


def leaderboard(
    competition: Competition, contest: Contest, rule: str, scores: dict[Entry, ByTask]
) -> dict[Entry, Place]:
    """The best first. `scores` has the entries that got any, the oldest first."""
    admitted = _admitted(competition, contest, rule, scores) if contest.site else set(scores)
    # The site sorts one row for each entry and task, and an entry stands where its first row does.
    rows = [_Row(entry, dict(each)) for entry in scores if entry in admitted for each in scores[entry].values()]
    _add_average_ranks(competition.columns, rows)
    columns = _deciding(competition, hidden_too=False)
    rows.sort(key=lambda row: _order(columns, row.scores))  # stable: of equals, the older comes first
    places: dict[Entry, Place] = {}
    above: Place | None = None
    for row in rows:
        if row.entry in places:
            continue
        rank = len(places) + 1
        if above and not contest.site and _order(columns, above.scores) == _order(columns, row.scores):
            rank = above.rank  # files have no time of submission to break a tie
        places[row.entry] = above = Place(rank, row.scores)
    return places


def best_task(competition: Competition, scores: ByTask) -> Scores:
    columns = _deciding(competition, hidden_too=False)
    return min(scores.values(), key=lambda each: _order(columns, each), default={})


def _admitted(competition: Competition, contest: Contest, rule: str, scores: dict[Entry, ByTask]) -> set[Entry]:
    """Under the Add rules participants choose, and their choice stands. The Force rules are applied anew."""
    if rule == "Force_Latest_Multiple":
        return set(scores)
    if rule not in ("Force_Last", "Force_Best"):
        return {entry for entry in scores if contest.site_rank(entry)}
    by_owner = defaultdict(list)
    for entry in scores:
        by_owner[entry.owner].append(entry)
    # With the site's choice unknown to us, another entry of that owner would only seem to be the answer.
    unknown = {entry.owner for entry in contest.entries if entry.skipped and contest.site_rank(entry)}
    owned = [entries for owner, entries in by_owner.items() if owner not in unknown]
    if rule == "Force_Last":
        return {_last(contest, entries) for entries in owned}
    columns = _deciding(competition, hidden_too=True)
    return {min(entries, key=lambda entry: _order(columns, _summed(scores[entry]))) for entries in owned}


def _last(contest: Contest, entries: list[Entry]) -> Entry:
    """On the site it is the last to finish, which need not be the last sent. One that failed there may pass here."""
    if not any(map(contest.site_rank, entries)):
        return entries[-1]
    return [entry for entry in entries if contest.site_rank(entry) or (entry.site and entry.site.status == "Failed")][
        -1
    ]


def _summed(scores: ByTask) -> Scores:
    total: Scores = defaultdict(float)
    for each in scores.values():
        for key, value in each.items():
            total[key] = round(total[key] + value, 10)
    return dict(total)


def _deciding(competition: Competition, *, hidden_too: bool) -> list[Column]:
    """The primary column, then the others by their index. Precision is only for show."""
    primary = competition.primary
    others = [each for each in competition.columns if each is not primary and each.computation != "avg_rank"]
    tie_breakers = [each for each in sorted(others, key=lambda each: each.index) if hidden_too or not each.hidden]
    return [*filter(None, [primary]), *tie_breakers]


def _order(columns: list[Column], scores: Scores) -> list[float]:
    """The smaller is the better."""
    return [scores.get(column.key, 0) * (1 if column.sorting == "asc" else -1) for column in columns]


def _add_average_ranks(columns: list[Column], rows: list[_Row]) -> None:
    """Rows that tie in a column share the mean of their ranks in it."""
    for column in columns:
        inputs = [each for each in columns if each.index in column.computation_indexes]
        if column.computation != "avg_rank" or not inputs:
            continue
        ranks = [_shared_ranks([_order([each], row.scores)[0] for row in rows]) for each in inputs]
        for row, its_ranks in zip(rows, zip(*ranks, strict=True), strict=True):
            row.scores[column.key] = round(fmean(its_ranks), 10)


def _shared_ranks(values: list[float]) -> list[float]:
    positions = defaultdict(list)
    for position, value in enumerate(sorted(values), 1):
        positions[value].append(position)
    return [fmean(positions[value]) for value in values]
