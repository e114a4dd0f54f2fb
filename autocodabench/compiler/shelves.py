"""Copying the files of a set under neutral names."""

import shutil
import tarfile
from pathlib import Path

from autocodabench.compiler.facts import Facts
from autocodabench.compiler.table.files import neutral_suffix

MAX_LOOSE_FILES = 5000  # more go into tar files, which the platform and this machine handle far faster


def is_packed(facts: Facts) -> bool:
    return sum(each.count for each in facts.files.values()) > MAX_LOOSE_FILES


class Shelf:
    """The inputs or the targets of one set: loose in `folder`/`name`, or there once `archive` is unpacked."""

    def __init__(self, folder: Path, name: str, archive: str | None) -> None:
        self._folder, self._name, self._archive_name = folder, name, archive
        self._archive: tarfile.TarFile | None = None

    def put(self, path: Path, stem: str) -> str:
        """Returns its new path."""
        name = f"{self._name}/{stem}{neutral_suffix(path)}"
        if self._archive_name is None:
            (self._folder / self._name).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, self._folder / name)
            return name
        if self._archive is None:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._archive = tarfile.open(self._folder / self._archive_name, "w", format=tarfile.GNU_FORMAT)  # noqa: SIM115
        entry = tarfile.TarInfo(name)
        entry.size = path.stat().st_size
        with path.open("rb") as content:
            self._archive.addfile(entry, content)
        self._archive.members.clear()  # type: ignore[attr-defined]  # it would keep every entry in memory
        return name

    def close(self) -> None:
        if self._archive:
            self._archive.close()
