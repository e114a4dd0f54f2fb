"""A run folder: the plain-file record of one piece of work, with one writer at a time."""

import json
import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from autocodabench import __version__
from autocodabench.bundle.tree import RUN_LOCK
from autocodabench.errors import InputError
from autocodabench.files import append_line, remove, write_json
from autocodabench.text import listing

log = logging.getLogger("autocodabench")

FORMAT = 1
# Everything that a run may write. Anything else in the folder is the user's, and is never moved.
OWNED = (
    *("result.json", "report.html", "final.json", "events.jsonl", "bundles", "run_logs", "transcripts"),
    *("specs/updated_implementation_plan.md", "deviations.md", "results.csv", "env_probe.txt", "attempt_[0-9]*"),
)
_EXPERIMENT = ("approach_details", "controller", "eval", "inputs", "round_state", ".time")
KEPT_ON_RESUME = ("events.jsonl", "transcripts")
LOCKED_PLAN = "specs/implementation_plan.md"


def default_folder(source: Path, suffix: str = "") -> Path:
    source = source.resolve()
    return Path("runs", (source.stem if source.is_file() else source.name) + suffix)


def read_record(path: Path) -> dict[str, Any] | None:
    """A JSON record of ours, or None if there is none. One from a newer release is refused, not misread."""
    try:
        record = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    if not isinstance(record, dict) or not isinstance(record.get("format"), int):
        return None
    if record["format"] > FORMAT:
        raise InputError(
            f"{path} has format {record['format']}, from a newer AutoCodabench. Upgrade, or use another --out."
        )
    return record


def is_final(result: dict[str, Any]) -> bool:
    """An error of the machine, or a model's limit, leaves work that the same command can take up."""
    return result.get("status") in ("pass", "fail") and not (result.get("usage") or {}).get("limit_reached")


class Run:
    def __init__(self, folder: Path, command: str) -> None:
        self.folder, self.command = folder, command
        self.scratch = folder / ".work"
        self._writing = threading.Lock()

    def begin(self, fingerprint: str, identity: str | None = None, *, afresh: bool = False) -> None:
        """Take up unfinished work on the same inputs. Anything else is kept as a revision.

        An experiment goes on from where it stood, even with other limits, as long as its `identity` is the same.
        """
        record = read_record(self.folder / "run.json") or {}
        finished = is_final(read_record(self.folder / "result.json") or {})
        if identity and record.get("identity") == identity and not afresh:
            remove(self.folder / "result.json")
        elif record.get("fingerprint") == fingerprint and not (finished or identity or afresh):
            for path in self._owned():
                if path.name not in KEPT_ON_RESUME:
                    remove(path)
        elif record.get("fingerprint"):
            self._archive(record)
        self._record(fingerprint, identity)

    def event(self, kind: str, /, **payload: Any) -> None:
        entry = {
            "format": FORMAT,
            "time": datetime.now(UTC).isoformat(timespec="seconds"),
            "kind": kind,
            "payload": payload,
        }
        with self._writing:
            append_line(self.folder / "events.jsonl", json.dumps(entry, default=str))

    def _record(self, fingerprint: str | None, identity: str | None = None) -> None:
        write_json(
            self.folder / "run.json",
            {
                "format": FORMAT,
                "command": self.command,
                "version": __version__,
                "fingerprint": fingerprint,
                "identity": identity,
            },
        )

    def _owned(self) -> list[Path]:
        earlier = (read_record(self.folder / "run.json") or {}).get("command")
        patterns = [*OWNED, *(_EXPERIMENT if {self.command, earlier} & {"approach", "search"} else ())]
        return [path for pattern in patterns for path in self.folder.glob(pattern)]

    def _archive(self, record: dict[str, Any]) -> None:
        numbers = [int(path.name) for path in self.folder.glob("revisions/*") if path.name.isdigit()]
        revision = self.folder / "revisions" / str(max(numbers, default=0) + 1)
        write_json(revision / "run.json", record)
        for path in self._owned():
            (revision / path.relative_to(self.folder)).parent.mkdir(exist_ok=True)
            path.rename(revision / path.relative_to(self.folder))
        if (plan := self.folder / LOCKED_PLAN).is_file():
            (revision / LOCKED_PLAN).parent.mkdir(exist_ok=True)
            (revision / LOCKED_PLAN).write_bytes(plan.read_bytes())  # a copy: this file may be the user's input
        log.info("The earlier run is kept in %s", revision)


@contextmanager
def open_run(folder: Path, command: str, inputs: tuple[Path, ...] = ()) -> Iterator[Run]:
    run = Run(folder.absolute(), command)
    _check_place(run, inputs)
    run.folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(run.folder / RUN_LOCK, timeout=1, thread_local=False)  # a batch may be looking at it just now
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"Another run is using {run.folder}. Wait for it, or choose another --out.") from None
    try:
        if read_record(run.folder / "run.json") is None:
            run._record(None)
        remove(run.scratch)
        run.scratch.mkdir(0o700)
        for partial in run.folder.glob("bundles/.*.partial"):
            partial.unlink()
        yield run
    finally:
        try:
            remove(run.scratch)
        finally:
            lock.release()
            (run.folder / RUN_LOCK).touch()  # it also marks the folder as ours


def _check_place(run: Run, inputs: tuple[Path, ...]) -> None:
    folder = run.folder.resolve()
    if folder.exists() and not folder.is_dir():
        raise InputError(f"--out {run.folder} is a file. Name a folder.")
    for source in (path.resolve() for path in inputs):
        if (source == folder and source.is_dir()) or any(
            source.is_relative_to(path.resolve()) for path in run._owned()
        ):
            raise InputError(f"{source} lies where this run would write. Choose another --out.")
    if not (folder / RUN_LOCK).exists() and read_record(folder / "run.json") is None:
        taken = [*run._owned(), *folder.glob("run.json"), *folder.glob(".work")]
        if taken:
            raise InputError(
                f"{run.folder} is not a run folder of ours, but holds {listing(path.name for path in taken)}. Choose"
                " another --out."
            )
