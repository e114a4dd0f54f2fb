"""What `check --repair` mends in a bundle, and what it leaves alone."""

import json
import zipfile
from pathlib import Path

import pytest
from helpers import INGESTION, MODEL, SCORER, notebook, outcome, tiny_bundle, zipped
from images import bare_image, with_module

from flows.check import check

pytestmark = pytest.mark.usefixtures("prefect_server")


def test_repair_mends_a_removed_api_a_wrong_path_and_a_notebook_import():
    files = {
        "solution/model.py": "import numpy as np" + MODEL.replace("int(", "np.int("),
        "scoring/score.py": SCORER.replace("labels.txt", "label.txt"),
        "kit/README.ipynb": notebook(
            "%time x = 1\nfrom sklearn.cross_validation import train_test_split  # kept", "train_test_split([1, 2])"
        ),
    }
    assert outcome(check, tiny_bundle(files)).deviations == []
    result = check("bundle", repair=True)
    assert sorted((each.files[0], each.change) for each in result.deviations) == [
        ("kit/README.ipynb", "sklearn.model_selection.train_test_split"),
        ("scoring/score.py", "labels.txt"),
        ("solution/model.py", "int"),
    ]
    assert result.baseline_scores == {"accuracy": 0.75} and "np.int" in Path("bundle/solution/model.py").read_text()
    cell = json.loads(Path(result.bundle_dir, "kit/README.ipynb").read_text())["cells"][0]
    assert "".join(cell["source"]) == "%time x = 1\nfrom sklearn.model_selection import train_test_split  # kept"


def test_repair_mends_slips_in_commands_folders_and_inner_zips():
    scorer = zipped(
        {
            "metadata": "command: python3 score.py $input $output",
            "score.py": SCORER.replace('"ref"', '"reference_data"').replace("scores.json", "score.json"),
        }
    )
    files = {
        "s.zip": scorer,
        "ingestion/ingest.py": None,
        "ingestion/ingestion.py": INGESTION.replace("rows.txt", "Rows.TXT"),
    }
    result = check(str(tiny_bundle(files, lambda c: c["tasks"][0].update(scoring_program="s.zip"))), repair=True)
    assert [each.change for each in result.deviations] == ["ingestion.py", "rows.txt", "ref", "scores.json"]


def test_repair_never_points_the_scorer_at_the_labels_for_its_predictions():
    scorer = SCORER.replace('"res" / "predictions.txt"', '"res" / "labels.txt"')
    result = outcome(check, tiny_bundle({"scoring/score.py": scorer}), repair=True)
    assert result.baseline_scores != {"accuracy": 1}
    # The predictions lie beside model.py, so no file is plainly meant, and the scorer is left to fail.
    assert (result.status, result.baseline_scores, result.deviations, result.zip_path) == ("fail", {}, [], None)
    assert "No such file or directory: '/app/input/res/labels.txt'" in result.error
    assert Path(result.bundle_dir, "scoring/score.py").read_bytes() == Path("bundle/scoring/score.py").read_bytes()


def test_repair_points_the_scorer_at_the_only_submitted_file_though_the_labels_have_the_name():
    scorer = SCORER.replace('"res" / "predictions.txt"', '"res" / "Labels.txt"')
    result = outcome(check, tiny_bundle({"scoring/score.py": scorer}, results=True), repair=True)
    assert (result.status, result.baseline_scores) == ("pass", {"accuracy": 0.75})


def test_a_missing_library_is_met_by_another_image_or_named(monkeypatch):
    bundle = tiny_bundle({"solution/model.py": "import rarelib" + MODEL})
    assert "image build --with rarelib" in outcome(check, bundle, repair=True).error
    monkeypatch.setenv("AUTOCODABENCH_IMAGES", f"absent/image:1,{bare_image()},{with_module('rarelib')}")
    result = check(str(bundle), repair=True)
    assert result.docker_image == result.deviations[0].change == "autocodabench-test-rarelib:1"
    assert b"test-rarelib:1" in zipfile.ZipFile(result.zip_path).read("competition.yaml")
    (changed,) = [each for each in result.findings if each.id == "image-changed"]
    assert "This ran in autocodabench-test-rarelib:1" in changed.message
