"""The files that a request names: their paths and their digests."""

import os
import re
from pathlib import Path

from autocodabench.codabench.bundle.contents import open_bundle
from autocodabench.codabench.bundle.loose import open_input
from autocodabench.core.errors import InputError
from autocodabench.core.memo import remembered
from autocodabench.core.text import is_utf8, shown_name
from autocodabench.core.working_folder import env_file_values

_OTHER_VARIABLES = {
    "AZURE": ("OPENAI_API_VERSION",),
    "BEDROCK": ("AWS_",),
    "COHERE": ("CO_",),
    "GATEWAY": ("PYDANTIC_AI_GATEWAY_",),
    "HUGGINGFACE": ("HF_",),
}


def path_of(text: str) -> Path:
    return Path(text).expanduser().absolute()


def digest_of(path: Path) -> str:
    return remembered(path, lambda: open_input(path).digest)


def bundle_digest(path: Path) -> str:
    return remembered(("bundle", path), lambda: open_bundle(path).fingerprint)


def require_utf8(path: str) -> None:
    if not is_utf8(path):
        raise InputError(
            f"{shown_name(path)}: the name is not UTF-8 text (Latin-1?), so it cannot be stored. Rename it."
        )


def take_keys_from_env_file(model: str) -> str:
    """Put the variables of the model's provider into the environment, and return what they start with."""
    provider = re.split(r"[-:/]", model)[0].upper()
    starts = (f"{provider}_", *_OTHER_VARIABLES.get(provider, ()))
    for name, value in env_file_values().items():
        is_a_key = name.endswith("_API_KEY") and not name.startswith("PREFECT_")  # whatever its provider
        if value and (name.startswith(starts) or is_a_key):
            os.environ.setdefault(name, value)
    return provider


def keep_keys_from(data: Path | None) -> None:
    env_file = Path(".env")
    if data and env_file.is_file() and env_file.resolve().is_relative_to(data.resolve()):
        raise InputError(
            f"--data {data} holds .env, which containers may not see. Put the data into a folder of its own."
        )
