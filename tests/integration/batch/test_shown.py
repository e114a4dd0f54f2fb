"""What the UI and the reports show of a batch."""

import json
import re
import signal
import subprocess
from pathlib import Path

import pytest
from batches import BETTER, submissions
from experiments import idea, problem, solver
from helpers import COMMAND, SCORER, eventually, outcome, tiny_bundle, write
from serving import Shown, last_run_named

from autocodabench.core.runs.records import SCRATCH
from flows.batch import batch

pytestmark = pytest.mark.usefixtures("prefect_server")


def shown(server, manifest):
    return Shown(server, str(batch(manifest, return_state=True).state_details.flow_run_id))


def linked_from(report):
    return {name: report.parent / link for link, name in re.findall(r'<a href="(.+?)">(.+?)</a>', report.read_text())}


def test_failed_experiments_are_red_and_an_earlier_batch_keeps_its_reports(prefect_server):
    submissions(3, broken=[2])
    write(".", {"subs/sub_3/expected_result.json": '{"metric": "accuracy", "score": 1}'})
    first = shown(prefect_server, "m.yaml")
    tasks = eventually(lambda: (found := first.tasks()).keys() >= {"sub_1", "sub_2", "sub_3"} and found)
    assert [tasks[f"sub_{n}"]["name"] for n in (1, 2, 3)] == ["Completed", "Failed", "Failed"]
    assert "bad predictions" in tasks["sub_2"]["message"]
    assert tasks["sub_3"]["message"] == "accuracy is 0.75; expected 1 ± 0."
    assert "RolledBack" not in {each["name"] for each in tasks.values()}
    missed = first.children()["sub_3"]
    assert missed.ended() == "FAILED" and missed.summary().startswith("## FAIL")
    assert "<title>FAIL" in Path("runs/m/experiments/sub-3/report.html").read_text()

    write(".", {"subs/sub_1/submission/predictions.txt": BETTER})
    Path("subs/sub_3/expected_result.json").unlink()
    second = shown(prefect_server, "m.yaml")
    assert eventually(lambda: second.tasks().get("sub_2"))["name"] == "Failed"  # though it did not run again
    assert set(second.children()) == {"sub_1"} and "sub\\_1. Changed: submission." in second.summary()
    assert "<title>PASS" in Path("runs/m/experiments/sub-3/report.html").read_text()

    then, now = linked_from(Path("runs/m/revisions/1/report.html")), linked_from(Path("runs/m/report.html"))
    assert ">0.75" in then["sub_1"].read_text() and ">1.00" in now["sub_1"].read_text()
    assert "<title>FAIL" in then["sub_3"].read_text() and "<title>PASS" in now["sub_3"].read_text()
    assert first.fetch(first.link("sub-1.html")).text == then["sub_1"].read_text()


def test_only_is_better_says_which_way_is_a_regression():
    evaluator = "import json\ngrade_submission = lambda path, _: {'score': json.load(open(path))['x']}\n"
    problem(evaluator + "is_better = lambda new, old: abs(new - 5) < abs(old - 5)"), idea()
    entry = {"flow": "approach", "problem": "problem", "hypothesis": "idea.md", "time_limit": "1m", "max_iterations": 1}
    entries = [entry | {"name": name, "solver": f"{name}.py"} for name in ("nearer", "past")]
    write(".", {"m.yaml": json.dumps({"experiments": entries})})
    solver("score(3)", "nearer.py"), solver("score(3)", "past.py")
    batch("m.yaml")
    solver("score(4)", "nearer.py"), solver("score(9)", "past.py")
    result = outcome(batch, "m.yaml")
    assert [(each.name, each.regression) for each in result.changes] == [("nearer", False), ("past", True)]
    assert {each.why_run for each in result.experiments} == {"Changed: solver."}


def test_a_cancelled_batch_keeps_its_rows_so_far(prefect_server):
    tiny_bundle(results=True)
    tiny_bundle({"scoring/score.py": f"import time; time.sleep(50){SCORER}"}, folder="slow", results=True)
    entries = [{"name": "quick", "flow": "score", "bundle": "bundle", "submission": "bundle/solution"}]
    entries.append({"name": "held up", "flow": "check", "bundle": "slow"})
    write(".", {"cut-short.yaml": json.dumps({"experiments": entries})})
    with subprocess.Popen(
        [*COMMAND, "batch", "cut-short.yaml", "--json"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # as in a terminal
    ) as process:
        assert any("pass quick" in line for line in process.stderr)
        eventually(Path("runs/cut-short/experiments/held-up/run_logs/baseline").exists)
        process.send_signal(signal.SIGINT)
        printed = json.loads(process.communicate()[0])
    assert printed == json.loads(Path("runs/cut-short/result.json").read_text())
    assert (process.returncode, printed["cancelled"]) == (130, True)
    assert [(each["name"], each["status"]) for each in printed["experiments"]] == [("quick", "pass")]
    assert printed["unfinished"] == ["held up"]
    assert "<title>CANCELLED" in Path("runs/cut-short/report.html").read_text()
    assert not list(Path("runs").rglob(SCRATCH))
    run = last_run_named(prefect_server, "cut-short")
    assert run.ended() == run.children()["held up"].ended() == "CANCELLED"
