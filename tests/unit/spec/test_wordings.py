"""A sentence that sets a decision is read whole, or it is a question."""

import re
from datetime import date

import pytest
from helpers import CASES
from hypothesis import given, settings
from hypothesis import strategies as st

from autocodabench.spec.reader.read import read_plan

BASE = (CASES / "wordings/base.md").read_text()
COLUMNS = (CASES / "data/penguins/penguins.csv").read_text().partition("\n")[0].replace('"', "").split(",")
PARTS = {
    "task": "Multi-class classification.",
    "split": "stratified, 25% test, seed 0.",
    "metric": "Accuracy.",
    "baseline": "`sklearn.tree.DecisionTreeClassifier(max_depth=2, random_state=0)`",
    "rules": "5 submissions per day.",
    "schedule": "Feedback phase: 2027-03-01 to 2027-04-30. Final phase: 2027-05-01 to 2027-05-07.",
}
ASKS = None


def read(text):
    return read_plan(text, "plan.md", date(2027, 1, 1), lambda data: COLUMNS)


def at(values, field):
    for key in field.split("."):
        values = values[int(key)] if key.isdigit() else values.get(key)
    return values


@pytest.mark.parametrize(
    ("part", "wording", "expected"),
    [
        ("split", "80/20, seed 1. Don't stratify.", {"split.kind": "random", "split.test": 0.2}),
        ("split", "80/20, stratified=False", {"split.kind": "random"}),
        ("split", "80/20, seed 1, stratification: none", {"split.kind": "random"}),
        ("split", "80/20; don't shuffle.", {"split.kind": "ordered"}),
        ("split", "20/80 test-train", {"split.test": 0.2}),
        ("split", "20/80", ASKS),
        ("split", "~250 train rows, ~90 test rows", {"split.test": 90, "split.train": None}),
        ("split", "Train on the light birds and test on the heavy ones.", ASKS),
        ("split", "75/25. No island is shared between train and test.", ASKS),
        ("metric", "accuracy (balanced)", {"metrics.0.key": "balanced_accuracy"}),
        ("metric", "F1, unweighted mean over classes", ASKS),
        ("metric", "We rank by the Gini coefficient. Accuracy is also reported.", ASKS),
        ("metric", "Accuracy. Cite Ch. 4. Expect about 0.99.", {"metrics.0.key": "accuracy"}),
        ("baseline", "A linear SVM.", ASKS),
        ("baseline", "logistic regression, L1", ASKS),
        ("baseline", f"{PARTS['baseline']}. Don't standardise the features.", {"preparation.standardise": False}),
        ("task", "Classification. The column `island` must be hidden from participants.", {"data.hidden": ["island"]}),
        ("task", "Classification, by code submission. Participants must not learn the island.", ASKS),
        ("task", "Multi-class classification. Participants don't submit code, only predictions.", ASKS),
        ("task", "Classification. Participants upload `submission.csv` with the columns `id,label`.", ASKS),
        ("task", "Classification. We collect predictions, not code.", {"submission": "results"}),
        ("task", "Classification. Entrants give us their answers.", ASKS),
        ("task", "Classification; each bird carries one or more tags.", ASKS),
        ("task", "Time-series forecasting.", ASKS),
        (
            "task",
            "Classification.\n\nProtocol: result submission, one probability for each test bird.",
            {"submission": "results", "output": "probabilities"},
        ),
        (
            "task",
            "Classification.\n\nProtocol: result submission, one bird type for each interval.",
            {"submission": "results"},
        ),
        ("task", "Classification.\n\nProtocol: result submission, one ranked list for each bird.", ASKS),
        (
            "task",
            "Classification.\n\nOutput: a probability; `Gentoo` is the positive class.",
            {"data.positive": "Gentoo"},
        ),
        ("task", "Classification.\n\nOutput: the probability of `Gentoo`.", {"data.positive": "Gentoo"}),
        ("metric", "Accuracy (secondary), macro F1 (primary).", {"metrics.0.key": "f1"}),
        ("metric", "Accuracy (hardest class).", ASKS),
        ("split", "25% test (most recent birds).", ASKS),
        ("split", "25% test; birds from one nest stay together.", ASKS),
        ("split", "25% test. Class proportions are preserved.", {"split.kind": "stratified"}),
        ("split", "25% test. Class proportions are not preserved.", ASKS),
        ("split", "feedback 0.2, final 0.3, the rest for training", {"split.final": 0.3}),
        ("split", "random; 90 penguins for testing", {"split.test": 90}),
        ("split", "random; 2 islands for testing", ASKS),
        ("split", "random, 25% test.\n\nSplit unit: per-penguin.", {"split.kind": "random"}),
        ("split", "random, 25% test.\n\nSplit unit: per-island.", ASKS),
        ("split", "by `island`: an island is never divided. 25% test.", {"data.group": "island"}),
        ("split", "25% test. Participants do not get `sex` or `year`.", {"data.hidden": ["sex", "year"]}),
        ("split", "25% test.\n\nId column: `sex`, `year`", {"data.hidden": ["sex", "year"]}),
        ("split", "sort by `year`, train on the first 80% and test on the remaining 20%.", {"data.time": "year"}),
        ("split", "temporal by `year`, 25% test; the oldest rows train, the newest test.", {"data.time": "year"}),
        ("split", "temporal by `year`, 25% test; the newest rows train, the oldest test.", ASKS),
        ("split", "grouped by `island`, 25% test; penguins of one island stay together.", {"data.group": "island"}),
        ("split", "grouped by `island`, 25% test; penguins of one sex stay together.", ASKS),
        ("split", "25% test.\n\nHidden: `sex`, and the field note `year`.", {"data.hidden": ["sex", "year"]}),
        ("split", "25% test.\n\nHidden: `sex` is only known afterwards.", {"data.hidden": ["sex"]}),
        ("split", "25% test.\n\nHidden: `sex`, which follows from `year`.", ASKS),
        ("split", "25% test.\n\nHidden: `sex`, in the final phase.", ASKS),
        ("metric", "Plain accuracy; higher wins.", {"metrics.0.key": "accuracy"}),
        ("metric", "Accuracy in winter.", ASKS),
        ("split", "a standard 80/20 split. The test set is hidden.", {"split.test": 0.2}),
        ("baseline", "linear regression (quadratic features)", ASKS),
        ("task", "Classification. Each row describes one bird. It suits first-year biology.", {"submission": "code"}),
        ("task", "Classification.\n\nInput: `bill_length_mm`, `bill_depth_mm`", ASKS),
        ("rules", "Participants submit predictions, not code.", ASKS),
        ("rules", "Winners are decided by macro F1.", ASKS),
        ("rules", "50 submissions over the whole competition.", ASKS),
        ("schedule", "Feedback phase: 2027-03-01 to 2027-04-30. Final phase: 24 hours.", ASKS),
        ("schedule", "Feedback phase: 2027-03-01 to 2027-04-30. Phases close at 5 pm.", ASKS),
        ("schedule", "Feedback phase: 2027-03-01 to 2027-04-30. Final phase: none.", {"phases.0.name": "Main"}),
        ("rules", "Registration: the organisers approve each participant.", {"registration": "approval"}),
        ("split", "25% test. `sex` must never be shown to participants.", {"data.hidden": ["sex"]}),
        ("rules", "One submission every two days.", ASKS),
        ("rules", "Teams are frozen on 2027-04-01.", ASKS),
        (
            "rules",
            "Registration needs our approval. The final leaderboard stays hidden until the end.",
            {"registration": "approval", "phases.1.hide_scores": True, "phases.0.hide_scores": None},
        ),
        (
            "schedule",
            "Development phase: 1 March 2027 to 30 April 2027. Evaluation phase: 1 May 2027 to 7 May 2027.",
            {"phases.0.end": "2027-04-30T23:59:59Z", "phases.1.end": "2027-05-07T23:59:59Z"},
        ),
        (
            "schedule",
            "Feedback phase: 2027-03-01 to 2027-04-30. Final phase: 2027-05-10 to 2027-05-17."
            " All deadlines are Anywhere on Earth.",
            {"phases.1.end": "2027-05-18T11:59:59Z"},
        ),
        ("rules", "`spec: phases.1.time_limit = 30`", {"phases.1.time_limit": 30}),
    ],
)
def test_a_wording_is_read_rightly_or_asked_about(part, wording, expected):
    reading = read(BASE.replace(PARTS[part], wording))
    if expected is ASKS:
        assert any(question.quote and question.quote.split(": ")[-1] in wording for question in reading.questions)
    else:
        values = reading.spec.as_json()
        assert {field: at(values, field) for field in expected} == expected


@pytest.mark.parametrize(
    ("name", "selection"),
    [("`penguins.csv`", "(2009 season)"), ("`penguins.csv`", "(complete cases)"), ("`species`", "(Adelie vs rest)")],
)
def test_words_beside_the_data_may_select_from_it(name, selection):
    assert selection in read(BASE.replace(name, f"{name} {selection}")).questions[0].quote


def test_a_description_that_counts_the_rows_is_checked_by_that_count():
    reading = read(BASE.replace("`penguins.csv`", "`penguins.csv` (120 adult birds of one colony)"))
    assert not reading.questions and ("rows", 120) in [claim[:2] for claim in reading.claims]


def test_labelled_lines_need_no_headings():
    text = "\n".join(
        [
            "Task: multi-class classification",
            "Source: `penguins.csv`",
            "Target: `species`",
            f"Split: {PARTS['split']}",
            "Metric: accuracy",
            f"Baseline: {PARTS['baseline']}",
            "Submission caps: 5 per day",
            "Feedback phase: 2027-03-01 to 2027-04-30",
            "Final phase: 2027-05-01 to 2027-05-07",
        ]
    )
    assert read(f"# Penguins\n\n{text}").spec == read(BASE).spec


DECISIONS = [*PARTS.values(), "`penguins.csv`", "`species`"]
NEGATIONS = ["not", "never", "don't", "no", "without", "except", "neither"]
QUALIFIERS = ["only", "weighted", "per-island", "inverse", "unless", "twice", "ordinal", "half", "maybe", "or"]
TAILS = ["but only for the adults", "except on weekends", "unless we say otherwise", "if there is enough data"]
UNKNOWN = st.text("bcdfgklmnpqrvwz", min_size=4, max_size=8).map(lambda letters: f"{letters}ed")


@settings(max_examples=400)
@given(st.sampled_from(DECISIONS), st.sampled_from(NEGATIONS + QUALIFIERS + TAILS) | UNKNOWN, st.data())
def test_no_added_word_is_dropped(sentence, addition, data):
    words = re.findall(r"`[^`]*`|\S+", sentence.rstrip("."))
    form = data.draw(st.sampled_from(["{}", "({})", ", {}", "; {}"]))
    place = data.draw(st.integers(0 if form == "{}" else 1, len(words)))
    changed = " ".join([*words[:place], form.format(addition), *words[place:]]).replace(" ,", ",").replace(" ;", ";")
    reading = read(BASE.replace(sentence, f"{changed}."))
    assert reading.questions or reading.spec != read(BASE).spec, changed
