"""A run folder: the plain-file record of one piece of work, with one writer at a time."""

import json
import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from autocodabench import __version__
from autocodabench.core.clutter import is_clutter
from autocodabench.core.errors import InputError
from autocodabench.core.files import append_line, is_partial, remove, write_json
from autocodabench.core.runs.ownership import Ownership, is_occupied
from autocodabench.core.runs.places import EVERY_RUN, KEPT_ALWAYS, KEPT_ON_RESUME, STEPS, invites_edits, is_bundle
from autocodabench.core.runs.records import (
    EVENTS,
    FORMAT,
    LOCKED_PLAN,
    OWNERSHIP,
    RESULT,
    RUN_LOCK,
    RUN_RECORD,
    SCRATCH,
    STORED_SPEC,
    read_record,
)
from autocodabench.core.runs.revisions import keep_as_revision
from autocodabench.core.text import listing

log = logging.getLogger("autocodabench")


def is_final(result: dict[str, Any]) -> bool:
    """An error of the machine, or a model's limit, leaves work that the same command can take up."""
    usage = result.get("usage")
    limit_reached = isinstance(usage, dict) and usage.get("limit_reached")
    return result.get("status") in ("pass", "fail") and not limit_reached


def bundle_edits(ownership: Ownership) -> list[str]:
    """The files of a run's bundle that were changed by hand, and that a zip of it would show."""
    edits = [file for name in ownership.names if is_bundle(name) for file in ownership.edits(name)]
    return [file for file in edits if not is_clutter(file)]


class KeptEdits(NamedTuple):
    """Hand edits that a new run does not have, and the revision that holds them."""

    files: list[str]
    revision: Path


class Asked(NamedTuple):
    """What run.json says of the request, beside its command and fingerprint."""

    work: str | None = None  # which of that command's works on this input it is
    parts: dict[str, str] | None = None  # a hash of each input and option, to say later which has changed


class RunFolder:
    """An open run folder. Every path that is written in it comes from `claim`, or lies under `scratch`."""

    def __init__(self, folder: Path, command: str, inputs: tuple[Path, ...], asked: Asked | None = None) -> None:
        self.path = folder
        self.command = command
        self._asked = asked or Asked()
        self.scratch = folder / SCRATCH
        self.ownership = Ownership(folder)
        sources = [path.resolve() for path in inputs]
        self._plan_is_input = (folder / LOCKED_PLAN).resolve() in sources
        self.spec_is_input = (folder / STORED_SPEC).resolve() in sources
        self._writing = threading.Lock()

    def claim(self, name: str) -> Path:
        return self.ownership.claim(name)

    def begin(
        self, fingerprint: str, identities: tuple[str, ...] = (), *, afresh: bool = False, force: bool = False
    ) -> KeptEdits | None:
        """Take up unfinished work on the same inputs. Anything else is kept as a revision.

        An experiment goes on from where it stood, even with other limits, as long as it has one of these `identities`.
        The first of them is recorded.
        """
        record = read_record(self.path / RUN_RECORD) or {}
        finished = is_final(read_record(self.path / RESULT) or {})
        kept_edits = None
        if record.get("identity") in identities and not afresh:
            if RESULT in self.ownership:
                remove(self.path / RESULT)
        elif record.get("fingerprint"):
            resumes = record["fingerprint"] == fingerprint and not (finished or identities or afresh)
            kept_edits = self._make_way(resumes=resumes, force=force)
        # Whoever runs the same work again after its end hopes for another, so none of its steps is reused.
        if STEPS in self.ownership and (afresh or (finished and record.get("fingerprint") == fingerprint)):
            remove(self.path / STEPS)
        self.write_record(fingerprint, identities[0] if identities else None)
        return kept_edits

    def event(self, kind: str, /, **payload: Any) -> None:
        entry = {
            "format": FORMAT,
            "time": datetime.now(UTC).isoformat(timespec="seconds"),
            "kind": kind,
            "payload": payload,
        }
        with self._writing:
            append_line(self.claim(EVENTS), json.dumps(entry, default=str))

    def write_record(self, fingerprint: str | None = None, identity: str | None = None) -> None:
        self.ownership.save()  # first: a run.json without it would pass for one of the first release
        record = {
            "format": FORMAT,
            "command": self.command,
            "version": __version__,
            "fingerprint": fingerprint,
            "identity": identity,
            **self._asked._asdict(),
        }
        write_json(self.path / RUN_RECORD, record)

    def _make_way(self, *, resumes: bool, force: bool) -> KeptEdits | None:
        edits = bundle_edits(self.ownership)
        if edits and not force:
            raise InputError(self._explain(edits))
        staying = [*KEPT_ALWAYS, *(KEPT_ON_RESUME if resumes else ())]
        copied = [RUN_RECORD]
        if self._plan_is_input:
            staying.append(LOCKED_PLAN)
            copied.append(LOCKED_PLAN)
            if LOCKED_PLAN in self.ownership and self.ownership.edits(LOCKED_PLAN):
                self.ownership.forget(LOCKED_PLAN)  # it has become the user's own plan
        if self.spec_is_input:
            staying += [STORED_SPEC, LOCKED_PLAN]  # the plan may have no other copy
            copied.append(STORED_SPEC)
        leaving = [name for name in self.ownership.names if name not in staying]
        if resumes and all(map(self._is_as_we_left_it, leaving)):
            for name in leaving:
                remove(self.path / name)
                self.ownership.forget(name)
            return None
        revision = keep_as_revision(self.ownership, leaving, copied)
        log.info("The earlier run is kept in %s", revision)
        return KeptEdits(edits, revision) if edits else None

    def _is_as_we_left_it(self, name: str) -> bool:
        if self.ownership.recorded(name) is None:  # the run was killed before it could say
            return not invites_edits(name)
        return not self.ownership.edits(name)

    def _explain(self, edits: list[str]) -> str:
        bundle = self.path.joinpath(*edits[0].split("/")[:2])
        files = [edit.split("/", 2)[-1] for edit in edits]
        return (
            f"{bundle} was edited by hand ({listing(files, 5)}), and a new run would not have those edits. To prove and"
            f" zip it as it is: autocodabench check {bundle} --out {self.path}-edited. To make it anew, give --force,"
            " which keeps the edited one under revisions/."
        )


@contextmanager
def open_run(
    folder: Path,
    command: str,
    inputs: tuple[Path, ...] = (),
    places: tuple[str, ...] = (),
    asked: Asked | None = None,
) -> Iterator[RunFolder]:
    """`places` are patterns of where the command writes, beside the records of every run."""
    folder = folder.absolute()
    if folder.exists() and not folder.is_dir():
        raise InputError(f"--out {folder} is a file. Name a folder.")
    if not (folder / RUN_LOCK).exists():  # a refusal must not leave even the lock in a user's folder
        _require_room(RunFolder(folder, command, inputs), inputs, places)
    with _locked(folder):
        run = RunFolder(folder, command, inputs, asked)
        _require_room(run, inputs, places)
        if read_record(folder / RUN_RECORD) is None:
            run.write_record()
        remove(run.scratch)
        run.scratch.mkdir(0o700)
        for path in folder.glob("bundles/.*"):
            if is_partial(path.name):
                path.unlink()
        try:
            yield run
        finally:
            remove(run.scratch)
            with suppress(OSError):  # on a full disk the claims stand, as after a kill
                run.ownership.settle()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    if (folder / RUN_LOCK).is_symlink():
        raise InputError(f"{folder / RUN_LOCK} is a link, so this is no run folder of ours. Choose another --out.")
    lock = FileLock(folder / RUN_LOCK, timeout=1, thread_local=False)  # a batch may be looking at it just now
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"Another run is using {folder}. Wait for it, or choose another --out.") from None
    try:
        yield
    finally:
        lock.release()
        (folder / RUN_LOCK).touch()  # it also marks the folder as ours


def input_written_over(ownership: Ownership, inputs: tuple[Path, ...]) -> Path | None:
    """An input that the next run in this folder would move away or replace."""
    folder = ownership.folder
    written = [(folder / name).resolve() for name in ownership.names if name not in (LOCKED_PLAN, STORED_SPEC)]
    for source in map(Path.resolve, inputs):
        is_the_folder = source == folder.resolve() and source.is_dir()
        if is_the_folder or any(map(source.is_relative_to, written)):
            return source
    return None


def _require_room(run: RunFolder, inputs: tuple[Path, ...], patterns: tuple[str, ...]) -> None:
    """Refuse, before anything is touched, a folder in which the run would write over a user's files."""
    folder, owned = run.path, run.ownership.names
    places = [path.relative_to(folder).as_posix() for each in (*EVERY_RUN, *patterns) for path in folder.glob(each)]
    sources = [path.resolve() for path in inputs]
    if source := input_written_over(run.ownership, inputs):
        raise InputError(f"{source} lies where this run would write. Choose another --out.")
    taken = [
        name
        for name in places
        if is_occupied(folder / name)
        and not any(f"{ours}/".startswith(f"{name}/") for ours in owned)
        and not (name == LOCKED_PLAN and _is_copy_of_any(folder / name, sources))
    ]
    has_our_record = (folder / OWNERSHIP).exists() or "command" in (read_record(folder / RUN_RECORD) or {})
    if (folder / RUN_RECORD).exists() and not has_our_record:
        taken.append(RUN_RECORD)
    taken += [name for name in ("revisions", "specs") if (folder / name).is_file()]
    if taken:
        state = "holds" if has_our_record else "is not a run folder of ours, but holds"
        raise InputError(
            f"{folder} {state} {listing(taken)}, which this run would write over and no run wrote. Move that away, or"
            " choose another --out."
        )


def _is_copy_of_any(file: Path, sources: list[Path]) -> bool:
    return file.is_file() and any(source.is_file() and source.read_bytes() == file.read_bytes() for source in sources)
