"""The seam between a failed run and whatever repairs it: rules, or a model."""

from dataclasses import dataclass, field
from typing import Protocol

from autocodabench.core.budgets import MAX_ATTEMPTS
from autocodabench.core.results import Deviation

Files = dict[str, bytes]  # by relative path


@dataclass
class Diagnosis:
    """Why an attempt failed, with all that a repairer may know of it."""

    stage: str  # submission, ingestion, scoring, notebook or validation
    error: str
    output: str = ""
    timed_out: bool = False
    program: str = ""  # the failed program's folder in the bundle
    visible: list[str] = field(default_factory=list)  # the files in its mounts
    scorers: tuple[str, ...] = ()  # the folders of a bundle's scoring programs
    only_verified: bool = False  # whether an edit that the guard cannot verify is refused
    advice: str = ""  # why a repairer that was asked made no repair
    earlier: list[str] = field(default_factory=list)  # what was tried before, and how it ended
    max_attempts: int = MAX_ATTEMPTS["baseline"]  # of the loop that is asking


@dataclass
class Repair:
    """What a repairer proposes: new code, and perhaps another image or variables."""

    files: Files  # all the code, once repaired
    deviations: list[Deviation] = field(default_factory=list)
    image: str | None = None
    env: dict[str, str] = field(default_factory=dict)

    def then(self, other: "Repair | None") -> "Repair":
        if other is None:
            return self
        return Repair(other.files, self.deviations + other.deviations, other.image or self.image, self.env | other.env)


class Repairer(Protocol):
    """Proposes a repair for a failed attempt. The guard decides whether it is made."""

    learns: bool  # whether it may propose something else after a refusal

    def propose(self, files: Files, diagnosis: Diagnosis, image: str) -> Repair | None: ...
