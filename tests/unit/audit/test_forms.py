"""Predictions of every form are recognised, get their truth, and are written back in that form."""

import io
import json
import tracemalloc

import numpy as np
import pytest
from audits import GUESSES, IDS, LABELS, WEIGHTS, table
from helpers import write

from autocodabench.audit.probes.changes import CHANGES
from autocodabench.audit.probes.predictions import find_predictions
from autocodabench.codabench.bundle.tree import Tree

NUMBERS = [id[1:] for id in IDS]
CLASSES = sorted(set(LABELS))


def array(values):
    saved = io.BytesIO()
    np.save(saved, np.array(values))
    return saved.getvalue()


def records(labels):
    return [{"id": id, "answer": label} for id, label in zip(IDS, labels, strict=True)]


FORMS = {
    "lines": lambda labels: {"p.txt": table(labels)},
    "csv": lambda labels: {"p.csv": table(id=IDS, prediction=labels)},
    "tsv without a header": lambda labels: {"p.tsv": table(IDS, labels).replace(",", "\t")},
    "a column for each class": lambda labels: {
        "p.csv": table(id=IDS, **{name: [int(name == label) for label in labels] for name in CLASSES})
    },
    "mapping": lambda labels: {"p.json": json.dumps(dict(zip(IDS, labels, strict=True)))},
    "wrapped records": lambda labels: {"p.json": json.dumps({"team": "a", "predictions": records(labels)})},
    "jsonl": lambda labels: {"p.jsonl": "".join(json.dumps(each) + "\n" for each in records(labels))},
    "numpy": lambda labels: {"p.npy": array(labels)},
}


def recognised(files, reference=None):
    reference = reference or {"truth.csv": table(id=IDS, label=LABELS)}
    (found,) = find_predictions(Tree.of(write("output", files)), Tree.of(write("reference", reference)))
    return found


def written(found, change):
    edits = found.edits(CHANGES[change].make(found))
    return {name: entry.open().read() for name, entry in edits.items() if entry}


def as_bytes(files):
    return {name: content.encode() if isinstance(content, str) else content for name, content in files.items()}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_each_form_is_written_back_as_it_was_and_with_the_truth(form):
    found = recognised(form(GUESSES) | {"metadata.json": '{"a": 1, "b": 2, "c": 3}', "model.py": "1\n2\n3\n"})
    assert written(found, "unchanged") == as_bytes(form(GUESSES))
    assert written(found, "truth") == as_bytes(form(LABELS))
    for change in CHANGES.values():
        assert not (rows := change.make(found)) or found.edits(rows)


def test_a_file_as_a_spreadsheet_saves_it_reads_like_a_clean_one():
    saved = b"\xef\xbb\xbf" + table(ID=IDS, Label=GUESSES).replace(",", ";").replace("\n", "\r\n").encode()
    assert [row[1] for row in recognised({"p.CSV": saved}).truth] == LABELS


def test_a_folder_gets_the_reference_files_of_the_same_number():
    found = recognised({f"out/pred_{n}.txt": "0" for n in range(5)}, {f"gt_{n}.txt": str(n) for n in range(5)})
    assert written(found, "truth") == {f"out/pred_{n}.txt": str(n).encode() for n in range(5)}
    assert written(found, "nan")["out/pred_1.txt"] == b"nan\n"


def test_a_truth_of_another_form_is_not_used():
    assert recognised({"p.txt": table(WEIGHTS)}).truth is None


def test_nan_changes_nothing_where_json_holds_no_number():
    found = recognised(FORMS["mapping"](GUESSES))
    assert CHANGES["nan"].make(found) == found.rows


def test_positions_have_no_range_of_labels():
    spans = json.dumps({id: {"start": number % 7, "end": number % 7 + 2} for number, id in enumerate(IDS)})
    found = recognised({"p.json": spans}, {"truth.json": spans})
    assert found.truth and CHANGES["out-of-range"].make(found) is None


@pytest.mark.parametrize(
    ("text", "keys", "values"),
    [
        (table(Nr=NUMBERS, Arbre=GUESSES), [0], [1]),
        (table(shop=["a", "b"] * 45, sku=[n // 2 for n in range(90)], h1=WEIGHTS), [0, 1], [2]),
        ("".join(f"{n // 9} Q0 d{n % 9} {n % 9} 0.{n} mine\n" for n in range(90)), [0, 2], [3, 4]),
    ],
)
def test_ids_are_known_by_telling_the_rows_apart_whatever_their_titles(text, keys, values):
    sheet = recognised({"p.txt": text}, {"truth.txt": text}).sheet
    assert (sheet.keys, sheet.values) == (keys, values)


def test_whole_numbers_that_the_truth_lacks_are_values():
    found = recognised({"p.csv": table(NUMBERS, NUMBERS)}, {"t.csv": table(range(2000, 2090), range(90))})
    assert not found.sheet.keys and found.truth[1] == ("2001", "1")


def test_an_archive_of_arrays_is_a_table():
    def archive(values):
        saved = io.BytesIO()
        np.savez(saved, ids=IDS, speed=values, version=1)
        return saved.getvalue()

    found = recognised({"p.npz": archive(WEIGHTS)}, {"t.npz": archive(WEIGHTS[::-1])})
    again = np.load(io.BytesIO(written(found, "truth")["p.npz"]))
    assert (again["speed"].tolist(), again["version"]) == (WEIGHTS[::-1], 1)


def test_training_labels_are_not_the_truth_and_a_log_is_no_prediction():
    files = {"p.csv": table(id=IDS, label=GUESSES), "history.csv": table(epoch=[1, 2, 3], loss=[0.5, 0.4, 0.3])}
    reference = {"train_labels.csv": table(id=IDS, label=GUESSES), "reference.csv": table(id=IDS, label=LABELS)}
    assert [row[1] for row in recognised(files, reference).truth] == LABELS


@pytest.mark.parametrize("tags", [[[]] * 90, [None, ["ash"]] * 45], ids=["none at all", "null first"])
def test_every_change_copes_with_rows_without_tags(tags):
    truth = json.dumps(records([[label] for label in LABELS]))
    found = recognised({"p.json": json.dumps(records(tags))}, {"t.json": truth})
    made = [name for name, change in CHANGES.items() if change.make(found) and written(found, name)]
    assert {"unchanged", "reordered", "dropped"} <= set(made)


def test_no_change_holds_the_rows_many_times_over():
    ids = [f"r{number}" for number in range(2000)]
    files = {"p.csv": table(id=ids, label=["ash", "elm"] * 1000)}
    found = recognised(files, {"t.csv": table(id=ids, label=["ash", "ash", "elm", "elm", "oak"] * 400)})
    for name, change in CHANGES.items():
        tracemalloc.start()
        change.make(found)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert peak < 2000 * len(ids), name
