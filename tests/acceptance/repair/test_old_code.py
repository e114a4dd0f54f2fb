"""Each port for age, run in the old environment before it and in today's after it."""

import json
import re

import numpy as np
import pytest
from helpers import CASES, TUMOURS, outcome, write
from old_environments import Environment
from old_submissions import old_code_of, ported
from port_programs.environments import HEAVY, OLD

from autocodabench.repair.dating.defaults import defaults
from autocodabench.repair.table.porting import port_apis
from autocodabench.sandbox.image_names import OUR_IMAGE
from autocodabench.sandbox.protocol import Mount, Program
from flows.reformat import reformat

PYTHON2 = Environment(("python=2.7", "scikit-learn=0.20.4", "pandas", "pip"), ("xgboost==0.82",))
OTHERS = {"scikit-learn==0.18.2": OLD[2016], "keras==2.2.5": OLD[2019], "scikit-learn==1.1.3": OLD[2022]}

DATA = """
import json
import numpy as np
from sklearn import (
    calibration, cluster, decomposition, dummy, ensemble, feature_selection, linear_model, metrics, model_selection,
    discriminant_analysis, naive_bayes, neighbors, neural_network, pipeline, preprocessing, svm,
)

draws = np.random.RandomState(0)
y = draws.choice(3, 131, p=[0.5, 0.3, 0.2])
X = draws.randn(131, 5) * [1, 2, 3, 1, 1] + y[:, None] * [1, -1, 1, 0, 0.5]
two, t, wide, counts = y > 0, X.dot([1, 2, 0, 0, 1]) + 3 * draws.randn(131), draws.randn(520, 30), np.abs(X)
grid = {"C": [0.03, 0.3, 3]}
results = []
"""
SAMPLES = {
    "scikit-learn==0.18.2": [
        "neural_network.MLPClassifier((4,), random_state=0, tol=0.01).fit(X, y).predict_proba(X)",
        "decomposition.LatentDirichletAllocation(2, random_state=0).fit_transform(counts)",
    ],
    "scikit-learn==0.20.4": [
        "linear_model.SGDClassifier(shuffle=False).fit(X, y).coef_",
        "linear_model.SGDRegressor(max_iter=50, shuffle=False).fit(X, t).coef_",
        "linear_model.Perceptron(shuffle=False).fit(X, y).coef_",
        "svm.SVC().fit(X, two).decision_function(X)",
        "svm.NuSVR(**{'C': 2}).fit(X, t).predict(X)",
        "ensemble.RandomForestClassifier(random_state=0).fit(X, y).predict_proba(X)",
        "ensemble.ExtraTreesRegressor(random_state=0, min_samples_leaf=5).fit(X, t).predict(X + 1)",
        "ensemble.BaggingClassifier(naive_bayes.GaussianNB(), random_state=0, max_samples=0.5).fit(X, y).predict_proba(X)",
        "ensemble.BaggingRegressor(svm.SVR(), random_state=1, max_features=3, n_jobs=2).fit(X, t).predict(X)",
        "linear_model.LogisticRegression().fit(X, two).predict_proba(X)",
        "linear_model.LogisticRegression().fit(X, y).predict_proba(X)",
        "linear_model.LogisticRegression(class_weight='balanced').fit(X, y).coef_",
        "linear_model.LogisticRegression(penalty='l1', random_state=0).fit(X, y).coef_",
        "linear_model.LogisticRegression(solver='newton-cg', class_weight={0: 3}).fit(X, y).predict_proba(X)",
        "linear_model.LogisticRegression(solver='newton-cg', class_weight='balanced').fit(X, y).predict_proba(X)",
        "model_selection.cross_val_score(svm.SVC(), X, y)",
        "model_selection.cross_val_score(svm.SVR(), X, y, cv=4)",
        "model_selection.cross_val_predict(svm.SVC(), X, y, cv=4)",
        "model_selection.GridSearchCV(svm.SVC(), grid).fit(X, y).cv_results_['mean_test_score']",
        "model_selection.GridSearchCV(svm.SVC(), grid, refit=False).fit(X, y).best_score_",
        "model_selection.GridSearchCV(pipeline.make_pipeline(linear_model.LogisticRegression()), {'logisticregression__C': [0.01, 1]}).fit(X, y).predict_proba(X)",
        "model_selection.RandomizedSearchCV(svm.SVC(), grid, n_iter=3, cv=7).fit(X, y).best_score_",
        "calibration.CalibratedClassifierCV(svm.SVC()).fit(X, two).predict_proba(X)",
        "feature_selection.RFECV(svm.SVC(kernel='linear')).fit(X, y).ranking_",
        "linear_model.LassoCV().fit(X, t).coef_",
        "next(model_selection.KFold().split(X))[1]",
        "next(model_selection.StratifiedKFold().split(X, y))[1]",
        "next(model_selection.StratifiedKFold(4, shuffle=True, random_state=1).split(X, y))[1]",
        "preprocessing.FunctionTransformer(np.ndarray.cumsum).fit_transform(X.tolist())",
        "ensemble.IsolationForest(random_state=0).fit(X).predict(X).sum()",
        "neighbors.LocalOutlierFactor().fit_predict(X)",
        "metrics.normalized_mutual_info_score(y, X[:, 0] > 0)",
        "metrics.adjusted_mutual_info_score(y, X[:, 0] > 0)",
        "preprocessing.power_transform(counts)",
        "dummy.DummyClassifier(random_state=0).fit(X, y).predict(X)",
        "cluster.MiniBatchKMeans(2, random_state=0).get_params()['batch_size']",
        "np.sort(np.bincount(cluster.KMeans(3, init=X[:3]).fit_predict(X)))",
        "decomposition.NMF(2, random_state=0).fit_transform(counts)",
        "decomposition.PCA(2).fit(X).transform(X + 1)",
        "decomposition.PCA(2, random_state=0).fit_transform(wide)",
        "decomposition.TruncatedSVD(3, random_state=0).fit(X).transform(X + 1)",
    ],
    "scikit-learn==1.1.3": [
        "cluster.KMeans(3).n_init + cluster.MiniBatchKMeans(3).n_init",
        "svm.LinearSVC(random_state=0, max_iter=5).fit(X, y).coef_",
        "linear_model.LogisticRegression().set_params(solver='liblinear').fit(X, y).predict_proba(X)",
        "linear_model.Ridge(solver='sag', random_state=0).fit(X, t).coef_",
        "preprocessing.QuantileTransformer().subsample",
        "preprocessing.KBinsDiscretizer(4, encode='ordinal').fit(X[:128]).bin_edges_[0]",
        "naive_bayes.MultinomialNB(alpha=0).fit(np.eye(3), [0, 1, 2]).feature_log_prob_",
        "ensemble.RandomForestClassifier(random_state=0, class_weight='balanced', max_depth=2).fit(X, y).predict_proba(X)",
        "ensemble.RandomForestClassifier(random_state=0, class_weight={True: 4, False: 1}).fit(X, two).predict_proba(X)",
        "discriminant_analysis.LinearDiscriminantAnalysis().fit(X, y).predict_proba(X)",
        "discriminant_analysis.LinearDiscriminantAnalysis().fit(X, two).predict_proba(X)",
        "np.abs(discriminant_analysis.LinearDiscriminantAnalysis().fit_transform(X, y))",
        "discriminant_analysis.QuadraticDiscriminantAnalysis(reg_param=0.1).fit(X, y).predict_proba(X)",
        "decomposition.PCA(0.9, whiten=True).fit_transform(X)",
        "np.sort(decomposition.FastICA(2, random_state=0).fit_transform(X).std(axis=0))",
        "TSNE().learning_rate in ('warn', 200.0) and TSNE().init in ('warn', 'random')",
    ],
    "pandas==0.24.2\nscipy==1.2.1": [
        "pd.Series(['a1b', 'a.b']).str.replace('[0-9]', '').str.len()",
        "pd.Series(['a1b', 'a.b']).str.replace('.', '').str.len()",
        "pd.get_dummies(y).values - pd.get_dummies(y[::-1]).values",
        "mode(np.eye(3), axis=1)[0]",
    ],
    "keras==2.2.5": [
        "round(keras.optimizers.Adadelta().get_config()['learning_rate' if keras.__version__ > '3' else 'lr'], 5)",
        "round(keras.optimizers.Adagrad().get_config()['learning_rate' if keras.__version__ > '3' else 'lr'], 5)",
    ],
    "xgboost==0.82": [
        "xgboost.XGBClassifier().fit(X, two).predict_proba(X)",
        "xgboost.XGBRegressor(n_estimators=20).fit(X, t).predict(X)",
        "xgboost.train({'eta': 0.1}, xgboost.DMatrix(X, t), 5).predict(xgboost.DMatrix(X))",
    ],
}
MORE_IMPORTS = {
    "TSNE": "from sklearn.manifold import TSNE",
    "pd.": "import pandas as pd",
    "mode(": "from scipy.stats import mode",
    "xgboost.": "import xgboost",
    "keras.": "import keras",
}


def program_of(samples):
    imports = [line for word, line in MORE_IMPORTS.items() if word in " ".join(samples)]
    lines = [f"results.append(np.asarray({sample}, dtype=float).tolist())" for sample in samples]
    return "\n".join([*imports, DATA, *lines, "print(json.dumps(results))\n"])


def pinned(requirements):
    return ported({"model.py": program_of(SAMPLES[requirements]), "requirements.txt": requirements})


def run_in_image(sandbox, files):
    ran = sandbox.run(Program(OUR_IMAGE, ["python3", "/code/model.py"], [Mount(write("code", files), "/code")]))
    assert ran.ok, ran.stderr
    return ran.stdout


@pytest.mark.parametrize("program", sorted((CASES / "python2").glob("*.py")), ids=lambda path: path.stem)
def test_python_2_prints_what_the_ports_are_held_to(program):
    assert PYTHON2.run(program.read_text()) == program.with_suffix(".out").read_text()


def test_pandas_and_sparse_matrices_still_divide_truly(sandbox):
    program = (
        "import numpy as np, pandas as pd, scipy.sparse\n"
        "column = pd.Series([1, 7])\n"
        "frame = pd.DataFrame({'a': [3]})\n"
        "frame['a'] /= 2\n"
        "print (column / 2).tolist(), (np.array([3, 3]) / column[::-1] / 3 * 7).tolist()[1], frame.values.tolist()\n"
        "print (column.values / 2).tolist(), column.sum() / 3, (scipy.sparse.csr_matrix([[3]]) / 2).sum()\n"
    )
    assert run_in_image(sandbox, ported({"model.py": program}).files) == PYTHON2.run(program)


@pytest.mark.parametrize("requirements", SAMPLES)
def test_pinned_code_computes_what_the_old_release_did(requirements, sandbox):
    old = OTHERS.get(requirements, PYTHON2)
    files = pinned(requirements).files
    before = old.run(program_of(SAMPLES[requirements]))
    is_heavy = requirements.startswith(("xgboost", "keras"))
    after = HEAVY.run(files["model.py"].decode()) if is_heavy else run_in_image(sandbox, files)
    outputs = [json.loads(printed.splitlines()[-1]) for printed in (before, after)]
    assert [
        (sample, np.shape(then) == np.shape(now) and float(np.abs(np.subtract(then, now)).max()))
        for sample, then, now in zip(SAMPLES[requirements], *outputs, strict=True)
        if np.shape(then) != np.shape(now) or not np.allclose(then, now, rtol=1e-4, atol=1e-3)
    ] == []


def test_one_file_takes_ports_of_the_table_and_pins_together(probe, sandbox):
    program = (
        "import json, numpy as np\n"
        "from sklearn.cross_validation import StratifiedKFold\n"
        "from sklearn.grid_search import GridSearchCV\n"
        "from sklearn.linear_model import LogisticRegression\n"
        "draws = np.random.RandomState(0)\n"
        "y = draws.choice(3, 131, p=[0.5, 0.3, 0.2])\n"
        "X, max = draws.randn(131, 5) + y[:, None], 9 / 2\n"
        "folds = StratifiedKFold(y, max, shuffle=True, random_state=1)\n"
        "search = GridSearchCV(LogisticRegression(), {'C': [0.03, 0.3, 3]}, cv=folds).fit(X, y)\n"
        "print json.dumps([each[1] for each in search.grid_scores_] + search.predict_proba(X).ravel().tolist())\n"
    )
    old_code, files = old_code_of({"model.py": program})
    for _ in range(2):  # as in a repair that takes a second round
        files = port_apis(old_code.to_python3(files).files, probe, OUR_IMAGE, "").files
        files = old_code.pin_defaults(files).files
    assert json.loads(run_in_image(sandbox, files)) == pytest.approx(json.loads(OLD[2016].run(program)), abs=1e-6)


def test_each_pin_has_a_sample():
    reasons = {re.split("; the code", note.reason)[0] for each in SAMPLES for note in pinned(each).deviations}
    pins = [each for each in defaults() if each.old or each.instead or each.around]
    assert [each for each in pins if f"before {each.release}: {each.old_way}" not in reasons] == []


@pytest.mark.usefixtures("prefect_server")
@pytest.mark.parametrize("case", ["python2", "old-defaults"])
def test_old_code_reaches_its_authors_score(case):
    folder = CASES / "ports" / case
    expected = json.loads((folder / "expected_result.json").read_text())
    result = outcome(reformat, TUMOURS, folder / "submission")
    assert result.scores[expected["metric"]] == pytest.approx(expected["score"], abs=expected["tolerance"])
    assert result.port == "verified"


@pytest.mark.usefixtures("prefect_server")
def test_an_old_script_is_wrapped_after_its_port():
    script = (
        "import numpy as np\n"
        "from sklearn import cross_validation, decomposition, model_selection, svm\n"
        "X = np.loadtxt('X_train.csv', delimiter=',')\n"
        "T = np.loadtxt('X_test.csv', delimiter=',')\n"
        "y = np.loadtxt('y_train.csv')\n"
        "pca = decomposition.PCA(11 / 2).fit(X / 100)\n"
        "folds = cross_validation.StratifiedKFold(y, 4)\n"
        "search = model_selection.GridSearchCV(svm.SVC(), {'C': [1, 10]}, cv=folds)\n"
        "search.fit(pca.transform(X / 100), y)\n"
        "print list(search.predict(pca.transform(T / 100)))\n"
    )
    printed = OLD[2016].run(f"import os\nos.chdir({str(TUMOURS / 'input_data')!r})\n{script}")
    guess, truth = np.array(json.loads(printed)), np.loadtxt(TUMOURS / "reference_data/y_test.csv")
    authors_score = np.mean([np.mean(guess[truth == label] == label) for label in (0, 1)])
    result = outcome(reformat, TUMOURS, write("s", {"run.py": script}))
    assert (result.port, result.scores) == ("verified", {"balanced_accuracy": pytest.approx(authors_score)})
