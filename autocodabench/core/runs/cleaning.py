"""Freeing disk: old revisions, the scratch files of killed runs, and our caches. Nothing else is ever removed."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from autocodabench.core.errors import InputError
from autocodabench.core.files import remove
from autocodabench.core.locks import is_held
from autocodabench.core.results import CleanResult, Removable
from autocodabench.core.runs.downloads import all_kept, downloads_folder
from autocodabench.core.runs.ownership import Ownership
from autocodabench.core.runs.places import STEPS, is_bundle
from autocodabench.core.runs.records import OWNERSHIP, RUN_LOCK, RUN_RECORD, SCRATCH, read_record
from autocodabench.core.runs.revisions import revisions_of
from autocodabench.core.settings import settings
from autocodabench.core.text import listing

MAX_DEPTH = 4  # below the given folder. A batch's experiments lie three deep in runs/.
# In our home: each cache, and the names that we give to what is in it.
CACHES = {"packages": ("requirements-*", "ipython-*"), "digests": ("*.json",)}


class _Disk:
    """Counts the bytes that removing paths would free. A file that revisions share is freed with its last name."""

    def __init__(self) -> None:
        self._names_seen: Counter[tuple[int, int]] = Counter()

    def freed_by(self, path: Path) -> int:
        files = [path]
        if not path.is_symlink():
            for parent, _, names in os.walk(path):
                files += [Path(parent, name) for name in names]
        freed = 0
        for file in files:
            found = file.lstat()
            self._names_seen[found.st_dev, found.st_ino] += 1
            if not file.is_dir() and self._names_seen[found.st_dev, found.st_ino] == found.st_nlink:
                freed += found.st_size
        return freed


def clean(folder: Path, *, removing: bool, downloads: bool = False) -> CleanResult:
    """Say what can go under this folder and in our home, and remove it if asked."""
    result = CleanResult(command="clean", name=str(folder), status="pass", removed=removing)
    groups: dict[Path, list[Path]] = {}  # a revision or a cache, and what of it can go
    with ExitStack() as held:
        for run in _run_folders(folder):
            try:
                held.enter_context(FileLock(run / RUN_LOCK, timeout=0))
            except Timeout:
                result.kept.append(f"{run}: a run is using it.")
                continue
            held.callback((run / RUN_LOCK).touch)
            groups |= _old_parts(run, result.kept)
        groups |= _caches(result.kept)
        groups |= _downloads(result.kept, is_wanted=downloads)
        disk = _Disk()
        for group, paths in groups.items():
            result.removable.append(Removable(path=str(group), bytes=sum(map(disk.freed_by, paths))))
        if removing:
            for group, paths in groups.items():
                _remove(group, paths)
    return result


def _run_folders(folder: Path, depth: int = 0) -> Iterator[Path]:
    if not folder.is_dir() or (depth and folder.is_symlink()):
        return
    if (folder / RUN_LOCK).is_file() and not (folder / RUN_LOCK).is_symlink():
        yield folder
        for inner in ("experiments", "check"):  # the runs that a batch and a publish start
            yield from _run_folders(folder / inner, depth + 1)
    elif depth < MAX_DEPTH:
        for child in sorted(folder.iterdir()):
            yield from _run_folders(child, depth + 1)


def _old_parts(run: Path, kept: list[str]) -> dict[Path, list[Path]]:
    groups = {run / name: [run / name] for name in (SCRATCH, STEPS) if (run / name).exists()}
    for revision in revisions_of(run):
        if revision.resolve() != run.resolve() / "revisions" / revision.name:
            continue  # a link leads out of the run folder
        try:
            paths = _unchanged_parts(revision, kept)
        except InputError as error:
            kept.append(str(error))
            continue
        if paths:
            groups[revision] = paths
    return groups


def _unchanged_parts(revision: Path, kept: list[str]) -> list[Path]:
    if "command" not in (read_record(revision / RUN_RECORD) or {}):
        return []  # not a revision of ours
    ownership = Ownership(revision)
    for name in ownership.names:
        if edits := ownership.edits(name):
            kept.append(f"{revision}: it holds edits made by hand ({listing(edits, 3)}).")
            return []
        if is_bundle(name) and ownership.recorded(name) is None:
            kept.append(f"{revision}: nothing shows whether {name} was edited by hand.")
            return []
    # The records go last, so that a clean that is interrupted can be finished.
    names = [*(name for name in ownership.names if name != RUN_RECORD), OWNERSHIP, RUN_RECORD]
    return [revision / name for name in names if os.path.lexists(revision / name)]


def _caches(kept: list[str]) -> dict[Path, list[Path]]:
    home = settings().home
    if any(map(is_held, home.glob("owners/*"))):
        kept.append(f"The caches in {home}: a run may be using them.")
        return {}
    groups = {}
    for cache, patterns in CACHES.items():
        paths = [path for pattern in patterns for path in sorted((home / cache).glob(pattern))]
        if paths:
            groups[home / cache] = paths
    return groups


def _downloads(kept: list[str], *, is_wanted: bool) -> dict[Path, list[Path]]:
    paths = all_kept()
    if paths and not is_wanted:
        megabytes = sum(map(_Disk().freed_by, paths)) / 1e6
        kept.append(f"{downloads_folder()}: the UI's links lead to its {megabytes:,.1f} MB. --downloads removes them.")
    return {downloads_folder(): paths} if paths and is_wanted else {}


def _remove(group: Path, paths: list[Path]) -> None:
    for path in paths:
        remove(path)
    emptied = [*(path.parent for path in paths if path != group), group]
    if group.parent.name == "revisions":
        emptied.append(group.parent)
    for folder in emptied:
        with suppress(OSError):  # it still holds something, which is not ours
            folder.rmdir()
