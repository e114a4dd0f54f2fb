"""Serving the files of runs beside a Prefect server that is not the local one, and so does not serve them itself."""

import socket
import threading

import uvicorn

from autocodabench.core.errors import MachineError
from autocodabench.core.settings import settings
from tasks.file_server import FileServer


def start_file_server(api: str, *, or_any_port: bool = False) -> tuple[threading.Thread, int]:
    """On loopback. Returns its thread, which ends with the process, and its port."""
    port = settings().files_port
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        if not or_any_port:
            raise MachineError(
                f"Port {port} cannot be used to serve files ({error.strerror}). Set AUTOCODABENCH_FILES_PORT."
            ) from None
        listener = socket.create_server(("127.0.0.1", 0))
    server = uvicorn.Server(uvicorn.Config(FileServer(api).app, log_config=None, access_log=False))
    thread = threading.Thread(target=server.run, args=([listener],), name="files", daemon=True)
    thread.start()
    return thread, listener.getsockname()[1]
