"""The temporary server that Prefect starts for a flow that is called from Python, with no server chosen."""

import functools
import os
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from typing import Any

from prefect.settings import get_current_settings

from autocodabench.core.processes import neutral_folder, safe_environment


def start_temporary_server_elsewhere() -> None:
    """Prefect runs it with `python -m` in the working folder, and has no setting for that."""
    if get_current_settings().api.url:
        return
    from prefect.server.api.server import SubprocessASGIServer  # slow, but Prefect is about to import it anyway

    start = SubprocessASGIServer.start

    @functools.wraps(start)
    def start_safely(server: SubprocessASGIServer, *arguments: Any, **options: Any) -> None:
        if server.running:
            return
        with _in_neutral_surroundings():
            start(server, *arguments, **options)

    SubprocessASGIServer.start = start_safely  # type: ignore[method-assign, assignment]


@contextmanager
def _in_neutral_surroundings() -> Iterator[None]:
    """The process is the caller's, so its folder and variables are put back."""
    changes = {name: value for name, value in safe_environment().items() if os.environ.get(name) != value}
    before = {name: os.environ[name] for name in changes if name in os.environ}
    folder = neutral_folder()
    os.environ.update(changes)
    try:
        with chdir(folder):
            yield
    finally:
        for name in changes:
            del os.environ[name]
        os.environ.update(before)
