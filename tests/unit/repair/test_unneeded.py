"""Imports that can go, and the reasons given for what cannot be ported."""

import textwrap

import pytest

from autocodabench.compiler.templates.without_progress_bars import tqdm, trange
from autocodabench.proof.reasons import AskedImage, explain
from autocodabench.repair.imports.unneeded import drop_unneeded_imports
from autocodabench.repair.interface import Interface
from autocodabench.repair.probe import Answers
from autocodabench.repair.protocol import Diagnosis
from autocodabench.sandbox.image_names import OUR_IMAGE

INTERFACE = Interface(takes_code=True)


class OnlyNumpy:
    """A probe of an image with no other library."""

    def ask(self, image, names):
        return Answers(errors={name: None if name == "numpy" else f"No module named '{name}'" for name in names})


def model(imports, fit="pass", rest=""):
    body = textwrap.indent(fit, " " * 8)
    return f"{imports}\nclass Model:\n    def predict(self, X): pass\n    def fit(self, X, y):\n{body}\n{rest}"


def dropped(code, **others):
    files = {f"{name}.py": text.encode() for name, text in {"model": code, **others}.items()}
    return drop_unneeded_imports(files, OnlyNumpy(), "image", INTERFACE)


PLT = "import matplotlib.pyplot as plt"
IDLE = "    def plot_loss(self):\n        for ax in plt.subplots(2)[1]: ax.plot()\n"
SCRIPT = "def main():\n    print(xgboost.train())\nif __name__ == '__main__':\n    main()\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (model("import numpy, seaborn as sns  # é"), model("import numpy  # é")),
        (model("from torch import nn"), model("pass")),
        (model("from seaborn import *"), model("pass")),
        (model(PLT, rest=IDLE), model("pass", rest=IDLE)),
        (model("import xgboost", rest=SCRIPT), model("pass", rest=SCRIPT)),
        (
            model(PLT, "if y:\n    plt.plot(range(len(y)),\n        y)"),
            model("pass", "if y:\n    pass\n\0").replace("        \0", ""),
        ),
        (model(PLT, "fig, ax = plt.subplots(); é = 1; ax.plot(y)"), model("pass", "pass; é = 1; pass")),
        (model(PLT, "plt.rcParams['font.size'] = 9"), model("pass")),
        (
            model(PLT, "plt.plot(self.step(X), c=np.random.rand(3))"),
            model("pass", "(self.step(X)); (np.random.rand(3))"),
        ),
        (model(PLT, "plt.plot([self.step(x) for x in X])"), model("pass", "([self.step(x) for x in X])")),
        (model("from IPython.display import clear_output", "clear_output()"), model("pass")),
        (
            model("from tqdm.auto import tqdm as t", "t(X)"),
            model("from without_progress_bars import tqdm as t", "t(X)"),
        ),
    ],
)
def test_what_cannot_affect_the_predictions_is_dropped(before, after):
    repair = dropped(before)
    assert repair.files["model.py"].decode() == after
    assert [each.caveat for each in repair.deviations] == [""]


@pytest.mark.parametrize(
    "code",
    [
        model("import numpy"),
        model("import xgboost", "xgboost.train()"),
        model(PLT, "counts, edges, _ = plt.hist(X)\nself.edges = edges"),
        model(PLT, "self.pixels = plt.imread(X)"),
        model(PLT, "ax = plt.gca()", "    def other(self, ax): ax.append(1)"),
        model("import seaborn as sns", "sns.stripplot(X)"),
        model("import pylab", "pylab.seed(0)"),
        model("from pylab import *", "sum(X)"),
        model("from seaborn import *", "heatmap(X)"),
        model("import sklearnex"),
        model("try:\n    import seaborn\nexcept ImportError:\n    seaborn = None"),
    ],
)
def test_what_may_affect_them_stays(code):
    assert dropped(code).deviations == []


@pytest.mark.parametrize("imports", ["from shared import *", "from shared import torch"])
def test_an_import_that_another_file_takes_stays(imports):
    assert dropped(model(imports, "torch.ones(1)"), shared="import torch").deviations == []


def test_an_unknown_module_may_have_been_imported_for_its_effect():
    assert "effect" in dropped(model("import fix_everything")).deviations[0].caveat


def test_loops_run_alike_without_progress_bars():
    with tqdm("ab", desc="letters") as bar:
        bar.set_postfix(loss=1)
        assert (list(bar), len(bar), list(trange(1, 3, leave=False))) == (["a", "b"], 2, [1, 2])


def reason(files, error, image=OUR_IMAGE):
    encoded = {name: text.encode() for name, text in files.items()}
    return explain(encoded, INTERFACE, Diagnosis("ingestion", error), error, AskedImage(OnlyNumpy(), "id", image))


def test_all_missing_libraries_are_named_with_one_command():
    code = model(
        "import cv2, numpy, helpers, mine\ntry:\n    import numba\nexcept ImportError:\n    pass", "import xgboost"
    )
    files = {"model.py": code, "mine.py": "from imblearn import pipeline", "never_imported.py": "import torch"}
    said = reason(files, "No module named 'cv2'")
    assert "needs the libraries cv2, imblearn, xgboost, which" in said
    assert "`autocodabench image build --with imbalanced-learn --with opencv-python-headless --with xgboost`" in said
    assert "the author's own helpers.py" in said
    assert "--with numpy" in reason(files, "No module named 'cv2'", "another:1")


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"net.py": "class Net:\n    def forward(self): pass"}, "Net in net.py (with forward). Add a class Model"),
        ({"net.py": "x = 1\ndef f(:"}, "net.py, line 2 is not valid Python"),
        ({}, "no Python file or notebook"),
    ],
)
def test_the_absence_of_our_wrapper_is_never_the_reason(files, words):
    said = reason(files, "ModuleNotFoundError: No module named 'model'")
    assert words in said and "No module named" not in said
