"""A server that a test may stop, and the trials that have a quick and a long form."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
from batches import finishes, ran, submissions
from experiments import idea, problem, solver
from helpers import COMMAND, cli, containers_under, eventually

import flows.batch
from autocodabench.core.runs.records import read_record
from tasks.server import Server

FOR_EVER = "score(3); report(1); time.sleep(999)"


class OwnServer:
    """A local server in a private home, and the commands that use it."""

    def __init__(self, home, stack):
        self._home, self._stack = home, stack
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
        self.env |= {"AUTOCODABENCH_HOME": str(home), "PREFECT_HOME": str(home / "no-profile")}
        stack.callback(self.stop)

    def start(self):
        code = "from tasks import server; server.wait_for(server.join())"
        subprocess.run([sys.executable, "-c", code], env=self.env, check=True)

    def stop(self):
        return cli("server", "stop", env=self.env).stdout

    @property
    def address(self):
        record = read_record(self._home / "server/server.json")
        return Server(record["api"], record["login"], record["pid"])

    def run(self, *arguments, program=COMMAND, patience=None):
        env = self.env | ({"AUTOCODABENCH_OUTAGE_SECONDS": str(patience)} if patience else {})
        process = subprocess.Popen(
            [*program, *arguments],
            env=env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # as in a terminal
        )
        self._stack.callback(process.kill)
        return process

    @contextmanager
    def frozen(self):
        (process,) = psutil.Process(self.address.pid).children()
        process.suspend()
        try:
            yield
        finally:
            process.resume()


def approach(code=FOR_EVER):
    return ["approach", problem(), "--hypothesis", idea(), "--solver", solver(code), "--time-limit", "10m", "--json"]


def until_the_solver_reports():
    eventually(Path("runs/problem/approach_details/round_1_idea/logs/reports.jsonl").exists, 240)


def finished_experiments():
    return len(list(Path("runs/m/experiments").glob("*/result.json")))


def ending(process, seconds):
    began = time.monotonic()
    output, progress = process.communicate(timeout=seconds)
    print(f"ended after {time.monotonic() - began:.1f} s")
    return output, progress


def a_batch_that_loses_its_server_ends_with_3_and_then_resumes(own, patience, sandbox, prefect_server):
    process = own.run("batch", submissions(12), "--json", patience=patience)
    eventually(lambda: finished_experiments() >= 2, 240)
    assert "1 run was using it" in own.stop()
    output, progress = ending(process, 60)
    assert process.returncode == 3 and "Traceback" not in progress
    assert json.loads(output)["error"].startswith("The Prefect server failed: it no longer answers")
    assert " fail " not in progress and " error " not in progress and not Path("runs/m/last_batch.json").exists()
    eventually(lambda: not containers_under(sandbox, "runs"), 10)
    again = flows.batch.batch("m.yaml")
    assert len(ran(again)) <= 10 and list(finishes().values()) == [1] * 12 and again.changes == []


def ctrl_c_ends_a_run_whatever_became_of_its_server(own, fate, sandbox):
    process = own.run(*approach(), patience=600)
    until_the_solver_reports()
    if fate == "stopped":
        own.stop()
    with own.frozen() if fate == "frozen" else ExitStack():
        process.send_signal(signal.SIGINT)
        output, _ = ending(process, 20)
    assert process.returncode == 130 and json.loads(output)["error"].startswith("The run was cancelled")
    eventually(lambda: not containers_under(sandbox, "runs"), 20)
