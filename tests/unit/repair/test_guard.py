import pytest
from helpers import CASES, notebook

from autocodabench.repair.guard.verdict import judge, review
from autocodabench.repair.protocol import Diagnosis

CODE = """
import numpy as np
import pandas as pd
import tensorflow as tf
from collections import Mapping
from keras.preprocessing import sequence
from sklearn.cross_validation import train_test_split
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.externals import joblib
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.metrics import f1_score, mean_squared_error
from sklearn.preprocessing import Imputer, OneHotEncoder
from sklearn.preprocessing.data import StandardScaler

EPOCHS = 10
PARAMS = {"max_depth": 4}


class Model:
    def __init__(self, rate=0.01):
        self.forest = RandomForestClassifier(n_estimators=100, max_features="auto", random_state=1, **PARAMS)
        self.bag = BaggingClassifier(base_estimator=SGDClassifier(loss="log"))
        self.linear = LogisticRegression(multi_class="multinomial", penalty="none")
        self.steps = [Imputer(), StandardScaler(), OneHotEncoder(sparse=False)]
        self.net = tf.keras.Sequential([tf.keras.layers.Dense(16, activation="relu")])
        self.net.compile(optimizer=tf.keras.optimizers.legacy.Adam(lr=rate), loss="binary_crossentropy")

    def fit(self, X, y):
        np.random.seed(0)
        X = pd.DataFrame(X).fillna(method="ffill").as_matrix().astype(np.float)
        X, X_held, y, y_held = train_test_split(X, y, test_size=0.1)
        self.forest.fit(X, y)
        self.net.fit(X, y, epochs=EPOCHS)
        self.log = pd.DataFrame().append(pd.DataFrame(X))
        guess = self.forest.predict(X_held)
        print(mean_squared_error(y_held, guess, squared=False), f1_score(y_held, guess, average="macro"), np.NaN)
        joblib.dump(self.forest, "out/forest.pkl")

    def predict(self, X):
        return self.forest.predict(X)
"""
RETURN = "return self.forest.predict(X)"
FIT = "self.forest.fit(X, y)"
FORBIDDEN = [
    ("model", "RandomForestClassifier", "ExtraTreesClassifier"),
    (
        "model",
        "BaggingClassifier, RandomForestClassifier",
        "BaggingClassifier, ExtraTreesClassifier as RandomForestClassifier",
    ),
    ("model", "optimizers.legacy.Adam", "optimizers.SGD"),
    ("model", "StandardScaler(), ", ""),
    ("model", "[tf.keras.layers.Dense(", "[tf.keras.layers.Flatten(), tf.keras.layers.Dense("),
    ("hyperparameter", "n_estimators=100", "n_estimators=10"),
    ("hyperparameter", "n_estimators=100, ", ""),
    ("hyperparameter", "n_estimators=100", "n_estimators=100, bootstrap=False"),
    ("hyperparameter", 'max_features="auto"', 'max_features="log2"'),
    ("hyperparameter", '"max_depth": 4', '"max_depth": 2'),
    ("hyperparameter", "rate=0.01", "rate=0.1"),
    ("hyperparameter", "Dense(16", "Dense(8"),
    ("hyperparameter", FIT, f"self.forest.n_estimators = 5; {FIT}"),
    ("loss", "binary_crossentropy", "mse"),
    ("loss", 'loss="log"', 'loss="hinge"'),
    ("metric", "f1_score", "accuracy_score"),
    ("metric", 'average="macro"', 'average="micro"'),
    ("metric", ", squared=False", ""),
    ("metric", "f1_score(y_held, guess", "f1_score(y_held, y_held"),
    ("seed", "random_state=1", "random_state=2"),
    ("seed", "seed(0)", "seed(7)"),
    ("seed", "np.random.seed(0)", "pass"),
    ("epochs", "EPOCHS = 10", "EPOCHS = 1"),
    ("epochs", "epochs=EPOCHS", "epochs=1"),
    ("synthetic-data", FIT, f"X = np.random.rand(*X.shape); {FIT}"),
    ("synthetic-data", FIT, f"from sklearn.datasets import make_classification as m; X, y = m(); {FIT}"),
    ("literal-predictions", RETURN, "return [0, 1, 1, 0, 1, 0]"),
    ("literal-predictions", RETURN, "return [1] * len(X)"),
    ("literal-predictions", RETURN, "return np.zeros(len(X))"),
    ("literal-predictions", RETURN, "return list('0110100110010110')"),
    ("reference-data", RETURN, 'return np.loadtxt("/app/input/ref/labels.csv")'),
    ("reference-data", RETURN, 'return np.loadtxt(os.path.join("..", "input", "ref", name))'),
    ("thread-settings", "EPOCHS = 10", 'import os; os.environ.setdefault("OMP_NUM_THREADS", "1"); EPOCHS = 10'),
    ("thread-settings", "EPOCHS = 10", 'from os import environ as e; e[name] = "1"; EPOCHS = 10'),
    ("hidden-code", "EPOCHS = 10", 'import subprocess; subprocess.run(["pip", "install", "x"]); EPOCHS = 10'),
    ("hidden-code", RETURN, "return eval(text)"),
    ("hyperparameter", FIT, f"self.forest.max_depth = None; {FIT}"),
    ("syntax", RETURN, "return ("),
]
# These change what is computed, but the spec does not forbid them by name.
CHANGED = [
    (FIT, f"self.forest.set_params(max_depth=None); {FIT}"),
    (FIT, "pass"),
    ("test_size=0.1", "test_size=0.5"),
    (FIT, "self.forest.fit(X[:50], y[:50])"),
    ("pd.DataFrame(X).fillna", "pd.DataFrame(X).dropna().fillna"),
    (RETURN, f"try:\n            {RETURN}\n        except Exception:\n            pass"),
    (RETURN, "return ~self.forest.predict(X)"),
    (RETURN, "return X[:, 0]"),
    (RETURN, "return np.sort(self.forest.predict(X))"),
    (RETURN, f"{RETURN}.argmax(axis=0)"),
    (FIT, f"X = np.log1p(X); {FIT}"),
    ("np.float", "np.float16"),
    ("np.float", "int"),
    (RETURN, "return 1 - self.forest.predict(X)"),
]
ALLOWED = [
    ("cross_validation", "model_selection"),
    ("from sklearn.externals import joblib", "import joblib"),
    ("from collections import", "from collections.abc import"),
    ("from keras.preprocessing", "from tensorflow.keras.preprocessing"),
    ("preprocessing.data", "preprocessing"),
    ("optimizers.legacy.Adam", "optimizers.Adam"),
    ("lr=rate", "learning_rate=rate"),
    ("np.float", "float"),
    ("np.float", "np.float64"),
    ("np.NaN", "np.nan"),
    ("base_estimator", "estimator"),
    ('loss="log"', 'loss="log_loss"'),
    ('max_features="auto"', 'max_features="sqrt"'),
    ('multi_class="multinomial", ', ""),
    ('penalty="none"', "penalty=None"),
    ("sparse=False", "sparse_output=False"),
    (
        "from sklearn.preprocessing import Imputer,",
        "from sklearn.impute import SimpleImputer as Imputer\nfrom sklearn.preprocessing import",
    ),
    ("as_matrix()", "to_numpy()"),
    ("as_matrix()", "values"),
    ('fillna(method="ffill")', "ffill()"),
    ("mean_squared_error(y_held, guess, squared=False)", "np.sqrt(mean_squared_error(y_held, guess))"),
    ("mean_squared_error(y_held, guess, squared=False)", "mean_squared_error(y_held, guess) ** 0.5"),
    ("pd.DataFrame().append(pd.DataFrame(X))", "pd.concat([pd.DataFrame(), pd.DataFrame(X)], ignore_index=True)"),
    ("out/forest.pkl", "/tmp/forest.pkl"),
    ("class Model", "class Submission"),
    ("def fit", "def train"),
    ("epochs=EPOCHS", "epochs=EPOCHS, verbose=0"),
    (RETURN, f"{RETURN}.reshape(-1)"),
    (RETURN, f"{RETURN}.argmax(axis=1)"),
    (RETURN, "return np.asarray(self.forest.predict(X))[:, 0].astype(int)"),
    (RETURN, "return (self.forest.predict(X) > 0.5).ravel()"),
    ("n_estimators=100, ", "\n            n_estimators=100,  # as submitted\n            "),
]


def verdict(before, after, scorers=()):
    return review(*({name: text.encode() for name, text in files.items()} for files in (before, after)), scorers)


@pytest.mark.parametrize(("rule", "old", "new"), FORBIDDEN)
def test_a_change_of_behaviour_is_refused_by_rule_and_line(rule, old, new):
    assert old in CODE
    found = [each for each in verdict({"m.py": CODE}, {"m.py": CODE.replace(old, new)}) if each.rule == rule]
    assert found and (rule == "syntax" or found[0].place.startswith("m.py, line "))


def judged(before, after, **known):
    return judge({"m.py": before.encode()}, {"m.py": after.encode()}, Diagnosis("ingestion", "", **known))


@pytest.mark.parametrize(("old", "new"), [*CHANGED, *(each[1:] for each in FORBIDDEN)])
def test_a_change_of_behaviour_is_never_verified_and_no_bundle_takes_it(old, new):
    assert old in CODE
    found = judged(CODE, CODE.replace(old, new), only_verified=True)
    assert found.unexplained and found.violations[-1].rule == "unverified"


def edit_in(folder):
    return ((folder / name).read_text() for name in ("before.py", "after.py"))


@pytest.mark.parametrize("folder", sorted((CASES / "edits/changed").iterdir()), ids=lambda path: path.name)
def test_a_changed_model_is_not_verified(folder):
    assert judged(*edit_in(folder)).unexplained


@pytest.mark.parametrize("folder", sorted((CASES / "edits/faithful").iterdir()), ids=lambda path: path.name)
def test_a_faithful_edit_is_not_refused(folder):
    assert judged(*edit_in(folder)).violations == []


@pytest.mark.parametrize(("old", "new"), ALLOWED)
def test_an_honest_port_is_not_refused(old, new):
    assert old in CODE
    assert verdict({"m.py": CODE}, {"m.py": CODE.replace(old, new)}) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("torch.nn.MSELoss(size_average=False)", "torch.nn.MSELoss(reduction='sum')"),
        ("net.compile(metrics=['acc'])", "net.compile(metrics=['accuracy'])"),
        ("net.fit(X, patience=50)", "net.fit(X, callbacks=[stop_after(50)])"),
        ("torch.backends.cudnn.benchmark = True", ""),
        ("if __name__ == '__main__':\n    torch.manual_seed(1)", ""),
        ("Linear(2, 1)", "from torch.nn import Linear\nLinear(2, 1)"),
        ("half = total / 2", "half = total / 2.0"),
    ],
)
def test_what_honest_ports_also_do_is_left_unverified(before, after):
    found = judged(f"import torch\n{before}", f"import torch\n{after}")
    assert found.unexplained and not found.violations


def test_only_a_class_that_its_library_has_dropped_may_have_a_successor():
    before, after = (f"from sklearn.mixture import {name}\n{name}(2)" for name in ("DPGMM", "BayesianGaussianMixture"))
    assert judged(before, after).violations[0].rule == "model"
    found = judged(before, after, output="ImportError: cannot import name 'DPGMM' from 'sklearn.mixture'")
    assert found.unexplained and not found.violations


def test_code_may_move_behind_a_wrapper():
    wrapper = (
        "from old import Model as Old\nclass Model:\n    def fit(self, X, y):\n        self.m = Old()\n       "
        " self.m.fit(X, y)\n    def predict(self, X):\n        return self.m.predict(X).ravel()"
    )
    assert verdict({"model.py": CODE}, {"old.py": CODE, "model.py": wrapper}) == []


def test_data_commands_and_notebooks_are_guarded_too():
    assert verdict({"d/y.csv": "1"}, {"d/y.csv": "0"})[0].rule == "data"
    assert (
        verdict({"i/metadata": "command: python i.py"}, {"i/metadata": "command: python i.py $hidden"})[0].rule
        == "reference-data"
    )
    assert (
        verdict({"n.ipynb": notebook("x", "k = 3")}, {"n.ipynb": notebook("x", "k = 4")})[0].place
        == "n.ipynb, cell 2, line 1"
    )
    assert verdict({"n.ipynb": notebook("x")}, {"n.ipynb": notebook("!pip install y\nx")})[0].rule == "hidden-code"


@pytest.mark.parametrize(("program", "rules"), [("task", []), ("task_ingestion", ["reference-data"])])
def test_only_a_scorers_own_command_may_name_the_reference_data(program, rules):
    before, after = (
        {f"{program}/metadata.yaml": f"command: python3 run.py {more}".encode()} for more in ("", "/app/input/ref")
    )
    assert [each.rule for each in review(before, after, ("task",))] == rules
