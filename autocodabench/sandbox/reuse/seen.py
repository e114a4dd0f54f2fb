"""All that a container can see, as one key."""

import os
import stat
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path

from autocodabench.core.files import hash_file, hash_values
from autocodabench.sandbox.outcome import Limits
from autocodabench.sandbox.protocol import Program

KnownDigest = Callable[[Path], str | None]  # of a mounted folder, where that need not be read again


def key_of(program: Program, limits: Limits, known: KnownDigest | None = None) -> str:
    """Where a mount lies on the host is not in it, nor are its files' times. The time limit is the caller's to add."""
    mounts = []
    for mount in program.mounts:
        digest = known(mount.source) if known else None
        mounts.append((mount.target, mount.mode, digest or folder_digest(mount.source)))
    # Every other field counts, so that one that is added later cannot be forgotten.
    rest = {name: value for name, value in vars(program).items() if name not in ("mounts", "seconds")}
    return hash_values(rest, mounts, asdict(limits))


def folder_digest(folder: Path) -> str:
    """Of the name, the type, the permissions and the content of everything in it. No link is followed."""
    contents = {}
    for path, found in everything_in(folder):
        if stat.S_ISREG(found.st_mode):
            content = hash_file(path)
        elif stat.S_ISLNK(found.st_mode):
            content = os.readlink(path)
        else:
            content = ""
        contents[str(path.relative_to(folder))] = (found.st_mode, content)
    return hash_values(contents)


def everything_in(folder: Path) -> Iterator[tuple[Path, os.stat_result]]:
    """Raises OSError for a part that cannot be read, where os.walk would pass over it."""
    pending = [folder]
    while pending:
        for entry in list(os.scandir(pending.pop())):
            path = Path(entry.path)
            yield path, entry.stat(follow_symlinks=False)
            if entry.is_dir(follow_symlinks=False):
                pending.append(path)
