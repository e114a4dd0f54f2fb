"""The content of a data folder as one digest. Data can be huge, so a file is read again only if it may have changed."""

import json
import os
import stat
import time
from contextlib import suppress
from pathlib import Path

from autocodabench.core.errors import InputError
from autocodabench.core.files import hash_file, hash_values, write_atomically
from autocodabench.core.runs.records import FORMAT, read_record
from autocodabench.core.settings import settings

SETTLED_SECONDS = 2  # two writes within one tick of a file system's clock get the same time


def data_digest(data: Path) -> str:
    """Of a folder or one file. Links count by where they point, and are not followed."""
    cache = settings().home / "digests" / f"{hash_values(str(data))}.json"
    known = _hashes_in(cache)
    contents, settled = {}, {}
    for path in _files_in(data, with_linked_folders=True):
        name, found = str(path.relative_to(data)), path.lstat()
        if not stat.S_ISREG(found.st_mode):
            contents[name] = os.readlink(path) if path.is_symlink() else "a special file"
            continue
        # A program can put a file's modification time back, but not its change time.
        stamp = f"{found.st_dev}:{found.st_ino}:{found.st_size}:{found.st_mtime_ns}:{found.st_ctime_ns}"
        is_settled = time.time() - found.st_ctime > SETTLED_SECONDS
        contents[name] = known.get(stamp) or hash_file(path)
        if is_settled:
            settled[stamp] = contents[name]
    if settled != known:
        with suppress(OSError):  # without the cache it is only slower
            write_atomically(cache, json.dumps({"format": FORMAT, "hashes": settled}), durable=False)
    return hash_values(contents)


def sizes_and_times(data: Path) -> list[tuple[str, int, int]]:
    """What the first release recorded of data. It serves only to recognise that release's runs."""
    return [(str(path.relative_to(data)), path.lstat().st_size, path.lstat().st_mtime_ns) for path in _files_in(data)]


def _hashes_in(cache: Path) -> dict[str, str]:
    try:
        hashes = (read_record(cache) or {}).get("hashes")
    except InputError:  # a newer release wrote it, and the files can be read instead
        return {}
    return hashes if isinstance(hashes, dict) else {}


def _files_in(data: Path, *, with_linked_folders: bool = False) -> list[Path]:
    if not data.is_dir():
        return [data]
    found = []
    for parent, folders, files in os.walk(data):
        found += [Path(parent, name) for name in files]
        if with_linked_folders:
            found += [Path(parent, name) for name in folders if Path(parent, name).is_symlink()]
    return sorted(found)
