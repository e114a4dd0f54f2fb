"""What a table's column holds, judged from all its cells, and each cell in one plain form."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from autocodabench.core.errors import InputError
from autocodabench.core.spreadsheets import Number
from autocodabench.core.text import listing
from autocodabench.spec.dates import DATE, AmbiguousDate, date_parts
from autocodabench.spec.model import Data

MISSING = {"", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "<NA>"}
MAX_CATEGORIES = 200
FEW_WORDS = 10
EXACT_DIGITS = 15  # a float holds no more
NO_NUMBER = {"?", "-", ".", "None", "none", "na", "–"}  # gaps among numbers, but values among words
OR_CATEGORICAL = "or list the column under **Categorical** in the plan."
_ERROR_CELL = re.compile(r"#(?:DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!|ERROR!|WERT!|BEZUG!|#{3,})|Err:\d{3}")
_BOUND = re.compile(r"[<>≤≥~]=? ?-?[\d.,]+")
_WITH_UNIT = re.compile(r"-?[$€£] ?[\d.,]+|-?[\d.,]+\s?[%€]")
# Such as 007, a telephone number or a long id. Two digits with a leading zero are mostly a month, a day or an hour.
_CODE = re.compile(rf"0\d{{2,}}|\+\d{{8,}}|[-+]?\d{{{EXACT_DIGITS + 1},}}")
_NUMERIC_DATE = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.]\d{4}")
_FRACTIONS = {"point", "comma", "either_point", "either_comma", "stored"}
# Tried in order. A comma or point before exactly three digits may group thousands, or may not.
_FORM = re.compile(
    r"[+\-−]?(?:(?P<whole>\d+)|(?P<either_point>[1-9]\d{0,2}\.\d{3})|(?P<either_comma>[1-9]\d{0,2},\d{3})"
    r"|(?P<point>(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|\d{1,3}(?:[, '\u00a0\u202f]\d{3})+\.\d+|\d{1,3}(?:,\d{3}){2,})"
    r"|(?P<comma>\d*,\d+(?:[eE][+-]?\d+)?|\d{1,3}(?:[. '\u00a0\u202f]\d{3})+,\d+|\d{1,3}(?:\.\d{3}){2,})"
    r"|(?P<spaced>\d{1,3}(?:[ '\u00a0\u202f]\d{3})+))",
    re.A,
)
# The commonest ways to write three of those forms. None is a code, and none needs rewriting.
_USUAL = {
    "whole": r"-?(?:0|[1-9]\d{0,14})",
    "either_point": r"-?[1-9]\d{0,2}\.\d{3}",
    "point": r"-?(?![1-9]\d{0,2}\.\d{3}\b)\d{1,15}\.\d+",
}
_ANY_USUAL = re.compile("|".join(_USUAL.values()), re.A)


class Place(NamedTuple):
    """Where a row is, for messages. A folder has no lines."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}" if self.line else self.file

    def error(self, cause: str, fix: str) -> InputError:
        return InputError(f"{self}: {cause}. {fix}")


class TableRow(NamedTuple):
    """One row of the organiser's data."""

    place: Place
    cells: list[str]
    table: int  # 0 is the source, or the training table
    folders: list[Path]  # where the paths in its cells may start

    def error(self, cause: str, fix: str) -> InputError:
        return self.place.error(cause, fix)


class TableColumn:
    """One column. It sees every cell, then decides whether it holds numbers, and only then gives plain cells."""

    def __init__(self, name: str, position: int, source: Data) -> None:
        self.name, self.position = name, position
        self.missing = (MISSING | set(source.missing)) - set(source.not_missing)
        self._no_number = NO_NUMBER - set(source.not_missing)
        self.first: dict[str, tuple[Place, str]] = {}  # each form of cell -> the place and text of its first
        self.values: set[str] = set()  # up to just over MAX_CATEGORIES
        self.marks = Counter[str]()  # how its missing cells are written
        self.filled = self.texts = self.numbers = 0
        self.numeric, self.decimal_comma = False, False
        self._words: set[str] = set()  # up to just over FEW_WORDS
        self._bounds = 0
        self._day_first: set[bool] = set()
        self._has_times_of_day = False
        self._has_unusual_cells = False

    @property
    def gaps(self) -> bool:
        return bool(self.marks) or (self.numeric and "no-number" in self.first)

    @property
    def has_codes(self) -> bool:
        """Whether it holds strings of digits that would change as numbers, such as 007."""
        return "code" in self.first and "fraction" not in self.first

    @property
    def has_dates(self) -> bool:
        return "text" in self.first and re.match(DATE, self.first["text"][1], re.I) is not None

    @property
    def is_plain_already(self) -> bool:
        """Whether `plain` would leave every cell as it is."""
        return not (self._has_unusual_cells or self.decimal_comma or self.marks.keys() - {""})

    def see_all(self, cells: Sequence[str], places: Sequence[Place]) -> None:
        """The same as seeing each. But a usual number, of a form that has been seen, only needs counting."""
        news: Sequence[int] = range(len(cells))
        known = self._known_numbers(cells)
        if known and self.missing.isdisjoint(cells) and _all_match(known, cells):
            news = []
        elif known:
            news = [at for at, cell in enumerate(cells) if not known.fullmatch(cell) or cell in self.missing]
        self.filled += len(cells) - len(news)
        self.numbers += len(cells) - len(news)
        for at in news:
            self.see(cells[at], places[at])

    def see(self, cell: str, place: Place) -> None:
        if cell in self.missing:
            self.marks[cell] += 1
            return
        self._has_unusual_cells = self._has_unusual_cells or not _ANY_USUAL.fullmatch(cell)
        form = self._form_of(cell)
        self.first.setdefault(form, (place, cell))
        self.filled += 1
        if len(self.values) <= MAX_CATEGORIES:
            self.values.add(cell)
        if form == "text":
            self._see_text(cell, place)
        elif form != "no-number":
            self.numbers += 1
        if form == "whole" and _CODE.fullmatch(cell):
            self.first.setdefault("code", (place, cell))
        elif form in _FRACTIONS and ("." in cell or "," in cell):
            self.first.setdefault("fraction", (place, cell))

    def decide(self, forms_in_table: set[str], delimiter: str) -> None:
        """Take the column as numbers, unless it holds words. Refuse what could be either."""
        if self.texts:
            self._check_text()
        elif self.first.keys() != {"no-number"}:
            self.numeric = True
            self._settle_decimal_mark(forms_in_table, delimiter)

    def notes(self, stated_missing: tuple[str, ...]) -> list[str]:
        """What was assumed of this column, for the build's defaults."""
        notes = []
        marks = set(self.marks)
        if self.numeric:  # among numbers, NA needs no word
            marks = {self.first["no-number"][1]} if "no-number" in self.first else set()
        if marks := marks - {"", *stated_missing}:
            notes.append(
                f"In '{self.name}', {listing(sorted(marks))} counts as missing. If not, write: `{min(marks)}` is a"
                " real value."
            )
        if not self.filled:
            notes.append(f"The column '{self.name}' is empty.")
        return notes

    def plain(self, cell: str) -> str:
        """The cell as we ship it: empty if missing, and numbers with a point and no grouping."""
        if cell in self.missing or (self.numeric and cell in self._no_number):
            return ""
        if not self.numeric or isinstance(cell, Number):
            return cell
        bare = re.sub(r"[ '\u00a0\u202f+](?<![eE]\+)", "", cell).replace("−", "-")
        number = bare.replace(".", "").replace(",", ".") if self.decimal_comma else bare.replace(",", "")
        if not math.isfinite(float(number)):
            raise InputError(f"'{cell[:40]}' in column '{self.name}' is too large a number. Correct it.")
        return number

    def moment(self, cell: str, place: Place) -> list[float]:
        """A cell of a time column, comparable with the plan's periods."""
        if self.numeric:
            return [float(cell)]
        try:
            parts = self._date_and_time(cell)
        except ValueError as error:
            cause = error if isinstance(error, AmbiguousDate) else f"has '{cell[:40]}', which is not a date"
            raise place.error(f"column '{self.name}' {cause}", "Write dates like 2027-03-01.") from None
        fraction = re.search(r":\d\d(\.\d*[1-9])", cell)
        return [*parts, float(fraction[1])] if fraction else parts

    def iso_time(self, cell: str, place: Place) -> str:
        """A cell of a time column as every library reads it."""
        year, month, day, hour, minute, second, *fraction = self.moment(cell, place)
        date = f"{year:04.0f}-{month:02.0f}-{day:02.0f}"
        time = f" {hour:02.0f}:{minute:02.0f}:{second:02.0f}" + "".join(f"{each:f}"[1:] for each in fraction)
        return date + time if self._has_times_of_day else date

    def error(self, form: str, cause: str, fix: str) -> InputError:
        """An error about the first cell of this form."""
        place, cell = self.first[form]
        return place.error(f"'{cell[:40]}' in column '{self.name}' {cause}", fix)

    def stray_word(self) -> InputError:
        fix = f"Correct it, write: missing values are coded as `{self.first['text'][1][:40]}`, {OR_CATEGORICAL}"
        return self.error("text", "is not a number, unlike other cells of its column", fix)

    def _known_numbers(self, cells: Sequence[str]) -> re.Pattern[str] | None:
        """The numbers that would tell us nothing new, among these cells."""
        may_add_values = len(self.values) <= MAX_CATEGORIES and not self.values.issuperset(cells)
        if may_add_values or Number in set(map(type, cells)):  # a spreadsheet's stored number has another form
            return None
        forms = [form for form in _USUAL if form in self.first and (form == "whole" or "fraction" in self.first)]
        return re.compile("|".join(_USUAL[form] for form in forms), re.A) if forms else None

    def _form_of(self, cell: str) -> str:
        if isinstance(cell, Number):
            return "stored"
        if cell in self._no_number:
            return "no-number"
        found = _FORM.fullmatch(cell)
        return str(found.lastgroup) if found else "text"

    def _see_text(self, cell: str, place: Place) -> None:
        if _ERROR_CELL.fullmatch(cell):
            self.first["error"] = place, cell
            fix = f"Correct the formula, or write in the plan: missing values are coded as `{cell}`."
            raise self.error("error", "is a spreadsheet's error, not a value", fix)
        self.texts += 1
        self._has_times_of_day |= ":" in cell
        self._bounds += bool(_BOUND.fullmatch(cell))
        if len(self._words) <= FEW_WORDS:
            self._words.add(cell)
        date = _NUMERIC_DATE.match(cell)
        if date and max(int(date[1]), int(date[2])) > 12:
            self._day_first.add(int(date[1]) > 12)

    def _check_text(self) -> None:
        if self.numbers and self._is_numbers_at_heart():
            raise self.stray_word()
        values = self.values - self._no_number
        varied = len(values) > 20 or 2 * len(values) > self.filled
        if varied and all(_WITH_UNIT.fullmatch(each) or _FORM.fullmatch(each) for each in values):
            raise self.error("text", "is a number with a unit", f"Remove the unit, {OR_CATEGORICAL}")

    def _is_numbers_at_heart(self) -> bool:
        """Tell measurements with words among them from text that is sometimes digits, such as ticket numbers."""
        mostly_numbers = self.numbers >= self.texts
        measured = "fraction" in self.first
        if self.numbers >= 9 * self.texts or 2 * self._bounds > self.texts:
            return True
        if len(self._words) > FEW_WORDS:
            return mostly_numbers and measured
        return mostly_numbers or measured or len(self.values) > 2 * len(self._words)

    def _settle_decimal_mark(self, forms_in_table: set[str], delimiter: str) -> None:
        """Only a cell that can be read one way tells: in this column, else in the table's other columns."""
        own = {"point", "comma"} & self.first.keys()
        if len(own) == 2:
            cause = f"has a decimal comma, but '{self.first['point'][1]}' has a point"
            raise self.error("comma", cause, "Use one of the two.")
        evidence = own or ({"point", "comma"} & forms_in_table)
        self.decimal_comma = evidence == {"comma"}
        fix = "Save the numbers without thousands separators. If it is a decimal, add a zero to its end."
        if "either_comma" in self.first and len(evidence) != 1:
            raise self.error("either_comma", "may have a decimal comma or a thousands separator", fix)
        if "either_point" in self.first and not own and evidence != {"point"}:
            # 1.613 is plainly a decimal only if every number is written so, and nothing hints at decimal commas.
            beside_whole = bool({"whole", "spaced"} & self.first.keys())
            if beside_whole or self.decimal_comma or (delimiter == ";" and not evidence):
                raise self.error("either_point", "may have a decimal point or a thousands separator", fix)

    def _date_and_time(self, cell: str) -> list[float]:
        if re.match(r"\d{4}-\d\d-\d\d", cell):
            when = datetime.fromisoformat(cell)
            if when.tzinfo:
                when = when.astimezone(UTC)
            return [*when.timetuple()[:6]]
        found = re.fullmatch(rf"({DATE}|\d{{4}}[-/]\d\d)(?:,?[ T](\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)?)?", cell, re.I)
        if not found:
            raise AmbiguousDate(f"has '{cell[:40]}', which is neither a number nor a date")
        if len(self._day_first) > 1:
            raise AmbiguousDate("mixes day-first and month-first dates")
        day_first = next(iter(self._day_first), None)
        # Points mean day-first, unless other cells of the column show otherwise.
        date = found[1].replace(".", "/") if day_first is False and _NUMERIC_DATE.match(cell) else found[1]
        year_month_day = [*date_parts(date, day_first), 1][:3]
        return [*year_month_day, *(int(part or 0) for part in found.groups()[1:])]


def _all_match(pattern: re.Pattern[str], cells: Sequence[str]) -> bool:
    """By one search, which is several times quicker than one for each cell."""
    lines = "\n" + "\n".join(cells)
    has_a_line_each = lines.count("\n") == len(cells)
    other_line = rf"\n(?!(?:{pattern.pattern})(?:\n|\Z))"
    return has_a_line_each and not re.search(other_line, lines, pattern.flags)
