import re

from hypothesis import given
from hypothesis import strategies as st

from autocodabench.core.experiment_results import Standing
from autocodabench.report.progress import labels_of, progress_plot, ticks


def standing(round, began, timeline):
    shared = {"status": "completed", "submissions": 1, "iterations": 1, "ended": "", "commits": [], "score": 1}
    progress = [(began + seconds, score) for seconds, score in timeline]
    return Standing(
        approach_id="a", round=round, began=began, seconds_used=300, progress=progress, timeline=timeline, **shared
    )


def test_a_week_between_two_rounds_is_not_drawn():
    plot = progress_plot([standing(2, 600_000, [(0, 2.0)]), standing(1, 0, [(0, 1.0)])])
    assert re.findall(r'class="approach" d="M([\d.]+) ', plot) == ["380.0", "100.0"] and "minutes" in plot


def test_close_scores_get_labels_that_differ():
    assert labels_of(ticks(2.6359821, 2.6359839)) == ["2.635982", "2.6359825", "2.635983", "2.6359835", "2.635984"]


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=3))
def test_any_finite_scores_can_be_drawn(scores):
    plot = progress_plot([standing(1, 0, list(enumerate(scores)))])
    assert not re.search(r"nan|inf", plot)
