"""Code as people hand it in, and what its wrapper must make of it.

In each case of EXACT, the author's own run leaves its predictions in `p`: that of TRUTH, or else of the last file.
"""

import textwrap

from helpers import notebook

from autocodabench.repair.interface import Interface
from autocodabench.repair.wrapper import wrap

TRUTH = "truth"  # not part of the submission
NEAR = """
import numpy as np
POWER = 2
class Near:
    def __init__(self, width=3, noise=0):
        self.width, self.noise = width, noise
    def fit(self, X, y, rows=None):
        X, y = X[:rows, : self.width], y[:rows]
        self.known = np.unique(y)
        self.centres = np.array([X[y == k].mean(axis=0) for k in self.known])
        self.centres *= 1 + self.noise * np.random.randn(*self.centres.shape)
        return self
    def predict(self, X, bias=0):
        far = (np.abs(X[:, None, : self.width] - self.centres) ** POWER).sum(axis=2)
        return self.known[(far * [1, 1 + bias]).argmin(axis=1)]
"""
SIGNED = """
import numpy as np
class Line:
    def fit(self, X, y):
        self.w = np.linalg.lstsq(X, y, rcond=None)[0]
    def predict(self, X):
        return np.sign(X @ self.w)
"""
LOAD = """
import numpy as np
X, y = np.loadtxt("X_train.csv", delimiter=","), np.loadtxt("y_train.csv", dtype=int)
T = np.loadtxt("X_test.csv", delimiter=",")
"""
SPLIT = """
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
data = load_breast_cancer()
X, y = data.data, data.target
"""
CUT = "X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=1)\n"
FIT = "m.fit(X, y)\np = m.predict(T)\n"
BAYES = "from sklearn.naive_bayes import GaussianNB\n"
SCALER = "from sklearn.preprocessing import StandardScaler\n"


def main(body, definitions=NEAR, load=LOAD):
    return f'{definitions}\nif __name__ == "__main__":\n{textwrap.indent(load + body, "    ")}\n'


def script(body, definitions=NEAR, load=LOAD):
    return {"near.py": main(body, definitions, load)}


def wrapped(files, **options):
    """The submission, and the rules' repair of it."""
    submitted = {name: text.encode() for name, text in files.items() if name != TRUTH}
    return submitted, wrap(submitted, Interface(takes_code=True), **{"reshape": False} | options)


ONE_ROW = """
import numpy as np
class Cut:
    def fit(self, X, y): self.cut = X[:, 27].mean()
    def predict(self, row): return %s
def main():
    X, T, y = (np.loadtxt(name, delimiter=",") for name in ("X_train.csv", "X_test.csv", "y_train.csv"))
    m = Cut()
    m.fit(X, y)
    return [m.predict(row) for row in T]
if __name__ == "__main__":
    p = main()
"""
EXACT = {
    "a step from a folder that the script adds": {
        "tools/steps.py": "def halved(rows): return rows / 2",
        "near.py": "import os, sys\nsys.path.insert(0, os.path.dirname(__file__) + '/tools')\nfrom steps import halved\n"
        + next(iter(script("p = Near(9).fit(halved(X), y).predict(halved(T))").values())),
    },
    "one row, failing on a table": {"cut.py": ONE_ROW % "int(row[27] < self.cut)"},
    "one row, giving one label for a table": {"cut.py": ONE_ROW % "int(np.mean(row[27]) < self.cut)"},
    "arguments": script(f"m = Near(width=9)\n{FIT}"),
    "constants": script(f"W = 4\nsettings = {{'width': W * 2}}\nm = Near(**settings)\n{FIT}"),
    "changed dictionary": script(f"s = dict(width=2)\ns['width'] = 22\nm = Near(**s)\n{FIT}"),
    "fit and predict arguments": script("p = Near().fit(X, y, rows=20).predict(T, bias=3)"),
    "attribute": script(f"m = Near()\nm.width = 1\n{FIT}m.width = 2"),
    "seed": script(f"np.random.seed(4)\nm = Near(noise=0.2)\n{FIT}"),
    "global": script(f"POWER = 0.1\nm = Near(25)\n{FIT}"),
    "size of the data": script(f"n, d = X.shape\nm = Near(d - 5)\n{FIT}"),
    "same use twice": script(f"a = Near(9)\na.fit(X, y)\na.predict(T)\nm = Near(9)\n{FIT}"),
    "the saved use": script(f"Near(1).fit(X, y).predict(T)\nm = Near(9)\n{FIT}np.savetxt('/tmp/p.txt', p)"),
    "argparse": script(
        "import argparse\nparser = argparse.ArgumentParser()\nparser.add_argument('-w', '--the-width', type=int, default='8')\n"
        f"parser.add_argument('--small', action='store_true')\nargs = parser.parse_args()\nm = Near(args.the_width)\nif args.small:\n    m.width = 1\n{FIT}"
    ),
    "main function": {
        "near.py": NEAR
        + "def load():\n"
        + textwrap.indent(LOAD + "return X, y, T\n", "    ")
        + "def main(width=2):\n    X, y, T = load()\n    return Near(width).fit(X, y).predict(T)\n"
        + "if __name__ == '__main__':\n    p = main(width=24)\n"
    },
    "top level": {"near.py": f"{NEAR}{LOAD}print(X.shape)\nm = Near(9)\n{FIT}"},
    "another file": {
        "near.py": NEAR,
        "settings.py": "WIDTH = 22\n",
        "run.py": f"import near, settings\n{LOAD}near.POWER = 0.2\nm = near.Near(settings.WIDTH)\n{FIT}",
    },
    "scaler": script(f"{SCALER}s = StandardScaler()\nX = s.fit_transform(X)\nT = s.transform(T)\nm = Near(30)\n{FIT}"),
    "scaling by hand": script(
        f"mu, sd = X.mean(0), X.std(0)\nX = (X - mu) / sd\nT -= mu\nT /= sd\nm = Near(30)\n{FIT}"
    ),
    "helper": {
        "near.py": f"{NEAR}def squash(A):\n    return np.log1p(A)\n{LOAD}X, T = squash(X), squash(T)\nm = Near(30)\n{FIT}"
    },
    "columns": script(f"X, T = X[:, [27, 7]], T[:, [27, 7]]\nm = Near()\n{FIT}"),
    "row by row": script(
        "m = Near(9)\nm.fit(X, y)\np = [m.predict(row) for row in T]",
        NEAR.replace("        far =", "        X = X[None]\n        far =").replace("argmin(axis=1)", "argmin()"),
    ),
    "signed labels": script(
        "m = Line()\nm.fit(X, np.where(y == 0, 1, -1))\np = np.where(m.predict(T) == 1, 0, 1)", SIGNED
    ),
    "labels recoded in place": script(f"y[y == 0] = -1\nm = Line()\n{FIT}p = p > 0", SIGNED),
    "a method of its own": script(
        "p = Near().fit(X, y).predict_wary(T)", f"{NEAR}    def predict_wary(self, X): return self.predict(X, 3)"
    ),
    "set by a function": script(f"m = tuned(Near())\n{FIT}", f"{NEAR}def tuned(m):\n    m.width = 22\n    return m"),
    "beside its library's demonstration": {
        "line.py": main("Line().fit(X, y)", SIGNED),
        "near.py": NEAR,
        "run.py": f"import line\nfrom near import *\n{LOAD}m = Near(9)\n{FIT}",
    },
    "a class of settings": script(
        f"Config.power = 0.1\nm = Near(25)\n{FIT}",
        "class Config:\n    power = 2" + NEAR.replace("* POWER", "* Config.power"),
    ),
    "settings changed afterwards": {
        "near.py": "C = {'power': 0.1}"
        + NEAR.replace("* POWER", "* C['power']")
        + f"{LOAD}m = Near(25)\n{FIT}C['power'] = 9"
    },
    "one-hot labels": script(
        "m = Line()\nm.fit(X, np.eye(2)[y])\np = m.predict(T).argmax(axis=1)", SIGNED.replace("np.sign", "")
    ),
    "samples as columns": script(
        "m = Line()\nm.fit(X.T, y.reshape(1, -1))\np = m.predict(T.T)",
        SIGNED.replace("(X, y, r", "(X.T, y.T, r").replace("np.sign(X @ self.w)", "(self.w.T @ X > 0.5) * 1"),
    ),
    "held-out split": script(
        f"{CUT}m = Near(9)\nm.fit(X_train, y_train)\nprint((m.predict(X_test) == y_test).mean())", load=SPLIT
    )
    | {TRUTH: f"{NEAR}{LOAD}m = Near(9)\n{FIT}"},
    "scaled split": script(
        f"{CUT}s = StandardScaler().fit(X_train)\nm = Near(X.shape[1])\nm.fit(s.transform(X_train), y_train)\nm.predict(s.transform(X_test))",
        load=SPLIT,
    )
    | {
        TRUTH: f"{NEAR}{LOAD}{SCALER}s = StandardScaler().fit(X)\np = Near(30).fit(s.transform(X), y).predict(s.transform(T))"
    },
    "one table": script(
        f"{CUT}m = Near(9)\nm.fit(X_train, y_train)\nm.predict(X_test)",
        load=f"{SPLIT}import pandas as pd\ndf = pd.read_csv('d.csv')\nX, y = df.drop(columns=['id', 'label']).values, df['label'].values\n",
    )
    | {TRUTH: f"{NEAR}{LOAD}m = Near(9)\n{FIT}"},
    "factory": {
        "make.py": f"{BAYES}def build():\n    nb = GaussianNB(var_smoothing=0.1)\n    return nb",
        TRUTH: f"{BAYES}{LOAD}m = GaussianNB(var_smoothing=0.1)\n{FIT}",
    },
    "factory with arguments": script(
        f"m = build(0.5)\n{FIT}", f"{BAYES}def build(v=0):\n    return GaussianNB(var_smoothing=v)"
    ),
    "ramp": {
        "feature_extractor.py": "class FeatureExtractor:\n    def fit(self, X_df, y): self.sd = X_df.std()\n    def transform(self, X_df): return (X_df / self.sd).iloc[:, :5].values",
        "classifier.py": f"{BAYES}class Classifier:\n    def fit(self, X, y): self.nb = GaussianNB().fit(X, y)\n    def predict(self, X): return [0] * len(X)\n    def predict_proba(self, X): return self.nb.predict_proba(X)",
        TRUTH: f"{BAYES}{LOAD}sd = X.std(0, ddof=1)\np = GaussianNB().fit((X / sd)[:, :5], y).predict((T / sd)[:, :5])",
    },
    "notebook": {
        "My entry (1).ipynb": notebook(
            "%matplotlib inline\n!pip install nothing\nimport absent_library\nfrom google.colab import drive\ndrive.mount('/d')",
            LOAD,
            NEAR,
            "absent_library.look(X)\nPOWER = 0.1",
            f"m = Near(25)\n{FIT}",
            "POWER = 5",
        ),
        TRUTH: f"{NEAR}{LOAD}POWER = 0.1\nm = Near(25)\n{FIT}",
    },
    "notebook without a use": {"a.ipynb": notebook(LOAD, "X.mean()", NEAR), TRUTH: f"{NEAR}{LOAD}m = Near()\n{FIT}"},
    "library model": {"flat.py": f"{BAYES}{LOAD}m = GaussianNB()\nm.set_params(var_smoothing=0.3)\n{FIT}"},
    "inside a pipeline": script(
        f"{SCALER}from sklearn.pipeline import make_pipeline\nm = make_pipeline(StandardScaler(), Near(30))\n{FIT}",
        "from sklearn.base import BaseEstimator\n"
        + NEAR.replace("Near:", "Near(BaseEstimator):").replace("known", "known_"),
    ),
    "beside a library's model": script(f"{BAYES}GaussianNB().fit(X, y).predict(T)\nm = Near(9)\n{FIT}"),
    "functions": script(
        "w = train(X, y, rows=40)\np = predict(T, w)",
        "import numpy as np\ndef train(X, y, rows=99):\n    return np.linalg.lstsq(X[:rows], y[:rows], rcond=None)[0]\ndef predict(X, w):\n    return (X @ w > 0.5) * 1",
    ),
    "built from another": {
        "near.py": f"{NEAR}class Vote:\n    def fit(self, X, y): self.m = Near(9).fit(X, y)\n    def predict(self, X): return self.m.predict(X)",
        TRUTH: f"{NEAR}{LOAD}m = Near(9)\n{FIT}",
    },
    "chalearn": {
        "model.py": f"import numpy as np\n{BAYES}class model:\n    def fit(self, X, Y): self.nb = GaussianNB().fit(X, np.argmax(Y, axis=1))\n    def predict(self, X): return self.nb.predict_proba(X)\n    def save(self, path='./'): pass",
        TRUTH: f"{BAYES}{LOAD}m = GaussianNB()\n{FIT}",
    },
    "its own order of classes": {
        "mine.py": f"{BAYES}class Mine:\n    def fit(self, X, y): self.nb, self.classes_ = GaussianNB().fit(X, y), [1, 0]\n    def predict(self, X): return self.nb.predict_proba(X)[:, ::-1]",
        TRUTH: f"{BAYES}{LOAD}m = GaussianNB()\n{FIT}",
    },
}
# These run, and each with a caveat that has these words.
DOUBTED = {
    "predicting made-up training rows": (
        script(
            "print(Near(1).fit(X, y).predict(X))",
            load="X = np.array([[1, 2], [3, 4]])\nX = X.T\ny = np.array([0, 1])\n",
        ),
        "makes up",
    ),
    "scaled before the split": (
        script(
            f"X = StandardScaler().fit_transform(X)\n{CUT}Near(30).fit(X_train, y_train).predict(X_test)", load=SPLIT
        ),
        "prepared like the training set",
    ),
    "columns of a table": (
        script(f"X = X[:, :2]\n{CUT}Near().fit(X_train, y_train).predict(X_test)", load=SPLIT),
        "choice of columns",
    ),
    "changed in place": (script(f"X[:, 0] = 0\nm = Near()\n{FIT}"), "change to the loaded data"),
    "changed in a loop": (script(f"for _ in range(2):\n    X = X / 2\nm = Near()\n{FIT}"), "preparation of the data"),
    "some rows": (script("Near().fit(X[:50], y[:50]).predict(T)"), "only some of the rows"),
    "threshold": (script("p = Near().fit(X, y).predict(T) > 0.3"), "does to the predictions"),
    "inverted": (script("p = 1 - Near().fit(X, y).predict(T)"), "does to the predictions"),
    "draws after the seed": (
        script(f"np.random.seed(1)\nnp.random.rand(3)\nm = Near(noise=1)\n{FIT}"),
        "random numbers",
    ),
    "signed labels": ({"line.py": SIGNED}, "labels of -1 and +1"),
    "extractor": (
        {"near.py": NEAR, "prepro.py": "class Prepare:\n    def transform(self, X): return X"},
        "Prepare in prepro.py",
    ),
    "function that nothing calls": ({"near.py": f"{NEAR}def run():\n    return Near(9), 1"}, "`Near(9)` in near.py"),
    "passed on": (script("from functools import partial\npartial(Near, 9)().fit(X, y)"), "partial(Near, 9)"),
    "setattr": (script(f"m = Near()\nsetattr(m, 'width', 9)\n{FIT}"), "setattr"),
    "columns on loading": (script(f"X = np.loadtxt('X', usecols=[1])\nm = Near()\n{FIT}"), "choice of columns"),
    "outliers": (
        script(f"{CUT}ok = X_train[:, 0] < 20\nNear().fit(X_train[ok], y_train[ok]).predict(X_test)", load=SPLIT),
        "some of the rows",
    ),
    "timed cell": ({"a.ipynb": notebook(NEAR, "%time m = Near(9)")}, "not plain Python"),
}
REFUSED = {
    "two uses": (script(f"Near(1).fit(X, y).predict(T)\nm = Near(9)\n{FIT}"), "`Near(1)` (near.py, line"),
    "a search": (script("for w in (1, 2):\n    Near(w).fit(X, y).predict(T)"), "`w` (near.py, line"),
    "epochs": (script("m = Near()\nfor _ in range(9):\n    m.fit(X, y)\nm.predict(T)"), "repeated in a loop"),
    "by a condition": (script(f"m = Near()\nif len(X) > 9:\n    m.width = 9\n{FIT}"), "under a condition"),
    "from a file": (script(f"import json\nm = Near(**json.load(open('c.json')))\n{FIT}"), "json.load"),
    "from the command line": (script(f"import sys\nm = Near(int(sys.argv[1]))\n{FIT}"), "sys.argv"),
    "two classes": ({"a.py": NEAR, "b.py": SIGNED}, "Near in a.py, Line in b.py"),
    "two library models": (
        {"a.ipynb": notebook(BAYES + LOAD, f"m = GaussianNB()\n{FIT}", f"m = GaussianNB(priors=[0, 1])\n{FIT}")},
        "a.ipynb, cell 3, line 1",
    ),
    "no defaults": ({"a.py": NEAR.replace("width=3", "width")}, "which needs width"),
    "no model": ({"a.py": "class Net:\n    def forward(self, x): pass"}, "Net in a.py (with forward)"),
    "no code": ({}, "no Python file"),
}
