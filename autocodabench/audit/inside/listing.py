"""Loaded as sitecustomize, this lists the submitted files in reverse, as another file system might."""

import os
import sys
from typing import Any, Callable, Iterator, List

MARK = "[the submitted files were listed in reverse]"


class Entries:
    """What os.scandir returns."""

    def __init__(self, entries: List[Any]) -> None:
        self._entries = iter(entries)

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        return next(self._entries)

    def __enter__(self) -> "Entries":
        return self

    def __exit__(self, *error: object) -> None:
        pass

    def close(self) -> None:
        pass


class Reversed:
    """An object, as pathlib stores these functions on a class, where a plain one would become a method."""

    def __init__(self, list_folder: Callable[..., Any], wrap: Callable[[List[Any]], Any]) -> None:
        self._list_folder = list_folder
        self._wrap = wrap

    def __call__(self, path: Any = ".") -> Any:
        listed = self._list_folder(path)
        if isinstance(path, int) or not os.fsdecode(os.path.abspath(path or ".")).startswith("/app/input/res"):
            return listed
        print(MARK, file=sys.stderr)
        return self._wrap(list(listed)[::-1])


if __name__ == "sitecustomize":
    os.listdir = Reversed(os.listdir, list)
    os.scandir = Reversed(os.scandir, Entries)
