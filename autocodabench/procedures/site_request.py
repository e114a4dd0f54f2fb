"""What the commands that speak to a site share: its address, and logging in."""

import logging
import threading
from typing import Annotated

from autocodabench.codabench.site.address import is_loopback, site_address
from autocodabench.codabench.site.client import Site
from autocodabench.codabench.site.tokens import SecretNamed, find_token, store_token
from autocodabench.procedures.options import Option
from autocodabench.procedures.request import Request

log = logging.getLogger("autocodabench")


class SiteRequest(Request):
    """A command that speaks to a site. The token is no argument, as Prefect stores those."""

    site: Annotated[str, Option("The site's address. There is no default.", "URL")] = ""

    @property
    def address(self) -> str:
        return site_address(self.site)

    def still_holds(self, result: object) -> bool:
        return False  # the site may have changed


def open_site(request: SiteRequest, secret_named: SecretNamed, stop: threading.Event) -> Site:
    _warn_of_plain_http(request.address)
    site = Site(request.address, find_token(request.address, secret_named), stop)
    log.info("On %s as %s", site.address, site.username)
    return site


def log_in(address: str, username: str, password: str) -> str:
    """Store the site's token, never the password, and say where."""
    _warn_of_plain_http(address)
    return str(store_token(address, Site(address, "").token_for(username, password)))


def _warn_of_plain_http(address: str) -> None:
    if address.startswith("http:") and not is_loopback(address):
        log.warning("%s is not https, so anyone on the way can read your login.", address)
