"""Serving the files of runs beside a Prefect server that is not the local one, and so does not serve them itself."""

import socket
import threading
import zlib
from contextlib import suppress

import uvicorn

from autocodabench.core.errors import MachineError
from autocodabench.core.runs.downloads import downloads_folder
from autocodabench.core.settings import settings
from tasks.file_server import FileServer


def start_file_server(api: str, *, may_use_spare: bool = False) -> tuple[threading.Thread, int]:
    """On loopback. Returns its thread, which ends with the process, and the port for new links."""
    listeners = {}
    for port in (settings().files_port, _spare_port()):  # earlier links may name either
        with suppress(OSError):
            listeners[port] = socket.create_server(("127.0.0.1", port))
    if not listeners or not (may_use_spare or settings().files_port in listeners):
        raise MachineError(f"Port {settings().files_port} cannot be used to serve files. Set AUTOCODABENCH_FILES_PORT.")
    server = uvicorn.Server(uvicorn.Config(FileServer(api).app, log_config=None, access_log=False))
    thread = threading.Thread(target=server.run, args=(list(listeners.values()),), name="files", daemon=True)
    thread.start()
    return thread, next(iter(listeners))


def _spare_port() -> int:
    """The same at every start, so that links to it stay good."""
    return 20_000 + zlib.crc32(bytes(downloads_folder())) % 10_000
