"""A batch on a work pool, with a server that is not the local one of those who use it."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx
from batches import submissions
from helpers import COMMAND, ROOT, api, cli, eventually, write
from serving import last_run_named

from tasks.server_keeper import free_port

PREFECT = [sys.executable, "-P", "-m", "prefect"]


def in_background(stack, command, env):
    process = stack.enter_context(subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL))
    stack.callback(process.terminate)


def test_a_pool_runs_a_batch_and_its_files_are_linked(own, page):
    own.start()
    server, port = own.address, free_port(0)
    env = os.environ | {"PREFECT_API_URL": server.api, "PREFECT_API_AUTH_STRING": server.login}
    env |= {"PREFECT_WORKER_QUERY_SECONDS": "1", "AUTOCODABENCH_FILES_PORT": str(port)}
    env["AUTOCODABENCH_DOWNLOADS"] = str(Path("shared-downloads").absolute())
    submissions(2)
    write(".", {"subs/sub_2/expected_result.json": '{"metric": "accuracy", "score": 0.5}'})
    subprocess.run([*PREFECT, "work-pool", "create", "autocodabench", "--type", "process"], env=env, check=True)
    deploy = ["--no-prompt", "deploy", "--all", "--prefect-file", ROOT / "deployments/prefect.yaml"]
    subprocess.run([*PREFECT, *deploy], env=env, check=True)
    with ExitStack() as stack:
        in_background(stack, [*PREFECT, "worker", "start", "--pool", "autocodabench", "--work-queue", "cpu"], env)
        in_background(stack, [*COMMAND, "server", "files"], env)
        eventually(lambda: api(server, "work_pools/autocodabench/queues/cpu", "GET")["status"] == "READY")
        done = cli("batch", "m.yaml", "--distribute", "--json", env=env)
        rows = json.loads(done.stdout)["experiments"]
        assert [(each["status"], each["within_tolerance"]) for each in rows] == [("pass", None), ("fail", False)]

        missed = last_run_named(server, "sub_2")
        assert missed.read()["deployment_id"] and missed.ended() == "FAILED"
        link = missed.link("report.html")
        assert link.startswith(f"http://127.0.0.1:{port}/") and httpx.get(link, trust_env=False).status_code == 401

        page.goto(last_run_named(server, "m").link("/report.html"))
        page.locator("input[type=password]").fill(server.login)
        page.keyboard.press("Enter")
        page.get_by_role("link", name="sub_2").click()
        page.get_by_text("accuracy is 0.75; expected 0.5").first.wait_for()
        assert page.title().startswith("FAIL")
