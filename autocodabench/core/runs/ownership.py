"""The list of what a run wrote into its folder. Nothing else there is ever moved, replaced or deleted."""

import json
import os
import threading
from pathlib import Path

from pydantic import field_validator

from autocodabench.core.clutter import is_disposable
from autocodabench.core.errors import InputError
from autocodabench.core.files import hash_file, is_partial, write_atomically
from autocodabench.core.results import Record
from autocodabench.core.runs import first_release
from autocodabench.core.runs.places import STEPS, WORKSPACE, is_bundle
from autocodabench.core.runs.records import FORMAT, OWNERSHIP, read_model

Hashes = dict[str, str]  # of each file, by its path inside a folder. A lone file's path is "".


class OwnershipRecord(Record):
    """Each file or folder that is ours, with its contents as we left them, or None if those are not known."""

    format: int = FORMAT
    owned: dict[str, Hashes | None] = {}

    @field_validator("owned")
    @classmethod
    def _stay_inside(cls, owned: dict[str, Hashes | None]) -> dict[str, Hashes | None]:
        for name in owned:
            if {"", ".", ".."} & set(name.split("/")):
                raise ValueError(f"{name!r} is not a path inside the folder")
        return owned


class Ownership:
    """What is ours in one run folder, or in one of its revisions."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        record = read_model(folder / OWNERSHIP, OwnershipRecord)
        self._is_first_release = record is None
        self._owned = record.owned if record else dict.fromkeys(first_release.owned_names(folder))
        self._changing = threading.RLock()

    def __contains__(self, name: str) -> bool:
        return name in self._owned

    @property
    def names(self) -> list[str]:
        """What is ours and still there. Nothing behind a link counts, as that may lie anywhere."""
        inside = self.folder.resolve()
        return [
            name
            for name in self._owned
            if os.path.lexists(self.folder / name) and (self.folder / name).parent.resolve().is_relative_to(inside)
        ]

    def claim(self, name: str) -> Path:
        """The path of a file or folder that the run is about to write. It is recorded first, in case of a kill."""
        path = self.folder / name
        with self._changing:
            if name not in self._owned and is_occupied(path):
                raise InputError(f"{path} was not written by a run of ours. Move it away, or choose another --out.")
            if name not in self._owned or self._owned[name] is not None:
                self.record(name, None)
        return path

    def record(self, name: str, hashes: Hashes | None) -> None:
        with self._changing:
            self._owned[name] = hashes
            self.save()

    def forget(self, name: str) -> None:
        with self._changing:
            self._owned.pop(name, None)
            self.save()

    def recorded(self, name: str) -> Hashes | None:
        if self._is_first_release and self._owned[name] is None and is_bundle(name):
            self._owned[name] = first_release.zipped_hashes(self.folder, name)
        return self._owned[name]

    def edits(self, name: str) -> list[str]:
        """The files that someone has added, changed or removed since we wrote them."""
        written = self.recorded(name)
        if written is None:
            return []
        now = _hashes_of(self.folder / name)
        differing = [file for file in sorted(written | now) if written.get(file) != now.get(file)]
        return [f"{name}/{file}".rstrip("/") for file in differing if file in written or not is_disposable(file)]

    def settle(self) -> None:
        """At the end of a run, drop the claims that came to nothing, and record what the others hold."""
        with self._changing:
            self._owned = {name: self.recorded(name) for name in self.names}
            for name, hashes in self._owned.items():
                # A bundle's hashes come from its snapshots, so that an edit made during the run still shows.
                if hashes is None and name not in (*WORKSPACE, STEPS) and not is_bundle(name):
                    self._owned[name] = _hashes_of(self.folder / name)
            self.save()

    def save(self) -> None:
        with self._changing:
            owned = {name: self.recorded(name) for name in list(self._owned)}
            self._is_first_release = False
            content = json.dumps({"format": FORMAT, "owned": owned})
            write_atomically(self.folder / OWNERSHIP, content, durable=False)


def is_occupied(path: Path) -> bool:
    """Whether there is anything at this path that could be lost."""
    if path.is_dir() and not path.is_symlink():
        return any(not is_disposable(name) and not is_partial(name) for name in os.listdir(path))
    return os.path.lexists(path)


def _hashes_of(path: Path) -> Hashes:
    if path.is_symlink() or not path.is_dir():
        return {"": _hash_of(path)}
    hashes = {}
    for parent, folders, files in os.walk(path):
        links = [name for name in folders if Path(parent, name).is_symlink()]
        for name in [*files, *links]:
            file = Path(parent, name)
            hashes[file.relative_to(path).as_posix()] = _hash_of(file)
    return hashes


def _hash_of(file: Path) -> str:
    return hash_file(file) if file.is_file() and not file.is_symlink() else "not a plain file"
