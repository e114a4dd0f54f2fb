"""What a user asks for: a command's arguments, its run folder, and a fingerprint of its inputs."""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import ConfigDict, field_validator

from autocodabench import __version__
from autocodabench.codabench.releases import CURRENT, OLD, Release
from autocodabench.core.errors import InputError
from autocodabench.core.files import hash_values
from autocodabench.core.results import Record, Result
from autocodabench.core.runs.choosing import Work, folder_for
from autocodabench.core.settings import settings, size_in_bytes
from autocodabench.core.working_folder import pass_over_if_inside
from autocodabench.procedures.inputs import digest_of, path_of, require_utf8
from autocodabench.procedures.options import Argument, Option

WORKER_RULES = 2  # goes up when a submission could fare differently, so that no earlier verdict is reused


class Request(Record):
    """The arguments of one command. Its fields are the command's flags, and its flow's parameters."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    command: ClassVar[str]
    result_type: ClassVar[type[Result]]
    paths: ClassVar[tuple[str, ...]]  # the fields that name inputs; the first names the run
    strangers_code: ClassVar[tuple[str, ...]] = ()  # those of them that hold code under test
    other_work: ClassVar[tuple[str, ...]] = ()  # with another value here it is other work, and gets another folder
    places: ClassVar[tuple[str, ...]] = ()  # where it writes in its run folder, beside the records of every run
    result_copies: ClassVar[tuple[str, ...]] = ()  # more names under which result.json is stored
    checked_with_manifest: ClassVar[bool] = False  # a bad argument stops a whole batch, not only its own row
    progress_log: ClassVar[str] = ""  # the one logger whose lines the terminal shows, if not all
    flow_names: ClassVar[dict[str, str]] = {}  # the fields that its flow calls by another name

    out: Annotated[str, Option("The run folder.  [default: runs/<name of the input>]", "DIR", changes_result=False)] = (
        ""
    )
    force: Annotated[bool, Option("Run even if nothing has changed since the last run.", changes_result=False)] = False

    @field_validator("*", mode="before")
    @classmethod
    def _is_text(cls, value: object) -> object:
        if isinstance(value, str):
            require_utf8(value)
        return value

    @classmethod
    def declaration_of(cls, field: str) -> Argument | Option:
        (declaration,) = [each for each in cls.model_fields[field].metadata if isinstance(each, Argument | Option)]
        return declaration

    @classmethod
    def title(cls, arguments: Mapping[str, Any]) -> str:
        """What a run is called in the UI. The arguments have not been checked yet."""
        return short_name(arguments.get(cls.paths[0]))

    @property
    def inputs(self) -> tuple[Path, ...]:
        return tuple(path_of(getattr(self, field)) for field in self._given(self.paths))

    @property
    def name(self) -> str:
        source = path_of(getattr(self, self.paths[0])).resolve()
        return (source.stem if source.is_file() else source.name) or "runs"

    @property
    def folder(self) -> Path:
        return path_of(self.out) if self.out else folder_for(self.name, self.work, self.inputs)

    @property
    def work(self) -> Work:
        values = {field: getattr(self, field) for field in self._given(self.other_work)}
        for field in self._given(self.paths[:1]):  # what different runs have made often has one name
            if path_of(getattr(self, field)).is_relative_to(Path("runs").absolute()):
                values[field] = getattr(self, field)
        for field in values.keys() & self.paths:  # relative, so that a project can be moved
            values[field] = os.path.relpath(path_of(values[field]).resolve())
        return Work(self.command, hash_values(values), self.command)

    @property
    def needs_engine(self) -> bool:
        """Whether containers will run on this machine."""
        return False

    @property
    def takes_a_gpu(self) -> bool:
        """Whether the run waits for one GPU, and gives it to all its containers."""
        return False

    @property
    def chosen_model(self) -> str:
        return ""

    @property
    def identities(self) -> tuple[str, ...]:
        """What must stay the same for a run to go on from where it stood, as this and earlier releases record it.

        With none, it starts over.
        """
        return ()

    def check(self) -> None:
        """Refuse arguments that cannot be used."""
        if not getattr(self, self.paths[0]).strip():
            raise InputError(f"{self.command} needs a {self.paths[0]}. Give its path.")
        for path in (*self.inputs, self.folder):
            require_utf8(str(path))

    @cached_property
    def fingerprint(self) -> str:
        """Of all that the result depends on. Every input is checked and read, so a bad one is refused here."""
        self.check()
        return hash_values(
            __version__,
            self.command,
            self._options(),
            *self._limits(),
            self._contents(),
            *self._inputs_around_the_run(),
            *self._rules(),
        )

    @property
    def parts(self) -> dict[str, str]:
        """The fingerprint in pieces, each under a name that a user knows."""
        pieces: dict[str, object] = {"AutoCodabench's version": [__version__, *self._rules()], "flow": self.command}
        pieces |= {"memory or other limits": self._limits(), **self._options(), **self.named_contents}
        return {name: hash_values(value)[:16] for name, value in pieces.items()}

    @cached_property
    def named_contents(self) -> dict[str, object]:
        """What the inputs hold. Only a command that a batch can run needs to name them."""
        return {}

    def still_holds(self, result: Result) -> bool:
        """Whether an earlier result with this fingerprint can be returned as it is."""
        return True

    def flow_parameters(self) -> dict[str, Any]:
        return {self.flow_names.get(field, field): value for field, value in self.model_dump().items()}

    def code_under_test(self) -> list[Path]:
        return [path_of(getattr(self, field)) for field in self._given(self.strangers_code)]

    def pass_over_strangers_settings(self) -> None:
        """Call this before anything reads the settings."""
        pass_over_if_inside(self.code_under_test())

    def with_absolute_paths(self) -> Self:
        """The same request, for a process that is about to leave the working folder."""
        paths = {field: str(path) for field, path in zip(self._given(self.paths), self.inputs, strict=True)}
        return self.model_validate(self.model_dump() | paths | {"out": str(self.folder)})

    def _given(self, fields: tuple[str, ...]) -> list[str]:
        return [field for field in fields if getattr(self, field)]

    def _options(self) -> dict[str, Any]:
        """Those left at their default do not count, so that a new option voids no stored result."""
        counted = set()
        for field in type(self).model_fields:
            declaration = self.declaration_of(field)
            if field not in self.paths and getattr(declaration, "changes_result", True):
                counted.add(field)
        options = self.model_dump(include=counted, exclude_defaults=True)
        if self.chosen_model:
            options["model"] = self.chosen_model
        return options

    def _limits(self) -> list[object]:
        return []

    def _rules(self) -> list[int]:
        return []

    def _contents(self) -> object:
        return list(self.named_contents.values()) or list(map(digest_of, self.inputs))

    def _inputs_around_the_run(self) -> list[int]:
        """A stranger's folder could come with a finished run in it. It cannot know the inode that it gets here."""
        return [path.stat().st_ino for path in self.inputs if path.is_dir() and self.folder.is_relative_to(path)]


class SandboxRequest(Request):
    """The options of every command that runs containers."""

    image: Annotated[str, Option("Use this Docker image in place of the declared one.", "NAME")] = ""
    # The fingerprint has the limit that holds in the end, whether this or a setting gave it.
    memory: Annotated[
        str, Option("The memory limit of each container.  [default: 4g]", "SIZE", changes_result=False)
    ] = ""
    network: Annotated[bool, Option("Let containers use the network.")] = False

    @property
    def needs_engine(self) -> bool:
        return True

    def _limits(self) -> list[object]:
        chosen = settings().model_dump(include={"processes", "notebook_seconds", "images"})
        return [chosen, size_in_bytes(self.memory or settings().memory)]


class GpuRequest(SandboxRequest):
    """A command whose containers may get a GPU."""

    gpu: Annotated[bool, Option("Wait for a free GPU, and give it to the containers.")] = False

    @property
    def takes_a_gpu(self) -> bool:
        return self.gpu


class WorkerRequest(Request):
    """A command that runs submissions as Codabench's worker does."""

    worker: Annotated[Release, Option(f"Codabench's worker: {CURRENT} and later, or {OLD} and earlier.")] = CURRENT

    @field_validator("worker", mode="before")
    @classmethod
    def _as_written(cls, value: object) -> object:
        return str(value) if isinstance(value, float) else value  # YAML reads 1.25 as a number

    def _rules(self) -> list[int]:
        return [WORKER_RULES]


class ModelRequest(Request):
    """A command that may ask a model."""

    # The fingerprint has the model that is chosen in the end, whether this or a setting named it.
    model: Annotated[str, Option("A model for what the rules cannot do.", "PROVIDER:NAME", changes_result=False)] = ""

    @property
    def chosen_model(self) -> str:
        return self.model or settings().model


def short_name(path: str | None) -> str:
    """A path in one word. A folder called `submission` goes by the name of the folder around it."""
    if not path:
        return ""
    absolute = Path(os.path.abspath(path))
    return absolute.parent.name if absolute.stem == "submission" else absolute.stem
