"""Check: the second half of build, on a copy of a bundle from anywhere."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from autocodabench.audit.lint import lint
from autocodabench.codabench.bundle.archive import write_zip
from autocodabench.codabench.bundle.editing import set_image
from autocodabench.codabench.bundle.loose import open_input
from autocodabench.codabench.checks.contents import omission_findings, sifted_zips
from autocodabench.core.results import BundleResult, Failure, Result, errors_in, first_error
from autocodabench.core.text import slugify
from autocodabench.procedures.auditing import Audited, AuditRequest
from autocodabench.procedures.describing import describe_proofs, describe_tools, image_change
from autocodabench.procedures.given_bundle import GivenBundle
from autocodabench.procedures.inputs import bundle_digest, digest_of, path_of
from autocodabench.procedures.options import Argument, Option
from autocodabench.procedures.recording import Run
from autocodabench.procedures.repairers import bundle_repairers
from autocodabench.procedures.request import GpuRequest, ModelRequest, WorkerRequest
from autocodabench.procedures.reuse import bundle_holds
from autocodabench.proof.locked_plan import DEVIATIONS
from autocodabench.proof.workbench import Workbench, Zipped
from autocodabench.proof.working_copy import WorkingCopy
from autocodabench.repair.probe import Probe
from autocodabench.sandbox.protocol import Image
from autocodabench.sandbox.reuse.steps import Reuse

if TYPE_CHECKING:
    from autocodabench.agents.conversation import Assistant


class CheckRequest(AuditRequest, GpuRequest, WorkerRequest, ModelRequest):
    """The arguments of check."""

    command = "check"
    result_type = BundleResult
    paths = ("bundle", "solution")
    strangers_code = paths
    other_work = ("solution", "task")
    places = ("bundles", "run_logs", "transcripts", DEVIATIONS)

    bundle: Annotated[str, Argument("The bundle's folder or zip. It is not changed.")]
    solution: Annotated[str, Option("Run this in place of the declared solutions.", "PATH")] = ""
    task: Annotated[str, Option("The index of the task.", "N")] = ""
    repair: Annotated[bool, Option("Mend what is mechanical, in the copy.")] = False

    @property
    def chosen_model(self) -> str:
        """A model that only a setting names is not sent a stranger's pages."""
        return super().chosen_model if self.repair or (self.model and not self.is_quick) else ""

    @property
    def solution_path(self) -> Path | None:
        """--solution may also be a path inside the bundle."""
        if not self.solution:
            return None
        if path_of(self.solution).exists():
            return path_of(self.solution)
        return path_of(self.bundle) / self.solution

    @property
    def inputs(self) -> tuple[Path, ...]:
        bundle = path_of(self.bundle)
        return (bundle, self.solution_path) if self.solution_path else (bundle,)

    def still_holds(self, result: Result) -> bool:
        return bundle_holds(cast(BundleResult, result), self.folder)

    @cached_property
    def named_contents(self) -> dict[str, object]:
        contents: dict[str, object] = {"bundle": bundle_digest(path_of(self.bundle))}
        if self.solution_path:
            contents["solution"] = digest_of(self.solution_path)
        return contents | self._audit_inputs()


def require_valid(given: GivenBundle, request: CheckRequest) -> None:
    """Only a slip in a command's file name can be repaired."""
    errors = errors_in(given.findings)
    if any(each.id != "command-file" or not request.repair for each in errors):
        raise Failure(f"The bundle is not valid. {first_error(given.findings)}", lint(given.files).findings)


def copy_bundle(
    run: Run[BundleResult], request: CheckRequest, given: GivenBundle, image: Image, assistant: "Assistant | None"
) -> Workbench:
    """Copy the bundle into the run folder, without what is left out, and with the name of the image that runs."""
    competition = given.competition
    copy = WorkingCopy(run.folder, slugify(competition.title, "bundle"), image)
    given.files.extract(copy.path)
    for path, inner in sifted_zips(given.files, competition).items():
        if inner.left_out:
            write_zip(inner, copy.path / path)
    if image.name != competition.image:
        set_image(copy.path, competition.version, image.name)
    repairers = bundle_repairers(Probe(run.sandbox, run.folder.scratch), assistant) if request.repair else []
    solution = open_input(request.solution_path) if request.solution_path else None
    return Workbench(
        copy, run.sandbox, repairers, request.worker, solution=solution, only_task=request.task, reuse=Reuse(run.steps)
    )


@dataclass
class CheckProgress:
    """What the steps of check have returned so far."""

    audited: Audited
    assistant: "Assistant | None" = None
    given: GivenBundle | None = None
    image: Image | None = None
    bench: Workbench | None = None
    zipped: Zipped | None = None

    def result(self, *, interrupted: bool) -> BundleResult:
        result = BundleResult()
        if self.given:
            self.given.competition.describe_in(result)
        last_image = self.bench.copy.image if self.bench else self.image  # a repair may have chosen another
        if self.given and last_image:
            result.findings += image_change(self.given.competition, last_image, makes_a_zip=True)
        if self.given and self.bench:
            result.findings += omission_findings(self.given.files, self.given.competition)
        if self.bench:
            describe_proofs(result, self.bench, self.zipped, interrupted=interrupted)
        describe_tools(result, last_image, self.assistant)
        self.audited.describe_in(result)
        return result
