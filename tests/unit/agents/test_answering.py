"""A scripted model answers a plan's questions, and code holds it to the plan."""

import itertools
import threading
from pathlib import Path

import pytest
from scripted import call, scripted, value, verdict

from autocodabench.agents.answering import answer_questions
from autocodabench.agents.answering.asking import MAX_TURNS
from autocodabench.agents.conversation import Assistant
from autocodabench.agents.provider import Provider
from autocodabench.agents.spending import LimitReached
from autocodabench.core.results import Question, Quote
from autocodabench.spec.reader.read import read_plan
from autocodabench.spec.reading import Origin, Prose, Reading

COLUMNS = ["depth", "owner", "cost", "dry"]
PLAN = """# Wells

Classification of `dry` in wells.csv by accuracy, 5 a day.
Please **never** stratify. The owner must stay with us.
Teams have at most four people. A quarter is
kept back for the test.
We are grateful to the drillers.
"""
SENTENCES = [
    (3, "Classification of `dry` in wells.csv by accuracy, 5 a day."),
    (4, "Please never stratify."),
    (4, "The owner must stay with us."),
    (5, "Teams have at most four people."),
    (5, "A quarter is kept back for the test."),
    (7, "We are grateful to the drillers."),
]
VALUES = [
    value("split.kind", "random", 4, "never stratify"),
    value("data.hidden", ["owner"], 4, "owner must stay"),
    value("split.test", 0.25, 5, "A quarter is kept back"),
]
VERDICTS = [verdict("not_enforced", 5, "at most four people"), verdict("harmless", 7, "grateful")]


def reading(*tentative):
    """As the rules might leave it. It is made by hand, so that better rules do not change these tests."""
    values = {
        "title": "Wells",
        "task": "classification",
        "data": {"source": "wells.csv", "target": "dry"},
        "metrics": [{"name": "accuracy"}],
        "split": {"kind": "stratified", "seed": 9},
        "phases": [{"per_day": 5}, {"per_day": 5}],
    }
    read = ["task", "data.source", "data.target", "metrics.0.name", "phases.0.per_day", "phases.1.per_day"]
    asked = [Question(line=4, quote=text, field="split", question="?", suggestion="") for _, text in SENTENCES[1:3]]
    return Reading(
        Origin("wells.md", dict.fromkeys(read, 3) | {"split.kind": 4, "split.seed": 4}),
        PLAN,
        values,
        tentative=frozenset({"split.kind", "split.seed", *tentative}),
        asked=tuple(asked),
        unread=tuple(Quote(line=line, quote=text) for line, text in SENTENCES[3:]),
        prose=tuple(Prose(8, line, "", text, for_pages=line > 4) for line, text in SENTENCES),
    )


def answer(*more, values=VALUES, verdicts=VERDICTS):
    more_values = [each for each in more if "value" in each]
    more_verdicts = [each for each in more if "kind" in each]
    return [call("answer", values=[*values, *more_values], verdicts=[*verdicts, *more_verdicts])]


@pytest.fixture
def ask(monkeypatch):
    def ask(turns, given=None, model="openai:gpt-4o", columns=COLUMNS, **options):
        with scripted(monkeypatch, turns) as heard:
            provider = Provider(model, Path("usage.json"), threading.Event())
            assistant = Assistant(provider, Path("transcripts"), lambda name, work: work())
            return answer_questions(assistant, given or reading(), columns, **options), heard

    return ask


@pytest.mark.parametrize("model", ["openai:gpt-4o", "anthropic:claude-sonnet-4-5"])
def test_cited_values_complete_the_spec(ask, model):
    (answered, beyond), heard = ask([answer()], model=model)
    spec = answered.spec
    assert (spec.split.kind, spec.split.test, spec.data.hidden, beyond) == ("random", 0.25, ("owner",), [])
    assert spec.split.seed == 42, "A tentative value does not survive."
    assert [answered.origin.lines.get(each) for each in ("split.test", "task", "split.seed")] == [5, 3, None]
    assert [each.text for each in answered.prose if each.for_pages] == [SENTENCES[3][1], SENTENCES[5][1]]
    assert "A model read line 5 as split.test = 0.25." in answered.defaults
    assert [(each.id, each.line) for each in answered.warnings] == [("plan-not-enforced", 5)]
    assert len(heard) == 1
    assert "7| We are grateful" in heard[0] and "cost" in heard[0] and "hide_scores" in heard[0]


@pytest.mark.parametrize(
    ("wrong", "told"),
    [
        (answer(value("split.seed", 1, 99, "seed")), "no line 99"),
        (answer(value("split.seed", 1, 0, "seed")), "no line 0"),
        (answer(value("split.seed", 1, 2, "")), "Line 2 is blank"),
        (answer(value("split.seed", 1, 3, "seed 1")), "does not hold the words"),
        (answer(value("split.seed", 1, 3, "")), "does not hold the words"),
        (answer(value("split.seed", 1, 3, "never stratify")), "does not hold the words"),
        (answer(value("split.seed", 1, 4, "stratify. The owner")), "more than one sentence"),
        (answer(value("data.target", "cost", 3, "dry")), "contradicts the rules"),
        (answer(value("metrics", [{"name": "MCC"}], 3, "accuracy")), "contradicts the rules"),
        (answer(value("data", "wells.csv", 3, "wells.csv")), "contradicts the rules"),
        (answer(value("phases.1.per_day", 50, 3, "a day")), "contradicts the rules"),
        (answer(value("split.test", 0.3, 5, "A quarter")), "given twice"),
        (answer(value("data.id", "well_id", 3, "wells")), "has no column 'well_id'"),
        (answer(value("image", "someone/image:1", 3, "wells")), "does not name someone/image:1"),
        (answer(value("split.sead", 1, 3, "wells")), "not a key of the spec"),
        (answer(value("split.0.seed", 1, 3, "wells")), "Refused"),
        (answer(value("registration", "closed", 3, "wells")), "registration cannot be"),
        (answer(value("data.group", "owner", 4, "owner")), "data.group is given, but the split is random"),
        (answer(value("phases.2.total", 1, 3, "a day")), "Give phase_count"),
        (answer(values=[VALUES[0], VALUES[2]]), "The owner must stay with us."),
        (answer(verdicts=VERDICTS[:1]), "has neither a value nor a verdict"),
        (answer(verdict("harmless", None, "")), "no line None"),
        ("All is clear.", "Only a call of `answer` counts"),
    ],
)
def test_a_faulty_answer_goes_back_and_leaves_no_trace(ask, wrong, told):
    (answered, _), heard = ask([wrong, answer()])
    assert len(heard) == 2 and heard[1].count(told) > heard[0].count(told)
    assert (answered.spec.data.target, answered.spec.split.seed, answered.spec.data.id) == ("dry", 42, None)


@pytest.mark.parametrize(
    ("source", "told"),
    [
        ("other.csv", "does not name other.csv"),
        ("ells.csv", "does not name ells.csv"),
        ("sklearn.datasets.load_iris()", "does not name load_iris"),
        ("make_classification()", "does not name make_classification"),
        ("../wells.csv", "outside the data folder"),
        ("..\\wells.csv", "outside the data folder"),
        ("/wells.csv", "outside the data folder"),
        ("C:wells.csv", "outside the data folder"),
    ],
)
def test_the_source_must_be_the_plans_own(ask, source, told):
    opened = []
    turns = [answer(value("data.source", each, 3, "wells.csv")) for each in (source, "wells.csv")]
    (answered, _), heard = ask(turns, reading("data.source"), columns_of=lambda data: opened.append(data) or COLUMNS)
    assert told in heard[1] and answered.spec.data.source == "wells.csv"
    assert [each.source for each in opened] == ["wells.csv"]


def test_without_a_header_a_column_must_be_named_in_the_plan(ask):
    (answered, _), heard = ask([answer(value("data.id", "depth", 3, "wells")), answer()], columns=[])
    assert "the plan names no column 'depth'" in heard[1] and answered.spec.data.hidden == ("owner",)


@pytest.mark.parametrize("count", [1, 3])
def test_a_cap_for_all_phases_follows_their_number(ask, count):
    (answered, _), _ = ask([answer(value("phase_count", count, 3, "a day"))])
    assert [each["per_day"] for each in answered.values["phases"]] == [5] * count


def test_an_ambiguous_sentence_stays_a_question_even_beside_what_no_spec_can_say(ask):
    doubts = [verdict("ambiguous", 5, "A quarter", field="split.test"), verdict("beyond_spec", 7, "drillers")]
    (answered, beyond), _ = ask([answer(*doubts, values=VALUES[:2])])
    assert [(each.line, each.field) for each in answered.questions] == [(5, "split.test")] and beyond == []


def test_what_no_spec_can_say_is_left_to_the_author_and_needs_no_metric(ask):
    (answered, beyond), _ = ask([answer(verdict("beyond_spec", 3, "accuracy"))], reading("metrics.0.name"))
    assert beyond == ["Line 3: It is so."] and answered.draft.split.test == 0.25 and not answered.draft.metrics


@pytest.mark.parametrize("turn", ["I cannot.", answer(values=[]), [call("answer", values="none")]])
def test_a_model_that_gives_up_leaves_the_questions_open(ask, turn):
    (answered, beyond), heard = ask(itertools.repeat(turn))
    assert (answered.questions, answered.values, beyond) == (reading().questions, reading().values, [])
    assert len(heard) == MAX_TURNS


def test_a_limit_stops_the_reading_and_resuming_does_not_pay_again(ask, monkeypatch):
    monkeypatch.setenv("AUTOCODABENCH_MAX_REQUESTS", "1")
    with pytest.raises(LimitReached):
        ask([answer(values=[])])
    monkeypatch.delenv("AUTOCODABENCH_MAX_REQUESTS")
    (answered, _), heard = ask([answer()])
    assert len(heard) == 1 and not answered.questions


def test_a_real_reading_may_be_cited_as_the_rules_quote_it(ask):
    plan = (
        "# Flowers\n## Task\nClassification.\n## Data\n`load_iris()`\n## Metric\nAccuracy.\n## Schedule\n"
        "| Phase | Kicks off |\n|---|---|\n| Feedback | the morning after 2031-05-09 |\n"
    )
    given = read_plan(plan, "flowers.md")
    (question,) = given.questions
    start = value("phases.0.start", "2031-05-10", question.line, question.quote)
    count = value("phase_count", 1, 11, "Feedback")
    turns = [answer(*each, values=[], verdicts=[]) for each in ([start], [start, count])]
    (answered, _), heard = ask(turns, given)
    assert "Only some of the 2 phases" in heard[1]
    assert [str(each.start) for each in answered.spec.phases] == ["2031-05-10 00:00:00+00:00"]


OWN_PLAN = """# Wells
## Task
Classification.
## Data
Learn from old.csv and be judged with new.csv, or whatever tidy.py makes in raw. We want `dry`.
## Metric
Our scoring.py has loss, which opens rates.txt.
## Baseline
Start from mine.py if you like.
## Rules
Participants may read their logs. They must never download their predictions.
"""
OWN_VALUES = {
    "data.train": "old.csv",
    "data.test": "new.csv",
    "data.target": "dry",
    "data.text": ["owner"],
    "metrics.0.file": "scoring.py",
    "metrics.0.function": "loss",
    "metrics.0.needs": ["rates.txt"],
    "metrics.0.per": "region",
    "metrics.0.better": "lower",
    "baseline.file": "mine.py",
}


def own_answer(given, *more, changes=None):
    """Every sentence is accounted for, so that only the values can be at fault."""
    values = [value(field, each, 5, "Learn from") for field, each in (OWN_VALUES | (changes or {})).items()]
    verdicts = [verdict("harmless", each.line, each.text) for each in given.prose]
    return answer(*more, values=values, verdicts=verdicts)


def ask_about_own(ask, *more, changes=None, plan=OWN_PLAN):
    given, opened = read_plan(plan, "wells.md"), []

    def columns_of(data):
        opened.append(data.file)
        return [*COLUMNS, "region"] if data.file == "new.csv" else COLUMNS

    (answered, _), heard = ask(
        [own_answer(given, *more, changes=changes), own_answer(given)], given, columns_of=columns_of
    )
    return answered, heard, set(opened)


def test_an_answer_may_set_an_own_split_and_own_code(ask):
    answered, heard, _ = ask_about_own(ask)
    spec = answered.spec
    assert len(heard) == 1 and spec.data.tables == {"train": "old.csv", "test": "new.csv"}
    assert (spec.metrics[0].function, spec.metrics[0].per, spec.baseline.file) == ("loss", "region", "mine.py")


@pytest.mark.parametrize(
    ("field", "wrong", "told"),
    [
        *((f"data.{key}", "other.csv", "does not name other.csv") for key in ("train", "test", "feedback", "final")),
        ("data.test", "../new.csv", "outside the data folder"),
        ("data.prepare", "other.py", "does not name other.py"),
        ("data.prepare", "/tidy.py", "outside the data folder"),
        ("data.root", "elsewhere", "does not name elsewhere"),
        ("data.root", "~/raw", "outside the data folder"),
        ("metrics.0.file", "../scoring.py", "outside the data folder"),
        ("metrics.0.function", "gain", "does not name gain"),
        ("metrics.0.needs", ["rates.txt", "labels.txt"], "does not name labels.txt"),
        ("baseline.file", "other.py", "does not name other.py"),
        ("baseline.needs", ["../rates.txt"], "outside the data folder"),
        ("trivial", {"file": "other.py"}, "does not name other.py"),
        ("data.text", ["story"], "has no column 'story'"),
        ("data.files", ["photo"], "has no column 'photo'"),
        ("metrics.0.per", "county", "has no column 'county'"),
    ],
)
def test_no_file_or_column_may_be_invented(ask, field, wrong, told):
    answered, heard, opened = ask_about_own(ask, changes={field: wrong})
    assert told in heard[1] and not answered.questions
    assert opened == {"old.csv", "new.csv"}


@pytest.mark.parametrize(
    ("key", "off", "quote", "is_allowed"),
    [
        ("hide_logs", False, "may read their logs", True),
        ("hide_predictions", False, "may read their logs", False),
        ("hide_predictions", False, "download their predictions", False),
        ("hide_predictions", "no", "download their predictions", False),
    ],
)
def test_only_the_plans_words_can_unseal_a_phase(ask, key, off, quote, is_allowed):
    unsealing = [value("phases.0", {key: off}, 11, quote), value("phase_count", 2, 11, quote)]
    answered, heard, _ = ask_about_own(ask, *unsealing)
    assert getattr(answered.spec.phases[0], key) is not is_allowed
    assert ("does not say that participants get this" in heard[-1]) is not is_allowed


@pytest.mark.parametrize(
    ("task", "baseline", "told"),
    [
        ("Classification, and a multi-label one.", "A simple model.", "says 'multi-label'"),
        ("Classification, in short.", "Something simple with TF-IDF.", "says 'TF-IDF'"),
    ],
)
def test_tags_and_sentences_may_not_be_flattened(ask, task, baseline, told):
    plan = f"# W\n## Task\n{task}\n## Data\n`wells.csv`, target `dry`.\n## Metric\nF1.\n## Baseline\n{baseline}\n"
    given = read_plan(plan, "wells.md")
    flat = [value("task", "classification", 3, "Classification"), value("baseline.call", "SVC()", 9, "simple")]
    (answered, _), heard = ask(itertools.repeat(answer(values=flat, verdicts=[])), given)
    assert told in heard[1] and answered.questions
