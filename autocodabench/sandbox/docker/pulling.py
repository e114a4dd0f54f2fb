"""Pulling an image for Codabench's platform, and saying why that failed."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import docker
import requests
import urllib3
from docker.errors import DockerException

from autocodabench.sandbox.docker.credentials import login_for
from autocodabench.sandbox.image_names import WORKER_PLATFORM
from autocodabench.sandbox.protocol import Offered, PullFailed

_FAILURES = (DockerException, requests.RequestException, urllib3.exceptions.HTTPError)
_NO_PLATFORM = re.compile(r"no matching manifest|no match for platform|does not (match|provide) the specified platform")
_NO_IMAGE = re.compile(r"manifest unknown|name unknown|manifest for \S+ not found|: not found$")
NO_ACCESS = re.compile(r"\bdenied\b(?<!permission denied)|unauthorized|no basic auth credentials")
NO_ANSWER = re.compile(
    r"dial tcp|connection re(fused|set)|no such host|timeout|deadline exceeded|\bEOF\b|HTTP status: 5\d\d",
    re.IGNORECASE,
)


def pull_image(client: docker.DockerClient, name: str) -> None:
    pull = partial(client.api.pull, name, platform=WORKER_PLATFORM, stream=True, decode=True)
    if said := failure_of(lambda: pull(auth_config=login_for(name))):
        raise _explained(name, said)


def ask_registry(client: docker.DockerClient, name: str) -> Offered:
    try:
        found = client.api.inspect_distribution(name, auth_config={})
    except _FAILURES as error:
        raise _explained(name, _words_of(error)) from None
    platforms = {f"{each.get('os')}/{each.get('architecture')}" for each in found.get("Platforms") or []}
    return Offered(found["Descriptor"]["digest"], platforms)


def failure_of(transfer: Callable[[], Iterable[dict[str, Any]]]) -> str | None:
    """Run a pull or a push to its end, and return what the engine says if it fails."""
    try:
        # Once the engine has begun to answer, it can report a failure only as one of the steps.
        errors = [step.get("error") or step["errorDetail"]["message"] for step in transfer() if _is_error(step)]
    except _FAILURES as error:
        return _words_of(error)
    return str(errors[0]).strip() if errors else None


def _words_of(error: Exception) -> str:
    return str(getattr(error, "explanation", None) or error).strip()


def _is_error(step: dict[str, object]) -> bool:
    return "error" in step or "errorDetail" in step


def _explained(name: str, said: str) -> PullFailed:
    if _NO_PLATFORM.search(said):
        cause = f"its registry does not have it for {WORKER_PLATFORM}, which Codabench's workers are"
        fix = f"Build it with `--platform {WORKER_PLATFORM}`, and push it again."
    elif _NO_IMAGE.search(said):
        cause = "its registry has no such image"
        fix = "Check its name and tag, or push it."
    elif NO_ACCESS.search(said):
        cause = "its registry has no such image, or keeps it private"
        fix = "Check its name, or run `docker login`."
    elif NO_ANSWER.search(said):
        cause = "its registry cannot be reached"
        fix = "Check the network and the registry's address, then rerun."
    else:
        cause = "the download failed"
        fix = "Run this again."
    return PullFailed(name, f"{cause} ({said})", fix)
