"""Sections 5 and 7: the phases, their dates and their submission caps."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from autocodabench.plan.dates import DATE, DAY, MONTH, AmbiguousDate, date_parts, day_comes_first
from autocodabench.plan.model import Phase
from autocodabench.plan.reader import COUNT, Reader, count
from autocodabench.plan.statements import Statement

_PHASE = re.compile(
    r"\b(?:(?P<Feedback>feedback|dev|development|public|validation|phase"
    r" 1)|(?P<Final>final|private|test(?:ing)?|evaluation|phase 2))\b",
    re.I,
)
_ZONES = {
    "UTC": 0,
    "GMT": 0,
    "Z": 0,
    "AOE": -12,
    "CET": 1,
    "CEST": 2,
    "EST": -5,
    "EDT": -4,
    "PST": -8,
    "PDT": -7,
    "JST": 9,
}
_CLOCK = (
    r"(?:(?:T|,? |,? at )(\d\d?):(\d\d)(?::(\d\d))?(?: ?([ap])\.?m\b\.?)?)?(?:"
    r" ?\(?((?-i:[A-Z]{1,3}T|UTC|AoE|Z))\b)?(?:(?<=[:\dCT]{2})([+-]\d\d?)(?::(\d\d))?(?![\d-]))?"
)
_OVERALL = "competition|challenge|single|main|one|phase|date|duration|start|end|open|close|run|from|launch|deadline"
_DAYS = {"day": 1, "week": 7, "month": 30}
_SECOND = timedelta(seconds=1)


@dataclass
class _Span:
    statement: Statement | None = None
    start: datetime | None = None
    end: datetime | None = None
    days: int | None = None


def read_schedule(reader: Reader, today: date) -> None:
    spans: dict[str, _Span] = {}
    statements = reader.of(None, section=7)
    for statement in statements:
        statement.rest = _complete_ranges(statement.rest)
    for statement in statements:
        try:
            _read_spans(
                reader,
                statement,
                spans,
                day_comes_first([found for each in statements for found in re.findall(DATE, each.text, re.I)]),
            )
        except AmbiguousDate as error:
            reader.problem(statement, str(error), "Write dates like 2027-03-01, and times in UTC.")
    text = " ".join(each.quoted for each in reader.statements if each.section in (1, 5, 7))
    if re.search(r"\b(?:single|only one|just one)[- ]phase|\bone phase\b|\bno final phase", text, re.I) or list(
        spans
    ) == ["Main"]:
        spans = {"Main": next(iter(spans.values()), _Span())}
    else:
        overall = spans.get("Main", _Span())
        spans = {name: spans.get(name, _Span()) for name in ("Feedback", "Final")}
        spans["Feedback"].start = spans["Feedback"].start or overall.start
        spans["Final"].end = spans["Final"].end or overall.end
    _lay_out(reader, spans, datetime.combine(today, time()))
    _read_caps(reader)


def _complete_ranges(text: str) -> str:
    """'1–14 April 2027' and '1 March to 30 April 2027' name the month or the year once."""
    to = r" ?(?:to|until|through|[-–—→]) ?"
    text = re.sub(rf"(?<![\d:/.-])\b({DAY}){to}({DAY} ({MONTH},? \d{{4}}))", r"\1 \3 to \2", text, flags=re.I)
    text = re.sub(rf"(({MONTH}) {DAY}){to}({DAY}),? (\d{{4}})", r"\1 \4 to \2 \3 \4", text, flags=re.I)
    return re.sub(
        rf"({DAY} {MONTH}|{MONTH} {DAY}){to}((?:{DAY} {MONTH}|{MONTH} {DAY}),? (\d{{4}}))",
        r"\1 \3 to \2",
        text,
        flags=re.I,
    )


def _read_spans(reader: Reader, statement: Statement, spans: dict[str, _Span], day_first: bool | None) -> None:
    text = statement.rest
    mentions = list(_PHASE.finditer(statement.label or text))[: 1 if statement.label else None]
    overall = re.match(
        rf"\W*(?:the |a )?(?:(?:{_OVERALL})\w*\W+)*(?:\d|$|{MONTH})", f"{statement.label or text} ", re.I
    )
    for found in re.finditer(
        rf"({DATE}){_CLOCK}|({COUNT})[ -](day|week|month)s?\b(?! (?:after|before|later))", text, re.I
    ):
        before = [each for each in mentions if each.start() < found.start()]
        trailing = (
            not statement.label
            and mentions
            and re.search(rf"{DATE}|\d[ -](?:day|week|month)", text[: mentions[0].start()], re.I)
        )
        after = [each for each in mentions if each.start() > found.start()]
        mention = after[0] if trailing and after else before[-1] if before else None
        if (mention is None and not overall) or re.search(
            r"announce|winner|result|release|regist|publish",
            statement.label or text[: found.start()].rpartition(";")[2],
            re.I,
        ):
            if re.search(r"phase", statement.quoted, re.I) and found[1]:
                reader.note(
                    "plan-not-enforced",
                    statement,
                    "has dates that belong to neither the feedback nor the final phase",
                    "They are on the overview page only.",
                )
            continue
        span = spans.setdefault(mention.lastgroup or "" if mention else "Main", _Span(statement))
        statement.used = True
        if not found[1]:
            span.days = span.days or count(found[9]) * _DAYS[found[10].lower()]
        elif span.start or re.search(
            r"\b(?:ends?|until|closes?|deadline|to|through|by)(?: date| on)?\W*$", text[: found.start()], re.I
        ):
            span.end = span.end or _instant(found, day_first, time(23, 59, 59))
        else:
            span.start = _instant(found, day_first, time())
    if (
        not statement.used
        and mentions
        and statement.label
        and re.search(rf"\d{{4}}|{MONTH}", text, re.I)
        and "phase" in statement.label.lower()
    ):
        raise AmbiguousDate("gives no whole date that can be read")


def _instant(found: re.Match[str], day_first: bool | None, otherwise: time) -> datetime:
    hour, minute, second, half, zone, offset, offset_minutes = found.groups()[1:8]
    if zone and zone.upper() not in _ZONES:
        raise AmbiguousDate(f"has the time zone {zone}, which is unknown or ambiguous")
    try:
        clock = (
            time(int(hour) % 12 + 12 * (half.lower() == "p") if half else int(hour), int(minute), int(second or 0))
            if hour
            else otherwise
        )
    except ValueError:
        raise AmbiguousDate(f"has the time {hour}:{minute}, which does not exist") from None
    year, month, day = date_parts(found[1], day_first)
    if not 1970 <= year <= 2200:
        raise AmbiguousDate(f"has the year {year}")
    shift = timedelta(
        hours=_ZONES[(zone or "UTC").upper()] + int(offset or 0),
        minutes=int(f"{(offset or '+')[0]}{offset_minutes or 0}"),
    )
    return datetime.combine(date(year, month, day), clock) - shift


def _lay_out(reader: Reader, spans: dict[str, _Span], opening: datetime) -> None:
    phases, following = reader.plan.phases, [*list(spans.values())[1:], _Span()]
    for (name, span), later in zip(spans.items(), following, strict=True):
        length = timedelta(days=min(span.days or (14 if name == "Final" else 60), 36500))
        end = span.end or (later.start - _SECOND if later.start and not (span.start and span.days) else None)
        start = span.start or (
            phases[-1].end + _SECOND
            if phases
            else end + _SECOND - length
            if end and (span.days or end < opening)
            else opening
        )
        end = end or start + length - _SECOND
        if not (span.start and span.end):
            reader.default(f"{name} phase: {start:%Y-%m-%d} to {end:%Y-%m-%d} (UTC).")
        if phases and start <= phases[-1].end and start.date() >= phases[-1].end.date():
            phases[-1].end = start - _SECOND
            reader.default(f"The {phases[-1].name.lower()} phase ends one second before the next starts on that day.")
        where = span.statement or next((each.statement for each in spans.values() if each.statement), None)
        if where and (end <= start or (phases and start <= phases[-1].end)):
            reader.problem(
                where,
                "ends before it starts" if end <= start else "starts before the previous phase has ended",
                "Correct the dates.",
            )
        phases.append(Phase(name=name, start=start, end=end))
    if any(span.end and span.end.time() == time(23, 59, 59) for span in spans.values()):
        reader.default("Times of day: a phase runs from 00:00:00 on its first day to 23:59:59 UTC on its last.")


def _read_caps(reader: Reader) -> None:
    caps: dict[tuple[str, str], int] = {}
    for statement in reader.of("caps", None, section=5):
        if statement.field or re.search(r"submi|entries|uploads|(?:per|a|/) ?day", statement.quoted, re.I):
            _read_cap(reader, statement, caps)
    for position, phase in enumerate(reader.plan.phases):
        total = caps.get((phase.name, "total"), caps.get(("", "total")))
        per_day = caps.get((phase.name, "day"), caps.get(("", "day")))
        if phase.name == "Main":
            total, per_day = caps.get(("Feedback", "total"), total), caps.get(("Feedback", "day"), per_day)
        days = (phase.end - phase.start).days + 1
        phase.total = (
            total
            if total is not None
            else (
                max(2, caps.get((phase.name, "day"), 0) * days)
                if position
                else per_day * days
                if per_day is not None
                else 100
            )
        )
        phase.per_day = per_day if per_day is not None else 5
        phase.per_day = min(phase.per_day, phase.total) if phase.total else phase.per_day
        if total is None:
            reader.default(f"{phase.name} phase: {phase.total or 'unlimited'} submissions in all.")
        if per_day is None:
            reader.default(f"{phase.name} phase: {phase.per_day} submissions a day.")


def _read_cap(reader: Reader, statement: Statement, caps: dict[tuple[str, str], int]) -> None:
    labelled = _PHASE.search(statement.label)
    text = re.sub(r"(?<=\d),(?=\d{3})", "", statement.rest if statement.field else statement.text)
    phase = labelled.lastgroup or "" if labelled else ""
    for sentence in re.split(r"[;.]\s", text):
        clauses = re.split(r",|\band\b|\(|\s/\s", sentence)
        leading = _PHASE.search(re.split(COUNT, sentence)[0])
        phase = leading.lastgroup or "" if leading else phase if labelled else ""
        for clause in clauses:
            mention = _PHASE.search(clause)
            number = re.search(
                rf"({COUNT})(?! ?(?:members|people|persons|accounts?|teams?|[MG]B))|\bunlimited\b|\bno"
                r" (?:limit|cap)\b|(\ba single\b)",
                re.sub(r"phase \d", "", clause),
                re.I,
            )
            if not number or not (
                statement.field
                or re.search(
                    r"submi|entr|upload|day|daily|total|overall|phase|final", f"{statement.label} {clause}", re.I
                )
            ):
                continue
            if re.search(r"week|hour|month|\d+ days", clause, re.I) or (number[1] and not 0 < count(number[1]) < 10**9):
                reader.note(
                    "plan-not-enforced",
                    statement,
                    "has a cap that the platform cannot enforce",
                    "It counts submissions per day and per phase, from 1.",
                )
                continue
            scope = (
                "day"
                if re.search(
                    r"day|daily",
                    clause if re.search(r"total|overall", clause, re.I) else f"{statement.label} {clause}",
                    re.I,
                )
                else "total"
            )
            name = mention.lastgroup or "" if mention else phase
            caps[name, scope] = reader.settle(
                f"{name.lower() or 'general'} cap ({scope})",
                count(number[1]) if number[1] else int(bool(number[2])),
                statement,
            )
            statement.used = True
