"""One of a thing is said in the singular."""

import pytest

from autocodabench.audit.halving import too_few
from autocodabench.batch.request import require_passes
from autocodabench.core.batch_results import BatchResult, Row
from autocodabench.core.experiment_results import ExperimentResult, Standing
from autocodabench.core.findings import finding
from autocodabench.core.rank_results import RankedEntry, RankResult
from autocodabench.core.results import Failure, Usage
from autocodabench.report import leaderboard
from autocodabench.report.describing import summarise


def rows(count, status="pass", port=None):
    return [Row(name=f"r{n}", flow="score", status=status, cached=False, scores={}, port=port) for n in range(count)]


def ranked(count, differing=0):
    entries = [RankedEntry(name=f"e{n}", status="pass", rank=n + 1, feedback_rank=n + 1) for n in range(count)]
    findings = [finding("ranking-differs", "It differs.", "Look at it.")] * differing
    return RankResult(ranking=entries, findings=findings, site="site", phase="Final", feedback_phase="Feedback")


@pytest.mark.parametrize(
    ("count", "port", "verdict"),
    [
        (1, None, "The experiment passed."),
        (2, None, "All 2 experiments passed."),
        (1, "unverified", "Of 1 experiment, 0 passed, and 1 with port: unverified."),
        (2, "unverified", "Of 2 experiments, 0 passed, and 2 with port: unverified."),
    ],
)
def test_a_batch_that_passed(count, port, verdict):
    assert summarise(BatchResult(status="pass", experiments=rows(count, port=port))).verdict == verdict


@pytest.mark.parametrize(("count", "said"), [(1, "0 of 1 experiment passed"), (2, "0 of 2 experiments passed")])
def test_a_batch_that_failed(count, said):
    with pytest.raises(Failure, match=said):
        require_passes(rows(count, "fail"))


@pytest.mark.parametrize(("count", "ending"), [(0, "s"), (1, ""), (2, "s")])
def test_an_approachs_submissions_and_requests(count, ending):
    times = {"iterations": 1, "seconds_used": 1, "began": 0, "ended": "", "progress": [], "commits": []}
    standing = Standing(approach_id="a", round=1, score=None, status="failed", submissions=count, **times)
    summary = summarise(ExperimentResult(ranking=[standing], usage=Usage(model="m", requests=count)))
    assert f"from {count} submission{ending}." in summary.lists["Ranking"][0]
    assert f"{count} request{ending}," in summary.facts["Model"]


@pytest.mark.parametrize(
    ("count", "differing", "said"),
    [
        (1, 0, "no entry differs"),
        (1, 1, "1 of 1 entry differs"),
        (3, 1, "1 of 3 entries differs"),
        (3, 2, "2 of 3 entries differ"),
    ],
)
def test_entries_that_differ_from_the_site(count, differing, said):
    assert leaderboard.facts(ranked(count, differing))["Site"] == f"site: {said}"


@pytest.mark.parametrize(("count", "said"), [(1, "0 of the 1 who is ranked"), (2, "0 of the 2 who are ranked")])
def test_a_shake_up(count, said):
    (lines,) = leaderboard.shake_up(ranked(count)).values()
    assert lines[0].startswith(said)


def test_a_test_set_that_is_too_small():
    assert too_few(1, "") == "1 row is too few"
    assert too_few(1, "ward") == "1 group (by ward) is too few"
    assert too_few(2, "ward") == "2 groups (by ward) are too few"
