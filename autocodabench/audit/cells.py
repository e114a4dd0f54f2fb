"""The cells of a table of predictions or labels: text, a JSON value, or the bytes of a file."""

import json
import math
from collections.abc import Callable, Iterator
from typing import Any

Cell = Any
Row = tuple[Cell, ...]


def number_of(cell: Cell) -> float | None:
    """The finite number that a cell holds, as such or as text."""
    if isinstance(cell, bool) or not isinstance(cell, str | int | float):
        return None
    if isinstance(cell, str) and "_" in cell:  # Python would read 1_0 as ten
        return None
    try:
        number = float(cell.replace(",", ".") if isinstance(cell, str) else cell)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def is_whole(cell: Cell) -> bool:
    number = number_of(cell)
    return number is not None and number.is_integer()


def plain(cell: Cell) -> str:
    """The same text for cells that differ only in how they were saved."""
    if isinstance(cell, str) and cell.isdigit():
        return cell.lstrip("0") or "0"
    if (number := number_of(cell)) is not None:
        return f"{number:.12g}"
    if isinstance(cell, str):
        return cell.strip().casefold()
    return cell.hex() if isinstance(cell, bytes) else json.dumps(cell, sort_keys=True).casefold()


def leaves_of(cell: Cell) -> Iterator[Cell]:
    if isinstance(cell, dict | list | tuple):
        for inner in cell.values() if isinstance(cell, dict) else cell:
            yield from leaves_of(inner)
    else:
        yield cell


def with_leaves(cell: Cell, change: Callable[[Cell], Cell]) -> Cell:
    if isinstance(cell, dict):
        return {key: with_leaves(inner, change) for key, inner in cell.items()}
    if isinstance(cell, list):
        return [with_leaves(inner, change) for inner in cell]
    return change(cell)
