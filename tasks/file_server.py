"""Serving the files that a run's links lead to, to whoever the Prefect server shows that run to.

A browser sends no password along a link. So the first answer is a page that takes it from the UI's storage, or asks for
it, and trades it for a short-lived cookie that is good for that run alone.
"""

import hmac
import secrets
import time
from pathlib import Path
from typing import Any
from uuid import UUID

import anyio.to_thread
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from autocodabench.core.runs.downloads import kept_files
from tasks.server import status_of

PREFIX = "/files"
COOKIE = "autocodabench-files"
COOKIE_SECONDS = 300
LOGIN_PAGE = Path(__file__).with_name("file_server.html")
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer"}
# A report has strangers' text in it, and may share its origin with the UI's password.
_SANDBOX = {"Content-Security-Policy": "sandbox allow-downloads allow-popups; frame-ancestors 'none'"}


class FileServer:
    """Answers for the runs of the Prefect server at `api`."""

    def __init__(self, api: str) -> None:
        self._api = api.rstrip("/")
        self._key = secrets.token_bytes(32)
        route = Route(PREFIX + "/{run:uuid}/{name:path}", self._answer, methods=["GET", "POST"])
        self.app = Starlette(routes=[route])

    async def _answer(self, request: Request) -> Response:
        run, name = request.path_params["run"], request.path_params["name"]
        wants_a_cookie = request.method == "POST"  # for which an earlier one is not enough
        if wants_a_cookie or not self._is_signed(request.cookies.get(COOKIE, ""), run):
            refusal = await anyio.to_thread.run_sync(self._refusal, run, request.headers.get("Authorization"))
            if refusal:
                return refusal
        file = (await anyio.to_thread.run_sync(kept_files, run)).get(name)
        if file is None or not file.is_file():
            return _refuse(404, "This run has no such file here. `clean --downloads` may have removed it.")
        if wants_a_cookie:
            return self._with_cookie(run)
        if name.endswith(".html"):
            return FileResponse(file, headers=_HEADERS | _SANDBOX, media_type="text/html")
        attachment = Path(name).name
        return FileResponse(file, headers=_HEADERS, media_type="application/octet-stream", filename=attachment)

    def _refusal(self, run: UUID, authorization: str | None) -> Response | None:
        """The caller's own credentials are used, and never ours."""
        status = status_of(f"{self._api}/flow_runs/{run}", authorization)
        if status == 200:
            return None
        if status in (401, 403):
            headers = _HEADERS | {"Content-Security-Policy": "frame-ancestors 'none'"}
            return HTMLResponse(LOGIN_PAGE.read_text(encoding="utf-8"), 401, headers)
        if status == 404:
            return _refuse(404, "The Prefect server has no such run.")
        return _refuse(503, "The Prefect server does not answer, so it cannot say who may see this. Try again.")

    def _with_cookie(self, run: UUID) -> Response:
        expiry = str(int(time.time()) + COOKIE_SECONDS)
        value = f"{expiry}.{self._signature(run, expiry)}"
        response = Response(status_code=204, headers=_HEADERS)
        response.set_cookie(COOKIE, value, COOKIE_SECONDS, path=f"{PREFIX}/{run}/", httponly=True)
        return response

    def _is_signed(self, cookie: str, run: UUID) -> bool:
        expiry, _, signature = cookie.partition(".")
        is_ours = hmac.compare_digest(signature.encode(), self._signature(run, expiry).encode())
        return is_ours and int(expiry) > time.time()

    def _signature(self, run: UUID, expiry: str) -> str:
        return hmac.new(self._key, f"{run} {expiry}".encode(), "sha256").hexdigest()


def with_files(app: Any, api: str) -> Any:
    """Wrap the local server's ASGI app, so that links work whenever the UI does."""
    files = FileServer(api).app

    async def wrapped(scope: dict[str, Any], receive: Any, send: Any) -> None:
        is_for_a_file = scope["type"] == "http" and scope["path"].startswith(f"{PREFIX}/")
        await (files if is_for_a_file else app)(scope, receive, send)

    return wrapped


def _refuse(status: int, reason: str) -> Response:
    return PlainTextResponse(reason, status, _HEADERS)
