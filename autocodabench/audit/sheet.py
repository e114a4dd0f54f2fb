"""Rows of cells: which columns name a row, which hold labels, and how two files' rows belong together."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from autocodabench.audit.cells import Cell, Row, is_whole, number_of, plain

LABEL_NAME = re.compile(
    r"(?i)(.*[_ ])?(y|gt)([_ .].*)?|.*(label|target|class|categor|truth|gold|solution|answer|expected|relevan).*"
)
GROUP_NAME = re.compile(
    r"(?i)qid|(patient|subject|speaker|participant|person|author|writer|group|query|session|video|recording"
    r"|household|family)([_ -]?(id|no|nr|number|code))?"
)
_ID_NAME = re.compile(
    r"(?i:(.*[\s_.-])?(id|idx|index|uu?id|key|name|file|filename|path|image|img)|unnamed: 0)|.*[a-z]I[dD]"
)
_PLACE_NAME = re.compile(r"(?i)date|time(stamp)?|day|week|month|ds|step|horizon|series|store|item|user|doc(ument)?")
_VALUE_NAME = re.compile(r"(?i)(pred(ict(ion|ed))?|prob(a|ability)?|score|value|output)s?([_ ]\w+)?")
_FILE_NAME = re.compile(r"(?i)(?:.*/)?([^/]+)\.(?:png|jpe?g|tiff?|bmp|wav|mp3|flac|txt|npy|json|csv|dcm|nii(?:\.gz)?)")
MAX_KEYS = 3
Id = tuple[str, ...]


def is_column_name(text: str) -> bool:
    """Whether a cell of a first row is surely a title."""
    is_label = LABEL_NAME.fullmatch(text[:100]) and len(text) > 1 and not re.search(r"\d|\s.*\s", text)
    return bool(is_label or _is_id_name(text) or _VALUE_NAME.fullmatch(text[:100]))


def _is_id_name(name: str) -> bool:
    is_id = _ID_NAME.fullmatch(name[:100]) or GROUP_NAME.fullmatch(name)
    return bool(is_id) and not LABEL_NAME.fullmatch(name[:100]) and not _VALUE_NAME.fullmatch(name[:100])


def _could_be_id(cell: Cell) -> bool:
    if isinstance(cell, str):
        return cell.isdigit() or number_of(cell) is None
    return isinstance(cell, int) and not isinstance(cell, bool)


def plain_id(cell: Cell) -> str:
    """A file is the same row with or without its folder and its ending."""
    file = _FILE_NAME.fullmatch(cell) if isinstance(cell, str) and "." in cell[-7:] else None
    return plain(file[1] if file else cell)


@dataclass(frozen=True, eq=False)
class Sheet:
    """A column without a title has an empty name."""

    form: str
    names: list[str]
    rows: list[Row]
    write: Callable[[list[Row]], bytes]
    can_repeat: bool = True  # a mapping or a folder cannot hold an id twice
    is_whole: bool = True  # if not, these are the first rows of a large file
    may_guess_keys: bool = True

    def column(self, position: int) -> list[Cell]:
        return [row[position] for row in self.rows]

    def position_of(self, name: str) -> int | None:
        return self._positions.get(name.casefold()) if name else None

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name.casefold(): position for position, name in enumerate(self.names)}

    @cached_property
    def named_keys(self) -> list[int]:
        named = [at for at, name in enumerate(self.names) if _is_id_name(name) or _PLACE_NAME.fullmatch(name)]
        return named[:-1] if len(named) == len(self.names) else named  # as in a ranked list of documents

    @cached_property
    def _leading_keys(self) -> list[int]:
        """Whatever their titles, the first few columns of names or whole numbers, if they tell the rows apart."""
        if not self.may_guess_keys or len(self.rows) < 3 or (self.named_keys and self.ids_in(self.named_keys)):
            return []
        for count in range(1, min(MAX_KEYS, len(self.names) - 1) + 1):
            title, cells = self.names[count - 1], self.column(count - 1)
            if (
                LABEL_NAME.fullmatch(title[:100])
                or _VALUE_NAME.fullmatch(title[:100])
                or not all(map(_could_be_id, cells))
            ):
                break
            if len({row[:count] for row in self.rows}) == len(self.rows):
                return list(range(count))
        return []

    @cached_property
    def keys(self) -> list[int]:
        """The columns that say what a row is about."""
        return [position for position in self._leading_keys if not self._is_constant(position)] or self.named_keys

    @cached_property
    def values(self) -> list[int]:
        """The others, but for a constant word, such as the name of a run."""
        others = [at for at in range(len(self.names)) if at not in self.keys and at not in self._leading_keys]
        if len(others) < 2 or any(self.names):
            return others
        last = others[-1]
        cell = self.rows[0][last]
        is_word = isinstance(cell, str) and number_of(cell) is None
        return others[:-1] if is_word and self._is_constant(last) else others

    @cached_property
    def lists_only_ids(self) -> bool:
        """Or the names of the classes. A ranking of all rows looks the same, so mind the file's other signs."""
        cells = self.column(0)
        if len(self.names) > 1 or LABEL_NAME.fullmatch(self.names[0][:100]):
            return False
        return all(_could_be_id(cell) and " " not in str(cell) for cell in cells) and len(set(cells)) == len(cells)

    def _is_constant(self, position: int) -> bool:
        return all(row[position] == self.rows[0][position] for row in self.rows)

    @cached_property
    def labels(self) -> list[int]:
        """Of several columns, features rightly appear in public data too."""
        named = [position for position in self.values if LABEL_NAME.fullmatch(self.names[position][:100])]
        return named or self.values[-1:]

    @cached_property
    def ids(self) -> list[Id] | None:
        """None unless the keys tell every row apart."""
        return self.ids_in(self.keys) if self.keys else None

    def ids_in(self, positions: list[int]) -> list[Id] | None:
        ids = [tuple(plain_id(row[position]) for position in positions) for row in self.rows]
        return ids if len(set(ids)) == len(ids) else None


def match_rows(one: Sheet, other: Sheet) -> list[int | None] | None:
    """For each row of `one`, the number of the row of `other` that is about the same thing."""
    return match_by_id(one, other) or _match_by_position(one, other)


def match_by_id(one: Sheet, other: Sheet) -> list[int | None] | None:
    for mine, theirs in _key_pairs(one, other):
        my_ids = one.ids if mine == one.keys else one.ids_in(mine)
        their_ids = other.ids if theirs == other.keys else other.ids_in(theirs)
        if my_ids and their_ids:
            numbers = {id: number for number, id in enumerate(their_ids)}
            found = [numbers.get(id) for id in my_ids]
            if len(found) - found.count(None) > min(len(my_ids), len(their_ids)) / 2:
                return found
    return None


def _match_by_position(one: Sheet, other: Sheet) -> list[int | None] | None:
    if all(sheet.ids and not has_doubtful_keys(sheet) for sheet in (one, other)):
        return None
    shorter = min(one, other, key=lambda sheet: len(sheet.rows))
    if len(one.rows) != len(other.rows) and shorter.is_whole:
        return None
    return [number if number < len(other.rows) else None for number in range(len(one.rows))]


def has_doubtful_keys(sheet: Sheet) -> bool:
    """Untitled or oddly titled whole numbers may as well be values."""
    return sheet.keys != sheet.named_keys and all(is_whole(sheet.rows[0][position]) for position in sheet.keys)


def _key_pairs(one: Sheet, other: Sheet) -> list[tuple[list[int], list[int]]]:
    if not one.keys:
        return []
    by_name = {mine: at for mine in one.keys if (at := other.position_of(one.names[mine])) is not None}
    pairs = [(list(by_name), list(by_name.values()))] if by_name else []
    if len(one.keys) == len(other.keys):
        pairs.append((one.keys, other.keys))
    return pairs + [(one.keys[:1], [theirs]) for theirs in other.keys[:3]]
