"""Test sets whose interval would be too narrow, seen before any container runs."""

from pathlib import Path

import pytest
from helpers import write
from rankings import ROWS, predictions, results_bundle

from autocodabench.audit.interval import interval_of
from autocodabench.audit.probes.predictions import find_predictions
from autocodabench.audit.probes.subject import Subject
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.codabench.scored import Scored
from autocodabench.codabench.worker import Worker
from autocodabench.procedures.given_bundle import GivenBundle

SIX_PATIENTS = {"reference/labels.csv": "id,patient,label\n" + "".join(f"r{n},p{n % 6},{n % 2}\n" for n in range(ROWS))}
OWN_INTERVAL = {"accuracy_ci_low": 0.8, "accuracy_ci_high": 1}


def interval(reference, submitted, edit=None, **scores):
    given = GivenBundle(str(results_bundle(reference, edit)))
    worker = Worker(None, "", given.files, given.competition, Path())
    files = Tree.of(write("entry", {"predictions.csv": submitted}))
    subject = Subject(worker, "entry", files, given.competition.tasks[0], Scored({"accuracy": 0.9} | scores))
    return interval_of(subject, find_predictions(files, given.files.part("reference")), "accuracy", Path("logs"))


@pytest.mark.parametrize(
    ("reference", "submitted", "cause"),
    [
        (SIX_PATIENTS, predictions(), "6 groups (by patient) are too few"),
        ({"reference/groups_test.csv": "ward\n" + "a\nb\n" * 30}, predictions(), "2 groups (by ward) are too few"),
        ({}, predictions(order=range(50)), "does not match the predictions row by row"),
        ({"reference/b.solution": "1\n0\n" * 20}, predictions(), "no predictions match the rows of b.solution"),
        ({"reference/labels.csv": predictions(order=range(6))}, predictions(), "6 rows are too few"),
    ],
    ids=["few groups", "groups apart", "missing rows", "another test set", "rows that do not count"],
)
def test_a_test_set_that_cannot_be_halved_whole_gets_no_interval(reference, submitted, cause):
    found = interval(reference, submitted)
    assert found.low is None and cause in found.method


@pytest.mark.parametrize(("reference", "low"), [({}, 0.8), (SIX_PATIENTS, None)], ids=["rows", "groups"])
def test_a_scorers_own_interval_counts_only_where_rows_are_not_grouped(reference, low):
    assert interval(reference, predictions(), **OWN_INTERVAL).low == low


@pytest.mark.parametrize(("title", "low"), [("95% interval", 0.8), ("Low", 0.8), ("90% CI", None), ("99.5 %", None)])
def test_a_scorers_own_interval_of_another_level_is_not_called_95_percent(title, low):
    def add_column(competition):
        competition["leaderboards"][0]["columns"].append({"index": 1, "key": "accuracy_ci_low", "title": title})

    too_few_to_halve = {"reference/labels.csv": predictions(order=range(6))}
    assert interval(too_few_to_halve, predictions(), add_column, **OWN_INTERVAL).low == low
