"""What each kind of task asks of a spec, and the metrics and baselines that it knows by name."""

import re
from typing import NamedTuple

from autocodabench.spec.model import Draft, SplitKind, Task


class NamedMetric(NamedTuple):
    """A metric that no single library call computes. Its code is in the template of its kind."""

    title: str
    key: str
    better: str
    code: str
    definition: str


class TaskRules(NamedTuple):
    """The part of a kind that is known before any data is read."""

    split: SplitKind | None = None  # the only kind of split that is fair to it
    needs: tuple[str, ...] = ()  # keys of `data`
    may_have: tuple[str, ...] = ()  # those of SPECIAL_KEYS that it takes
    metrics: dict[str, NamedMetric] = {}  # by a pattern of their names. {k} is the pattern's group.
    baselines: dict[str, str] = {}  # a pattern of its names -> its name in the template
    estimator: str | None = None  # what a `call` baseline is, if there can be one
    predictions_file: str = "predictions.csv"
    predictions_by_row: bool = True  # False if a score is a mean over groups of rows, which cannot be resampled


SPECIAL_KEYS = ("positive", "season", "separator")
_AT = r"\s*(?:@|at )\s*([1-9]\d{0,5})"
_NDCG = "The gain is the relevance, tied rows share their ranks, and a query with no relevant row scores 0."
_RELEVANT = "A row is relevant if its relevance is above 0, and a query with none scores 0."
_EMPTY = "Each class is scored apart, then averaged. An image with no class in either mask scores 1."

TASKS: dict[Task, TaskRules] = {
    "classification": TaskRules(may_have=("positive",), estimator="Classifier"),
    "regression": TaskRules(estimator="Regressor"),
    "multilabel": TaskRules(may_have=("separator",), estimator="Classifier"),
    "ranking": TaskRules(
        split="grouped",
        needs=("group",),
        metrics={
            rf"ndcg{_AT}": NamedMetric("NDCG@{k}", "ndcg_{k}", "higher", "ndcg(y_true, y_pred, k={k})", _NDCG),
            "ndcg": NamedMetric("NDCG", "ndcg", "higher", "ndcg(y_true, y_pred)", _NDCG),
            "map|mean average precision": NamedMetric(
                "MAP", "map", "higher", "average_precision(y_true, y_pred)", f"Average precision. {_RELEVANT}"
            ),
            "mrr|mean reciprocal rank": NamedMetric(
                "MRR",
                "mrr",
                "higher",
                "reciprocal_rank(y_true, y_pred)",
                f"One over the rank of the first relevant row, which loses ties. {_RELEVANT}",
            ),
        },
        estimator="Regressor",
        predictions_by_row=False,
    ),
    "forecasting": TaskRules(
        split="temporal",
        needs=("time",),
        may_have=("season",),
        metrics={
            "mase|mean absolute scaled error": NamedMetric(
                "MASE",
                "mase",
                "lower",
                "mase(y_true, y_pred, train)",
                "The mean absolute error, over that of repeating the last season in the training data.",
            ),
            "smape|symmetric (?:mape|mean absolute percentage error)": NamedMetric(
                "sMAPE",
                "smape",
                "lower",
                "smape(y_true, y_pred)",
                "The mean of 200 × the absolute error, over the sum of the absolute truth and forecast: from 0 to 200.",
            ),
        },
        baselines={"seasonal[- ]na[iï]ve": "seasonal naive", "na[iï]ve|last value": "naive"},
        estimator="Regressor",
        predictions_by_row=False,
    ),
    "tagging": TaskRules(
        metrics={
            "(?:span|entity)(?:[- ]level)?[- ]f-?1": NamedMetric(
                "Span F1",
                "span_f1",
                "higher",
                "span_f1(y_true, y_pred)",
                "F1 over all spans whose type and both ends are right. An I- tag that continues no span starts one.",
            ),
            "token(?:[- ]level)?[- ]accuracy": NamedMetric(
                "Token accuracy",
                "token_accuracy",
                "higher",
                "token_accuracy(y_true, y_pred)",
                "The share of all tokens that have the right tag.",
            ),
        },
        baselines={"most (?:frequent|common) tag": "most frequent tag", "majority(?: class| tag)?": "majority tag"},
        predictions_file="predictions.jsonl",
    ),
    "segmentation": TaskRules(
        metrics={
            "(?:mean )?dice(?: score| coefficient)?": NamedMetric(
                "Dice", "dice", "higher", "dice(y_true, y_pred)", f"The mean of each image's Dice. {_EMPTY}"
            ),
            "(?:mean )?(?:iou|intersection over union)": NamedMetric(
                "IoU", "iou", "higher", "iou(y_true, y_pred)", f"The mean of each image's IoU. {_EMPTY}"
            ),
        },
        baselines={"brightness": "brightness", "(?:all )?background": "background"},
        predictions_file="predictions",
    ),
    "custom": TaskRules(predictions_file="predictions.jsonl"),
}


def rules_of(task: Task | None) -> TaskRules:
    return TASKS.get(task or "classification", TaskRules())


def named_metric(name: str | None, task: Task | None) -> NamedMetric | None:
    for pattern, metric in rules_of(task).metrics.items():
        if found := re.fullmatch(pattern, name or "", re.I):
            cutoff = next(iter(found.groups()), "")
            return NamedMetric(*(part.format(k=cutoff) for part in metric))
    return None


def named_baseline(name: str | None, task: Task | None) -> str | None:
    known = rules_of(task).baselines
    return next((each for pattern, each in known.items() if re.fullmatch(pattern, name or "", re.I)), None)


def is_plain_table(draft: Draft) -> bool:
    """One table or call, one label or number to predict, and no code of the organiser's: this can do without ids."""
    data = draft.data
    has_other_data = data.train or data.prepare or data.text or data.files or len(data.targets) > 1
    is_table = not data.file or (not data.may_be_folder and not re.search(r"(?i)\.(jsonl?|ndjson)$", data.file))
    has_own_code = draft.own_code or any(metric.per for metric in draft.metrics)
    return draft.task in (None, "classification", "regression") and is_table and not (has_other_data or has_own_code)
