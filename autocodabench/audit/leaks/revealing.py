"""Columns, ids, file names and orders from which participants can read the test labels."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from autocodabench.audit.cells import plain
from autocodabench.audit.leaks.files import MIN_ROWS, File, Part
from autocodabench.audit.leaks.labels import Labels, targets_of
from autocodabench.audit.leaks.telling import MIN_BITS, NEARLY_ALL, bits_in, follows_numbers, is_recoding, pattern_in
from autocodabench.audit.sheet import Sheet, match_rows, plain_id
from autocodabench.core.findings import finding
from autocodabench.core.results import Finding

MAX_COMPARED = 1000  # rows. Whatever tells the labels of so many tells the rest.
REMOVE = "Remove it, unless these labels are meant to be public."
_HIDE = "Remove or hide that column, unless it is known in real use too."
_TIME_NAME = re.compile(r"(?i)date(_?time)?|time(_?stamp|_?step)?|t|ts|ds|hour|day|week|month|frame|step")
_PREDICTIONS = re.compile(r"(?i)pred(s|ictions?|icted)?(?![a-z])|submi|solution|baseline|answer|\.predict$")


class Paired(NamedTuple):
    """The rows of a public table that are about test rows, each with its label."""

    file: File
    sheet: Sheet
    numbers: list[int]
    labels: list[str]

    def column(self, position: int) -> list[str]:
        return [plain(self.sheet.rows[number][position]) for number in self.numbers]


def pair(file: File, sheet: Sheet, labels: Labels) -> Paired | None:
    matched = match_rows(sheet, labels.sheet) or []
    pairs = [(number, other) for number, other in enumerate(matched) if other is not None]
    pairs = pairs[:: len(pairs) // MAX_COMPARED + 1]
    if len(pairs) < MIN_ROWS:
        return None
    return Paired(file, sheet, [number for number, _ in pairs], [labels.values[other] for _, other in pairs])


def is_predictions(file: File, role: str) -> bool:
    return role == "solution" or bool(_PREDICTIONS.search(file.inside))


def revealing_column(paired: Paired, labels: Labels, role: str, how: str) -> Finding | None:
    """Predictions may come close to the labels, and leak them only where they are all right."""
    sheet, truth, shown = paired.sheet, paired.labels, paired.file.shown
    if len(set(truth)) < 2 or (is_predictions(paired.file, role) and _errs_elsewhere(paired, labels)):
        return None
    needed = 1 if is_predictions(paired.file, role) else NEARLY_ALL
    mistakes_by_guess = len(truth) - max(Counter(truth).values())
    is_unlikely = bits_in(truth) >= MIN_BITS or len(sheet.values) == 1
    for position, name in enumerate(sheet.names):
        values = paired.column(position)
        title = f"The column '{name}'" if name else f"Column {position + 1}"
        right = sum(value == label for value, label in zip(values, truth, strict=True))
        if len(truth) - right <= (1 - needed) * mistakes_by_guess and is_unlikely:
            return _same_values(paired, labels, title, role, how)
        is_coded = labels.are_classes and is_recoding(values, truth) and (needed < 1 or _is_exact(values, truth))
        if is_coded or (needed < 1 and follows_numbers(values, truth, classes=labels.are_classes)):
            message = f"{title} alone predicts the labels of {labels.file.shown}, and {how}."
            if is_coded and len(set(values)) == len(set(truth)):
                message += " It is the label in another coding."
            return finding("feature-leak", message, _HIDE, shown)
        if position in sheet.keys and labels.are_classes and (example := _telling_name(values, truth)):
            message = f"{title} gives the labels of {labels.file.shown} away, as in '{example}', and {how}."
            return finding("label-leak", message, "Give the rows and files neutral names.", shown)
    if (
        len(sheet.values) > 1
        and is_unlikely
        and (whole := targets_of(sheet)[0][1])
        and [whole[n] for n in paired.numbers] == truth
    ):
        return _same_values(paired, labels, "This file", role, how)
    return None


def _errs_elsewhere(paired: Paired, labels: Labels) -> bool:
    """Such as detections with the right classes and the wrong boxes."""
    for position in labels.sheet.values:
        name = labels.sheet.names[position]
        own = paired.sheet.position_of(name)
        if own is not None and name != labels.name and paired.sheet.position_of(labels.name) is not None:
            known = set(map(plain, labels.sheet.column(position)))
            if not set(paired.column(own)) <= known:
                return True
    return False


def _is_exact(values: list[str], truth: list[str]) -> bool:
    return len(set(zip(values, truth, strict=True))) == len(set(values))


def _same_values(paired: Paired, labels: Labels, title: str, role: str, how: str) -> Finding:
    if role == "solution":
        message = f"This solution holds the labels of {labels.file.shown}, and {how} from the first day."
        return finding("label-leak", message, "Take it out of `solutions`.", paired.file.shown)
    message = f"{title} holds the labels of {labels.file.shown}, and {how}."
    return finding("label-leak", message, REMOVE, paired.file.shown)


def _telling_name(names: list[str], truth: list[str]) -> str | None:
    """One of these ids or paths, if a piece at the same place in each stands for its label."""
    pieces = [re.findall(r"[^\W\d_]+|\d+", name) or [""] for name in names]
    shortest = min(*map(len, pieces), 8)
    for place in range(-shortest, shortest):
        if is_recoding([each[place] for each in pieces], truth):
            return names[0]
    return None


def revealing_names(part: Part, labels: Labels, how: str) -> Finding | None:
    """Files that are named after the test rows, with the label in their folders' names or their own."""
    if not labels.are_classes or not labels.sheet.ids:
        return None
    label_of = {id[0]: label for id, label in zip(labels.sheet.ids, labels.values, strict=True)}
    named = [(file, label_of[id]) for file in part.files if (id := plain_id(file.stem)) in label_of]
    named = [(file, label) for file, label in named if not file.is_training]
    named = named[:: len(named) // MAX_COMPARED + 1]
    if len(named) < MIN_ROWS:
        return None
    example = _telling_name([file.inside for file, _ in named], [label for _, label in named])
    if example is None:
        return None
    message = f"File or folder names give the labels of {labels.file.shown} away, as in '{example}', and {how}."
    return finding("label-leak", message, "Put the test files into one folder, under neutral names.", part.path)


def revealing_order(labels: Labels, public: list[Paired]) -> Iterator[Finding]:
    """With ids, the order of the labels' own file is no matter: participants never see it."""
    if any(map(_is_time_series, [labels.sheet, *(each.sheet for each in public)])):
        return  # its labels come in runs by nature, and it cannot be shuffled
    orders = {f"the rows of {each.file.shown}": each.labels for each in public}
    if ids := labels.sheet.ids:
        by_id = sorted(zip(ids, labels.values, strict=True), key=lambda pair: _natural(" ".join(pair[0])))
        orders["their ids"] = [label for _, label in by_id]
    elif not labels.sheet.keys:
        orders = {"the rows": labels.values}
    for what, values in orders.items():
        if pattern := pattern_in(values, classes=labels.are_classes):
            message = f"In the order of {what}, these labels {pattern}, so a row's place gives its label away."
            yield finding("label-order", message, "Shuffle the test rows, and then number them.", labels.file.shown)
            return


def _is_time_series(sheet: Sheet) -> bool:
    """Time mostly rises from row to row. It starts again with each series."""
    for position, name in enumerate(sheet.names):
        if _TIME_NAME.fullmatch(name):
            times = [_natural(plain(cell)) for cell in sheet.column(position)[:MAX_COMPARED]]
            if sum(one < other for one, other in pairwise(times)) >= 0.8 * len(times):
                return True
    return False


def _natural(id: str) -> list[tuple[int, str]]:
    """A key that sorts 9 before 10."""
    return [(len(part) if part.isdigit() else 0, part) for part in re.split(r"(\d+)", id)]
