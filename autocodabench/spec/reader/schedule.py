"""Section 7: the phases, their dates and their time zone."""

import calendar
import re
from datetime import date, datetime, time
from zoneinfo import available_timezones

from autocodabench.spec.dates import (
    DATE,
    DAY,
    MONTH,
    AmbiguousDate,
    date_parts,
    day_comes_first,
    month_number,
    zone_named,
)
from autocodabench.spec.reader.reader import COUNT, Reader, Stated, count
from autocodabench.spec.reader.statements import Statement

PHASE = re.compile(
    r"\b(?:(?P<feedback>feedback|dev|development|public|validation|phase 1(?! per| a | sub))"
    r"|(?P<final>final|private|test(?:ing)?|evaluation|phase 2(?! per| a | sub)))\b",
    re.I,
)
_ZONE = (
    r"Anywhere on Earth|(?:US )?(?-i:[A-Z]\w+)(?= time\b(?! ?(?:zone|limit)))|(?-i:\b(?:(?:UTC|GMT)(?:[+-]\d\d?"
    r"(?::\d\d)?)?|AoE|AOE|CES?T|[EP][SD]T|[JK]ST|[A-Z][a-z]+/[A-Z]\w+)\b)"
)
_CLOCK = (
    r"(?:(?:T|,? |,? at )(?P<clock>\d\d?(?::\d\d){1,2}(?: ?[ap]\.?m\b\.?)?"
    r"|\d\d? ?[ap]\.?m\b\.?)(?P<offset>Z|[+-]\d\d:\d\d)?)?"
)
_MOMENT = (
    rf"(?P<date>{DATE}){_CLOCK}(?: \(?(?P<zone>{_ZONE}))?"
    rf"|(?P<amount>{COUNT})[ -](?P<unit>day|week|month)s?\b(?! (?:after|before|later))"
)
_ENDS = r"\b(?:ends?|ending|until|closes?|closing|deadline|due|to|through|by)(?: date| on| is)?\W*$"
_ASIDE = r"announce|winners?\b|workshop|ceremony|prizes? "
_SINGLE = r"\b(?:single|only one|just one|one)[- ]phase(?: only)?|\bno final phase"
_TWO = r"(?:^|(?<=: ))\s*(?:there (?:are|will be) )?(?:two|2) phases\W*$"
_ZONE_WORDS = {
    "aoe": "AoE",
    "anywhere on earth": "AoE",
    "uk": "Europe/London",
    "eastern": "America/New_York",
    "pacific": "America/Los_Angeles",
}
_DAYS = {"day": 1, "week": 7, "month": 30}


def read_schedule(reader: Reader) -> None:
    for statement in (
        reader.of("protocol", "kind", None, section=1) + reader.of(None, section=5) + reader.of(None, section=7)
    ):
        reader.phrase(
            statement, _SINGLE + (r"|(?:^|: )none\b" if "final" in statement.label.lower() else ""), "_single", True
        )
        reader.phrase(statement, _TWO, "_two", True)
    statements = reader.of("time zone", None, section=7)
    zones = {_zone_name(zone) for each in statements for zone in re.findall(_ZONE, each.rest, re.I)}
    for statement in statements:
        statement.rest = _complete_ranges(statement.rest)
    dates = [found for each in statements for found in re.findall(DATE, each.rest, re.I)]
    for statement in statements:
        if len(zones) == 1:  # the only zone that is named holds for all dates
            reader.phrase(statement, _ZONE, "timezone", next(iter(zones)))
            statement.take_all(rf"\b{re.escape(next(iter(zones)).rpartition('/')[2])} time\b")
        try:
            _read_moments(reader, statement, day_comes_first(dates))
        except (AmbiguousDate, ValueError) as error:
            cause = f"It {error}." if isinstance(error, AmbiguousDate) else "Its time or zone does not exist."
            reader.ask(statement, cause, "Write dates like 2027-03-01 17:00.", "phases")
        if statement.fields:  # as a whole day ends anyway
            statement.take_all(r"\b(?:23:59(?::59)?|11:59 ?pm|end of (?:the )?day)\b|\b00:00\b")


def _zone_name(written: str) -> str:
    """'Lagos time' is that of Africa/Lagos. A name that is not known stays, and is refused with the spec."""
    if known := _ZONE_WORDS.get(written.lower().removeprefix("us ")):
        return known
    is_place = written.istitle() and written.isalpha()
    if not is_place:
        return written
    zones = [zone for zone in available_timezones() if zone.endswith(f"/{written}")]
    return min(zones, default=written)


def _complete_ranges(text: str) -> str:
    """'1–14 April 2027' and '1 March to 30 April 2027' name the month or the year once."""
    to = r" ?(?:to|until|through|[-–—→]) ?"
    day_and_month = rf"{DAY} {MONTH}|{MONTH} {DAY}"
    text = re.sub(rf"(?i)(?<![\d:/.-])\b({DAY}){to}({DAY} ({MONTH},? \d{{4}}))", r"\1 \3 to \2", text)
    text = re.sub(rf"(?i)(({MONTH}) {DAY}){to}({DAY}),? (\d{{4}})", r"\1 \4 to \2 \3 \4", text)
    text = re.sub(rf"(?i)\b({day_and_month}){to}((?:{day_and_month}),? (\d{{4}}))", _with_year, text)
    whole_months = rf"(?<!\d )(?<!\d[snrt][tdh] )(?<!of )(?:({MONTH})( \d{{4}})?{to})?({MONTH}) (\d{{4}})\b"
    return re.sub(whole_months, _from_first_to_last_day, text, flags=re.I)


def _with_year(found: re.Match[str]) -> str:
    first, last = (month_number(found[part]) for part in (1, 2))
    return f"{found[1]} {int(found[3]) - (first > last)} to {found[2]}"


def _from_first_to_last_day(found: re.Match[str]) -> str:
    last_day = calendar.monthrange(max(1, int(found[4])), month_number(found[3]))[1]
    return f"1 {found[1] or found[3]}{found[2] or ' ' + found[4]} to {last_day} {found[3]} {found[4]}"


def _read_moments(reader: Reader, statement: Statement, day_first: bool | None) -> None:
    statement.take_all(rf"[^;,.()]*(?:{_ASIDE})[^;()]*" if not re.search(_ASIDE, statement.label, re.I) else ".+")
    text = statement.rest
    for found in list(re.finditer(_MOMENT, text, re.I)):
        phase = _phase_of(statement, text, found)
        statement.blank(*found.span())
        if found["amount"]:
            reader.state(f"phases.{phase}.days", count(found["amount"]) * _DAYS[found["unit"].lower()], statement)
            continue
        has_started = f"phases.{phase}.start" in statement.fields
        is_end = has_started or re.search(_ENDS, text[: found.start()], re.I)
        reader.state(f"phases.{phase}.{'end' if is_end else 'start'}", _when(found, day_first, bool(is_end)), statement)


def _phase_of(statement: Statement, text: str, found: re.Match[str]) -> str:
    """The phase that a date or a length belongs to: by the label, the words right after it, or the last one named."""
    before = list(PHASE.finditer(text[: found.start()]))
    gap = re.match(rf"(?i)(?:\W*(?:to|until|and)?\W*{DATE})?[ (]*(?:(?:for|of|is) )?(?:the )?", text[found.end() :])
    after = PHASE.match(text, found.end() + gap.end()) if gap else None
    own_clause = before and not re.search(r"[;,] |followed by|\bthen\b|\band\b", text[before[-1].end() : found.start()])
    labelled = PHASE.search(statement.label) if statement.opens_line else None
    if labelled:
        return str(labelled.lastgroup)
    if after and not own_clause:
        return str(after.lastgroup)
    mention = before[-1] if before else PHASE.search(statement.label)
    return str(mention.lastgroup) if mention else "all"


def _when(found: re.Match[str], day_first: bool | None, is_end: bool) -> str:
    day = date(*date_parts(found["date"], day_first))
    zone = found["offset"] or found["zone"]
    if not found["clock"] and not zone:
        return day.isoformat()
    clock = time(23, 59, 59) if is_end else time()
    if found["clock"]:
        hour, *smaller = map(int, re.findall(r"\d+", found["clock"]))
        half = re.search(r"(?i)[ap]", found["clock"])
        clock = time(hour % 12 + 12 * (half[0] in "pP") if half else hour, *smaller)  # type: ignore[arg-type]
    return datetime.combine(day, clock, zone_named(_zone_name(zone)) if zone else None).isoformat()


def number_phases(reader: Reader) -> None:
    """There are two, unless the plan says one, or gives only the whole competition's dates."""
    by_name = {field: reader.stated.pop(field) for field in list(reader.stated) if re.match(r"phases\.[a-z]", field)}
    single = reader.stated.pop("_single", None)
    two = reader.stated.pop("_two", None)
    if single and two:
        reader.ask(two.by, "It says two phases, and another line says one.", "Make the two agree.", "phases")
    named = [each for field, each in by_name.items() if not field.startswith("phases.all.")]
    has_overall_dates = any(f"phases.all.{key}" in by_name for key in ("start", "end", "days"))
    is_single = single or (has_overall_dates and not two and not named and "split.final" not in reader.stated)
    last = 0 if is_single else 1
    reader.phase_count = last + 1
    for field, stated in by_name.items():
        _, name, key = field.split(".")
        if name == "final" and is_single:
            reader.ask(stated.by, "It speaks of a final phase, but there is only one.", "Make the two agree.", "phases")
        elif name != "all":
            reader.stated[f"phases.{int(name == 'final')}.{key}"] = stated
    for field, stated in by_name.items():
        _, name, key = field.split(".")
        if name == "all" and key in ("start", "end"):
            reader.state(f"phases.{last if key == 'end' else 0}.{key}", stated.value, stated.by)
        elif name == "all" and key == "days":  # "six weeks, then a final week", or six weeks in all
            days = stated.value if is_single or "phases.1.days" in reader.stated else max(1, stated.value - 14)
            reader.stated.setdefault("phases.0.days", Stated(days, stated.by))
        elif name == "all":
            for position in range(last + 1):
                reader.stated.setdefault(f"phases.{position}.{key}", stated)
