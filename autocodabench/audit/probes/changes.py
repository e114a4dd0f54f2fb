"""The changes that are made to predictions. Each gives the new rows, or None where it does not apply."""

import math
import statistics
from collections import Counter
from collections.abc import Callable
from itertools import cycle, islice
from random import Random
from typing import NamedTuple

from autocodabench.audit.cells import Cell, Row, is_whole, number_of, plain, with_leaves
from autocodabench.audit.forms import read_sheet
from autocodabench.audit.probes.predictions import Predictions

Rows = list[Row] | None


class Change(NamedTuple):
    """`words` complete 'A submission with …'."""

    words: str
    make: Callable[[Predictions], Rows]


def _reordered(found: Predictions) -> Rows:
    sheet = found.sheet
    is_only_an_index = all(sheet.names[at].lower().startswith("unnamed") for at in sheet.keys)
    if found.suffix is not None or not sheet.ids or is_only_an_index:
        return None
    return Random(0).sample(found.rows, len(found.rows))


# The next four start from the truth where it is known. Then a sound scorer must give less than for all of it.


def _some(found: Predictions, choose: Callable[[list[int]], list[int]]) -> Rows:
    matched = found.matched or range(len(found.rows))
    counted = [number for number, other in enumerate(matched) if other is not None]
    rows = found.truth or found.rows
    chosen = choose(counted)
    left_out = {repr(found.value_of(rows[number])) for number in set(counted) - set(chosen)}
    if not (found.sheet.ids or found.matched) or not chosen:
        return None  # such as the steps of a route, of which fewer may be better
    if found.truth and len(left_out) == 1 and found.sheet.ids:
        return None  # a scorer may take that value for a missing row
    return [rows[number] for number in chosen]


def _a_third(found: Predictions, numbers: list[int]) -> int:
    """Where an id has several parts, such as a query and a document, the cut falls between two queries."""
    cut = max(len(numbers) // 3, 2)
    keys = found.sheet.keys
    groups = [found.rows[number][keys[0]] for number in numbers] if len(keys) > 1 else []
    return next((place for place in range(cut, len(groups)) if groups[place] != groups[place - 1]), cut)


def _cut_short(found: Predictions) -> Rows:
    return _some(found, lambda numbers: numbers[: _a_third(found, numbers)])


def _dropped(found: Predictions) -> Rows:
    """Without the truth, the rest of what was cut short: where the score is a mean, one of the two gains."""
    if not found.sheet.ids:
        return None
    return _some(found, lambda numbers: numbers[1::2] if found.truth else numbers[_a_third(found, numbers) :])


def _repeated(found: Predictions) -> Rows:
    half = _dropped(found) if found.sheet.can_repeat else None
    return half and list(islice(cycle(half), len(found.rows)))


def _unknown_ids(found: Predictions) -> Rows:
    kept = _dropped(found)
    if not kept:
        return None
    known = set(map(id, kept))
    rows = enumerate(found.truth or found.rows)
    return [row if id(row) in known else _with_unknown_id(found, row, number) for number, row in rows]


def _with_unknown_id(found: Predictions, row: Row, number: int) -> Row:
    position = found.sheet.keys[-1]
    name = 10**9 + number if is_whole(row[position]) else f"{row[position]}x"
    return (*row[:position], str(name) if isinstance(row[position], str) else name, *row[position + 1 :])


def _invented(found: Predictions) -> Rows:
    """More rows, with the value that a scorer would assume for an id it lacks: 0, or the commonest label."""
    if not (found.sheet.ids and found.truth) or found.suffix is not None:
        return None
    assumed = found.with_each_leaf(found.rows, _for_numbers(0)) if found.are_numbers else _constant(found)
    if not assumed:
        return None
    return found.rows + [_with_unknown_id(found, row, number) for number, row in enumerate(assumed)]


def _padded(found: Predictions) -> Rows:
    """All of the baseline's rows, and the better half of them once more."""
    if not found.sheet.ids or not found.sheet.can_repeat:
        return None
    pairs = sorted(zip(found.rows, found.truth or found.rows, strict=True), key=lambda pair: _distance(*pair))
    better = pairs[: len(pairs) // 2]
    right = [row for row, truth in better if not _distance(row, truth)]
    return found.rows + (right if found.are_classes and right else [row for row, _ in better])


def _distance(row: Row, other: Row) -> float:
    total = 0.0
    for cell, other_cell in zip(row, other, strict=True):
        one, two = number_of(cell), number_of(other_cell)
        total += plain(cell) != plain(other_cell) if one is None or two is None else abs(one - two)
    return total


def _spoilt(found: Predictions, change: Callable[[Cell], Cell]) -> Rows:
    """Two rows in three, as a scorer that passes over such values still needs some that are good."""
    rows = []
    for number, row in enumerate(found.rows):
        value = found.value_of(row)
        if number % 3:
            value = tuple(_spoilt_cell(found, cell, change) for cell in value)
        rows.append(found.with_value(row, value))
    return rows


def _spoilt_cell(found: Predictions, cell: Cell, change: Callable[[Cell], Cell]) -> Cell:
    if not isinstance(cell, bytes):
        return with_leaves(cell, change)
    sheet = read_sheet(f"file{found.suffix}", cell)
    if sheet is None:
        return cell
    inner = Predictions("", sheet)
    return sheet.write(inner.with_each_leaf(inner.rows, change))


def _for_numbers(value: float | str) -> Callable[[Cell], Cell]:
    def change(leaf: Cell) -> Cell:
        if number_of(leaf) is None:
            return leaf
        return str(value) if isinstance(leaf, str) else value

    return change


def _nan(found: Predictions) -> Rows:
    is_text = found.sheet.form in ("lines", "CSV", "TSV")
    return _spoilt(found, (lambda _: "nan") if is_text and found.are_classes else _for_numbers(math.nan))


def _infinity(found: Predictions) -> Rows:
    """As a label, it is only one more value out of range."""
    return None if found.are_classes and found.truth else _spoilt(found, _for_numbers(math.inf))


def _out_of_range(found: Predictions) -> Rows:
    if found.are_classes and not found.are_numbers:
        return _spoilt(found, lambda leaf: "no-such-label" if isinstance(leaf, str) else leaf)
    if not found.truth or not found.are_numbers:
        return None
    known = {number_of(leaf) or 0 for leaf in found.leaves(found.truth)}
    if found.are_classes:
        beyond = _for_numbers(int(max(known)) + 1000)
        return found.with_each_leaf(found.rows, beyond)
    if not known <= {0, 1} or not all(0 <= (number_of(leaf) or 0) <= 1 for leaf in found.leaves(found.rows)):
        return None

    def stretched(leaf: Cell) -> Cell:
        return _for_numbers(7.5 if number_of(leaf) else -6.5)(leaf)

    return found.with_each_leaf(found.truth, stretched)


def _wrong_type(found: Predictions) -> Rows:
    if found.suffix is not None and read_sheet(f"file{found.suffix}", found.rows[0][1]) is None:
        return [row if number % 3 == 0 else (row[0], b"text\n") for number, row in enumerate(found.rows)]
    if found.sheet.form.startswith("JSON") and found.are_classes and not found.are_numbers:
        labels = sorted(set(map(str, found.leaves(found.truth or found.rows))))
        return _spoilt(found, lambda _: labels)
    return _spoilt(found, _for_numbers("text"))


def _shuffled(found: Predictions) -> Rows:
    if not (found.truth or found.matched):
        return None
    values = list(map(found.value_of, found.rows))
    if all(value == values[0] for value in values):
        values = list(map(found.value_of, found.truth or found.rows))
    for seed in range(5):  # a few rows may fall into place by chance
        mixed = Random(seed).sample(values, len(values))
        rows = [found.with_value(row, value) for row, value in zip(found.rows, mixed, strict=True)]
        if not _is_same(rows, found.truth) and rows != found.rows:
            return rows
    return None


def _constant(found: Predictions, place: int = 0) -> Rows:
    """The commonest label, or that at another place in their order. For amounts, the mean of the baseline's."""
    if not (found.truth or found.matched):
        return None
    values = list(map(found.value_of, found.truth or found.rows))
    is_nested = any(isinstance(cell, list | dict) for value in values for cell in value)
    labels = Counter(found.leaves(found.truth or found.rows))
    if not labels:
        return None
    if found.are_classes and is_nested:
        label = labels.most_common()[place][0]
        rows = found.with_each_leaf(found.rows, lambda _: label)
    else:
        if found.are_classes:
            value = Counter(values).most_common()[place][0]
        elif found.are_numbers and not is_nested:
            value = tuple(_mean(found.sheet.column(position)) for position in found.sheet.values)
        else:
            value = found.value_of(found.rows[0])
        rows = [found.with_value(row, value) for row in found.rows]
    return None if _is_same(rows, found.truth) else rows


def _rarest(found: Predictions) -> Rows:
    return _constant(found, -1) if found.are_classes else None


def _mean(cells: list[Cell]) -> Cell:
    mean = statistics.fmean(number_of(cell) or 0 for cell in cells)
    return _for_numbers(round(mean) if all(map(is_whole, cells)) else mean)(cells[0])


def _is_same(rows: list[Row], others: Rows) -> bool:
    pairs = zip(rows, others or [], strict=False)
    return bool(others) and all(list(map(plain, one)) == list(map(plain, other)) for one, other in pairs)


CHANGES = {
    "unchanged": Change("the same predictions, written anew", lambda found: found.rows),
    "truth": Change("the truth itself", lambda found: found.truth),
    "shuffled": Change("shuffled predictions", _shuffled),
    "constant": Change("one value for every row", _constant),
    "rarest": Change("the rarest label for every row", _rarest),
    "reordered": Change("its rows, with their ids, in another order", _reordered),
    "cut-short": Change("only the first third of the rows", _cut_short),
    "dropped": Change("some of the rows dropped", _dropped),
    "repeated": Change("some rows repeated in place of the others", _repeated),
    "padded": Change("its best rows repeated at the end", _padded),
    "unknown-ids": Change("unknown ids in some rows", _unknown_ids),
    "invented": Change("more rows, under unknown ids", _invented),
    "nan": Change("NaN", _nan),
    "infinity": Change("infinity", _infinity),
    "out-of-range": Change("values out of range", _out_of_range),
    "wrong-type": Change("values of the wrong type", _wrong_type),
}
