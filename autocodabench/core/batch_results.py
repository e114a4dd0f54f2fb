"""What batch reports. These keys are a public format: add to them, never change them."""

from typing import Literal

from autocodabench.core.experiment_results import Comparison
from autocodabench.core.results import ImageResult, Port, Record, Scores, Status


class Row(Record):
    """One experiment of a batch."""

    name: str
    flow: str
    status: Status
    cached: bool
    scores: Scores
    within_tolerance: bool | None = None
    error: str | None = None
    run_dir: str | None = None
    sorting: dict[str, str] = {}  # of the primary metric
    port: Port | None = None  # of a reformat that got scores
    old_defaults: bool = False  # that reformat warned that its author may have had other defaults
    cancelled: bool = False  # by itself, on a pool
    why_run: str | None = None  # None if it was unchanged
    report: str | None = None  # the batch's copy of its report, inside the batch's folder
    zip_path: str | None = None
    zip_sha256: str | None = None
    comparison: Comparison | None = None


class Change(Record):
    """How an experiment differs from the last batch."""

    name: str
    kind: Literal["newly failing", "mended", "score drift", "cannot run"]
    detail: str
    regression: bool


class BatchResult(ImageResult):
    """The result of batch."""

    experiments: list[Row] = []
    unfinished: list[str] = []  # the names of those that have no row, as the batch was cut short
    changes: list[Change] = []
