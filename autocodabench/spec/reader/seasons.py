"""The season of a forecast, which a spec counts in rows."""

import re

from autocodabench.spec.reader.reader import COUNT, Reader, count
from autocodabench.spec.reader.statements import Statement

_UNITS = {"hourly": "hour", "daily": "day", "weekly": "week", "monthly": "month", "quarterly": "quarter"}
_UNIT = "|".join(_UNITS.values())
_FREQUENCY = rf"\b({'|'.join(_UNITS)})\b(?! season)|\bone row (?:per|for each) ({_UNIT})\b"
_SEASON = (
    rf"\b(?:season(?:ality)?(?: length)?|seasonal period)(?: of| is|:| ?=)? ?`?({COUNT})`?"
    rf"(?: (?:(?:time )?steps|rows|({_UNIT})s)\b)?"
)


def read_season(reader: Reader, statement: Statement) -> None:
    if reader.value("task") != "forecasting" or statement.field in ("note", "background") or statement.section > 4:
        return
    step = _step_of_rows(reader)
    for found in list(re.finditer(_SEASON, statement.rest, re.I)):
        statement.blank(*found.span())
        reader.state("data.season", count(found[1]), statement)
        if found[2] and found[2].lower() != step:
            question = f"A season is counted in rows, and it is not said that a row is one {found[2]}."
            reader.ask(statement, question, "Give the number of rows, like: Season: 12 steps.", "data.season")
    if step and statement.section <= 2 and (statement.fields or statement.field == "source"):
        statement.take_all(_FREQUENCY)


def _step_of_rows(reader: Reader) -> str | None:
    """The time from one row to the next, if the plan names only one."""
    described = " ".join(each.text for each in reader.statements if each.section <= 2).lower()
    steps = {_UNITS.get(adjective, noun) for adjective, noun in re.findall(_FREQUENCY, described)}
    return steps.pop() if len(steps) == 1 else None
