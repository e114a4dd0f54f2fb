"""What pandas has removed. An object of another library keeps its own method of the same name."""

# mypy: ignore-errors
# These definitions are copied into users' code, so they have no annotations, and every name starts with "_old_".

import numpy as _old_np
import pandas as _old_pd


def _old_append(owner, *arguments, **options):
    """DataFrame.append and Series.append."""
    if hasattr(type(owner), "append") or not isinstance(owner, (_old_pd.DataFrame, _old_pd.Series)):
        return owner.append(*arguments, **options)
    if isinstance(owner, _old_pd.Series):
        return _old_series_append(owner, *arguments, **options)
    return _old_frame_append(owner, *arguments, **options)


def _old_series_append(series, to_append, ignore_index=False, verify_integrity=False):
    others = to_append if isinstance(to_append, (list, tuple)) else [to_append]
    return _old_pd.concat([series, *others], ignore_index=ignore_index, verify_integrity=verify_integrity)


def _old_frame_append(frame, other, ignore_index=False, verify_integrity=False, sort=False):
    if isinstance(other, (dict, _old_pd.Series)):
        row = _old_pd.Series(other).to_frame().T.infer_objects()
        other = row.rename_axis(frame.index.names)
    elif isinstance(other, list) and other and not isinstance(other[0], _old_pd.DataFrame):
        other = _old_pd.DataFrame(other)
    others = other if isinstance(other, list) else [other]
    joined = _old_pd.concat([frame, *others], ignore_index=ignore_index, verify_integrity=verify_integrity, sort=sort)
    if frame.empty:  # its empty columns did not turn floats into objects
        floats = joined.infer_objects().select_dtypes("floating")
        joined = joined.astype(floats.dtypes.to_dict())
    return joined


def _old_as_matrix(owner, *arguments, **options):
    """DataFrame.as_matrix and Series.as_matrix."""
    if not isinstance(owner, (_old_pd.DataFrame, _old_pd.Series)):
        return owner.as_matrix(*arguments, **options)
    columns = arguments[0] if arguments else options.get("columns")
    if columns is not None and owner.ndim == 2:
        owner = owner.reindex(columns=columns)
    values = owner.to_numpy()
    if not values.flags.writeable:  # writing to it changed the frame
        values = values.view()
        values.flags.writeable = True
    return values


def _old_weekofyear(owner):
    """Series.dt.weekofyear and DatetimeIndex.weekofyear."""
    if hasattr(owner, "weekofyear"):
        return owner.weekofyear
    weeks = owner.isocalendar().week
    weeks = weeks.astype("float64" if weeks.hasnans else "int64")
    return _old_pd.Index(weeks) if isinstance(owner, _old_pd.Index) else weeks


def _old_ix(owner):
    """DataFrame.ix and Series.ix."""
    return _old_Indexer(owner) if isinstance(owner, (_old_pd.DataFrame, _old_pd.Series)) else owner.ix


class _old_Indexer:
    """Whole numbers are positions, unless the labels of the axis are numbers too."""

    def __init__(self, table):
        self.table = table

    def __getitem__(self, key):
        rows, *columns = key if isinstance(key, tuple) else (key,)
        part = self.table
        if columns:
            by = part.iloc if self._is_position(columns[0], part.columns) else part.loc
            part = by[:, columns[0]]
        by = part.iloc if self._is_position(rows, part.index) else part.loc
        return by[rows]

    def __setitem__(self, key, value):
        keys = key if isinstance(key, tuple) else (key,)
        labels = tuple(self._labels(each, self.table.axes[number]) for number, each in enumerate(keys))
        self.table.loc[labels if isinstance(key, tuple) else labels[0]] = value

    def _labels(self, key, axis):
        if not self._is_position(key, axis):
            return key
        if not axis.is_unique:
            raise NotImplementedError(".ix cannot be ported where labels repeat: use .iloc")
        return axis[key]

    def _is_position(self, key, axis):
        if isinstance(axis, _old_pd.MultiIndex) or axis.inferred_type in ("mixed-integer", "categorical"):
            raise NotImplementedError(".ix cannot be ported for labels of this kind: use .loc or .iloc")
        if isinstance(key, slice):
            key = [end for end in (key.start, key.stop) if end is not None]
        return axis.dtype.kind not in "iuf" and _old_np.asarray(key).dtype.kind in "iu"
