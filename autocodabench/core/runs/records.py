"""Reading the JSON records that we store. A damaged one is named, and never half believed."""

import json
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from autocodabench.core.errors import InputError

FORMAT = 1
RUN_RECORD = "run.json"  # what was asked for
RESULT = "result.json"  # how it ended
REPORT = "report.html"
EVENTS = "events.jsonl"
RUN_LOCK = ".autocodabench.lock"  # held while a run writes. It also marks the folder as a run folder.
SCRATCH = ".autocodabench.work"
OWNERSHIP = ".autocodabench.owned"
LOCKED_PLAN = "specs/implementation_plan.md"
STORED_SPEC = "specs/competition_spec.yaml"
Model = TypeVar("Model", bound=BaseModel)


class DamagedRecord(InputError):
    """A record of ours has a field that is missing or of the wrong type."""


def read_record(path: Path) -> dict[str, Any] | None:
    """A JSON record of ours, or None if there is none. One from a newer release is refused, not misread."""
    try:
        record = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, ValueError, RecursionError):
        return None
    if not isinstance(record, dict) or not isinstance(record.get("format"), int):
        return None
    if record["format"] > FORMAT:
        raise InputError(
            f"{path} has format {record['format']}, from a newer AutoCodabench. Upgrade, or use another --out."
        )
    return record


def read_model(path: Path, model: type[Model]) -> Model | None:
    """A record of ours with its fields checked, or None if there is none."""
    record = read_record(path)
    if record is None:
        return None
    try:
        return model.model_validate(record)
    except ValidationError as error:
        raise DamagedRecord(
            f"{path} is damaged ({first_fault(error)}). Restore it, or start afresh with another --out."
        ) from None


def first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    field = ".".join(map(str, fault["loc"]))
    cause = fault["msg"].lower()
    return f"{field}: {cause}" if field else cause
