"""What runs have written into a folder that is itself an input."""

import posixpath
from pathlib import Path, PurePosixPath

from autocodabench.core.files import is_partial
from autocodabench.core.runs.ownership import Ownership
from autocodabench.core.runs.records import OWNERSHIP, RUN_LOCK, RUN_RECORD, SCRATCH


def run_files_in(root: Path, folder: str, listed: list[str]) -> set[str]:
    """What runs have written into a folder with these entries. It is no part of an input that lies around it."""
    if RUN_LOCK not in listed:
        return set()
    place = root / folder
    revisions = [path for path in place.glob("revisions/*") if (path / RUN_RECORD).is_file()]
    names = [RUN_LOCK, OWNERSHIP, SCRATCH, RUN_RECORD, *Ownership(place).names]
    names += [f"revisions/{path.name}" for path in revisions]
    names += [name for name in listed if is_partial(name)]
    return {posixpath.join(folder, name) for name in names}


def without_emptied(folders: list[str], files: list[str], run_files: set[str]) -> list[str]:
    """Drop the folders that are there only for the sake of runs."""
    run_folders = {posixpath.dirname(name) for name in run_files if posixpath.basename(name) == RUN_LOCK}
    inside_runs = tuple(f"{folder}/" for folder in run_folders if folder)
    around_runs = {str(parent) for folder in run_folders for parent in PurePosixPath(folder).parents}
    holding_files = {posixpath.dirname(name) for name in files}
    return [
        folder
        for folder in folders
        if folder in holding_files or not (folder in around_runs or f"{folder}/".startswith(inside_runs))
    ]
