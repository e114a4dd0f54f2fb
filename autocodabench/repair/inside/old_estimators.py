"""What scikit-learn's estimators have lost."""

# mypy: ignore-errors
# These definitions are copied into users' code, so they have no annotations, and every name starts with "_".

import copy as _copy

import numpy as _np
from scipy.special import expit as _expit
from sklearn.linear_model import LogisticRegression as _LogisticRegression
from sklearn.utils.class_weight import compute_class_weight as _compute_class_weight


def _old_named_as_its_base(estimator):
    """make_pipeline names a step after its class, and a search grid uses that name."""
    estimator.__name__ = estimator.__base__.__name__
    return estimator


def _old_auto(model):
    """The model with multi_class='auto'."""
    kind = _old_OneVsRest if model.solver == "liblinear" else _LogisticRegression
    return kind(**model.get_params())


def _old_multinomial(model):
    """The model with multi_class='multinomial'."""
    return _old_Multinomial(**model.get_params())


@_old_named_as_its_base
class _old_Multinomial(_LogisticRegression):
    """With three classes or more, today's model. Two classes had half the weights each, and so half the L2 penalty."""

    def fit(self, X, y, sample_weight=None):
        if len(_np.unique(y)) != 2:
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
        second = _expit(2 * self.decision_function(X))
        return _np.column_stack([1 - second, second])


def _old_one_vs_rest(model):
    """The model with multi_class='ovr'."""
    return _old_OneVsRest(**model.get_params())


@_old_named_as_its_base
class _old_OneVsRest(_LogisticRegression):
    """One model for each class against the rest, with their weights as the rows of coef_."""

    def fit(self, X, y, sample_weight=None):
        y = _np.ravel(y)
        self.classes_ = _np.unique(y)
        if len(self.classes_) < 3:
            return super().fit(X, y, sample_weight)
        weights = _compute_class_weight(self.class_weight, classes=self.classes_, y=y)
        if isinstance(self.class_weight, dict) and self.solver != "liblinear":
            stated = 1 if sample_weight is None else _np.asarray(sample_weight)
            sample_weight = stated * weights[_np.searchsorted(self.classes_, y)]
        models = []
        for number, label in enumerate(self.classes_):
            model = _copy.copy(self)
            if self.solver == "liblinear":  # it weighed the one class, and not the rest
                model.class_weight = {0: 1, 1: weights[number]}
            elif isinstance(self.class_weight, dict):
                model.class_weight = None
            model.warm_start = False
            models.append(model.fit(X, (y == label).astype(int), sample_weight))
        self.coef_ = _np.vstack([model.coef_ for model in models])
        self.intercept_ = _np.hstack([model.intercept_ for model in models])
        self.n_iter_ = _np.hstack([model.n_iter_ for model in models])
        self.n_features_in_ = self.coef_.shape[1]
        return self

    def predict_proba(self, X):
        if len(self.classes_) < 3:
            return super().predict_proba(X)
        each = _expit(self.decision_function(X))
        return each / each.sum(axis=1, keepdims=True)


def _old_get_feature_names(owner, *arguments, **options):
    """get_feature_names, which gave a list, and called the input's columns x0, x1 and so on."""
    if hasattr(owner, "get_feature_names") or hasattr(owner, "transformers_"):  # ColumnTransformer's names differ
        return owner.get_feature_names(*arguments, **options)
    unnamed = _copy.copy(owner)
    vars(unnamed).pop("feature_names_in_", None)
    names = unnamed.get_feature_names_out(*arguments, **options)
    return names if hasattr(owner, "categories_") else names.tolist()  # OneHotEncoder gave an array
