"""The names of images: ours, the platform's, what makes any name valid, and what the worker asks of an image."""

import re

OUR_IMAGE = "autocodabench-cpu:1"
PLATFORM_IMAGE = "codalab/codalab-legacy:py312"
WORKER_PLATFORM = "linux/amd64"
_WORD = r"[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*"
IMAGE_NAME = re.compile(
    rf"(?P<name>(?:[\w.-]+(?::\d+)?/)?{_WORD}(?:/{_WORD})*)(?::(?P<tag>\w[\w.-]*))?(?P<digest>@sha256:[0-9a-f]{{64}})?"
)


def registry_of(name: str) -> str:
    """As Docker reads a name: its first part is a host only if it has a dot or a port, or is localhost."""
    first, slash, _ = name.partition("/")
    is_host = bool(slash) and ("." in first or ":" in first or first == "localhost")
    return first if is_host else "docker.io"


def is_root(user: str) -> bool:
    """Whether an image's USER, which may be empty or have a group after a colon, is root."""
    return user.partition(":")[0] in ("", "0", "root")
