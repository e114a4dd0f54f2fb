"""The test labels among the reference data."""

import re
from dataclasses import dataclass
from functools import cached_property

from autocodabench.audit.cells import number_of, plain
from autocodabench.audit.leaks.files import File, Part
from autocodabench.audit.sheet import LABEL_NAME, Sheet

MAX_TEST_SETS = 12  # more files of one type in a folder are the answers to single rows
MAX_TARGETS = 5  # columns of one file
# A compiled bundle gives its metrics the rows of each set and their input files, which are no secret.
_FOR_METRICS = re.compile(r"(test|train)_rows\.csv|files/.*|files_\w+\.tar")
_NOT_LABELS = re.compile(
    r"(?i)(.*/)?(metadata(\.yaml)?|readme.*|[^/]*licen[cs]e[^/]*|\.git\w+"
    r"|[^/]*(config|setting|param|schema|vocab|units|class(es|_?names)|label_?(map|names)|mapping|weights|sample_sub)[^/]*"
    r"|[^/]*\.(toml|ini|cfg|conf|py|md|info|name|type))"
)
_SETTINGS_BYTES = 1024


@dataclass(frozen=True)
class Labels:
    """One target of one test set, in the order of its file."""

    file: File
    sheet: Sheet
    name: str
    values: list[str]

    @cached_property
    def are_classes(self) -> bool:
        return 1 < len(set(self.values)) <= len(self.values) / 3


def secret_files(reference: Part) -> list[File]:
    """Shared settings and training labels are none."""
    names = {file.inside for file in reference.files}
    is_compiled = {"y_test.csv", "test_rows.csv"} <= names
    secrets = []
    for file in reference.files:
        is_for_metrics = is_compiled and _FOR_METRICS.fullmatch(file.inside)
        is_small_yaml = file.name.endswith((".yaml", ".yml")) and file.size < _SETTINGS_BYTES
        is_settings = _NOT_LABELS.fullmatch(file.inside) or (is_small_yaml and not LABEL_NAME.fullmatch(file.stem))
        is_for_intervals = file.inside == "groups_test.csv" and "y_test.csv" in names
        if not (is_for_metrics or is_for_intervals or is_settings or file.is_training):
            secrets.append(file)
    id_lists = {
        file for file, sheet in reference.sheets if sheet.lists_only_ids and _may_list_ids(file, sheet, secrets)
    }
    secrets = [file for file in secrets if file not in id_lists]
    named = [file for file in secrets if LABEL_NAME.fullmatch(file.inside[-200:])]
    if named:  # beside files that are called labels, these are the inputs that the scorer needs
        secrets = [file for file in secrets if file in named or not _is_input(file)]
    return secrets


def _may_list_ids(file: File, sheet: Sheet, secrets: list[File]) -> bool:
    """A reference file that stands alone holds the answers, whatever they look like."""
    return bool(sheet.names[0]) or (len(secrets) > 1 and not LABEL_NAME.fullmatch(file.stem))


def _is_input(file: File) -> bool:
    return bool(re.search(r"(?i)(?<![a-z])(x|inputs?|features?|images?|ids?|data)(?![a-z])", file.inside))


def labels_in(reference: Part) -> list[Labels]:
    secrets = set(secret_files(reference))
    sheets = [(file, sheet) for file, sheet in reference.sheets if file in secrets]
    sheets = [(file, sheet) for file, sheet in sheets if reference.shelves[file.shelf] <= MAX_TEST_SETS]
    longest = max((len(sheet.rows) for _, sheet in sheets), default=0)
    found = []
    for file, sheet in sheets:
        for name, values in targets_of(sheet):
            lists_the_classes = len(set(values)) == len(values) < longest / 2
            if len(set(values)) > 1 and not lists_the_classes:
                found.append(Labels(file, sheet, name, values))
    return found


def targets_of(sheet: Sheet) -> list[tuple[str, list[str]]]:
    """Each with its name. Columns of 0 and 1, of which each row sets one, are a single target."""
    if len(sheet.values) > 1 and all(_is_one_hot([row[at] for at in sheet.values]) for row in sheet.rows):
        return [("", [str([number_of(row[at]) for at in sheet.values].index(1)) for row in sheet.rows])]
    return [(sheet.names[at], list(map(plain, sheet.column(at)))) for at in sheet.labels[:MAX_TARGETS]]


def _is_one_hot(cells: list[object]) -> bool:
    numbers = list(map(number_of, cells))
    return numbers.count(1) == 1 and numbers.count(0) == len(numbers) - 1
