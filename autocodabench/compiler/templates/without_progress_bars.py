"""Takes the place of tqdm, which the image lacks. The loops run as before, and show nothing."""

from __future__ import annotations

from typing import Any, Iterator


class tqdm:
    def __init__(self, iterable: Any = None, *args: Any, **options: Any) -> None:
        self.iterable = iterable

    def __iter__(self) -> Iterator[Any]:
        yield from self.iterable

    def __len__(self) -> int:
        return len(self.iterable)

    def __enter__(self) -> tqdm:
        return self

    def __exit__(self, *error: object) -> None:
        return None

    @staticmethod
    def write(*args: Any, **options: Any) -> None:
        return None

    update = close = refresh = reset = clear = write
    set_description = set_description_str = set_postfix = set_postfix_str = write


def trange(*args: int, **options: Any) -> tqdm:
    return tqdm(range(*args))


tqdm_notebook = tqdm
tnrange = trange
