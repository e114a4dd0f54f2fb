"""Writing, hashing and removing files safely."""

import hashlib
import json
import os
import re
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_MAX_DEPTH, _MAX_PATH = 60, 3000  # of a folder that stays where a container made it


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a hidden path to write. It takes the place of `path` only once it is whole and on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield partial
        if durable:
            with partial.open("rb") as written:
                os.fsync(written.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def is_partial(name: str) -> bool:
    """Whether this is the name of a file that `replacing` has not finished."""
    return bool(re.fullmatch(r"\.[0-9a-f]{32}\.partial", name))


def write_atomically(path: Path, content: str | bytes, mode: int = 0o644, *, durable: bool = True) -> None:
    """`durable` waits for the disk, which a file that can be made again does not need."""
    with replacing(path, durable=durable) as partial:
        partial.touch(mode)
        partial.chmod(mode | stat.S_IWUSR)
        partial.write_bytes(content.encode("utf-8", "replace") if isinstance(content, str) else content)
        partial.chmod(mode)


def write_json(path: Path, value: Any, mode: int = 0o644) -> None:
    write_atomically(path, json.dumps(value, indent=2, allow_nan=False) + "\n", mode)


def append_line(path: Path, line: str) -> None:
    """Append durably. A line torn by an earlier crash is cut off first."""
    with path.open("a+b") as log:
        end = size = log.seek(0, os.SEEK_END)
        while end and os.pread(log.fileno(), 1, end - 1) != b"\n":
            start = max(0, end - 65536)
            end = start + os.pread(log.fileno(), end - start, start).rfind(b"\n") + 1
        if end != size:
            log.truncate(end)
        log.write(line.encode() + b"\n")
        log.flush()
        os.fsync(log.fileno())


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def hash_values(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()


def remove(path: Path) -> None:
    if path.is_symlink() or path.is_file():
        path.unlink()
    elif path.exists():
        try:
            shutil.rmtree(path)
        except FileNotFoundError:  # a thread that is being stopped clears its own folder in there
            shutil.rmtree(path, ignore_errors=True)
        except (PermissionError, RecursionError):
            scrub(path)
            shutil.rmtree(path)


def scrub(folder: Path) -> list[str]:
    """Make what a container wrote safe to read: delete links, pipes and devices, and return their names."""
    removed = []
    pending = [(folder, 0)]
    while pending:
        current, depth = pending.pop()
        _let_owner_in(current, stat.S_IRWXU)
        for entry in list(os.scandir(current)):
            path = Path(entry.path)
            if entry.is_file(follow_symlinks=False):
                _let_owner_in(path, stat.S_IRUSR)
            elif not entry.is_dir(follow_symlinks=False):
                path.unlink()
                removed.append(path.relative_to(folder).as_posix())
            elif depth < _MAX_DEPTH and len(entry.path) < _MAX_PATH:
                pending.append((path, depth + 1))
            else:  # lifted out, so that no later walk meets a path too deep for the system
                _let_owner_in(path, stat.S_IRWXU)
                pending.append((path.rename(folder / f"too-deep-{uuid.uuid4().hex}"), 1))
    return removed


def _let_owner_in(path: Path, needed: int) -> None:
    mode = stat.S_IMODE(path.lstat().st_mode)
    wanted = (mode | needed) & ~(stat.S_ISUID | stat.S_ISGID)
    if wanted != mode:
        path.chmod(wanted)
