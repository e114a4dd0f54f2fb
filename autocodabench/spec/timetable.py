"""Each phase's instants, test set and caps, from as much of them as a spec gives."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo

from autocodabench.spec.dates import zone_named
from autocodabench.spec.model import Draft, Phase

SECOND = timedelta(seconds=1)
FEEDBACK_DAYS, FINAL_DAYS = 60, 14
_LAST_SECOND = time(23, 59, 59)


def lay_out(draft: Draft, today: date, said: list[str]) -> tuple[Phase, ...]:
    """Adds to `said` what it chose."""
    zone = zone_named(draft.timezone or "UTC")
    given = draft.phases or (Phase(), Phase())
    phases = [_with_instants(phase, zone) for phase in _named(given)]
    _fill_dates(phases, _instant(today, time(), zone), said)
    if any(type(phase.end) is date for phase in given):
        name = draft.timezone or "UTC"
        said.append(f"Times of day: a phase runs from 00:00:00 on its first day to 23:59:59 {name} on its last.")
    first_set, last_set = draft.test_sets[0], draft.test_sets[-1]
    filled = []
    for position, phase in enumerate(phases):
        is_final = position == len(phases) - 1 and position > 0
        test = phase.test or (last_set if is_final else first_set)
        filled.append(_with_caps(phase, is_final, said).model_copy(update={"test": test, "days": None}))
    return tuple(filled)


def span_of(phase: Phase) -> tuple[datetime, datetime]:
    """Of a phase that has been laid out."""
    assert isinstance(phase.start, datetime) and isinstance(phase.end, datetime)
    return phase.start, phase.end


def _named(phases: tuple[Phase, ...]) -> list[Phase]:
    numbered = [f"Phase {number + 1}" for number in range(len(phases))]
    usual = {1: ["Main"], 2: ["Feedback", "Final"]}.get(len(phases), numbered)
    return [phase.model_copy(update={"name": phase.name or name}) for phase, name in zip(phases, usual, strict=True)]


def _with_instants(phase: Phase, zone: tzinfo) -> Phase:
    start = phase.start and _instant(phase.start, time(), zone)
    end = phase.end and _instant(phase.end, _LAST_SECOND, zone)
    return phase.model_copy(update={"start": start, "end": end})


def _instant(when: date, time_of_day: time, zone: tzinfo) -> datetime:
    moment = when if isinstance(when, datetime) else datetime.combine(when, time_of_day)
    return moment.replace(tzinfo=moment.tzinfo or zone, microsecond=0).astimezone(UTC)


def _fill_dates(phases: list[Phase], opening: datetime, said: list[str]) -> None:
    stated = [bool(phase.start and phase.end) for phase in phases]
    lengths = [timedelta(days=phase.days or FEEDBACK_DAYS) for phase in phases]
    if len(phases) > 1:
        lengths[-1] = timedelta(days=phases[-1].days or FINAL_DAYS)
    _count_back(phases, lengths)
    for position, phase in enumerate(phases):
        start, end = _as_instant(phase.start), _as_instant(phase.end)
        if start is None and position:
            start = span_of(phases[position - 1])[1] + SECOND
        elif start is None:
            counts_back = end and (phase.days or end < opening)
            start = end + SECOND - lengths[position] if end and counts_back else opening
        end = end or start + lengths[position] - SECOND
        phases[position] = phase.model_copy(update={"start": start, "end": end})
        if not stated[position]:
            said.append(f"{phase.name} phase: {start:%Y-%m-%d} to {end:%Y-%m-%d} (UTC).")
        if position:
            _make_way(phases, position, said)


def _count_back(phases: list[Phase], lengths: list[timedelta]) -> None:
    """A phase whose end nothing else decides ends when the next one starts."""
    for position in reversed(range(1, len(phases))):
        earlier, later = phases[position - 1], phases[position]
        if earlier.end or (earlier.start and earlier.days):
            continue
        start, end = _as_instant(later.start), _as_instant(later.end)
        if start is None and end:
            start = end + SECOND - lengths[position]
        if start:
            phases[position - 1] = earlier.model_copy(update={"end": start - SECOND})


def _make_way(phases: list[Phase], position: int, said: list[str]) -> None:
    """People write the same day as one phase's end and the next one's start."""
    earlier = phases[position - 1]
    start, _ = span_of(phases[position])
    if timedelta(0) <= span_of(earlier)[1] - start < timedelta(days=1):
        phases[position - 1] = earlier.model_copy(update={"end": start - SECOND})
        said.append(f"The {str(earlier.name).lower()} phase ends one second before the next starts on that day.")


def _as_instant(when: date | None) -> datetime | None:
    return when if isinstance(when, datetime) else None


def _with_caps(phase: Phase, is_final: bool, said: list[str]) -> Phase:
    start, end = span_of(phase)
    total, per_day = phase.total, phase.per_day
    if total is None and per_day is not None:
        total = per_day * max(1, (end - start).days + 1)
    elif total is None:
        total = 2 if is_final else 100
    if per_day is None:
        per_day = min(5, total)
    if phase.total is None:
        said.append(f"{phase.name} phase: {total or 'unlimited'} submissions in all.")
    if phase.per_day is None:
        said.append(f"{phase.name} phase: {per_day or 'unlimited'} submissions a day.")
    return phase.model_copy(update={"total": total, "per_day": min(per_day, total or per_day)})
