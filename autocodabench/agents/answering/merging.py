"""Joining a model's values to those that the rules read, which it may not change."""

import re
from collections.abc import Callable
from datetime import date

from pydantic import ValidationError

from autocodabench.agents.answering import phase_count
from autocodabench.agents.answering.forms import Value
from autocodabench.agents.answering.grounds import PATH_FIELD, unfounded
from autocodabench.agents.stated import Leaves, as_values, is_within, leaves_of, stated_in
from autocodabench.core.errors import ToolRefused
from autocodabench.spec.faults import faults_in_values
from autocodabench.spec.model import Data, Draft
from autocodabench.spec.reading import Reading, Values

ColumnsOf = Callable[[Data], list[str]]
# Each sentence may add names to these lists.
_GROWING = ("data.hidden", "data.categorical", "data.missing", "data.not_missing", "data.text", "data.files")
_TABLE_KEYS = ("source", "train", "test", "feedback", "final")
MAX_FAULTS = 25  # told at once


def refuse(faults: list[str]) -> None:
    if faults:
        shown = list(dict.fromkeys(faults))[:MAX_FAULTS]
        raise ToolRefused("\n".join(["Nothing was kept. Mend these, and send the whole answer again.", *shown]))


class Merged:
    """The rules' values with the model's."""

    def __init__(self, reading: Reading, given: list[Value]) -> None:
        self._reading = reading
        self.phases = phase_count.count_of(reading, given)
        stated = {field: value for field, value in stated_in(reading).items() if not _is_empty_phase(field, value)}
        moves = phase_count.renumbering(reading, stated, self.phases)
        lines = {part: line for part, line in reading.origin.lines.items() if _has_any(stated, part)}
        self.rules_lines = phase_count.moved(lines, moves)
        self._by_rules = phase_count.moved(stated, moves)
        # A title without a line is only the heading, or the file's name.
        if "title" not in lines and any(each.field == "title" for each in given):
            self._by_rules.pop("title", None)
        self.leaves: Leaves = dict(self._by_rules)
        self.cited: dict[str, int] = {}  # the line of each field that the model set
        self.faults: list[str] = []
        for each in given:
            if each.field == phase_count.FIELD:
                continue
            leaves = [leaf for leaf in leaves_of(each.value, each.field) if leaf[1] != []]
            if not leaves:
                self.faults.append(f"{each.field} is empty. Leave out what the plan does not set.")
            for field, value in leaves:
                self._add(field, value, each.line)
        self.faults += self._phase_faults(is_counted=any(each.field == phase_count.FIELD for each in given))

    def values(self) -> Values:
        phases: Leaves = {f"phases.{position}": {} for position in range(self.phases)}
        try:
            return as_values(phases | self.leaves)
        except (AttributeError, TypeError, ValueError):
            raise ToolRefused("The fields do not fit the schema. Only metrics and phases have positions.") from None

    def misfits(self) -> list[str]:
        """The model's values that the schema refuses."""
        try:
            Draft.model_validate(self.values())
        except ValidationError as error:
            return [f"{each.cause}. {each.fix}" for each in faults_in_values(error) if self.touches(each.field)]
        return []

    def inventions(self, columns: list[str], columns_of: ColumnsOf | None) -> list[str]:
        plan = self._reading.text
        paths = [field for field in self.cited if PATH_FIELD.fullmatch(field)]
        # Before any file of such a name is opened.
        if faults := [fault for field in paths for fault in unfounded(field, self.leaves[field], plan, [])]:
            return faults
        if "data.train" in self.leaves or any(field.startswith("data.") for field in paths):
            columns = self._columns_of_tables(columns, columns_of)
        return [fault for field in self.cited for fault in unfounded(field, self.leaves[field], plan, columns)]

    def touches(self, part: str) -> bool:
        return any(is_within(field, part) or is_within(part, field) for field in self.cited)

    def _phase_faults(self, *, is_counted: bool) -> list[str]:
        """A phase must not appear or vanish because of the positions that the model happened to use."""
        positions = {int(found[1]) for field in self.leaves if (found := re.match(r"phases\.(\d+)", field))}
        if positions and max(positions) >= self.phases:
            return [
                f"There is no phases.{max(positions)} among {self.phases}. Give {phase_count.FIELD}, if there are more."
            ]
        if self.touches("phases") and len(positions) < self.phases and not is_counted:
            return [f"Only some of the {self.phases} phases have values. Give {phase_count.FIELD} too."]
        return []

    def _columns_of_tables(self, columns: list[str], columns_of: ColumnsOf | None) -> list[str]:
        """Of all of them, as a test table may have more, for the metric. Nothing if a script is yet to write them."""
        if "data.prepare" in self.leaves:
            return []
        how_to_read = {key: self._text_of(key) for key in ("sheet", "encoding")}
        tables = [Data.model_validate({"source": self._text_of(key)} | how_to_read) for key in _TABLE_KEYS]
        if columns_of:
            return list(dict.fromkeys(name for table in tables if table.file for name in columns_of(table)))
        return columns if self._reading.draft.data.file in [table.source for table in tables] else []

    def _text_of(self, key: str) -> str | None:
        return str(self.leaves.get(f"data.{key}", "")) or None

    def _add(self, field: str, value: object, line: int) -> None:
        earlier = self.leaves.get(field)
        if field in _GROWING and isinstance(value, list) and isinstance(earlier, list | tuple):
            value = [*earlier, *(each for each in value if each not in earlier)]
        elif clash := self._clash(field, value):
            self.faults.append(clash)
            return
        if earlier is None or not _same(earlier, value):
            self.leaves[field] = value
            self.cited[field] = line

    def _clash(self, field: str, value: object) -> str | None:
        for other, earlier in self.leaves.items():
            is_related = is_within(field, other) or is_within(other, field)
            if not is_related or {} in (earlier, value) or (other == field and _same(earlier, value)):
                continue
            if other not in self._by_rules:
                return f"{field} is given twice, as {earlier!r} and as {value!r}."
            return (
                f"{field} contradicts the rules, which read {other} as {_plain(earlier)!r}. Leave it out. If the plan"
                " means something else, say so with the verdict `ambiguous`."
            )
        return None


def _is_empty_phase(field: str, value: object) -> bool:
    return value == {} and is_within(field, "phases")


def _has_any(leaves: Leaves, part: str) -> bool:
    return any(is_within(field, part) for field in leaves)


def _plain(value: object) -> object:
    if isinstance(value, date):
        return value.isoformat()
    return list(value) if isinstance(value, tuple) else value


def _same(one: object, other: object) -> bool:
    return _plain(one) == _plain(other)
