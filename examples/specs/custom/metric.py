"""The metric gets two lists, with a value for each test row."""

from intervals import is_interval, overlap


def mean_overlap(y_true, y_pred):
    # A prediction may be any JSON value, so the metric checks its form. An exception refuses the submission.
    if not all(map(is_interval, y_pred)):
        raise ValueError('Each prediction must be like {"start": 3, "end": 7}.')
    return sum(map(overlap, y_true, y_pred)) / len(y_true)
