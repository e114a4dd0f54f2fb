"""Which side of the split a file is on, going by its path."""

import re

TESTING = re.compile(r"(?i)(?<![a-z])(test|val(?!u)|dev(?!i)|eval|final|feedback|holdout)")
_TRAINING = re.compile(r"(?i)(?<![a-z])train")
_TEST = re.compile(r"(?i)(?<![a-z])test")


def is_training(path: str) -> bool:
    """By the nearest name that says so or otherwise. dev_train.csv is the training data of a phase."""
    for name in reversed(path.split("/")):
        if _TRAINING.search(name):
            return not _TEST.search(name)
        if TESTING.search(name):
            return False
    return False
