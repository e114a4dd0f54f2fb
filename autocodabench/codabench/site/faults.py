"""How a request to a site can fail. What matters most is whether the site may have acted on it."""

import httpx

from autocodabench.core.errors import MachineError, ProductError
from autocodabench.core.text import printable, shorten

GOES_ON = "The same command goes on from here."


class SiteFault(MachineError):
    """The site or its storage failed, or could not be reached. It may have done what was asked."""


class NotDelivered(SiteFault):
    """The request surely had no effect, so it can be sent again."""


class SiteRefused(ProductError):
    """The site understood the request, and said no."""

    exit_code = 2

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message, status)
        self.message = message
        self.status = status

    def __str__(self) -> str:
        return self.message


def fault_of(error: httpx.HTTPError, place: str, doing: str) -> SiteFault:
    cause = shorten(str(error)) or type(error).__name__
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError):
        return NotDelivered(f"{place} cannot be reached ({cause}). Check its address and the network. {GOES_ON}")
    return SiteFault(f"{place} gave no whole reply when asked to {doing} ({cause}). {GOES_ON}")


def require_success(reply: httpx.Response, place: str, doing: str) -> None:
    status = reply.status_code
    if status in (429, 503):
        raise NotDelivered(f"{place} is too busy to {doing} (HTTP {status}). {GOES_ON}")
    if status >= 500 or status == 408:
        raise SiteFault(f"{place} failed to {doing} (HTTP {status}). {GOES_ON}")
    if status >= 400:
        raise SiteRefused(f"{place} refused to {doing} (HTTP {status}). {_reason(reply)}".rstrip(), status)


def _reason(reply: httpx.Response) -> str:
    """The site's errors have no single shape, and some are whole pages."""
    try:
        return shorten(printable(_words(reply.json())), 400)
    except (ValueError, RecursionError, httpx.ResponseNotRead):
        return ""


def _words(value: object) -> str:
    if isinstance(value, list):
        return " ".join(map(_words, value))
    if not isinstance(value, dict):
        return str(value)
    general = ("detail", "error", "error_msg", "non_field_errors")
    return " ".join(_words(said) if key in general else f"{key}: {_words(said)}" for key, said in value.items())
