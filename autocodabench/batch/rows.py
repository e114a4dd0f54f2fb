"""One row for each experiment: its result, and its verdict against what was expected."""

import time
from contextlib import suppress

from autocodabench.batch.manifest import Expected, Experiment
from autocodabench.batch.request import BatchRequest
from autocodabench.core.errors import InputError, MachineError
from autocodabench.core.memo import remembering
from autocodabench.core.results import Finding, ReformatResult, Result, Row
from autocodabench.core.runs.records import read_record
from autocodabench.core.settings import settings
from autocodabench.core.text import listing
from autocodabench.procedures.request import Request
from autocodabench.procedures.reuse import finished
from autocodabench.sandbox.backend import open_images
from autocodabench.sandbox.images import refresh_image


def is_due(experiment: Experiment, batch: BatchRequest) -> bool:
    """Whether an earlier result is to be made again, changed or not."""
    if batch.force:
        return True
    try:
        age = time.time() - (experiment.request.folder / "result.json").stat().st_mtime
    except FileNotFoundError:
        return False
    return age > batch.max_seconds


def unchanged_rows(batch: BatchRequest) -> dict[str, Row]:
    """The rows of earlier runs that still hold."""
    rows = {}
    with remembering():  # many experiments share one bundle and one image
        for experiment in batch.experiments:
            if is_due(experiment, batch):
                continue
            # Its own run reports bad input, and a pool's worker can look at an image where this machine cannot.
            with suppress(InputError, OSError, MachineError):
                if result := finished(experiment.request, failures_too=True):
                    rows[experiment.name] = row_of(experiment, result, cached=True)
    return rows


def request_to_run(experiment: Experiment, batch: BatchRequest) -> Request:
    return experiment.request.model_copy(update={"force": is_due(experiment, batch)})


def pull_again(experiments: list[Experiment]) -> list[Finding]:
    """A tag may have moved. One that cannot be pulled, such as a local one, stays as it is, with a warning."""
    if settings().pull == "never":
        return []
    results = [read_record(each.request.folder / "result.json") or {} for each in experiments]
    used = {result["docker_image"] for result in results if isinstance(result.get("docker_image"), str)}
    findings = []
    for name in sorted(used):
        if "@" not in name and not name.startswith("autocodabench-"):
            with suppress(MachineError):  # a machine that only sends work to a pool may have no engine
                findings += refresh_image(open_images(), name)
    return findings


def row_of(experiment: Experiment, result: Result, *, cached: bool = False) -> Row:
    row = Row(
        name=experiment.name,
        flow=experiment.request.command,
        status=result.status,
        cached=cached,
        scores=result.main_scores(),
        sorting=result.primary_sorting(),
        error=result.error,
        run_dir=result.run_dir,
    )
    if isinstance(result, ReformatResult) and result.port:
        row.port = result.port
        row.old_defaults = result.warns_of_old_defaults()
    if experiment.expected and row.status == "pass":
        _hold_to(experiment.expected, row)
    return row


def _hold_to(expected: Expected, row: Row) -> None:
    score = row.scores.get(expected.metric)
    row.within_tolerance = score is not None and abs(score - expected.score) <= expected.tolerance + 1e-12
    if row.within_tolerance:
        return
    found = f"is not among its scores ({listing(row.scores)})" if score is None else f"is {score:.10g}"
    row.status = "fail"
    row.error = f"{expected.metric} {found}; expected {expected.score:.10g} ± {expected.tolerance:g}."
