"""The recorded pitfalls that show without running anything, and others of their kinds."""

import os

import pytest
from audits import PITFALLS, doubts, said, variant
from helpers import CASES, tiny_bundle, write, zipped

from autocodabench.codabench.directions import higher_is_better
from autocodabench.procedures.validate import validate

OF_A_TOY = {"single-phase", "no-starting-kit", "no-baseline"}


@pytest.mark.parametrize(
    ("case", "expected", "words"),
    [
        ("control", [], ""),
        ("average-rank", [], ""),
        ("bad-suggestion", ["path-missing"], "Add it"),
        ("blank-ingestion", ["path-blank"], "competition.yaml:15"),
        ("bucket-word", ["storage-name"], "private_labels"),
        ("day-between-phases", ["phase-gap"], "24 hours"),
        ("final-data-early", ["test-inputs-exposed"], "public_final"),
        ("long-title", ["title-long"], "240"),
        ("noisy-warnings", ["path-missing", "no-caps"], "kit"),
        ("old-computed-column", ["key-ignored", "phase-gap"], "avg_rank"),
        ("oracle-solution", ["label-leak"], "oracle/predictions.csv"),
        ("page-local-image", ["relative-link"], "overview.md:3"),
        ("sort-ap-and-time", ["sort-order"], "train_time"),
        ("two-tasks-force-last", ["force-last-tasks", "several-tasks"], "finished last"),
        ("two-tasks-ranking", ["several-tasks", "force-last-tasks"], "best single task"),
        ("unread-placeholder", ["command-placeholder"], "$test_data"),
        ("zip-overwritten", ["zip-overwritten"], "reference_data.zip"),
    ],
)
def test_each_gets_its_finding_and_no_other(case, expected, words):
    result = validate(PITFALLS / case / "bundle")
    assert doubts(result) - OF_A_TOY == set(expected)
    assert all(words in said(result, id) for id in expected[:1])


def test_the_sites_own_keys_and_what_is_declared_but_missing_get_no_warning():
    assert "key-ignored" not in doubts(validate(CASES / "bundles/site-export.zip"))
    assert not {"no-starting-kit", "no-baseline"} & doubts(validate(PITFALLS / "noisy-warnings/bundle"))


def phases(first=None, last=None):
    return lambda c: [phase.update(more or {}) for phase, more in zip(c["phases"], (first, last), strict=True)]


def task(**keys):
    return lambda c: c["tasks"][0].update(keys)


CODE = {"in/metadata": "command: python3 i.py", "in/i.py": "", "hidden/rows.csv": "1\n2\n"}
WITH_CODE = task(ingestion_program="in", input_data="hidden")


@pytest.mark.parametrize(
    ("files", "edit", "expected"),
    [
        ({}, phases({"execution_time_limit": 900}, {"execution_time_limit": None}), "time-limit time-limit-default"),
        ({}, phases({"start": "1-2-2027", "end": "1-31-2027 23:59"}), ""),
        ({}, phases({"start": "1-2-2027", "end": "31-1-2027 23:59"}), "date-ambiguous"),
        (CODE, WITH_CODE, "test-inputs-exposed"),
        (CODE, lambda c: [WITH_CODE(c), phases({"hide_prediction_output": True})(c)], "test-inputs-exposed"),
        (CODE, lambda c: [WITH_CODE(c), phases({"hide_output": True})(c)], ""),
        (CODE, task(input_data="hidden"), "test-inputs-unreachable"),
        (CODE | {"public/same.csv": "1\n2\n"}, task(input_data="hidden"), ""),
        ({}, lambda c: c["phases"][1].pop("public_data"), "test-inputs-unreachable"),
        ({"overview.md": "![a](https://a.org/a.png) [b](#b) `![c](c.png)` <img src='data:,'>"}, None, ""),
        ({"overview.md": "![a][1]\n\n[1]: ./a.JPG"}, None, "relative-link"),
        ({"scorer/metadata.yaml": "command: java -jar $program/score.jar"}, None, "command-file"),
        ({"scorer/metadata.yaml": "command: python3 score.py --config=c.yaml"}, None, "command-file"),
        ({"scorer/metadata.yaml": "command: python3 score.py --out r.json $input/ref/a.csv"}, None, ""),
    ],
)
def test_others_of_their_kinds(files, edit, expected):
    result = validate(variant(files, edit))
    assert (result.status, doubts(result)) == ("pass", set(expected.split()))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *((name, True) for name in ("mAP@0.5", "AP50", "AP_small", "F-score", "ROUGE-L", "Mean reciprocal rank")),
        *((name, False) for name in ("inference_time", "Time (s)", "HD95", "test_err", "WER", "Cost")),
        *((name, None) for name in ("ERR", "ERR@10", "time series score", "neg_log_loss", "Score")),
    ],
)
def test_a_metrics_name_says_which_way_is_better_or_nothing(name, expected):
    assert higher_is_better(name) is expected


def test_a_slip_in_a_path_still_gets_its_hint():
    assert "'ref_dev'" in said(validate(variant(edit=task(reference_data="ref_devv"))), "path-missing")


def test_an_unused_link_is_one_finding_and_hides_no_other():
    bundle = variant({"overview.md": "![a](a.png)"})
    os.symlink(write(".", {"private.md": "x"}) / "private.md", bundle / "link.md")
    result = validate(bundle)
    assert doubts(result) == {"relative-link"} and [
        each.id for each in result.findings if "link.md" in each.message
    ] == ["left-out"]


def test_the_table_says_who_gets_each_part_and_from_which_day():
    def edit(c):
        c["tasks"][1].update(ingestion_program="in", input_data="hidden")
        c["phases"][1].update(public_data="late.zip", hide_output=True)

    table = {row.path: row for row in validate(variant(CODE | {"late.zip": zipped({"a.csv": "1"})}, edit)).exposure}
    assert (table["late.zip"].files, table["late.zip"].since) == ("a.csv", "2027-01-01")
    assert (table["hidden"].access, table["hidden"].since) == ("submitted code can read it", "2027-02-01")
    assert (table["ref_dev"].access, table["ref_dev"].since) == ("hidden", None)


def test_an_old_key_comes_with_its_consequence_and_its_replacement():
    old = (PITFALLS / "old-computed-column/bundle/competition.yaml").read_text()
    more = "force_submission_to_leaderboard: true\nenable_forum: true\n"
    text = said(validate(tiny_bundle({"competition.yaml": old + more})), "key-ignored")
    assert "only when its participant adds it" in text and "Force_Last" in text and "enable_forum" not in text
