"""What old releases of scikit-learn and XGBoost did. A ported file gets a copy of each definition that it needs."""

from __future__ import annotations

from typing import Any

import numpy as _old_numpy
import sklearn.base as _old_base
import sklearn.decomposition as _old_decomposition
import sklearn.discriminant_analysis as _old_discriminant
import sklearn.ensemble as _old_ensemble
import sklearn.linear_model as _old_linear_model
import sklearn.model_selection as _old_selection
import sklearn.utils.class_weight as _old_class_weight
import sklearn.utils.multiclass as _old_multiclass


def _old_name_kept(estimator: Any) -> Any:
    """`make_pipeline` names a step after its class, and a search grid uses that name."""
    estimator.__name__ = next(each.__name__ for each in estimator.__mro__ if each.__module__.startswith("sklearn."))
    return estimator


@_old_name_kept
class _old_LogisticRegression(_old_linear_model.LogisticRegression):  # type: ignore[misc]
    """Fits each of three or more classes against the rest."""

    def _is_against_the_rest(self, classes: Any) -> Any:
        return len(classes) > 2

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        labels = _old_numpy.ravel(y)
        classes = _old_numpy.unique(labels)
        if not self._is_against_the_rest(classes):
            return super().fit(X, y, sample_weight=sample_weight)
        weights = _old_class_weight.compute_class_weight(self.class_weight, classes=classes, y=labels)
        if self.solver != "liblinear" and isinstance(self.class_weight, dict):
            by_row = weights[_old_numpy.searchsorted(classes, labels)]
            sample_weight = by_row if sample_weight is None else by_row * sample_weight
        fitted = []
        for label, weight in zip(classes, weights):
            one = _old_base.clone(self)
            if self.solver == "liblinear":
                one.class_weight = {0: 1.0, 1: weight}
            elif isinstance(self.class_weight, dict):
                one.class_weight = None
            fitted.append(one.fit(X, (labels == label).astype(int), sample_weight=sample_weight))
        for name, value in vars(fitted[0]).items():
            if name.endswith("_"):
                setattr(self, name, value)
        self.classes_ = classes
        self.coef_ = _old_numpy.vstack([one.coef_ for one in fitted])
        self.intercept_ = _old_numpy.hstack([one.intercept_ for one in fitted])
        self.n_iter_ = _old_numpy.hstack([one.n_iter_ for one in fitted])
        return self

    def predict_proba(self, X: Any) -> Any:
        if not self._is_against_the_rest(self.classes_):
            return super().predict_proba(X)
        chances = _old_numpy.exp(-_old_numpy.logaddexp(0, -self.decision_function(X)))
        return chances / chances.sum(axis=1, keepdims=True)


@_old_name_kept
class _old_Liblinear(_old_LogisticRegression):
    """Does so only with liblinear, which knew no other way."""

    def _is_against_the_rest(self, classes: Any) -> Any:
        return len(classes) > 2 and self.solver == "liblinear"


@_old_name_kept
class _old_RandomForestClassifier(_old_ensemble.RandomForestClassifier):  # type: ignore[misc]
    """Lets its trees weigh the classes. Since scikit-learn 1.9 the weights decide which rows are drawn."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        asked = self.get_params()["class_weight"]
        self.estimator.class_weight = None
        if asked in (None, "balanced_subsample") or _old_numpy.size(y) != len(y):
            return super().fit(X, y, sample_weight=sample_weight)
        labels = _old_numpy.ravel(y)
        weights = _old_class_weight.compute_class_weight(asked, classes=_old_numpy.unique(labels), y=labels)
        self.estimator.class_weight = dict(enumerate(weights))
        self.set_params(class_weight=None)
        try:
            return super().fit(X, y, sample_weight=sample_weight)
        finally:
            self.set_params(class_weight=asked)


@_old_name_kept
class _old_LinearDiscriminantAnalysis(_old_discriminant.LinearDiscriminantAnalysis):  # type: ignore[misc]
    """Divides the scatter by the rows less the classes, as before scikit-learn 1.9."""

    def fit(self, X: Any, y: Any) -> Any:
        super().fit(X, y)
        if self.solver == "svd":
            share = 1 - len(self.classes_) / len(y)
            priors = _old_numpy.log(self.priors_)
            priors = priors[1] - priors[0] if len(priors) == 2 else priors
            self.coef_ *= share
            self.intercept_ += (self.intercept_ - priors) * (share - 1)
            self.scalings_ *= share**0.5
        return self


@_old_name_kept
class _old_QuadraticDiscriminantAnalysis(_old_discriminant.QuadraticDiscriminantAnalysis):  # type: ignore[misc]
    """Divides each class's scatter by its rows less one, as before scikit-learn 1.9."""

    def fit(self, X: Any, y: Any) -> Any:
        super().fit(X, y)
        if self.solver == "svd":
            for scaling, rows in zip(self.scalings_, _old_numpy.unique(y, return_counts=True)[1]):
                scaling += (scaling - self.reg_param) / (rows - 1)
        return self


def _old_signs(reducer: Any, reduced: Any) -> Any:
    """Turn each component so that the training row furthest along it is on its positive side."""
    values = _old_numpy.asarray(reduced)
    furthest = values[_old_numpy.abs(values).argmax(axis=0), _old_numpy.arange(values.shape[1])]
    signs = _old_numpy.where(furthest < 0, -1, 1).astype(values.dtype)
    reducer.components_ = reducer.components_ * signs[:, None]
    return reduced * signs


@_old_name_kept
class _old_PCA(_old_decomposition.PCA):  # type: ignore[misc]
    """Chooses its solver, and the signs of its components, as before scikit-learn 1.5."""

    def fit(self, X: Any, y: Any = None) -> Any:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        asked: Any = self.svd_solver
        shape, count = _old_numpy.shape(X), self.n_components
        if asked == "auto" and not hasattr(X, "nnz"):
            are_few = count not in (None, "mle") and 1 <= count < 0.8 * min(shape)
            self.set_params(svd_solver="randomized" if are_few and max(shape) > 500 else "full")
        try:
            return _old_signs(self, super().fit_transform(X))
        finally:
            self.set_params(svd_solver=asked)


@_old_name_kept
class _old_TruncatedSVD(_old_decomposition.TruncatedSVD):  # type: ignore[misc]
    """Chooses the signs of its components as before scikit-learn 1.5."""

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        return _old_signs(self, super().fit_transform(X))


@_old_name_kept
class _old_FoldsByClass(_old_selection.StratifiedKFold):  # type: ignore[misc]
    """Cuts each class into folds on its own, as before scikit-learn 0.22."""

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Any:
        if y is None or _old_multiclass.type_of_target(y) not in ("binary", "multiclass"):
            return _old_selection.KFold(self.n_splits).split(X)
        labels = _old_numpy.ravel(y)
        seed = self.random_state
        draws = _old_numpy.random.RandomState(seed) if isinstance(seed, (int, _old_numpy.integer)) else seed
        cutter = _old_selection.KFold(self.n_splits, shuffle=self.shuffle, random_state=draws)
        folds: Any = _old_numpy.zeros(len(labels), dtype=int)
        for label in _old_numpy.unique(labels):
            rows = _old_numpy.flatnonzero(labels == label)
            for fold, (_, test) in enumerate(cutter.split(_old_numpy.zeros(max(len(rows), self.n_splits)))):
                folds[rows[test[test < len(rows)]]] = fold
        tests = [folds == fold for fold in range(self.n_splits)]
        return iter([(_old_numpy.flatnonzero(~test), _old_numpy.flatnonzero(test)) for test in tests])


def _old_folding(validate: Any) -> Any:
    """Makes a number of folds mean, for a classifier, the folds of before scikit-learn 0.22."""

    def with_old_folds(*arguments: Any, **options: Any) -> Any:
        classifies = isinstance(validate, type) and issubclass(validate, _old_base.ClassifierMixin)
        if not classifies:
            estimator = arguments[0] if arguments else options["estimator"]
            classifies = isinstance(estimator, _old_base.ClassifierMixin) or _old_base.is_classifier(estimator)
        if options.get("cv") is None:
            options["cv"] = 3
        if classifies and isinstance(options["cv"], (int, _old_numpy.integer)):
            options["cv"] = _old_FoldsByClass(options["cv"])
        return validate(*arguments, **options)

    return with_old_folds


def _old_search(search: Any, fit: Any, X: Any, y: Any, options: Any) -> Any:
    """Weighs each fold's score by its rows, as `iid=True` did."""
    cv, refit = search.cv, search.refit
    has_several_scores = isinstance(search.scoring, (list, tuple, set, dict))
    if callable(refit) or (has_several_scores and not refit):
        return fit(X, y, **options)
    score = refit if has_several_scores else "score"
    cutter = _old_selection.check_cv(cv, y, classifier=_old_base.is_classifier(search.estimator))
    folds = list(cutter.split(X, y, options.get("groups")))

    def means(results: Any) -> Any:
        scores = [results[f"split{fold}_test_{score}"] for fold in range(len(folds))]
        return _old_numpy.average(scores, axis=0, weights=[len(test) for _, test in folds])

    def best(results: Any) -> Any:
        return int(_old_numpy.nanargmax(means(results)))

    search.cv, search.refit = folds, best if refit else False
    try:
        fit(X, y, **options)
    finally:
        search.cv, search.refit = cv, refit
    results = search.cv_results_
    results[f"mean_test_{score}"] = means(results)
    search.best_index_ = best(results)
    search.best_params_ = results["params"][search.best_index_]
    search.best_score_ = means(results)[search.best_index_]
    return search


@_old_name_kept
class _old_GridSearchCV(_old_selection.GridSearchCV):  # type: ignore[misc]
    def fit(self, X: Any, y: Any = None, **options: Any) -> Any:
        return _old_search(self, super().fit, X, y, options)


@_old_name_kept
class _old_RandomizedSearchCV(_old_selection.RandomizedSearchCV):  # type: ignore[misc]
    def fit(self, X: Any, y: Any = None, **options: Any) -> Any:
        return _old_search(self, super().fit, X, y, options)


def _old_boosting(train: Any) -> Any:
    """Gives XGBoost's own `train` and `cv` the defaults of before 2.0."""

    def with_old_defaults(params: Any, *arguments: Any, **options: Any) -> Any:
        pairs = list(params.items() if isinstance(params, dict) else params)
        given = dict(pairs)
        old: Any = {"base_score": 0.5}
        if given.get("booster") != "gblinear" and not {"updater", "grow_policy", "gpu_id"} & set(given):
            old["tree_method"] = "exact"
        pairs += [pair for pair in old.items() if pair[0] not in given]
        return train(dict(pairs) if isinstance(params, dict) else pairs, *arguments, **options)

    return with_old_defaults
