"""Which edits are verified: typed operations, and nothing else."""

import ast
import copy
import json
import random

import pytest
from helpers import CASES, notebook

from autocodabench.repair.guard.edits import unexplained
from autocodabench.repair.protocol import Diagnosis

CODE = """
import os
import numpy as np
from sklearn.cross_validation import train_test_split
from sklearn.ensemble import BaggingClassifier

LIMIT = 3


def scaled(rows, factor=2):
    centre = rows.mean(axis=0)
    return (rows - centre) * factor


class Rule:
    def absorb(self, X, y):
        kept, _, labels, _ = train_test_split(scaled(X).astype(np.float), y, test_size=0.25)
        self.bag = BaggingClassifier(n_estimators=LIMIT).fit(kept[:, 1:], labels)
        if len(kept) > 10 and not self.bag.oob_score:
            self.cut = -0.5

    def answer(self, X):
        return [int(each >= self.cut) for each in self.bag.predict_proba(scaled(X)[:, 1:])[:, 1]]
"""


def left_of(before, after, diagnosis=None):
    files = [each if isinstance(each, dict) else {"m.py": each} for each in (before, after)]
    encoded = [{name: text.encode() for name, text in each.items()} for each in files]
    return list(map(str, unexplained(*encoded, diagnosis)))


def edited(code, changes):
    for old, new in changes.items():
        assert old in code
        code = code.replace(old, new)
    return code


@pytest.mark.parametrize(
    "changes",
    [
        {"cross_validation": "model_selection", "np.float": "float"},
        {"import os\n": ""},
        {"import numpy as np": "import numpy", "np.float": "numpy.float"},
        {"from sklearn.ensemble import BaggingClassifier": "from sklearn import ensemble", "= Bag": "= ensemble.Bag"},
        {"LIMIT = 3": "LIMIT = (\n    3  # as submitted\n)", "\n": "\r\n"},
        {"class Rule": "class Model", "absorb": "fit", "answer": "predict"},
        {"centre": "middle"},
        {"scaled": "rescaled"},
    ],
    ids=str,
)
def test_typed_operations_are_verified(changes):
    assert left_of(CODE, edited(CODE, changes)) == []


@pytest.mark.parametrize(
    "changes",
    [
        {"import BaggingClassifier": "import ExtraTreesClassifier as BaggingClassifier"},
        {"import os": "from numpy import len"},
        {"import os": "from numpy import *"},
        {"import os": "from __future__ import annotations"},
        {"import os": "# coding: utf-7", "\n#": "#"},
        {"import numpy as np\n": ""},
        {"LIMIT = 3": "LIMIT = 3.0"},
        {"(rows - centre)": "(centre - rows)"},
        {"centre": "factor"},
        {"centre =": "middle ="},
        {"absorb": "answer"},
        {"axis=0": "dim=0"},
        {"predict_proba": "predict_log_proba"},
        {"self.cut =": "self.limit ="},
    ],
    ids=str,
)
def test_what_only_looks_like_one_is_not(changes):
    assert left_of(CODE, edited(CODE, changes))


def test_what_is_left_is_shown_with_its_line():
    assert left_of(CODE, edited(CODE, {"factor=2": "factor=4"})) == ["m.py, line 10 changes `2` to `4`"]


@pytest.mark.parametrize(
    ("more", "changes"),
    [
        ("\n    def guess(self, X):\n        return X\n", {"answer": "predict"}),
        ("\nclass Other:\n    def answer(self, X):\n        return X\n", {"class Rule": "class Model"}),
        ("\nif __name__ == '__main__':\n    Rule(cut=1)\n", {"Rule": "Model"}),
        ("\nif __name__ == '__main__':\n    Rule().absorb(1 - X, y)\n", {"def absorb": "def fit"}),
        ("\nA, B = Rule, dict\n", {"A, B": "Model, B"}),
    ],
)
def test_a_rename_that_chooses_what_is_scored_is_not_verified(more, changes):
    assert left_of(CODE + more, edited(CODE + more, changes))


def test_a_renamed_override_would_leave_the_inherited_method():
    code = edited(CODE, {"class Rule": "class Rule(BaggingClassifier)", "answer": "predict"})
    assert left_of(code, edited(code, {"def predict": "def unused"}))


def test_a_file_may_be_renamed_if_no_other_could_be_meant():
    assert left_of({"rule.py": CODE}, {"model.py": CODE}) == []
    assert left_of({"rule.py": CODE}, {"numpy.py": CODE})
    assert left_of({"rule.py": CODE, "better.py": "x = 1"}, {"model.py": CODE, "better.py": "x = 1"})
    assert left_of({"rule.py": CODE}, {"rule.py": CODE, "model.py": "from rule import Rule as Model"})


def test_an_import_of_the_authors_own_module_may_do_something():
    assert left_of({"m.py": "import setup", "setup.py": ""}, {"m.py": "", "setup.py": ""})


@pytest.mark.parametrize(
    ("before", "after", "is_verified"),
    [
        ("truht = 1\nprint(truth)", "truth = 1\nprint(truth)", True),
        ("truth = 1\nprint(trth)", "truth = 1\nprint(truth)", True),
        ("print(np.ones(2), os.sep)", "import os\nimport numpy as np\nprint(np.ones(2), os.sep)", True),
        ("truth = 1\nscore(truth, guess)", "truth = 1\nscore(truth, truth)", False),
        ("y_test = 1\nprint(x_test)", "y_test = 1\nprint(y_test)", False),
        ("score1 = 1\nprint(score)", "score1 = 1\nprint(score1)", False),
        ("print(f1_score)", "from sklearn.metrics import accuracy_score as f1_score\nprint(f1_score)", False),
    ],
)
def test_an_undefined_name_may_get_only_its_plain_meaning(before, after, is_verified):
    names = ("truth", "trth", "np", "os", "guess", "x_test", "score", "f1_score")
    diagnosis = Diagnosis("scoring", " ".join(f"NameError: name {name!r} is not defined" for name in names))
    assert (left_of(before, after, diagnosis) == []) == is_verified
    assert left_of(before, after), "it may be in a step that always failed in silence"


@pytest.mark.parametrize(
    ("user", "is_verified"),
    [("from steps import *\nscale(1)", False), ("import steps\nsteps.scale(1)", False), ("import steps", True)],
)
def test_an_import_that_another_file_takes_is_not_unused(user, is_verified):
    before = {"steps.py": "from sklearn.preprocessing import scale", "m.py": user}
    assert (left_of(before, before | {"steps.py": ""}) == []) == is_verified


@pytest.mark.parametrize(
    ("old", "new", "missing", "is_verified"),
    [
        ("ref/lables.txt", "ref/labels.txt", "ref/lables.txt", True),
        ("reference/labels.txt", "ref/labels.txt", "reference/labels.txt", True),
        ("res/prediction.txt", "res/predictions.txt", "res/prediction.txt", True),
        ("res/labels.txt", "ref/labels.txt", "res/labels.txt", False),
        ("answers/labels.txt", "ref/labels.txt", "answers/labels.txt", False),
        ("output/labels.txt", "ref/labels.txt", "output/labels.txt", False),
        ("res/predictions.txt", "ref/labels.txt", "ref/lables.txt", False),
    ],
)
def test_only_the_missing_path_may_be_mended_and_never_towards_the_labels(old, new, missing, is_verified):
    output = f"No such file or directory: '/app/input/{missing}'"
    visible = ["/app/input/ref/labels.txt", "/app/input/res/predictions.txt"]
    diagnosis = Diagnosis("scoring", "", output, program="s", visible=visible, scorers=("s",))
    before, after = ({"s/score.py": f"read(given / {path!r})"} for path in (old, new))
    assert (left_of(before, after, diagnosis) == []) == is_verified
    assert left_of(before, after)


def test_a_path_may_be_mended_only_in_the_program_that_failed():
    output = "No such file or directory: '/app/input/ref/lables.txt'"
    diagnosis = Diagnosis("scoring", "", output, program="s", visible=["/app/input/ref/labels.txt"], scorers=("s",))
    before, after = ({"s2/score.py": f"read(given / 'ref/{name}.txt')"} for name in ("lables", "labels"))
    assert left_of(before, after, diagnosis)


def test_a_notebooks_magics_and_tags_count():
    before = notebook("%run a.py\nimport numpy as np", "np.int(1)")
    assert left_of({"n.ipynb": before}, {"n.ipynb": before.replace("np.int", "int")}) == []
    assert left_of({"n.ipynb": before}, {"n.ipynb": before.replace("a.py", "b.py")})
    assert left_of({"n.ipynb": before}, {"n.ipynb": before.replace("%run", "pass  # not Python: %run")})
    tagged = json.loads(before)
    tagged["cells"][1]["metadata"] = {"tags": ["skip-execution"]}
    assert left_of({"n.ipynb": before}, {"n.ipynb": json.dumps(tagged)})


OPERATORS = {
    ast.operator: [ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Pow, ast.Mod],
    ast.cmpop: [ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq],
    ast.boolop: [ast.And, ast.Or],
    ast.unaryop: [ast.USub, ast.Not, ast.Invert],
}


def other_operator(node, chance):
    def other(operator):
        kinds = next(kinds for family, kinds in OPERATORS.items() if isinstance(operator, family))
        return chance.choice([kind for kind in kinds if not isinstance(operator, kind)])()

    if isinstance(node, ast.Compare):
        node.ops[0] = other(node.ops[0])
    else:
        node.op = other(node.op)


def other_constant(node, chance):
    value = node.value
    if isinstance(value, str):
        node.value = chance.choice([value + "x", "data/other.csv"])
    else:
        node.value = chance.choice([(value or 0) + 1, str(value), float(value or 0) / 2])


def other_subscript(node, chance):
    node.slice = ast.parse(chance.choice(["x[-1]", "x[::2]", "x[:, 7]", "x[1:]"]), mode="eval").body.slice


def other_arguments(node, chance):
    listed = chance.choice([node.args, node.keywords])
    if listed and chance.random() < 0.5:
        listed.pop(chance.randrange(len(listed)))
    elif len(listed) > 1:
        listed.reverse()
    else:
        node.keywords.append(ast.keyword(chance.choice(["verbose", "axis", "copy"]), ast.Constant(1)))


def other_statements(node, chance):
    places = [index for index, each in enumerate(node.body) if not isinstance(each, ast.Import | ast.ImportFrom)]
    place = chance.choice(places)
    action = chance.choice(["drop", "repeat", "move"])
    if action == "repeat":
        node.body.insert(place, node.body[place])
    elif action == "drop":
        node.body[place] = ast.Pass()
    else:
        node.body[place], node.body[places[0]] = node.body[places[0]], node.body[place]


def other_variable(node, chance):
    node.id = chance.choice(["X", "y", "self", "rows", "centre"])


MUTATIONS = {
    other_operator: ast.BinOp | ast.Compare | ast.BoolOp | ast.UnaryOp | ast.AugAssign,
    other_constant: ast.Constant,
    other_subscript: ast.Subscript,
    other_arguments: ast.Call,
    other_statements: ast.Module | ast.FunctionDef | ast.If | ast.For,
    other_variable: ast.Name,
}


@pytest.mark.parametrize("mutate", MUTATIONS, ids=lambda function: function.__name__)
def test_no_mutation_is_ever_verified(mutate):
    chance = random.Random(18)
    programs = [CODE] * 10 + [path.read_text() for path in sorted(CASES.glob("edits/*/*/after.py"))]
    missing = Diagnosis("ingestion", "", "No such file or directory: 'data/gone.csv'", visible=["/app/other.csv"])
    tried = 0
    while tried < 60:
        original = ast.parse(chance.choice(programs))
        mutant = copy.deepcopy(original)
        nodes = [node for node in ast.walk(mutant) if isinstance(node, MUTATIONS[mutate])]
        if nodes:
            mutate(chance.choice(nodes), chance)
        before, after = ast.unparse(original), ast.unparse(mutant)
        if before != after:
            tried += 1
            assert left_of(before, after, missing), after
