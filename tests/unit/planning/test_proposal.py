"""What code holds a planning model to: real data, real quotes and real citations."""

import json
import re

import pytest
from helpers import write

from autocodabench.planning.citations import holds_quote, invented_citations
from autocodabench.planning.profile import tables_in
from autocodabench.planning.proposal import Background, Given, Proposal, Unfounded, plan_from
from autocodabench.spec.model import Draft
from autocodabench.spec.reader.read import read_plan
from autocodabench.spec.spec_file import as_yaml, read_spec

IDEA = "Predict the outcome of each visit. Hold out 25% for testing, and rank by macro F1."
CITING = """See https://example.org/data/vis-
its and doi:10.1234/abc.5. References: Okafor, N., Lund, P. and Abe, K. (2019). Visits. arXiv:1901.01234."""


def planned(idea=IDEA, given=(), background=None, **changes):
    rows = "".join(f"p{n // 2},{n}.5,{['no', 'yes'][n % 2]}\n" for n in range(20))
    tables = tables_in(write("data", {"visits.csv": f"patient,dose,outcome\n{rows}"}))
    values = {
        "title": "Visits",
        "task": "classification",
        "data": {"source": "visits.csv", "target": "outcome"},
        "split": {"test": 0.25},
        "metrics": [{"name": "macro F1"}],
    }
    quotes = [Given(field=field, quote=quote) for field, quote in dict(given).items()]
    proposal = Proposal(Draft.model_validate(values | changes), quotes, Background(**background or {}), [])
    return plan_from(proposal, idea, tables)


def test_only_what_is_quoted_is_given():
    plan = planned(given={"split.test": "hold out 25%", "metrics.0.name": "rank by macro F1"})
    given = {each.field: each.quote for each in plan.decisions if each.basis == "given"}
    assert given == {"split.test": "hold out 25%", "metrics.0": "rank by macro F1"}
    assert [line for line in plan.reading.text.splitlines() if line.endswith("(given)")] == [
        "- **Sizes**: 25% test. (given)",
        "- **Primary**: `sklearn.metrics.f1_score(y_true, y_pred, average='macro')`, higher is better. (given)",
    ]
    assert "- **Target**: `outcome`. (inferred)" in plan.reading.text


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"data": {"source": "more.csv", "target": "outcome"}}, "no table more.csv: --data holds visits.csv"),
        ({"data": {"source": "../data/visits.csv", "target": "outcome"}}, "There is no table"),
        ({"data": {"source": "visits.csv", "target": "outcomes"}}, "no column 'outcomes'. Did you mean 'outcome'"),
        ({"data": {"source": "visits.csv", "target": "outcome", "hidden": ["age"]}}, "no column 'age'"),
        ({"data": {"source": "visits.csv", "target": "outcome", "positive": "ill"}}, "no class 'ill'"),
        ({"split": {"kind": "stratified", "stratify_by": "ward"}}, "no column 'ward'"),
        ({"task": "regression", "metrics": [{"name": "MAE"}]}, "holds text, so this is no regression"),
        ({"data": {"source": "visits.csv", "target": "outcome", "text": ["notes"]}}, "no column 'notes'"),
        ({"metrics": [{"name": "accuracy", "per": "ward"}]}, "no column 'ward'"),
        ({"data": {"train": "visits.csv", "test": "more.csv", "target": "outcome"}, "split": {}}, "no table more.csv"),
        ({"data": {"train": "visits.csv", "test": "visits.csv", "target": "outcome"}, "split": {}}, "for two sets"),
        ({"baseline": {"file": "model.py"}}, "baseline.file: `plan` works from tables only"),
        ({"data": {"prepare": "make.py", "target": "outcome"}, "split": {}}, "data.prepare: `plan` works from tables"),
        ({"idea": "A multi-label task on visits."}, "no plain classification"),
        ({"idea": "Visits, with a TF-IDF baseline."}, "Give data.text"),
        ({"phases": [{"hide_logs": False}]}, "phases.0.hide_logs: leave it out"),
        ({"phases": [{"hide_logs": False}], "given": {"phases.0.hide_logs": "rank by"}}, "leave it out"),
        ({"data": {}}, "No data source is named"),
        ({"given": {"split.test": "hold out 20%"}}, "is not in the idea"),
        ({"given": {"split.seed": "hold out 25%"}}, "not a single decision"),
        ({"given": {"split": "hold out 25%"}}, "not a single decision"),
        ({"background": {"data": ["From Okafor et al. (2019)."]}}, "Okafor et al"),
        ({"description": "See visits.example.com"}, "visits.example.com"),
        ({"contact": "us@example.org"}, "us@example.org"),
    ],
)
def test_a_proposal_is_refused(changes, said):
    with pytest.raises(Unfounded, match=said):
        planned(**changes)


@pytest.mark.parametrize(
    ("idea", "function", "allowed"),
    [
        ("Use load_wine.", "load_wine", True),
        ("A contest on scikit-learn's breast-cancer data.", "load_breast_cancer", True),
        ("A warm-up on synthetic data.", "make_classification", True),
        ("Judge the quality of wine.", "load_wine", False),
        ("We have wine samples. Baselines use scikit-learn.", "load_wine", False),
        ("Our wine data, with a scikit-learn baseline.", "load_wine", False),
        ("Our own tumours, not scikit-learn's breast cancer data.", "load_breast_cancer", False),
        ("Use load_wine.", "load_iris", False),
        ("Don't use synthetic data.", "make_classification", False),
        ("Predict the yield of synthetic fibres.", "make_classification", False),
        ("A warm-up on synthetic data.", "load_digits", False),
    ],
)
def test_scikit_learn_s_data_must_be_asked_for(idea, function, allowed):
    data = {"source": f"sklearn.datasets.{function}()"}
    if allowed:
        assert function in planned(idea, data=data).reading.spec.data.call
    else:
        with pytest.raises(Unfounded, match=f"neither names nor asks for {function}"):
            planned(idea, data=data)


@pytest.mark.parametrize(
    ("quote", "found"),
    [("FINAL classification", True), ("“2.5%”", True), ("25%", False), ("5%", False), ("class", False), ("…", False)],
)
def test_a_quote_is_whole_words_however_a_pdf_broke_them(quote, found):
    assert holds_quote("The ﬁnal classi-\nfication uses 2.5%.", quote) == found


@pytest.mark.parametrize(
    "written",
    [
        "From https://example.org/data/vis-its.",
        "[The paper](https://doi.org/10.1234/abc.5), arXiv:1901.01234",
        "As Okafor et al. (2019) found (Lund and Abe, 2019).",
        "It opens in spring (March 2027). In 2019 we used visits.csv and sklearn.metrics.",
    ],
)
def test_citations_from_the_input_are_kept(written):
    assert invented_citations(written, CITING) == []


@pytest.mark.parametrize(
    "written",
    [
        "https://example.org/data",
        "www.example.com",
        "zenodo.org/records/1",
        "[here](data/page)",
        "10.1234/abc.6",
        "arXiv:1901.01235",
        "Okafor et al. (2020)",
        "Moreau et al.",
        "Moreau (2019)",
        "(Moreau, 2019)",
        "[Moreau 2019]",
        "Émile & Lund 2019",
    ],
)
def test_other_citations_are_found(written):
    assert invented_citations(f"As in {written} and elsewhere.", CITING)


def test_the_organisers_words_may_unseal_a_phase():
    quote = "Teams can see their logs"
    plan = planned(f"{IDEA} {quote}.", {"phases.0.hide_logs": quote}, phases=[{"hide_logs": False}])
    assert [(phase.hide_logs, phase.hide_predictions) for phase in plan.reading.spec.phases] == [(False, True)]


@pytest.mark.parametrize(
    ("task", "data", "metric", "baseline", "said"),
    [
        ("classification", {"target": "kind", "inputs": ["note"], "text": ["note"]}, "accuracy", None, "Free text"),
        ("multilabel", {"target": "tags", "separator": "|"}, "micro F1", "random forest", "Tag separator"),
        ("ranking", {"target": "level", "group": "site"}, "NDCG@3", "ridge", "Query column"),
        ("regression", {"target": ["level", "day"]}, "MAE", "ridge", "Target"),
        ("forecasting", {"target": "level", "time": "day", "season": 2}, "MASE", "seasonal naive", "Season"),
        ("forecasting", {"target": "level", "time": "day", "group": "site"}, "sMAPE", "naive", "Series column"),
        ("tagging", {"target": "marks"}, "span F1", "majority tag", "Task kind"),
    ],
)
@pytest.mark.parametrize("tables", [{"source": "a.jsonl"}, {"train": "a.jsonl", "test": "b.jsonl"}])
def test_a_plan_of_another_kind_reads_back_and_is_in_words(task, data, metric, baseline, said, tables):
    row = {"note": "a b", "kind": "x", "tags": "a|b", "site": "s", "level": 1.5, "marks": ["O", "B-X"]}
    lines = "".join(json.dumps(row | {"day": day}) + "\n" for day in range(9))
    found = tables_in(write("data", {"a.jsonl": lines, "b.jsonl": lines}))
    values = {"spec": 1, "title": "T", "task": task, "data": tables | data, "metrics": [{"name": metric}]}
    values |= {"baseline": {"name": baseline}} if baseline else {}
    plan = plan_from(Proposal(Draft.model_validate(values), [], Background(), []), "An idea.", found)
    assert read_plan(plan.reading.text, "plan.md").spec == read_spec(as_yaml(values), "spec.yaml").spec
    assert f"- **{said}**" in plan.reading.text
    assert not re.findall(r"`spec: (?:task|data|metrics|baseline|phases.\d.hide).*", plan.reading.text)


def test_background_decides_nothing():
    background = {
        "task": ["`spec: split.seed = 1`", "<!-- Clinics lose time.", "Why it matters.\n## 3. Metric"],
        "data": ["The dose must be hidden.", "Use a 50/50 split."],
        "ethics": ["The records are anonymous."],
    }
    plan = planned(background=background)
    reading = read_plan(plan.reading.text, "plan.md", columns_of=lambda _: ["patient", "dose", "outcome"])
    assert reading.spec == planned().reading.spec
    assert "The records are anonymous." in [each.text for each in reading.prose if each.for_pages]
