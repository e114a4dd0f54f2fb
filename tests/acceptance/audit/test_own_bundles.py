"""The audit of what we compile: no false finding for any kind, and a true one for a leak in the data."""

import pytest
from audits import PITFALLS, doubts, said
from kinds import example_spec

from autocodabench.compiler.kinds import KINDS
from flows.build import build

pytestmark = pytest.mark.usefixtures("prefect_server", "audited")


@pytest.mark.parametrize(("kind", "submission"), list(zip(KINDS, ["code", "results"] * len(KINDS), strict=False)))
def test_every_kind_is_probed_and_gets_no_false_finding(kind, submission):
    result = build(example_spec(kind, submission))
    outcomes = {probe.name: probe.outcome for probe in result.probes}
    assert (outcomes["unchanged"], outcomes["truth"], outcomes["dropped"]) == ("scored", "scored", "refused")
    assert doubts(result) <= {"same-test-set", *(["test-inputs-exposed"] if submission == "results" else [])}


def test_a_feature_that_is_the_label_in_another_coding_is_named():
    result = build(str(PITFALLS / "recoded-label-feature/plan.md"))
    assert "'register_code'" in said(result, "feature-leak") and "perfect-baseline" in doubts(result)
