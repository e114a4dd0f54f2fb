"""Porting predictions that carry ids, and what comes along to make them."""

import json
import tempfile
from pathlib import Path

import pytest
from helpers import MODEL, tiny_bundle, write

from autocodabench.audit.lint import lint
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.repair.driver import driver_files
from autocodabench.repair.interface import DRIVER, learn_interface
from autocodabench.repair.predictions.identified import OfAnotherTask
from autocodabench.repair.predictions.layout import port_predictions

LABELS = "id,prediction\nb,x\nc,x\na,x\n"
NUMBERED = "id,prediction\n002,x\n000,x\n001,x\n"
CLASSES = "id,cat,dog\nb,0.5,0.5\nc,0.5,0.5\na,0.5,0.5\n"
RIGHT = "id,prediction\nb,two\nc,three\na,one\n"


def interface_of(solution, other=None):
    """Of the first task of a results bundle. `other` is the solution for a second one."""

    def add_task(competition):
        competition["tasks"].append(competition["tasks"][0] | {"index": 1, "name": "U", "reference_data": "other"})
        competition["solutions"].append({"index": 1, "path": "second", "tasks": [1]})
        competition["phases"][0]["tasks"].append(1)

    files = {"solution/predictions.txt": None, "other/labels.txt": "1"}
    for folder, content in (("solution", solution), ("second", other or {})):
        files |= {f"{folder}/{name}": text for name, text in content.items()}
    linted = lint(Tree.of(tiny_bundle(files, add_task if other else None, results=True)))
    return learn_interface(linted.root, linted.competition, linted.competition.tasks[0])


def ported(text, example=LABELS, other=None, name="predictions.csv", **known):
    interface = interface_of({name: example}, other and {name: other})
    folder = write(tempfile.mkdtemp(dir="."), {f"mine{Path(name).suffix}": text})
    port_predictions(folder, interface, **known)
    return (folder / name).read_text()


@pytest.mark.parametrize(
    "text",
    [
        "id,prediction\na,one\nb,two\nc,three\n",
        "label;Ticket ID\r\nthree;c\r\none;a\r\ntwo;b\r\n",
        "key,answer\na,one\nb,two\nc,three\n",
        ",id,y\n0,a,one\n1,b,two\n2,c,three\n",
        "a\tone\nc\tthree\nb\ttwo\n",
        "label\ntwo\nthree\none\n",
        ",0\n0,two\n1,three\n2,one\n",
    ],
)
def test_each_value_stays_with_its_id(text):
    assert ported(text) == RIGHT


@pytest.mark.parametrize(
    "text",
    [
        "id,dog,cat\na,0.9,0.1\nb,0.8,0.2\nc,0.7,0.3\n",
        "p_dog;p_cat;Id\n0,9;0,1;a\n0,8;0,2;b\n0,7;0,3;c\n",
        "id,0,1\na,0.1,0.9\nb,0.2,0.8\nc,0.3,0.7\n",
        "dog,cat\n0.8,0.2\n0.7,0.3\n0.9,0.1\n",
    ],
)
def test_each_probability_stays_with_its_class(text):
    assert ported(text, CLASSES) == "id,cat,dog\nb,0.2,0.8\nc,0.3,0.7\na,0.1,0.9\n"


@pytest.mark.parametrize(
    ("text", "example"),
    [
        ('id,prediction\nb,"x,y"\nc,\na,y\n', LABELS),
        ("id,folk,pop\nb,1,0\nc,0,0\na,1,1\n", LABELS),
        ("id,prediction\nb,x\nb,y\na,x\n", LABELS),
        ("id,prediction\n0,x\n1,y\n2,x\n", LABELS),
        ("id,first,second\nb,0.1,0.9\nc,0.1,0.9\na,0.1,0.9\n", CLASSES),
        ("7,0.1\n9,0.2\n8,0.3\n", CLASSES),
        (",0\n0,x\n1,y\n2,z\n", NUMBERED),
    ],
    ids=["tags", "a column a tag", "repeated", "unknown", "other names", "unknown and no header", "index or ids"],
)
def test_what_is_right_or_unclear_is_left_for_the_scorer(text, example):
    assert ported(text, example) == text


def test_ids_get_back_the_zeros_that_a_spreadsheet_took():
    assert ported("ID,label\n0,a\n1,b\n2,c\n", NUMBERED) == "id,prediction\n002,c\n000,a\n001,b\n"


@pytest.mark.parametrize(
    "text", ["id,label\n3,x\n4,y\n5,z\n", "3,x\n4,y\n5,z\n", ",id,label\n0,3,x\n1,4,y\n2,5,z\n", "y,key\nx,3\ny,4\nz,5"]
)
def test_the_ids_of_another_phase_are_never_replaced(text):
    with pytest.raises(OfAnotherTask, match="--task 1"):
        ported(text, NUMBERED, "id,prediction\n005,x\n003,x\n004,x\n")


def test_ids_are_added_only_where_the_test_set_is_certain():
    bare, other = "two\nthree\none\n", "id,prediction\nd,x\ne,x\nf,x\n"
    assert ported(bare, other=other) == bare
    assert ported(bare, other=other, is_for_this_task=True) == RIGHT
    assert "id" not in ported(f"zero\n{bare}", other=f"{other}g,x\n")
    assert ported(bare, other=f"{other}g,x\n") == RIGHT


def test_lists_in_json_lines_stay_with_their_ids():
    def lines(keys, *records):
        return "".join(json.dumps(dict(zip(keys, each, strict=True))) + "\n" for each in records)

    example = lines(["id", "prediction"], ("b", ["O"]), ("a", ["O", "O"]))
    given = lines(["tags", "sentence_id"], (["B-X", "O"], "a"), (["B-Y"], "b"))
    wanted = lines(["id", "prediction"], ("b", ["B-Y"]), ("a", ["B-X", "O"]))
    assert ported(given, example, name="predictions.jsonl") == wanted


def test_the_drivers_modules_come_along_but_nothing_of_the_baseline():
    driver = "from reading import load\nfrom model import Model\nX = load()\nmodel = Model()\nmodel.fit(X)\n"
    solution = {DRIVER: driver, "reading.py": "import deep", "deep.py": "", "model.py": "import net", "net.py": ""}
    interface = interface_of(solution)
    assert sorted(driver_files(interface, {})) == ["deep.py", DRIVER, "reading.py"]
    beside_own = driver_files(interface, {"reading.py": b"mine = 1"})
    assert sorted(beside_own) == ["deep.py", "kit_reading.py", DRIVER]
    assert beside_own[DRIVER].startswith(b"from kit_reading import load\n")


@pytest.mark.parametrize(
    "driver", ["import baseline\nbaseline.run()", f"{MODEL}\nmodel = Model()\nmodel.fit([1], [1])"]
)
def test_a_driver_with_a_model_of_its_own_is_not_run_for_a_submission(driver):
    files = driver_files(interface_of({DRIVER: driver, "baseline.py": MODEL}), {})
    assert list(files) == [DRIVER] and b'import_module("model")' in files[DRIVER]
