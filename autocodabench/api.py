"""The flows, under a name that no file of yours can shadow.

    from autocodabench.api import RunFailed, build

They live in the top-level packages `flows` and `tasks`. A project may well have modules of its own with those names,
which are neither run nor replaced by this import.
"""

import importlib.util
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from autocodabench.core.results import RunFailed

__all__ = [
    "RunFailed",
    "approach",
    "batch",
    "build",
    "check",
    "plan",
    "publish",
    "pull",
    "rank",
    "reformat",
    "score",
    "search",
]

_PACKAGES = ("flows", "tasks")
_INSTALLED_IN = Path(__file__).resolve().parents[1]


def _is_ours(package: str) -> bool:
    """Whether an import of this name would get our package. Nothing is executed to find out."""
    if package in sys.modules:
        origin = getattr(sys.modules[package], "__file__", None)
    else:
        origin = getattr(importlib.util.find_spec(package), "origin", None)
    return origin is not None and Path(origin).resolve() == _INSTALLED_IN / package / "__init__.py"


def _take_out(packages: list[str]) -> dict[str, ModuleType]:
    names = [name for name in sys.modules if name.partition(".")[0] in packages]
    return {name: sys.modules.pop(name) for name in names}


@contextmanager
def _our_packages() -> Iterator[None]:
    """Within this block the two names mean our packages. After it they mean what they did before."""
    shadowed = [package for package in _PACKAGES if not _is_ours(package)]
    theirs = _take_out(shadowed)
    try:
        for package in shadowed:
            spec = importlib.util.spec_from_file_location(package, _INSTALLED_IN / package / "__init__.py")
            assert spec and spec.loader
            sys.modules[package] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(sys.modules[package])
        yield
    finally:
        _take_out(shadowed)
        sys.modules.update(theirs)


with _our_packages():
    from flows.approach import approach
    from flows.batch import batch
    from flows.build import build
    from flows.check import check
    from flows.plan import plan
    from flows.publish import publish
    from flows.pull import pull
    from flows.rank import rank
    from flows.reformat import reformat
    from flows.score import score
    from flows.search import search
