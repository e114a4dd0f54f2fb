"""What a proposer may read: the problem's inputs, and the folders of earlier rounds."""

import os
from itertools import islice
from pathlib import Path

from autocodabench.core.text import printable

MAX_LISTED = 40


class History:
    """Containers wrote these files, so no link is followed. None of those containers runs between rounds."""

    def __init__(self, run: Path, approach_ids: list[str]) -> None:
        self._run = run.resolve()
        self._folders = ("inputs/", *(f"approach_details/{id}/" for id in approach_ids))

    def files(self, folder: str) -> list[str]:
        """The first few, from the top down."""
        names: list[str] = []
        if not self._is_open(folder):
            return names
        for parent, folders, files in islice(os.walk(self._run / folder), 1000):
            folders[:] = sorted(name for name in folders if not name.startswith((".", "__pycache__")))
            names += [Path(parent, name).relative_to(self._run).as_posix() for name in sorted(files)[:MAX_LISTED]]
            if len(names) >= MAX_LISTED:
                break
        return names[:MAX_LISTED]

    def read(self, name: str, offset: int, size: int) -> str | None:
        """A negative offset counts from the end. None if it is no plain file that may be read."""
        try:
            if not self._is_open(name) or not (self._run / name).is_file():
                return None
            with (self._run / name).open("rb") as file:
                file.seek(offset if offset >= 0 else max(0, os.fstat(file.fileno()).st_size + offset))
                content = file.read(size)
        except (OSError, ValueError, OverflowError):
            return None
        return None if b"\0" in content else printable(content.decode("utf-8", "replace"))

    def _is_open(self, name: str) -> bool:
        path = self._run / name
        return name.startswith(self._folders) and os.path.realpath(path) == str(path)
