"""What the arguments of score and rank have in common."""

from collections.abc import Mapping
from typing import Annotated, Any

from autocodabench.core.errors import InputError
from autocodabench.procedures.options import Argument
from autocodabench.procedures.request import GpuRequest, WorkerRequest, short_name


class ScoringRequest(GpuRequest, WorkerRequest):
    """A command that runs submissions on a bundle. Its `paths` are what is submitted, and then the bundle."""

    bundle: Annotated[str, Argument("The bundle's folder or zip. It is not changed.")]

    @classmethod
    def title(cls, arguments: Mapping[str, Any]) -> str:
        names = [short_name(arguments.get(field)) for field in cls.paths]
        return " on ".join(filter(None, names))

    def check(self) -> None:
        super().check()
        if not self.bundle.strip():
            raise InputError(f"{self.command} needs a bundle. Give its path.")
