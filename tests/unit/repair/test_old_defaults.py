import ast
import json
import pickle
import zlib

import pytest
from helpers import notebook
from old_submissions import MODEL, caveats, old_code_of, ported

from autocodabench.repair.dating.age import signs_of_age
from autocodabench.repair.dating.defaults import known_old_defaults

IMPORTS = """\
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC
"""
OLD = {"requirements.txt": "scikit-learn==0.20.3"}
USES_SVC = IMPORTS + "svm = SVC()" + MODEL


def pickled(version, protocol):
    return pickle.dumps({"C": 1.0, "_sklearn_version": version}, protocol)


def severities(files):
    return [each.severity for each in old_code_of(files)[0].findings]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("SVC()", "SVC(gamma='auto')"),
        ("SVC(C=2,  # firm\n)", "SVC(C=2, gamma='auto',  # firm\n)"),
        ("SVC((2))", "SVC((2), gamma='auto')"),
        ("SVC(gamma=0.1)", "SVC(gamma=0.1)"),
        ("SVC(1, 'rbf', 3, 0.1)", "SVC(1, 'rbf', 3, 0.1)"),
        ("RandomForestClassifier(50)", "RandomForestClassifier(50)"),
        ("SVC(**options)", "SVC(**{'gamma': 'auto', **options})"),
        ("SVC(**options or {})", "SVC(**{'gamma': 'auto', **(options or {})})"),
        ("SVC().set_params(gamma=2)", "SVC(gamma='auto').set_params(gamma=2)"),
        ("partial(SVC, C=2)", "partial(SVC, C=2, gamma='auto')"),
        ("isinstance(svm, (SVC, int))", "isinstance(svm, (SVC, int))"),
        ("SGDClassifier()", "SGDClassifier(max_iter=5, tol=None)"),
        ("SGDClassifier(tol=0.1)", "SGDClassifier(tol=0.1)"),
        ("LogisticRegression()", "_old_LogisticRegression(solver='liblinear')"),
        ("GridSearchCV(SVC(), {})", "_old_folding(_old_GridSearchCV)(SVC(gamma='auto'), {}, cv=3)"),
        ("class A(SVC):\n    def __init__(self): super().__init__()", "super().__init__(gamma='auto')"),
        ("class A(SVC):\n    def __init__(self): SVC.__init__(self, C=2)", "SVC.__init__(self, C=2, gamma='auto')"),
        ("import sklearn.svm as machines\nmachines.SVR()", "machines.SVR(gamma='auto')"),
        ("from sklearn.svm import *\nfrom numpy import *\nNuSVC()", "NuSVC(gamma='auto')"),
        ("from cuml import SVR\nSVR()", "SVR()"),
    ],
)
def test_a_proven_default_is_pinned(before, after):
    repair = ported(OLD | {"model.py": IMPORTS + before + MODEL})
    assert after in repair.files["model.py"].decode()
    assert caveats(repair) == ""
    assert all("requirements.txt, line 1 has scikit-learn==0.20.3" in each.reason for each in repair.deviations)


@pytest.mark.parametrize(
    ("code", "why"),
    [
        ("kinds = {'svm': SVC}", "handed on"),
        ("class A(SVC): pass", "inherits"),
        ("SVC(*values)", "behind *"),
        ("SVC(**first, **second)", "several **"),
        ("SGDClassifier(random_state=0)", "another seed"),
        ("AdaBoostClassifier()", "SAMME.R"),
        ("from sklearn import ensemble\nensemble.GradientBoostingClassifier(random_state=0)", "between releases"),
        ("from sklearn import ensemble\nensemble.BaggingClassifier(random_state=0, oob_score=True)", "seed"),
        ("RandomForestClassifier(class_weight='balanced', random_state=0)", "trees may be others"),
        ("RandomForestClassifier().fit(X, y, sample_weight=w)", "sample weights"),
    ],
)
def test_what_cannot_be_pinned_has_a_caveat(code, why):
    old_code, files = old_code_of(OLD | {"model.py": IMPORTS + code + MODEL})
    assert old_code.why_it_computes_otherwise(files)
    assert why in caveats(ported(OLD | files))


@pytest.mark.parametrize(
    "evidence",
    [
        {"model.py": "from sklearn.preprocessing import Imputer\n" + USES_SVC},
        {"model.py": "from sklearn import cross_validation\n" + USES_SVC},
        {"model.py": "print 'a'\n" + USES_SVC},
        {"model.py": USES_SVC + "SGDClassifier(n_iter=5)"},
        {"model.py": USES_SVC + "LogisticRegression(penalty='l1')"},
        {"requirements.txt": "numpy\nscikit_learn == 0.19.1  # ours"},
        {"requirements.txt": "scikit-learn>=0.18,<0.22"},
        {"requirements.txt": "scikit-learn~=0.21.0".encode("utf-16")},
        {"environment.yml": "dependencies:\n  - scikit-learn=0.21.3=py37hcdab131_0"},
        {"environment.yml": "dependencies:\n  - python=2.7"},
        {"Pipfile": '[packages]\nscikit-learn = "==0.20.0"'},
        *({"svm.pkl": pickled("0.19.1", protocol)} for protocol in (0, 2, 4)),
        {"svm.joblib": zlib.compress(pickled("0.21.3", 3))},
        {"svm.pickle": b"csklearn.svm.classes\nSVC\n"},
    ],
)
def test_these_prove_the_age(evidence):
    old_code, files = old_code_of({"model.py": USES_SVC} | evidence)
    assert old_code.why_it_computes_otherwise(files)
    assert b"SVC(gamma='auto')" in ported({"model.py": USES_SVC} | evidence).files["model.py"]


@pytest.mark.parametrize(
    ("evidence", "found"),
    [
        ({}, ["info"]),
        ({"model.py": "from sklearn.externals import joblib\n" + USES_SVC}, ["warning"]),
        ({"model.py": "from __future__ import print_function\n" + USES_SVC}, ["warning"]),
        ({"model.py": "def unused():\n    from sklearn import grid_search\n" + USES_SVC}, ["warning"]),
        ({"model.py": "try: from sklearn import grid_search\nexcept ImportError: pass\n" + USES_SVC}, ["info"]),
        ({"plot.py": "from sklearn import grid_search"}, ["info"]),
        ({"vendored/requirements.txt": "scikit-learn==0.19"}, ["info"]),
        ({"requirements.txt": "scikit-learn>=0.19\n# scikit-learn==0.19"}, ["info"]),
        ({"requirements.txt": "scikit-learn==0.22", "svm.pkl": pickled("0.19.1", 2)}, []),
        (
            {
                "requirements.txt": "scikit-learn==1.0",
                "model.py": "from sklearn.datasets import load_boston\n" + USES_SVC,
            },
            [],
        ),
        (OLD | {"model.py": "from sklearn.impute import KNNImputer\n" + USES_SVC}, []),
        ({"a.pkl": pickled("0.19.1", 2), "b.pkl": pickled("1.3.0", 4)}, []),
    ],
)
def test_these_do_not_and_the_doubt_is_told(evidence, found):
    files = {"model.py": USES_SVC} | evidence
    assert ported(files).deviations == []
    assert severities(files) == found


def test_code_of_unknown_age_is_warned_of_once_it_has_needed_a_port():
    old_code, _ = old_code_of({"model.py": USES_SVC})
    assert [each.severity for each in old_code.findings + old_code.findings_once_ported()] == ["info", "warning"]


def test_a_warning_names_the_call_the_default_and_what_to_do():
    old_code, _ = old_code_of({"model.py": "from sklearn.datasets import load_boston\n" + USES_SVC})
    (warning,) = old_code.findings
    assert (warning.id, warning.place) == ("old-defaults", "model.py:6")
    assert all(word in warning.message for word in ("SVC", "gamma='auto'", "0.22", "load_boston"))
    assert "requirements.txt" in warning.fix


def test_requirements_that_the_code_contradicts_leave_a_caveat():
    files = {"model.py": "from sklearn import grid_search\n" + USES_SVC, "requirements.txt": "scikit-learn==1.3"}
    assert "scikit-learn==1.3" in caveats(ported(files))


def test_a_notebook_tells_its_python():
    made = json.loads(notebook(IMPORTS, "svm = SVC()" + MODEL))
    made["metadata"]["language_info"] = {"codemirror_mode": {"version": 2}, "version": "2.7.12"}
    assert b"gamma='auto'" in ported({"work.ipynb": json.dumps(made)}).files["work.ipynb"]
    made["metadata"]["language_info"]["version"] = "3.12.1"
    assert severities({"work.ipynb": json.dumps(made)}) == []


@pytest.mark.parametrize(
    ("call", "is_old"),
    [("KFold(5, shuffle=True, random_state=0)", False), ("KFold(5, random_state=0)", True), ("KFold(5, True)", True)],
)
def test_an_argument_is_a_sign_of_age_only_in_the_form_that_is_gone(call, is_old):
    code = f"from sklearn.model_selection import KFold\n{call}"
    assert bool(signs_of_age({"model.py": code.encode()})) == is_old


def test_nothing_is_pinned_in_an_image_that_is_as_old():
    assert ported(OLD | {"model.py": USES_SVC}, packages=["scikit-learn==0.21.3"]).deviations == []


def test_an_argument_that_a_port_has_dropped_was_not_left_to_its_default():
    calls = "LogisticRegression(solver='lbfgs', multi_class='multinomial')\nLogisticRegression(C=2)"
    old_code, files = old_code_of(OLD | {"model.py": IMPORTS + calls + MODEL})
    dropped = {"model.py": files["model.py"].replace(b", multi_class='multinomial'", b"")}
    pinned = old_code.pin_defaults(dropped).files["model.py"]
    assert b"\nLogisticRegression(solver='lbfgs')\n" in pinned
    assert b"\n_old_LogisticRegression(C=2, solver='liblinear')" in pinned


def test_a_class_is_followed_through_the_submissions_own_module():
    files = OLD | {"model.py": "from common import SVC\nsvm = SVC()" + MODEL, "common.py": IMPORTS}
    assert b"gamma='auto'" in ported(files).files["model.py"]
    assert ported(files | {"common.py": "class SVC: pass"}).deviations == []


def test_liblinear_is_kept_working_without_failing_an_attempt_that_passed():
    old_code, files = old_code_of({"model.py": IMPORTS + "name = 'liblinear'\nLogisticRegression(solver=name)" + MODEL})
    assert old_code.why_it_computes_otherwise(files) == ""
    assert b"_old_Liblinear(solver=name)" in ported(files).files["model.py"]


def test_the_known_defaults_are_spelled_as_the_parser_spells_them():
    assert ("SVC", "gamma", "'auto'") in known_old_defaults()
    assert all(ast.unparse(ast.parse(value, mode="eval")) == value for _, _, value in known_old_defaults())


def test_a_sign_of_age_has_its_file_and_line():
    phrase = signs_of_age({"model.py": b"import os\nfrom sklearn.preprocessing import Imputer"})
    assert phrase == "model.py, line 2 has sklearn.preprocessing.Imputer, which is gone since scikit-learn 0.22"
    assert signs_of_age({"model.py": USES_SVC.encode()}) == signs_of_age({}) == ""


def test_a_word_in_a_copy_of_ours_is_not_the_authors():
    repair = ported(OLD | {"model.py": IMPORTS + "RandomForestClassifier(), LogisticRegression()" + MODEL})
    assert b"sample_weight" in repair.files["model.py"] and "sample weights" not in caveats(repair)
