"""Values that do not fit their key, in words that say how to mend them."""

import re
from typing import Any, NamedTuple

from pydantic import ValidationError

from autocodabench.core.text import did_you_mean, listing, shorten
from autocodabench.spec import model
from autocodabench.spec.model import Draft

_PARTS: dict[str, type[model.Part]] = {
    "": Draft,
    "data": model.Data,
    "split": model.Split,
    "metrics": model.Metric,
    "interval": model.Interval,
    "baseline": model.Baseline,
    "trivial": model.Baseline,
    "preparation": model.Preparation,
    "phases": model.Phase,
    "platform": model.Platform,
}
_SIZE_FIELD = re.compile(r"split\.(train|test|feedback|final)\b")


class Fault(NamedTuple):
    """One thing to mend. The field is dotted, like `phases.1.end`."""

    field: str
    cause: str
    fix: str


def faults_in_values(error: ValidationError) -> list[Fault]:
    faults = [_explained(dict(each)) for each in error.errors()]
    return list({fault.field: fault for fault in faults}.values())


def _explained(error: dict[str, Any]) -> Fault:
    field = ".".join(map(str, error["loc"]))
    shown = shorten(repr(error["input"]), 80)
    if size := _SIZE_FIELD.match(field):
        fix = "Write a share such as 0.2, a count such as 500, or a period such as {from: 2023, to: 2024}."
        return Fault(size[0], f"{size[0]} is not a size", fix)
    if field.startswith("data.target"):
        return Fault("data.target", "data.target is neither a column nor a list of columns", "Name the column.")
    if error["type"] in ("extra_forbidden", "invalid_key"):
        keys = list(_PARTS[str(error["loc"][0]) if len(error["loc"]) > 1 else ""].model_fields)
        fix = did_you_mean(error["loc"][-1], keys, f"The keys here are: {listing(keys, 30)}.")
        return Fault(field, f"{field} is not a key of the spec", fix)
    if error["type"] == "value_error":
        cause, _, fix = str(error["ctx"]["error"]).partition(". ")
        return Fault(field, f"{field}: {shown} {cause}", f"{fix}.")
    if error["type"] == "literal_error":
        expected = error["ctx"]["expected"]
        fix = did_you_mean(error["input"], re.findall(r"'(.*?)'", expected), f"Write {expected}.")
        return Fault(field, f"{field} cannot be {shown}", fix)
    wanted = {"tuple_type": "Write a list, like [a, b]", "model_type": "Write keys with values, like {name: …}"}
    fix = wanted.get(error["type"]) or error["msg"].replace("Input should", "It should").replace("String", "It")
    return Fault(field, f"{field} cannot be {shown}", f"{fix}.")
