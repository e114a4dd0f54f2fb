"""How an evaluator's answers are read."""

import math
from pathlib import Path

import pytest

from autocodabench.experiments.inside.eureka_verdicts import NoScore, read_result
from autocodabench.experiments.lead import Lead
from autocodabench.experiments.preflight import SCORES, fault_in_order
from autocodabench.experiments.service import non_finite_place


@pytest.mark.parametrize(
    ("result", "valid", "error"),
    [
        ({"score": 0, "error": "bad"}, False, "bad"),
        ({"score": 0, "error": ValueError()}, False, "ValueError()"),
        ({"error": "bad"}, False, "bad"),
        ({"score": 0, "error": "minor", "valid": True}, True, "minor"),
        ({"score": 0, "error": "minor", "correct": "yes"}, True, "minor"),
        ({"score": 0, "error": None}, True, ""),
        ({"score": math.inf, "valid": False, "message": "odd"}, False, ""),
        ({"score": math.inf, "valid": True, "message": "fine"}, False, "The score is not finite."),
    ],
)
def test_validity_and_its_reason(result, valid, error):
    verdict = read_result(result)
    assert (verdict["valid"], verdict["error"]) == (valid, error)


@pytest.mark.parametrize(
    ("solution", "place"),
    [
        ({"a": [[1, 2], [3, "-Infinity"]]}, '["a"][1][1]'),
        ({"a": {"b": " nan"}}, '["a"]["b"]'),
        ({"a": "NaN is refused", "nan": [1e308, None, "information"]}, ""),
    ],
)
def test_where_a_candidate_is_not_finite(solution, place):
    assert non_finite_place(solution) == place


@pytest.mark.parametrize(
    ("is_better", "fault"),
    [
        (lambda new, old: new < old, None),
        (lambda new, old: abs(new - 5) < abs(old - 5) - 1e-9, None),
        (lambda new, old: new >= old, "itself"),
        (lambda new, old: new != old, "each of"),
        (lambda new, old: 0 < new - old < 1.5, "does not beat"),
        (lambda new, old: False, "none of"),
    ],
)
def test_the_order_is_checked(is_better, fault):
    found = fault_in_order(SCORES, [[is_better(new, old) for old in SCORES] for new in SCORES])
    assert fault in found if fault else found is None


@pytest.mark.parametrize("result", [0.0, {}, {"score": None}, {"score": False}, {"score": 1j}, {"score": "many"}])
def test_what_is_no_score(result):
    with pytest.raises(NoScore):
        read_result(result)


@pytest.mark.parametrize(("score", "is_reached"), [(10.0, False), (1.0, True)])
def test_an_is_better_that_tells_nothing_apart_reaches_no_target(score, is_reached):
    lead = Lead(Path("best.json"), 1.0)
    lead.offer({"approach_id": "a", "score": score, "solution": {}}, lambda scores: list(range(len(scores))))
    assert bool(lead.target_reached) == is_reached
