"""What the table of defaults does not list must not have changed: an estimator predicts as it did, or has a caveat."""

import json

import numpy as np
import pytest
from helpers import write
from old_submissions import caveats, ported
from port_programs.environments import OLD

from autocodabench.sandbox.image_names import OUR_IMAGE
from autocodabench.sandbox.protocol import Mount, Program

SEEDED = {
    "ensemble": "RandomForestClassifier RandomForestRegressor ExtraTreesClassifier GradientBoostingClassifier"
    " AdaBoostRegressor BaggingClassifier IsolationForest",
    "tree": "DecisionTreeClassifier DecisionTreeRegressor",
    "neural_network": "MLPClassifier MLPRegressor",
    "linear_model": "LogisticRegression SGDClassifier Perceptron",
    "svm": "SVC NuSVC LinearSVC LinearSVR",
    "gaussian_process": "GaussianProcessClassifier GaussianProcessRegressor",
    "mixture": "GaussianMixture",
}
PLAIN = {
    "linear_model": "LogisticRegressionCV RidgeClassifier RidgeClassifierCV Ridge RidgeCV LassoCV BayesianRidge"
    " HuberRegressor LinearRegression",
    "svm": "SVR",
    "neighbors": "KNeighborsClassifier KNeighborsRegressor NearestCentroid",
    "naive_bayes": "GaussianNB BernoulliNB",
    "discriminant_analysis": "LinearDiscriminantAnalysis QuadraticDiscriminantAnalysis",
    "calibration": "CalibratedClassifierCV",
    "semi_supervised": "LabelSpreading",
}
CALLS = [
    *(f"{module}.{name}(random_state=0)" for module, names in SEEDED.items() for name in names.split()),
    *(f"{module}.{name}()" for module, names in PLAIN.items() for name in names.split()),
    "ensemble.RandomForestClassifier(class_weight='balanced', random_state=0)",
    "discriminant_analysis.QuadraticDiscriminantAnalysis(tol=2)",
    "neural_network.MLPClassifier(early_stopping=True, random_state=0)",
]
PROGRAM = """
import json
import numpy as np
from sklearn import {module}

draws = np.random.RandomState(0)
X = draws.randn(700, 10)
y = (X[:, 0] * X[:, 1] + X[:, 2] + draws.randn(700) > 0).astype(int)
print(json.dumps({call}.fit(X[:300], y[:300]).predict(X[300:]).tolist()))
"""


def running_each(programs):
    return f"for program in {programs!r}:\n    exec(program, {{'__name__': 'model'}})"


@pytest.mark.parametrize(("year", "release"), [(2016, "0.18.2"), (2019, "0.21.3"), (2022, "1.1.3")])
def test_an_estimator_predicts_as_it_did_or_has_a_caveat(year, release, sandbox):
    programs = {call: PROGRAM.format(module=call.partition(".")[0], call=call) for call in CALLS}
    requirements = {"requirements.txt": f"scikit-learn=={release}"}
    repairs = {call: ported(requirements | {"model.py": program}) for call, program in programs.items()}
    vouched = [call for call in CALLS if not caveats(repairs[call])]
    assert len(vouched) > len(CALLS) * 0.7
    before = OLD[year].run(running_each([programs[call] for call in vouched]))
    code = write("code", {"all.py": running_each([repairs[call].files["model.py"] for call in vouched])})
    after = sandbox.run(Program(OUR_IMAGE, ["python3", "/code/all.py"], [Mount(code, "/code")]))
    assert after.ok, after.stderr
    outputs = zip(vouched, before.splitlines(), after.stdout.splitlines(), strict=True)
    assert [call for call, old, new in outputs if not np.allclose(json.loads(old), json.loads(new), atol=2e-3)] == []
