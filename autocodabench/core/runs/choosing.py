"""Where a run goes when no --out is given: runs/<name of the input>, unless that holds other work."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from autocodabench.core.errors import InputError
from autocodabench.core.runs.folder import input_written_over
from autocodabench.core.runs.ownership import Ownership
from autocodabench.core.runs.records import RUN_RECORD, read_record
from autocodabench.core.settings import settings


class Work(NamedTuple):
    """What is done with an input. The same work on a changed input is a new revision, and other work is not."""

    command: str
    key: str  # tells it from other work of the same command
    label: str  # for its folder's name, where the usual one is taken


def folder_for(name: str, work: Work, inputs: tuple[Path, ...]) -> Path:
    names = [name, f"{name}-{work.label}", f"{name}-{work.label}-{work.key[:8]}"]
    folders = [Path("runs", each).absolute() for each in names]
    records = {folder: _record_in(folder) for folder in folders}
    for key in (work.key, None):  # earlier releases recorded none
        for folder, record in records.items():
            is_of_it = record.get("command") == work.command and record.get("work") == key
            if is_of_it and not _holds_an_input(folder, inputs):
                return folder
    unused = [folder for folder, record in records.items() if "command" not in record]
    return unused[0] if unused else folders[-1]


@contextmanager
def one_chooser_at_a_time() -> Iterator[None]:
    """From choosing a folder until its record is written, or two runs could both find it unused."""
    settings().home.mkdir(parents=True, exist_ok=True)
    with FileLock(settings().home / "choosing.lock"):
        yield


def _record_in(folder: Path) -> dict[str, object]:
    """One of a later release is refused when its folder is opened, and not for lying beside another."""
    try:
        return read_record(folder / RUN_RECORD) or {}
    except InputError:
        return {}


def _holds_an_input(folder: Path, inputs: tuple[Path, ...]) -> bool:
    inside = tuple(path for path in inputs if path.resolve().is_relative_to(folder.resolve()))
    return bool(inside and input_written_over(Ownership(folder), inside))
