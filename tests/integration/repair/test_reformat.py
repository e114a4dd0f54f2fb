import json
import os
from pathlib import Path

import pytest
from helpers import MODEL, SCORER, TUMOURS, cli, ids, notebook, outcome, tiny_bundle, write
from port_programs import arrays
from port_table import SUBMISSIONS, InAnImage, ported
from ported import check_port

from autocodabench.codabench.bundle.tree import Tree
from autocodabench.repair.guard.verdict import review
from autocodabench.repair.interface import Interface
from autocodabench.repair.table.porting import port_apis
from autocodabench.repair.wrapper import wrap
from autocodabench.sandbox.image_names import OUR_IMAGE
from autocodabench.sandbox.protocol import Mount, Program
from flows.reformat import reformat

pytestmark = pytest.mark.usefixtures("prefect_server")


@pytest.mark.parametrize("name", ["old-apis", "other-interface"])
def test_a_faithful_port_reaches_the_expected_score(name):
    source = SUBMISSIONS / name / "submission"
    before = Tree.of(source).digest, Tree.of(TUMOURS).digest
    done = cli("reformat", TUMOURS, source, "--env-name", "anything", "--out", "out", "--json")
    result, expected = json.loads(done.stdout), json.loads((source.parent / "expected_result.json").read_text())
    assert result["scores"][expected["metric"]] == pytest.approx(expected["score"], abs=1e-6)
    assert result == json.loads(Path("out/final.json").read_text()) and (
        result["attempts_used"],
        result["max_attempts"],
    ) == (2, 4)
    assert (
        len(Path(result["final_attempt_dir"], "adapter_notes.md").read_text().splitlines())
        == len(result["adapter_notes"])
        > 1
    )
    assert "scikit-learn==1.9.1" in Path("out/env_probe.txt").read_text()
    assert before == (Tree.of(source).digest, Tree.of(TUMOURS).digest)


def test_a_scripts_settings_are_carried_over_although_the_scorer_would_wait():
    result = check_port("ports/script-settings", "waiting")
    assert "`Centroid(column=27)`" in " ".join(result.adapter_notes)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("missing-library", "needs the library catboost"),
        ("reads-labels", "reads the reference data (model.py, line 9)"),
    ],
)
def test_what_cannot_be_ported_fails_with_the_true_reason(name, reason):
    result = outcome(reformat, TUMOURS, SUBMISSIONS / name / "submission")
    assert reason in result.error and (result.scores, result.attempts_used) == ({}, 1)
    assert (
        Path(result.final_attempt_dir, "model.py").read_bytes()
        == (SUBMISSIONS / name / "submission/model.py").read_bytes()
    )


@pytest.mark.parametrize(
    "files",
    [
        {"team/code/Solver.py": MODEL.replace("Model", "Solver").replace("fit", "train"), "README.md": "Hello"},
        {"model.py": MODEL.replace("int(x > self.cut)", "[int(x > self.cut)]")},
        {"model.py": MODEL.replace("int(x > self.cut)", "[x <= self.cut, x > self.cut]")},
        {"model.py": MODEL.replace("int(x > self.cut)", "x / 10")},
        {
            "mine.py": (
                "def train(X, y):\n    return sum(X) / len(X)\n\ndef predict(cut, X):\n    return [float(x > cut) for x"
                " in X]"
            )
        },
    ],
    ids=["folder and names", "column", "one-hot", "probability", "functions"],
)
def test_an_interface_is_ported_by_a_wrapper_round_untouched_code(files):
    result = reformat(str(tiny_bundle()), str(write("s", files)))
    assert result.scores == {"accuracy": 0.75}
    assert next(Path("s").rglob("*.py")).read_bytes() in [
        path.read_bytes() for path in Path(result.final_attempt_dir).glob("*.py")
    ]


@pytest.mark.parametrize(
    "files",
    [
        {"out/My Answers.csv": "id;label\r\n2;1.0\r\n0;0.0\r\n1;1.0\r\n3;0.0\r\n".encode("utf-8-sig")},
        {"result.json": "[0, 1, 1, 0]"},
        {
            "main.py": (
                "rows = open('rows.txt').read().split()\nopen('preds.csv', 'w').write('label\\n' +"
                " '\\n'.join(str(int(int(r) > 5)) for r in rows))"
            )
        },
        {
            "clf.py": (
                "class Clf:\n    def train(self, X, y): self.cut = X.mean()\n    def predict(self, X): return X >"
                " self.cut"
            )
        },
        {
            "entry.ipynb": notebook(
                "import seaborn as sns\nimport numpy as np\nX, y, T = np.load('X'), np.load('y'), np.load('T')",
                "class Cut:\n    def __init__(self, at=0): self.at = at\n    def fit(self, X, y): sns.histplot(X)\n"
                "    def predict(self, X): return X > self.at",
                "m = Cut(5)\nm.fit(X, y)\nm.predict(T)",
            )
        },
    ],
    ids=["layout", "json", "script", "class", "notebook"],
)
def test_against_a_result_bundle(files):
    public = {
        "public/rows.txt": "2 7 8 4",
        "public/X_train.csv": "x\n1\n9",
        "public/y_train.csv": "y\n0\n1",
        "public/X_test.csv": "x\n2\n7\n8\n4",
    }
    bundle = tiny_bundle(public, lambda c: c["phases"][0].update(public_data="public"), results=True)
    result = reformat(str(bundle), str(write("s", files)))
    assert Path(result.final_attempt_dir, "predictions.txt").read_text() == "0\n1\n1\n0\n" and result.scores == {
        "accuracy": 0.75
    }


def test_a_model_gets_the_bundles_driver_with_its_modules_and_may_write_a_file_for_each_row():
    driver = """
        import sys
        from model import Model
        from saving import save
        model = Model()
        model.fit([1, 9], [0, 1])
        save(sys.argv[2], model.predict([2, 7, 8, 4]))
    """
    saving = """
        import os
        def save(folder, labels):
            os.mkdir(f"{folder}/predictions")
            for row, label in enumerate(labels):
                open(f"{folder}/predictions/{row}.txt", "w").write(str(label))
    """
    each_file = '[path.read_text() or "" for path in sorted((inputs / "res" / "predictions").iterdir())]'
    files = {
        "scoring/score.py": SCORER.replace('(inputs / "res" / "predictions.txt").read_text().split()', each_file),
        "solution/make_predictions.py": driver,
        "solution/saving.py": saving,
        "solution/model.py": MODEL.replace("x > self.cut", "0"),
        "solution/predictions.txt": None,
        "solution/predictions/0.txt": "0",
    }
    submission = write("s", {"model.py": f"from saving import MINE{MODEL}", "saving.py": "MINE = 1"})
    assert reformat(str(tiny_bundle(files, results=True)), str(submission)).scores == {"accuracy": 0.75}


WRAPPED = """
import numpy as np
import labelled, scored
def through(wrapper, y, output):
    return wrapper.Model().fit(None, y).predict(output)
for y in (
    np.array([[0, 1], [1, 1]]),
    np.array([[0.5, 2.0], [1.5, 3.0]]),
    [["O"], ["O", "B-X"]],
    [["O", "O"], ["O", "B-X"]],
    [np.eye(2), np.eye(3)],
    [np.eye(2), np.eye(2)],
    [{"a": 1}, {"a": 2}],
    [1, "a"],
):
    assert through(labelled, y, y) is y, y
assert through(labelled, np.array(["a", "b"], object), [[0.1, 0.9], [0.8, 0.2]]).tolist() == ["b", "a"]
assert through(scored, np.array([0.0, 1.0]), [[0.3], [0.4]]).tolist() == [0.3, 0.4]
assert through(scored, [[1], [2]], [[1], [2]]) == [[1], [2]]
print("as they were")
"""


def test_the_wrapper_keeps_matrices_lists_masks_and_a_rankings_scores(sandbox):
    echo = {"echo.py": b"class Echo:\n    def train(self, X, y): pass\n    def predict(self, X): return X"}
    files = {"try.py": WRAPPED}
    for module, has_classes in (("labelled", True), ("scored", False)):
        files |= wrap(echo, Interface(takes_code=True, module=module, has_classes=has_classes), reshape=True).files
    ran = sandbox.run(Program(OUR_IMAGE, ["python3", "/code/try.py"], [Mount(write("code", files), "/code")]))
    assert ran.stdout.strip() == "as they were", ran.stderr


def test_a_hang_gets_one_retry_with_single_threads_and_no_edit():
    code = "import os, time\nif os.environ.get('OMP_NUM_THREADS') != '1': time.sleep(99)" + MODEL
    bundle = tiny_bundle(edit=lambda c: c["phases"][0].update(execution_time_limit=5))
    result = reformat(str(bundle), str(write("s", {"model.py": code})))
    assert (result.attempts_used, result.extra_env["OMP_NUM_THREADS"]) == (2, "1")
    assert Path(result.final_attempt_dir, "model.py").read_text() == code
    assert outcome(reformat, bundle, write("never", {"model.py": "import time; time.sleep(99)"})).attempts_used == 2


def test_links_labels_and_expected_results_never_reach_an_attempt():
    bundle = tiny_bundle()
    source = write(
        "s",
        {
            "model.py": MODEL,
            "expected_result.json": "{}",
            "cache.bin": (bundle / "reference/labels.txt").read_bytes(),
            "weights.txt": "1",
        },
    )
    os.symlink(bundle / "reference", source / "linked")
    result = reformat(str(bundle), str(source))
    assert sorted(os.listdir(result.final_attempt_dir)) == ["adapter_notes.md", "model.py", "weights.txt"]
    assert "submission-withheld" in ids(result)


def test_ports_follow_aliases_keep_formatting_and_leave_working_code_alone(probe):
    before = """# -*- coding: utf-8 -*-
import numpy as N, sklearn.grid_search
import sklearn.metrics as m
from sklearn import cross_validation as cv, svm
from sklearn.ensemble.forest import RandomForestRegressor as Forest  # moved
from sklearn.linear_model import LogisticRegression
from scipy.misc import comb
try:
    from sklearn.externals import joblib
except ImportError:
    import joblib

def f(np, frame):
    np.float, "N.float", (N.float)(1), cv.train_test_split, sklearn.grid_search.ParameterGrid
    Forest( criterion = "mse",
            max_features='auto' )
    return m.mean_squared_error(1, 2, squared=False), LogisticRegression(penalty="none", C=2)
""".replace("\n", "\r\n")
    after = port_apis({"a.py": before.encode()}, probe, OUR_IMAGE, "").files["a.py"]
    assert (
        after.decode()
        == """# -*- coding: utf-8 -*-
import numpy as N, sklearn.model_selection
import sklearn.metrics as m
from sklearn import model_selection as cv, svm
from sklearn.ensemble import RandomForestRegressor as Forest  # moved
from sklearn.linear_model import LogisticRegression
from scipy.special import comb
import sklearn.model_selection
try:
    from sklearn.externals import joblib
except ImportError:
    import joblib

def f(np, frame):
    np.float, "N.float", (float)(1), cv.train_test_split, sklearn.model_selection.ParameterGrid
    Forest( criterion = 'squared_error',
            max_features=1.0 )
    return m.root_mean_squared_error(1, 2), LogisticRegression(penalty=None, C=2)
""".replace("\n", "\r\n")
    )
    assert review({"a.py": before.encode()}, {"a.py": after}) == []


def test_arguments_in_dictionaries_and_methods_of_results_are_ported(probe):
    before = b"""
import pandas as pd
from sklearn import ensemble, linear_model
ONE, TWO = 1, 2
SGD = {"loss": "log", "alpha": 0.1}
BAG = dict(base_estimator=linear_model.SGDClassifier(**SGD))
ensemble.BaggingClassifier(**BAG), {"base_estimator__alpha": [ONE, TWO]}, pd.DataFrame(X).applymap(abs)
"""
    after = port_apis({"a.py": before}, probe, OUR_IMAGE, "").files
    assert after["a.py"] == before.replace(b'"log"', b"'log_loss'").replace(b"base_", b"").replace(b"applymap", b"map")
    assert review({"a.py": before}, after) == []


def test_a_name_whose_meaning_changed_is_not_ported(probe):
    assert port_apis({"a.py": b"from sklearn.cross_validation import check_cv"}, probe, OUR_IMAGE, "").deviations == []


def test_our_image_confirms_the_ports_of_numpy_and_pandas(probe):
    programs = {f"program{number}": each for number, each in enumerate(arrays.NUMPY + arrays.PANDAS)}
    assert ported(programs, InAnImage(probe, OUR_IMAGE))[1] == []
