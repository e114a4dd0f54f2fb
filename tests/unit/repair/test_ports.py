import ast
import json
import re

import pytest
from port_programs import arrays, estimators, heavy

from autocodabench.repair.old_forms import is_old_form, without_old_forms
from autocodabench.repair.probe import Answers
from autocodabench.repair.table.arguments import cause_of
from autocodabench.repair.table.choosing import Code, every_port
from autocodabench.repair.table.porting import as_ported, port_apis, rewriters
from autocodabench.repair.table.ports import ports


class Today:
    """An image in which every old form of the table fails, and some names have moved."""

    def __init__(self, **moved):
        self.moved = moved

    def ask(self, image, names, examples, movable):
        table = ports()
        failing = {port.examples(call)[0] for port in table.arguments for call in port.calls}
        failing |= {each.old for each in table.members} | {name for name in names if table.ported_name(name) != name}
        errors = {each: "Error" if each in failing | self.moved.keys() else None for each in {*names, *examples}}
        return Answers(errors=errors, moved=self.moved)


def repaired(script, output="", **moved):
    return port_apis({"a.py": script.encode()}, Today(**moved), "image", output)


def ported(script, output=""):
    """Without our definitions."""
    return without_old_forms(repaired(script, output).files["a.py"].decode())


def caveats(script, output="", **moved):
    return [each.caveat for each in repaired(script, output, **moved).deviations if each.caveat]


def test_every_entry_of_the_table_has_a_program():
    table, causes = ports(), set()
    for program in [*arrays.PROGRAMS, *estimators.PROGRAMS, *heavy.BOOSTING, *heavy.NETWORKS]:
        script, code = program.code, Code({"a.py": program.code.encode()})
        for rewriter in rewriters(code, every_port(code, with_caveats=True)):
            script = rewriter.rewrite(script)
            causes |= {change.cause for change in rewriter.changes}
    causes |= {entry.old for entry in map(table.entry_for, causes) if entry}
    entries = {each.old for each in [*table.names, *table.members]}
    entries |= {cause_of(port, call) for port in table.arguments for call in port.calls}
    assert sorted(entries - causes) == []


def test_every_old_form_that_the_table_names_is_defined():
    named = set(re.findall(r'"(_old\w+)"', ports().model_dump_json(), re.IGNORECASE))
    assert len(named) > 20 and all(map(is_old_form, named))


SAMPLES = [
    "import numpy as np\nnp.in1d(a, b)\nnp.asfarray(a)",
    "from sklearn.cross_validation import KFold, cross_val_score\ncross_val_score(m, X, y, cv=KFold(9))",
    "from sklearn.linear_model import LogisticRegression as L\nL(multi_class='auto', solver='liblinear')",
    "import xgboost, lightgbm\nxgboost.XGBClassifier().fit(X, y, early_stopping_rounds=5, verbose=0)",
    "import torch\ntorch.load(path).cuda()",
    "import pandas\nboth = a.append(b).ix[0].drop('c', 1)",
]


@pytest.mark.parametrize("script", SAMPLES)
def test_the_guards_form_is_the_same_before_and_after_any_port(script):
    complete = as_ported(script, with_caveats=True)
    assert complete != script and as_ported(complete, with_caveats=True) == complete
    for partly in as_ported(script, with_caveats=False), repaired(script).files["a.py"].decode():
        assert ast.dump(ast.parse(as_ported(partly, with_caveats=True))) == ast.dump(ast.parse(complete))


@pytest.mark.parametrize(
    "script",
    [
        "from sklearn.ensemble import AdaBoostClassifier\nAdaBoostClassifier(base_estimator=tree)",
        "from sklearn import grid_search\ngrid_search.RandomizedSearchCV(model, grid)",
        "from sklearn.linear_model import SGDClassifier\nSGDClassifier(n_iter=5)",
        "import torch\nnet.cuda()",
    ],
)
def test_a_doubtful_port_carries_its_caveat_and_is_not_among_the_exact_ones(script):
    assert len(caveats(script, "AssertionError: Torch not compiled with CUDA enabled")) == 1
    assert as_ported(script, with_caveats=False) == script != as_ported(script, with_caveats=True)


@pytest.mark.parametrize(
    "script",
    [
        "from sklearn.ensemble import AdaBoostClassifier\nAdaBoostClassifier(base_estimator=tree, algorithm='SAMME')",
        "from sklearn.grid_search import RandomizedSearchCV",
        "from sklearn.linear_model import LogisticRegression\nLogisticRegression(multi_class='multinomial')",
    ],
)
def test_an_exact_port_and_an_unused_import_carry_no_caveat(script):
    assert repaired(script).deviations and caveats(script) == []


@pytest.mark.parametrize(
    ("new", "is_exact"), [("lib.a.Thing", True), ("lib.Thing", True), ("lib.c.Thing", False), ("lib.a._b.Thing", False)]
)
def test_a_move_is_exact_only_up_to_a_public_parent(new, is_exact):
    script = "from lib.a._b.c import Thing\nThing()"
    assert (caveats(script, **{"lib.a._b.c.Thing": new}) == []) == is_exact


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("rows.append(1)", None),
        ("add = rows.append", None),
        ("self.ix = 1", None),
        ("both = np.append(a, b)", None),
        ("six.iteritems(a)", None),
        ("both = a.append(b for b in c)", "both = _old_append(a, (b for b in c))"),
        ("a.ix[0, 1] = 2", "_old_ix(a)[0, 1] = 2"),
        ("a.drop(['b'], 1, inplace=True)", "a.drop(['b'], axis=1, inplace=True)"),
        ("a.drop(*rest, 1)", None),
        ("KFold(5, random_state=1)", "KFold(5)"),
        ("KFold(5, True, 1)", "KFold(5, shuffle=True, random_state=1)"),
        ("KFold(5, shuffle=mixed, random_state=1)", None),
        ("KFold(5, random_state=1, **more)", None),
        ("more = {'random_state': 1}\nKFold(shuffle=True, **more)", None),
        ("SGDRegressor(n_iter=count)", "SGDRegressor(max_iter=count, tol=None)"),
        ("SGDRegressor(n_iter=None)", None),
        ("held = {'n_iter': 5}\nSGDRegressor(**held)", "held = {'tol': None, 'max_iter': 5}\nSGDRegressor(**held)"),
        ("torch.load(path, weights_only=True)", None),
        ("net.cuda()", None),
    ],
)
def test_only_what_is_outdated_is_ported(before, after):
    imports = "import numpy as np, pandas, six, torch\nfrom sklearn.model_selection import KFold\n"
    imports += "from sklearn.linear_model import SGDRegressor\n"
    assert ported(imports + before) == imports + (after or before)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("net.cuda(0).to('cuda:1')", "net.cpu().to('cpu')"),
        ("def run(device='cuda'): pass", "def run(device='cpu'): pass"),
        ("torch.load(path, weights_only=True)", "torch.load(path, weights_only=True, map_location='cpu')"),
        ("torch.load(path, place, weights_only=True)", None),
        ("settings['cuda'], settings.get('cuda'), {'cuda': 1}, kind == 'cuda'", None),
        ("device = 'cuda' if torch.cuda.is_available() else 'cpu'", None),
    ],
)
def test_code_leaves_the_gpu_once_a_run_has_found_none(before, after):
    assert ported(f"import torch\n{before}", "Found no NVIDIA driver") == f"import torch\n{after or before}"


def test_an_old_form_is_defined_before_its_first_use_in_any_layout():
    script = "'Text.'\r\nimport fractions\r\nif True:\r\n\tresult = fractions.gcd(12, -18)\r\n"
    text, space = repaired(script).files["a.py"].decode(), {}
    exec(text, space)
    assert (space["result"], space["__doc__"]) == (-6, "Text.") and text.count("\n") == text.count("\r\n")


def test_an_old_form_joins_the_cell_that_needs_it():
    cells = [{"cell_type": "code", "source": source} for source in ("%time 1", "from fractions import gcd\ngcd(4, 6)")]
    files = port_apis({"a.ipynb": json.dumps({"cells": cells}).encode()}, Today(), "image", "").files
    first, second = ("".join(cell["source"]) for cell in json.loads(files["a.ipynb"])["cells"])
    assert first == "%time 1" and "def _old_gcd" in second and second.endswith("gcd(4, 6)")


def test_a_name_that_another_file_uses_stays_bound():
    files = {"tools.py": b"from fractions import gcd\n", "a.py": b"from tools import *\ngcd(4, 6)\n"}
    assert b"gcd = _old_gcd" in port_apis(files, Today(), "image", "").files["tools.py"]
