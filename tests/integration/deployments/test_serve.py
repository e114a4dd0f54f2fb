"""The service: the UI in a real browser, its links, and cancelling."""

import re
import time
import uuid
from pathlib import Path

import httpx
from experiments import idea, problem, solver
from gpu_slots import IMPORT, slots
from helpers import api, containers_under, eventually, write
from serving import Shown, deployment, serving, start

from autocodabench.core.runs.records import SCRATCH

SPEC = """spec: 1
title: Loans
task: classification
data: {source: loans.csv, target: late}
split: {kind: stratified, feedback: 0.2, final: 0.2, seed: 1}
metrics: [{name: accuracy}]
"""
LOANS = "debt,age,late\n" + "".join(f"{n % 17},{20 + n % 41},{int(n % 17 + n % 5 > 10)}\n" for n in range(200))


def test_a_new_user_gets_a_zip_that_stays_theirs(prefect_server, page, sandbox, sole_server_of_flows):
    with serving() as said:
        address, password = re.search(r"Running at (\S+)\nPassword: (\S+)", said).groups()
        missing_data_is_asked_for_by_its_field(prefect_server)
        write(".", {"loans.csv": LOANS})
        log_in(page, address, password)
        run = build_from_the_form(prefect_server, page, address)
        first = download_the_zip(page, address, run)
        assert first == Path("runs/loans/bundles/loans.zip").read_bytes()
        open_the_report(page, address, run)

        variant = start(prefect_server, "build/local", plan_text=SPEC.replace("seed: 1", "seed: 2"))
        checked = start(prefect_server, "check", bundle="runs/loans/bundles/loans.zip\n", task="0")
        assert (variant.ended(), checked.ended()) == ("COMPLETED", "COMPLETED")
        assert variant.read()["name"] == "Loans" and variant.fetch(variant.link(".zip")).content != first
        Path("runs/loans/bundles/loans.zip").write_text("Not even an edit in place reaches the link.")
        assert download_the_zip(page, address, run) == first

        links_without_their_right_are_refused(page, run, variant)
        cancel_a_gpu_holder(prefect_server, sandbox)


def missing_data_is_asked_for_by_its_field(server):
    run = start(server, "build", plan_text=SPEC, out="elsewhere")
    assert run.ended() == "FAILED"
    for text in (run.summary(), run.read()["state"]["message"]):
        assert "the field 'data'" in text and "--data" not in text and "Did you mean" not in text
    logs = run.logs(until="Finished in state Failed")
    (error,) = [each["message"] for each in logs if each["level"] >= 40]
    assert f"is not in {Path.cwd()}." in error
    assert not re.search("Traceback|RunFailed|unexpected exception", "".join(each["message"] for each in logs))


def log_in(page, address, password):
    page.goto(f"{address}/v2/login")
    page.locator("input[type=password]").fill(password)
    page.keyboard.press("Enter")
    page.wait_for_url(lambda url: "login" not in url)


def build_from_the_form(server, page, address):
    page.goto(f"{address}/v2/deployments/deployment/{deployment(server, 'build')}/run")
    page.get_by_text(f"Paths are relative to {Path.cwd()}").first.wait_for()
    name = f"my try {uuid.uuid4().hex}"
    page.locator("input[name=name]").fill(name)
    page.get_by_label("plan_text").fill(SPEC)
    page.get_by_role("button", name="Submit").click()
    (found,) = eventually(lambda: api(server, "flow_runs/filter", flow_runs={"name": {"any_": [name]}}))
    run = Shown(server, found["id"])
    assert (run.ended(), run.read()["name"]) == ("COMPLETED", name)
    artifacts = run.artifacts()
    assert set(artifacts) == {"summary", "findings", "scores", "plot", "progress"}
    assert all(each["description"] for each in artifacts.values())
    assert "Feedback**: accuracy" in run.summary() and "no public registry" in run.summary()
    assert f"Follow it at {address}/v2/runs/flow-run/{run.id}" in [each["message"] for each in run.logs("Follow")]
    return run


def open_the_summary(page, address, run):
    page.goto(f"{address}/v2/runs/flow-run/{run.id}?tab=Artifacts")
    page.get_by_role("heading", name="summary").click()


def download_the_zip(page, address, run):
    open_the_summary(page, address, run)
    with page.expect_download() as started:
        page.get_by_role("link", name="Download the zip").click()
    assert started.value.suggested_filename == "loans.zip"
    return Path(started.value.path()).read_bytes()


def open_the_report(page, address, run):
    open_the_summary(page, address, run)
    page.get_by_role("link", name="Open the report").click()
    assert "it is zipped" in page.inner_text("#verdict")
    assert page.evaluate("window.origin") == "null"  # so it could not read the UI's password
    with page.expect_download() as started:
        page.get_by_role("link", name="bundles/loans.zip").click()
    assert started.value.suggested_filename == "loans.zip"


def links_without_their_right_are_refused(page, run, other):
    link = run.link(".zip")
    stranger = page.context.browser.new_page()
    assert stranger.goto(link).status == 401
    stranger.locator("input[type=password]").fill("admin:a guess")
    stranger.keyboard.press("Enter")
    stranger.get_by_text("That is not the password.").wait_for()

    cookies = {each["name"]: each["value"] for each in page.context.cookies(link)}
    assert httpx.get(link, cookies=cookies, trust_env=False).status_code == 200
    assert httpx.post(link, cookies=cookies, trust_env=False).status_code == 401
    assert httpx.get(other.link(".zip"), cookies=cookies, trust_env=False).status_code == 401
    for name in ("run.json", "bundles/loans/competition.yaml", "%2e%2e/%2e%2e/server/server.json"):
        assert run.fetch(link.replace("bundles/loans.zip", name)).status_code == 404
    assert run.fetch(link.replace(run.id, str(uuid.uuid4()))).status_code == 404


def cancel_a_gpu_holder(server, sandbox):
    holder = solver(f"score(3)\n{IMPORT}with gpu_session([30], ID):\n    report(1); time.sleep(999)")
    run = start(server, "approach", problem=str(problem()), hypothesis=str(idea()), solver=str(holder))
    eventually(Path("runs/problem/approach_details/round_1_idea/logs/reports.jsonl").exists, 180)
    assert slots(30) == (1, 1) and containers_under(sandbox, "runs/problem")
    api(server, f"flow_runs/{run.id}/set_state", state={"type": "CANCELLING"})
    asked = time.monotonic()
    before_prefect_kills_it = 28
    eventually(lambda: slots(30) == (0, 1) and not containers_under(sandbox, "runs/problem"), before_prefect_kills_it)
    print(f"freed after {time.monotonic() - asked:.1f} s")
    assert (run.ended(), run.read()["name"]) == ("CANCELLED", "problem: idea")
    assert run.summary().startswith("## CANCELLED") and "score 3, status cancelled" in run.summary()
    assert {each["type"] for each in run.tasks().values()} == {"COMPLETED", "CANCELLED"}
    assert not Path("runs/problem", SCRATCH).exists()
