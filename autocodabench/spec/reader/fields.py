"""The labels that a plan may use for each field. docs/plans.md is printed from this table."""

import re

ANYWHERE = 0
# section -> field -> its labels, in lower case and singular
FIELDS: dict[int, dict[str, str]] = {
    ANYWHERE: {
        "title": "title, competition title, competition name",
        "image": "docker image, image, container image, container, docker",
        "time limit": "time limit, execution time limit, run time limit, runtime limit, timeout,"
        " compute budget, runtime",
        "contact": "contact, contact email, email",
        "target": "target, target column, target variable, label column, response, response variable, outcome column,"
        " column to predict",
        "positive class": "positive class, positive label",
        "protocol": "submission protocol, protocol, submission, submission type, submission format, submission mode",
        "caps": (
            "submission cap, cap, submission limit, limit, daily limit, total limit, daily cap, max submission, quota"
        ),
        "registration": "registration",
        "time zone": "time zone, timezone",
        "dropped": (
            "hidden, hidden column, hidden from participants, withheld, withheld column, withheld from participants, "
            "dropped, excluded, excluded from inputs, not released, not given to participants, private column,"
            " organiser-only column"
        ),
        "background": (
            "license, licence, data license, data licence, licensing, what, what is predicted, what for, how scored, "
            "distribution shift, class balance, anti-cheating posture, anti-cheating, winner-code release, "
            "winner-code license, winner-code licence, reproducibility check, reproducibility, external data, "
            "dual-use risk, dual use, privacy, fairness, datasheet, irb consent, consent, post-competition, "
            "data preservation, prize"
        ),
        "note": (
            "note, nb, comment, remark, why, why this metric, rationale, reason, motivation, justification,"
            " citation, cite, credit, "
            "attribution, url, expected, expected score, expected performance, expected result, reference,"
            " further reading"
        ),
    },
    1: {
        "kind": "task kind, kind, task, task type, type, problem, problem type",
        "input": "input shape, input",
        "output": "output shape, output, prediction, output type, output format",
    },
    2: {
        "source": "source, data source, data, dataset, data set, file, data file, table, generator",
        "sheet": "sheet, worksheet",
        "file encoding": "file encoding, text encoding, character encoding, character set, charset, code page",
        "target": "label, outcome, y",
        "features": "feature, feature column, input, input column, predictor, column",
        "dropped": "drop, drop column, dropped column, exclude, excluded column, ignore, ignored column",
        "id": "id, id column, row id, identifier, identifier column, row identifier, key column",
        "categorical": "categorical, categorical column, categorical feature, text column",
        "split": (
            "split policy, split, split strategy, split method, split type, splitting, train test split, "
            "split ratio, holdout, stratify, stratified, stratification"
        ),
        "split column": "group, group column, group by, grouping, time column, date column, split column",
        "split unit": "split unit, unit, unit of split",
        "seed": "seed, random seed, random state, split seed",
        "part": (
            "train, training, training set, train set, train size, test, test set, test size, test fraction, "
            "validation, validation set, feedback, feedback set, feedback phase, feedback test set, final, final set, "
            "final phase, final test set, public test, private test"
        ),
        "preparation": "missing value, missing, missing data, missing cell, imputation, preprocessing, encoding",
        "size": "size, row, sample, shape, split size",
    },
    3: {
        "primary": "primary, primary metric, metric, main metric, main, ranking metric, score, evaluation metric",
        "direction": "direction, sort, sort order, sorting, order, ranking, goal, better, higher is better",
        "secondary": "secondary, secondary metric, other metric, additional metric, also report, also reported",
        "interval": "confidence interval, ci, interval, uncertainty, error bar, bootstrap",
    },
    4: {
        "trivial": "trivial baseline, trivial, dummy, dummy baseline, naive baseline, naive, floor, sanity baseline",
        "modest": (
            "modest baseline, modest, baseline, main baseline, main, model, baseline model, estimator, "
            "reference baseline, reference, pipeline"
        ),
        "preparation": "missing value, imputation, preprocessing, encoding, scaling",
    },
}

BACKGROUND = ("background", "input")  # the template's lines that describe, and decide nothing
# The fields whose line must set something, and what in the spec that is.
DECIDES = {
    "kind": "task",
    "protocol": "submission",
    "source": "data.source",
    "target": "data.target",
    "features": "data.inputs",
    "dropped": "data.hidden",
    "id": "data.id",
    "categorical": "data.categorical",
    "sheet": "data.sheet",
    "positive class": "data.positive",
    "file encoding": "data.encoding",
    "preparation": "preparation",
    **dict.fromkeys(("split", "split column", "split unit", "seed", "part"), "split"),
    **dict.fromkeys(("primary", "direction", "secondary"), "metrics"),
    "interval": "interval",
    "trivial": "trivial",
    "modest": "baseline",
    "image": "image",
    "caps": "phases",
    "time limit": "time_limit",
    "registration": "registration",
    "time zone": "timezone",
}
_HOMES = {"protocol": 1, "target": 2, "dropped": 2, "positive class": 2, "time zone": 7}
_HOMES |= dict.fromkeys(("caps", "time limit", "registration", "image"), 5)


def home_of(field: str | None) -> int | None:
    """The section that a field is about, if it may stand anywhere."""
    return _HOMES.get(field or "")


def _normal(label: str) -> str:
    words = re.sub(r"\(.*?\)|[^a-z]+", " ", label.lower()).split()
    return " ".join(re.sub(r"ies$", "y", word).removesuffix("s") for word in words if word != "the")


_BY_LABEL = {
    (section, _normal(label)): field
    for section, fields in FIELDS.items()
    for field, labels in fields.items()
    for label in labels.split(", ")
}


def field_of(label: str, section: int) -> str | None:
    return _BY_LABEL.get((section, _normal(label))) or _BY_LABEL.get((ANYWHERE, _normal(label)))


def as_markdown() -> str:
    rows = [
        f"| {section or 'any'} | {field} | {labels} |"
        for section, fields in FIELDS.items()
        for field, labels in fields.items()
    ]
    return "\n".join(["| Section | Field | Labels |", "|---|---|---|", *rows]) + "\n"
