"""One Prefect flow to a file, each reading like its procedure. run.py is the command line."""

import importlib
from typing import Any

__all__: list[str] = []


def flow_named(command: str) -> Any:
    return getattr(importlib.import_module(f"flows.{command}"), command)
