"""Where a site's token comes from. It is never an argument, so no run stores it."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from autocodabench.codabench.site.address import site_address
from autocodabench.core.errors import InputError
from autocodabench.core.files import hash_values, write_json
from autocodabench.core.results import Record
from autocodabench.core.runs.records import FORMAT, read_model
from autocodabench.core.settings import settings
from autocodabench.core.working_folder import env_file_values

VARIABLE = "AUTOCODABENCH_TOKEN"
SecretNamed = Callable[[str], object]  # the value of a Secret block, or None


class Login(Record):
    """What `login` stores for one site."""

    format: int = FORMAT
    site: str
    token: str


def secret_name(site: str) -> str:
    """The name of the site's Secret block. Addresses that differ only in punctuation share it."""
    host = site.removeprefix("https://")
    return "codabench-token-" + re.sub(r"[^a-z0-9]+", "-", host.lower()).strip("-")


def token_in_variables() -> str | None:
    return os.environ.get(VARIABLE) or env_file_values().get(VARIABLE)


def find_token(site: str, secret_named: SecretNamed) -> str:
    token = token_in_variables() or _token_in_secret(site, secret_named) or _stored_token(site)
    if not token:
        raise InputError(
            f"There is no token for {site}. Run `autocodabench login --site {site}`, set {VARIABLE}, or make a Prefect"
            f" Secret block named {secret_name(site)}."
        )
    token = token.strip().removeprefix("Token ")
    if not re.fullmatch(r"[!-~]+", token):
        raise InputError(f"The token for {site} holds spaces or unusual characters. Copy it again.")
    return token


def store_token(site: str, token: str) -> Path:
    file = _login_file(site)
    file.parent.mkdir(0o700, parents=True, exist_ok=True)
    write_json(file, Login(site=site, token=token).model_dump(), mode=0o600)
    return file


def _token_in_secret(site: str, secret_named: SecretNamed) -> str | None:
    """A block that also holds its site's address gives the token to that very site, and to no look-alike."""
    value = secret_named(secret_name(site))
    if not isinstance(value, dict):
        return None if value is None else str(value)
    if value.keys() != {"site", "token"}:
        raise InputError(f"The Secret block {secret_name(site)} must hold a token, or JSON with 'site' and 'token'.")
    return str(value["token"]) if site_address(str(value["site"])) == site else None


def _stored_token(site: str) -> str | None:
    login = read_model(_login_file(site), Login)
    return login.token if login and login.site == site else None


def _login_file(site: str) -> Path:
    return settings().home / "logins" / f"{hash_values(site)[:16]}.json"
