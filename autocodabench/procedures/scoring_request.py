"""What the arguments of score and rank have in common."""

from collections.abc import Mapping
from typing import Any

from autocodabench.core.errors import InputError
from autocodabench.procedures.request import GpuRequest, WorkerRequest, short_name


class ScoringRequest(GpuRequest, WorkerRequest):
    """A command that runs submissions on a bundle. Its `paths` are what is submitted, and then the bundle."""

    bundle: str  # each command declares it again, as its place there is its place on the command line

    @classmethod
    def title(cls, arguments: Mapping[str, Any]) -> str:
        names = [short_name(arguments.get(field)) for field in cls.paths]
        return " on ".join(filter(None, names))

    def check(self) -> None:
        super().check()
        if not self.bundle.strip():
            raise InputError(f"{self.command} needs a bundle. Give its path.")
