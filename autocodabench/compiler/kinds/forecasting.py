"""Forecasting: the next values of one series, or of several."""

import itertools
import statistics
from array import array
from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

from autocodabench.compiler.facts import Doubt, Facts
from autocodabench.compiler.kinds.protocol import Baselines, TaskKind
from autocodabench.compiler.sets import Sets
from autocodabench.core.errors import InputError
from autocodabench.core.text import listing
from autocodabench.spec.model import Baseline, Spec

STEP = "step"  # the input that tells the seasonal baseline where in the season a row lies


class _Point(NamedTuple):
    moment: float
    set: int
    row: int
    shown: str
    value: float


class Forecasting(TaskKind):
    """Rows ship in the order of time, and each metric sees one series at a time."""

    def arrange(self, spec: Spec, facts: Facts, sets: Sets) -> list[Doubt]:
        all_series = _series_in(spec, facts, sets)
        if spec.data.group and not spec.data.train:
            _cut_between_times(all_series, spec, facts)
        uneven = []
        for name, points in all_series.items():
            points.sort()
            _check_order(name, points, sets.names)
            _check_past(name, points, spec)
            uneven += _uneven(name, points) if (spec.data.season or 1) > 1 else []
        in_time = sorted(itertools.chain(*all_series.values()))
        sets.parts = [array("q", (each.row for each in in_time if each.set == n)) for n in range(len(sets.parts))]
        facts.sizes = list(map(len, sets.parts))
        modest = spec.baseline or self.baselines(spec, probabilities=False).modest
        if any(each and each.name == "seasonal naive" for each in (modest, spec.trivial)):
            _add_steps(all_series, facts, sets)
        return uneven[:1]

    def baselines(self, spec: Spec, *, probabilities: bool) -> Baselines:
        naive, mean = Baseline(name="naive"), super().baselines(spec, probabilities=probabilities).trivial
        modest = Baseline(name="seasonal naive") if spec.data.season else naive
        return Baselines(modest, mean if (spec.baseline or modest) == naive else naive)

    def scored_within(self, spec: Spec) -> str | None:
        return spec.data.group


def _series_in(spec: Spec, facts: Facts, sets: Sets) -> dict[str, list[_Point]]:
    """By the words that name each in a message."""
    group, time = facts.column(spec.data.group), facts.column(spec.data.time)
    assert time, "A forecast has a time column."
    series = defaultdict(list)
    for number, part in enumerate(sets.parts):
        for position in part:
            row = sets[position]
            name = f"The series '{row.cells[group]}'" if group else "The series"
            series[name].append(_Point(_as_number(row.key), number, position, row.cells[time], row.target))
    return series


def _cut_between_times(all_series: dict[str, list[_Point]], spec: Spec, facts: Facts) -> None:
    """Sizes count the rows of all series together, so a cut can fall within one time. That goes to the later set."""
    assert facts.table
    latest: dict[float, int] = {}
    for point in itertools.chain(*all_series.values()):
        latest[point.moment] = max(point.set, latest.get(point.moment, 0))
    cut = sorted({each.shown for each in itertools.chain(*all_series.values()) if each.set != latest[each.moment]})
    if isinstance(spec.split.test or spec.split.final, int):
        how = f"A count in the split is of rows, over all {len(all_series)} series."
        if cut:
            raise InputError(f"The split cuts through {cut[0]}. {how} Multiply it by that number, or give a period.")
        facts.table.notes.append(how)
    if cut:
        facts.table.notes.append(f"All rows of {listing(cut)} are in the later set, so that no time is in two.")
    for points in all_series.values():
        points[:] = [point._replace(set=latest[point.moment]) for point in points]
    if len(set(latest.values())) < len(facts.sizes):
        raise InputError("The split leaves a set with no time of its own. Make that set larger.")


def _as_number(moment: list[float]) -> float:
    if len(moment) == 1:
        return moment[0]
    year, month, day, hour, minute, second = map(int, moment[:6])
    return (datetime(year, month, day, hour, minute, second) - datetime(1970, 1, 1)).total_seconds() + sum(moment[6:])


def _check_order(name: str, points: list[_Point], set_names: list[str]) -> None:
    for earlier, later in itertools.pairwise(points):
        if earlier.moment == later.moment:
            raise InputError(
                f"{name} has two rows for {later.shown}. Keep one, or name the column that tells series apart as"
                " data.group."
            )
        if earlier.set > later.set:
            raise InputError(
                f"{name} has {earlier.shown} in the {set_names[earlier.set]} set, before {later.shown} in the"
                f" {set_names[later.set]} set. Each set must follow the one before it."
            )


def _check_past(name: str, points: list[_Point], spec: Spec) -> None:
    past = [point.value for point in points if point.set == 0]
    season = spec.data.season or 1
    if len(past) == len(points):
        return
    if len(past) < season:
        raise InputError(
            f"{name} has {len(past)} training rows, and a forecast needs {season}. Add its past, or remove it."
        )
    if any(metric.name == "MASE" for metric in spec.metrics) and past[season:] == past[:-season]:
        raise InputError(
            f"{name} never changes from one season to the next in its training rows, so its MASE is not defined."
            " Remove it, or choose another metric."
        )


def _uneven(name: str, points: list[_Point]) -> list[Doubt]:
    gaps = [(later.moment - earlier.moment, earlier, later) for earlier, later in itertools.pairwise(points)]
    if not gaps or max(gaps)[0] <= 1.5 * statistics.median(gap for gap, _, _ in gaps):
        return []
    _, earlier, later = max(gaps)
    message = f"{name} jumps from {earlier.shown} to {later.shown}, but a season is counted in rows."
    return [Doubt(field="data.season", message=message, fix="Fill in the gaps, unless every season has the same.")]


def _add_steps(all_series: dict[str, list[_Point]], facts: Facts, sets: Sets) -> None:
    assert facts.table
    if STEP in (*facts.table.header, *facts.targets):
        name = next(f"{STEP}_{number}" for number in itertools.count(2) if f"{STEP}_{number}" not in facts.table.header)
    else:
        name = STEP
    steps = array("q", [0]) * facts.rows
    for points in all_series.values():
        for step, point in enumerate(points):
            steps[point.row] = step
    sets.added[name] = steps
    facts.table.notes.append(
        f"Added the input '{name}', which counts the rows of each series, for the seasonal baseline."
    )
