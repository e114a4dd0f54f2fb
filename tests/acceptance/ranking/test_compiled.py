"""Every kind of bundle that we compile gets intervals, by group where it has groups."""

import shutil
from pathlib import Path

import pytest
from helpers import outcome
from kinds import example_spec

from autocodabench.compiler.kinds import KINDS
from flows.build import build
from flows.rank import rank

pytestmark = pytest.mark.usefixtures("prefect_server")
WITH_CODE = ("segmentation", "custom")
BY_GROUP = ("ranking", "forecasting")


@pytest.fixture(autouse=True)
def _fewer_halves(monkeypatch):
    monkeypatch.setattr("autocodabench.ranking.halves.MAX_HALVES", 40)


def ranked_solutions(spec):
    built = build(str(spec))
    final = [run for run in built.runs if run.task == built.runs[-1].task]
    for run in final:
        shutil.copytree(Path(built.bundle_dir, run.solution), Path("entries", Path(run.solution).name))
    result = outcome(rank, built.zip_path, "entries")
    assert {each.name: each.scores for each in result.ranking} == {Path(run.solution).name: run.scores for run in final}
    assert not [each.message for each in result.findings if each.id == "no-intervals"]
    best = result.ranking[0]
    assert best.interval is None or best.interval[0] < best.scores[result.primary_metric] < best.interval[1]
    return result


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_gets_intervals(kind):
    result = ranked_solutions(example_spec(kind, "code" if kind in WITH_CODE else "results"))
    assert ("groups" in result.interval_method) == (kind in BY_GROUP)


def test_a_grouped_split_is_resampled_by_its_groups():
    rows = [f"w{row // 5},{row % 7 + row // 5 % 3},{row % 11},{'ab'[row % 7 > 3]}\n" for row in range(500)]
    Path("wards.csv").write_text("ward,x,z,label\n" + "".join(rows))
    Path("spec.yaml").write_text(
        "spec: 1\ntitle: Wards\ntask: classification\nsubmission: code\n"
        "data: {source: wards.csv, target: label, group: ward}\nsplit: {kind: grouped, test: 0.2, seed: 1}\n"
        "metrics: [{name: accuracy}]\nbaseline: {call: LogisticRegression()}\n"
    )
    assert "20 groups" in ranked_solutions("spec.yaml").interval_method
