"""What an author starts with: the example of the nearest kind, and the organiser's data."""

import ast
import json
from pathlib import Path

import pytest
import yaml
from helpers import write

from autocodabench.agents.example import example_files
from autocodabench.agents.given_data import named_data
from autocodabench.agents.nearest_kind import nearest_task
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.core.errors import InputError
from autocodabench.procedures.understanding import Given
from autocodabench.repair.interface import _reads_classes
from autocodabench.repair.sources import is_python, script_of
from autocodabench.spec.reader.read import read_plan
from autocodabench.spec.spec_file import read_spec
from autocodabench.spec.tasks import TASKS


def example(**values):
    return example_files(read_spec(json.dumps({"spec": 1} | values), "spec.yaml"), "some/image:1", Path())


@pytest.mark.parametrize("submission", ["code", "results"])
@pytest.mark.parametrize("task", TASKS)
def test_the_example_is_of_the_plans_kind(task, submission):
    files = example(task=task, submission=submission, split={"feedback": 0.2, "final": 0.2})
    for name in filter(is_python, files):
        ast.parse(script_of(name, files[name]))
    written = yaml.safe_load(files["competition.yaml"])
    takes_code = submission == "code"
    hides_logs = takes_code or task == "custom"  # its metric is the organiser's own
    assert written["description"].startswith(f"A {task} task")
    assert ["ingestion_program" in each for each in written["tasks"]] == [takes_code] * 2
    assert [(each["tasks"], each.get("hide_output", False)) for each in written["phases"]] == [
        ([0], hides_logs),
        ([1], hides_logs),
    ]
    assert written["solutions"][0]["tasks"] == ([0, 1] if takes_code else [0])
    for solution in written["solutions"]:
        assert f"{solution['path']}/{'model' if takes_code else 'make_predictions'}.py" in files
    (column,) = written["leaderboards"][0]["columns"]
    assert f'"{column["key"]}"' in files["scoring_program/metrics.py"].decode()
    assert b"ids = " in files["scoring_program/score.py"]


@pytest.mark.parametrize(
    ("values", "file", "code"),
    [
        ({"task": "classification", "ids": False}, "score.py", "predictions.txt"),
        ({"task": "tagging", "ids": False}, "score.py", "predictions.jsonl"),
        ({"task": "classification", "data": {"source": "photos"}}, "model.py", "read_image"),
        ({"task": "classification", "output": "probabilities"}, "metrics.py", "y_score"),
        ({"task": "multilabel", "data": {"text": ["body"]}}, "model.py", "TfidfVectorizer"),
        ({"task": "regression", "data": {"target": ["x", "y"]}}, "score.py", '"first", "second"'),
        ({"task": "ranking", "metrics": [{"name": "MRR"}]}, "metrics.py", "def reciprocal_rank"),
        ({"task": "tagging", "baseline": {"name": "majority tag"}}, "model.py", "gives every token"),
    ],
)
def test_the_example_follows_the_plans_ids_inputs_outputs_and_names(values, file, code):
    folder = "solutions/baseline" if file == "model.py" else "scoring_program"
    assert code in example(**values)[f"{folder}/{file}"].decode()


@pytest.mark.parametrize(
    ("said", "task"),
    [
        ("Give each song any number of tags, in a multi-label classification.", "multilabel"),
        ("Order the documents of each query by their relevance.", "ranking"),
        ("Say how next year goes for each time series.", "forecasting"),
        ("Find the named entities.", "tagging"),
        ("Draw a mask round each cell.", "segmentation"),
        ("Translate each sentence into French.", "custom"),
        ("Guess the price, with a low squared error.", "regression"),
        ("Play a game.", "classification"),
        ("Regression.\n## Data\nSales of masks, from a forecast office.", "regression"),
    ],
)
def test_a_task_that_is_not_understood_gets_the_nearest_kind_by_its_words(said, task):
    assert nearest_task(read_plan(f"# Contest\n## Task\n{said}\n", "plan.md")) == task


def given_to_author(spec, files):
    given = Given(str(write("given", {"spec.yaml": f"spec: 1\n{spec}", "private.txt": "x", **files}) / "spec.yaml"))
    draft = given.reading.draft
    return list(Tree.of(named_data(draft, given.sources(draft, given.reading.origin), Path())).files)


def test_an_author_gets_every_class_folder_of_an_own_split():
    files = {"test/cat/2.png": "2", "train/cat/1.png": "1"}
    assert given_to_author("data: {train: train, test: test}", files) == list(files)


def test_an_author_gets_the_files_that_the_tables_name_and_no_others():
    spec = "task: segmentation\ndata: {source: tables/all.csv, files: [image], target: mask}"
    files = {"images/1.png": "1", "tables/all.csv": "image,mask\nimages/1.png,masks/1.png\n", "tables/masks/1.png": "2"}
    assert given_to_author(spec, files) == list(files)
    Path("given/images/1.png").unlink()
    with pytest.raises(InputError, match=r"all.csv, line 2: 'images/1.png' is not in"):
        given_to_author(spec, {})


@pytest.mark.parametrize("task", ["classification", "regression", "ranking", "forecasting", "tagging", "custom"])
def test_reformat_can_tell_from_our_programs_whether_targets_are_classes(task):
    ingestion = example(task=task, submission="code")["ingestion_program/ingestion.py"]
    assert _reads_classes({"ingestion.py": ingestion}) == (task == "classification")
