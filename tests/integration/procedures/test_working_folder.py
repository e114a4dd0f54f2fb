"""Standing in a stranger's folder: nothing in it is run on the host, or read as our settings."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from helpers import api, cli, eventually, tiny_bundle, write
from strangers import PREDICTIONS, a_submission_is_not_run_on_the_host_however_its_run_ends
from traps import SCRIPT, set_traps, sprung

from autocodabench.procedures.score import ScoreRequest
from flows.score import score

# Any of these ends a run that reads it.
BAD_SETTINGS = {
    ".env": "AUTOCODABENCH_MEMORY=none\nPREFECT_API_REQUEST_TIMEOUT=never",
    "prefect.toml": "[",
    "pyproject.toml": "[",
}


@pytest.mark.parametrize(("command", "ending"), [("module", signal.SIGKILL), ("script", signal.SIGHUP)])
def test_a_submission_is_not_run_on_the_host_however_its_run_ends(command, ending, prefect_server, sandbox):
    a_submission_is_not_run_on_the_host_however_its_run_ends(command, ending, prefect_server, sandbox)


def test_a_strangers_settings_are_passed_over_and_the_run_folder_stays_put(prefect_server):
    tiny_bundle(results=True)
    inside = write("entry/notes", BAD_SETTINGS)
    write("entry", PREDICTIONS)
    done = cli("score", "../../bundle", "..", "--json", cwd=inside)
    assert done.returncode == 0, done.stdout + done.stderr
    assert json.loads(done.stdout)["run_dir"] == str(inside / "runs/entry")
    assert done.stderr.count("Passed over .env, prefect.toml, pyproject.toml here") == 1
    run = api(prefect_server, f"flow_runs/{re.search(r'flow-run/([0-9a-f-]+)', done.stderr)[1]}", method="GET")
    assert run["name"] == "entry on bundle"


def test_a_batch_passes_over_the_settings_of_any_of_its_experiments(prefect_server):
    tiny_bundle(results=True)
    manifest = "experiments:\n- {flow: score, bundle: bundle, submission: entry}"
    entry = write("entry", PREDICTIONS | BAD_SETTINGS)
    write(".", {"m.yaml": manifest})
    done = cli("batch", "../m.yaml", cwd=entry)
    assert done.returncode == 0 and (entry / "runs/m/results.csv").exists(), done.stderr


def test_validate_and_python_flows_pass_over_them_too(prefect_server, monkeypatch):
    bundle = tiny_bundle({".env": "AUTOCODABENCH_MEMORY=none"}, results=True)
    assert "Passed over .env" in cli("validate", ".", cwd=bundle).stderr
    monkeypatch.chdir(bundle)
    assert score(".", "solution", out="../out").scores == {"accuracy": 0.75}
    assert Path.cwd() == bundle


@pytest.mark.acceptance
def test_a_served_run_imports_nothing_from_where_serve_stands(prefect_server, sole_server_of_flows):
    tiny_bundle(results=True, folder="here/bundle")
    marks = set_traps("here")
    write("here", {".env": "AUTOCODABENCH_MEMORY=1g", "flows/__init__.py": f"open({str(marks / 'flows')!r}, 'w')"})
    env = os.environ | {"PATH": f".:{os.environ['PATH']}"}
    with subprocess.Popen([SCRIPT, "serve"], cwd="here", env=env, stdout=subprocess.DEVNULL) as served:
        try:
            deployment = eventually(lambda: api(prefect_server, "deployments/name/score/local", method="GET").get("id"))
            parameters = {"bundle": "bundle", "submission": "bundle/solution"}
            run = api(prefect_server, f"deployments/{deployment}/create_flow_run", parameters=parameters)["id"]

            def state():
                return api(prefect_server, f"flow_runs/{run}", method="GET")["state_type"]

            eventually(lambda: state() in ("COMPLETED", "FAILED", "CRASHED"), 180)
        finally:
            served.terminate()
    assert (state(), sprung(marks)) == ("COMPLETED", [])
    recorded = json.loads(Path("here/runs/solution/run.json").read_text())["fingerprint"]
    assert recorded == ScoreRequest(bundle="here/bundle", submission="here/bundle/solution", memory="1g").fingerprint
