"""What XGBoost and LightGBM have removed or changed. An object of another library is called as it is."""

# mypy: ignore-errors
# These definitions are copied into users' code, so they have no annotations, and every name starts with "_old_".

import json as _old_json
import sys as _old_sys

import numpy as _old_np
from xgboost import XGBClassifier as _old_XGBClassifier

from .old_estimators import _old_named_as_its_base


def _old_is_from(library, method):
    owner = getattr(method, "__self__", None)
    return any(kind.__module__.partition(".")[0] == library for kind in type(owner).__mro__)


def _old_fit(fit, *arguments, **options):
    """The fit of XGBoost or LightGBM, with the options that it no longer takes."""
    if _old_is_from("xgboost", fit):
        return _old_xgboost_fit(fit, arguments, options)
    if _old_is_from("lightgbm", fit):
        options["callbacks"] = _old_lightgbm_callbacks(fit.__self__.get_params(), options, options.pop("verbose", True))
    return fit(*arguments, **options)


def _old_xgboost_fit(fit, arguments, options):
    given = {name: options.pop(name, None) for name in ("callbacks", "early_stopping_rounds", "eval_metric")}
    moved = {name: value for name, value in given.items() if value is not None}
    model = fit.__self__
    stated = {name: getattr(model, name) for name in moved}
    vars(model).update(moved)
    try:
        return fit(*arguments, **options)
    finally:
        vars(model).update(stated)


def _old_trees_in_a_round(model):
    booster = model.get_booster() if hasattr(model, "get_booster") else model
    settings = _old_json.loads(booster.save_config())["learner"]["gradient_booster"]
    trees = settings.get("gbtree", settings).get("gbtree_model_param", {})
    return int(trees.get("num_parallel_tree", 1))


def _old_best_ntree_limit(model):
    """XGBoost's best_ntree_limit. Without early stopping, that was all the trees."""
    if hasattr(model, "best_ntree_limit"):
        return model.best_ntree_limit
    booster = model.get_booster() if hasattr(model, "get_booster") else model
    rounds = getattr(booster, "best_iteration", booster.num_boosted_rounds() - 1) + 1
    return rounds * _old_trees_in_a_round(model)


def _old_tree_limit(predict, *arguments, ntree_limit, **options):
    """XGBoost's predict, with a count of trees in place of a range of rounds."""
    if not _old_is_from("xgboost", predict):
        return predict(*arguments, ntree_limit=ntree_limit, **options)
    if ntree_limit:
        options["iteration_range"] = (0, ntree_limit // _old_trees_in_a_round(predict.__self__))
    return predict(*arguments, **options)


def _old_label_encoding(model):
    """The classifier with use_label_encoder=True, which was the default."""
    return _old_LabelEncoding(**model.get_params())


@_old_named_as_its_base
class _old_LabelEncoding(_old_XGBClassifier):
    """Takes any labels, and not only 0, 1, 2 and so on."""

    _labels = None

    @property
    def classes_(self):
        return super().classes_ if self._labels is None else self._labels

    def get_params(self, deep=True):
        plain = _old_XGBClassifier()  # it finds its parameters by way of its direct base class
        vars(plain).update(vars(self))
        return plain.get_params(deep)

    def fit(self, X, y, *, eval_set=None, **options):
        labels, self._labels = _old_np.unique(y), None
        held_out = [(rows, _old_np.searchsorted(labels, truth)) for rows, truth in eval_set or []]
        super().fit(X, _old_np.searchsorted(labels, y), eval_set=held_out or None, **options)
        self._labels = labels
        return self

    def predict(self, X, output_margin=False, **options):
        predicted = super().predict(X, output_margin=output_margin, **options)
        return predicted if output_margin else self._labels[predicted]


def _old_lightgbm_callbacks(settings, options, period):
    lightgbm = _old_sys.modules["lightgbm"]  # an import would fail code that has only XGBoost
    callbacks = list(options.pop("callbacks", None) or [])
    rounds, record = options.pop("early_stopping_rounds", None), options.pop("evals_result", None)
    overriding = ("early_stopping", "early_stopping_round", "early_stopping_rounds", "n_iter_no_change")
    if rounds and rounds > 0 and not any(settings.get(name) for name in overriding):
        callbacks.append(lightgbm.early_stopping(rounds, bool(settings.get("first_metric_only")), bool(period)))
    if record is not None:
        callbacks.append(lightgbm.record_evaluation(record))
    return [*callbacks, lightgbm.log_evaluation(int(period or 0))]


def _old_lightgbm_train(train, params, train_set, *arguments, **options):
    """lightgbm.train and lightgbm.cv, with the options that are now callbacks or belong to the data."""
    train_set.set_categorical_feature(options.pop("categorical_feature", "auto"))
    train_set.set_feature_name(options.pop("feature_name", "auto"))
    callbacks = _old_lightgbm_callbacks(params, options, options.pop("verbose_eval", train.__name__ == "train"))
    result = train(params, train_set, *arguments, callbacks=callbacks, **options)
    if train.__name__ == "train" or options.get("eval_train_metric"):
        return result
    return {name.replace("valid ", "", 1): values for name, values in result.items()}


def _old_boosting(train):
    """Gives XGBoost's own `train` and `cv` the defaults of before 2.0."""

    def with_old_defaults(params, *arguments, **options):
        pairs = list(params.items() if isinstance(params, dict) else params)
        given = dict(pairs)
        old = {"base_score": 0.5}
        if given.get("booster") != "gblinear" and not {"updater", "grow_policy", "gpu_id"} & set(given):
            old["tree_method"] = "exact"
        pairs += [pair for pair in old.items() if pair[0] not in given]
        return train(dict(pairs) if isinstance(params, dict) else pairs, *arguments, **options)

    return with_old_defaults
