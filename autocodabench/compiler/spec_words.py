"""Advice on tables is worded for plans. Someone who wrote a spec needs its keys."""

import re

from autocodabench.spec.model import Data, Spec
from autocodabench.spec.reading import Origin
from autocodabench.spec.spec_file import is_spec

_AS_KEYS = {
    r"Write in the plan either: `(.+?)` is a real value, or: missing values are coded as `.+?`": (
        r"List \1 under data.not_missing or data.missing"
    ),
    r"write: `(.+?)` is a real value": r"list \1 under data.not_missing",
    r"write(?: in the plan)?: missing values are coded as `(.+?)`": r"list \1 under data.missing",
    r"\*\*Categorical\*\* in the plan": "data.categorical",
    r"\*\*Drop\*\* in the plan": "data.hidden",
    r"in the plan, like: \*\*Sheet\*\*: `(.+?)`": r"as data.sheet, such as \1",
    r"its \*\*File encoding\*\* in the plan": "its encoding as data.encoding",
}


def worded_for(origin: Origin, text: str) -> str:
    for pattern, keys in _AS_KEYS.items() if is_spec(origin.file, "") else ():
        text = re.sub(pattern, keys, text)
    return text


def field_of(fault: str, spec: Spec) -> str:
    """Where a fault in the data is reported: at the key that names a missing column, else at the source."""
    data = spec.data
    named: dict[str, object] = {f"data.{key}": value for key, value in data if key not in data.tables}
    named |= {f"metrics.{position}.per": metric.per for position, metric in enumerate(spec.metrics)}
    named["split.stratify_by"] = spec.split.stratify_by
    if missing := re.search(r"has no column '(.+?)'\.", fault):
        for field, value in named.items():
            if missing[1] in (value if isinstance(value, tuple) else [value]):
                return field
    return source_field(data)


def source_field(data: Data) -> str:
    return "data.prepare" if data.prepare else "data.train" if data.train else "data.source"
