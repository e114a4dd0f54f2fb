"""Ids and inputs from which a participant could read the targets."""

import itertools
import re
from collections import Counter
from typing import Any, NamedTuple

from autocodabench.compiler.facts import Doubt
from autocodabench.compiler.table.columns import Place, TableColumn, TableRow
from autocodabench.compiler.table.identities import MAKE_IDS
from autocodabench.spec.model import Task

MIN_ROWS = 20  # fewer may follow the labels by chance
MAX_SAMPLED = 100_000


class _Seen(NamedTuple):
    id: str
    group: str
    target: str | float
    place: Place


class Giveaways:
    """Judged by the first rows. Only a label or a single number can be given away like this."""

    def __init__(self, task: Task, id: TableColumn | None, group: TableColumn | None, words: list[TableColumn]) -> None:
        """`words` are the inputs that hold categories."""
        self._task, self._id = task, id
        self._group = group if task == "ranking" else None
        self._telling = [*words, *filter(None, [id])] if task == "classification" else []
        self._seen: list[_Seen] = []

    def see(self, row: TableRow, target: Any) -> None:
        if len(self._seen) == MAX_SAMPLED or not isinstance(target, str | float):
            return
        id, group = (row.cells[column.position] if column else "" for column in (self._id, self._group))
        self._seen.append(_Seen(id, group, target, row.place))
        self._telling = [column for column in self._telling if _holds(row.cells[column.position], _shown(target))]

    def doubts(self) -> list[Doubt]:
        """Ids that spell out the label are refused."""
        if len({each.target for each in self._seen}) < 2:
            return []
        if self._id in self._telling:
            first = self._seen[0]
            cause = f"the id '{first.id[:60]}' holds its label '{_shown(first.target)}', as all ids do"
            raise first.place.error(cause, MAKE_IDS)
        doubts = []
        for column in self._telling if len(self._seen) >= MIN_ROWS else []:
            message = f"In every row, the input '{column.name}' holds the label."
            doubts.append(Doubt(field="data", message=message, fix="Hide that column."))
        if self._id and self._ids_follow_targets():
            message = f"The order of the ids in '{self._id.name}' follows the target, so the ids give labels away."
            doubts.append(Doubt(field="data.id", message=message, fix=MAKE_IDS))
        return doubts

    def _ids_follow_targets(self) -> bool:
        in_order = sorted(self._seen, key=lambda each: (each.group, _natural(each.id)))
        pairs = itertools.pairwise(in_order)
        changes = [(one.target, other.target) for one, other in pairs if one.group == other.group]
        changes = [(before, after) for before, after in changes if before != after]
        if self._task == "classification":
            shares = [count / len(in_order) for count in Counter(each.target for each in in_order).values()]
            by_chance = len(in_order) * (1 - sum(share**2 for share in shares))
            return by_chance >= MIN_ROWS and len(changes) <= by_chance / 3
        if self._task not in ("regression", "ranking") or len(changes) < MIN_ROWS:
            return False
        rises = sum(float(before) < float(after) for before, after in changes)
        return not 0.1 < rises / len(changes) < 0.9


def _shown(target: str | float) -> str:
    return target if isinstance(target, str) else f"{target:g}"


def _holds(cell: str, label: str) -> bool:
    """As a word of its own, or before a number."""
    return re.search(rf"(?<![^\W_]){re.escape(label)}(?:(?![^\W_])|(?<=\D)\d)", cell, re.I) is not None


def _natural(id: str) -> list[tuple[int, str]]:
    """A key that sorts 9 before 10."""
    return [(len(part) if part.isdigit() else 0, part) for part in re.split(r"(\d+)", id)]
