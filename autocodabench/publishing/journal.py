"""What this machine knows of its uploads and competitions, so that a killed `publish` goes on. A stored format."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Generic, TypeVar

from filelock import FileLock, Timeout

from autocodabench.codabench.site.client import Site
from autocodabench.core.errors import InputError
from autocodabench.core.files import hash_values, write_json
from autocodabench.core.results import Record
from autocodabench.core.runs.records import FORMAT, read_model
from autocodabench.core.settings import settings

R = TypeVar("R", bound=Record)


class Upload(Record):
    """How far one zip has come on one site. Each step is noted before the next is taken."""

    format: int = FORMAT
    key: str | None = None  # its bytes are in the site's storage
    asked_at: float | None = None  # the site may have been asked to unpack it
    status_id: int | None = None  # it has said that it does
    competition_id: int | None = None
    failure: str | None = None  # of an unpacking that left a competition behind


class Testing(Record):
    """The test submissions of one competition."""

    format: int = FORMAT
    is_owed: bool = False  # since its scores last agreed with ours, something that they depend on has changed
    reruns: dict[str, int] = {}  # by the name of the test; a rerun keeps the file name of an older one


class Journal(Generic[R]):
    """One record, which one process at a time may hold."""

    def __init__(self, file: Path, kind: type[R]) -> None:
        self._file = file
        self._kind = kind
        self.now = read_model(file, kind) or kind()

    def note(self, **values: object) -> None:
        self.now = self.now.model_copy(update=values)
        write_json(self._file, self.now.model_dump())

    def start_over(self) -> None:
        self.now = self._kind()
        self.note()


@contextmanager
def upload_journal(site: Site, sha256: str) -> Iterator[Journal[Upload]]:
    with _held(f"upload-{hash_values(site.address, site.username, sha256)[:24]}", "this zip") as file:
        yield Journal(file, Upload)


@contextmanager
def testing_journal(site: Site, number: int) -> Iterator[Journal[Testing]]:
    with _held(f"competition-{hash_values(site.address, number)[:24]}", f"competition {number}") as file:
        yield Journal(file, Testing)


@contextmanager
def _held(name: str, subject: str) -> Iterator[Path]:
    folder = settings().home / "publications"
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / f"{name}.lock", timeout=1, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"Another `publish` is at work on {subject}. Wait for it.") from None
    try:
        yield folder / f"{name}.json"
    finally:
        lock.release()
