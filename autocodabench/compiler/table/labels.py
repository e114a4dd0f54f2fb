"""Columns whose cells are names, not amounts: classes and groups. Two spellings never become one name."""

import re
from collections import Counter

from autocodabench.compiler.table.columns import EXACT_DIGITS, NO_NUMBER, OR_CATEGORICAL, Place, TableColumn
from autocodabench.compiler.table.names import folded
from autocodabench.core.errors import InputError
from autocodabench.core.text import listing
from autocodabench.spec.model import Data

# 7, and the ways in which programs print it: 7.0, 7,00 and 7.000000e+00. Three zeros may be a thousand.
_WHOLE = re.compile(rf"[+\-−]?(?:0|[1-9]\d{{0,{EXACT_DIGITS - 1}}})(?:[.,](?:00?|0{{4,}})|\.\d{{6,}}e\+0\d)?", re.A)
_DECIMAL = re.compile(rf"[+\-−]?\d{{1,{EXACT_DIGITS}}}(?:[.,]\d+(?:e\+0\d)?)?", re.A)
_WORDS_FOR_NONE = {"None", "none"}


class Names:
    """The different cells of a column of classes or groups."""

    def __init__(self, column: TableColumn) -> None:
        self.column = column
        self._places: dict[str, Place] = {}  # each name -> the place of its first use
        self._numbers: dict[str, float] = {}  # filled only if every name may be taken as a number

    @property
    def count(self) -> int:
        return len(self._places)

    @property
    def _file(self) -> str:
        return " and ".join(dict.fromkeys(place.file for place in self._places.values()))

    def combinations(self) -> list[str]:
        """The names that are only other names, joined."""
        parts = {name: re.split(r"\s*[\s,;|+]\s*", name) for name in self._places}
        return [name for name in parts if len(parts[name]) > 1 and all(each in parts for each in parts[name])]

    def see(self, cell: str, place: Place) -> None:
        if cell not in self.column.missing:
            self._places.setdefault(cell, place)

    def value(self, cell: str) -> str | float | None:
        if cell in self.column.missing:
            return None
        return self._numbers.get(cell, cell)

    def settle_classes(self, source: Data, *, as_text: bool) -> list[str]:
        """Whole numbers stay numbers, and all other labels stay as written. Returns notes for the defaults."""
        column = self.column
        self._check_marks(source)
        self._check_twins()
        if as_text:
            return []
        rare_words = column.texts == 1 or 0 < 20 * column.texts <= column.numbers
        if rare_words and column.numbers > column.texts and column.first["text"][1] not in source.not_missing:
            raise column.stray_word()
        if all(_WHOLE.fullmatch(name) and _number(name).is_integer() for name in self._places):
            self._check_respelled()
            self._numbers = {name: _number(name) for name in self._places}
        return [
            f"In '{column.name}', {word} is a class. If not, write: missing values are coded as `{word}`."
            for word in sorted(_WORDS_FOR_NONE & self._places.keys() - set(source.not_missing))
        ]

    def settle_groups(self, source: Data, *, as_text: bool) -> None:
        """Groups are shuffled in their sorted order, so numbers stay numbers wherever that merges no two."""
        if as_text:
            return
        if self.column.numbers and not self.column.texts:
            self._check_marks(source)
        if all(map(_WHOLE.fullmatch, self._places)):
            self._check_respelled()
        if all(map(_DECIMAL.fullmatch, self._places)):
            numbers = {name: int(name) if name.isdigit() else _number(name) for name in self._places}
            if len(set(numbers.values())) == len(numbers):
                self._numbers = numbers

    def _check_marks(self, source: Data) -> None:
        """Ask about a mark that may as well be a name as a gap."""
        doubtful = (NO_NUMBER - _WORDS_FOR_NONE) & self._places.keys()
        if "+" in self._places:
            doubtful -= {"-", "–"}
        among_codes = all(re.fullmatch("[A-Z]{2,3}", name) for name in self._places)
        if "NA" in self.column.marks and among_codes:  # North America, or Namibia
            doubtful.add("NA")
        if doubtful := doubtful - {*source.missing, *source.not_missing}:
            mark = min(doubtful)
            where = self._places.get(mark) or self._file
            raise InputError(
                f"{where}: '{mark}' in column '{self.column.name}' may be a value or a gap. Write in"
                f" the plan either: `{mark}` is a real value, or: missing values are coded as `{mark}`."
            )

    def _check_twins(self) -> None:
        """A line of predictions is read without its outer quotes, so those cannot tell two classes apart."""
        bare = {name: folded(name.strip('"')) for name in self._places}
        spellings = Counter(bare.values())
        if twins := sorted(name for name in bare if spellings[bare[name]] > 1):
            raise InputError(
                f"{self._file}: the labels {listing(twins)} differ only in letter case, spaces or quotes. Spell"
                " each class one way."
            )

    def _check_respelled(self) -> None:
        """1 beside 1.0 is one name in two exports that were joined, and two names in a list of versions."""
        spellings: dict[float, str] = {}
        for name, place in self._places.items():
            earlier = spellings.setdefault(_number(name), name)
            if earlier != name:
                raise InputError(
                    f"{place}: '{name}' in column '{self.column.name}' may or may not be the"
                    f" same as '{earlier}'. Spell it one way, {OR_CATEGORICAL}"
                )


def _number(name: str) -> float:
    return float(name.replace(",", ".").replace("−", "-"))
