"""A ranking in words, and as the table that every view shows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from autocodabench.core.rank_results import RankedEntry, RankResult
from autocodabench.core.results import Column
from autocodabench.core.text import counted, listing, shorten

MAX_ROWS = 2000
MAX_LINES = 50
MAX_MOVES = 10
NOTHING = "–"
_UNRANKED = {"pass": NOTHING, "fail": "failed", "skipped": "skipped"}
Cell = Callable[[RankedEntry], str]


@dataclass
class Board:
    """A table of text, with a row for each entry."""

    NAME: ClassVar[int] = 1  # the one column that is no number

    titles: list[str]
    rows: list[list[str]]

    def as_records(self) -> list[dict[str, object]]:
        return [dict(zip(self.titles, row, strict=True)) for row in self.rows]

    def as_lines(self) -> list[str]:
        rows = [[shorten(cell, 40) for cell in row] for row in [self.titles, *self.rows[:MAX_LINES]]]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        forms = [f"{'<' if number == self.NAME else '>'}{width}" for number, width in enumerate(widths)]
        lines = ["  ".join(map(format, row, forms)).rstrip() for row in rows]
        return [*lines, "and more; the table's file has all"] if len(self.rows) > MAX_LINES else lines


def board_of(result: RankResult) -> Board | None:
    if not result.ranking:
        return None
    columns: list[tuple[str, Cell]] = [
        ("Rank", lambda entry: str(entry.rank or _UNRANKED[entry.status])),
        ("Entry", lambda entry: entry.name),
        *_score_columns(result),
        *_certainty_columns(result),
        *_comparing_columns(result),
    ]
    rows = [[cell(entry) for _, cell in columns] for entry in result.ranking[:MAX_ROWS]]
    return Board([title for title, _ in columns], rows)


def _score_columns(result: RankResult) -> list[tuple[str, Cell]]:
    """Those that the site shows, and the one that ranks."""

    def column_of(column: Column, task: str) -> tuple[str, Cell]:
        title = f"{column.title} {'↓' if column.sorting == 'asc' else '↑'}"
        if len(result.tasks) == 1 or column.computation == "avg_rank":
            return title, lambda entry: _number(entry.scores.get(column.key), column)
        return f"Task {task}: {title}", lambda entry: _number(entry.task_scores.get(task, {}).get(column.key), column)

    shown = [column for column in result.columns if not column.hidden or column.key == result.primary_metric]
    return list(dict(column_of(column, task) for task in result.tasks for column in shown).items())


def _certainty_columns(result: RankResult) -> list[tuple[str, Cell]]:
    def interval(entry: RankedEntry) -> str:
        return " to ".join(_number(end, _primary(result)) for end in entry.interval or ()) or NOTHING

    def tied(entry: RankedEntry) -> str:
        return {True: "yes", False: "no", None: NOTHING}[entry.tied_with_best]

    return [("95% interval", interval), ("Tied with best", tied)] if result.interval_method else []


def _comparing_columns(result: RankResult) -> list[tuple[str, Cell]]:
    primary = _primary(result)
    columns: list[tuple[str, Cell]] = []
    if result.site:
        columns.append(("Site's rank", lambda entry: str(entry.site_rank or NOTHING)))
        columns.append(("Site's score", lambda entry: _number(entry.site_scores.get(primary.key), primary)))
    if result.feedback_phase:
        columns.append((f"Rank in {result.feedback_phase}", lambda entry: str(entry.feedback_rank or NOTHING)))
    return columns


def _primary(result: RankResult) -> Column:
    return next(column for column in result.columns if column.key == result.primary_metric)


def _number(value: float | None, column: Column) -> str:
    return NOTHING if value is None else f"{value:.{min(max(column.precision, 0), 10)}f}"


def verdict(result: RankResult) -> str:
    board = result.board
    if not board:
        return "No entry is on the leaderboard."
    first = [entry.name for entry in board if entry.rank == 1]
    start = f"{listing(first, 3)} {'is' if len(first) == 1 else 'are'} first of {len(board)}."
    others = board[len(first) :]
    if tied := [entry.name for entry in others if entry.tied_with_best]:
        return f"{start} Tied with the best, within chance: {listing(tied, 5)}."
    if any(entry.tied_with_best is None for entry in others):
        return f"{start} It is not known whether that lead is chance."
    return f"{start} The lead over every other entry is more than chance." if others else start


def facts(result: RankResult) -> dict[str, object]:
    if not result.ranking:
        return {}
    statuses = [entry.status for entry in result.ranking]
    counts = {"scored": statuses.count("pass"), "failed": statuses.count("fail"), "skipped": statuses.count("skipped")}
    return {
        "Phase": f"{result.phase} ({'task' if len(result.tasks) == 1 else 'tasks'} {listing(result.tasks)})",
        "Entries": ", ".join(f"{count} {word}" for word, count in counts.items() if count),
        "Rule": result.submission_rule,
        "Site": result.site and f"{result.site}: {_agreement(result)}",
        "Intervals": result.interval_method or "none",
        "Table": result.table_path,
        "Plot": result.plot_path,
    }


def _agreement(result: RankResult) -> str:
    differing = sum(each.id == "ranking-differs" for each in result.findings)
    if not differing:
        return "no entry differs"
    verb = "differs" if differing == 1 else "differ"
    return f"{differing} of {counted(len(result.ranking), 'entry', 'entries')} {verb}"


def shake_up(result: RankResult) -> dict[str, list[str]]:
    """Who moved since the phase before, the furthest first, under a title."""
    best_of_each = {entry.owner or entry.name: entry for entry in reversed(result.board)}
    ranks = {who: (entry.feedback_rank, entry.rank) for who, entry in reversed(best_of_each.items())}
    moves = {who: (before, now) for who, (before, now) in ranks.items() if before and now}
    if not moves:
        return {}
    distances = {who: abs(before - now) for who, (before, now) in moves.items() if before != now}
    verb = "is" if len(moves) == 1 else "are"
    lines = [f"{len(distances)} of the {len(moves)} who {verb} ranked in both changed places."]
    for who in sorted(distances, key=distances.__getitem__, reverse=True)[:MAX_MOVES]:
        before, now = moves[who]
        lines.append(f"{who}: {'up' if now < before else 'down'} from {before} to {now}")
    return {f"Shake-up from {result.feedback_phase} to {result.phase}": lines}
