"""A batch's table for spreadsheets."""

import csv
import io
from pathlib import Path

from autocodabench.core.batch_results import Change, Row
from autocodabench.core.files import write_atomically
from autocodabench.core.text import inert_cell


def write_table(path: Path, rows: list[Row], changes: list[Change]) -> None:
    keys = sorted({key for row in rows for key in row.scores})
    described = {change.name: f"{change.kind}: {change.detail}" for change in changes}
    text = io.StringIO()
    writer = csv.writer(text)
    has_ports = any(row.port for row in rows)  # later columns come last, so that no other moves
    titles = ["name", "flow", "status", "cached", "within_tolerance", "change", "error", *keys]
    if has_ports:
        titles += ["port", "old_defaults"]
    writer.writerow(map(inert_cell, [*titles, "why_run"]))
    for row in rows:
        cells: list[object] = [
            row.name,
            row.flow,
            row.status,
            row.cached,
            row.within_tolerance,
            described.get(row.name),
            row.error,
        ]
        cells += map(row.scores.get, keys)
        if has_ports:
            cells += [row.port, row.old_defaults]
        writer.writerow(map(inert_cell, [*cells, row.why_run]))
    write_atomically(path, text.getvalue())
