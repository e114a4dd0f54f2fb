"""The arguments of batch, and how its result is assembled."""

import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated

from autocodabench.batch.manifest import Experiment, read_manifest
from autocodabench.batch.reports import REPORTS
from autocodabench.core.batch_results import BatchResult, Change, Row
from autocodabench.core.durations import duration
from autocodabench.core.errors import InputError
from autocodabench.core.results import Failure, Finding
from autocodabench.core.text import counted, listing
from autocodabench.procedures.concurrency import check_concurrency
from autocodabench.procedures.inputs import path_of
from autocodabench.procedures.options import Argument, Option
from autocodabench.procedures.request import ModelRequest, SandboxRequest, WorkerRequest

TABLE = "results.csv"
LAST = "last_batch.json"  # outlives a batch that is killed, so that the next still has something to compare with
AT_ONCE_HERE, AT_ONCE_IN_POOL = 2, 32


class BatchRequest(SandboxRequest, WorkerRequest, ModelRequest):
    """The arguments of batch. Any option that an experiment has too is that experiment's default."""

    command = "batch"
    result_type = BatchResult
    paths = ("manifest",)
    places = (TABLE, LAST, REPORTS)
    progress_log = "autocodabench.batch"  # one line for each experiment

    manifest: Annotated[str, Argument("The manifest's file.")]
    force: Annotated[bool, Option("Rerun every experiment, changed or not.", changes_result=False)] = False
    max_age: Annotated[str, Option("Also rerun results older than this, such as 7d.", "TIME")] = ""
    concurrency: Annotated[int, Option(f"How many run at once.  [default: {AT_ONCE_HERE}]", "N")] = 0
    pull: Annotated[bool, Option("Pull the images again first.")] = False
    distribute: Annotated[bool, Option("Send the experiments to the work pool.")] = False

    @property
    def name(self) -> str:
        """The same when the manifest is gone, as alerts go by it."""
        return path_of(self.manifest).resolve().stem

    @cached_property
    def experiments(self) -> list[Experiment]:
        return read_manifest(path_of(self.manifest), self)

    @property
    def needs_engine(self) -> bool:
        return not self.distribute and any(each.request.needs_engine for each in self.experiments)

    @property
    def at_once(self) -> int:
        return self.concurrency or (AT_ONCE_IN_POOL if self.distribute else AT_ONCE_HERE)

    @property
    def max_seconds(self) -> float:
        return duration(self.max_age, "--max-age") if self.max_age else float("inf")

    def code_under_test(self) -> list[Path]:
        with suppress(InputError):  # the fingerprint reports it
            return [path for each in self.experiments for path in each.request.code_under_test()]
        return []

    def check(self) -> None:
        super().check()
        check_concurrency(self.concurrency)

    def _contents(self) -> object:
        """A batch always runs. Its experiments are what may be unchanged."""
        return len(self.experiments), str(self.max_seconds), uuid.uuid4().hex


def require_passes(rows: list[Row]) -> None:
    failed = [row.name for row in rows if row.status != "pass"]
    if failed:
        raise Failure(
            f"{len(rows) - len(failed)} of {counted(len(rows), 'experiment')} passed. Not: {listing(failed)}."
        )


@dataclass
class BatchProgress:
    """What the steps of batch have returned so far."""

    request: BatchRequest
    findings: list[Finding] = field(default_factory=list)
    finished: dict[str, Row] = field(default_factory=dict)  # by name
    changes: list[Change] = field(default_factory=list)

    @property
    def rows(self) -> list[Row]:
        """In the manifest's order."""
        return [self.finished[each.name] for each in self.request.experiments if each.name in self.finished]

    def result(self, *, interrupted: bool) -> BatchResult:
        unfinished = [each.name for each in self.request.experiments if each.name not in self.finished]
        return BatchResult(experiments=self.rows, unfinished=unfinished, changes=self.changes, findings=self.findings)
