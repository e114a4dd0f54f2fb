"""Where a site's token comes from. It is never an argument, so no run stores it."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from autocodabench.core.errors import InputError
from autocodabench.core.files import hash_values, write_json
from autocodabench.core.results import Record
from autocodabench.core.runs.records import FORMAT, read_model
from autocodabench.core.settings import settings
from autocodabench.core.working_folder import env_file_values

VARIABLE = "AUTOCODABENCH_TOKEN"
SecretNamed = Callable[[str], str | None]


class Login(Record):
    """What `login` stores for one site."""

    format: int = FORMAT
    site: str
    token: str


def secret_name(site: str) -> str:
    """The name of the site's Secret block. It holds the address, so that no form can send the token elsewhere."""
    host = site.removeprefix("https://")
    return "codabench-token-" + re.sub(r"[^a-z0-9]+", "-", host.lower()).strip("-")


def token_in_variables() -> str | None:
    return os.environ.get(VARIABLE) or env_file_values().get(VARIABLE)


def find_token(site: str, secret_named: SecretNamed) -> str:
    token = token_in_variables() or secret_named(secret_name(site)) or _stored_token(site)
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


def _stored_token(site: str) -> str | None:
    login = read_model(_login_file(site), Login)
    return login.token if login and login.site == site else None


def _login_file(site: str) -> Path:
    return settings().home / "logins" / f"{hash_values(site)[:16]}.json"
