"""Which programs run in each step, and what they see. This is where the two workers differ."""

import filecmp
import shutil
from abc import ABC, abstractmethod
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from autocodabench.codabench.bundle.commands import read_metadata
from autocodabench.codabench.bundle.competition import Task
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.codabench.releases import CURRENT, OLD, Release
from autocodabench.core.files import hash_values
from autocodabench.sandbox.protocol import Mount


class Refused(Exception):
    """The worker fails the submission at this stage, with this message."""

    def __init__(self, stage: str, message: str) -> None:
        super().__init__(message)
        self.stage = stage
        self.message = message


class Launch(NamedTuple):
    """A program of the bundle or of the submission, unpacked and ready to run."""

    stage: str
    command: str  # as written, with its placeholders
    mounts: list[Mount]


class Layout(ABC):
    """The folders of one submission on one task, as a worker unpacks and mounts them."""

    def __init__(self, folder: Path, bundle: Tree, task: Task, submission: Tree) -> None:
        self.folder = folder
        self.task = task
        self.submission = submission
        self.parts = {role: bundle.part(path) for role, path in task.parts.items()}
        self.predictions = self._empty("input/res")  # the prediction step's output, and the scorer's input
        self.output = self._empty("output")  # the scoring step's
        self.displaced = folder / "displaced"  # ingestion's files that submitted ones have replaced
        self._data_copies: set[Path] = set()

    @abstractmethod
    def for_prediction(self) -> list[Launch]: ...

    @abstractmethod
    def for_scoring(self) -> list[Launch]: ...

    def digest_of(self, mounted: Path) -> str | None:
        """Of a fresh copy of the input data, which may be too large to be read again for every step."""
        if mounted not in self._data_copies:
            return None
        data = self.parts["input_data"]
        return hash_values(data.digest, {name: data.hash_of(name) for name in data.clutter})

    @property
    def _ingests_first(self) -> bool:
        return "ingestion_program" in self.parts and not self.task.ingestion_during_scoring

    @cached_property
    def _code(self) -> Path:
        return self.submission.extract(self.folder / "submission", with_clutter=True)

    def _scorers_mounts(self) -> list[Mount]:
        if "reference_data" in self.parts:
            self.parts["reference_data"].extract(self.folder / "input/ref", with_clutter=True)
        return [
            Mount(self.output, "/app/output", "rw"),
            Mount(self.predictions.parent, "/app/input", "rw"),
            Mount(self.predictions, "/app/input/res", "rw"),  # a mount point cannot be swapped for a link
            Mount(self._empty("shared"), "/app/shared", "rw"),
        ]

    def _input_data(self, output: Path) -> list[Mount]:
        """The step that writes to `output` gets a copy of its own, as programs may change it."""
        if "input_data" not in self.parts:
            return []
        copy = self.parts["input_data"].extract(self.folder / f"data-for-{output.name}", with_clutter=True)
        self._data_copies.add(copy)
        return [Mount(copy, "/app/input_data", "rw")]

    def _program(self, stage: str, mounts: list[Mount]) -> list[Launch]:
        """The bundle's program for this stage, or nothing if it has none with a command."""
        program = self.parts.get(f"{stage}_program")
        command = read_metadata(program).command if program is not None else None
        if program is None or not command:
            return []
        code = program.extract(self.folder / stage, with_clutter=True)
        return [self._launch(stage, code, command, mounts)]

    def _launch(self, stage: str, code: Path, command: str, mounts: list[Mount]) -> Launch:
        own = Mount(code, "/app/program", "rw")
        hosts_data = Mount(self._empty("data"), "/app/data")
        return Launch(stage, command, [own, *mounts, hosts_data])

    def _empty(self, name: str) -> Path:
        (self.folder / name).mkdir(parents=True, exist_ok=True)
        return self.folder / name


class CurrentLayout(Layout):
    """The submission is read-only and never runs by itself. Its files are copied over the predictions."""

    def for_prediction(self) -> list[Launch]:
        return self._ingestion(self.predictions) if self._ingests_first else []

    def for_scoring(self) -> list[Launch]:
        self._copy_submission_over_predictions()
        beside = self._ingestion(self.output) if self.task.ingestion_during_scoring else []
        scorer = self._program("scoring", [*self._scorers_mounts(), Mount(self._code, "/app/ingested_program")])
        return [*beside, *scorer]

    def _ingestion(self, output: Path) -> list[Launch]:
        mounts = [
            Mount(output, "/app/output", "rw"),
            *self._input_data(output),
            Mount(self._code, "/app/ingested_program"),
        ]
        return self._program("ingestion", mounts)

    def _copy_submission_over_predictions(self) -> None:
        for name in self.submission.files:
            own, shipped = self.predictions / name, self._code / name
            if name != "metadata" and own.is_file() and not filecmp.cmp(own, shipped, shallow=False):
                (self.displaced / name).parent.mkdir(parents=True, exist_ok=True)
                own.rename(self.displaced / name)
        with suppress(shutil.Error):  # a folder where ingestion wrote a file: the worker logs that, and goes on
            shutil.copytree(self._code, self.predictions, dirs_exist_ok=True)


class OldLayout(Layout):
    """Submitted files are copied to the output before ingestion runs, unless the submission has a metadata file."""

    def for_prediction(self) -> list[Launch]:
        metadata = read_metadata(self.submission)
        nothing_runs = not metadata.command and not self._ingests_first
        if metadata.problem or (metadata.file and nothing_runs):
            fault = metadata.problem or "has no command, and no ingestion program runs in this step"
            raise Refused("submission", f"The submission's {metadata.file} {fault}. Correct or remove that file.")
        if metadata.file is None:  # the worker takes such a submission for results
            self.submission.extract(self.predictions, with_clutter=True)
        if nothing_runs:
            return []
        mounts = [Mount(self.predictions, "/app/output", "rw"), *self._input_data(self.predictions)]
        launches = []
        if metadata.command:
            launches.append(self._launch("submission", self._code, metadata.command, mounts))
        if self._ingests_first:
            launches += self._program("ingestion", [*mounts, Mount(self._code, "/app/ingested_program", "rw")])
        return launches

    def for_scoring(self) -> list[Launch]:
        mounts = self._scorers_mounts()
        beside = []
        if self.task.ingestion_during_scoring:
            mounts += self._input_data(self.output)
            beside = self._program("ingestion", [*mounts, Mount(self.predictions, "/app/ingested_program", "rw")])
        return [*beside, *self._program("scoring", mounts)]


LAYOUTS: dict[Release, type[Layout]] = {CURRENT: CurrentLayout, OLD: OldLayout}
