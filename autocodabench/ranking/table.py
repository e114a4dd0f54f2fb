"""A ranking as a CSV file, with every entry and all ten decimals."""

import csv
import io

from autocodabench.core.rank_results import RankedEntry, RankResult
from autocodabench.core.text import inert_cell


def as_csv(result: RankResult) -> str:
    rows = [_cells(result, entry) for entry in result.ranking]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(inert_cell(title) for title, _ in rows[0])
    writer.writerows([inert_cell(cell) for _, cell in row] for row in rows)
    return text.getvalue()


def _cells(result: RankResult, entry: RankedEntry) -> list[tuple[str, object]]:
    """Each with its title. They are no mapping, as a bundle may have a column called `rank`."""
    keys = [column.key for column in result.columns]
    low, high = entry.interval or (None, None)
    cells: list[tuple[str, object]] = [("rank", entry.rank), ("name", entry.name), ("status", entry.status)]
    cells += [(key, entry.scores.get(key)) for key in keys]
    cells += [("interval_low", low), ("interval_high", high), ("tied_with_best", entry.tied_with_best)]
    for task in result.tasks if len(result.tasks) > 1 else []:
        cells += [(f"task_{task}_{key}", entry.task_scores.get(task, {}).get(key)) for key in keys]
    if result.feedback_phase:
        cells.append(("feedback_rank", entry.feedback_rank))
    if result.site:
        cells += [("owner", entry.owner), ("site_rank", entry.site_rank)]
        cells += [(f"site_{key}", entry.site_scores.get(key)) for key in keys]
    return [*cells, ("error", entry.error)]
