"""What a model may not bring in from outside the plan: data, code, columns, an image or an address."""

import re
from collections.abc import Iterator
from pathlib import PureWindowsPath

from autocodabench.agents.answering.citing import letters_of
from autocodabench.core.text import listing
from autocodabench.spec.model import Data

PATH_FIELD = re.compile(
    r"data\.(source|train|test|feedback|final|prepare|root)|(metrics\.\d+|baseline|trivial)\.(file|needs)"
)
_COLUMN_FIELD = re.compile(
    r"data\.(target|id|inputs|hidden|group|time|categorical|text|files)|split\.stratify_by|metrics\.\d+\.per"
)
_COPIED_FIELD = re.compile(r"image|contact|platform\.queue|metrics\.\d+\.function")


def unfounded(field: str, value: object, plan: str, columns: list[str]) -> Iterator[str]:
    names = list(map(str, value if isinstance(value, list) else [value]))
    if field == "data.source" and (call := Data(source=str(value) or None).call):
        yield from _call_faults(call, plan)
    elif PATH_FIELD.fullmatch(field):
        for name in names:
            yield from _path_faults(field, name, plan)
    elif _COPIED_FIELD.fullmatch(field) and not _names(plan, str(value)):
        yield f"{field}: the plan does not name {value}."
    elif _COLUMN_FIELD.fullmatch(field):
        for name in names:
            if columns and name not in columns:
                yield f"{field}: the data has no column {name!r}. It has: {listing(columns, 200)}."
            elif not columns and not _names(plan, name):
                yield f"{field}: the plan names no column {name!r}."


def _call_faults(call: str, plan: str) -> Iterator[str]:
    function = call.partition("(")[0].rpartition(".")[2]
    verb, _, data_set = function.partition("_")
    # People call a data set by its name. A generator makes data up, so it must be asked for by its own.
    is_described = verb != "make" and letters_of(data_set) in letters_of(plan)
    if not is_described and not _names(plan, function):
        yield f"data.source: the plan does not name {function}. No data may be invented."


def _path_faults(field: str, name: str, plan: str) -> Iterator[str]:
    path = PureWindowsPath(name)  # which knows both kinds of separator, and drives
    if path.anchor or ".." in path.parts or name.startswith("~"):
        yield f"{field}: {name} is outside the data folder. Give a path relative to that folder."
    elif not path.parts or not all(_names(plan, part) for part in path.parts):
        yield f"{field}: the plan does not name {name}. No data or code may be invented."


def _names(plan: str, name: str) -> bool:
    return bool(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", plan, re.I))
