"""What was meant by a path that the bundle lacks."""

import posixpath
import re

from autocodabench.codabench.bundle.tree import Tree
from autocodabench.core.text import nearest

MAX_SEARCHES = 200  # the search is slow, and more hints would help nobody
_STAGE = re.compile(r"(?<![a-z])(dev|feedback|final|test|val|train|public|private|warm)|\d+")
_LABELS = re.compile(r"(?i)(?<![a-z])(ref|label|truth|gold|answer)")


class PathHints:
    """A wrong hint about data is worse than none: followed, it scores a phase on another's labels, or shows them."""

    def __init__(self, tree: Tree, named: set[str]) -> None:
        self._tree = tree
        self._named = named
        self._searches = 0
        paths = [*tree.folders - {""}, *tree.files]
        paths.sort(key=lambda name: (name.count("/"), name))
        self._shallow = paths[:2000]

    def for_missing(self, path: str, field: str) -> str:
        if (folder := path.removesuffix(".zip")) in self._tree.folders:
            return f"There is a folder '{folder}': name that, or zip its contents as '{path}'."
        if f"{path}.zip" in self._tree.files:
            return f"Did you mean '{path}.zip'?"
        for name in self._shallow:
            if "\\" in name and name.replace("\\", "/").startswith(path):
                return f"The zip spells its paths with backslashes ('{name}'). Zip it with another tool."
        if match := self._similar(path, field):
            return f"Did you mean '{match}'?"
        return "Add it, or correct the path (relative to competition.yaml)."

    def _similar(self, path: str, field: str) -> str | None:
        self._searches += 1
        if self._searches > MAX_SEARCHES:
            return None
        fitting = [name for name in self._shallow if self._could_stand_for(name, path, field)]
        same_name = (name for name in fitting if posixpath.basename(name) == posixpath.basename(path))
        return nearest(path, fitting) or next(same_name, None)

    def _could_stand_for(self, name: str, path: str, field: str) -> bool:
        if name.casefold() == path.casefold():
            return True
        if not field.endswith(("_data", "starting_kit", "path")):
            return True
        if _LABELS.search(name) and not _LABELS.search(f"{field} {path}"):
            return False
        is_another_tasks = any(_lies_in(name, other) or _lies_in(other, name) for other in self._named)
        if is_another_tasks and field.endswith(("reference_data", "input_data")):
            return False
        theirs, wanted = _stages(name), _stages(path)
        return theirs == wanted or not (theirs and wanted)


def _lies_in(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")


def _stages(path: str) -> set[str]:
    return {found[0] for found in _STAGE.finditer(path.lower())}
