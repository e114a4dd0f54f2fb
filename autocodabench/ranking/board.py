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


def leaderboard(
    competition: Competition, contest: Contest, rule: str, scores: dict[Entry, ByTask]
) -> dict[Entry, Place]:
    """The best first. `scores` has the entries that got any, the oldest first."""
    admitted = _admitted(competition, contest, rule, scores) if contest.site else set(scores)
    on_board = {entry: by_task for entry, by_task in scores.items() if entry in admitted}
    average_ranks = _average_ranks(competition.columns, on_board)
    # The site sorts one row for each entry and task, and an entry stands where its first row does.
    shown = {entry: best_task(competition, by_task) | average_ranks[entry] for entry, by_task in on_board.items()}
    columns = _deciding(competition, hidden_too=False)
    order = {entry: _order(columns, its_scores) for entry, its_scores in shown.items()}
    places: dict[Entry, Place] = {}
    above = None
    for position, entry in enumerate(sorted(order, key=order.__getitem__), 1):  # of equals, the older comes first
        # Plain files have no time of submission to break a tie.
        is_tied = above is not None and not contest.site and order[above] == order[entry]
        places[entry] = Place(places[above].rank if above and is_tied else position, shown[entry])
        above = entry
    return places


def best_task(competition: Competition, scores: ByTask) -> Scores:
    """The scores of the task on which an entry would stand highest."""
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
    mended = [entry for entry in entries if entry.site and entry.site.status == "Failed"]
    return next(entry for entry in reversed(entries) if contest.site_rank(entry) or entry in mended)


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


def _average_ranks(columns: list[Column], scores: dict[Entry, ByTask]) -> dict[Entry, Scores]:
    """The avg_rank columns, over the sums of all tasks. These alone the site rounds before it sorts."""
    sums = list(map(_summed, scores.values()))
    averages: dict[Entry, Scores] = {entry: {} for entry in scores}
    for column in columns:
        inputs = [each for each in columns if each.index in column.computation_indexes]
        if column.computation != "avg_rank" or not inputs:
            continue
        ranks = [_shared_ranks([_order([each], total)[0] for total in sums]) for each in inputs]
        for entry, its_ranks in zip(scores, zip(*ranks, strict=True), strict=True):
            averages[entry][column.key] = round(fmean(its_ranks), column.precision)
    return averages


def _shared_ranks(values: list[float]) -> list[float]:
    """Equal values share the mean of their ranks."""
    positions = defaultdict(list)
    for position, value in enumerate(sorted(values), 1):
        positions[value].append(position)
    return [fmean(positions[value]) for value in values]
