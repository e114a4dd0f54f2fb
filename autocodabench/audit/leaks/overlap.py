"""The training data against the test set: rows, files and groups in both, and classes in only one."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from autocodabench.audit.cells import Cell, is_whole, number_of, plain
from autocodabench.audit.leaks.files import File, Part, pieces_of
from autocodabench.audit.leaks.labels import Labels, targets_of
from autocodabench.audit.leaks.revealing import Paired
from autocodabench.audit.leaks.telling import is_recoding
from autocodabench.audit.sheet import GROUP_NAME, LABEL_NAME, Sheet
from autocodabench.audit.splits import TESTING
from autocodabench.core.findings import finding
from autocodabench.core.results import Finding
from autocodabench.core.text import listing

MIN_SHARED = 3  # real data has a few rows twice
MIN_GROUPS = 5
MAX_CLASSES = 1000
MAX_NUMBERED_CLASSES = 20  # more whole numbers than these are counts
MIN_FILE_BYTES = 64
_ALSO_CATEGORIES = ("family", "group", "subject", "session")  # as of products, or at school
_SPLIT_AGAIN = "Split the data again, so that nothing is on both sides."


def shared_rows(test: Paired, file: File, training: Sheet) -> Finding | None:
    pairs = _shared_columns(test.sheet, training)
    if not pairs:
        return None
    # Large tables are compared as they are written, which is much quicker.
    read = plain if training.is_whole and test.sheet.is_whole else str
    tested = list(_inputs(test.sheet, [at for at, _ in pairs], read))
    sample = list(_inputs(training, [at for _, at in pairs], read))
    trained: Counter[int] = Counter()
    if training.is_whole:
        trained.update(sample)
    else:
        wanted = {*tested, *sample}
        for piece in pieces_of(file):
            if len(piece.names) == len(training.names):
                trained.update(each for each in _inputs(piece, [at for _, at in pairs], read) if each in wanted)
    shared = sum(each in trained for each in tested)
    # Where inputs take few values, training rows repeat each other as often.
    by_chance = sum(trained[each] > 1 for each in sample) / len(sample)
    expected = by_chance * len(test.sheet.rows)
    if shared < max(MIN_SHARED + 1.5 * expected + 3 * expected**0.5, 0.005 * len(test.sheet.rows)):
        return None
    message = f"{shared:,} of the {len(test.sheet.rows):,} test rows that were compared are also in {file.shown}."
    return finding("train-test-overlap", message, _SPLIT_AGAIN, test.file.shown)


def _inputs(sheet: Sheet, positions: list[int], read: Callable[[Cell], str]) -> Iterator[int]:
    return (hash(tuple(map(read, map(row.__getitem__, positions)))) for row in sheet.rows)


def _shared_columns(test: Sheet, training: Sheet) -> list[tuple[int, int]]:
    if not any(test.names) and not any(training.names):
        fits = len(test.names) > 1 and len(training.names) - len(test.names) in (0, 1)
        return [(at, at) for at in test.values] if fits else []
    pairs = [(at, other) for at in test.values if (other := training.position_of(test.names[at])) is not None]
    return pairs if len(pairs) == len(test.values) else []


def shared_groups(test: Paired, file: File, training: Sheet) -> Finding | None:
    for position, name in enumerate(test.sheet.names):
        other = training.position_of(name)
        is_text = number_of(test.sheet.rows[0][position]) is None
        if other is None or not (is_text or position in test.sheet.keys):
            continue
        groups, trained = test.column(position), list(map(plain, training.column(other)))
        has_repeats = len(set(trained)) < len(trained) or len(set(groups)) < len(groups)
        shared = sorted(set(groups) & set(trained))
        if has_repeats and shared and _is_a_group(name, groups, set(trained), test.labels):
            message = f"{len(shared):,} values of '{name}' ({listing(shared, 3)}) are also in {file.shown}."
            fix = f"Split by '{name}', unless models will meet the same ones in real use."
            return finding("train-test-overlap", message, fix, test.file.shown)
    return None


def _is_a_group(name: str, groups: list[str], trained: set[str], labels: list[str]) -> bool:
    """By its name; as an id whose rows share their label; or as codes of which, unlike categories, many are new."""
    if len({*groups, *trained}) < MIN_GROUPS:
        return False
    is_category = name.lower() in _ALSO_CATEGORIES and not re.search(r"\d", groups[0])
    if GROUP_NAME.fullmatch(name) and not is_category:
        return True
    if name.lower().endswith("id") and is_recoding(groups, labels):
        return True
    distinct = set(groups)
    are_codes = all(re.fullmatch(r"[a-z][\w-]{3,40}", each) for each in distinct) and re.search(r"\d", groups[0])
    are_many = 2 * MIN_GROUPS <= len(distinct) <= len(groups) / 2
    return bool(are_codes) and are_many and len(distinct - trained) >= len(distinct) / 3


def shared_files(parts: list[Part]) -> Iterator[Finding]:
    inputs = [file for part in parts for file in part.files if _is_an_input(file, part)]
    tests = [file for file in inputs if not file.is_training and TESTING.search(file.shown)]
    sizes = {file.size for file in tests}
    trained: dict[str, File] = {file.digest: file for file in inputs if file.is_training and file.size in sizes}
    sizes = {file.size for file in trained.values()}
    by_original: dict[str, list[File]] = defaultdict(list)
    for file in tests:
        if file.size in sizes and file.digest in trained:
            by_original[file.digest].append(file)
    if by_original:
        digest, (first, *_) = next(iter(by_original.items()))
        more = f" The same goes for {len(by_original) - 1:,} more." if len(by_original) > 1 else ""
        message = f"This test file is a copy of the training file {trained[digest].shown}.{more}"
        yield finding("train-test-overlap", message, _SPLIT_AGAIN, first.shown)


def _is_an_input(file: File, part: Part) -> bool:
    is_target = re.search(r"(?i)label|target|mask|annot|pred|submi", file.inside)
    return part.is_one_of_many(file) and file.size >= MIN_FILE_BYTES and not is_target


def missing_classes(labels: Labels, file: File, training: Sheet) -> Finding | None:
    trained = set(_training_labels(labels, file, training))
    tested = set(labels.values)
    missing = sorted(trained - tested)
    if not missing or not labels.are_classes or len(tested & trained) <= len(tested) / 2:
        return None
    if not _are_class_names(trained) or len(trained) > len(training.rows) / 3:
        return None
    if not labels.sheet.is_whole:
        return None
    message = f"No test row has the class {listing(missing, 5)}, which {file.shown} has. So it never counts."
    return finding("class-missing", message, "Split by class, or drop that class from the task.", labels.file.shown)


def _training_labels(labels: Labels, file: File, training: Sheet) -> list[str]:
    if (position := training.position_of(labels.name)) is not None:
        return list(map(plain, training.column(position)))
    is_alike = len(training.values) == len(labels.sheet.values) and LABEL_NAME.fullmatch(file.inside[-200:])
    return targets_of(training)[0][1] if is_alike and not labels.name else []


def _are_class_names(values: set[str]) -> bool:
    if all(number_of(value) is not None for value in values):
        return all(map(is_whole, values)) and len(values) <= MAX_NUMBERED_CLASSES
    are_lists = any(value.startswith(("[", "{")) for value in values)
    are_tags = any(len(tags := re.split(r"[ ,;|]+", value)) > 1 and set(tags) <= values for value in values)
    return len(values) <= MAX_CLASSES and not are_lists and not are_tags
