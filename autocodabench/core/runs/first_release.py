"""What a run folder of the first release owns. It kept no list, so the evidence of its other records decides."""

import hashlib
import zipfile
from pathlib import Path
from typing import Any

from autocodabench.core.files import hash_file
from autocodabench.core.runs.places import EVERY_RUN, WORKSPACE
from autocodabench.core.runs.records import EVENTS, LOCKED_PLAN, REPORT, RESULT, RUN_RECORD, read_record

# Where each command of that release could write. This is history, so a new command adds nothing here.
_CONTAINERS = (*EVERY_RUN, "run_logs", "transcripts")
PLACES: dict[str, tuple[str, ...]] = {
    "validate": EVERY_RUN,
    "build": (*_CONTAINERS, "bundles", LOCKED_PLAN, "specs/updated_implementation_plan.md"),
    "check": (*_CONTAINERS, "bundles", "deviations.md"),
    "score": (*EVERY_RUN, "run_logs"),
    "reformat": (*_CONTAINERS, "final.json", "env_probe.txt", "attempt_[0-9]*"),
    "approach": (*_CONTAINERS, *WORKSPACE),
    "search": (*_CONTAINERS, *WORKSPACE),
    "batch": (*EVERY_RUN, "results.csv", "last_batch.json"),
}


def owned_names(folder: Path) -> list[str]:
    command = str((read_record(folder / RUN_RECORD) or {}).get("command"))
    result = read_record(folder / RESULT) or {}
    patterns = [pattern for pattern in PLACES.get(command, ()) if pattern != "bundles"]
    found = [path.relative_to(folder).as_posix() for pattern in patterns for path in folder.glob(pattern)]
    names = [name for name in found if _was_written(folder, name, result)]
    if command in ("build", "check"):
        names += _bundles(folder, result)
    return names


def zipped_hashes(folder: Path, bundle: str) -> dict[str, str] | None:
    """The files that a bundle had when it passed, as its zip shows them. None if it has no such zip."""
    archive_path = folder / f"{bundle}.zip"
    expected = (read_record(folder / RESULT) or {}).get("zip_sha256")
    if not archive_path.is_file() or hash_file(archive_path) != expected:
        return None
    hashes = {}
    with zipfile.ZipFile(archive_path) as archive:
        for member in archive.infolist():
            if not member.is_dir():
                with archive.open(member) as stream:
                    hashes[member.filename] = hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]
    return hashes


def _was_written(folder: Path, name: str, result: dict[str, Any]) -> bool:
    if name in (RESULT, "final.json", "last_batch.json"):
        return read_record(folder / name) is not None
    if name == REPORT:
        return bool(result)
    if name == "results.csv":
        return (folder / "last_batch.json").exists()
    if name in ("deviations.md", "specs/updated_implementation_plan.md"):
        return bool(result.get("deviations"))
    if name == LOCKED_PLAN:
        return _is_locked_copy(folder)
    if name == EVENTS:
        return True
    if name == "transcripts":
        return not result or bool(result.get("usage"))
    return not _never_started(result)


def _is_locked_copy(folder: Path) -> bool:
    """The first release made its copy read-only, and logged that it had."""
    events = folder / EVENTS
    is_read_only = not (folder / LOCKED_PLAN).stat().st_mode & 0o222
    return is_read_only or (events.is_file() and b'"8.bundle"' in events.read_bytes())


def _never_started(result: dict[str, Any]) -> bool:
    """A run that ended before it had an image wrote nothing but its result."""
    return bool(result) and not result.get("image_id")


def _bundles(folder: Path, result: dict[str, Any]) -> list[str]:
    if _never_started(result):
        return []
    if result.get("bundle_dir"):
        slug = Path(str(result["bundle_dir"])).name
    else:  # it was interrupted, and had at most one bundle
        made = [path for path in folder.glob("bundles/*") if path.is_dir()]
        if len(made) != 1:
            return []
        slug = made[0].name
    return [name for name in (f"bundles/{slug}", f"bundles/{slug}.zip") if (folder / name).exists()]
