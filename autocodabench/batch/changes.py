"""How a batch differs from the last one."""

import math
from pathlib import Path

from autocodabench.codabench.directions import is_timing
from autocodabench.core.batch_results import BatchResult, Change, Row
from autocodabench.core.files import write_json
from autocodabench.core.runs.records import FORMAT, read_model
from autocodabench.core.text import listing

WITH_EVALUATOR = ("approach", "search")


def rows_in(last_batch: Path) -> dict[str, Row]:
    earlier = read_model(last_batch, BatchResult) or BatchResult()
    return {row.name: row for row in earlier.experiments}


def changes_since(last_batch: Path, rows: list[Row]) -> list[Change]:
    old_rows = rows_in(last_batch)
    changes = [_change(old_rows[row.name], row) for row in rows if row.name in old_rows and not row.cancelled]
    return [change for change in changes if change]


def remember(last_batch: Path, rows: list[Row]) -> None:
    """A cancelled experiment shows nothing, so its earlier row stands."""
    old_rows = rows_in(last_batch)
    standing = [old_rows.get(row.name) if row.cancelled else row for row in rows]
    write_json(last_batch, {"format": FORMAT, "experiments": [row.model_dump() for row in standing if row]})


def _change(old: Row, new: Row) -> Change | None:
    if old.status == "pass" and new.status != "pass":
        return Change(name=new.name, kind="newly failing", detail=new.error or "It fails.", regression=True)
    if old.status != "pass" and new.status == "pass":
        return Change(name=new.name, kind="mended", detail="It passes.", regression=False)
    moved = [key for key in new.scores if _has_moved(key, old, new)]
    if not moved:
        return None
    detail = listing(f"{key} {old.scores[key]:.10g} -> {new.scores[key]:.10g}" for key in moved)
    if new.flow not in WITH_EVALUATOR:
        is_worse = any(_is_worse(key, old, new) for key in moved if key in new.sorting)
    elif new.comparison and new.comparison.last_score == old.scores["score"]:
        is_worse = new.comparison.is_worse
    else:  # better a needless alert than a missing one
        detail += ", which may be worse: it ran outside this batch, so is_better has not compared them"
        return Change(name=new.name, kind="score drift", detail=detail, regression=True)
    if is_worse:
        detail += ", which is worse"
    return Change(name=new.name, kind="score drift", detail=detail, regression=is_worse)


def _has_moved(key: str, old: Row, new: Row) -> bool:
    is_noise = is_timing(key) and key not in new.sorting  # a time counts only if it ranks
    if key not in old.scores or is_noise:
        return False
    return not math.isclose(old.scores[key], new.scores[key], abs_tol=1e-9)


def _is_worse(key: str, old: Row, new: Row) -> bool:
    has_fallen = new.scores[key] < old.scores[key]
    return has_fallen == (new.sorting[key] == "desc")
