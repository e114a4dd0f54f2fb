"""scikit-learn's folds and cross-validation, as they were."""

# mypy: ignore-errors
# These definitions are copied into users' code, so they have no annotations, and every name starts with "_old_".

import numpy as _old_np
import sklearn.base as _old_base
import sklearn.model_selection as _old_selection
import sklearn.utils as _old_utils
import sklearn.utils.multiclass as _old_multiclass

from .old_estimators import _old_named_as_its_base


class _old_Folds:
    """A splitter that was given its data when it was made, and was looped over."""

    def __init__(self, splitter, y):
        self.splitter, self.y, self.n = splitter, _old_np.array(y), len(y)
        self.n_folds = self.n_iter = splitter.get_n_splits(self.y)

    def __iter__(self):
        return self.splitter.split(self.y, self.y)

    def __len__(self):
        return self.n_folds


def _old_fold_numbers(n, n_folds, shuffle, random_state):
    """The fold in which each of n rows is tested."""
    order = _old_np.arange(n)
    if shuffle:
        _old_utils.check_random_state(random_state).shuffle(order)
    numbers = _old_np.empty(n, dtype=int)
    for number, rows in enumerate(_old_np.array_split(order, n_folds)):
        numbers[rows] = number
    return numbers


def _old_fold_numbers_by_class(y, n_folds, shuffle, random_state):
    """The same, with each class cut into folds on its own, as before scikit-learn 0.22."""
    y, generator = _old_np.ravel(y), _old_utils.check_random_state(random_state)
    numbers = _old_np.empty(len(y), dtype=int)
    for label in _old_np.unique(y):
        count = int(_old_np.sum(y == label))
        numbers[y == label] = _old_fold_numbers(max(count, n_folds), n_folds, shuffle, generator)[:count]
    return numbers


def _old_k_fold(n, n_folds=3, shuffle=False, random_state=None):
    """sklearn.cross_validation.KFold."""
    numbers = _old_fold_numbers(int(n), n_folds, shuffle, random_state)
    return _old_Folds(_old_selection.PredefinedSplit(numbers), numbers)


def _old_stratified_k_fold(y, n_folds=3, shuffle=False, random_state=None):
    """sklearn.cross_validation.StratifiedKFold."""
    numbers = _old_fold_numbers_by_class(y, n_folds, shuffle, random_state)
    return _old_Folds(_old_selection.PredefinedSplit(numbers), _old_np.ravel(y))


def _old_shuffle_split(n, n_iter=10, test_size=0.1, train_size=None, random_state=None):
    """sklearn.cross_validation.ShuffleSplit."""
    splitter = _old_selection.ShuffleSplit(
        n_iter, test_size=test_size, train_size=train_size, random_state=random_state
    )
    return _old_Folds(splitter, _old_np.zeros(n))


def _old_stratified_shuffle_split(y, n_iter=10, test_size=0.1, train_size=None, random_state=None):
    """sklearn.cross_validation.StratifiedShuffleSplit."""
    sizes = {"test_size": test_size, "train_size": train_size}
    return _old_Folds(_old_selection.StratifiedShuffleSplit(n_iter, random_state=random_state, **sizes), y)


def _old_leave_one_out(n):
    """sklearn.cross_validation.LeaveOneOut."""
    return _old_Folds(_old_selection.LeaveOneOut(), _old_np.zeros(n))


def _old_leave_p_out(n, p):
    """sklearn.cross_validation.LeavePOut."""
    return _old_Folds(_old_selection.LeavePOut(p), _old_np.zeros(n))


def _old_leave_one_label_out(labels):
    """sklearn.cross_validation.LeaveOneLabelOut."""
    numbers = _old_np.unique(labels, return_inverse=True)[1]
    return _old_Folds(_old_selection.PredefinedSplit(numbers), numbers)


def _old_cv(cv, estimator, y):
    """What a count of folds stood for. There were three by default."""
    cv = 3 if cv is None else cv
    has_classes = (
        y is not None
        and _old_base.is_classifier(estimator)
        and _old_multiclass.type_of_target(y) in ("binary", "multiclass")
    )
    if has_classes and isinstance(cv, (int, _old_np.integer)):
        return _old_stratified_k_fold(y, cv)
    return cv


def _old_scoring(scoring):
    """Errors were negated then too, though their names did not say so."""
    errors = ("log_loss", "mean_absolute_error", "mean_squared_error", "median_absolute_error")
    return "neg_" + scoring if scoring in errors else scoring


def _old_cross_val_score(estimator, X, y=None, scoring=None, cv=None, n_jobs=1, verbose=0, fit_params=None):
    """sklearn.cross_validation.cross_val_score."""
    options = {"scoring": _old_scoring(scoring), "n_jobs": n_jobs, "params": fit_params, "error_score": "raise"}
    return _old_selection.cross_val_score(estimator, X, y, cv=_old_cv(cv, estimator, y), verbose=verbose, **options)


def _old_cross_val_predict(estimator, X, y=None, cv=None, n_jobs=1, verbose=0, fit_params=None):
    """sklearn.cross_validation.cross_val_predict."""
    options = {"n_jobs": n_jobs, "verbose": verbose, "params": fit_params}
    return _old_selection.cross_val_predict(estimator, X, y, cv=_old_cv(cv, estimator, y), **options)


@_old_named_as_its_base
class _old_FoldsByClass(_old_selection.StratifiedKFold):
    """sklearn.model_selection.StratifiedKFold before scikit-learn 0.22."""

    def split(self, X, y=None, groups=None):
        if y is None or _old_multiclass.type_of_target(y) not in ("binary", "multiclass"):
            return _old_selection.KFold(self.n_splits).split(X)
        folds = _old_fold_numbers_by_class(y, self.n_splits, self.shuffle, self.random_state)
        tests = [folds == fold for fold in range(self.n_splits)]
        return iter([(_old_np.flatnonzero(~test), _old_np.flatnonzero(test)) for test in tests])


def _old_folding(validate):
    """Makes a number of folds mean, for a classifier, the folds of before scikit-learn 0.22."""

    def with_old_folds(*arguments, **options):
        classifies = isinstance(validate, type) and issubclass(validate, _old_base.ClassifierMixin)
        if not classifies:
            estimator = arguments[0] if arguments else options["estimator"]
            classifies = isinstance(estimator, _old_base.ClassifierMixin) or _old_base.is_classifier(estimator)
        if options.get("cv") is None:
            options["cv"] = 3
        if classifies and isinstance(options["cv"], (int, _old_np.integer)):
            options["cv"] = _old_FoldsByClass(options["cv"])
        return validate(*arguments, **options)

    return with_old_folds
