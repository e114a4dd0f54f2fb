"""The metrics and baselines that can be given by name."""

import ast
import re

from autocodabench.codabench.directions import higher_is_better
from autocodabench.core.syntax import parse_module
from autocodabench.spec.expressions import calls_in, set_keyword

NEEDS_SCORES = {
    *("roc_auc_score", "log_loss", "average_precision_score"),
    *("brier_score_loss", "top_k_accuracy_score", "d2_log_loss_score"),
}
AVERAGED = {"f1_score", "fbeta_score", "precision_score", "recall_score", "jaccard_score"}
# Longer names come first, as they contain shorter ones.
METRICS = {
    "average_precision_score": r"area under the precision[-– ]recall curve|average[ _]precision|pr[- _]auc|auprc",
    "balanced_accuracy_score": r"balanced[ _]accuracy|accuracy \(balanced\)",
    "accuracy_score": r"(?:classification )?accuracy",
    "roc_auc_score": r"roc[- _]auc|auc[- ]roc|auroc|auc|area under the roc curve",
    "log_loss": r"log(?:arithmic)?[- _]?loss|cross[- ]entropy",
    "brier_score_loss": r"brier(?: score)?",
    "f1_score": r"f-?1(?:[- ]score)?",
    "jaccard_score": r"jaccard(?: index| score)?",
    "hamming_loss": r"hamming loss",
    "precision_score": r"precision",
    "recall_score": r"recall",
    "matthews_corrcoef": r"mcc|matthews(?: correlation)?(?: coefficient)?",
    "cohen_kappa_score": r"(?:cohen'?s )?(?:kappa|κ)|qwk",
    "root_mean_squared_log_error": r"rmsle|root[- ]mean[- ]squared? log(?:arithmic)? error",
    "mean_squared_log_error": r"msle|mean[- ]squared? log(?:arithmic)? error",
    "root_mean_squared_error": r"rmse|root[- ]mean[- ]squared?[- ]error",
    "mean_squared_error": r"mse|mean[- ]squared?[- ]error",
    "mean_absolute_percentage_error": r"mape|mean absolute percentage error",
    "mean_absolute_error": r"mae|mean absolute error",
    "median_absolute_error": r"medae|median absolute error",
    "mean_poisson_deviance": r"(?:mean )?poisson deviance",
    "mean_gamma_deviance": r"(?:mean )?gamma deviance",
    "max_error": r"max(?:imum)? error",
    "r2_score": r"r\^?2|r²|r[- ]squared|coefficient of determination",
    "explained_variance_score": r"explained variance",
}
_AVERAGE = r"(?:macro|micro|(?:quadratic(?:ally)?[- ]|linear(?:ly)?[- ])?weighted)(?:[- ]averaged?)?"
_AVERAGE_BEHIND = rf"[- _,]+{_AVERAGE}\b(?![- ](?:f-?1|prec|rec))| \({_AVERAGE}\)"
METRIC_NAME = rf"(?<!\w)(?:{_AVERAGE}[- _])?(?:{'|'.join(METRICS.values())})(?:{_AVERAGE_BEHIND})?(?!\w)"
# {} becomes Classifier or Regressor.
BASELINES = {
    "DummyClassifier(strategy='most_frequent')": r"(?:majority|most[- _]frequent|most common|commonest)"
    "(?:[- ](?:class|label))?",
    "DummyClassifier(strategy='uniform')": r"(?:random|uniform) guess\w*|guess\w* at random",
    "DummyClassifier(strategy='prior')": r"class (?:priors?|frequencies)",
    "DummyRegressor(strategy='mean')": r"(?:predicts? the |train(?:ing)?(?:[- ]set)? )+(?:mean|average)|mean predictor",
    "DummyRegressor(strategy='median')": r"(?:predicts? the |train(?:ing)?(?:[- ]set)? )+median",
    "LogisticRegression()": r"logistic regression",
    "LinearRegression()": r"linear regression|ordinary least squares",
    "Ridge()": r"ridge(?: regression)?",
    "Lasso()": r"lasso(?: regression)?",
    "RandomForest{}()": r"random forest",
    "HistGradientBoosting{}()": r"hist(?:ogram)?(?:-based)? gradient boosting",
    "GradientBoosting{}()": r"gradient boosting",
    "DecisionTree{}()": r"decision tree",
    "KNeighbors{}()": r"k-?nn|(?:k[- ])?nearest[- ]neighbou?rs?",
    "GaussianNB()": r"(?:gaussian )?na[iï]ve bayes",
}
_SHORT_KEYS = {
    "root_mean_squared_error": "rmse",
    "mean_squared_error": "mse",
    "mean_absolute_error": "mae",
    "mean_absolute_percentage_error": "mape",
    "root_mean_squared_log_error": "rmsle",
    "mean_squared_log_error": "msle",
    "matthews_corrcoef": "mcc",
}
_TITLES = {
    "ndcg": "NDCG",
    "dcg": "DCG",
    "roc_auc": "ROC AUC",
    "r2": "R²",
    "pearsonr": "Pearson correlation",
    "spearmanr": "Spearman correlation",
}


def metric_call(name: str) -> ast.Call | None:
    """The call for a name such as 'macro F1'. None if it is unknown, or that metric has no such average."""
    words = name.lower()
    if not re.fullmatch(METRIC_NAME, words):
        return None
    function = next(function for function, pattern in METRICS.items() if re.search(rf"(?<![a-z])(?:{pattern})", words))
    predictions = "y_score" if function in NEEDS_SCORES else "y_pred"
    call = ast.Call(ast.Name(f"sklearn.metrics.{function}"), [ast.Name("y_true"), ast.Name(predictions)], [])
    average = re.search(r"quadratic|linear|macro|micro|weighted", words.replace("qwk", "quadratic"))
    if average is None:
        return call
    is_weighting = average[0] in ("quadratic", "linear")
    if function not in ({"cohen_kappa_score"} if is_weighting else {*AVERAGED, "roc_auc_score"}):
        return None
    set_keyword(call, "weights" if is_weighting else "average", average[0])
    return call


def baseline_call(name: str, estimator: str) -> str | None:
    """`estimator` is Classifier or Regressor."""
    code = next((code for code, pattern in BASELINES.items() if re.fullmatch(pattern, name, re.I)), None)
    return code and code.format(estimator)


def direction_of(code: str) -> str | None:
    """None if the functions' names do not tell, or a minus or a division may turn them round."""
    if re.search(r"(?<![=e(,] )(?<![=e])- ?[\w(]|/", code):
        return None
    higher = higher_is_better(" ".join(re.findall(r"(\w+)\(", code)))
    return {True: "higher", False: "lower", None: None}[higher]


def task_implied_by(code: str) -> str | None:
    """By the metrics, baseline and source, as one text."""
    scores_classes = r"accuracy|f1_|fbeta|precision_|recall_|roc_auc|log_loss|brier|matthews|kappa"
    if re.search(rf"Classifier|Logistic|SVC|NB\b|{scores_classes}|make_classification", code):
        return "classification"
    return "regression" if re.search(r"Regress|Ridge|Lasso|SVR|_error\b|r2_|variance_", code) else None


def key_and_title(code: str, taken: set[str]) -> tuple[str, str]:
    """What a metric's column is called, unless the spec says."""
    calls = list(calls_in(parse_module(code)))
    telling = [(name, call) for name, call in calls if name not in ("sqrt", "float", "abs", "mean", "round")]
    name, call = next(iter(telling or calls), ("score", None))
    if name.startswith("mean_squared") and re.search(r"squared=False|sqrt\(|\*\* 0\.5", code):
        name = f"root_{name}"
    stem = _SHORT_KEYS.get(name) or re.sub(r"\W", "", name.removesuffix("_score"), flags=re.A) or "score"
    details = [
        str(each.value.value)
        for each in (call.keywords if call else [])
        if each.arg in ("average", "weights", "k", "beta") and isinstance(each.value, ast.Constant)
    ]
    detailed = re.sub(r"\W", "_", "_".join([stem, *details]), flags=re.A)
    numbered = f"{stem[:24]}_{len(taken) + 1}"
    key = next(each for each in (stem[:28], detailed[:28], numbered) if each not in taken)
    return key, _title(stem, details)


def _title(stem: str, details: list[str]) -> str:
    is_abbreviation = stem in _SHORT_KEYS.values()
    in_words = stem.upper() if is_abbreviation else stem.replace("_", " ").capitalize()
    title = _TITLES.get(stem) or in_words
    if details:
        title += f" ({', '.join(details)})"
    return title[:36]
