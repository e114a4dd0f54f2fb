"""A spec as people write it, and as we store it."""

import jsonschema
import pytest
import yaml
from helpers import CASES
from pydantic import ValidationError

from autocodabench.core.errors import InputError
from autocodabench.spec.model import json_schema
from autocodabench.spec.reader.read import read_plan
from autocodabench.spec.spec_file import as_yaml, read_spec

SPEC = """\
spec: 1
title: Birds
task: classification
data: {source: birds.csv, target: no, hidden: [007]}
split: {kind: stratified, feedback: 0.2, final: 0.2}
metrics:
  - {name: macro F1}
timezone: AoE
phases:
  - {name: Development, start: 2027-03-01, end: 2027-04-30, per_day: 5}
  - {name: Final, days: 7, total: 2, hide_scores: true, migrate: true}
"""


def test_names_stay_as_written_and_dates_become_instants():
    spec = read_spec(SPEC, "s.yaml").spec
    assert (spec.data.target, spec.data.hidden, spec.metrics[0].better) == ("no", ("007",), "higher")
    assert [(each["start"], each["end"], each["test"]) for each in spec.as_json()["phases"]] == [
        ("2027-03-01T12:00:00Z", "2027-05-01T11:59:59Z", "feedback"),
        ("2027-05-01T12:00:00Z", "2027-05-08T11:59:59Z", "final"),
    ]
    with pytest.raises(ValidationError, match="frozen"):
        spec.split.seed = 1


@pytest.mark.parametrize("name", ["tumours", "penguins", "diabetes"])
def test_a_stored_spec_reads_back_the_same_and_fits_the_schema(name):
    spec = read_plan((CASES / f"plans/{name}.md").read_text(), "plan.md").spec
    stored = as_yaml(spec.as_json())
    assert read_spec(stored, "s.yaml").spec == spec
    jsonschema.validate(yaml.safe_load(stored), json_schema())


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("title", "titel", 2, "Did you mean 'title'?"),
        ("classification", "clasification", 3, "Did you mean 'classification'?"),
        ("final: 0.2", "final: 20.5", 5, "Write a share"),
        ("kind: stratified", "kind: grouped", 5, "data.group"),
        ("{name: macro F1}", "{name: gini}", 7, "Write it as a call"),
        ("{name: macro F1}", "{name: RMSE, better: higher}", 7, "opposite"),
        ("{name: macro F1}", "{file: m.py}", 7, "needs both its `file` and its `function`"),
        ("{name: macro F1}", "{call: \"__import__('os')\"}", 7, "not an expression"),
        ("AoE", "Mars/Olympus", 8, "no known time zone"),
        ("end: 2027-04-30", "end: 2027-02-01", 10, "ends before it starts"),
        ("days: 7", "start: 2027-04-01", 11, "starts before the previous"),
        ("days: 7", "test: feedback", 5, "No phase is scored on the final set"),
        ("timezone: AoE", "title: Twice", 8, "appears twice"),
        ("spec: 1", "spec: 2", 1, "cannot be 2"),
    ],
)
def test_a_fault_gives_file_line_and_fix(old, new, line, words):
    found = read_spec(SPEC.replace(old, new), "s.yaml").findings[0]
    assert (found.file, found.line, found.severity) == ("s.yaml", line, "error")
    assert words in f"{found.message} {found.fix}"


@pytest.mark.parametrize("text", ["a: b: c", "just words", "- a list"])
def test_what_is_no_spec_is_refused(text):
    with pytest.raises(InputError, match=r"s\.yaml"):
        read_spec(text, "s.yaml")


def test_a_draft_has_each_question_at_its_place_and_builds_once_it_is_answered():
    plan = read_plan((CASES / "wordings/base.md").read_text().replace("25% test", "25% test, balanced"), "plan.md")
    draft = as_yaml(plan.draft.as_json(), plan.questions)
    assert "balanced" in draft.partition("split:")[2].partition("metrics:")[0]
    assert "not been edited" in read_spec(draft, "s.yaml").questions[0].question
    assert read_spec(draft.replace("test: 0.25", "test: 0.3"), "s.yaml").spec.split.test == 0.3
