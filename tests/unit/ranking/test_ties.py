"""Seeded simulations of the bootstrap's arithmetic. Run this file to print the rates that docs/ranking.md gives."""

from random import Random

import numpy as np
import pytest

from autocodabench.ranking.certainty import judge
from autocodabench.ranking.halves import MAX_HALVES
from autocodabench.ranking.records import EntryHalves
from autocodabench.ranking.ties import Bootstrap


def halves_of(units, count=MAX_HALVES):
    """A matrix that gives the mean of each half."""
    weights = np.zeros((units, count))
    for seed in range(count):
        weights[Random(seed).sample(range(units), units // 2), seed] = 1 / (units // 2)
    return weights


def accuracies(random, entries, units):
    """Right or wrong. Some rows are hard for all, and every entry's true score is 0.75."""
    return random.rand(entries, units) < random.uniform(0.5, 1, units)


def errors(random, entries, units):
    """Skewed, with a true mean of 2."""
    return (random.randn(entries, units) + random.randn(units)) ** 2


def group_means(random, entries, units):
    return random.randn(entries, units) + random.randn(units)


TRUTH = {accuracies: 0.75, errors: 2, group_means: 0}


def simulate(draw, entries, units, trials, lead=0):
    """How often any entry is told from the best, and how often an interval holds the true score."""
    random, weights = np.random.RandomState(entries), halves_of(units)
    different = covered = 0
    for _ in range(trials):
        rows = draw(random, entries, units).astype(float)
        rows[0] += lead
        bootstrap = Bootstrap(rows.mean(axis=1), rows @ weights, units)
        different += not all(bootstrap.tied_with(rows.mean(axis=1).argmax()))
        low, high = bootstrap.interval(1)
        covered += low <= TRUTH[draw] <= high
    return different / trials, covered / trials


@pytest.mark.parametrize("entries", [2, 10, 30])
def test_equal_entries_are_called_different_about_1_time_in_20(entries):
    different, covered = simulate(accuracies, entries, 300, trials=400)
    assert different <= 0.06 and covered >= 0.92


def test_a_real_lead_is_seen():
    assert simulate(group_means, 2, 100, trials=30, lead=0.6)[0] >= 0.9


def judged(rows, scale=1, **changes):
    weights = halves_of(rows.shape[1])
    scores = {str(number): scale * row.mean() for number, row in enumerate(rows)}
    half_scale = 1 if scale == 1 else rows.shape[1] // 2
    halves = {
        name: EntryHalves(values=list(half_scale * row @ weights), units=len(row))
        for name, row in zip(scores, rows, strict=True)
    }
    halves["1"] = halves["1"].model_copy(update=changes)
    return judge(scores, halves)


ROWS = np.array([[1.0] * 90 + [0] * 11, [1] * 80 + [0] * 21, [1] * 90 + [0] * 11])


def test_pairing_tells_apart_entries_whose_intervals_overlap():
    certainty = judged(ROWS)
    assert certainty.intervals["1"][1] > certainty.intervals["0"][0]
    assert certainty.tied == {"0": True, "1": False, "2": True}


def test_a_sum_gets_the_interval_of_a_sum():
    as_mean, as_sum = judged(ROWS).intervals["0"], judged(ROWS, scale=101).intervals["0"]
    assert as_sum == pytest.approx([101 * end for end in as_mean])


def test_an_interval_stays_below_a_perfect_score_and_a_perfect_score_has_none():
    certainty = judged(np.array([[1.0] * 50, [1] * 49 + [0]]))
    assert (certainty.intervals["0"], certainty.intervals["1"][1], certainty.tied["1"]) == (None, 1, True)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"pairing": "other"}, "paired"),
        ({"values": [0.3, 0.31] * 100}, "around the real score"),
        ({"values": [None, 0.8] * 100}, "refuses"),
        ({"values": [0.8] * 5}, "slow"),
    ],
)
def test_halves_that_cannot_be_trusted_give_no_interval_and_no_verdict(changes, cause):
    certainty = judged(ROWS, **changes)
    assert cause in certainty.lacking["1"] and set(certainty.intervals) == set(certainty.tied) == {"0", "2"}


def test_nobody_is_tied_with_a_best_that_could_not_be_resampled():
    assert judged(ROWS, lacking="odd").tied and not judge({"1": 1.0}, {"1": EntryHalves(lacking="odd")}).tied
    varying = EntryHalves(values=[0.4, 0.6] * 50, units=20)
    certainty = judge({"best": 0.9, "next": 0.5}, {"best": EntryHalves(lacking="odd"), "next": varying})
    assert certainty.intervals["next"] and not certainty.tied


if __name__ == "__main__":
    for draw, units in [(accuracies, 300), (accuracies, 40), (errors, 300), (group_means, 10)]:
        rates = [simulate(draw, entries, units, trials=2000) for entries in (2, 10, 30)]
        covered = np.mean([each[1] for each in rates])
        print(draw.__name__, units, *(f"{each[0]:.1%}" for each in rates), f"covered {covered:.1%}", flush=True)
