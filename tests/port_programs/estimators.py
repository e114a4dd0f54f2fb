"""Programs for scikit-learn. They state each setting whose default has changed: that is not the table's business."""

from port_programs.program import Program

FOLDS = "result = [(len(folds), list(folds), list(folds)) for folds in ({})]"
TREE = "from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor\n"
BAYES = "from sklearn.naive_bayes import GaussianNB\nfrom sklearn.linear_model import Ridge\n"
NEIGHBOURS = "from sklearn.neighbors import KNeighborsClassifier\n"
CONVERGED = "C=0.3, tol=1e-10, max_iter=5000"


def fitted(year, module, names, arguments, show="model.predict(Z)", before="", **options):
    """For each class, a program that fits it: a classifier to two classes and to three."""
    programs = []
    for name in names.split():
        targets = "y2, y3" if any(part in name for part in ("Classifier", "Logistic", "Perceptron")) else "yr,"
        code = f"{before}from sklearn.{module} import {name}\nmodels = [{name}({arguments}).fit(X, y) for y in ({targets})]"
        programs.append(Program(year, f"{code}\nresult = [({show}) for model in models]", **options))
    return programs


def old_folds(imports, code, **options):
    return Program(2016, f"from sklearn.cross_validation import {imports}\n{code}", **options)


SELECTION = [
    old_folds("KFold", FOLDS.format("KFold(11), KFold(11, 4, True, 3), KFold(n=9, n_folds=2, shuffle=True)")),
    old_folds(
        "StratifiedKFold",
        FOLDS.format(
            "StratifiedKFold(y2), StratifiedKFold(list(y3), 5, True, 1), StratifiedKFold(list('aabbbbbc'), 4)"
        ),
    ),
    old_folds(
        "ShuffleSplit",
        FOLDS.format("ShuffleSplit(21, 2), ShuffleSplit(21, 3, 5, 0.5, 1), ShuffleSplit(21, train_size=0.5)"),
    ),
    old_folds(
        "StratifiedShuffleSplit",
        FOLDS.format("StratifiedShuffleSplit(y3, 2, 0.3, random_state=1), StratifiedShuffleSplit(y2)"),
    ),
    old_folds(
        "LeaveOneLabelOut, LeaveOneOut, LeavePOut",
        FOLDS.format("LeaveOneOut(3), LeavePOut(4, 2), LeaveOneLabelOut(list('bab'))"),
    ),
    old_folds(
        "train_test_split",
        "result = [train_test_split(X, y3, random_state=1, **more) for more in ({}, {'train_size': 0.6}, {'stratify': y3})]",
    ),
    old_folds("*", BAYES + "result = cross_val_score(GaussianNB(), X, y3, cv=KFold(107, 4)), train_test_split(y3)"),
    old_folds(
        "cross_val_score",
        BAYES
        + "result = cross_val_score(GaussianNB(), X, y3), cross_val_score(GaussianNB(), X, y3, 'log_loss', 5), cross_val_score(Ridge(), X, yr, 'mean_squared_error')",
        tolerance=1e-6,
    ),
    old_folds(
        "cross_val_predict",
        BAYES + "result = cross_val_predict(GaussianNB(), X, y3, 5), cross_val_predict(Ridge(), X, yr)",
    ),
    old_folds(
        "permutation_test_score",
        BAYES + "result = permutation_test_score(GaussianNB(), X, y3, cv=5, n_permutations=2)",
        caveat=True,
    ),
    Program(
        2016,
        BAYES + "from sklearn.learning_curve import learning_curve\nresult = learning_curve(GaussianNB(), X, y3, cv=5)",
        caveat=True,
    ),
    Program(
        2016, "from sklearn.grid_search import ParameterGrid\nresult = list(ParameterGrid({'b': [1, 2], 'a': [3, 4]}))"
    ),
    Program(
        2016,
        NEIGHBOURS + "from sklearn import cross_validation, grid_search\nimport pickle\n"
        "grid = {'n_neighbors': [1, 3, 5, 7, 9], 'p': [1, 2]}\nresult = []\n"
        "for more in ({}, {'cv': 7, 'iid': False}, {'cv': cross_validation.KFold(107, 6), 'scoring': 'f1_macro'}):\n"
        "    search = pickle.loads(pickle.dumps(grid_search.GridSearchCV(KNeighborsClassifier(), grid, **more).fit(X, y3)))\n"
        "    result += [search.best_params_, search.best_score_, [each[1] for each in search.grid_scores_]]\n"
        "    result += [search.predict_proba(Z), search.score(X, y3)]\n"
        "result.append(cross_validation.cross_val_score(grid_search.GridSearchCV(KNeighborsClassifier(), grid), X, y3))",
    ),
    Program(
        2016,
        NEIGHBOURS + "from sklearn import grid_search\n"
        "search = grid_search.RandomizedSearchCV(KNeighborsClassifier(), {'n_neighbors': list(range(1, 20))}, cv=5, random_state=0)\n"
        "result = search.fit(X, y3).best_score_",
        caveat=True,
    ),
    *(
        Program(
            2019,
            f"from sklearn.model_selection import {name}\nresult = [list(each.split(X[:12], [0, 1] * 6)) for each in ({name}(3, random_state=1), {name}(3, False, 1))]",
        )
        for name in ("KFold", "StratifiedKFold")
    ),
    Program(2019, "from sklearn.model_selection import KFold\nresult = list(KFold(3, True, 1).split(X))"),
    *(
        Program(
            2019,
            f"{BAYES}from sklearn.model_selection import {name}\nresult = {name}(Ridge(), {{'alpha': [1, 9]}}, cv=4, iid=False).fit(X, yr).best_score_",
        )
        for name in ("GridSearchCV", "RandomizedSearchCV")
    ),
    Program(
        2016,
        BAYES
        + "from sklearn.model_selection import cross_val_score\nresult = cross_val_score(Ridge(), X, yr, cv=3, scoring='mean_squared_error')",
    ),
    *(
        Program(
            2022,
            f"{BAYES}from sklearn.model_selection import {name}\nresult = {name}(Ridge(), X, yr, fit_params={{'sample_weight': y3}}){part}",
        )
        for name, part in (("cross_val_predict", ""), ("cross_val_score", ""), ("cross_validate", "['test_score']"))
    ),
]

WHOLE_MODEL = "model.predict_proba(Z), model.predict(Z), model.decision_function(Z), model.coef_, model.C"
LOGISTIC = [
    *(
        program
        for arguments in (
            "multi_class='multinomial'",
            "multi_class='multinomial', solver='newton-cg', class_weight='balanced'",
            "multi_class='multinomial', solver='saga', penalty='l1'",
            "multi_class='multinomial', solver='saga', penalty='elasticnet', l1_ratio=0.4",
            "multi_class='ovr'",
            "multi_class='ovr', class_weight='balanced'",
            "multi_class='ovr', class_weight={1: 3}",
            "multi_class='ovr', solver='liblinear', class_weight='balanced'",
            "multi_class='auto'",
            "multi_class='auto', solver='liblinear', penalty='l1'",
            "solver='liblinear'",
            "penalty='none'",
        )
        for program in fitted(
            2022, "linear_model", "LogisticRegression", f"{arguments}, {CONVERGED}", WHOLE_MODEL, tolerance=1e-4
        )
    ),
    *(
        Program(
            2022,
            f"""
            import pickle
            from sklearn import linear_model, model_selection, pipeline
            steps = pipeline.make_pipeline(linear_model.LogisticRegression(multi_class='{kind}', tol=1e-10))
            search = model_selection.GridSearchCV(steps, {{'logisticregression__C': [0.01, 1, 100]}}, scoring='neg_log_loss')
            result = [pickle.loads(pickle.dumps(search.fit(X, y))).cv_results_['mean_test_score'] for y in (y2, y3)]
            """,
            tolerance=1e-4,
        )
        for kind in ("multinomial", "ovr")
    ),
    *fitted(
        2022,
        "linear_model",
        "LogisticRegression",
        "**held",
        "model.predict_proba(Z)",
        "held = {'multi_class': 'multinomial', 'C': 0.1}\n",
        caveat=True,
        tolerance=1e-2,
    ),
    *fitted(
        2022,
        "linear_model",
        "LogisticRegressionCV",
        "Cs=[0.1], multi_class='multinomial'",
        "model.predict_proba(Z)",
        caveat=True,
        tolerance=1e-2,
    ),
]

STOCHASTIC = "PassiveAggressiveClassifier Perceptron SGDClassifier"
LINEAR = [
    *fitted(
        2016, "linear_model", "PassiveAggressiveRegressor SGDRegressor", "n_iter=20, random_state=1", "model.coef_"
    ),
    *fitted(2016, "linear_model", STOCHASTIC, "n_iter=20, shuffle=False", "model.coef_"),
    *fitted(2016, "linear_model", STOCHASTIC, "n_iter=20, random_state=1", "model.coef_", caveat=True),
    *fitted(
        2022,
        "linear_model",
        "SGDClassifier",
        "loss='log', random_state=0",
        "model.predict_proba(Z)",
        tolerance=1e-3,
        caveat=True,
    ),
    *fitted(2022, "linear_model", "SGDRegressor", "loss='squared_loss', random_state=0"),
    *fitted(
        2022, "linear_model", "BayesianRidge ElasticNet Lasso LinearRegression Ridge RidgeClassifier", "normalize=False"
    ),
    *fitted(
        2022,
        "linear_model",
        "LinearRegression",
        "normalize=True",
        "model.fit(X[:3] * [1, 2, 3, 4, 5], yr[:3]).coef_",
        caveat=True,
    ),
    *fitted(2022, "linear_model", "ARDRegression BayesianRidge", "n_iter=3"),
    *fitted(
        2022, "linear_model", "RANSACRegressor", "base_estimator=Ridge(9), min_samples=20, random_state=0", before=BAYES
    ),
]

SMALL = "max_depth=2, random_state=0"
STUMP = "base_estimator=DecisionTreeClassifier(max_depth=1), n_estimators=9, random_state=0"
FORESTS = "ExtraTrees{0} RandomForest{0}"
TREES = [
    *fitted(2022, "ensemble", "AdaBoostClassifier", STUMP, "model.predict(X)", TREE, caveat=True),
    *fitted(
        2022,
        "ensemble",
        "AdaBoostClassifier",
        f"{STUMP}, algorithm='SAMME'",
        "model.predict(X), model.estimator_weights_",
        TREE,
    ),
    *fitted(2022, "ensemble", "BaggingClassifier", STUMP, "model.predict_proba(Z)", TREE),
    *fitted(
        2022, "ensemble", "AdaBoostRegressor BaggingRegressor", "base_estimator=Ridge(), random_state=0", before=BAYES
    ),
    *fitted(
        2022,
        "calibration",
        "CalibratedClassifierCV",
        "base_estimator=GaussianNB()",
        "model.predict_proba(Z)",
        BAYES,
        tolerance=1e-4,
    ),
    *fitted(
        2019, "tree", "DecisionTreeClassifier DecisionTreeRegressor", f"presort=True, min_impurity_split=None, {SMALL}"
    ),
    *fitted(
        2019,
        "ensemble",
        "GradientBoostingClassifier GradientBoostingRegressor",
        "presort='auto', max_depth=1, n_estimators=5",
    ),
    *fitted(
        2019,
        "ensemble",
        "RandomForestClassifier RandomForestRegressor",
        f"min_impurity_split=None, n_estimators=5, {SMALL}",
    ),
    *fitted(2022, "tree", "DecisionTreeClassifier DecisionTreeRegressor", f"max_features='auto', {SMALL}"),
    *fitted(
        2022,
        "ensemble",
        f"{FORESTS.format('Regressor')} GradientBoostingRegressor",
        f"max_features='auto', n_estimators=5, {SMALL}",
    ),
    *fitted(
        2022,
        "ensemble",
        f"{FORESTS.format('Classifier')} GradientBoostingClassifier",
        f"max_features='auto', n_estimators=5, {SMALL}",
        "model.predict_proba(Z)",
    ),
    *fitted(
        2022,
        "ensemble",
        "GradientBoostingClassifier",
        f"loss='deviance', n_estimators=5, {SMALL}",
        "model.predict_proba(Z)",
    ),
    *fitted(
        2022,
        "ensemble",
        "HistGradientBoostingClassifier",
        "loss='auto', max_iter=5",
        "model.predict_proba(Z)",
        tolerance=1e-6,
    ),
]
for criterion in ("mse", "mae"):
    settings = f"criterion='{criterion}', random_state=0"
    TREES += fitted(
        2022, "ensemble", FORESTS.format("Regressor"), settings + ", n_estimators=5", caveat=criterion == "mae"
    )
    TREES += fitted(2022, "tree", "DecisionTreeRegressor", settings, caveat=criterion == "mae")
for loss, histogram_loss in (("ls", "least_squares"), ("lad", "least_absolute_deviation")):
    TREES += fitted(2022, "ensemble", "GradientBoostingRegressor", f"loss='{loss}', n_estimators=5, {SMALL}")
    TREES += fitted(
        2022, "ensemble", "HistGradientBoostingRegressor", f"loss='{histogram_loss}', max_iter=5", tolerance=1e-6
    )

OTHERS = [
    *(
        Program(
            2016,
            f"from sklearn.{name.lower()} import {name}\nresult = [{name}().fit(X, y).predict_proba(Z) for y in (y2, y3)]",
            caveat=True,
        )
        for name in ("LDA", "QDA")
    ),
    Program(
        2019,
        """
        from sklearn.preprocessing import Imputer
        X = X.round()
        X[::3, 1] = X[:, 4] = float('nan')
        imputers = Imputer(), Imputer('NaN', 'median', 0), Imputer(missing_values='NaN', strategy='most_frequent', axis=0)
        result = [each.fit(X).transform(X[:9]) for each in imputers], Imputer(0).fit_transform(X[:, 2:4].astype(int))
        """,
    ),
    Program(
        2019,
        "import io\nfrom sklearn.externals import joblib\nfile = io.BytesIO()\njoblib.dump(Z, file)\nresult = joblib.load(io.BytesIO(file.getvalue()))",
    ),
    Program(
        2019,
        "from sklearn.externals import six\nfrom sklearn.externals.six.moves import xrange\nfrom sklearn.externals.six import StringIO\nresult = list(six.iteritems({1: 2})), isinstance('', six.string_types), list(xrange(2)), StringIO('a').read()",
    ),
    Program(2019, "from sklearn.metrics import calinski_harabaz_score\nresult = calinski_harabaz_score(X, y3)"),
    Program(2019, "from sklearn.datasets.samples_generator import make_blobs\nresult = make_blobs(7, random_state=0)"),
    Program(
        2019,
        "from sklearn import utils\nfrom sklearn.utils.class_weight import compute_class_weight\nimport numpy as np\nresult = compute_class_weight('balanced', np.unique(y3), y3), utils.compute_class_weight({1: 2}, np.unique(y2), y=y2)",
    ),
    Program(
        2022,
        "from sklearn.utils.fixes import delayed, loguniform\nfrom joblib import Parallel\nresult = loguniform(1, 9).rvs(3, random_state=0), Parallel()([delayed(abs)(-1)])",
    ),
    Program(
        2022, "from sklearn.utils import check_array\nresult = check_array([[1, float('nan')]], force_all_finite=False)"
    ),
    Program(
        2022,
        "from sklearn.preprocessing import OneHotEncoder\nresult = OneHotEncoder(sparse=False).fit_transform(y3[:, None])",
    ),
    Program(
        2022,
        """
        import pandas as pd
        from sklearn.feature_extraction import DictVectorizer, text
        from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures
        frame = pd.DataFrame({'a': [1, 2], 'b': [3, 3]})
        words = text.TfidfVectorizer().fit(['one two']).get_feature_names() + ['more']
        result = words, DictVectorizer().fit([{'a': 'b'}]).get_feature_names(), PolynomialFeatures().fit(frame).get_feature_names()
        result += OneHotEncoder().fit(frame).get_feature_names(), OneHotEncoder().fit(frame).get_feature_names(['c', 'd'])
        """,
    ),
    *(
        Program(
            2022,
            f"from sklearn.metrics import {name}\nresult = {name}(abs(X), X ** 2, squared={squared}), {name}(y2, y3, sample_weight=y3, squared={squared})",
        )
        for name in ("mean_squared_error", "mean_squared_log_error")
        for squared in (False, True)
    ),
    *fitted(
        2022,
        "cluster",
        "AgglomerativeClustering FeatureAgglomeration",
        "3, affinity='manhattan', linkage='average'",
        "model.labels_",
    ),
    *fitted(2019, "cluster", "KMeans", "3, init=X[:3], n_init=1, n_jobs=2, algorithm='full'", "model.cluster_centers_"),
    *fitted(
        2022,
        "manifold",
        "TSNE",
        "n_iter=260, init='random', learning_rate=200.0, method='exact', random_state=0",
        "model.n_iter_",
    ),
    Program(
        2016,
        "from sklearn.decomposition import LatentDirichletAllocation as Topics\nresult = Topics(n_topics=2, learning_method='batch', random_state=0).fit(abs(X)).components_",
        tolerance=1e-6,
    ),
]

PROGRAMS = [*SELECTION, *LOGISTIC, *LINEAR, *TREES, *OTHERS]
