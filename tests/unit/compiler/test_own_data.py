"""The organiser's own split, text and files ship whole, give no label away, or stop the build by name."""

import json
import os
import re
import shutil
import tarfile
from pathlib import Path

import pytest
from helpers import write
from laid_out import jsonl, laid_out, png, shipped

from autocodabench.compiler import shelves
from autocodabench.compiler.spec_words import worded_for
from autocodabench.core.errors import InputError
from autocodabench.core.results import Failure
from autocodabench.spec.reading import Origin

TRAIN = "k,g,a,y\n1,u,5,no\n2,u,6,yes\n3,v,7,no\n"
JSONL = {"train": "train.jsonl", "test": "test.jsonl"}
FOLDERS = {"train": "train", "test": "test", "target": None}
MASKS = {"task": "segmentation", "metric": "Dice", "files": ["image"]}
SERIES = {"task": "forecasting", "metric": "MASE", "time": "t"}
TAGS = {"task": "multilabel", "metric": "micro F1"}
TAGGED = {"task": "tagging", "metric": "span F1", **JSONL}


def folders(count=30):
    places = [(part, label, n) for part in ("train", "test") for label in ("NA", "cat") for n in range(count)]
    return {f"{part}/{label}/{label}_{n}.PNG": png(number, 1) for number, (part, label, n) in enumerate(places)}


def tables(test, train=TRAIN):
    return {"train.csv": train, "test.csv": test}


def masks(mask):
    images = {"a.png": png(1), "b.png": png(2), "m.png": png(255), "n.png": mask}
    return tables("image,y\nb.png,n.png\n", "image,y\na.png,m.png\n") | images


def test_tables_of_a_split_may_differ_in_order_case_and_separator():
    laid_out(tables("Y;extra;A;G;K\nyes;0;8,5;w;007\n"), id="k", group="g")
    assert shipped("X_1") == [{"id": "007", "a": "8.5"}] and shipped("y_1") == [{"id": "007", "y": "yes"}]
    assert [row["id"] for row in shipped("X_0")] == ["1", "2", "3"]


def test_free_text_ships_as_written():
    texts = ["NA", "  padded ", "one\rtwo", 'a "b", c\n\nd', "", "żółw\u2028", "007"]
    records = jsonl(*({"t": text, "y": "ab"[n % 2]} for n, text in enumerate(texts)))
    laid_out({"train.jsonl": "\ufeff" + records.replace("}\n", "}\r\n"), "test.jsonl": records}, text=["t"], **JSONL)
    assert [row["t"] for row in shipped("X_0")] == texts


def test_files_get_neutral_names_and_lose_nothing_else():
    files = folders()
    facts = laid_out(files | {"train/cat/.DS_Store": "x", "train/README.md": "x"}, **FOLDERS)
    assert facts.classes == ["NA", "cat"] and not facts.table.doubts
    label_of = {content: name.split("/")[1] for name, content in files.items()}
    for number in (0, 1):
        for x, y in zip(shipped(f"X_{number}"), shipped(f"y_{number}"), strict=True):
            assert re.fullmatch(r"files/(train|test)_\d\d\.png", x["image"])
            assert label_of[Path(f"out/X_{number}", x["image"]).read_bytes()] == y["label"]
    for rows in (shipped("y_1"), sorted(shipped("y_1"), key=lambda row: row["id"])):
        assert sum(a["label"] != b["label"] for a, b in zip(rows, rows[1:], strict=False)) > 15  # noqa: RUF007


def test_the_order_of_test_rows_depends_on_content_and_not_on_place(monkeypatch):
    def order(place, files):
        monkeypatch.chdir(write(place, {"keep": ""}))
        laid_out(files, **FOLDERS)
        return [row["label"] for row in shipped("y_1")]

    first = order("one", folders())
    assert order("two", folders()) == first
    assert order("three", folders() | {"train/cat/cat_0.PNG": png(9, 9)}) != first


def test_many_files_are_packed(monkeypatch):
    monkeypatch.setattr(shelves, "MAX_LOOSE_FILES", 10)
    laid_out(folders(), **FOLDERS)
    with tarfile.open("out/X_1/files_test.tar") as archive:
        assert archive.getnames() == [row["image"] for row in shipped("X_1")]


def test_a_forecast_ships_in_time_with_iso_dates_and_its_steps():
    train = "t,s,y\n" + "".join(f"{day}.01.2027,{s},{day}\n" for s in "ab" for day in (16, 14, 15))
    laid_out(tables("t,s,y\n17.01.2027,b,1\n", train), group="s", season=2, **SERIES)
    assert [(row["t"], row["s"], row["step"]) for row in shipped("X_0")[:3] + shipped("X_1")] == [
        ("2027-01-14", "a", "0"),
        ("2027-01-14", "b", "0"),
        ("2027-01-15", "a", "1"),
        ("2027-01-17", "b", "3"),
    ]


def test_tokens_and_tags_in_a_table_are_lists():
    table = """source,words,y\nweb,Ada,B-PER\nweb,"['in', 'New York']","['O', 'B-LOC']"\n"""
    laid_out(tables(table, table), task="tagging", metric="span F1")
    assert [json.loads(row["words"]) for row in shipped("X_0")] == [["Ada"], ["in", "New York"]]


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        (tables("k,g,a,y\n3,w,1,no\n"), {"id": "k"}, "test.csv, line 2: the id '3' is repeated from train.csv, line 4"),
        (tables("k,g,a,y\n4,v,1,no\n"), {"group": "g"}, "test.csv, line 2: the g 'v' is also in train.csv, line 4"),
        (tables("k,g,a\n4,w,1\n"), {}, "test.csv has no column 'y'"),
        (tables("k,g,a,y\n4,w,1,\n"), {}, "test.csv has no row with a value for 'y'"),
        (tables("k,g,a,y\n4,w,x,no\n"), {}, "test.csv, line 2: 'x' in column 'a' is not a number"),
        (tables("k,a,y\nno_2,1,no\n", "k,a,y\nno_1,1,no\nyes1,1,yes\n"), {"id": "k"}, "holds its label 'no'"),
        (
            tables("f,y\ngone.png,a\n", "f,y\nok.png,b\n") | {"ok.png": png()},
            {"files": ["f"]},
            "line 2: the file gone.png is not in",
        ),
        (folders(3) | {"test/cat/cut.png": png(7)[:45]}, FOLDERS, "cat/cut.png cannot be read as an image"),
        (folders(3) | {"test/cat/notes.txt": "hello"}, FOLDERS, "cat/notes.txt is no image"),
        (folders(3) | {"test/lost.png": png()}, FOLDERS, "lost.png outside every class"),
        (
            {"train.jsonl": '{"a": 1, "y": "b"}\n{"a": ', "test.jsonl": "{}"},
            JSONL,
            "train.jsonl, line 2: it is not JSON",
        ),
        (masks(png(255, size=(3, 4))), MASKS, "n.png is 3 × 4 pixels, but its image is 4 × 4"),
        (masks(png((255, 0, 0), mode="RGB")), MASKS, "n.png is in colour"),
        (tables("t,y\n2,1\n", "t,y\n1,1\n3,2\n"), SERIES, "has 2 in the test set, before 3 in the train set"),
        (tables("t,y\n3,1\n", "t,y\n1,1\n1,2\n"), SERIES, "has two rows for 1"),
        (tables("t,y\n3,1\n", "t,y\n1,5\n2,5\n"), SERIES, "its MASE is not defined"),
        (tables("a,y\n1,x\n", 'a,y\n1,"x,z"\n'), TAGS, "seem to be parted by ','"),
        (tables("a,y\n1,x\n", "a,y\n1,x z\n2,NaN\n"), TAGS, "line 3: 'NaN' may be a tag, no tag or a gap"),
        (
            dict.fromkeys(JSONL.values(), jsonl({"w": ["a"], "y": ["O", "O"]})),
            TAGGED,
            "there are 2 tags, but 'w' has 1",
        ),
        (dict.fromkeys(JSONL.values(), jsonl({"w": ["a", "b"], "y": [0, 3]})), TAGGED, "'0' is not in BIO form"),
    ],
)
def test_a_fault_in_the_data_is_named(files, options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        laid_out(files, **options)


@pytest.mark.parametrize("cell", ["../secret.png", "link.png", "{absolute}"])
def test_no_path_leads_out_of_the_data(cell):
    secret = write(".", {"secret.png": png(3), "in/ok.png": png(4)}) / "secret.png"
    os.symlink(secret.resolve(), "in/link.png")
    with pytest.raises(InputError, match="leads out of"):
        laid_out(tables(f"f,y\n{cell.format(absolute=secret.resolve())},a\n", "f,y\nok.png,b\n"), files=["f"])


def test_one_table_cannot_be_two_sets():
    with pytest.raises(Failure, match="named for two sets"):
        laid_out({"train.csv": TRAIN}, test="./train.csv")


def test_what_may_give_labels_away_is_a_doubt():
    files = folders(3)
    (doubt,) = laid_out(files | {"test/cat/again.png": files["train/cat/cat_0.PNG"]}, **FOLDERS).table.doubts
    assert "test/cat/again.png" in doubt.message
    shutil.rmtree("out")
    rows = [f"{n},1,{'ab'[n >= 50]}\n" for n in range(100)]
    (doubt,) = laid_out(tables("k,a,y\n" + "".join(rows[::2]), "k,a,y\n" + "".join(rows[1::2])), id="k").table.doubts
    assert "the ids give labels away" in doubt.message


def test_ids_in_the_order_of_relevance_and_inputs_that_hold_the_label_are_doubts():
    rows = [f"{n},q{n // 4},1,{3 - n % 4}\n" for n in range(48)]
    files = tables("k,q,a,y\n" + "".join(rows[:24]), "k,q,a,y\n" + "".join(rows[24:]))
    (doubt,) = laid_out(files, task="ranking", metric="MAP", id="k", group="q").table.doubts
    assert "follows the target" in doubt.message
    shutil.rmtree("out")
    table = "name,y\n" + "".join(f"scan_{label}_{n},{label}\n" for n in range(10) for label in ("ill", "well"))
    (doubt,) = laid_out(tables(table, table)).table.doubts
    assert "'name' holds the label" in doubt.message


def test_a_column_of_paths_must_be_declared():
    with pytest.raises(InputError, match="the column 'image' holds the path of a file"):
        laid_out(tables("image,y\nill/a.png,ill\n", "image,y\nill/a.png,well\n") | {"ill/a.png": png()})


def test_tags_that_come_in_lists_may_hold_spaces():
    records = jsonl({"a": 1, "y": ["Sci Fi", "Drama"]}, {"a": 2, "y": []})
    laid_out(dict.fromkeys(JSONL.values(), records), **TAGS, **JSONL)
    assert [row["y"] for row in shipped("y_0")] == ["Drama|Sci Fi", ""]


def test_a_spec_gets_advice_in_its_own_keys():
    with pytest.raises(InputError) as raised:
        laid_out(tables("k,g,a,y\n4,NA,1,no\n"), group="g")
    assert worded_for(Origin("s.yaml", {}), str(raised.value)).endswith("or list NA under data.not_missing.")


def test_labels_that_are_joined_tags_are_a_doubt():
    table = "a,y\n" + "".join(f"1,{label}\n" for label in ["x", "z", "w", "x z", "z w", "x z w"])
    (doubt,) = laid_out(tables(table, table)).table.doubts
    assert "multilabel" in doubt.fix
