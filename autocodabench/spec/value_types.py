"""The types of a spec's single values, each with its check."""

import keyword
import re
from datetime import date, datetime
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, StrictFloat, StrictInt

from autocodabench.sandbox.image_names import IMAGE_NAME
from autocodabench.spec.dates import zone_named
from autocodabench.spec.expressions import expression


def _plain_expression(code: str) -> str:
    if expression(code) is None:
        raise ValueError("is not an expression of calls, names, literals and arithmetic. Check its brackets and quotes")
    return code


def _image_name(name: str) -> str:
    if not IMAGE_NAME.fullmatch(name):
        raise ValueError("is not an image's name. Write it like name/image:tag, in lower case")
    return name


def _zone(name: str) -> str:
    zone_named(name)
    return name


def _not_a_keyword(name: str) -> str:
    if keyword.iskeyword(name.removesuffix(".py")):
        raise ValueError("is one of Python's own words. Choose another name")
    return name


def _python_file(path: str) -> str:
    if not re.fullmatch(r"(.*[/\\])?[^./\\]+\.py", path):
        raise ValueError("is not a Python file that can be imported. Give its path, like metric.py")
    return path


def _day_or_instant(value: object) -> object:
    """A day stays a day, as it means its first second for a start and its last for an end."""
    try:
        if isinstance(value, str):
            value = date.fromisoformat(value) if len(value) == 10 else datetime.fromisoformat(value)
        if isinstance(value, date) and 1970 <= value.year <= 2200:
            return value
    except ValueError:
        pass
    raise ValueError("is not a date. Write it like 2027-03-01, or 2027-03-01 17:00")


Call = Annotated[str, AfterValidator(_plain_expression)]
Name = Annotated[str, Field(min_length=1)]
Script = Annotated[str, AfterValidator(_python_file)]
Count = Annotated[StrictInt, Field(ge=0, lt=10**9)]
Seconds = Annotated[StrictInt, Field(ge=1, lt=10**9)]
When = Annotated[datetime | date, BeforeValidator(_day_or_instant)]
Point = Annotated[str, Field(pattern=r"^(-?\d+(\.\d+)?|\d{4}-\d\d(-\d\d)?)$")]
Share = Annotated[StrictFloat, Field(gt=0, lt=1)]
Zone = Annotated[str, AfterValidator(_zone)]
ImageName = Annotated[str, Field(max_length=128), AfterValidator(_image_name)]
FunctionName = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$"), AfterValidator(_not_a_keyword)]
ClassName = Annotated[str, Field(pattern=r"^[A-Z][A-Za-z0-9_]*$"), AfterValidator(_not_a_keyword)]
ModuleFile = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*\.py$"), AfterValidator(_not_a_keyword)]
