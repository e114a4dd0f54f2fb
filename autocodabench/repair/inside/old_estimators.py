"""What scikit-learn's estimators have lost or changed."""

# mypy: ignore-errors
# These definitions are copied into users' code, so they have no annotations, and every name starts with "_old_".

import copy as _old_copy

import numpy as _old_np
import scipy.special as _old_special
import sklearn.decomposition as _old_decomposition
import sklearn.discriminant_analysis as _old_discriminant
import sklearn.ensemble as _old_ensemble
import sklearn.linear_model as _old_linear_model
import sklearn.utils as _old_utils
import sklearn.utils.class_weight as _old_class_weight


def _old_named_as_its_base(estimator):
    """make_pipeline names a step after its class, and a search grid uses that name."""
    estimator.__name__ = estimator.__base__.__name__
    return estimator


@_old_named_as_its_base
class _old_LogisticRegression(_old_linear_model.LogisticRegression):
    """Fits each of three or more classes against the rest."""

    def _is_against_the_rest(self, classes):
        return len(classes) > 2

    def fit(self, X, y, sample_weight=None):
        labels = _old_np.ravel(y)
        classes = _old_np.unique(labels)
        if not self._is_against_the_rest(classes):
            return super().fit(X, y, sample_weight=sample_weight)
        weights = _old_class_weight.compute_class_weight(self.class_weight, classes=classes, y=labels)
        if self.solver != "liblinear" and isinstance(self.class_weight, dict):
            by_row = weights[_old_np.searchsorted(classes, labels)]
            sample_weight = by_row if sample_weight is None else by_row * _old_np.asarray(sample_weight)
        fitted = []
        for label, weight in zip(classes, weights):
            one = _old_copy.copy(self)
            one.warm_start = False
            if self.solver == "liblinear":  # it weighed the one class, and not the rest
                one.class_weight = {0: 1.0, 1: weight}
            elif isinstance(self.class_weight, dict):
                one.class_weight = None
            _old_linear_model.LogisticRegression.fit(one, X, (labels == label).astype(int), sample_weight)
            fitted.append(one)
        for name, value in vars(fitted[0]).items():
            if name.endswith("_"):
                setattr(self, name, value)
        self.classes_ = classes
        self.coef_ = _old_np.vstack([one.coef_ for one in fitted])
        self.intercept_ = _old_np.hstack([one.intercept_ for one in fitted])
        self.n_iter_ = _old_np.hstack([one.n_iter_ for one in fitted])
        return self

    def predict_proba(self, X):
        if not self._is_against_the_rest(self.classes_):
            return super().predict_proba(X)
        chances = _old_special.expit(self.decision_function(X))
        return chances / chances.sum(axis=1, keepdims=True)


@_old_named_as_its_base
class _old_Liblinear(_old_LogisticRegression):
    """Does so only with liblinear, which knew no other way."""

    def _is_against_the_rest(self, classes):
        return len(classes) > 2 and self.solver == "liblinear"


@_old_named_as_its_base
class _old_Multinomial(_old_linear_model.LogisticRegression):
    """With three classes or more, today's model. Two classes had half the weights each, and so half the L2 penalty."""

    def fit(self, X, y, sample_weight=None):
        if len(_old_np.unique(y)) != 2:
            return super().fit(X, y, sample_weight)
        stated = self.C, self.l1_ratio
        l1_share = {"l1": 1, "l2": 0}.get(getattr(self, "penalty", None), self.l1_ratio or 0)
        strength = l1_share + (1 - l1_share) / 2
        self.C, self.l1_ratio = self.C / strength, l1_share / strength
        super().fit(X, y, sample_weight)
        self.C, self.l1_ratio = stated
        self.coef_, self.intercept_ = self.coef_ / 2, self.intercept_ / 2
        return self

    def predict_proba(self, X):
        if len(self.classes_) != 2:
            return super().predict_proba(X)
        second = _old_special.expit(2 * self.decision_function(X))
        return _old_np.column_stack([1 - second, second])


def _old_one_vs_rest(model):
    """The model with multi_class='ovr'."""
    return _old_LogisticRegression(**model.get_params())


def _old_multinomial(model):
    """The model with multi_class='multinomial'."""
    return _old_Multinomial(**model.get_params())


def _old_auto(model):
    """The model with multi_class='auto'."""
    kind = _old_LogisticRegression if model.solver == "liblinear" else _old_linear_model.LogisticRegression
    return kind(**model.get_params())


@_old_named_as_its_base
class _old_RandomForestClassifier(_old_ensemble.RandomForestClassifier):
    """Lets its trees weigh the classes. Since scikit-learn 1.9 the weights decide which rows are drawn."""

    def fit(self, X, y, sample_weight=None):
        asked = self.get_params()["class_weight"]
        self.estimator.class_weight = None
        if asked in (None, "balanced_subsample") or _old_np.size(y) != len(y):
            return super().fit(X, y, sample_weight=sample_weight)
        labels = _old_np.ravel(y)
        weights = _old_class_weight.compute_class_weight(asked, classes=_old_np.unique(labels), y=labels)
        self.estimator.class_weight = dict(enumerate(weights))
        self.set_params(class_weight=None)
        try:
            return super().fit(X, y, sample_weight=sample_weight)
        finally:
            self.set_params(class_weight=asked)


class _old_Generators(_old_np.random.RandomState):
    """Where bagging draws a seed for each of its models, this gives it a generator with that seed."""

    def randint(self, *arguments, **options):
        self.seeds = self.source.randint(*arguments, **options)
        return [_old_np.random.RandomState(seed) for seed in self.seeds]


def _old_bagged(bagging, fit, *arguments, **options):
    """Before scikit-learn 0.24, one generator gave a model its seed, and then went on to draw its rows."""
    if bagging.oob_score:  # that score draws the rows again, from the seeds
        return fit(*arguments, **options)
    stated, generators = bagging.random_state, _old_Generators()
    generators.source = _old_utils.check_random_state(stated)
    bagging.random_state = generators
    try:
        fit(*arguments, **options)
    finally:
        bagging.random_state = stated
    bagging._seeds = getattr(generators, "seeds", None)
    return bagging


@_old_named_as_its_base
class _old_BaggingClassifier(_old_ensemble.BaggingClassifier):
    def fit(self, X, y, sample_weight=None):
        return _old_bagged(self, super().fit, X, y, sample_weight=sample_weight)


@_old_named_as_its_base
class _old_BaggingRegressor(_old_ensemble.BaggingRegressor):
    def fit(self, X, y, sample_weight=None):
        return _old_bagged(self, super().fit, X, y, sample_weight=sample_weight)


@_old_named_as_its_base
class _old_LinearDiscriminantAnalysis(_old_discriminant.LinearDiscriminantAnalysis):
    """Divides the scatter by the rows less the classes, as before scikit-learn 1.9."""

    def fit(self, X, y):
        super().fit(X, y)
        if self.solver == "svd":
            share = 1 - len(self.classes_) / len(y)
            priors = _old_np.log(self.priors_)
            priors = priors[1] - priors[0] if len(priors) == 2 else priors
            self.coef_ *= share
            self.intercept_ += (self.intercept_ - priors) * (share - 1)
            self.scalings_ *= share**0.5
        return self


@_old_named_as_its_base
class _old_QuadraticDiscriminantAnalysis(_old_discriminant.QuadraticDiscriminantAnalysis):
    """Divides each class's scatter by its rows less one, as before scikit-learn 1.9."""

    def fit(self, X, y):
        tol, self.tol = self.tol, 0.0  # collinear features once drew only a warning
        try:
            super().fit(X, y)
        finally:
            self.tol = tol
        if self.solver == "svd":
            for scaling, rows in zip(self.scalings_, _old_np.unique(y, return_counts=True)[1]):
                scaling += (scaling - self.reg_param) / (rows - 1)
        return self


def _old_signs(reducer, reduced):
    """Turn each component so that the training row furthest along it is on its positive side."""
    values = _old_np.asarray(reduced)
    furthest = values[_old_np.abs(values).argmax(axis=0), _old_np.arange(values.shape[1])]
    signs = _old_np.where(furthest < 0, -1, 1).astype(values.dtype)
    reducer.components_ = reducer.components_ * signs[:, None]
    return reduced * signs


@_old_named_as_its_base
class _old_PCA(_old_decomposition.PCA):
    """Chooses its solver, and the signs of its components, as before scikit-learn 1.5."""

    def fit(self, X, y=None):
        self.fit_transform(X)
        return self

    def fit_transform(self, X, y=None):
        asked = self.svd_solver
        shape, count = _old_np.shape(X), self.n_components
        if asked == "auto" and not hasattr(X, "nnz"):
            are_few = count not in (None, "mle") and 1 <= count < 0.8 * min(shape)
            self.set_params(svd_solver="randomized" if are_few and max(shape) > 500 else "full")
        try:
            return _old_signs(self, super().fit_transform(X))
        finally:
            self.set_params(svd_solver=asked)


@_old_named_as_its_base
class _old_TruncatedSVD(_old_decomposition.TruncatedSVD):
    """Chooses the signs of its components as before scikit-learn 1.5."""

    def fit_transform(self, X, y=None):
        return _old_signs(self, super().fit_transform(X))


def _old_get_feature_names(owner, *arguments, **options):
    """get_feature_names, which gave a list, and called the input's columns x0, x1 and so on."""
    if hasattr(owner, "get_feature_names") or hasattr(owner, "transformers_"):  # ColumnTransformer's names differ
        return owner.get_feature_names(*arguments, **options)
    unnamed = _old_copy.copy(owner)
    vars(unnamed).pop("feature_names_in_", None)
    names = unnamed.get_feature_names_out(*arguments, **options)
    return names if hasattr(owner, "categories_") else names.tolist()  # OneHotEncoder gave an array
