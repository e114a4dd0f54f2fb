"""The wordings that docs/plans.md offers are on that page, and are read as it says."""

from datetime import date

import pytest
from helpers import ROOT

from autocodabench.spec.reader.read import read_plan

PAGE = (ROOT / "docs/plans.md").read_text(encoding="utf-8")
COLUMNS = ["y", "ward", "patient", "year", "day", "shop", "grade"]
TABLE = "`birds.csv`\n\n**Target**: `y`"
PLAN = """# Birds
## 1. Task formulation
Regression.
## 2. Data & splits
{source}

{data}
## 3. Metric
{metric}
## 4. Baseline
{baseline}
## 5. Rules
{rules}
"""
USUAL = {"source": TABLE, "data": "", "metric": "MAE", "baseline": "ridge regression", "rules": ""}
# What must stand before a wording that is not a whole part of the plan.
BESIDE = {"own tables": ("source", "**Target**: `y`"), "after the metric": ("metric", "MAE.")}

WORDINGS = [
    ("source", "scikit-learn's iris data", "data.source", "sklearn.datasets.load_iris()"),
    ("own tables", "`train.csv` and `test.csv`", "data.test", "test.csv"),
    ("own tables", "Train on `old.csv`, test on `new.csv`", "data.train", "old.csv"),
    ("own tables", "`prepare.py` writes `train.csv` and `test.csv`", "data.prepare", "prepare.py"),
    ("data", "`ward` is hidden from participants", "data.hidden", ["ward"]),
    ("rules", "`ward` is hidden from participants", "data.hidden", ["ward"]),
    ("after the metric", "**Hidden**: `ward`", "data.hidden", ["ward"]),
    ("data", "75% train, 25% test, seed 7", "split.seed", 7),
    ("data", "grouped by `patient`, 30% test", "split.kind", "grouped"),
    ("data", "temporal on `year`: train on 2007 to 2008, test on 2009", "split.test.from", "2009"),
    ("data", "the first 1,500 rows are the training set", "split.train", 1500),
    ("data", "60% train, 20% feedback, 20% final", "split.final", 0.2),
    ("data", "~300 train rows, ~140 test rows", "split.test", 140),
    ("data", "missing values are coded as `-999`", "data.missing", ["-999"]),
    ("data", "`NA` is a real value", "data.not_missing", ["NA"]),
    ("data", "**Categorical**: `grade`", "data.categorical", ["grade"]),
    ("data", "**File encoding**: cp1250", "data.encoding", "cp1250"),
    ("metric", "`cost` in `metric.py`, lower is better", "metrics.0.function", "cost"),
    ("metric", "MAE per `shop`", "metrics.0.per", "shop"),
    ("after the metric", "bootstrap N=1000, 95%", "interval.confidence", 0.95),
    ("baseline", "`model.py`", "baseline.file", "model.py"),
    ("rules", "the header `id,prediction`", "ids", True),
    ("rules", "`spec: phases.1.time_limit = 30`", "phases.1.time_limit", 30),
    ("rules", "5 per day, 100 in the feedback phase, 2 in the final phase", "phases.1.total", 2),
    ("rules", "Registration needs our approval.", "registration", "approval"),
    ("rules", "The final leaderboard stays hidden until the end.", "phases.1.hide_scores", True),
    ("rules", "The best feedback submission is migrated automatically.", "phases.1.migrate", True),
    ("rules", "The best submission counts.", "submission_rule", "Force_Best"),
]


@pytest.mark.parametrize(("part", "wording", "field", "expected"), WORDINGS)
def test_a_documented_wording_is_read(part, wording, field, expected):
    assert wording in PAGE
    part, before = BESIDE.get(part, (part, ""))
    text = PLAN.format(**USUAL | {part: f"{before}\n\n{wording}"})
    reading = read_plan(text, "plan.md", date(2027, 1, 1), lambda data: COLUMNS)
    assert not reading.questions
    value = reading.values
    for key in field.split("."):
        value = value[int(key) if key.isdigit() else key]
    assert value == expected
