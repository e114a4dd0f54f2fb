"""A reason is passed over, unless a decision hides in it."""

from datetime import date

import pytest

from autocodabench.spec.reader.read import read_plan

PLAN = """# Wards
## 1. Task formulation
Classification.
## 2. Data & splits
`wards.csv`

**Target**: `y`

{data}
## 3. Metric
{metric}
## 5. Rules
{rules}
"""


def reading(data="75% train, 25% test", metric="Accuracy.", rules=""):
    text = PLAN.format(data=data, metric=metric, rules=rules)
    return read_plan(text, "plan.md", date(2027, 1, 1), lambda _: ["y", "ward", "patient", "age"])


@pytest.mark.parametrize(
    ("data", "field"),
    [
        ("75% train, 25% test, because `ward` is hidden from participants.", "data.hidden"),
        ("75% train, 25% test since participants must not see ward.", "data.hidden"),
        ("25% test, because `ward` must not be an input.", "data.hidden"),
        ("25% test.\n\nBecause `age` leaks the label.", "data.hidden"),
        ("75% train, 25% test, because no family may be in both sets.", "data.group"),
        ("25% test, because a person's rows must stay together.", "data.group"),
    ],
)
def test_a_reason_that_asks_for_something_is_a_question(data, field):
    assert [each.field for each in reading(data).questions] == [field]


@pytest.mark.parametrize(
    "parts",
    [
        {"data": "Stratified, 25% test, because `y` is not balanced."},
        {"data": "25% test, because the table is small."},
        {"data": "25% test, because `age` varies widely."},
        {"data": "25% test, because `age` is the only number."},
        {"metric": "Accuracy, because `age` is not evenly spread."},
        {"data": "Grouped by `patient`, 25% test, because no patient may be in both sets."},
        {"data": "`ward` is hidden from participants, because `ward` leaks the label."},
        {"metric": "Balanced accuracy, because the classes are not of one size."},
    ],
    ids=lambda parts: next(iter(parts.values())),
)
def test_a_reason_that_only_explains_is_none(parts):
    assert reading(**parts).questions == []


@pytest.mark.parametrize(("metric", "is_asked"), [("Accuracy.", False), ("Balanced accuracy.", False), ("AUC.", True)])
def test_one_column_of_predictions_suits_every_metric_of_labels(metric, is_asked):
    assert bool(reading(metric=metric, rules="the header `id,prediction`").questions) == is_asked
