import io
import json
import stat
import zipfile
from random import Random

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from audits import GUESSES, IDS, WEIGHTS, doubts, said, table, variant
from audits import LABELS as TREES
from helpers import ids, tiny_bundle, zipped
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from autocodabench.audit.leaks.telling import is_recoding, pattern_in
from autocodabench.procedures.validate import validate

LABELS = "".join(f"{n * n % 7 % 3}\n" for n in range(5, 400, 3))


@pytest.mark.parametrize(
    "leak",
    [
        {"kit/notes.dat": LABELS},
        {"kit/extra.zip": zipped({"a/b.txt": LABELS})},
        {"kit/test.csv": "x;label\r\n" + "".join(f"{n}.5;{label}\r\n" for n, label in enumerate(LABELS.split()))},
    ],
)
def test_labels_are_found_by_content(leak):
    assert "label-leak" not in ids(validate(tiny_bundle({"reference/labels.txt": LABELS})))
    assert "label-leak" in ids(validate(tiny_bundle({"reference/labels.txt": LABELS} | leak)))


@pytest.mark.parametrize(("labels", "is_leak"), [("y_test.csv", False), ("labels.txt", True)])
def test_the_inputs_that_a_compiled_bundle_gives_its_metrics_are_no_leak(labels, is_leak):
    reference = {f"reference/{labels}": LABELS, "reference/test_rows.csv": "a\n1\n", "reference/files/a.wav": "sound"}
    assert ("label-leak" in ids(validate(tiny_bundle(reference | {"kit/files/a.wav": "sound"})))) == is_leak


CODES = [{"ash": 7, "elm": 2, "oak": 5}[label] for label in TREES]
TRAINED = [f"r{number}" for number in range(90)]
OTHER_WEIGHTS = [weight + 1 for weight in WEIGHTS]
PATIENTS = [f"p{number // 3}" for number in range(90)]


def training(**columns):
    return {"public/train.csv": table(**{"id": TRAINED, "weight": OTHER_WEIGHTS, "label": GUESSES} | columns)}


def images(name_of):
    return {name_of(id, label): f"{id} is an image".encode() * 9 for id, label in zip(IDS, TREES, strict=True)}


@pytest.mark.parametrize(
    ("files", "expected", "words"),
    [
        ({"kit/a.json": json.dumps(dict(sorted(zip(IDS, TREES, strict=True))))}, "label-leak", "kit/a.json"),
        ({"kit/a.tsv": table(id=IDS[::-1], fold=CODES[::-1]).replace(",", "\t")}, "feature-leak", "'fold'"),
        ({"public/test.csv": table(id=IDS, size=map(sum, zip(CODES, WEIGHTS, strict=True)))}, "feature-leak", "'size'"),
        (images(lambda id, label: f"public/{label}/{id}.png"), "label-leak", "folder names"),
        ({"ref_dev/truth.csv": table(id=IDS, label=sorted(TREES))}, "label-order", "blocks"),
        ({"ref_dev/truth.csv": table(id=IDS, label=["ash", "elm", "oak"] * 30)}, "label-order", "every 3 rows"),
        (training(weight=WEIGHTS[:9] + OTHER_WEIGHTS[9:]), "train-test-overlap", "9 of the 90"),
        (
            training(patient_id=PATIENTS) | {"public/test.csv": table(id=IDS, patient_id=PATIENTS, weight=WEIGHTS)},
            "train-test-overlap",
            "patient_id",
        ),
        (
            images(lambda id, _: f"public/test/{id}.png") | images(lambda id, _: f"public/train/a{id}.png"),
            "train-test-overlap",
            "89 more",
        ),
        ({"public/train_values.csv": table(id=TRAINED, weight=WEIGHTS)}, "train-test-overlap", "90 of the 90"),
        (training(label=["yew", *GUESSES[1:]]), "class-missing", "yew"),
    ],
)
def test_a_leak_is_found_by_what_it_reveals(files, expected, words):
    result = validate(variant(files))
    assert doubts(result) == {expected} and words in said(result, expected)


@pytest.mark.parametrize(
    "files",
    [
        training(),
        training() | {"ref_dev/train.csv": training()["public/train.csv"]},
        {"ref_dev/config.json": '{"k": 5}', "public/config.json": '{"k": 5}'},
        {"ref_dev/order.txt": table(IDS), "public/order.txt": table(IDS)},
        {"public/test.csv": table(id=IDS, strong_hint=GUESSES)},
        images(lambda id, _: f"public/test/{id}.png"),
        {"ref_dev/truth.csv": table(*zip(*sorted(zip(TREES, IDS, strict=True)), strict=True)).join(["label,id\n", ""])},
    ],
    ids=[
        "training",
        "training labels",
        "settings",
        "a list of ids",
        "a good feature",
        "neutral names",
        "a sorted reference",
    ],
)
def test_what_reveals_nothing_gets_no_warning(files):
    assert not doubts(validate(variant(files)))


def test_a_part_that_is_both_input_and_reference_is_no_copy_of_itself():
    both = tiny_bundle({"reference/labels.txt": LABELS}, lambda c: c["tasks"][0].update(input_data="reference"))
    text = said(validate(both), "label-leak")
    assert "both the reference data and the input data" in text and "copy" not in text


@settings(max_examples=60)
@given(st.integers(), st.integers(6, 200), st.integers(2, 5))
def test_unrelated_values_never_tell_the_labels(seed, rows, classes):
    random = Random(seed)
    labels, feature = ([str(random.randrange(classes)) for _ in range(rows)] for _ in range(2))
    assert not is_recoding(feature, labels) and not pattern_in(labels, classes=True)


def test_a_shared_row_is_found_at_the_end_of_a_large_training_table():
    weights = [number + 1.5 for number in range(80_000)] + WEIGHTS[:9]
    large = table(id=(f"r{number}" for number in range(len(weights))), weight=weights, label=["elm"] * len(weights))
    assert "9 of the 90" in said(validate(variant({"public/train.csv": large})), "train-test-overlap")


def test_a_curve_of_a_numeric_target_is_named():
    files = {
        "ref_dev/truth.csv": table(id=IDS, price=WEIGHTS),
        "public/test.csv": None,
        "public/to_predict.csv": table(id=IDS, levy=[-(weight**3) for weight in WEIGHTS]),
    }
    assert "'levy'" in said(validate(variant(files)), "feature-leak")


def saved(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def parquet(**columns):
    return saved(lambda file: pq.write_table(pa.table(columns), file))


def zip_with_a_link(file):
    link = zipfile.ZipInfo("latest")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(link, "model.py")


FAMILIES = [f"{first}{second}" for first in "abc" for second in "xyz"] * 10
ORDINARY = {
    "a phase's training labels": lambda: {
        f"{part}/dev_train.csv": training()["public/train.csv"] for part in ("ref_dev", "public")
    },
    "families of products": lambda: (
        training(family=FAMILIES) | {"public/test.csv": table(id=IDS, family=FAMILIES, weight=WEIGHTS)}
    ),
    "a time series": lambda: {"ref_dev/truth.csv": table(timestamp=range(90), label=sorted(TREES))},
    "tiny numbers": lambda: {
        "ref_dev/truth.csv": table(id=IDS, price=WEIGHTS),
        "public/test.csv": table(id=IDS, p=[weight * 1e-200 for weight in WEIGHTS[::-1]]),
    },
    "a zip with a link": lambda: {"public/code.zip": saved(zip_with_a_link)},
    "a date beyond 9999": lambda: {"public/a.parquet": parquet(at=pa.array([17 * 10**11] * 9, pa.timestamp("s")))},
    "a class beyond the rows that are read": lambda: (
        training()
        | {
            "ref_dev/truth.csv": None,
            "ref_dev/labels.parquet": parquet(label=[*Random(0).choices(["ash", "elm"], k=20_100), "oak"]),
        }
    ),
}


@pytest.mark.parametrize("files", ORDINARY.values(), ids=ORDINARY)
def test_ordinary_data_neither_stops_the_search_nor_gets_a_warning(files):
    assert not doubts(validate(variant(files())))


def test_a_copy_of_a_16_bit_image_is_a_leak_and_no_broken_file():
    depth = saved(lambda file: Image.fromarray(np.arange(4096, dtype=np.uint16).reshape(64, 64)).save(file, "PNG"))
    assert doubts(validate(variant({"public/depth.png": depth, "ref_dev/depth.png": depth}))) == {"label-leak"}
