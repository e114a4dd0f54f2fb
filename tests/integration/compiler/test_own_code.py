"""The organiser's own code ships unchanged, and a mistake in it is reported at its own line."""

import io
import zipfile
from pathlib import Path

import pytest
from builds import scores
from helpers import outcome, write
from PIL import Image

from autocodabench.compiler.rendering import TEMPLATES
from autocodabench.sandbox.channel import PYTHON
from autocodabench.sandbox.image_names import OUR_IMAGE
from autocodabench.sandbox.protocol import Mount, Program
from flows.build import build

pytestmark = pytest.mark.usefixtures("prefect_server")

SPEC = """
spec: 1
title: Own
task: regression
data: {train: train.csv, test: test.csv, target: y, hidden: [weight]}
metrics: [{key: cost, file: code/metrics.py, function: cost, better: lower, needs: [rate.txt]}]
baseline: {file: my-model.py}
"""
METRIC = """from pathlib import Path\r
from plot.sums import total\r
def cost(truth, guess, *, rows, train=None):\r
    rate = float(Path(__file__).with_name("rate.txt").read_text())\r
    return rate * total(abs(truth - guess) * rows["weight"]) + len(train)\r
"""
FILES = {
    "spec.yaml": SPEC,
    "train.csv": "a,y\n" + "".join(f"{n},{2 * n}\n" for n in range(8)),
    "test.csv": "a,weight,y\n1,10,3\n2,100,6\n",
    "code/metrics.py": METRIC,
    "code/plot/sums.py": "def total(values):\n    return sum(values)\n",
    "code/rate.txt": "0.5",
    "code/answers.py": "LABELS = [3, 6]\n",
    "my-model.py": "class Model:\n    def fit(self, X, y): ...\n    def predict(self, X):\n        return 2 * X['a']\n",
}


def test_own_files_ship_unchanged_whatever_their_names_and_an_edit_builds_again():
    result = build(str(write("in", FILES) / "spec.yaml"))
    assert scores(result, "baseline") == [0.5 * (1 * 10 + 2 * 100) + 8]
    bundle = zipfile.ZipFile(result.zip_path)
    assert bundle.read("scoring_program/metrics.py") == bundle.read("starting_kit/metrics.py") == METRIC.encode()
    assert not [name for name in bundle.namelist() if "answers" in name]
    assert not [
        name
        for name in bundle.namelist()
        if name.endswith(".csv") and b"weight" in bundle.read(name) and "reference" not in name
    ]
    write("in", {"code/plot/sums.py": "def total(values):\n    import numpy\n    return numpy.float(1)\n"})
    failed = outcome(build, "in/spec.yaml")
    (blamed,) = [each for each in failed.findings if each.id == "own-code"]
    assert (Path(blamed.file), blamed.line) == (Path("in/code/plot/sums.py").absolute(), 3)
    assert (failed.deviations, failed.zip_path) == ([], None)


@pytest.mark.parametrize(
    ("file", "content", "line", "words"),
    [
        ("code/plot/sums.py", "import os\ndef total(:\n", 2, "SyntaxError"),
        ("code/metrics.py", "def costs(y_true, y_pred): ...\n", None, "Did you mean costs?"),
        ("prepare.py", "import csv\nopen('/input/train.csv', 'w')\n", 2, "Read-only file system"),
    ],
)
def test_a_mistake_costs_no_attempt(file, content, line, words):
    spec = SPEC.replace("data: {", "data: {prepare: prepare.py, ") if file == "prepare.py" else SPEC
    failed = outcome(build, write("in", FILES | {file: content, "spec.yaml": spec}) / "spec.yaml")
    (blamed,) = [each for each in failed.findings if each.id == "own-code"]
    assert (Path(blamed.file), blamed.line, failed.attempts) == (Path("in", file).absolute(), line, [])
    assert words in failed.error


def test_png_files_read_the_same_without_pillow(sandbox):
    pattern = Image.radial_gradient("L").resize((37, 21))
    colour = Image.merge("RGB", [pattern, pattern.rotate(20), Image.linear_gradient("L").resize((37, 21))])
    files = {"image_files.py": (TEMPLATES / "image_files.py").read_bytes()}
    for number, image in enumerate([*map(colour.convert, ["1", "L", "LA", "P", "RGB", "RGBA"]), colour.quantize(4)]):
        saved = io.BytesIO()
        image.save(saved, "PNG", optimize=True)
        files[f"{number}.png"] = saved.getvalue()
    code = (
        "from image_files import *\nfor n in range(7):\n  for colour in (False, True):\n    path = Path(f'{n}.png')\n"
        "    import image_files; ours = image_files._read_png(path.read_bytes(), colour, None)\n"
        "    print(np.array_equal(ours, read_image(path, colour)))"
    )
    done = sandbox.run(
        Program(OUR_IMAGE, [*PYTHON, "-B", "-c", code], [Mount(write("in", files).resolve(), "/in")], "/in")
    )
    assert done.stdout.split() == ["True"] * 14, done.stderr
