"""The submission that has passed, from which every probe is made."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from autocodabench.codabench.bundle.competition import Task
from autocodabench.codabench.bundle.tree import Entry, Tree
from autocodabench.codabench.directions import is_timing
from autocodabench.codabench.scored import Scored
from autocodabench.codabench.worker import Worker
from autocodabench.core.results import Column, Finding, ProbeRun
from autocodabench.repair.sources import is_metadata

Edits = dict[str, Entry | None]  # None removes a file


@dataclass
class Subject:
    """A solution on one task, with the worker that scored it."""

    worker: Worker
    name: str
    files: Tree
    task: Task
    scored: Scored

    @property
    def scorer(self) -> str:
        return self.task.parts["scoring_program"]

    @property
    def takes_code(self) -> bool:
        return "ingestion_program" in self.task.parts

    @cached_property
    def written(self) -> Tree:
        """By the prediction step."""
        kept = Tree.of(self.scored.kept) if self.scored.kept else Tree("nothing", {})
        return kept.only(name for name in kept.files if not is_metadata(name))

    @property
    def output(self) -> Tree:
        """The files among which its predictions are."""
        if self.written.files or (self.takes_code and self.scored.predicted):
            return self.written
        return self.files

    @cached_property
    def column(self) -> Column | None:
        """The one that ranks, or else the first that says how good predictions are."""
        competition = self.worker.competition
        columns = [*filter(None, [competition.primary]), *competition.columns]
        return next((each for each in columns if each.key in self.scored.scores and not is_timing(each.key)), None)

    def edited(self, edits: Edits) -> tuple[Tree, Tree]:
        """The submission, and the prediction step's output."""
        submitted = self.files.files | {name: edits[name] for name in edits if not self.written.files}
        predicted = {**self.files.files, **self.written.files, **edits}
        if self.written.files:  # or the worker would copy the old file over the new one
            submitted = {name: entry for name, entry in submitted.items() if name not in edits}
        predicted.pop("metadata", None)
        return _tree_of(submitted), _tree_of(predicted)

    def score(self, edits: Edits, logs: Path) -> Scored:
        impatient = self.worker.impatient(self.scored.seconds)
        return impatient.score_predictions(self.task, *self.edited(edits), logs)

    def record(self, name: str, change: str, scored: Scored | str) -> ProbeRun:
        """In place of an outcome, a text says why the probe was not run."""
        run = ProbeRun(task=self.task.index, name=name, change=change, outcome="not run")
        if isinstance(scored, str):
            run.detail = scored
        elif scored.error:
            run.outcome, run.detail = "refused", scored.error
        else:
            run.outcome = "scored"
            run.score = scored.scores.get(self.column.key) if self.column else None
        return run


def _tree_of(files: Edits) -> Tree:
    return Tree("probe", {name: entry for name, entry in files.items() if entry})


def keep(files: Tree, logs: Path, run: ProbeRun, found: Finding) -> Finding:
    """Keep the submission that shows a fault beside its logs, and say where."""
    run.sound = False
    run.kept = run.kept or str(files.extract(logs / "submission"))
    return found.model_copy(update={"fix": f"{found.fix} The submission is kept in {run.kept}."})
