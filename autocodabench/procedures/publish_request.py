"""The arguments of publish."""

from pathlib import Path
from typing import Annotated

from autocodabench.codabench.site.address import competition_number
from autocodabench.core.errors import InputError
from autocodabench.core.runs.places import REPLACED
from autocodabench.core.site_results import PublishResult
from autocodabench.procedures.check import CheckRequest
from autocodabench.procedures.inputs import path_of
from autocodabench.procedures.options import Argument, Option
from autocodabench.procedures.request import GpuRequest, WorkerRequest
from autocodabench.procedures.site_request import SiteRequest
from autocodabench.publishing.comparing import Comparison
from autocodabench.publishing.journal import Testing


class PublishRequest(SiteRequest, GpuRequest, WorkerRequest):
    """The arguments of publish."""

    command = "publish"
    result_type = PublishResult
    paths = ("bundle", "solution")
    strangers_code = paths
    places = (REPLACED,)

    bundle: Annotated[str, Argument("The zip. One that has not passed build or check is checked first.")]
    competition: Annotated[str, Option("Update this competition, in place of making one.", "ID")] = ""
    yes: Annotated[bool, Option("Make the update's changes. Without it they are only shown.")] = False
    public: Annotated[bool, Option("Open the competition to everyone, once all agrees.")] = False
    delete_tests: Annotated[bool, Option("Delete our test submissions afterwards.")] = False
    solution: Annotated[str, Option("Test with this in place of the declared solutions.", "PATH")] = ""
    force: Annotated[
        bool, Option("Go on with a doubtful image, and let --public open it regardless.", changes_result=False)
    ] = False

    @property
    def name(self) -> str:
        return f"{super().name}-publish"

    @property
    def takes_a_gpu(self) -> bool:
        return False  # its check does

    @property
    def number(self) -> int | None:
        return competition_number(self.competition, self.address) if self.competition else None

    @property
    def is_preview(self) -> bool:
        return bool(self.competition) and not self.yes

    @property
    def inputs(self) -> tuple[Path, ...]:
        return CheckRequest(bundle=self.bundle, solution=self.solution).inputs

    def calls_for_tests(self, now: Comparison, testing: Testing) -> bool:
        """An update of pages or dates alone makes no submission to a live competition."""
        if self.is_preview or any(each.blocks or each.affects_scores for each in now.differences):
            return False
        is_to_open = self.public and not now.live.published
        return not self.competition or testing.is_owed or is_to_open

    def checking(self, image: str) -> CheckRequest:
        shared = self.model_dump(include={"bundle", "solution", "worker", "memory", "network", "gpu"})
        return CheckRequest(**shared, image=image, out=str(self.folder / "check"))

    def check(self) -> None:
        super().check()
        _ = self.address, self.number

    def _contents(self) -> object:
        if not path_of(self.bundle).exists():
            raise InputError(f"{self.bundle}: no such zip file. Check the path.")
        return None  # no earlier result is used again, so gigabytes need not be read for this
