"""What counts as a regression."""

from pathlib import Path

from autocodabench.batch.changes import changes_since, remember, rows_in
from autocodabench.core.batch_results import Row
from autocodabench.core.experiment_results import Comparison

LAST = Path("last_batch.json")


def row(score, **more):
    return Row(**{"name": "a", "flow": "search", "status": "pass", "cached": False, "scores": {"score": score}} | more)


def test_a_cancel_is_no_regression_and_hides_no_later_one():
    remember(LAST, [row(2.08)])
    cancelled = [row(1, status="error", cancelled=True)]
    assert changes_since(LAST, cancelled) == []
    remember(LAST, cancelled)
    assert rows_in(LAST) == {"a": row(2.08)}


def test_a_score_that_was_compared_with_another_than_the_last_is_not_taken_for_better():
    remember(LAST, [row(2.08)])
    (change,) = changes_since(LAST, [row(0.52, comparison=Comparison(last_score=0.1, is_worse=False))])
    assert change.regression and "may be worse" in change.detail
