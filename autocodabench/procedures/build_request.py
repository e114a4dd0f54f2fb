"""The arguments of build, and all that its result depends on."""

import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

from autocodabench.compiler.assets import Assets, read_assets
from autocodabench.core.digests import data_digest
from autocodabench.core.files import hash_file
from autocodabench.core.results import BundleResult, Result
from autocodabench.core.runs.choosing import Work
from autocodabench.core.runs.records import LOCKED_PLAN, RUN_RECORD, STORED_SPEC
from autocodabench.procedures.auditing import AuditRequest
from autocodabench.procedures.inputs import keep_keys_from, path_of
from autocodabench.procedures.options import Argument, Option
from autocodabench.procedures.pasted import is_text, pasted_hash
from autocodabench.procedures.request import GpuRequest, ModelRequest, WorkerRequest, short_name
from autocodabench.procedures.reuse import bundle_holds
from autocodabench.procedures.stored_spec import COMPLETED_SPEC
from autocodabench.procedures.understanding import Given
from autocodabench.proof.locked_plan import UPDATED_PLAN
from autocodabench.spec.reading import Reading
from autocodabench.spec.spec_file import is_spec

if TYPE_CHECKING:
    pass


TABLE_READER = 2  # goes up when tables are read differently, so that no earlier reading is taken for a pass
COMPILER = 2  # likewise, when the same plan or spec would be understood or compiled differently


class BuildRequest(AuditRequest, GpuRequest, WorkerRequest, ModelRequest):
    """The arguments of build."""

    command = "build"
    result_type = BundleResult
    paths = ("plan", "data", "assets")
    places = ("bundles", "run_logs", "transcripts", LOCKED_PLAN, UPDATED_PLAN, COMPLETED_SPEC)

    plan: Annotated[str, Argument("A plan or a spec, or a run folder that holds one.")]
    data: Annotated[str, Option("The folder with the plan's data file.  [default: the plan's]", "DIR")] = ""
    assets: Annotated[str, Option("Your own logo, terms and pages.", "DIR")] = ""
    author: Annotated[Literal["auto", "model"], Option("Who writes the bundle. auto: the compiler, if it can.")] = (
        "auto"
    )
    strict: Annotated[bool, Option("Also stop on sentences of the plan that were not interpreted.")] = False

    @classmethod
    def title(cls, arguments: Mapping[str, Any]) -> str:
        path = arguments.get("plan", "")
        if path and not is_text(path):
            return short_name(path)
        text = arguments.get("plan_text") or path
        pasted = [line.strip("# \r") for line in text.split("\n") if line.strip()]
        if is_spec("", text):
            pasted = re.findall(r"(?m)^title: *(.+)", text) or re.findall(r'\btitle"?: *"?([^",}\n]+)', text)
        return next(iter(pasted), "")

    @cached_property
    def given(self) -> Given:
        return Given(self.plan, self.data)

    @property
    def plan_file(self) -> Path:
        return self.given.file

    @property
    def plan_text(self) -> str:
        return self.given.text

    @property
    def data_folder(self) -> Path:
        return self.given.data_folder

    @property
    def inputs(self) -> tuple[Path, ...]:
        return (self.plan_file,)

    @property
    def folder(self) -> Path:
        path = path_of(self.plan)
        if not self.out and path.is_dir():
            return path
        around = path.parent.parent
        is_stored = path == around / STORED_SPEC and (around / RUN_RECORD).is_file()
        if not self.out and is_stored and around.parent.name != "revisions":
            return around
        return super().folder

    @property
    def work(self) -> Work:
        """A file that is edited stays the same work. Of two pasted texts, nothing says that they are."""
        pasted = pasted_hash(path_of(self.plan))
        return Work(self.command, pasted, pasted[:6]) if pasted else super().work

    def read_assets(self) -> Assets:
        return read_assets(path_of(self.assets) if self.assets else None)

    def data_for_author(self, reading: Reading) -> Path | None:
        """--data, or what the plan names beside itself. Never the plan's whole folder, which may hold anything."""
        if self.data:
            keep_keys_from(self.data_folder)
            return self.data_folder.resolve()
        about_data = " ".join(each.text for each in reading.prose if each.section == 2)
        for name in re.findall(r"`(\w[\w -]{0,99}(?:\.\w+)?)/?`", about_data):
            named = Path(self.data_folder, name)
            if named.exists():
                return named.resolve()
        return None

    def still_holds(self, result: Result) -> bool:
        built = cast(BundleResult, result)
        return Path(built.spec_path or "").is_file() and bundle_holds(built, self.folder)

    @cached_property
    def named_contents(self) -> dict[str, object]:
        reading = self.given.reading
        sources = self.given.sources_or_none(reading)  # if a file is missing, the build says so as its result
        contents: dict[str, object] = {"the compiler": COMPILER, "plan": self.plan_text, "assets": self.read_assets()}
        contents |= self._audit_inputs()
        if sources:
            contents["the reader of tables"] = TABLE_READER
            contents["data or own code"] = sources.fingerprint(reading.draft, self.folder)
        if self.chosen_model:
            authors_data = self.data_for_author(reading)
            contents["the model's data"] = authors_data and data_digest(authors_data)
            for table in self.given.tables_mentioned():
                contents[f"the table {table.relative_to(self.data_folder)}"] = hash_file(table)
        return contents
