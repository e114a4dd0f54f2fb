"""`serve`, and what its server shows of a run."""

import json
import os
import re
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
from helpers import COMMAND, api, eventually

from autocodabench.commands import COMMANDS

FINAL = ("COMPLETED", "FAILED", "CRASHED", "CANCELLED")


@contextmanager
def serving(*arguments, env=None):
    env = (env or os.environ) | {"AUTOCODABENCH_GPUS": "30"}
    with subprocess.Popen([*COMMAND, "serve", *arguments], stdout=subprocess.PIPE, text=True, env=env) as process:
        try:
            yield "".join(process.stdout.readline() for _ in range(4))
        finally:
            process.terminate()


def deployment(server, name):
    """By its flow's name, or in full."""
    name = name if "/" in name else f"{name}/{COMMANDS[name].deployment}"
    return eventually(lambda: api(server, f"deployments/name/{name}", method="GET").get("id"))


def start(server, flow, **parameters):
    return Shown(
        server, api(server, f"deployments/{deployment(server, flow)}/create_flow_run", parameters=parameters)["id"]
    )


def last_run_named(server, name):
    found = api(server, "flow_runs/filter", flow_runs={"name": {"any_": [name]}}, sort="START_TIME_DESC")
    return Shown(server, found[0]["id"]) if found else None


class Shown:
    """One flow run, as the UI gets it."""

    def __init__(self, server, id):
        self.server, self.id = server, id

    def read(self):
        return api(self.server, f"flow_runs/{self.id}", method="GET")

    def ended(self):
        eventually(lambda: self.read()["state_type"] in FINAL, 240)
        return self.read()["state_type"]

    def artifacts(self):
        found = api(self.server, "artifacts/filter", flow_runs={"id": {"any_": [self.id]}})
        return {each["key"]: each for each in found if each["key"]}

    def summary(self):
        return eventually(lambda: self.artifacts().get("summary"), 240)["data"]

    def link(self, ending):
        return next(each for each in re.findall(r"\]\((http[^)]+)\)", self.summary()) if each.endswith(ending))

    def fetch(self, link):
        return httpx.get(link, auth=tuple(self.server.login.split(":")), trust_env=False, timeout=60)

    def tasks(self):
        """The state of each, once none is under way. They reach the server some time after they happen."""

        def all_final():
            found = api(self.server, "task_runs/filter", flow_runs={"id": {"any_": [self.id]}})
            states = {each["name"]: each["state"] for each in found}
            return all(state and state["type"] in FINAL for state in states.values()) and states

        return eventually(all_final)

    def logs(self, until):
        def with_that_line():
            found = api(self.server, "logs/filter", logs={"flow_run_id": {"any_": [self.id]}})
            return any(until in each["message"] and not each["task_run_id"] for each in found) and found

        return eventually(with_that_line)

    def children(self):
        found = api(self.server, "flow_runs/filter", flow_runs={"parent_flow_run_id": {"any_": [self.id]}})
        return {each["name"]: Shown(self.server, each["id"]) for each in found}


@contextmanager
def webhook():
    """Yields its address, and the list of the bodies that it has got."""
    bodies = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            bodies.append(body if isinstance(body, dict) else {"not an object": body})
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/", bodies
        finally:
            server.shutdown()
