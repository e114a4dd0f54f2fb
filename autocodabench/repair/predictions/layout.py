"""Porting a predictions file in name and layout. No value is changed."""

import re
from pathlib import Path

from autocodabench.codabench.bundle.tree import Tree
from autocodabench.core.decoding import decode
from autocodabench.core.files import write_atomically
from autocodabench.core.results import Deviation
from autocodabench.repair.interface import TABLE_FILES, Interface
from autocodabench.repair.predictions.identified import IdentifiedLayout, has_ids
from autocodabench.repair.predictions.rows import (
    JSON_LINES,
    Rows,
    as_delimited,
    as_json_lines,
    has_header,
    is_number,
    is_numbered,
    json_rows,
    split_rows,
)

MAX_PREDICTIONS_BYTES = 256 * 1024**2
_JSON_FILES = (".json", JSON_LINES)


def predictions_in(tree: Tree, interface: Interface) -> str | None:
    tables = [
        name
        for name, entry in tree.files.items()
        if name.lower().endswith((*TABLE_FILES, *_JSON_FILES))
        and entry.size <= MAX_PREDICTIONS_BYTES
        and not re.search(r"(?i)readme|requirements|licen[sc]e|train", name)
        and not re.search(r"(^|/)sample_submission/", name)  # it came with the kit
    ]
    exact = [name for name in tables if name.rpartition("/")[2].lower() == (interface.predictions_file or "").lower()]
    likely = exact or [name for name in tables if re.search(r"(?i)pred|submi|answer|result|output", name)] or tables
    return likely[0] if len(likely) == 1 else None


def port_predictions(folder: Path, interface: Interface, *, is_for_this_task: bool = False) -> list[Deviation]:
    """With `is_for_this_task`, they are known to be of its test set. Raises OfAnotherTask."""
    name, wanted = predictions_in(Tree.of(folder), interface), interface.predictions_file
    if name is None or wanted is None:
        return []
    content = (folder / name).read_bytes()
    text, changes = _ported(name, decode(content) or "", interface, is_for_this_task)
    if not text or (name == wanted and text.encode() == content and not changes):
        return []
    (folder / name).unlink()
    write_atomically(folder / wanted, text.encode())
    if name != wanted:
        changes.append(f"named {wanted}")
    return [
        Deviation(original=name, reason="the scorer reads it so", change=change, files=[wanted])
        for change in changes or ["saved as plain UTF-8 lines"]
    ]


def _ported(name: str, text: str, interface: Interface, is_for_this_task: bool) -> tuple[str, list[str]]:
    """The new text, or none if the file is best left as it is, and what changed."""
    is_json, wants_json = name.lower().endswith(_JSON_FILES), str(interface.predictions_file).endswith(JSON_LINES)
    rows = json_rows(text, as_json=wants_json) if is_json else split_rows(text)[1]
    example = interface.layout
    if not rows or (wants_json and not (is_json and has_ids(example))):
        return "", []
    if not has_ids(example):
        rows, changes = _laid_out(rows, example)
        rows = _with_whole_numbers(rows, example, changes)
        return "".join(interface.delimiter.join(row) + "\n" for row in rows), changes
    layout = IdentifiedLayout(example, interface.other_layouts)
    ported = layout.of(rows, is_for_this_task=is_for_this_task)
    changes = layout.changes
    if ported is rows:
        return (text if is_json == wants_json else ""), []
    if wants_json:
        return (as_json_lines(ported) if ported[0][0] == example[0][0] else text), changes
    ported = _with_whole_numbers(_with_points(ported, example, changes), example, changes)
    return as_delimited(ported, interface.delimiter), changes


def _laid_out(rows: Rows, example: Rows) -> tuple[Rows, list[str]]:
    """For a scorer that goes by the order of the rows."""
    changes = []
    heading: Rows = []
    if has_header(example):
        heading, example = example[:1], example[1:]
    width = len(example[0]) if example else 1
    if len(rows) == 1 and width == 1 and len(rows[0]) > 1:
        rows, changes = [[cell] for cell in rows[0]], ["one prediction a line"]
    had_header = has_header(rows, len(example) or None)
    if had_header:
        rows = rows[1:]
    if had_header != bool(heading):
        changes.append("header removed" if had_header else "header added")
    if rows and len(rows[0]) == width + 1 and is_numbered(rows):
        rows = [row[1:] for row in sorted(rows, key=lambda row: int(row[0]))]
        changes.append("put in the order of its row numbers, which are removed")
    return heading + rows, changes


def _with_whole_numbers(rows: Rows, example: Rows, changes: list[str]) -> Rows:
    """The first row of either may be a header."""
    with_point = re.compile(r"-?\d+\.0*(e\+00)?")
    wants_whole = example and all(row[-1].lstrip("-").isdigit() for row in example[1:] or example)
    if not wants_whole or not all(with_point.fullmatch(row[-1]) for row in rows[1:] or rows):
        return rows
    changes.append("whole numbers written without a point")
    return [[*row[:-1], row[-1].partition(".")[0]] if with_point.fullmatch(row[-1]) else row for row in rows]


def _with_points(rows: Rows, example: Rows, changes: list[str]) -> Rows:
    """A spreadsheet that parts cells by semicolons writes decimal commas."""
    wants_numbers = all(is_number(row[-1]) and "," not in row[-1] for row in example[1:])
    pointed = [[re.sub(r"^(-?\d+),(\d+(?:[eE][-+]?\d+)?)$", r"\1.\2", cell) for cell in row] for row in rows]
    if not wants_numbers or pointed == rows:
        return rows
    changes.append("decimal commas written as points")
    return pointed
