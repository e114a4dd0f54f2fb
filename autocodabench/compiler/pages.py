"""What the pages may tell participants."""

import re
from typing import Any

from autocodabench.compiler.table.names import folded, withheld_columns
from autocodabench.spec.dates import zone_named
from autocodabench.spec.model import Spec
from autocodabench.spec.reading import Prose

DATA_SECTION, BASELINE_SECTION = 2, 4
_SECRET = (
    r"`[^`]*(?:random_state|seed|make_\w+\()[^`]*`|\b(?:random[ _](?:state|seed)|seed(?:ed)?)\W{0,3}"
    r"(?:is |of |with )?`?\d+`?"
)
_RANKING_RULES = {
    "Force_Last": "Your last submission in a phase is the one on the leaderboard.",
    "Force_Best": "Your best submission in a phase is the one on the leaderboard.",
    "Force_Latest_Multiple": "Each of your submissions goes on the leaderboard.",
    "Add": "You choose one submission to put on the leaderboard, and cannot take it off.",
    "Add_And_Delete": "You choose one submission to put on the leaderboard, and may replace it.",
    "Add_And_Delete_Multiple": "You choose which of your submissions are on the leaderboard.",
}


def page_values(spec: Spec, prose: tuple[Prose, ...]) -> dict[str, Any]:
    withheld = [folded(name) for name in withheld_columns(spec.data)]
    split_column = spec.data.time or spec.data.group
    shown = [each for each in prose if each.for_pages and not _names_any(each, withheld)]
    return {
        "prose": list(map(_without_secrets, shown)),
        "split_column": None if folded(split_column or "") in withheld else split_column,
        "ranking_rule": _RANKING_RULES[str(spec.submission_rule)],
        "zone_name": spec.timezone or "UTC",
        "zone": zone_named(spec.timezone or "UTC"),
    }


def _names_any(prose: Prose, columns: list[str]) -> bool:
    """A plain word such as 'name' is a column only in backticks, or in the section on the data."""
    text = folded(f"{prose.label} {prose.text}")
    for column in columns:
        is_mentioned = re.search(rf"(?<!\w){re.escape(column)}(?!\w)", text)
        is_meant = prose.section == DATA_SECTION or f"`{column}`" in text or not column.isalpha()
        if is_mentioned and is_meant:
            return True
    return False


def _without_secrets(prose: Prose) -> Prose:
    """Seeds and generator calls give away the labels. A baseline's seed does not."""
    if prose.section == BASELINE_SECTION:
        return prose
    if re.search(r"(?i)seed|random.state", prose.label):
        return prose._replace(text="(withheld)")
    return prose._replace(text=re.sub(_SECRET, "(withheld)", prose.text, flags=re.I))
