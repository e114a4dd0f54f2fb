"""Runs whose server restarts or goes away. Each test has a server of its own to stop."""

import json
import sys
from pathlib import Path

import httpx
import pytest
from batches import submissions
from helpers import SCORER, api, containers_under, eventually, outcome, tiny_bundle, write
from outages import (
    a_batch_that_loses_its_server_ends_with_3_and_then_resumes,
    approach,
    ctrl_c_ends_a_run_whatever_became_of_its_server,
    ending,
    until_the_solver_reports,
)

import flows.batch
from autocodabench.core.errors import ServerFault


@pytest.mark.parametrize("patience", [4])
@pytest.mark.acceptance
def test_a_batch_that_loses_its_server_ends_with_3_and_then_resumes(own, patience, sandbox, prefect_server):
    a_batch_that_loses_its_server_ends_with_3_and_then_resumes(own, patience, sandbox, prefect_server)


@pytest.mark.acceptance
def test_a_run_rides_out_a_restart_and_ends_as_completed(own):
    waits = "score(3); report(1)\nwhile not (HOME / 'go').exists(): time.sleep(0.1)"
    process = own.run(*approach(waits), "--max-iterations", "1", patience=120)
    until_the_solver_reports()
    own.stop()
    Path("runs/problem/approach_details/round_1_idea/go").touch()
    own.start()
    output, progress = ending(process, 120)
    assert process.returncode == 0 and json.loads(output)["best"]["score"] == 3, progress
    (run,) = api(own.address, "flow_runs/filter", sort="START_TIME_DESC", limit=1)
    assert run["state_type"] == "COMPLETED"


@pytest.mark.parametrize("fate", ["stopped"])
def test_ctrl_c_ends_a_run_whatever_became_of_its_server(own, fate, sandbox):
    ctrl_c_ends_a_run_whatever_became_of_its_server(own, fate, sandbox)


@pytest.mark.acceptance
def test_a_flow_called_from_python_raises_and_its_script_ends(own, sandbox):
    tiny_bundle({"scoring/score.py": f"import time; time.sleep(999){SCORER}"}, results=True)
    script = """
    from tasks import server
    server.wait_for(server.join())
    from autocodabench.core.errors import MachineError
    from flows.check import check
    try:
        check("bundle")
    except MachineError as error:
        print(error)
    """
    process = own.run(write(".", {"mine.py": script}) / "mine.py", program=[sys.executable], patience=4)
    eventually(lambda: containers_under(sandbox, "runs"), 240)
    own.stop()
    output, _ = ending(process, 60)
    assert "no longer answers" in output and not containers_under(sandbox, "runs")


def test_an_experiment_that_met_a_passing_fault_is_started_again(prefect_server, monkeypatch):
    faults, run_here = [httpx.ConnectError("refused")], flows.batch._run_here

    def refused_once(request):
        if faults:
            raise faults.pop()
        return run_here(request)

    monkeypatch.setattr(flows.batch, "_run_here", refused_once)
    assert flows.batch.batch(str(submissions(1))).status == "pass" and not faults


def test_a_servers_error_is_not_an_experiments_regression(prefect_server, monkeypatch):
    assert flows.batch.batch(str(submissions(3))).status == "pass"
    last, run_here = Path("runs/m/last_batch.json").read_text(), flows.batch._run_here

    def always_refused(request):
        if request.name == "sub_1":
            raise httpx.ReadTimeout("timed out")
        return run_here(request)

    monkeypatch.setattr(flows.batch, "_run_here", always_refused)
    with pytest.raises(ServerFault, match="timed out"):
        outcome(flows.batch.batch, "m.yaml", force=True)
    assert Path("runs/m/last_batch.json").read_text() == last
    assert sorted(path.parent.name for path in Path("runs/m/experiments").glob("*/revisions")) == ["sub-2", "sub-3"]
