"""Why an experiment of a batch runs, in place of its earlier result being used."""

import time

from autocodabench.batch.manifest import Experiment
from autocodabench.batch.request import BatchRequest
from autocodabench.core.errors import InputError, MachineError
from autocodabench.core.runs.folder import is_final
from autocodabench.core.runs.records import RESULT, RUN_RECORD, read_record
from autocodabench.core.text import listing
from autocodabench.procedures.request import Request
from autocodabench.procedures.reuse import image_moved, stored_result

FIRST_RUN = "It has not run before."


def why_due(experiment: Experiment, batch: BatchRequest) -> str | None:
    """Why an earlier result is to be made again, changed or not."""
    if batch.force:
        return "The batch was forced."
    try:
        age = time.time() - (experiment.request.folder / RESULT).stat().st_mtime
    except FileNotFoundError:
        return None
    return f"Its result was older than {batch.max_age}." if age > batch.max_seconds else None


def why_it_runs(experiment: Experiment, batch: BatchRequest) -> str:
    """Ask before it runs, as that replaces the records."""
    try:
        reasons = [_difference(experiment.request), why_due(experiment, batch)]
    except (InputError, OSError):  # its own run says why
        return "Its inputs could not be read."
    except MachineError:
        return "Only a worker can tell whether its image has changed."
    return " ".join(filter(None, reasons)) or "Its files were changed or moved, or a phase has ended."


def _difference(request: Request) -> str | None:
    record = read_record(request.folder / RUN_RECORD) or {}
    if not record.get("fingerprint"):
        return FIRST_RUN
    if record["fingerprint"] != request.fingerprint:
        return f"Changed: {_changed_parts(record.get('parts'), request.parts)}."
    result = stored_result(request)
    if result is None or not is_final(result.as_json()):
        return "Its last run did not finish."
    return "Changed: image." if image_moved(result) else None


def _changed_parts(before: object, now: dict[str, str]) -> str:
    if not isinstance(before, dict):  # earlier releases recorded none
        return "an input, or AutoCodabench itself"
    changed = [name for name in now | before if before.get(name) != now.get(name)]
    return listing(changed) if changed else "an input"
