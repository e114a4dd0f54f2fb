"""The local Prefect server itself. It ends with its keeper, however that ends: its input is a pipe from there."""

import os
import signal
import sys
import threading
from typing import Any

import uvicorn

from tasks.file_server import with_files
from tasks.server_replay import with_earlier_names, with_replayed_submits


def with_quick_retries(app: Any) -> Any:
    """SQLite answers 503 when two writes meet. That is mostly over at once, but an untold client waits 2 s."""
    refusals: dict[str, int] = {}  # in a row, for each path

    async def wrapped(scope: Any, receive: Any, send: Any) -> None:
        async def sending(message: Any) -> None:
            earlier = refusals.pop(scope["path"], 0) if "status" in message else 0
            if message.get("status") == 503:
                refusals[scope["path"]] = min(earlier + 1, 7)
                message["headers"] = [*message.get("headers", []), (b"retry-after", b"%.1f" % (0.1 * 2**earlier))]
            await send(message)

        await app(scope, receive, sending)

    return wrapped


def end_with_keeper() -> None:
    sys.stdin.read()
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=end_with_keeper, daemon=True).start()
    from prefect.server.api.server import create_app

    options: dict[str, Any] = {"log_level": "warning", "timeout_graceful_shutdown": 3, "timeout_keep_alive": 120}
    app = with_quick_retries(with_replayed_submits(with_earlier_names(create_app())))
    app = with_files(app, f"http://127.0.0.1:{sys.argv[1]}/api")
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), **options)
