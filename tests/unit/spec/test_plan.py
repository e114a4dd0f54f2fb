"""Reading plans as people write them. Nothing here needs a container."""

import re
from datetime import date

import pytest
from helpers import CASES
from hypothesis import given, settings
from hypothesis import strategies as st

from autocodabench.core.decoding import decode
from autocodabench.core.errors import InputError
from autocodabench.spec.reader.read import read_plan

TUMOURS = (CASES / "plans" / "tumours.md").read_text()
TABLE = "- Source: `d.csv`\n- Target: `y`\n"
SECTIONS = {
    "task": "Classification, by code submission.",
    "data": "`sklearn.datasets.load_wine()`",
    "metric": "Accuracy.",
    "baseline": "`sklearn.svm.SVC()`",
    "rules": "",
    "ethics": "",
    "schedule": "",
}


def plan(**sections):
    text = "".join(f"## {name.title()}\n{body}\n\n" for name, body in (SECTIONS | sections).items())
    return read_plan(f"# Demo\n\n{text}", "plan.md", date(2027, 1, 1))


def compiled(**sections):
    read = plan(**sections)
    assert not read.questions, read.questions
    return read


def meaning(text):
    return read_plan(text, "plan.md", date(2027, 1, 1)).spec


@pytest.mark.parametrize(
    "style",
    [
        r"# \1. \2",
        r"### \2",
        r"**\1. \2**\n",
        r"\2\n------",
        r"\1. \2\n",
        r"\1) \2:\n",
        r"## Section \1: \2",
        r"<h2>\2</h2>\n",
        r"## 🎯 \2",
        r"## **\1 — \2**",
        r"\2:\n",
    ],
)
def test_any_heading_style(style):
    assert meaning(re.sub(r"(?m)^## (\d)\. (.*)$", style, TUMOURS)) == meaning(TUMOURS)


@pytest.mark.parametrize(
    "style",
    [
        r"* \1: \2",
        r"**\1:** \2",
        r"1. __\1__: \2",
        r"- **\1** — \2",
        r"• \1: \2",
        r"- **\1**\n  - \2",
        r"### \1\n\2\n",
        r"\1: \2",
    ],
)
def test_any_bullet_style(style):
    assert meaning(re.sub(r"(?m)^- \*\*(.*?)\*\*: (.*)$", style, TUMOURS)) == meaning(TUMOURS)


def test_tables_and_calls_without_backticks():
    rows = re.sub(r"(?m)^- \*\*(.*?)\*\*: (.*)$", r"| \1 | \2 |", TUMOURS)
    assert meaning(re.sub(r"(?m)^(## .*)$", r"\1\n| Field | Value |\n|---|---|", rows)) == meaning(TUMOURS)
    assert meaning(TUMOURS.replace("`", "")) == meaning(TUMOURS)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_a_saved_plan_reads_like_a_clean_one(encoding):
    clean = TUMOURS.replace("γ ", "")
    assert meaning(decode(clean.replace("\n", "\r\n").replace("'macro'", "‘macro’").encode(encoding))) == meaning(clean)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- Split: 80/20, seed 3", {"test": 0.2, "seed": 3}),
        (
            "Hold out 25% of the rows for testing, stratified by class, with random_state=5.",
            {"test": 0.25, "seed": 5, "kind": "stratified"},
        ),
        ("- Split: hold out a quarter for testing", {"test": 0.25}),
        ("- Split: 1,000 rows for training, 500 for test", {"train": 1000, "test": 500}),
        ("- Split: `train_test_split(X, y, train_size=0.5, test_size=0.2)`", {"train": 0.5, "test": 0.2}),
        ("- Split: train 70%, test 30%", {"test": 0.3}),
        ("- Split: a random 70/15/15 train/validation/test split", {"feedback": 0.15, "final": 0.15, "kind": "random"}),
        ("- Split: 60% train, 10% feedback phase, 30% final phase", {"feedback": 0.1, "final": 0.3}),
        ("- Test size: 0.4\n- Seed: 9\n- Stratify: yes", {"test": 0.4, "seed": 9, "kind": "stratified"}),
        ("- Split: random, not stratified, test_size=0.1, random_state=0", {"test": 0.1, "seed": 0, "kind": "random"}),
        ("- Split: `train_test_split(X, y, train_size=0.9, random_state=1)`", {"train": 0.9, "seed": 1}),
        ("- Split: `train_test_split(test_size=50, shuffle=False)`", {"test": 50, "kind": "ordered"}),
        ("The first 100 rows are the training set, the rest the test set.", {"train": 100, "kind": "ordered"}),
        (
            "- Split: grouped by `site`, 30% test, seed 1",
            {"test": 0.3, "seed": 1, "kind": "grouped", "column": "site"},
        ),
        (
            "- Split: grouped on the column `site`; 25% of the groups are held out; seed 1.",
            {"test": 0.25, "seed": 1, "kind": "grouped", "column": "site"},
        ),
        (
            "- Split: `GroupShuffleSplit(n_splits=1, test_size=0.3, random_state=2)`\n- Group column: site",
            {"test": 0.3, "seed": 2, "kind": "grouped", "column": "site"},
        ),
        ("- Split: 25% test\n- Split unit: per patient (`pid`)", {"test": 0.25, "kind": "grouped", "column": "pid"}),
        (
            "- Split: temporal on `day`; the last 20% is the test set",
            {"test": 0.2, "kind": "temporal", "column": "day"},
        ),
        (
            "- Split: stratified on `y`, 75 % train / 25 % test (seed = 11)",
            {"test": 0.25, "seed": 11, "kind": "stratified"},
        ),
        (
            "```python\nX_tr, X_te, y_tr, y_te = train_test_split(X, y, test_size=0.3,\n    random_state=8)\n```",
            {"test": 0.3, "seed": 8},
        ),
        (
            "\n| Part | Share |\n|---|---|\n| Train | 50% |\n| Feedback | 20% |\n| Final | 30% |",
            {"feedback": 0.2, "final": 0.3},
        ),
    ],
)
def test_splits(text, expected):
    values = compiled(data=f"{TABLE}\n{text}").values
    column = values["data"].get("group") or values["data"].get("time")
    assert values["split"] | ({"column": column} if column else {}) == expected


YEARS = {"train": {"from": "2007", "to": "2008"}, "test": {"from": "2009", "to": "2009"}}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("train on 2007–2008, test on 2009", YEARS),
        ("2007 and 2008 are the training set, 2009 the test set", YEARS),
        ("rows before 2024-03-01 are the training set, the rest the test set", {"train": {"before": "2024-03-01"}}),
        (
            "train before 2023-01-01, test from 2023-01-01 onwards",
            {"train": {"before": "2023-01-01"}, "test": {"from": "2023-01-01"}},
        ),
        ("train before 2023, test from 2023", {"train": {"before": "2023"}, "test": {"from": "2023"}}),
        ("train up to March 2024, test from April 2024", {"train": {"to": "2024-03"}, "test": {"from": "2024-04"}}),
        ("train: `t` < 2020; test: 2020 and later", {"train": {"before": "2020"}, "test": {"from": "2020"}}),
    ],
)
def test_periods(text, expected):
    assert compiled(data=f"{TABLE}- Split: temporal, by `t`: {text}").values["split"] == {"kind": "temporal"} | expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "The data is in `my table.xlsx`, sheet `Raw`. The target column is `Price (EUR)`.",
            {"source": "my table.xlsx", "sheet": "Raw", "target": "Price (EUR)"},
        ),
        (
            "We use homes.csv and predict `price` from `a`, `b` and `c`.".replace("from ", "from the columns "),
            {"source": "homes.csv", "target": "price", "inputs": ["a", "b", "c"]},
        ),
        (
            "- Data: d.tsv\n- Target: churn\n- Features: all other columns except `id`",
            {"source": "d.tsv", "target": "churn", "hidden": ["id"]},
        ),
        (
            "- File: d.parquet\n- Label: `y` (1 = churned)\n- Features: age, home town",
            {"source": "d.parquet", "target": "y", "inputs": ["age", "home town"]},
        ),
        (
            '- File: d.csv\n- Target: `y` ("no" is the positive class)\n- Features: `x1` to `x3`\n\n`NA` is a real value.',
            {"source": "d.csv", "target": "y", "positive": "no", "inputs": ["x1", "x2", "x3"], "not_missing": ["NA"]},
        ),
        ("scikit-learn's iris data set.", {"source": "sklearn.datasets.load_iris()"}),
        (
            "- Source: `make_moons(n_samples=200)`",
            {"source": "sklearn.datasets.make_moons(n_samples=200)"},
        ),
    ],
)
def test_sources(text, expected):
    assert compiled(data=text).values["data"] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Macro-averaged F1, higher is better. We also report accuracy.",
            [("f1_score(y_true, y_pred, average='macro')", True), ("accuracy_score(y_true, y_pred)", True)],
        ),
        (
            "- Primary: ROC AUC\n- Secondaries:\n  - log loss\n  - `brier_score_loss`",
            [
                ("roc_auc_score(y_true, y_score)", True),
                ("log_loss(y_true, y_score)", False),
                ("brier_score_loss(y_true, y_score)", False),
            ],
        ),
        (
            "- Metric: RMSE (`np.sqrt(mean_squared_error(y, preds))`), lower is better",
            [("np.sqrt(mean_squared_error(y_true, y_pred))", False)],
        ),
        (
            "- Primary: `f1_score` with `average='weighted'`\n- Secondary: macro precision and recall",
            [
                ("f1_score(y_true, y_pred, average='weighted')", True),
                ("precision_score(y_true, y_pred, average='macro')", True),
                ("recall_score(y_true, y_pred, average='macro')", True),
            ],
        ),
        (
            "| Metric | Role |\n|---|---|\n| Accuracy | primary |\n| MCC | secondary |",
            [("accuracy_score(y_true, y_pred)", True), ("matthews_corrcoef(y_true, y_pred)", True)],
        ),
        ("- Primary: quadratic weighted kappa", [("cohen_kappa_score(y_true, y_pred, weights='quadratic')", True)]),
        ("- Primary: F2, `sklearn.metrics.fbeta_score(beta=2)`", [("fbeta_score(y_true, y_pred, beta=2)", True)]),
        (
            "- Primary: mean absolute error (MAE)\n- Direction: minimise",
            [("mean_absolute_error(y_true, y_pred)", False)],
        ),
        ("- Primary: `sklearn.metrics.log_loss(y_true, y_proba)`", [("log_loss(y_true, y_score)", False)]),
    ],
)
def test_metrics(text, expected):
    assert [
        (each.call.replace("sklearn.metrics.", ""), each.better == "higher")
        for each in compiled(metric=text).spec.metrics
    ] == expected


@pytest.mark.parametrize(
    ("text", "modest", "trivial"),
    [
        (
            "A random forest with 50 trees, seed 1. The trivial baseline predicts the majority class.",
            "RandomForestClassifier(n_estimators=50, random_state=1)",
            "DummyClassifier(strategy='most_frequent')",
        ),
        ("- Baseline: 5-nearest neighbours", "KNeighborsClassifier(n_neighbors=5)", None),
        (
            "- Baseline: logistic regression with balanced class weights",
            "LogisticRegression(class_weight='balanced')",
            None,
        ),
        ("```python\nmodel = SVC()\nmodel.fit(X_train, y_train)\n```", "SVC()", None),
        ("- Baseline: logistic regression, `LogisticRegression(C=2)`", "LogisticRegression(C=2)", None),
        (
            "- Model: `StandardScaler()` followed by `SVC(C=3)`",
            "sklearn.pipeline.make_pipeline(StandardScaler(), SVC(C=3))",
            None,
        ),
        ("- Modest: `KNeighborsClassifier` with `n_neighbors=3`", "KNeighborsClassifier(n_neighbors=3)", None),
        (
            "Modest baseline:\n```python\nfrom sklearn.svm import SVC\nmodel = SVC(\n    C=5,\n)\n```",
            "sklearn.svm.SVC(C=5)",
            None,
        ),
    ],
)
def test_baselines(text, modest, trivial):
    spec = compiled(baseline=text).spec
    assert (spec.baseline.call, spec.trivial and spec.trivial.call) == (modest, trivial)


@pytest.mark.parametrize(
    ("section", "line"),
    [
        ("data", "Drop rows whose `age` is below 18."),
        ("data", "Outliers are removed."),
        ("data", "- Split: temporal on `date`: the oldest 20% is the test set"),
        ("data", "- Split: 80/20; no customer appears in both train and test"),
        ("data", "The newest customers form the test set."),
        ("data", "- Features: `age` to `weight`"),
        *(
            ("metric", f"- Secondary: {words}")
            for words in (
                "square root of `mean_squared_error`",
                "specificity (recall of the negative class)",
                "mean per-class accuracy",
                "`f1_score`, macro",
                "Brier skill score",
                "negative log loss",
                "adjusted R²",
                "weighted MAE",
                "F1 of the minority class",
            )
        ),
        *(
            ("baseline", f"- Trivial: {words}")
            for words in ("multinomial naive Bayes", "XGBoost gradient boosting", "a shallow decision tree")
        ),
        ("schedule", "- Warm-up phase: 2027-02-01 to 2027-02-14"),
        ("schedule", "Feedback ends on 2027-04-30, at noon in Lagos."),
        ("task", "- Submission: code; `solution.py` with a function `predict(train, test)`"),
        ("data", "Use only the first half."),
        ("data", "- Split: 5-fold cross-validation"),
        ("data", "- Split: 70% train, 20% test"),
        ("data", "- Split: grouped"),
        ("data", "- Preprocessing: the target is log-transformed"),
        ("data", "- Missing values: rows with gaps are dropped"),
        ("data", "- Split: `train_test_split(test_size=size)`"),
        ("metric", "Errors on the rare class are weighted double."),
        ("metric", "Predictions are thresholded at 0.3."),
        ("metric", "- Primary: `__import__('os').system('true')`"),
        ("metric", "- Primary: MAE, `sklearn.metrics.r2_score(y_true, y_pred)`"),
        ("baseline", "C is tuned by grid search."),
        ("baseline", "- Modest baseline: a fine-tuned transformer"),
        ("schedule", "- Feedback phase: 01/02/2027 to 03/04/2027"),
        ("schedule", "- Feedback phase: 2027-03-01 to 2027-02-30"),
        ("schedule", "- Feedback phase: 2027-03-01 to 2027-02-01"),
        ("task", "- Task kind: multi-label classification"),
    ],
)
def test_what_could_change_the_competition_stops_the_build_and_is_quoted(section, line):
    body = f"{TABLE if section == 'data' else SECTIONS[section]}\n\n{line}"
    assert any(line.removeprefix("- ") in question.quote for question in plan(**{section: body}).questions)


def test_a_direction_against_the_metric_stops_the_build():
    assert "opposite" in plan(task="Regression.", metric="RMSE. Higher is better.").questions[0].question


def test_notes_and_harmless_prose_reach_the_pages():
    read = compiled(
        data=f"{TABLE}- Split: 80/20\n- Note: 3 outliers were removed before export.\n\nVolunteers gathered it."
    )
    assert [each.text for each in read.prose if each.for_pages and each.section == 2] == [
        "3 outliers were removed before export.",
        "Volunteers gathered it.",
    ]
    assert ["Volunteers" in each.message for each in read.findings if each.id == "plan-not-interpreted"] == [True]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Feedback from 1 March to 30 April 2027, final from May 1, 2027 to May 9, 2027.",
            ["03-01 00:00", "04-30 23:59", "05-01 00:00", "05-09 23:59"],
        ),
        (
            (
                "| Phase | Start | End |\n|---|---|---|\n| Development | 2027-02-01 | 2027-03-01 |\n| Final |"
                " 2027-03-01 | 2027-03-08 |"
            ),
            ["02-01 00:00", "02-28 23:59", "03-01 00:00", "03-08 23:59"],
        ),
        (
            "- Feedback: 2027-02-01 09:00 UTC to 2027-03-01 18:00 CET\n- Final: two weeks",
            ["02-01 09:00", "03-01 17:00", "03-01 17:00", "03-15 17:00"],
        ),
        (
            "- Feedback phase: 01/02/2027 to 28/02/2027\n- Final phase: 1–7 March 2027",
            ["02-01 00:00", "02-28 23:59", "03-01 00:00", "03-07 23:59"],
        ),
        (
            "The competition opens on 1 March 2027 and runs for six weeks, followed by a one-week final phase.",
            ["03-01 00:00", "04-11 23:59", "04-12 00:00", "04-18 23:59"],
        ),
        ("- Feedback: March 2027\n- Final: April 2027", ["03-01 00:00", "03-31 23:59", "04-01 00:00", "04-30 23:59"]),
        (
            "- Launch: 1 March 2027\n- Submission deadline: 30 April 2027",
            ["03-01 00:00", "04-30 23:59"],
        ),
        (
            "- Feedback: 2027-03-01 to 2027-04-30 17:00 Europe/Paris\n- Final: one week",
            ["02-28 23:00", "04-30 15:00", "04-30 15:00", "05-07 15:00"],
        ),
        ("One phase only, 1 Nov to 15 Jan 2028 at 5pm PST", ["11-01 08:00", "01-16 01:00"]),
        ("A single phase, from 2027-05-01 to 2027-06-01.", ["05-01 00:00", "06-01 23:59"]),
        ("", ["01-01 00:00", "03-01 23:59", "03-02 00:00", "03-15 23:59"]),
    ],
)
def test_schedules(text, expected):
    assert [
        f"{moment:%m-%d %H:%M}" for phase in compiled(schedule=text).spec.phases for moment in (phase.start, phase.end)
    ] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- Submission caps: 3 per day, 50 in the feedback phase, 1 in the final phase.", [(3, 50), (1, 1)]),
        ("Teams of up to 4 people. Each may submit three times a day, and 30 times in total.", [(3, 30), (3, 30)]),
        ("- Caps: feedback: 4/day, 40 total; final: 2 total", [(4, 40), (2, 2)]),
        ("Each team may submit twice a day.", [(2, 120), (2, 28)]),
        ("- Daily limit: 3\n- Total limit: 50", [(3, 50), (3, 50)]),
        ("- Caps: unlimited", [(0, 0), (0, 0)]),
        ("- Caps: 5 per day; teams of at most 4 in total", [(5, 300), (5, 70)]),
        (
            "Submissions must use Python 3.11. The top 3 submissions win. Submissions may use 2 CPU cores, must be under 50 MB and run within 5 minutes.",
            [(5, 100), (2, 2)],
        ),
        ("- Daily limit: 7\n- Final phase submissions: 3", [(7, 420), (3, 3)]),
    ],
)
def test_caps(text, expected):
    assert [(phase.per_day, phase.total) for phase in compiled(rules=text).spec.phases] == expected


def test_a_cap_that_cannot_be_enforced_is_a_question():
    assert "week" in plan(rules="- Submission caps: 3 per week").questions[0].question


def test_a_rule_that_the_platform_could_enforce_is_a_warning():
    (warning,) = compiled(rules="Entrants join by invitation.").findings
    assert (warning.id, warning.severity) == ("plan-not-enforced", "warning")


def test_settings_may_stand_anywhere():
    read = compiled(
        task="Regression. Participants upload their predictions.",
        rules="- Docker image: `me/mine:2`\n- Time limit: 5 minutes",
    )
    spec = read.spec
    assert (spec.task, spec.submission, spec.image, spec.time_limit) == ("regression", "results", "me/mine:2", 300)


@settings(max_examples=300)
@given(st.sampled_from(sorted((CASES / "plans").glob("*.md"))), st.randoms(use_true_random=False))
def test_a_mutated_plan_never_gives_a_traceback(path, random):
    words = re.split(r"(?<=[ \n])", path.read_text())
    noise = [
        "`",
        "(",
        "**",
        "\n",
        "|",
        "9" * 30,
        "0",
        "%",
        "-1",
        "1e999",
        "\n```\n",
        "\n## ",
        ":",
        "`a.b()` ",
        "2027-13-45 ",
        "0/100 ",
        "1.2.3 ",
        "`f(x for x in y)`",
    ]
    for _ in range(random.randint(1, 8)):
        words[random.randrange(len(words))] = random.choice([random.choice(words), random.choice(noise), ""])
    try:
        read = read_plan("".join(words), "plan.md")
    except InputError as error:
        assert "plan" in str(error)
    else:
        assert read.questions or (read.spec.metrics and read.spec.phases)
