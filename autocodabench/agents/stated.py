"""What a plan states for certain: the values of its reading, one by one, without the tentative ones."""

from collections.abc import Iterator
from dataclasses import replace

from autocodabench.spec.reading import Reading, Values, put

Leaves = dict[str, object]  # by dotted field. A list of names is one value.
USUAL_PHASES = 2


def is_within(field: str, part: str) -> bool:
    return f"{field}.".startswith(f"{part}.")


def leaves_of(value: object, field: str = "") -> Iterator[tuple[str, object]]:
    prefix = f"{field}." if field else ""
    if isinstance(value, dict) and value:
        for key, each in value.items():
            yield from leaves_of(each, f"{prefix}{key}")
    elif isinstance(value, list | tuple) and any(isinstance(each, dict) for each in value):
        for position, each in enumerate(value):
            yield from leaves_of(each, f"{prefix}{position}")
    elif field and value is not None:
        yield field, value


def stated_in(reading: Reading) -> Leaves:
    values = reading.values
    if reading.is_plan and values.get("phases") == [{}] * USUAL_PHASES:  # the reader's default
        values = values | {"phases": None}
    return {
        field: value
        for field, value in leaves_of(values)
        if not any(is_within(field, part) for part in reading.tentative)
    }


def as_values(leaves: Leaves) -> Values:
    values: Values = {}
    # An empty part, such as a phase of which nothing is said, must not replace what is put into it.
    for field in [field for field, value in leaves.items() if value == {}]:
        put(values, field, {})
    for field, value in leaves.items():
        if value != {}:
            put(values, field, value)
    return values


class Stated:
    """What a hand-written bundle is held to. Its reading may have questions, and may lack a metric or a source."""

    def __init__(self, reading: Reading, own_sizes: dict[str, range] | None = None) -> None:
        """`own_sizes` are those of the tables of the organiser's own split."""
        self.reading = reading
        self._leaves = stated_in(reading)
        phases: Leaves = {f"phases.{position}": {} for position in range(len(reading.draft.phases))}
        certain = replace(reading, values=as_values(phases | self._leaves), asked=(), tentative=frozenset())
        self.draft = certain.draft  # with defaults, so ask `has` before holding anyone to a value
        # No bundle could meet dates that contradict each other, or a value that does not fit its key.
        self._faulty = {each.field for each in certain.questions}
        is_certain = all(self.has(f"data.{name}") for name in own_sizes or {})
        self.own_sizes = own_sizes if own_sizes and is_certain else {}

    @property
    def group(self) -> str | None:
        """The column of which no value may be in two sets. A series goes on from one set into the next."""
        is_series = self.draft.task == "forecasting" or self.draft.split.kind == "temporal"
        return self.draft.data.group if self.has("data.group") and not is_series else None

    def has(self, field: str) -> bool:
        return field not in self._faulty and any(is_within(each, field) for each in self._leaves)

    def is_in_doubt(self, part: str) -> bool:
        doubted = [*self.reading.tentative, *(each.field for each in self.reading.asked)]
        return any(is_within(field, part) for field in doubted)

    def as_text(self) -> str:
        return "\n".join(f"{field}: {value}" for field, value in self._leaves.items() if value != {})
