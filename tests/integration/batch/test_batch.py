import csv
import json
import os
import subprocess
from pathlib import Path

import pytest
from batches import GOOD, a_rerun_executes_exactly_what_changed, ran, submissions
from experiments import idea, problem, solver
from helpers import COMMAND, api, cli, eventually, outcome, tiny_bundle, write

from flows.batch import batch

pytestmark = pytest.mark.usefixtures("prefect_server")


@pytest.mark.parametrize(("count", "broken"), [(4, [2])])
def test_a_rerun_executes_exactly_what_changed(count, broken):
    a_rerun_executes_exactly_what_changed(count, broken)


def test_expectations_changes_and_the_regression_event(prefect_server):
    submissions(3, [2])
    expected = {"metric": "accuracy", "score": 0.75, "tolerance": 0.01}
    write(".", {"subs/sub_1/expected_result.json": json.dumps(expected).encode("utf-8-sig")})
    Path("m.yaml").write_text("experiments:\n- {name: '=1+1', flow: reformat, bundle: bundle, submissions: subs}")
    assert [each.within_tolerance for each in outcome(batch, "m.yaml").experiments] == [True, None, None]
    write(
        ".",
        {
            "subs/sub_1/expected_result.json": json.dumps(expected | {"score": 0.9}),
            "subs/sub_2/submission/predictions.txt": GOOD,
            "subs/sub_3/submission/predictions.txt": "1 1 1 0",
        },
    )
    done = cli("batch", "m.yaml")
    result = json.loads(Path("runs/m/result.json").read_text())
    assert [(each["kind"], each["regression"]) for each in result["changes"]] == [
        ("newly failing", True),
        ("mended", False),
        ("score drift", True),
    ]
    assert (done.returncode, result["experiments"][0]["cached"], result["experiments"][0]["within_tolerance"]) == (
        1,
        True,
        False,
    )
    assert "accuracy 0.75 -> 0.5" in done.stdout and "accuracy 0.75 -&gt; 0.5" in Path("runs/m/report.html").read_text()
    rows = list(csv.DictReader(Path("runs/m/results.csv").read_text().splitlines()))
    assert (rows[0]["name"], rows[1]["change"][:6], rows[2]["accuracy"]) == ("'=1+1-sub_1", "mended", "0.5")

    def events():
        found = api(prefect_server, "events/filter", filter={"event": {"name": ["autocodabench.batch.regression"]}})[
            "events"
        ]
        return [each for each in found if each["payload"]["run_dir"] == result["run_dir"]]

    assert len(eventually(events)[0]["payload"]["regressions"]) == 2


def test_force_and_age_rerun_and_a_machines_error_is_never_cached():
    tiny_bundle(results=True), problem(), idea(), solver("score(3)")
    manifest = """
    experiments:
      - {name: a, flow: score, bundle: bundle, submission: bundle/solution}
      - {name: b, flow: score, bundle: bundle, submission: bundle/solution, image: "absent/image:1"}
      - {name: c, flow: approach, problem: problem, hypothesis: idea.md, solver: solver.py, time-limit: 1m, max_iterations: 1}
    """
    first = outcome(batch, write(".", {"m.yaml": manifest}) / "m.yaml")
    assert [(each.status, each.scores) for each in first.experiments] == [
        ("pass", {"accuracy": 0.75}),
        ("error", {}),
        ("pass", {"score": 3}),
    ]
    assert ran(outcome(batch, "m.yaml", max_age="1h")) == ["b"]
    os.utime("runs/m/experiments/a/result.json", (0, 0))
    assert ran(outcome(batch, "m.yaml", max_age="1h")) == ["a", "b"]
    assert ran(outcome(batch, "m.yaml", force=True)) == ["a", "b", "c"]


def test_the_whole_manifest_is_checked_before_anything_starts():
    manifest = """
    experiments:
      - {name: fine, flow: check, bundle: bundle}
      - {name: a, flow: scor}
      - {name: b, flow: check, bundel: bundle}
      - {name: c, flow: check, bundle: nowhere}
      - {name: d, flow: build, plan: "plans/*.md"}
      - {name: Fine, flow: check, bundle: bundle}
      - {name: e, flow: score, bundle: bundle}
      - {name: f, flow: check, bundle: bundle, expected: {metric: x}}
    """
    tiny_bundle()
    done = cli("batch", write(".", {"m.yaml": manifest}) / "m.yaml")
    assert done.returncode == 2 and not Path("runs").exists()
    assert [line.partition(":")[0] for line in done.stderr.splitlines()[1:]] == [
        f"m.yaml, line {n}" for n in range(3, 10)
    ]
    assert "Did you mean 'score'" in done.stderr and "Did you mean 'bundle'" in done.stderr


@pytest.mark.acceptance
def test_after_a_kill_a_rerun_finishes_and_redoes_nothing():
    with subprocess.Popen([*COMMAND, "batch", submissions(10)], stderr=subprocess.DEVNULL) as process:
        eventually(lambda: len(list(Path("runs/m/experiments").glob("*/result.json"))) >= 2)
        process.kill()
    before = {path.parent.name for path in Path("runs/m/experiments").glob("*/result.json")}
    result = batch("m.yaml")
    assert len(ran(result)) == 10 - len(before) > 0 and not list(Path("runs/m/experiments").glob("*/revisions"))


def test_a_batch_that_only_sends_its_experiments_away_asks_for_no_docker(tmp_path):
    env = os.environ | {"DOCKER_HOST": f"unix://{tmp_path}/none.sock"}
    assert "No Docker engine answers" in cli("batch", submissions(1), env=env).stderr
    done = cli("batch", "m.yaml", "--distribute", env=env)
    assert done.returncode == 3 and "--distribute needs the deployments" in done.stderr
