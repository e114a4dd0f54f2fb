"""What a table's column holds, judged from all its cells, and each cell in one plain form."""

import math
import re
from datetime import UTC, datetime

from autocodabench.errors import InputError
from autocodabench.plan.dates import DATE, AmbiguousDate, date_parts

MISSING = {"", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "<NA>"}
MAX_CATEGORIES = 200
_NO_NUMBER = {"?", "-", ".", "None", "none", "na", "–"}
# Tried in order. A comma or point before exactly three digits may group thousands, or may not.
_FORM = re.compile(
    r"[+\-−]?(?:(?P<whole>\d+)|(?P<either_point>[1-9]\d{0,2}\.\d{3})|(?P<either_comma>[1-9]\d{0,2},\d{3})"
    r"|(?P<point>(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|\d{1,3}(?:[, '\u00a0\u202f]\d{3})+\.\d+|\d{1,3}(?:,\d{3}){2,})"
    r"|(?P<comma>\d*,\d+(?:[eE][+-]?\d+)?|\d{1,3}(?:[. '\u00a0\u202f]\d{3})+,\d+|\d{1,3}(?:\.\d{3}){2,})"
    r"|(?P<spaced>\d{1,3}(?:[ '\u00a0\u202f]\d{3})+))",
    re.A,
)


class TableColumn:
    def __init__(self, file: str, name: str, position: int, missing: set[str]) -> None:
        self.file, self.name, self.position, self._missing = file, name, position, missing
        self.first: dict[str, tuple[int, str]] = {}  # each form of cell -> the line and text of its first
        self.values: set[str] = set()
        self.marks: set[str] = set()  # how its missing cells are written
        self.gaps = self.filled = self.texts = 0
        self.numeric, self.decimal_comma = True, False
        self._day_first: bool | None = None

    def see(self, cell: str, line: int) -> None:
        if cell in self._missing:
            self.gaps += 1
            self.marks.add(cell)
            return
        form = (
            "no-number" if cell in _NO_NUMBER else found.lastgroup or "" if (found := _FORM.fullmatch(cell)) else "text"
        )
        self.first.setdefault(form, (line, cell))
        self.filled += 1
        self.texts += form == "text"
        if len(self.values) <= MAX_CATEGORIES:
            self.values.add(cell)
        if (
            form == "text"
            and (date := re.match(r"(\d\d?)[-/.](\d\d?)[-/.]\d{4}", cell))
            and max(int(date[1]), int(date[2])) > 12
        ):
            self._day_first = int(date[1]) > 12

    def decide(self, forms_in_table: set[str], delimiter: str, *, categorical: bool) -> None:
        self.numeric = not categorical and not self.texts and self.first.keys() != {"no-number"}
        if not categorical and self.texts and self.texts * 10 <= self.filled and len(self.values) > 20:
            raise self._error(
                "text",
                "is not a number, unlike most of its column",
                "Correct it, or list the column under **Categorical** in the plan.",
            )
        if not self.numeric:
            if (
                not categorical
                and len(self.values) > 20
                and all(re.fullmatch(r"-?[$€£]? ?[\d.,]+ ?[%€]?", each) for each in self.values)
            ):
                raise self._error(
                    "text",
                    "is a number with a unit",
                    "Remove the unit, or list the column under **Categorical** in the plan.",
                )
            return
        self.gaps += "no-number" in self.first
        if {"point", "comma"} <= self.first.keys():
            raise self._error(
                "comma", f"has a decimal comma, but '{self.first['point'][1]}' has a point", "Use one of the two."
            )
        evidence = ({"point", "comma"} & self.first.keys()) or ({"point", "comma"} & forms_in_table)
        self.decimal_comma = evidence == {"comma"} or (
            not evidence and delimiter == ";" and "either_comma" in self.first
        )
        if "either_comma" in self.first and len(evidence) != 1 and not self.decimal_comma:
            raise self._error(
                "either_comma",
                "may have a decimal comma or a thousands separator",
                "Save the numbers without thousands separators, with decimal points.",
            )
        if (
            "either_point" in self.first
            and "comma" not in self.first
            and (self.decimal_comma or (delimiter == ";" and not evidence))
        ):
            raise self._error(
                "either_point",
                "may have a decimal point or a thousands separator",
                "Save the numbers without thousands separators.",
            )

    def plain(self, cell: str) -> str:
        """The cell as we ship it: empty if missing, and numbers with a point and no grouping."""
        if cell in self._missing or (self.numeric and cell in _NO_NUMBER):
            return ""
        if not self.numeric:
            return cell
        bare = re.sub(r"[ '\u00a0\u202f+](?<![eE]\+)", "", cell).replace("−", "-")
        number = bare.replace(".", "").replace(",", ".") if self.decimal_comma else bare.replace(",", "")
        if not math.isfinite(float(number)):
            raise InputError(f"{self.file}: '{cell[:40]}' in column '{self.name}' is too large a number. Correct it.")
        return number

    def moment(self, cell: str, line: int) -> list[float]:
        """A cell of a time column, comparable with the plan's periods."""
        if self.numeric:
            return [float(cell)]
        try:
            if re.match(r"\d{4}-\d\d-\d\d", cell):
                when = datetime.fromisoformat(cell)
                return [*(when.astimezone(UTC) if when.tzinfo else when).timetuple()[:6]]
            found = re.fullmatch(rf"({DATE}|\d{{4}}[-/]\d\d)(?:[ T](\d\d?):(\d\d)(?::(\d\d))?)?", cell, re.I)
            if not found:
                raise AmbiguousDate(f"has '{cell[:40]}', which is neither a number nor a date")
            return [*[*date_parts(found[1], self._day_first), 1][:3], *(int(part or 0) for part in found.groups()[1:])]
        except ValueError as error:
            cause = error if isinstance(error, AmbiguousDate) else f"has '{cell[:40]}', which is not a date"
            raise InputError(
                f"{self.file}, line {line}: column '{self.name}' {cause}. Write dates like 2027-03-01."
            ) from None

    def _error(self, form: str, cause: str, fix: str) -> InputError:
        line, cell = self.first[form]
        return InputError(f"{self.file}, line {line}: '{cell[:40]}' in column '{self.name}' {cause}. {fix}")
