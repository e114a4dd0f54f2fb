"""Checking the counts that a plan gives against the data, so that none is a selection in disguise."""

from autocodabench.compiler.facts import Facts
from autocodabench.compiler.stopping import stop
from autocodabench.spec.reading import Claim, Origin


def check_claims(claims: tuple[Claim, ...], facts: Facts, origin: Origin) -> None:
    true = _true_counts(facts)
    test_sizes = set(facts.sizes[1:])
    for what, number, line in claims:
        fair = true.get(what, test_sizes)
        counts_something_else = what == "rows" and number in true["classes"] | true["features"] | _of_groups(facts)
        if number in fair or counts_something_else:
            continue
        message = (
            f"Line {line} of the plan counts {number:,} {what}, but the data has {max(fair):,}. Correct the count, or"
            " check that this is the right data."
        )
        if (what, number) == ("classes", 2):
            message = (
                f"Line {line} of the plan says binary classification, but the target has {max(fair)} classes. Correct"
                " the task kind or the target."
            )
        stop(Origin(origin.file, {what: line}), what, message)


def _of_groups(facts: Facts) -> set[int]:
    """As in '30 farms, 15 samples each'."""
    groups = facts.table.groups if facts.table else 0
    return {groups, round(facts.rows / groups)} if groups else set()


def _true_counts(facts: Facts) -> dict[str, set[int]]:
    """Each thing that a plan may count, and every number that is a fair count of it."""
    features = len(facts.features)
    counts = {
        "rows": {facts.rows},
        "features": {features},
        "columns": {features, features + 1},
        "classes": {len(facts.classes or facts.tags)},
        "train rows": {facts.sizes[0]},
    }
    if table := facts.table:
        counts["rows"].add(facts.rows + table.dropped_rows)
        counts["features"] |= {len(table.header) - 1, features - len(table.text), len(table.text)}
        counts["columns"].add(len(table.header))
    return counts
