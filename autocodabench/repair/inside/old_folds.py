"""scikit-learn's cross-validation and grid search, as they were before model_selection."""

# mypy: ignore-errors
# These definitions are copied into users' code, so they have no annotations, and every name starts with "_".

import builtins as _builtins
import collections as _collections

import numpy as _np
import sklearn.base as _base
import sklearn.metrics as _metrics
import sklearn.model_selection as _selection
from sklearn.utils import check_random_state as _check_random_state
from sklearn.utils.multiclass import type_of_target as _type_of_target


class _old_Folds:
    """A splitter that was given its data when it was made, and was looped over."""

    def __init__(self, splitter, y):
        self.splitter, self.y, self.n = splitter, _np.array(y), len(y)
        self.n_folds = self.n_iter = splitter.get_n_splits(self.y)

    def __iter__(self):
        return self.splitter.split(self.y, self.y)

    def __len__(self):
        return self.n_folds


def _old_fold_numbers(n, n_folds, shuffle, random_state):
    """The fold in which each of n rows is tested."""
    order = _np.arange(n)
    if shuffle:
        _check_random_state(random_state).shuffle(order)
    numbers = _np.empty(n, dtype=int)
    for number, rows in enumerate(_np.array_split(order, n_folds)):
        numbers[rows] = number
    return numbers


def _old_k_fold(n, n_folds=3, shuffle=False, random_state=None):
    """sklearn.cross_validation.KFold."""
    numbers = _old_fold_numbers(int(n), n_folds, shuffle, random_state)
    return _old_Folds(_selection.PredefinedSplit(numbers), numbers)


def _old_stratified_k_fold(y, n_folds=3, shuffle=False, random_state=None):
    """sklearn.cross_validation.StratifiedKFold, which cut each class into folds by itself."""
    y, generator = _np.ravel(y), _check_random_state(random_state)
    numbers = _np.empty(len(y), dtype=int)
    for label in _np.unique(y):
        count = int(_np.sum(y == label))
        numbers[y == label] = _old_fold_numbers(_builtins.max(count, n_folds), n_folds, shuffle, generator)[:count]
    return _old_Folds(_selection.PredefinedSplit(numbers), y)


def _old_shuffle_split(n, n_iter=10, test_size=0.1, train_size=None, random_state=None):
    """sklearn.cross_validation.ShuffleSplit."""
    splitter = _selection.ShuffleSplit(n_iter, test_size=test_size, train_size=train_size, random_state=random_state)
    return _old_Folds(splitter, _np.zeros(n))


def _old_stratified_shuffle_split(y, n_iter=10, test_size=0.1, train_size=None, random_state=None):
    """sklearn.cross_validation.StratifiedShuffleSplit."""
    sizes = {"test_size": test_size, "train_size": train_size}
    return _old_Folds(_selection.StratifiedShuffleSplit(n_iter, random_state=random_state, **sizes), y)


def _old_leave_one_out(n):
    """sklearn.cross_validation.LeaveOneOut."""
    return _old_Folds(_selection.LeaveOneOut(), _np.zeros(n))


def _old_leave_p_out(n, p):
    """sklearn.cross_validation.LeavePOut."""
    return _old_Folds(_selection.LeavePOut(p), _np.zeros(n))


def _old_leave_one_label_out(labels):
    """sklearn.cross_validation.LeaveOneLabelOut."""
    numbers = _np.unique(labels, return_inverse=True)[1]
    return _old_Folds(_selection.PredefinedSplit(numbers), numbers)


def _old_cv(cv, estimator, y):
    """What a count of folds stood for. There were three by default."""
    cv = 3 if cv is None else cv
    has_classes = y is not None and _base.is_classifier(estimator) and _type_of_target(y) in ("binary", "multiclass")
    if has_classes and isinstance(cv, (int, _np.integer)):
        return _old_stratified_k_fold(y, cv)
    return cv


def _old_scoring(scoring):
    """Errors were negated then too, though their names did not say so."""
    errors = ("log_loss", "mean_absolute_error", "mean_squared_error", "median_absolute_error")
    return "neg_" + scoring if scoring in errors else scoring


def _old_cross_val_score(estimator, X, y=None, scoring=None, cv=None, n_jobs=1, verbose=0, fit_params=None):
    """sklearn.cross_validation.cross_val_score."""
    options = {"scoring": _old_scoring(scoring), "n_jobs": n_jobs, "params": fit_params, "error_score": "raise"}
    return _selection.cross_val_score(estimator, X, y, cv=_old_cv(cv, estimator, y), verbose=verbose, **options)


def _old_cross_val_predict(estimator, X, y=None, cv=None, n_jobs=1, verbose=0, fit_params=None):
    """sklearn.cross_validation.cross_val_predict."""
    options = {"n_jobs": n_jobs, "verbose": verbose, "params": fit_params}
    return _selection.cross_val_predict(estimator, X, y, cv=_old_cv(cv, estimator, y), **options)


class _old_GridScore(_collections.namedtuple("Score", "parameters mean_validation_score cv_validation_scores")):
    """An entry of grid_scores_."""


class _old_GridSearch(_base.BaseEstimator):
    """sklearn.grid_search.GridSearchCV, which weighed each fold by its size."""

    def __init__(
        self, estimator, param_grid, scoring=None, fit_params=None, n_jobs=1, iid=True, refit=True, cv=None, verbose=0
    ):
        self.estimator, self.param_grid, self.scoring, self.fit_params = estimator, param_grid, scoring, fit_params
        self.n_jobs, self.iid, self.refit, self.cv, self.verbose = n_jobs, iid, refit, cv, verbose

    def fit(self, X, y=None):
        folds = list(_selection.check_cv(_old_cv(self.cv, self.estimator, y)).split(X, y))
        weights = [len(test) if self.iid else 1 for _, test in folds]
        self.grid_scores_ = []
        for settings in _selection.ParameterGrid(self.param_grid):
            scores = _old_cross_val_score(
                self._with(settings), X, y, self.scoring, folds, self.n_jobs, 0, self.fit_params
            )
            mean = _np.cumsum(scores * weights)[-1] / _np.sum(weights)  # added in order, so that ties fall as they did
            self.grid_scores_.append(_old_GridScore(settings, mean, scores))
        self.best_params_, self.best_score_, _ = _builtins.max(
            self.grid_scores_, key=lambda each: each.mean_validation_score
        )
        if self.refit:
            self.best_estimator_ = self._with(self.best_params_)
            self.best_estimator_.fit(X, y, **(self.fit_params or {}))
        return self

    def score(self, X, y=None):
        return _metrics.check_scoring(self.estimator, _old_scoring(self.scoring))(self.best_estimator_, X, y)

    def _with(self, settings):
        return _base.clone(_base.clone(self.estimator).set_params(**settings))

    def __getattr__(self, name):
        if name not in ("classes_", "decision_function", "predict", "predict_log_proba", "predict_proba", "transform"):
            raise AttributeError(name)
        return getattr(vars(self).get("best_estimator_", self.estimator), name)

    def __sklearn_tags__(self):
        return self.estimator.__sklearn_tags__()
