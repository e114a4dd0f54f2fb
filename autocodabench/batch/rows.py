"""One row for each experiment: its result, and its verdict against what was expected."""

from contextlib import suppress
from typing import NamedTuple

from autocodabench.batch.assignment import Assignment
from autocodabench.batch.manifest import Experiment
from autocodabench.batch.reasons import why_due, why_it_runs
from autocodabench.batch.reports import keep_report
from autocodabench.batch.request import BatchRequest
from autocodabench.core.batch_results import Row
from autocodabench.core.errors import InputError, MachineError
from autocodabench.core.experiment_results import ExperimentResult
from autocodabench.core.memo import remembering
from autocodabench.core.results import BundleResult, Finding, ReformatResult, Result
from autocodabench.core.runs.folder import RunFolder
from autocodabench.core.runs.records import RESULT, read_record
from autocodabench.core.settings import settings
from autocodabench.procedures.experiment_requests import ExperimentRequest
from autocodabench.procedures.request import Request
from autocodabench.procedures.reuse import finished
from autocodabench.sandbox.backend import open_images
from autocodabench.sandbox.images import refresh_image


class SortedOut(NamedTuple):
    """A batch's experiments before any runs, each by its name."""

    unchanged: dict[str, Row]
    why_run: dict[str, str]  # of all the others


def sort_out(batch: BatchRequest, folder: RunFolder) -> SortedOut:
    found = SortedOut(unchanged={}, why_run={})
    with remembering():  # many experiments share one bundle and one image
        for experiment in batch.experiments:
            if result := _result_that_holds(experiment, batch):
                found.unchanged[experiment.name] = row_with_report(folder, experiment, result)
            else:
                found.why_run[experiment.name] = why_it_runs(experiment, batch)
    return found


def _result_that_holds(experiment: Experiment, batch: BatchRequest) -> Result | None:
    if why_due(experiment, batch):
        return None
    try:
        return finished(experiment.request, failures_too=True)
    except (InputError, OSError, MachineError):
        # Its own run reports bad input, and a pool's worker can look at an image where this machine cannot.
        return None


def request_to_run(experiment: Experiment, batch: BatchRequest) -> Request:
    return experiment.request.model_copy(update={"force": bool(why_due(experiment, batch))})


def assignment_of(experiment: Experiment, last_row: Row | None) -> Assignment:
    has_evaluator = isinstance(experiment.request, ExperimentRequest)
    last_score = last_row.scores.get("score") if last_row and has_evaluator else None
    return Assignment(name=experiment.name, expected=experiment.expected, last_score=last_score)


def pull_again(experiments: list[Experiment]) -> list[Finding]:
    """A tag may have moved. One that cannot be pulled, such as a local one, stays as it is, with a warning."""
    if settings().pull == "never":
        return []
    results = [read_record(each.request.folder / RESULT) or {} for each in experiments]
    used = {result["docker_image"] for result in results if isinstance(result.get("docker_image"), str)}
    findings = []
    for name in sorted(used):
        if "@" not in name and not name.startswith("autocodabench-"):
            with suppress(MachineError):  # a machine that only sends work to a pool may have no engine
                findings += refresh_image(open_images(), name)
    return findings


def row_with_report(folder: RunFolder, experiment: Experiment, result: Result, why_run: str | None = None) -> Row:
    """The experiment's report is copied into the batch's `folder`."""
    row = row_of(experiment, result, why_run)
    with suppress(OSError):  # the row counts without it
        row.report = keep_report(folder, experiment, result)
    return row


def row_of(experiment: Experiment, result: Result, why_run: str | None = None) -> Row:
    """`result` is as the experiment's flow has stored it."""
    judged = Assignment(expected=experiment.expected).judge(result)
    row = Row(
        name=experiment.name,
        flow=experiment.request.command,
        status=judged.status,
        cached=why_run is None,
        scores=result.main_scores(),
        sorting=result.primary_sorting(),
        error=judged.error,
        run_dir=result.run_dir,
        why_run=why_run,
        cancelled=result.cancelled,
    )
    if experiment.expected and result.status == "pass":
        row.within_tolerance = judged.status == "pass"
    if isinstance(result, ReformatResult) and result.port:
        row.port = result.port
        row.old_defaults = result.warns_of_old_defaults()
    if isinstance(result, BundleResult):
        row.zip_path, row.zip_sha256 = result.zip_path, result.zip_sha256
    if isinstance(result, ExperimentResult):
        row.comparison = result.comparison
    return row
