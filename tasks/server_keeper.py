"""The background process that runs the local Prefect server, restarts it if it dies, and ends it when idle."""

import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress

from filelock import FileLock, Timeout

from autocodabench.core.files import write_json
from autocodabench.core.locks import is_held
from autocodabench.core.processes import start_python
from autocodabench.core.runs.records import read_record
from autocodabench.core.settings import settings
from tasks.server import QUIET, home


def free_port(preferred: int) -> int:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", preferred))
        except OSError:
            probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def in_use() -> bool:
    for client in home().glob("clients/*"):
        if is_held(client):
            return True
        client.unlink(missing_ok=True)
    return False


def keep() -> None:
    running = FileLock(home() / "running.lock", timeout=10)
    running.acquire()
    earlier = read_record(home() / "server.json") or {}  # the same address and password, so that old links work
    port, login = free_port(earlier.get("port", 0)), earlier.get("login") or f"admin:{secrets.token_urlsafe(18)}"
    api = f"http://127.0.0.1:{port}/api"
    write_json(
        home() / "server.json", {"format": 1, "api": api, "port": port, "login": login, "pid": os.getpid()}, 0o600
    )
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("PREFECT_") and not name.endswith("_API_KEY")
    } | QUIET
    env |= {
        "PREFECT_HOME": str(home()),
        "PREFECT_API_URL": api,
        "PREFECT_SERVER_API_AUTH_STRING": login,
        "PREFECT_API_AUTH_STRING": login,
        "PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE": "prefect.server.concurrency.lease_storage.filesystem",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home() / "ui"),
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    }
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    for _ in range(5):
        with start_python(["-m", "tasks.server_process", str(port)], env=env, stdin=subprocess.PIPE) as server:
            if _idles_out(server):
                return


def _idles_out(server: "subprocess.Popen[bytes]") -> bool:
    """False if the server dies first. True with the start lock held, so that nobody joins a server that is ending."""
    starting, last_used = FileLock(home() / "start.lock", timeout=0), time.monotonic()
    while server.poll() is None:
        time.sleep(1)
        with suppress(Timeout):
            starting.acquire()
            if in_use():
                last_used = time.monotonic()
            elif time.monotonic() - last_used > settings().idle_minutes * 60 or not (home() / "server.json").exists():
                server.communicate()
                (home() / "running.lock").unlink(missing_ok=True)
                return True
            starting.release()
    return False


if __name__ == "__main__":
    keep()
