"""Whether an earlier run's result can stand in for a new run."""

from datetime import datetime
from pathlib import Path

from autocodabench.codabench.checks.schedule import has_passed
from autocodabench.core.files import hash_file
from autocodabench.core.memo import remembered
from autocodabench.core.results import BundleResult, Result
from autocodabench.core.runs.folder import bundle_edits, is_final
from autocodabench.core.runs.ownership import Ownership
from autocodabench.core.runs.records import RESULT, RUN_RECORD, DamagedRecord, read_model, read_record
from autocodabench.procedures.request import Request
from autocodabench.sandbox.backend import open_images
from autocodabench.sandbox.images import local_image


def finished(request: Request, *, failures_too: bool = False) -> Result | None:
    """The result of an earlier run on the same inputs and image, if it still holds and what it made is still there."""
    fingerprint = request.fingerprint
    record = read_record(request.folder / RUN_RECORD) or {}
    if request.force or record.get("fingerprint") != fingerprint:
        return None
    result = stored_result(request)
    if result is None or not is_final(result.as_json()):
        return None
    if result.status == "fail" and not failures_too:
        return None
    if result.run_dir != str(request.folder):  # a moved folder's paths are stale
        return None
    if image_moved(result) or not request.still_holds(result):
        return None
    return result


def stored_result(request: Request) -> Result | None:
    """A damaged result is none: the work is done again, and the file is kept with its revision."""
    try:
        return read_model(request.folder / RESULT, request.result_type)
    except DamagedRecord:
        return None


def image_moved(result: Result | None) -> bool:
    """Whether the name of the image that a result was made in now means another image, or none."""
    used = result.image_used() if result else None
    if used is None:
        return False
    name, id = used
    image = remembered(name, lambda: local_image(open_images(), name))
    return image is None or image.id != id


def bundle_holds(result: BundleResult, folder: Path) -> bool:
    """Whether the zip and the bundle are as the run left them, and the calendar has not overtaken them."""
    if result.zip_path:
        archive = Path(result.zip_path)
        if not archive.is_file() or hash_file(archive) != result.zip_sha256 or _phase_ended_since(result):
            return False
    return not bundle_edits(Ownership(folder))


def _phase_ended_since(result: BundleResult) -> bool:
    try:
        ends = [datetime.fromisoformat(phase.end) for phase in result.phases if phase.end]
    except ValueError:
        return True  # a damaged record shows nothing
    reported = [each for each in result.findings if each.id == "phase-ended"]
    return sum(map(has_passed, ends)) > len(reported)
