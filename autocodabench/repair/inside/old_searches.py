"""scikit-learn's searches for settings, as they were."""

# mypy: ignore-errors
# These definitions are copied into users' code, so they have no annotations, and every name starts with "_old_".

import collections as _old_collections

import numpy as _old_np
import sklearn.base as _old_base
import sklearn.metrics as _old_metrics
import sklearn.model_selection as _old_selection

from .old_estimators import _old_named_as_its_base
from .old_folds import _old_cross_val_score, _old_cv, _old_scoring


class _old_GridScore(_old_collections.namedtuple("Score", "parameters mean_validation_score cv_validation_scores")):
    """An entry of grid_scores_."""


class _old_GridSearch(_old_base.BaseEstimator):
    """sklearn.grid_search.GridSearchCV, which weighed each fold by its size."""

    def __init__(
        self, estimator, param_grid, scoring=None, fit_params=None, n_jobs=1, iid=True, refit=True, cv=None, verbose=0
    ):
        self.estimator, self.param_grid, self.scoring, self.fit_params = estimator, param_grid, scoring, fit_params
        self.n_jobs, self.iid, self.refit, self.cv, self.verbose = n_jobs, iid, refit, cv, verbose

    def fit(self, X, y=None):
        folds = list(_old_selection.check_cv(_old_cv(self.cv, self.estimator, y)).split(X, y))
        weights = [len(test) if self.iid else 1 for _, test in folds]
        self.grid_scores_ = []
        for settings in _old_selection.ParameterGrid(self.param_grid):
            scores = _old_cross_val_score(
                self._with(settings), X, y, self.scoring, folds, self.n_jobs, 0, self.fit_params
            )
            mean = _old_np.cumsum(scores * weights)[-1] / _old_np.sum(
                weights
            )  # added in order, so that ties fall as they did
            self.grid_scores_.append(_old_GridScore(settings, mean, scores))
        self.best_params_, self.best_score_, _ = max(self.grid_scores_, key=lambda each: each.mean_validation_score)
        if self.refit:
            self.best_estimator_ = self._with(self.best_params_)
            self.best_estimator_.fit(X, y, **(self.fit_params or {}))
        return self

    def score(self, X, y=None):
        return _old_metrics.check_scoring(self.estimator, _old_scoring(self.scoring))(self.best_estimator_, X, y)

    def _with(self, settings):
        return _old_base.clone(_old_base.clone(self.estimator).set_params(**settings))

    def __getattr__(self, name):
        if name not in ("classes_", "decision_function", "predict", "predict_log_proba", "predict_proba", "transform"):
            raise AttributeError(name)
        return getattr(vars(self).get("best_estimator_", self.estimator), name)

    def __sklearn_tags__(self):
        return self.estimator.__sklearn_tags__()


def _old_search(search, fit, X, y, options):
    """Weighs each fold's score by its rows, as `iid=True` did."""
    cv, refit = search.cv, search.refit
    has_several_scores = isinstance(search.scoring, (list, tuple, set, dict))
    if callable(refit) or (has_several_scores and not refit):
        return fit(X, y, **options)
    score = refit if has_several_scores else "score"
    cutter = _old_selection.check_cv(cv, y, classifier=_old_base.is_classifier(search.estimator))
    folds = list(cutter.split(X, y, options.get("groups")))

    def means(results):
        scores = [results[f"split{fold}_test_{score}"] for fold in range(len(folds))]
        return _old_np.average(scores, axis=0, weights=[len(test) for _, test in folds])

    def best(results):
        return int(_old_np.nanargmax(means(results)))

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


@_old_named_as_its_base
class _old_GridSearchCV(_old_selection.GridSearchCV):
    """sklearn.model_selection.GridSearchCV before scikit-learn 0.22."""

    def fit(self, X, y=None, **options):
        return _old_search(self, super().fit, X, y, options)


@_old_named_as_its_base
class _old_RandomizedSearchCV(_old_selection.RandomizedSearchCV):
    """sklearn.model_selection.RandomizedSearchCV before scikit-learn 0.22."""

    def fit(self, X, y=None, **options):
        return _old_search(self, super().fit, X, y, options)
