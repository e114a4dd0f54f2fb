"""A written bundle is held to what its spec states, and to nothing else."""

from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from helpers import tiny_bundle, write

from autocodabench.agents.example import example_files
from autocodabench.agents.given_data import own_sizes
from autocodabench.agents.held_settings import settings_faults
from autocodabench.agents.held_split import split_faults
from autocodabench.agents.stated import Stated
from autocodabench.agents.unchecked import unchecked
from autocodabench.audit.lint import lint
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.compiler.sources import Sources
from autocodabench.core.results import Question
from autocodabench.spec.reading import put
from autocodabench.spec.spec_file import read_spec

SPEC = """
spec: 1
title: Search
data: {source: clicks.csv, target: clicked, group: query, hidden: [user]}
split: {kind: grouped, feedback: 0.2, final: 0.2, seed: 3}
metrics: [{better: lower}]
timezone: AoE
time_limit: 120
registration: approval
submission_rule: Force_Best
phases:
  - {start: 2031-03-01, end: 2031-03-31, per_day: 5, total: 50}
  - {start: 2031-04-02, days: 7, total: 2, hide_scores: true, migrate: true, time_limit: 300}
"""
FOLDERS = ("feedback", "final")


def table(queries, columns=("query", "length"), first=0):
    """Three rows for each query."""
    rows = [{"query": query + first, "length": 10 * query + row, "user": 1} for query in queries for row in range(3)]
    return "\n".join([",".join(columns), *(",".join(str(row[name]) for name in columns) for row in rows)])


def data(train=range(30), feedback=range(30, 40), final=range(40, 50), columns=("query", "length")):
    files = {}
    for name, queries in zip(FOLDERS, (feedback, final), strict=True):
        files[f"in_{name}/X_train.csv"] = table(train, columns)
        files[f"in_{name}/X_test.csv"] = table(queries, columns)
        files[f"ref_{name}/y_test.csv"] = "clicked\n" + "1\n" * 3 * len(queries)
    return files


def faults(settings=None, files=None, reading=None, own_sizes=None):
    """Those of a right bundle, after these changes."""
    folder = tiny_bundle({"scoring/score.py": "open('y_test.csv'); 'scores.json'", **data(), **(files or {})})
    written = yaml.safe_load((folder / "competition.yaml").read_text())
    written["tasks"] = [
        written["tasks"][0] | {"index": index, "input_data": f"in_{name}", "reference_data": f"ref_{name}"}
        for index, name in enumerate(FOLDERS)
    ]
    written["phases"] = yaml.safe_load("""
        - {name: One, start: '2031-03-01 12:00', end: '2031-04-01 11:59', tasks: [0], max_submissions: 50,
           execution_time_limit: 120, starting_kit: kit, hide_output: true, hide_prediction_output: true}
        - {name: Two, start: '2031-04-02 12:00', end: '2031-04-09 11:59', tasks: [1], max_submissions: 2,
           execution_time_limit: 300, hide_output: true, hide_score_output: true, auto_migrate_to_this_phase: true,
           hide_prediction_output: true}
    """)
    put(written, "leaderboards.0.submission_rule", "Force_Best")
    put(written, "leaderboards.0.columns.0.sorting", "asc")
    for field, value in (settings or {}).items():
        put(written, field, value)
    write(folder, {"competition.yaml": yaml.safe_dump(written)})
    return faults_in(folder, reading or read_spec(SPEC, "spec.yaml"), own_sizes)


def faults_in(folder, reading, own_sizes=None):
    linted = lint(Tree.of(folder))
    assert linted.clean, linted.findings
    given = Stated(reading, own_sizes), linted.root, linted.competition
    return [*settings_faults(*given), *split_faults(*given)]


def changed(**parts):
    return read_spec(yaml.safe_dump(yaml.safe_load(SPEC) | parts), "spec.yaml")


def test_a_faithful_bundle_has_no_fault():
    assert faults() == []


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({"phases.1.start": "2031-05-02 12:00", "phases.1.end": "2031-05-09 11:59"}, "start must be '2031-04-02 12:00"),
        ({"phases.0.end": "2031-03-31 23:59:59"}, "end must be '2031-04-01 11:59:59'"),
        ({"phases.1.end": "2031-05-09 11:59"}, "must span 7 days"),
        ({"phases.1.end": None}, "must span 7 days"),
        ({"phases.1.max_submissions": 20}, "max_submissions must be 2, and is 20"),
        ({"phases.0.max_submissions": 0}, "max_submissions must be 50"),
        ({"phases.0.max_submissions_per_day": 50}, "max_submissions_per_day must be 5, and is 50"),
        ({"phases.0.max_submissions_per_day": 0}, "max_submissions_per_day must be 5"),
        ({"phases.2": {"name": "More", "start": "2032-01-01", "tasks": [1]}}, "number of phases must be 2"),
        ({"phases.0.execution_time_limit": 600}, "execution_time_limit must be 120"),
        ({"phases.1.execution_time_limit": 120}, "execution_time_limit must be 300"),
        ({"phases.1.hide_output": False}, "hide_output must be true"),
        ({"phases.0.hide_output": False}, "'One', hide_output must be true"),
        ({"phases.1.hide_prediction_output": False}, "'Two', hide_prediction_output must be true"),
        ({"phases.1.auto_migrate_to_this_phase": False}, "auto_migrate_to_this_phase must be true"),
        ({"registration_auto_approve": True}, "registration_auto_approve must be false"),
        ({"leaderboards.0.submission_rule": "Add"}, "must be Force_Best"),
        ({"leaderboards.0.columns.0.sorting": "desc"}, "write sorting: asc"),
        ({"phases.1.tasks": [0]}, "in both the feedback set and the final set"),
    ],
)
def test_a_setting_that_departs_is_refused(settings, told):
    assert told in faults(settings)[0]


def sidecars(train, feedback):
    files = data(feedback=feedback, columns=["length"])
    for name, queries in zip(FOLDERS, (range(30, 40), range(40, 50)), strict=True):
        files |= {f"ref_{name}/groups_train.csv": table(train, ["query"])}
        files |= {f"ref_{name}/groups_test.csv": table(queries, ["query"])}
    return files


@pytest.mark.parametrize(
    ("files", "told"),
    [
        (data(feedback=range(10), final=range(10, 20)), "10 are in both the train set and the feedback set"),
        (data(final=range(29, 39), feedback=range(40, 50)), "1 are in both the train set and the final set"),
        ({"kit/data/X_train.csv": table([45])}, "in both the train set and the final set"),
        ({"in_final/X_test.csv": table(range(10), first=100)}, "Most rows of in_final/X_test.csv are also in"),
        (sidecars(range(30), range(10)), "Most rows of in_feedback/X_test.csv are also in"),
        (sidecars(range(1, 31), range(30, 40)), "1 are in both the train set and the feedback set"),
        (data(train=range(10)), "The bundle has train 30, feedback 30, final 30 rows"),
        (data(columns=["length"]), "write it to groups_train.csv"),
        (data(columns=["query", "length", "user"]), "has the column 'user'"),
        ({"kit/more.jsonl": '{"length": 1}\n{"length": 2, "user": 1}'}, "kit/more.jsonl has the column 'user'"),
        ({"kit/more.jsonl": "{"}, "kit/more.jsonl cannot be read"),
        ({"in_final/more.parquet": b"PAR1"}, "in_final/more.parquet cannot be checked"),
        ({"in_final/X_test.csv": "query,clicked\n" + "40,1\n" * 30}, "has the target 'clicked'"),
        ({"ref_final/y_test.csv": "clicked\n1\n"}, "ref_final/y_test.csv has 1"),
        ({"ref_final/y_test.csv": None, "ref_final/labels.npy": b"1"}, "Write CSV files with a header"),
        ({"scoring/score.py": "open('labels.npy'); 'scores.json'"}, "which the scorer reads"),
    ],
)
def test_data_that_departs_or_cannot_be_checked_is_refused(files, told):
    assert told in faults(files=files)[0]


def test_groups_may_be_kept_from_participants():
    assert faults(files=sidecars(range(30), range(30, 40))) == []


@pytest.mark.parametrize(("count", "is_met"), [(30, True), (10, True), (31, False)])
def test_a_count_is_exact_in_rows_or_in_groups(count, is_met):
    spec = SPEC.replace("feedback: 0.2, final: 0.2", f"feedback: {count}, final: {count}")
    assert (faults(reading=read_spec(spec, "spec.yaml")) == []) == is_met


def test_defaults_and_tentative_values_bind_nobody_and_the_organiser_is_told():
    assert faults_in(tiny_bundle(folder="plain", results=True), read_spec("spec: 1", "spec.yaml")) == []
    question = Question(line=13, quote="Two, or so.", field="phases.1.total", question="?", suggestion="")
    doubted = replace(read_spec(SPEC, "spec.yaml"), tentative=frozenset({"phases.1.total"}), asked=(question,))
    assert faults({"phases.1.max_submissions": 20}, reading=doubted) == []
    warned = " ".join(each.message for each in unchecked(Stated(doubted)))
    assert '"Two, or so." was not understood' in warned and "follow split.seed" in warned


def test_a_phase_that_runs_code_hides_its_output_unless_the_plan_says_otherwise():
    sealed = [f"In the phase 'Only', {key} must be true." for key in ("hide_output", "hide_prediction_output")]
    bundle = tiny_bundle(folder="plain")
    assert faults_in(bundle, read_spec("spec: 1", "spec.yaml")) == sealed
    assert faults_in(bundle, read_spec("spec: 1\nphases: [{hide_scores: false}]", "spec.yaml")) == sealed
    assert faults_in(bundle, read_spec("spec: 1\nphases: [{hide_logs: false}]", "spec.yaml")) == sealed[1:]
    shown = read_spec(SPEC.replace("total: 50", "total: 50, hide_logs: false"), "spec.yaml")
    assert faults(reading=shown) == ["In the phase 'One', hide_output must be false."]


def test_the_protocol_and_a_column_for_each_metric_are_held():
    assert "must have no ingestion program" in faults(reading=changed(submission="results"))[0]
    assert "each of the plan's 2 metrics" in faults(reading=changed(metrics=[{"better": "lower"}, {"name": "MAP"}]))[0]


def test_an_own_split_is_held_to_the_sizes_of_its_tables():
    names = {"train": "train.jsonl", "feedback": "feedback.jsonl", "final": "final.jsonl"}
    reading = changed(data=names | {"target": "clicked"}, split={})

    def with_training_rows(labelled, unlabelled):
        texts = ['{"clicked": 1}\n' * labelled + '{"a": 1}\n' * unlabelled, *['{"clicked": 1}\n' * 30] * 2]
        folder = write("given", dict(zip(names.values(), texts, strict=True)))
        sizes = own_sizes(reading.draft, Sources(folder, {key: folder / name for key, name in names.items()}))
        return faults(reading=reading, own_sizes=sizes)

    assert with_training_rows(90, 0) == with_training_rows(90, 5) == []
    assert "train.jsonl has 95 rows, but the bundle's train set has 90" in with_training_rows(95, 0)[0]
    assert "not checked which rows" in " ".join(each.message for each in unchecked(Stated(reading)))


def test_sets_that_overlap_under_new_ids_and_file_names_are_found():
    def images(folder, name, contents):
        files = {f"{folder}/files/{name}_{number}.png": str(each) for number, each in enumerate(contents)}
        rows = [f"{name}_{number},files/{name}_{number}.png" for number in range(len(files))]
        return files | {f"{folder}/X_{name}.csv": "\n".join(["id,image", *rows])}

    reading = changed(data={"source": "digits"}, split={"feedback": 0.2, "final": 0.2})
    files = images("in_feedback", "train", range(90)) | images("in_feedback", "test", range(90, 120))
    files |= images("in_final", "train", range(90))
    assert faults(files=files | images("in_final", "test", range(120, 150)), reading=reading) == []
    assert (
        "Most rows of in_final/X_test"
        in faults(files=files | images("in_final", "test", range(30)), reading=reading)[0]
    )


def test_each_of_several_targets_must_be_scored():
    reading = changed(task="regression", data={"source": "a.csv", "target": ["clicked", "paid"]})
    assert "lacks paid" in faults(reading=reading)[0]


def test_a_series_may_be_in_every_set_and_what_has_only_a_name_is_reported():
    reading = changed(
        task="forecasting",
        data={"source": "a.csv", "target": "clicked", "group": "query", "time": "length"},
        split={"feedback": 0.2, "final": 0.2},
        metrics=[{"name": "MASE"}],
        baseline={"name": "naive"},
    )
    later = {
        f"in_{name}/X_test.csv": "query,length\n" + "".join(f"{query},{day}\n" for query in range(30))
        for name, day in zip(FOLDERS, (1000, 1001), strict=True)
    }
    assert faults(files=later, reading=reading) == []
    warned = " ".join(each.message for each in unchecked(Stated(reading)))
    assert all(each in warned for each in ("metric MASE", "baseline naive", "each query", "data.time"))


def test_the_example_has_the_stated_settings_even_without_a_metric_or_a_task():
    reading = read_spec(SPEC.replace("lower", "higher"), "spec.yaml")
    example = yaml.safe_load(example_files(reading, "some/image:1", Path())["competition.yaml"])
    settings = {key: example[key] for key in ("registration_auto_approve", "leaderboards")}
    phases = [phase | {"public_data": "kit", "starting_kit": "kit"} for phase in example["phases"]]
    assert faults(settings | {"phases": phases}, reading=reading) == []
