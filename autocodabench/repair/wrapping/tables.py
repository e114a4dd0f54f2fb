"""Telling the steps that only fetch the author's data, which the bundle's replaces, from those that compute."""

import ast
import re

from autocodabench.repair.wrapping.values import Value, ancestry, reachable

LOADS = re.compile(
    r"open|(load|read)(txt|mat|s|lines?|_?data\w*|[_A-Z]\w*)?|fetch_\w+|genfromtxt|fromfile|imread|DataManager|get_data\w*|"
    r"make_(classification|regression|blobs|moons|circles|friedman\d|hastie\w+|gaussian\w+)"
)
SPLITS = re.compile(r"\w*(train\w*_split|split_(data|train)|data_split)\w*|shuffle")
PREPARES = re.compile(r"(?i)transform|scal|normali[sz]|standard|^(mean|std|min|max|log\w*|T)$")
NAMED_LIKE_LABELS = re.compile(r"(?i)(.*_)?(y|y(train|test)|(train|test)y|labels?|targets?)(_.*)?")
_SAME_DATA = {"to_numpy", "as_matrix", "copy", "ravel", "flatten", "squeeze", "reset_index", "tolist", "drop", "pop"}
_SAME_DATA_OF_ARGUMENT = {"array", "asarray", "DataFrame", "Series", "ravel"}
_COMPUTED_ATTRIBUTES = {"T", "shape", "size", "ndim", "columns", "index", "dtype", "str", "cat", "dt"}
_CHOOSES_ON_LOAD = {"usecols", "unpack", "converters", "nrows", "max_rows"}
_NO_FEATURE = re.compile(r"(?i)(.*[ _])?(id|index)|unnamed.*")


def is_load(value: Value) -> bool:
    return value.kind == "step" and bool(LOADS.fullmatch(value.called))


def has_data(value: Value) -> bool:
    return any(map(is_load, ancestry(value)))


def rows_of(value: Value) -> Value | None:
    """The value of which this is some of the rows."""
    base = value.base
    if not isinstance(value.code, ast.Subscript) or not base:
        return None
    index = value.constant(value.code.slice)
    if SPLITS.fullmatch(base.called) and isinstance(index, int):
        return _part_of_split(value, base, index)
    is_by_name = isinstance(index, int | str) or (isinstance(index, list) and all(isinstance(x, str) for x in index))
    is_sizes = isinstance(base.code, ast.Attribute) and base.code.attr in _COMPUTED_ATTRIBUTES
    return None if is_by_name or is_sizes or columns_in(value) else base


def _part_of_split(part: Value, split: Value, index: int) -> Value | None:
    tables = [each for each in split.arguments if has_data(each)]
    if split.function and split.function.kind == "definition":  # whose order of results is the author's own
        index = 2 if NAMED_LIKE_LABELS.fullmatch(part.name) else 0
    position = index if split.called == "shuffle" else index // 2
    return tables[min(position, len(tables) - 1)] if tables else None


def columns_in(value: Value) -> ast.expr | None:
    """`j`, for `table[i, j]`, unless that is all of them."""
    match value.code:
        case ast.Subscript(slice=ast.Tuple(elts=[_, columns])) if ast.unparse(columns) != ":":
            return columns
    return None


class Tables:
    """The author's data, as one use of a model reads it."""

    def __init__(self, features: Value, labels: Value) -> None:
        # Where the labels are no column of it, a choice of a table's columns is a step like any other.
        self._holds_labels = {each for each in ancestry(labels) if is_load(each)}
        self._is_one_table = any(each in self._holds_labels for each in ancestry(features))

    def taken_from(self, value: Value) -> Value | None:
        """The value that this is only a part or another form of."""
        if value.kind != "step":
            return None
        if rows := rows_of(value):
            return rows
        if isinstance(value.code, ast.Attribute):
            return None if value.code.attr in _COMPUTED_ATTRIBUTES else value.base
        if isinstance(value.code, ast.Subscript):
            columns = columns_in(value)
            is_chosen = columns and not self._is_one_table and ast.unparse(columns) != "1:"
            return None if is_chosen and not self._holds_labels & set(ancestry(value)) else value.base
        if value.base:
            is_widened = value.called == "astype" and bool(re.search(r"astype\(\W*(\w+\.)?float(64)?\W", value.text))
            return value.base if value.called in _SAME_DATA or is_widened else None
        is_narrowed = re.search(r"dtype=(?!\W*(\w+\.)?float(64)?\b)", value.text)
        is_converted = value.called in _SAME_DATA_OF_ARGUMENT and value.arguments and not is_narrowed
        return value.arguments[0] if is_converted else None

    def lineage(self, value: Value) -> list[Value]:
        """From a value back to the load that it is only a part of. Empty if something was computed on the way."""
        line = [value]
        while not is_load(line[-1]):
            source = self.taken_from(line[-1])
            if source is None:
                return []
            line.append(source)
        return line

    def leaves(self, value: Value) -> list[Value]:
        """The parts of the loaded data that a value is computed from."""

        def sources(each: Value) -> list[Value]:
            if self.lineage(each):
                return []
            rows = rows_of(each)
            return [rows] if rows and has_data(rows) else list(each.inputs.values())

        return [each for each in reachable([value], sources) if self.lineage(each)]

    def is_frame(self, leaf: Value) -> bool:
        for step in self.lineage(leaf):
            is_array = step.called in ("to_numpy", "as_matrix", "array", "asarray") or step.text.endswith(".values")
            if is_array:
                return False
            if step.called in ("DataFrame", "Series") or re.fullmatch(r"read_(csv|table|excel|parquet)", step.called):
                return True
        return False

    def choice_of_columns(self, features: Value, labels: Value) -> Value | None:
        """A step that takes more from the features than the labels and the ids."""
        steps = [each for each in self.lineage(labels) if not rows_of(each)]
        label_columns = [_index(each) for each in steps if isinstance(each.code, ast.Subscript)]
        label_columns += [each.code.attr for each in steps if isinstance(each.code, ast.Attribute)]
        return next((each for each in self.lineage(features) if self._chooses(each, label_columns)), None)

    def _chooses(self, step: Value, label_columns: list[object]) -> bool:
        if is_load(step) and step.call:
            return any(each.arg in _CHOOSES_ON_LOAD for each in step.call.keywords)
        if step.called == "drop" and step.call:
            given = [*step.call.args[:1], *(each.value for each in step.call.keywords if each.arg == "columns")]
            names = step.constant(given[0]) if given else ...
            listed = names if isinstance(names, list) else [names]
            return not all(name in label_columns or _NO_FEATURE.fullmatch(str(name)) for name in listed)
        if not isinstance(step.code, ast.Subscript) or not step.base:
            return False
        columns = columns_in(step)
        if isinstance(columns, ast.Slice):
            lower, upper = (step.constant(end) if end else None for end in (columns.lower, columns.upper))
            is_before = not lower and upper in label_columns
            is_after = upper is None and isinstance(lower, int) and lower - 1 in label_columns
            return bool(columns.step) or not (is_before or is_after)
        is_by_position = step.base.text.endswith("loc") or SPLITS.fullmatch(step.base.called)
        takes_names = self.is_frame(step.base) and not is_by_position and not isinstance(step.code.slice, ast.Slice)
        return bool(columns) or takes_names


def _index(step: Value) -> object:
    assert isinstance(step.code, ast.Subscript)
    columns = columns_in(step) or step.code.slice
    index = step.constant(columns.lower if isinstance(columns, ast.Slice) and columns.upper is None else columns)
    single = index[0] if isinstance(index, list) and len(index) == 1 else index
    return None if single is ... else single
