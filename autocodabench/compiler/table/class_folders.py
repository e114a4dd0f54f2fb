"""A folder with one sub-folder for each class, as a table of file and label."""

import os
from collections.abc import Iterator
from pathlib import Path

from autocodabench.compiler.table.delimited import Row
from autocodabench.compiler.table.files import IMAGE_SUFFIXES
from autocodabench.core.clutter import is_clutter
from autocodabench.core.errors import InputError
from autocodabench.core.spreadsheets import Marked
from autocodabench.core.text import is_utf8, listing, shown_name
from autocodabench.spec.model import Data

MAX_DEPTH = 20


class ClassFolders:
    """The rows are sorted by path, so that they do not depend on the disk's order."""

    def __init__(self, path: Path, source: Data) -> None:
        self.path = path
        entries = [each for each in sorted(path.iterdir()) if _counts(each.name)]
        self._classes = [each for each in entries if each.is_dir()]
        if len(self._classes) < 1:
            raise InputError(
                f"{path.name} is a folder with no sub-folders. Put each class into its own, or name a table that lists"
                " the files and their labels."
            )
        examples = list(map(self._first_file, self._classes))
        suffixes = {Path(name).suffix.lower() for name in examples}
        loose = [each for each in entries if not each.is_dir()]
        if strays := [each.name for each in loose if each.suffix.lower() in suffixes]:
            raise InputError(f"{path.name} has {listing(strays, 3)} outside every class. Move or remove that.")
        self.notes = [f"Not used in {path.name}: {listing(each.name for each in loose)}."] if loose else []
        usual_name = "image" if suffixes & IMAGE_SUFFIXES else "file"
        self.header = [next(iter(source.files), usual_name), next(iter(source.targets), "label")]

    def rows(self) -> Iterator[Row]:
        yield 0, self.header
        line = 0
        for folder in self._classes:
            for name in files_below(folder):
                line += 1
                yield line, [Marked(f"{folder.name}/{name}"), folder.name]

    def _first_file(self, folder: Path) -> str:
        if not is_utf8(folder.name):
            raise InputError(f"The name of the class {shown_name(folder.name)} is not UTF-8 text. Rename it.")
        name = next(files_below(folder), None)
        if name is None:
            raise InputError(f"The class folder {self.path.name}/{folder.name} is empty. Fill it, or remove it.")
        return name


def files_below(folder: Path, depth: int = 0) -> Iterator[str]:
    """Their paths from `folder`, in sorted order."""
    if depth > MAX_DEPTH:
        raise InputError(f"{folder} lies more than {MAX_DEPTH} folders deep, as in a loop of links. Remove that.")
    with os.scandir(folder) as entries:
        found = sorted((entry.name, entry.is_dir()) for entry in entries if _counts(entry.name))
    for name, is_folder in found:
        if is_folder:
            yield from (f"{name}/{inner}" for inner in files_below(folder / name, depth + 1))
        else:
            yield name


def _counts(name: str) -> bool:
    return not name.startswith(".") and not is_clutter(name)
