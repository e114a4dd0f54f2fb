"""Plans reach each kind of task by their usual words. What they negate or qualify is a question."""

import re
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autocodabench.spec.reader.read import read_plan
from autocodabench.spec.spec_file import as_yaml, read_spec

TODAY = date(2027, 1, 1)
WORDS = "sklearn.feature_extraction.text"
# name -> the table's header, the first four sections of a plan, and the spec that it means
CASES = {
    "letters": (
        "id body label",
        {
            "task": "Text classification: sort each letter into `praise`, `blame` or `other`."
            " Participants upload their predictions.",
            "data": "`letters.jsonl`, one JSON object per line with `id`, `body` and `label`."
            " Stratified 60/20/20 split into train, dev and test, seed 3.",
            "metric": "Macro-averaged F1.",
            "baseline": "TF-IDF (word unigrams and bigrams) followed by `LogisticRegression(C=2)`.",
        },
        {
            "task": "classification",
            "submission": "results",
            "data": {"source": "letters.jsonl", "id": "id", "target": "label", "text": ["body"]},
            "split": {"kind": "stratified", "feedback": 0.2, "final": 0.2, "seed": 3},
            "metrics": [{"name": "macro F1"}],
            "baseline": {
                "call": f"sklearn.pipeline.make_pipeline({WORDS}.TfidfVectorizer(ngram_range=(1, 2)),"
                " LogisticRegression(C=2))"
            },
        },
    ),
    "leaves": (
        "image label",
        {
            "task": "Image classification. Participants submit code.",
            "data": "`train/` and `test/`, each with one folder per class.",
            "metric": "Balanced accuracy.",
            "baseline": "1-nearest neighbour.",
        },
        {
            "task": "classification",
            "data": {"train": "train", "test": "test"},
            "metrics": [{"name": "balanced accuracy"}],
            "baseline": {"call": "KNeighborsClassifier(n_neighbors=1)"},
        },
    ),
    "films": (
        "length year themes",
        {
            "task": "Multi-label classification: predict the tags of each film. Participants upload their predictions.",
            "data": "`train.csv` and `test.csv`. The target is `themes`, with tags separated by `|`.",
            "metric": "Micro F1.",
            "baseline": "A random forest with 30 trees, seed 1.",
        },
        {
            "task": "multilabel",
            "submission": "results",
            "data": {"train": "train.csv", "test": "test.csv", "target": "themes", "separator": "|"},
            "metrics": [{"name": "micro F1"}],
            "baseline": {"call": "RandomForestClassifier(n_estimators=30, random_state=1)"},
        },
    ),
    "shops": (
        "qid price stars grade",
        {
            "task": "Learning to rank: order the shops for each query.",
            "data": "`train.csv`, `dev.csv` and `test.csv`. The query column is `qid`. `grade` is the relevance.",
            "metric": "NDCG@5, averaged over queries. We also report MRR.",
            "baseline": "Ridge regression.",
        },
        {
            "task": "ranking",
            "data": {
                "train": "train.csv",
                "feedback": "dev.csv",
                "final": "test.csv",
                "target": "grade",
                "group": "qid",
            },
            "metrics": [{"name": "NDCG@5"}, {"name": "MRR"}],
            "baseline": {"call": "Ridge()"},
        },
    ),
    "rivers": (
        "gauge month flow",
        {
            "task": "Time-series forecasting of monthly flow.",
            "data": "Train on `old.csv`, test on `new.csv`. The target is `flow`. The time column is `month`."
            " `gauge` identifies the series. The season is 12 months.",
            "metric": "MASE.",
            "baseline": "Seasonal naive.",
        },
        {
            "task": "forecasting",
            "data": {
                "train": "old.csv",
                "test": "new.csv",
                "target": "flow",
                "time": "month",
                "group": "gauge",
                "season": 12,
            },
            "metrics": [{"name": "MASE"}],
            "baseline": {"name": "seasonal naive"},
        },
    ),
    "claims": (
        "age sum office fraud",
        {
            "task": "Binary classification, by code submission.",
            "data": "- Training set: `a.csv`\n- Test set: `b.csv`\n- Target: `fraud`\n- Hidden: `sum`, `office`",
            "metric": "`loss` in `scoring.py`, computed per `office` and averaged; lower is better.",
            "baseline": "The class `Model` in `model.py`.",
        },
        {
            "task": "classification",
            "data": {"train": "a.csv", "test": "b.csv", "target": "fraud", "hidden": ["sum", "office"]},
            "metrics": [{"file": "scoring.py", "function": "loss", "better": "lower", "per": "office"}],
            "baseline": {"file": "model.py"},
        },
    ),
    "places": (
        "words marks",
        {
            "task": "Named entity recognition (NER).",
            "data": "`train.jsonl` and `test.jsonl`. `marks` holds the BIO tags, one tag per token.",
            "metric": "Span F1 (exact spans, micro).",
            "baseline": "- Baseline: `model.py`\n- Trivial baseline: the majority tag",
        },
        {
            "task": "tagging",
            "data": {"train": "train.jsonl", "test": "test.jsonl", "target": "marks"},
            "metrics": [{"name": "span F1"}],
            "baseline": {"file": "model.py"},
            "trivial": {"name": "majority tag"},
        },
    ),
    "roofs": (
        "tile outline",
        {
            "task": "Semantic segmentation.",
            "data": "`train.csv` and `test.csv`. `tile` holds the paths of the images, and `outline` is the mask.",
            "metric": "Mean Dice, per image.",
            "baseline": "Our own `model.py`.",
        },
        {
            "task": "segmentation",
            "data": {"train": "train.csv", "test": "test.csv", "target": "outline", "files": ["tile"]},
            "metrics": [{"name": "Dice"}],
            "baseline": {"file": "model.py"},
        },
    ),
    "walls": (
        "width heat cool",
        {
            "task": "Multi-target regression.",
            "data": "- Source: `walls.csv`\n- Targets: `heat`, `cool`\n- Split: 80/20",
            "metric": "RMSE.",
            "baseline": "Ridge.",
        },
        {
            "task": "regression",
            "data": {"source": "walls.csv", "target": ["heat", "cool"]},
            "split": {"test": 0.2},
            "metrics": [{"name": "RMSE"}],
            "baseline": {"call": "Ridge()"},
        },
    ),
}
ASKS = None


def read(name, *, title="Demo", header=None, **changes):
    usual_header, sections, _ = CASES[name]
    text = "".join(f"## {section.title()}\n{body}\n\n" for section, body in (sections | changes).items())
    return read_plan(f"# {title}\n\n{text}", "plan.md", TODAY, lambda data: (header or usual_header).split())


def reworded(name, old, new):
    ((section, body),) = [each for each in CASES[name][1].items() if old in each[1]]
    return read(name, **{section: body.replace(old, new, 1)})


def at(values, field):
    for key in field.split("."):
        values = values[int(key)] if key.isdigit() else values.get(key)
    return values


@pytest.mark.parametrize("name", CASES)
def test_a_plan_means_its_spec(name):
    reading = read(name)
    assert (reading.questions, reading.warnings) == ([], ())
    meant = read_spec(as_yaml({"spec": 1, "title": "Demo"} | CASES[name][2]), "spec.yaml").spec
    assert reading.spec.model_dump(exclude={"phases"}) == meant.model_dump(exclude={"phases"})


def pipeline(vectoriser, estimator="LogisticRegression(C=2)"):
    return {"baseline.call": f"sklearn.pipeline.make_pipeline({WORDS}.{vectoriser}, {estimator})"}


TF_IDF = "TF-IDF (word unigrams and bigrams)"
TWO_FILES = "`train.csv` and `test.csv`"
LETTERS_BASELINE = CASES["letters"][1]["baseline"]
RIVERS_FILES = "Train on `old.csv`, test on `new.csv`."
UPLOAD = "Participants upload their predictions."
WRITTEN_OUT = "make_pipeline(TfidfVectorizer(min_df=2), SVC())"


@pytest.mark.parametrize(
    ("name", "old", "new", "expected"),
    [
        # Words that only say again what the kind means
        (
            "rivers",
            "of monthly flow.",
            "of monthly flow. Participants upload their forecasts.",
            {"submission": "results"},
        ),
        ("shops", "for each query", "for each query, most relevant first", {"task": "ranking"}),
        ("shops", "for each query", "for each query, least relevant first", ASKS),
        ("leaves", "1-nearest neighbour", "`SVC()` on the flattened pixels", {"baseline.call": "SVC()"}),
        ("leaves", "1-nearest neighbour", "`SVC()` on the scaled pixels", ASKS),
        ("roofs", "per image", "per image and then the mean", {"metrics.0.name": "Dice"}),
        ("roofs", "per image", "per image and then the median", ASKS),
        ("walls", "RMSE", "RMSE, averaged over the two targets", {"metrics.0.key": "rmse"}),
        ("walls", "RMSE", "RMSE, summed over the two targets", ASKS),
        ("letters", "sort each letter into", "decide whether the body is", {"data.text": ["body"]}),
        # Kinds
        ("films", "Multi-label classification:", "Task kind: multilabel. Goal:", {"task": "multilabel"}),
        ("films", "Multi-label", "Not multi-label", ASKS),
        ("films", "Multi-label", "Hierarchical multi-label", ASKS),
        ("films", "Multi-label", "Multi-label or multi-class", ASKS),
        ("films", "Multi-label classification", "Classification", ASKS),
        ("films", "Multi-label classification", "Tagging", ASKS),
        ("films", UPLOAD, "\n\nOutput: one or more tags", {"task": "multilabel", "output": None}),
        ("films", UPLOAD, "\n\nOutput: a ranked list of tags", ASKS),
        ("shops", "Learning to rank:", "Task kind: ranking,", ASKS),
        ("shops", "Learning to rank: order the shops for each query.", "Ranking.", {"task": "ranking"}),
        ("shops", "Learning to rank", "Pairwise learning to rank", ASKS),
        ("rivers", "Time-series forecasting", "Probabilistic forecasting", ASKS),
        ("rivers", "Time-series forecasting", "Time-series classification", ASKS),
        ("rivers", "Time-series forecasting", "Classification: forecasting", ASKS),
        ("rivers", "monthly flow", "monthly flow quantiles", ASKS),
        ("places", "Named entity recognition (NER)", "Sequence labelling", {"task": "tagging"}),
        ("places", "Named entity", "Nested named entity", ASKS),
        ("roofs", "Semantic", "Instance", ASKS),
        ("roofs", "Semantic", "Customer", ASKS),
        ("walls", "`heat`, `cool`", "`heat`", ASKS),
        ("walls", "`heat`, `cool`", "`heat` or `cool`", ASKS),
        ("walls", "- Targets: `heat`, `cool`", "\nPredict `heat` and `cool`.\n", {"data.target": ["heat", "cool"]}),
        # The organiser's own split
        ("films", TWO_FILES, "Source: test.csv, train.csv", {"data.train": "train.csv", "data.test": "test.csv"}),
        ("films", TWO_FILES, "`b.csv` is the test set, `a.csv` the training set", {"data.train": "a.csv"}),
        ("films", TWO_FILES, "`train.csv` and `val.csv`, used as they are", {"data.test": "val.csv"}),
        ("films", TWO_FILES, "Our own train/test split: `train.csv` and `test.csv`", {"data.test": "test.csv"}),
        ("films", TWO_FILES, "`a.csv` and `b.csv`", ASKS),
        ("films", TWO_FILES, "`train.csv` and `labels.csv`", ASKS),
        ("films", TWO_FILES, "`train.csv`, `test.csv` and `extra.csv`", ASKS),
        ("films", TWO_FILES, "`train.csv`, `train_2.csv` and `test.csv`", ASKS),
        ("films", TWO_FILES, "`train.csv` and `test_labels.csv`", ASKS),
        ("films", TWO_FILES, "`train.csv`, not `test.csv`", ASKS),
        ("films", TWO_FILES, "`train.csv` or `test.csv`", ASKS),
        ("films", TWO_FILES, f"{TWO_FILES}, merged", ASKS),
        ("films", TWO_FILES, f"{TWO_FILES}, split 80/20", ASKS),
        ("films", TWO_FILES, f"{TWO_FILES}. Hold out 20% for testing", ASKS),
        ("films", TWO_FILES, "`train.csv`, split 80/20", {"data.source": "train.csv", "data.train": None}),
        (
            "shops",
            "`train.csv`, `dev.csv` and `test.csv`",
            "`a.csv` for training, `b.csv` for the final phase and `c.csv` for the feedback phase",
            {"data.feedback": "c.csv", "data.final": "b.csv"},
        ),
        ("leaves", "`train/` and `test/`, each with", "`photos/`, with", {"data.source": "photos"}),
        ("leaves", "`train/` and `test/`, each with", "The images are in `photos`,", {"data.source": "photos"}),
        ("leaves", "one folder per class", "one folder per patient", ASKS),
        ("leaves", "each with", "without", ASKS),
        ("films", TWO_FILES, f"`make.py` writes {TWO_FILES}", {"data.prepare": "make.py", "data.test": "test.csv"}),
        ("films", TWO_FILES, "Prepare script: `make.py`", {"data.prepare": "make.py", "data.train": "train"}),
        ("films", TWO_FILES, f"{TWO_FILES} were prepared by `make.py`", ASKS),
        ("films", TWO_FILES, "`raw.csv`. Prepare script: `make.py`", ASKS),
        # Columns
        ("letters", "`id`, `body` and `label`", "`body` and `label`", ASKS),
        ("letters", "seed 3.", "seed 3.\n\nText column: `body`", {"data.text": ["body"], "data.categorical": None}),
        ("letters", "seed 3.", "seed 3. `body` is not free text.", ASKS),
        ("films", "separated by `|`", "separated by semicolons", {"data.separator": ";"}),
        ("films", "with tags separated by `|`", "with comma-separated tags", {"data.separator": ","}),
        ("films", "The target is `themes`, with tags", "\n\nTarget: `themes`,", {"data.separator": "|"}),
        ("films", "by `|`", "by `|` or `;`", ASKS),
        ("films", "by `|`", "by slashes", ASKS),
        ("films", f"{TWO_FILES}.", f"{TWO_FILES}, separated by semicolons.", ASKS),
        ("shops", "The query column is `qid`.", "`qid` identifies the query.", {"data.group": "qid", "data.id": None}),
        ("shops", "The query column is `qid`.", "\n\n**Query column**: qid\n\n", {"data.group": "qid"}),
        ("shops", "The query column is `qid`.", "\n\nGroup column: `qid`\n\n", {"data.group": "qid"}),
        ("shops", "The query column is `qid`.", "", ASKS),
        ("shops", "`train.csv`, `dev.csv` and `test.csv`.", "`all.csv`: hold out 20% within each query.", ASKS),
        ("shops", "is `qid`", "is not `qid`", ASKS),
        (
            "shops",
            "`train.csv`, `dev.csv` and `test.csv`.",
            "`all.csv`, split 70/30 by query.",
            {"split.kind": "grouped", "split.test": 0.3},
        ),
        ("shops", "`train.csv`, `dev.csv` and `test.csv`.", "`all.csv`, split 70/30 at random.", ASKS),
        ("rivers", "The time column is `month`.", "\n\nTime column: `month`\n\n", {"data.time": "month"}),
        ("rivers", "The time column is `month`.", "", ASKS),
        ("rivers", "`gauge` identifies the series", "One series per `gauge`", {"data.group": "gauge"}),
        ("rivers", "The season is 12 months.", "\n\nSeason: 6", {"data.season": 6}),
        ("rivers", "12 months", "52 weeks", ASKS),
        ("rivers", "12 months", "one year", ASKS),
        ("rivers", "12 months", "12 or 6", ASKS),
        ("rivers", "12 months.", "12 months. There is a second, weekly cycle.", ASKS),
        ("rivers", RIVERS_FILES, "`all.csv`. The last 25% is the test set.", {"split.kind": "temporal"}),
        ("rivers", RIVERS_FILES, "`all.csv`. Train up to 2023, test from 2024.", {"split.test": {"from": "2024"}}),
        ("rivers", RIVERS_FILES, "`all.csv`. The last 12 months are the test set.", ASKS),
        ("rivers", RIVERS_FILES, "`all.csv`. Participants predict the next year.", ASKS),
        ("rivers", RIVERS_FILES, "`all.csv`, split 80/20 at random.", ASKS),
        ("roofs", "`tile` holds the paths of the images, and ", "", {"data.files": ["tile"]}),
        # Metrics
        ("shops", "NDCG@5", "mean average precision", {"metrics.0.name": "MAP"}),
        ("shops", "averaged over queries", "per `qid`", {"metrics.0.per": None}),
        ("shops", "NDCG@5", "NDCG@5, `ndcg_score(y_true, y_score, k=5)`", {"metrics.1.name": "MRR"}),
        ("shops", "NDCG@5", "NDCG@5, `ndcg_score(y_true, y_score, k=3)`", ASKS),
        ("shops", "NDCG@5", "MAP@5", ASKS),
        ("shops", "NDCG@5", "NDCG@5 with exponential gain", ASKS),
        ("rivers", "MASE", "Symmetric MAPE", {"metrics.0.name": "sMAPE"}),
        ("rivers", "MASE", "Weighted MASE", ASKS),
        ("rivers", "MASE", "MASE, higher is better", ASKS),
        ("places", "Span F1 (exact spans, micro)", "F1", ASKS),
        ("places", "micro", "macro", ASKS),
        ("roofs", "per image", "over all pixels", ASKS),
        (
            "claims",
            ", computed per `office` and averaged;",
            ". It is computed per `office`;",
            {"metrics.0.per": "office"},
        ),
        ("claims", "; lower is better", "", ASKS),
        ("claims", "and averaged", "and summed", ASKS),
        ("claims", "and averaged", "and averaged over years", ASKS),
        ("claims", "computed per", "not per", ASKS),
        ("claims", "per `office`", "per `fraud`", ASKS),
        ("claims", "`loss` in `scoring.py`", "`scoring.py`", ASKS),
        ("walls", "RMSE.", "RMSE per `width`. We also report RMSE.", {"metrics.0.per": "width", "metrics.1.per": None}),
        ("walls", "RMSE.", "RMSE, and also MAE per `width`.", ASKS),
        # Baselines
        ("letters", TF_IDF, "Bag of words", pipeline("CountVectorizer()")),
        ("letters", TF_IDF, "TF-IDF of `body` (`min_df=2`)", pipeline("TfidfVectorizer(min_df=2)")),
        (
            "letters",
            TF_IDF,
            "TF-IDF on character 2-5-grams",
            pipeline("TfidfVectorizer(analyzer='char', ngram_range=(2, 5))"),
        ),
        (
            "letters",
            LETTERS_BASELINE,
            "Logistic regression on TF-IDF features, C=3.",
            pipeline("TfidfVectorizer()", "LogisticRegression(C=3)"),
        ),
        (
            "letters",
            LETTERS_BASELINE,
            f"TF-IDF, `{WRITTEN_OUT}`",
            {"baseline.call": WRITTEN_OUT, "data.text": ["body"]},
        ),
        ("letters", LETTERS_BASELINE, f"Bag of words, `{WRITTEN_OUT}`", ASKS),
        ("letters", LETTERS_BASELINE, "TF-IDF.", ASKS),
        ("letters", LETTERS_BASELINE, "TF-IDF and naive Bayes.", ASKS),
        ("letters", LETTERS_BASELINE, "TF-IDF and logistic regression, min_df=2.", ASKS),
        ("letters", LETTERS_BASELINE, "Logistic regression. It gets TF-IDF bigrams.", ASKS),
        ("letters", LETTERS_BASELINE, "Logistic regression, which gets TF-IDF weights.", ASKS),
        ("letters", TF_IDF, "No TF-IDF", ASKS),
        ("letters", "word unigrams and bigrams", "bigrams", ASKS),
        ("letters", "word unigrams and bigrams", "stemmed words", ASKS),
        ("rivers", "Seasonal naive", "The last value", {"baseline.name": "naive"}),
        ("rivers", "Seasonal naive", "Seasonal naive with drift", ASKS),
        ("claims", "The class `Model`", "The class `Net`", ASKS),
        ("claims", "The class `Model`", "`SVC()`", ASKS),
        # Submissions
        ("films", UPLOAD, "Participants upload `answers.csv` with the header `id,prediction`.", {"ids": True}),
        ("films", UPLOAD, "Participants upload `answers.csv` with the header `id,themes`.", ASKS),
        ("films", UPLOAD, "Participants upload `answers.csv` without the header `id,prediction`.", ASKS),
        ("walls", "regression.", "regression. Participants upload a CSV with the header `id,prediction`.", ASKS),
    ],
)
def test_a_wording_is_read_rightly_or_asked_about(name, old, new, expected):
    reading = reworded(name, old, new)
    if expected is ASKS:
        assert reading.questions, reading.values
    else:
        assert not reading.questions, reading.questions
        assert {field: at(reading.spec.as_json(), field) for field in expected} == expected


PLAIN = {"task": "Classification.", "data": "`rows.csv`, 80/20 split. The target is `label`.", "baseline": "`SVC()`"}


def test_the_header_gives_a_plain_table_ids():
    assert not read("letters", **PLAIN).spec.ids
    spec = read("letters", **PLAIN, rules="Submissions are a CSV file with the header `id,prediction`.").spec
    assert (spec.ids, spec.submission, spec.predictions_file) == (True, "results", "predictions.csv")


def test_a_text_column_stays_categorical_in_a_plan_that_is_not_about_text():
    data = read("letters", **PLAIN | {"data": f"{PLAIN['data']}\n\nText column: `body`"}).spec.data
    assert (data.categorical, data.text) == (("body",), ())


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"task": "Text classification."}, "data.text"),
        ({"task": "Image classification."}, "data.files"),
        ({"baseline": "TF-IDF followed by `SVC()`."}, "data.text"),
        ({"baseline": "TF-IDF of `body` followed by `SVC()`."}, "baseline"),
        ({"baseline": "`SVC()`. Words are weighed by TF-IDF."}, "baseline"),
        ({"baseline": "`SVC()`, because it suits TF-IDF."}, "baseline"),
    ],
)
def test_sentences_and_paths_are_never_taken_for_categories(changes, field):
    reading = read("letters", header="subject body label", **PLAIN | changes)
    assert [each.field for each in reading.questions] == [field]


@pytest.mark.parametrize(
    "changes",
    [
        {"title": "Multi-label letters"},
        {"title": "Learning to rank letters"},
        {"title": "Forecasting the post", "task": "", "metric": "MAE.", "baseline": "Ridge."},
        {"task": "Classification.\n\nWhat: a multi-label problem."},
        {"data": f"{PLAIN['data']} A letter may have several labels."},
        {"data": f"{PLAIN['data']} The labels are separated by spaces."},
        {"task": "Classification. A letter can belong to two or three kinds."},
        {"task": "Classification.\n\nOutput: all the labels that apply"},
    ],
)
def test_a_sign_of_another_kind_is_a_question_wherever_it_stands(changes):
    assert [each.field for each in read("letters", **PLAIN | changes).questions] == ["task"]


@pytest.mark.parametrize(
    "changes",
    [
        {"title": "Forecasting the post", "task": "Regression.", "metric": "MAE.", "baseline": "Ridge."},
        {"task": "Classification.\n\nWhat: one class for each letter, not multi-label."},
    ],
)
def test_a_kind_that_is_stated_outright_stands(changes):
    assert read("letters", **PLAIN | changes).spec.task == changes["task"].partition(".")[0].lower()


@pytest.mark.parametrize(("header", "fields"), [("body label", ["baseline"]), ("w1 w2 label", [])])
def test_only_several_columns_can_be_weights_that_were_computed_before(header, fields):
    reading = read("letters", header=header, **PLAIN | {"task": "Classification.\n\nInput: TF-IDF of the letter"})
    assert [each.field for each in reading.questions] == fields


@pytest.mark.parametrize("line", ["data.hidden = 3", "task = [1]", "data.target = [a, {}]", "data.text = 3"])
def test_an_exact_value_of_the_wrong_type_is_a_question(line):
    assert read("letters", rules=f"`spec: {line}`").questions


def test_the_counts_beside_classes_and_tables_are_checked():
    assert [claim[:2] for claim in read("letters").claims] == [("classes", 3)]
    counted = reworded("films", TWO_FILES, "`train.csv` (1,200 rows) and `test.csv` (300 rows)")
    assert not counted.questions
    assert [claim[:2] for claim in counted.claims] == [("train rows", 1200), ("test rows", 300)]


SENTENCES = [
    (name, sentence)
    for name, (_, sections, _) in CASES.items()
    for body in sections.values()
    for sentence in re.split(r"(?<=\.) |\n", body)
    if ":" not in sentence and len([each for each in sections.values() if sentence in each]) == 1
]
ADDITIONS = ["not", "never", "no", "without", "except", "only", "unless", "maybe", "or"]


@settings(max_examples=300)
@given(st.sampled_from(SENTENCES), st.sampled_from(ADDITIONS), st.data())
def test_no_negation_or_qualifier_is_dropped(case, addition, data):
    name, sentence = case
    words = re.findall(r"\S*`[^`]*`\S*|\S+", sentence.rstrip("."))
    place = data.draw(st.integers(0, len(words)))
    changed = " ".join([*words[:place], addition, *words[place:]])
    reading = reworded(name, sentence, f"{changed[0].upper()}{changed[1:]}.")
    assert reading.questions or reading.spec != read(name).spec, changed
