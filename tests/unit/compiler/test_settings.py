"""Every setting of a spec reaches competition.yaml and the pages, and nothing that it withholds does."""

from pathlib import Path

import pytest
import yaml
from helpers import ids, write

from autocodabench.compiler.assets import Assets
from autocodabench.compiler.choices import choose
from autocodabench.compiler.claims import check_claims
from autocodabench.compiler.code import names_in
from autocodabench.compiler.data import split_recipe
from autocodabench.compiler.facts import Facts
from autocodabench.compiler.inside.prepare import lack_of
from autocodabench.compiler.lacking import Lack
from autocodabench.compiler.table.staging import stage_table
from autocodabench.compiler.write import write_bundle
from autocodabench.core.results import Failure
from autocodabench.procedures.mending import is_mendable
from autocodabench.procedures.validate import validate
from autocodabench.spec.reading import Claim, Origin, Prose
from autocodabench.spec.spec_file import read_spec

SPEC = """
spec: 1
title: Loans
description: Who pays back?
task: classification
data: {source: loans.csv, id: loan_no, target: paid, group: officer, hidden: [officer, postcode]}
split: {kind: grouped, feedback: 0.2, final: 0.2, seed: 90210}
metrics:
  - {name: accuracy, title: Hit rate, precision: 2}
  - {name: macro F1, hidden: true}
timezone: AoE
phases:
  - {name: Warm-up, start: 2097-03-01, end: 2097-03-07, per_day: 9, time_limit: 30, hide_logs: false, hide_predictions: false}
  - {name: Main, end: 2097-04-30, description: The long one.}
  - {name: Final, end: 2097-05-07, total: 1, hide_scores: true, migrate: true}
registration: approval
submission_rule: Force_Best
contact: desk@example.org
platform: {forum_enabled: false, reward: A cake}
"""
TABLE = "loan_no,Postcode,officer,amount,paid\nL1,P1,ann,5,0\nL2,P2,bob,7,1\n"


def facts_of(table=None):
    counts = [[5, 5], [2, 2], [1, 2]]
    known = {"classes": [0, 1], "meanings": [], "modules": {}, "counts": counts, "table": table}
    return Facts(kind="classification", features=["amount"], rows=17, sizes=[10, 4, 3], **known)


def compiled(prose=()):
    spec = read_spec(SPEC, "loans.yaml").spec
    staged = stage_table(spec, write(".", {"loans.csv": TABLE}) / "loans.csv", Path("rows.jsonl"))
    assert staged.features == ["amount"]
    data = write("data", {f"{kind}_{number}.csv": f"{kind}\n{number}\n" for kind in "Xy" for number in range(3)})
    return write_bundle(spec, facts_of(staged), data, "some/image:1", Assets(), Path("bundle"), prose=prose)


def test_every_setting_reaches_the_platform():
    written = compiled()
    settings = yaml.safe_load(Path("bundle/competition.yaml").read_text())
    top = ("description", "registration_auto_approve", "contact_email", "forum_enabled", "reward")
    assert [settings[key] for key in top] == ["Who pays back?", False, "desk@example.org", False, "A cake"]
    warm_up, main, final = phases = settings["phases"]
    assert [(each["tasks"], each["execution_time_limit"]) for each in phases] == [([0], 30), ([0], 600), ([1], 600)]
    assert (warm_up["start"], final["end"]) == ("2097-03-01 12:00:00", "2097-05-08 11:59:59")
    assert (main["description"], final["max_submissions"]) == ("The long one.", 1)
    assert [{key for key, value in each.items() if value is True} for each in phases] == [
        set(),
        {"hide_output", "hide_prediction_output"},
        {"hide_output", "hide_prediction_output", "hide_score_output", "auto_migrate_to_this_phase"},
    ]
    (board,) = settings["leaderboards"]
    assert board["submission_rule"] == "Force_Best"
    columns = [(each["title"], each["precision"], each.get("hidden")) for each in board["columns"]]
    assert columns == [("Hit rate", 2, None), ("F1 (macro)", 4, True)]
    assert ids(written) == {"plan-not-enforced", "test-inputs-exposed"}
    assert validate(Path("bundle")).upload == "accepted"


def test_the_pages_state_the_spec_and_keep_its_secrets():
    compiled(
        (
            Prose(2, 3, "", "Collected by a co-operative.", for_pages=True),
            Prose(2, 4, "Note", "The officer knows the answer.", for_pages=True),
            Prose(1, 5, "", "We drew lots with seed 90210.", for_pages=True),
            Prose(8, 1, "", "Written by a planner.", for_pages=False),
        )
    )
    text = "".join(path.read_text() for path in Path("bundle").rglob("*.*") if path.suffix != ".png")
    shown = ["co-operative", "Your best submission", "approve you", "Ends (AoE)", "2097-05-07 23:59"]
    shown += ["leaderboard of Main is submitted for you", "or 30 in the phase Warm-up", "warm-up and main phases"]
    assert [words for words in shown if words not in text] == []
    assert [word for word in ("officer", "postcode", "loan_no", "90210", "planner") if word in text.lower()] == []


def test_periods_and_shares_become_the_recipe():
    head = "spec: 1\ntitle: T\ntask: regression\nmetrics: [{name: RMSE}]\ndata: {source: t.csv, target: y, time: t}\n"
    periods = split_recipe(read_spec(head + "split: {kind: temporal, test: {after: 2024-03}}", "s.yaml").spec)
    assert periods["periods"] == [None, {"low": [2024, 3], "high": None, "low_open": True, "high_open": False}]
    shares = split_recipe(read_spec(head + "split: {kind: temporal, train: 0.5, test: 0.3}", "s.yaml").spec)
    assert (shares["train"], shares["tests"], shares["column"]) == (0.5, [0.3], "t")


def test_a_claim_is_checked_at_its_line():
    origin = Origin("plan.md", {})
    check_claims((Claim("final rows", 3, 1), Claim("classes", 2, 2), Claim("rows", 17, 3)), facts_of(), origin)
    with pytest.raises(Failure, match="counts 9 train rows, but the data has 10") as raised:
        check_claims((Claim("train rows", 9, 7),), facts_of(), origin)
    assert raised.value.findings[0].place == "plan.md:7"


def test_the_names_of_a_call_are_found_in_full():
    names = names_in("np.sqrt(metrics.foo(y_true, y_pred.round(), f=float)) + XGBRegressor(Ridge()).n")
    assert names == ["Ridge", "numpy.sqrt", "sklearn.metrics.foo", "xgboost.XGBRegressor"]
    assert lack_of("xml.dom.minidom.parse") is None
    assert lack_of("jsonn.loads") == {"nearest": "json.loads", "library": "jsonn"}


def test_a_positive_class_is_refused_unless_there_are_two():
    reading = read_spec(SPEC.replace("target: paid", "target: paid, positive: 1"), "loans.yaml")
    three = facts_of().model_copy(update={"classes": [0, 1, 2]})
    with pytest.raises(Failure, match="needs two classes, but the target has 3"):
        choose(reading.spec, three, reading.origin)


def test_a_name_that_a_port_renames_is_left_to_the_repairs():
    assert is_mendable(None, "sklearn.lda.LDA", Lack())
    assert not is_mendable(None, "sklearn.svm.SCV", Lack(nearest="sklearn.svm.SVC"))
