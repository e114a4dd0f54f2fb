"""Laying out predictions for a scorer that takes ids. Each value stays with its id, and no id is replaced."""

import re
from collections import Counter

from autocodabench.repair.predictions.rows import Rows, has_header, is_number, is_numbered

_ID = re.compile(r"(?i:(?:.*[_ ])?id|rowid)|\w*[a-z]I[dD]")
_INDEX = re.compile(r"(?i)index|unnamed: 0|")  # what pandas and R add


class OfAnotherTask(Exception):
    """The predictions carry the ids of a task other than the one that is scored."""


def has_ids(example: Rows) -> bool:
    if len(example) < 2 or len(example[0]) < 2:
        return False
    is_named_so = _ID.fullmatch(example[0][0]) or _INDEX.fullmatch(example[0][0])
    return bool(is_named_so) and len({row[0] for row in example}) == len(example)


class IdentifiedLayout:
    """That of a baseline's predictions, which have a header and ids. `changes` says what was done to reach it."""

    def __init__(self, example: Rows, others: dict[str, Rows]) -> None:
        """`others` has the same for each task with another test set, and no rows where they are not known."""
        self.changes: list[str] = []
        self._header, *self._example = example
        self._others = {task: rows[1:] for task, rows in others.items()}
        every = {row[0].strip('"') for rows in (self._example, *self._others.values()) for row in rows}
        # A spreadsheet saves 007 as 7, unless that could be another id.
        shortened = Counter(map(_without_zeros, every))
        self._known = {_without_zeros(id): id for id in every if shortened[_without_zeros(id)] == 1}
        self._known |= {id: id for id in every}

    def of(self, rows: Rows, *, is_for_this_task: bool) -> Rows:
        """Rows that are not understood come back as they are. Raises OfAnotherTask."""
        if len({len(row) for row in rows}) != 1:
            return rows
        columns = self._id_columns(rows)
        if len(columns) > 1:
            return rows
        return self._by_ids(rows, columns[0]) if columns else self._by_position(rows, is_for_this_task)

    def _id(self, cell: str) -> str | None:
        return self._known.get(cell.strip('"'))

    def _id_columns(self, rows: Rows) -> list[int]:
        first, *others = rows
        if len(first) < 2:
            return []
        named = [column for column, name in enumerate(first) if _ID.fullmatch(name)]
        known = [
            column
            for column in range(len(first))
            if 2 * len({self._id(row[column]) for row in others} - {None}) > len(others)
        ]
        not_added = [column for column in known if not _INDEX.fullmatch(first[column])]
        return [column for column in named if column in known] or named or not_added or known

    def _by_ids(self, rows: Rows, column: int) -> Rows:
        header = rows[0] if self._id(rows[0][column]) is None else None
        body = rows[1:] if header else rows
        given = [self._id(row[column]) for row in body]
        wanted = [self._id(row[0]) for row in self._example]
        if header and self._may_count_rows(header[column], [row[column] for row in body]) and given != wanted:
            return rows
        self._require_own(set(given), set(wanted))
        kept = [each for each in range(len(rows[0])) if each != column and not (header and _is_index(header, each))]
        names = self._value_columns(header, kept)
        if names is None:  # the scorer may know other columns than the baseline's
            if not header:
                return rows
            names = {each: header[each] for each in kept}
        ported = [[row[column], *(row[each] for each in names)] for row in body]
        if Counter(given) == Counter(wanted):
            values = {id: row[1:] for id, row in zip(given, ported, strict=True)}
            ported = [[row[0], *values[id]] for id, row in zip(wanted, self._example, strict=True)]
            self.changes += [] if given == wanted else ["rows put in the test set's order, each with its id"]
        return self._under_header(header, names, ported)

    def _may_count_rows(self, name: str, cells: list[str]) -> bool:
        """Where ids are small numbers, an index that counts up could be either."""
        counts_up = any(cells == [str(first + row) for row in range(len(cells))] for first in (0, 1))
        return counts_up and bool(_INDEX.fullmatch(name)) and name != self._header[0]

    def _require_own(self, given: set[str | None], wanted: set[str | None]) -> None:
        for task, rows in self._others.items():
            if len(given & {self._id(row[0]) for row in rows}) > len(given & wanted):
                raise OfAnotherTask(
                    f"The predictions carry the ids of task {task}, which has another test set. Give --task {task}."
                )

    def _by_position(self, rows: Rows, is_for_this_task: bool) -> Rows:
        header = rows[0] if has_header(rows, len(self._example)) else None
        body = rows[1:] if header else rows
        kept = list(range(len(rows[0])))
        counts_rows = len(kept) == len(self._header) and is_numbered(body) and min(int(row[0]) for row in body) <= 1
        if counts_rows and not any(self._id(row[0]) for row in body):
            body, kept = sorted(body, key=lambda row: int(row[0])), kept[1:]
        names = self._value_columns(header, kept)
        if names is None or len(body) != len(self._example) or (len(kept) > 1 and _could_be_ids(body, kept[0])):
            return rows
        values = [[row[each] for each in names] for row in body]
        fits_another = any(len(other) in (0, len(body), len(rows)) for other in self._others.values())
        if fits_another and not is_for_this_task:
            self.changes.append("left without ids, as nothing shows which task's test set it is for")
            return values
        self.changes.append("row identifiers added")
        ported = [[known[0], *row] for known, row in zip(self._example, values, strict=True)]
        return self._under_header(header, names, ported)

    def _value_columns(self, header: list[str] | None, kept: list[int]) -> dict[int, str] | None:
        """The wanted names in their order, each by the position of its column. None if that is not plain."""
        wanted = self._header[1:]
        if len(kept) != len(wanted):
            return None
        if header is None or len(wanted) == 1:
            return dict(zip(kept, wanted, strict=True))
        for before in ("", r".*[\W_]"):  # such as prob_cat for cat
            found = [
                (column, name)
                for name in wanted
                for column in kept
                if re.fullmatch(before + re.escape(name), header[column], re.I)
            ]
            if [name for _, name in found] == wanted and len(dict(found)) == len(wanted):
                return dict(found)
        is_counted = all(re.fullmatch(rf"\D*{number}", header[column]) for number, column in enumerate(kept))
        return dict(zip(kept, wanted, strict=True)) if is_counted else None

    def _under_header(self, before: list[str] | None, names: dict[int, str], body: Rows) -> Rows:
        header = [self._header[0], *names.values()]
        if before != header:
            self.changes.append(f"header {','.join(before)} made {','.join(header)}" if before else "header added")
        return [header, *body]


def _is_index(header: list[str], column: int) -> bool:
    return column == 0 and bool(_INDEX.fullmatch(header[0]))


def _without_zeros(id: str) -> str:
    return (id.lstrip("0") or "0") if id.isdigit() else id


def _could_be_ids(rows: Rows, column: int) -> bool:
    cells = [row[column] for row in rows]
    return len(set(cells)) == len(cells) and all(cell.isdigit() or not is_number(cell) for cell in cells)
