"""Which entries' halves can be trusted and compared, and what they say."""

from collections import Counter
from dataclasses import dataclass, field

from autocodabench.codabench.bundle.competition import Competition
from autocodabench.codabench.directions import is_timing
from autocodabench.ranking.halves import MIN_HALVES, units_of
from autocodabench.ranking.phases import Contest
from autocodabench.ranking.records import EntryHalves
from autocodabench.ranking.ties import Bootstrap

MAX_REFUSED = 0.1  # the share of halves that may lack a score, as when a rare class is not in them


@dataclass
class Certainty:
    """By the names of the entries: their intervals, who is tied with the best, and why some have neither."""

    method: str | None = None
    intervals: dict[str, tuple[float, float] | None] = field(default_factory=dict)
    tied: dict[str, bool] = field(default_factory=dict)
    lacking: dict[str, str] = field(default_factory=dict)


def why_no_halves(competition: Competition, contest: Contest) -> str | None:
    """What rules out intervals whatever the entries are."""
    primary = competition.primary
    if len(contest.tasks) > 1:
        return "the phase has several tasks, and --task ranks by one"
    if contest.tasks[0].ingestion_during_scoring:
        return "ingestion runs beside the scorer, so there are no predictions to resample"
    if primary is None or primary.computation == "avg_rank" or is_timing(primary.key):
        return "the column that ranks is a time or a rank, which the test set's rows do not decide"
    return None


def judge(scores: dict[str, float], halves: dict[str, EntryHalves]) -> Certainty:
    """`scores` has the primary score of each entry on the leaderboard, the best first."""
    lacking = {name: cause for name in scores if (cause := _fault_of(halves[name]))}
    pairings = Counter(halves[name].pairing for name in scores if name not in lacking)
    for name in scores:
        if name not in lacking and halves[name].pairing != pairings.most_common(1)[0][0]:
            lacking[name] = "its rows could not be paired with those of the other entries"
    while names := [name for name in scores if name not in lacking]:
        values = _shared_values([halves[name] for name in names])
        if len(values[0]) < MIN_HALVES:
            lacking |= dict.fromkeys(names, "too few halves have a score for every entry")
            break
        bootstrap = Bootstrap([scores[name] for name in names], values, halves[names[0]].units)
        if faults := _faults_in(bootstrap, names):
            lacking |= faults
            continue
        method = f"paired bootstrap, {len(values[0])} random halves of {units_of(halves[names[0]])}"
        intervals = {name: bootstrap.interval(number) for number, name in enumerate(names)}
        has_the_best = names[0] == next(iter(scores))
        tied = dict(zip(names, bootstrap.tied_with(0), strict=True)) if has_the_best else {}
        return Certainty(method, intervals, tied, lacking)
    return Certainty(lacking=lacking)


def _fault_of(halves: EntryHalves) -> str | None:
    if halves.lacking:
        return halves.lacking
    if halves.values.count(None) > MAX_REFUSED * len(halves.values):
        return "the scorer refuses halves of the test set"
    if len(halves.values) < MIN_HALVES:
        return f"the scorer is too slow to score {MIN_HALVES} halves of the test set"
    return None


def _shared_values(entries: list[EntryHalves]) -> list[list[float]]:
    """Each entry's scores on those halves for which all have one."""
    shared = [half for half in zip(*(each.values for each in entries), strict=False) if None not in half]
    return [[half[number] for half in shared] for number in range(len(entries))]


def _faults_in(bootstrap: Bootstrap, names: list[str]) -> dict[str, str]:
    if not any(map(bootstrap.moves, range(len(names)))):
        return dict.fromkeys(names, "every half of the test set gets the same score")
    cause = "the scores of halves of the test set do not lie around the real score"
    return {name: cause for number, name in enumerate(names) if not bootstrap.is_centred(number)}
