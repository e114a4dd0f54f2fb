"""Test sets that must get no interval, seen before any container runs."""

from pathlib import Path

import pytest
from helpers import write
from rankings import ROWS, predictions, results_bundle

from autocodabench.audit.probes.subject import Subject
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.codabench.scored import Scored
from autocodabench.codabench.worker import Worker
from autocodabench.procedures.given_bundle import GivenBundle
from autocodabench.ranking.halves import score_halves

THREE_PATIENTS = "id,patient,label\n" + "".join(f"r{row},p{row % 3},{row % 2}\n" for row in range(ROWS))


@pytest.mark.parametrize(
    ("reference", "submitted", "cause"),
    [
        ({"reference/labels.csv": THREE_PATIENTS}, predictions(), "3 groups (by patient) are too few"),
        ({"reference/groups_test.csv": "ward\n" + "a\nb\n" * 30}, predictions(), "2 groups (by ward) are too few"),
        ({}, predictions(order=range(50)), "does not match the predictions row by row"),
        (
            {"reference/second.solution": "1\n0\n" * 20},
            predictions(),
            "no predictions match the rows of second.solution",
        ),
        ({}, "0.5", "no predictions were recognised"),
    ],
    ids=["few groups", "groups apart", "missing rows", "another test set", "no rows"],
)
def test_a_test_set_that_cannot_be_halved_whole_says_why(reference, submitted, cause):
    given = GivenBundle(str(results_bundle(reference)))
    worker = Worker(None, "", given.files, given.competition, Path())
    files = Tree.of(write("entry", {"predictions.csv": submitted}))
    subject = Subject(worker, "entry", files, given.competition.tasks[0], Scored({"accuracy": 1}))
    assert cause in score_halves(subject, 0, Path("logs")).lacking
