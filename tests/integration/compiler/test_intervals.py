"""The interval on a leaderboard is as wide as the test set's groups make it."""

import pytest
from helpers import write

from flows.build import build

SPEC = """
spec: 1
title: Wards
task: classification
data: {train: train.csv, test: test.csv, target: label, group: ward}
metrics: [{name: accuracy}]
interval: {resamples: 500}
baseline: {call: "DummyClassifier(strategy='constant', constant=1)"}
"""


def table(wards):
    return "ward,x,label\n" + "".join(f"w{ward},{ward * 25 + row},{ward % 2}\n" for ward in wards for row in range(25))


@pytest.mark.usefixtures("prefect_server")
def test_the_scorer_draws_whole_groups():
    files = {"spec.yaml": SPEC, "train.csv": table(range(4)), "test.csv": table(range(4, 20))}
    scores = build(str(write("in", files) / "spec.yaml"), quick=True).baseline_scores
    # Sixteen tosses of a coin. The 400 rows, drawn one by one, would give 0.45 to 0.55.
    assert scores["accuracy"] == 0.5
    assert (scores["accuracy_ci_low"], scores["accuracy_ci_high"]) == pytest.approx((0.25, 0.75), abs=0.07)
