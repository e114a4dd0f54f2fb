"""The task that score, reformat and rank run on, and which of the bundle's faults are its own."""

from autocodabench.codabench.bundle.competition import Task
from autocodabench.core.findings import rejects_upload
from autocodabench.core.paths import lies_in_any
from autocodabench.core.results import Failure, Finding, ScoreResult, errors_in, first_error
from autocodabench.procedures.describing import image_change
from autocodabench.procedures.given_bundle import GivenBundle
from autocodabench.proof.baseline import pick_task
from autocodabench.sandbox.protocol import Image


class ChosenTask:
    """The task that a submission is scored on. Faults in other tasks, and in the design, are left to `validate`."""

    def __init__(self, given: GivenBundle, index: str) -> None:
        self.given = given
        self._task = pick_task(given.competition, index) if given.competition.tasks else None
        self._own_paths = tuple(self._task.parts.values()) if self._task else ()
        own_faults = self._task.path_faults if self._task else []
        self._unused = [each for each in errors_in(given.path_faults) if each not in own_faults]
        errors = [each for each in errors_in(given.findings) if each not in self._unused]
        self._fatal = [each for each in errors if rejects_upload(each) or self._is_own(each)]

    @property
    def can_run(self) -> bool:
        has_scorer = self._task is not None and "scoring_program" in self._task.parts
        return has_scorer and bool(self.given.competition.columns) and not self._fatal

    @property
    def warnings(self) -> list[Finding]:
        warnings = [each for each in self.given.findings if each.severity == "warning"]
        own = [each for each in warnings if each.id == "ingestion-during-scoring" or self._is_own(each)]
        return [*own, *(each.model_copy(update={"severity": "warning"}) for each in self._unused)]

    def require_valid(self) -> Task:
        if self._task is None or not self.can_run:
            cause = first_error(self._fatal or self.given.findings)
            raise Failure(f"The bundle is not valid. {cause}", self.given.findings)
        return self._task

    def _is_own(self, found: Finding) -> bool:
        return lies_in_any(found.file, self._own_paths)


def describe_task(result: ScoreResult, chosen: ChosenTask | None, image: Image | None) -> None:
    if chosen is None:
        return
    competition = chosen.given.competition
    competition.describe_in(result)
    result.name = ""  # it is named after the submission, not the competition
    if not chosen.can_run:
        result.stage_failed = "validation"
        return
    result.findings += chosen.warnings
    if image:
        result.findings += image_change(competition, image)
