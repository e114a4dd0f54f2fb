"""The addresses of a site and of its competitions, as people type and paste them."""

import ipaddress
import re
from urllib.parse import urlsplit

from autocodabench.core.errors import InputError

_EXAMPLE = "Write it like --site https://codabench.example.org."
_PAGE = re.compile(r"/(api|competitions)(/.*)?$")


def site_address(text: str) -> str:
    """The site's root, with no slash at its end."""
    text = text.strip()
    if not text:
        raise InputError(f"No site is named, and there is no default one. {_EXAMPLE}")
    try:
        parts = urlsplit(text if "://" in text else f"https://{text}")
        port = parts.port
    except ValueError:
        raise InputError(f"--site is not a web address. {_EXAMPLE}") from None
    # It is not quoted back, as it may hold a password or a competition's secret key.
    if "@" in parts.netloc or parts.query:
        raise InputError(f"--site holds a login or a '?', which would be stored with the run. {_EXAMPLE}")
    if parts.scheme not in ("http", "https") or not parts.hostname or re.search(r"\s", text):
        raise InputError(f"--site {text!r} is not a web address. {_EXAMPLE}")
    host = parts.netloc.lower()
    if port == {"http": 80, "https": 443}[parts.scheme]:
        host = host.rpartition(":")[0]
    folder = _PAGE.sub("", parts.path).rstrip("/")
    return f"{parts.scheme}://{host}{folder}"


def competition_number(text: str, site: str) -> int:
    """From a number, or from the address of the competition's page on this site."""
    text = text.strip()
    if re.fullmatch(r"[0-9]{1,12}", text):
        return int(text)
    if "?" in text:
        raise InputError("The competition's address holds a '?', which would be stored. Give its number alone.")
    page = re.search(r"/competitions/([0-9]{1,12})(/|$)", text)
    if not page:
        raise InputError(f"{text!r} names no competition. Give its number, as in {competition_address(site, 123)}.")
    if site_address(text) != site:
        raise InputError(f"{text} is not on {site}. Correct one of the two.")
    return int(page[1])


def competition_address(site: str, number: int) -> str:
    return f"{site}/competitions/{number}/"


def is_loopback(address: str) -> bool:
    """Whether a web address, or a host with its port, is this machine's own."""
    host = urlsplit(address if "://" in address else f"//{address}").hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
