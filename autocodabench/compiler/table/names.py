"""Matching the names in a plan to files and columns, whatever their letter case or Unicode form."""

import unicodedata
from pathlib import Path

from autocodabench.core.errors import InputError
from autocodabench.core.spreadsheets import SPREADSHEETS
from autocodabench.core.text import nearest
from autocodabench.spec.model import Data

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *SPREADSHEETS, ".jsonl")


def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def withheld_columns(data: Data) -> list[str]:
    """Those that participants never see."""
    return [*data.hidden, data.id] if data.id else [*data.hidden]


def columns_of(data: Data, path: Path | None) -> list[str]:
    """The header of the table, or nothing if it cannot be had. The build then says why."""
    from autocodabench.compiler.table.table import Table  # which imports this module

    if not path:
        return []
    try:
        return [name for name in Table(path, data).header if name]
    except (InputError, OSError):
        return []


def find_table(name: str, data: Path) -> Path:
    """`data` is the table itself, or a folder that holds it. A folder of classes counts as a table."""
    relative = Path(name.replace("\\", "/"))
    if data.is_file():
        beside = [data]
    elif (named := follow(data, relative)) and named.resolve().is_relative_to(data.resolve()):
        return named
    else:
        beside = [path for pattern in ("*", "data/*") for path in sorted(data.glob(pattern)) if path.is_file()]
    matches = [path for path in beside if folded(path.name) == folded(relative.name)]
    if not matches:
        suffixes = {relative.suffix.lower(), *TABLE_SUFFIXES}
        alike = nearest(name, [path.name for path in beside if path.suffix.lower() in suffixes])
        fix = "Give the folder that holds it with --data DIR."
        if alike:
            fix = f"Did you mean '{alike}'? If not, give the folder that holds it with --data DIR."
        raise InputError(f"The plan's data file {name} is not in {data}. {fix} No data is ever invented.")
    return matches[0]


def find_moved(name: str, data: Path) -> Path:
    """The file that an absolute path named before it moved into `data`, by as much of that path as still fits."""
    parts = Path(name).parts[1:]
    for start in range(len(parts)):
        if data.joinpath(*parts[start:]).exists():
            return data.joinpath(*parts[start:])
    return find_table(parts[-1], data)


def follow(folder: Path, relative: Path) -> Path | None:
    """The path below `folder`, with each part spelled as the disk spells it."""
    place = folder
    for part in relative.parts:
        if (place / part).exists():
            place /= part
        elif alike := [path for path in sorted(place.glob("*")) if folded(path.name) == folded(part)]:
            place = alike[0]
        else:
            return None
    return place
