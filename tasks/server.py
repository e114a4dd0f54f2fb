"""Finding the Prefect server, or starting the local one. This comes first: Prefect reads its settings on import."""

import atexit
import base64
import functools
import http.client
import os
import signal
import subprocess
import time
import urllib.error
import urllib.request
import uuid
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from autocodabench.core.errors import MachineError
from autocodabench.core.locks import is_held
from autocodabench.core.processes import safe_environment, start_python
from autocodabench.core.runs.downloads import downloads_folder
from autocodabench.core.runs.records import read_record
from autocodabench.core.settings import settings
from tasks.server_choice import configured_api as configured_api

START_SECONDS = 180
NO_UPSTREAM = (502, 503, 504)  # what a proxy says while the server behind it is down
QUIET = {
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "DO_NOT_TRACK": "1",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
}


class Server(NamedTuple):
    """The address of a Prefect server."""

    api: str
    login: str | None = None  # user:password, known only for our own
    pid: int | None = None

    @property
    def directions(self) -> str:
        login = f"Password: {self.login}" if self.login else "Log in as that server's owner has told you."
        return f"Running at {self.api.removesuffix('/api')}\n{login}"


def home() -> Path:
    folder = settings().home / "server"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def status_of(address: str, authorization: str | None = None, seconds: float = 10) -> int | None:
    """The status of the answer to a GET, or None if none comes. A redirect, as to a login page, is not followed."""
    handlers: list[urllib.request.BaseHandler] = [_NoRedirects()]
    if "//127.0.0.1" in address:
        handlers.append(urllib.request.ProxyHandler({}))
    try:
        request = urllib.request.Request(address, headers={"Authorization": authorization} if authorization else {})
        with urllib.request.build_opener(*handlers).open(request, timeout=seconds) as answer:
            return int(answer.status)
    except urllib.error.HTTPError as refusal:
        return refusal.code
    except (OSError, ValueError, http.client.HTTPException):
        return None


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def answers(server: Server, seconds: float = 10) -> bool:
    api = server.api.rstrip("/")
    if server.login:  # proves that the port is still ours
        authorization = f"Basic {base64.b64encode(server.login.encode()).decode()}"
        return status_of(f"{api}/admin/version", authorization, seconds) == 200
    # One that refuses is there, and Prefect knows how to log in.
    return status_of(f"{api}/health", seconds=seconds) not in (None, *NO_UPSTREAM)


def is_local(api: str) -> bool:
    return api == getattr(local_server(), "api", None)


def local_server() -> Server | None:
    record = read_record(home() / "server.json")
    return (
        Server(record["api"], record["login"], record["pid"]) if record and is_held(home() / "running.lock") else None
    )


@functools.cache
def join() -> Server:
    """Point Prefect at the server, starting ours if need be. It may not answer yet: see `wait_for`."""
    if (api := configured_api()) and not is_local(api):
        os.environ["PREFECT_API_URL"] = api  # Prefect would miss it in a .env that starts with a byte order mark
        return Server(api)
    with FileLock(home() / "start.lock"):
        _register()
        server = local_server() or _start()
    os.environ.update(
        QUIET,
        PREFECT_API_URL=server.api,
        PREFECT_API_AUTH_STRING=server.login or "",
        PREFECT_HOME=str(home() / "client"),
    )
    os.environ.update(PREFECT_CLIENT_MAX_RETRIES="9", PREFECT_CLIENT_CSRF_SUPPORT_ENABLED="false")
    os.environ["NO_PROXY"] = os.environ["no_proxy"] = ",".join(
        filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), "127.0.0.1"])
    )
    return server


def wait_for(server: Server) -> None:
    deadline = time.monotonic() + (START_SECONDS if server.login else 0)
    while not answers(server):
        if not server.login:
            raise MachineError(
                f"No Prefect server answers at {server.api}. Start it, or unset PREFECT_API_URL to use a local one."
            )
        if time.monotonic() > deadline or not local_server():
            raise MachineError(f"The local Prefect server did not start. See {home() / 'server.log'}.")
        time.sleep(0.2)


def count_users() -> int:
    """How many commands are using the local server now."""
    return sum(is_held(client) for client in home().glob("clients/*"))


def stop() -> bool:
    with FileLock(home() / "start.lock"):
        server = local_server()
        if server and server.pid:
            os.kill(server.pid, signal.SIGTERM)
            with FileLock(home() / "running.lock", timeout=60):
                return True
    return False


def _register() -> None:
    """The server stays up while any process holds one of these locks."""
    path = home() / "clients" / uuid.uuid4().hex
    path.parent.mkdir(exist_ok=True)
    lock = FileLock(path, thread_local=False)
    lock.acquire()
    atexit.register(lock.release)


def _start() -> Server:
    with (home() / "server.log").open("wb") as log:
        keeper = start_python(
            ["-m", "tasks.server_keeper"],
            env=safe_environment() | {"AUTOCODABENCH_DOWNLOADS": str(downloads_folder())},  # it may be from .env
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    while keeper.poll() is None:
        with suppress(OSError):
            if (read_record(home() / "server.json") or {}).get("pid") == keeper.pid and (server := local_server()):
                return server
        time.sleep(0.05)
    raise MachineError(f"The local Prefect server did not start. See {home() / 'server.log'}.")
