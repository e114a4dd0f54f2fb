"""Requests to a site's API. The token goes to that one address, and follows no redirect and no link."""

from typing import Any
from urllib.parse import urljoin

import httpx

from autocodabench import __version__
from autocodabench.codabench.site.address import is_loopback
from autocodabench.codabench.site.faults import SiteFault, fault_of, require_success
from autocodabench.codabench.site.patience import Patience
from autocodabench.core.errors import InputError
from autocodabench.core.settings import settings
from autocodabench.core.text import printable, shorten

PAGE_SIZE = 1000
MAX_PAGES = 100_000


def http_client(site: str) -> httpx.Client:
    return httpx.Client(
        headers={"User-Agent": f"autocodabench/{__version__}"},
        timeout=settings().site_seconds,
        trust_env=not is_loopback(site),  # a proxy could not reach this machine's loopback
    )


class Connection:
    """One user's requests to one site. Each says what it is `doing`, for the message if it fails."""

    def __init__(self, address: str, token: str, patience: Patience) -> None:
        self.address = address
        self._patience = patience
        self._token = token

    def read(self, path: str, doing: str, **query: object) -> Any:
        """Only for a GET that changes nothing, as it is retried. Some of the site's GETs do change things."""
        return self._ask("GET", path, doing, is_repeatable=True, params=query)

    def read_list(self, path: str, doing: str, **query: object) -> list[Any]:
        """A list may come whole, or in pages."""
        items: list[Any] = []
        query["page_size"] = PAGE_SIZE
        for number in range(2, MAX_PAGES):
            reply = self.read(path, doing, **query)
            if isinstance(reply, list):
                return reply
            if not isinstance(reply, dict) or not isinstance(reply.get("results"), list):
                break
            items += reply["results"]
            if not reply.get("next") or not reply["results"]:
                return items
            # Behind a proxy the link may name another host, so only its query is taken.
            query |= dict(httpx.URL(str(reply["next"])).params) or {"page": str(number)}
        raise self._not_understood(doing)

    def set(self, path: str, doing: str, values: dict[str, Any]) -> Any:
        """A PATCH that leaves the same state however often it arrives."""
        return self._ask("PATCH", path, doing, is_repeatable=True, json=values)

    def send(self, method: str, path: str, doing: str, body: object = None, *, is_repeatable: bool = False) -> Any:
        return self._ask(method, path, doing, is_repeatable=is_repeatable, json=body)

    def redirect_of(self, path: str, doing: str) -> str | None:
        """Where a page sends this user, without going there."""
        reply = self._patience.retrying(lambda: self._request("GET", path, doing), is_repeatable=True)
        return urljoin(self.address + path, reply.headers["location"]) if reply.has_redirect_location else None

    def _ask(self, method: str, path: str, doing: str, *, is_repeatable: bool, **content: Any) -> Any:
        reply = self._patience.retrying(
            lambda: self._request(method, path, doing, **content), is_repeatable=is_repeatable
        )
        if reply.has_redirect_location:
            target = shorten(printable(reply.headers["location"].partition("?")[0]))
            raise InputError(f"{self.address} sends its callers on to {target}. If that is your site, name it instead.")
        try:
            return reply.json() if reply.content else None
        except (ValueError, RecursionError):
            raise self._not_understood(doing) from None

    def _request(self, method: str, path: str, doing: str, **content: Any) -> httpx.Response:
        self._patience.pause(0)
        headers = {"Accept": "application/json"}
        if self._token:
            headers["Authorization"] = f"Token {self._token}"
        try:
            # A client of its own: on a kept connection that the site has closed, nobody could tell what arrived.
            with http_client(self.address) as client:
                reply = client.request(method, self.address + path, headers=headers, auth=httpx.Auth(), **content)
        except httpx.HTTPError as error:
            raise fault_of(error, self.address, doing) from None
        require_success(reply, self.address, doing)
        return reply

    def _not_understood(self, doing: str) -> SiteFault:
        return SiteFault(f"{self.address} gave a reply that is not Codabench's when asked to {doing}. Check --site.")
