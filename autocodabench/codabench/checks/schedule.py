"""Dates and phases, read as the site reads them."""

import itertools
import re
import warnings
from collections.abc import Iterator
from datetime import UTC, date, datetime, time

from autocodabench.codabench.bundle.competition import DEFAULT_TIME_LIMIT, Phase, TaskIndex
from autocodabench.codabench.bundle.document import Node
from autocodabench.codabench.checks.fields import Fields
from autocodabench.core.findings import finding
from autocodabench.core.results import Finding

HIDING = ("hide_output", "hide_prediction_output", "hide_score_output")
SHARED_KEYS = {
    *("description", "max_submissions", "max_submissions_per_day", "execution_time_limit"),
    *("public_data", "starting_kit", *HIDING),
}
_WRITE = 'Write it quoted, in UTC, like "2027-03-01 09:00:00".'


def read_date(fields: Fields, node: Node, *, required: bool = False) -> datetime | None:
    value = node.value
    if not value:
        if required:
            fields.note("field-missing", node, f"{node.where} is missing; the site requires it.", _WRITE)
        return None
    if isinstance(value, date):
        stored = datetime.combine(value, time())
        if isinstance(value, datetime) and (value.time() != time() or value.utcoffset()):
            message = f"{node.where} is an unquoted timestamp, so its time is dropped: the site stores {stored} UTC."
            fields.note("date-time-dropped", node, message, _WRITE)
        return stored
    readings = _readings(value)
    if readings is None:
        fields.note("date-invalid", node, f"{node.where} is {node.shown}, which is not a date.", _WRITE)
        return None
    parsed, day_first, complete = readings
    stored = parsed.replace(tzinfo=None)
    if parsed.utcoffset() or re.search(r"\d *(?!UTC|GMT)[A-Z]{3,4}$", value):
        message = f"The time zone of {node.where} is discarded, not converted: the site stores {stored} UTC."
        fields.note("date-offset-dropped", node, message, _WRITE)
    if not complete:
        fields.note("date-ambiguous", node, f"{node.where} is incomplete; the day of upload fills it in.", _WRITE)
    elif not re.match(r"\s*\d{4}", value):
        fields.dates.append((node, stored, day_first.replace(tzinfo=None)))
    return stored


def check_ambiguous_dates(fields: Fields) -> None:
    """A date such as 2-1-2027 is no doubt where its neighbours show that the month comes first."""
    orders = {_order_shown(node.value, stored) for node, stored, _ in fields.dates} - {None}
    as_stored = [stored for _, stored, _ in fields.dates]
    day_first = [other for _, _, other in fields.dates]
    only_so_in_order = as_stored == sorted(as_stored) and day_first != sorted(day_first)
    if orders == {"month first"} or (not orders and only_so_in_order):
        return
    for node, stored, other in fields.dates:
        if other.date() != stored.date():
            message = f"{node.where} is {node.shown}: the site reads {stored:%d %B %Y}, not {other:%d %B %Y}."
            fields.note("date-ambiguous", node, message, _WRITE)


def _order_shown(text: str, stored: datetime) -> str | None:
    first = re.match(r"\s*(\d\d?)[-/. ]\d", text)
    if not first or stored.day <= 12:
        return None
    return "day first" if int(first[1]) > 12 else "month first"


def _readings(value: object) -> tuple[datetime, datetime, bool] | None:
    """The date as the site reads it, the date read day first, and whether the text gives all of it."""
    from dateutil import parser

    if not isinstance(value, str) or len(value) > 200:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            # A date is complete if two different defaults fill in nothing.
            one = parser.parse(value, default=datetime(2000, 1, 1))
            other = parser.parse(value, default=datetime(2004, 3, 3))
            return parser.parse(value), parser.parse(value, dayfirst=True), one == other
    except (ValueError, ArithmeticError):
        return None


def read_phase(
    fields: Fields, node: Node, name: str, start: datetime | None, end: datetime | None, tasks: list[TaskIndex]
) -> Phase:
    """The settings that both formats spell alike."""
    fields.text(node["description"])
    hides = {key: fields.flag(node[key]) for key in HIDING}
    limit = node["execution_time_limit"]
    seconds = fields.integer(limit) if limit.value else None
    return Phase(
        name=name,
        line=node.line,
        start=start,
        end=end,
        tasks=tasks,
        time_limit=seconds or DEFAULT_TIME_LIMIT,
        max_submissions=_cap(fields, node["max_submissions"], 100),
        max_per_day=_cap(fields, node["max_submissions_per_day"], 5),
        states_caps=node["max_submissions"].present or node["max_submissions_per_day"].present,
        states_time_limit=bool(seconds),
        hides_logs=hides["hide_output"],
        hides_predictions=hides["hide_output"] or hides["hide_prediction_output"],
        hides_scores=hides["hide_output"] or hides["hide_score_output"],
        names_kit=node["starting_kit"].present,
        public_data=fields.dataset(node["public_data"]),
        starting_kit=fields.dataset(node["starting_kit"]),
    )


def _cap(fields: Fields, node: Node, default: int) -> int | None:
    """None means no limit, which both an empty value and 0 ask for."""
    if node.present and node.value is None:
        return None
    return fields.integer(node, default) or None


def check_migration(fields: Fields, flags: list[Node]) -> None:
    migrates = [fields.flag(flag) for flag in flags]  # all are read, so that each bad value is noted
    if migrates and migrates[0]:
        message = f"{flags[0].where} is set on the first phase, which has no earlier one to migrate from."
        fields.note("auto-migrate", flags[0], message, "Remove it from this phase.")


def has_passed(moment: datetime) -> bool:
    """The site stores its dates in UTC, without a zone."""
    return moment.replace(tzinfo=UTC) < datetime.now(UTC)


def check_ended(phases: list[Phase]) -> Iterator[Finding]:
    for phase in phases:
        if phase.end and has_passed(phase.end):
            effect = "the competition is over" if phase is phases[-1] else "it takes no submissions"
            message = f"Phase '{phase.name}' ended on {phase.end:%Y-%m-%d at %H:%M} UTC, so {effect}."
            yield finding("phase-ended", message, "Move its dates, unless it is meant to be over.", line=phase.line)


def check_order(fields: Fields, phases: list[Phase], ends: list[Node], starts: list[Node]) -> None:
    for phase, end in zip(phases, ends, strict=True):
        if phase.start and phase.end and phase.end <= phase.start:
            message = (
                f"Phase '{phase.name}' is stored as ending ({phase.end}) no later than it starts ({phase.start}), so it"
                " never opens."
            )
            fields.note("phase-inverted", end, message, "Correct its start or its end.")
    for position, (earlier, later) in enumerate(itertools.pairwise(phases)):
        if not ends[position].value:
            message = f"Phase '{earlier.name}' has no end; only the last phase may lack one."
            fields.note("phase-order", ends[position], message, f"Give it an end before '{later.name}' starts.")
        elif earlier.end and later.start and later.start <= earlier.end:
            message = (
                f"Phase '{later.name}' starts at {later.start}, and '{earlier.name}' ends at {earlier.end}. "
                "A phase must start strictly after the one before it ends."
            )
            dropped = any(isinstance(node.value, datetime) for node in (ends[position], starts[position + 1]))
            fix = "Quote both timestamps: unquoted, they become midnight." if dropped else "Start it later."
            fields.note("phase-order", starts[position + 1], message, fix)
