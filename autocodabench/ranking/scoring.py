"""Scoring entries on a task, each only once. What is done is kept at once, so a killed run loses only what ran."""

import errno
import threading
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from autocodabench.audit.probes.predictions import MAX_BYTES
from autocodabench.audit.probes.subject import Subject
from autocodabench.codabench.bundle.competition import Phase, Task
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.codabench.scored import Scored
from autocodabench.codabench.worker import Worker
from autocodabench.core.errors import InputError, ProductError
from autocodabench.core.files import hash_values, remove, write_json
from autocodabench.core.text import printable
from autocodabench.ranking.entries import Entry, contents_of
from autocodabench.ranking.halves import score_halves
from autocodabench.ranking.identical import predictions_digest
from autocodabench.ranking.records import HALVES, PREDICTIONS, SCORE, EntryHalves, EntryScore, read_kept

# These are about the bundle, and would be the same for every entry.
_NOT_ABOUT_THE_ENTRY = ("run-failed", "score-extra", "score-column", "detailed-results", "relative-link")


@dataclass(frozen=True)
class Mark:
    """An entry's score on one task, and where it comes from."""

    score: EntryScore
    cached: bool = False
    folder: Path | None = None


class Marker:
    """Scores entries on one task of one phase. `conditions` are all else that could change a score."""

    def __init__(self, worker: Worker, phase: Phase, task: Task, store: Path, conditions: object, at_once: int) -> None:
        competition = replace(worker.competition, phases=[phase])  # for this phase's own time limit
        self.worker = replace(worker, competition=competition, keeps_predictions=True)
        self.task = task
        self._store = store
        self._at_once = at_once
        # Pages and dates are not in it, so that a new wording reruns nothing.
        parts = {role: contents_of(worker.bundle.part(path)).digest for role, path in task.parts.items()}
        columns = [column.model_dump(exclude={"line", "title", "precision"}) for column in competition.columns]
        rules = (columns, competition.primary_index, phase.time_limit, task.ingestion_during_scoring)
        self._key = hash_values(conditions, worker.image, worker.release, worker.env, parts, rules)
        self._locks: dict[Path, threading.Lock] = defaultdict(threading.Lock)  # identical entries share a folder
        self._made_now: set[Path] = set()

    def kept_mark(self, entry: Entry) -> Mark | None:
        """Its mark, if that needs no container."""
        if entry.contents.error:
            return Mark(EntryScore(error=entry.contents.error))
        folder = self._folder_of(entry)
        score = read_kept(folder / SCORE, EntryScore)
        if score is None or score.timed_out_among > self._at_once:  # with less beside it, it may be in time
            return None
        return Mark(score, folder not in self._made_now, folder)

    def mark(self, entry: Entry) -> Mark:
        """Whatever is wrong with the entry is its failure alone. Only a fault of the machine is raised."""
        folder = self._folder_of(entry)
        with self._locks[folder]:
            if kept := self.kept_mark(entry):
                return kept
            remove(folder)
            try:
                score = self._score(entry, folder)
            except Exception as error:
                return Mark(EntryScore(error=_as_cause(error)))
            self._made_now.add(folder)
            write_json(folder / SCORE, score.model_dump())
            return Mark(score, False, folder)

    def kept_halves(self, entry: Entry) -> EntryHalves | None:
        return read_kept(self._folder_of(entry) / HALVES, EntryHalves)

    def halves(self, entry: Entry, score: EntryScore) -> EntryHalves:
        folder = self._folder_of(entry)
        with self._locks[folder]:
            if kept := self.kept_halves(entry):
                return kept
            remove(folder / "halves")
            written = folder / PREDICTIONS
            scored = Scored(score.scores, predicted=score.predicted, kept=written if written.is_dir() else None)
            try:
                subject = Subject(self.worker, entry.name, _open(entry), self.task, scored)
                halves = score_halves(subject, score.scorer_seconds, folder / "halves")
            except Exception as error:
                return EntryHalves(lacking=_as_cause(error).rstrip("."))
            write_json(folder / HALVES, halves.model_dump())
            return halves

    def _folder_of(self, entry: Entry) -> Path:
        return self._store / hash_values(self._key, entry.contents.digest)[:32]

    def _score(self, entry: Entry, folder: Path) -> EntryScore:
        files = _open(entry)
        scored = self.worker.score(self.task, files, folder / "logs")
        score = EntryScore(findings=[each for each in scored.findings if each.id not in _NOT_ABOUT_THE_ENTRY])
        if scored.error:
            score.error = printable(scored.error)
            score.timed_out_among = self._at_once if scored.timed_out else 0
        else:
            score.scores = scored.scores
            score.predicted = list(map(printable, scored.predicted))
            score.scorer_seconds = scored.steps[-1].outcome.seconds
            kept = replace(scored, kept=_keep_predictions(scored, files, folder / PREDICTIONS))
            score.predictions = predictions_digest(Subject(self.worker, entry.name, files, self.task, kept))
        if scored.kept:
            remove(scored.kept)
        return score


def _open(entry: Entry) -> Tree:
    assert entry.path, "A skipped entry is not scored."
    files = Tree.of(entry.path)
    if contents_of(files) != entry.contents:  # or its score would be kept as that of the earlier files
        raise InputError("Its files changed during this run. Run the command again.")
    return files


def _keep_predictions(scored: Scored, submission: Tree, target: Path) -> Path | None:
    """Ingestion's output as the scorer got it. Anything very large in it is a model, not predictions."""
    if scored.kept is None:
        return None
    files = Tree.of(scored.kept).files | {name: submission.files[name] for name in scored.stale}
    room, fitting = 2 * MAX_BYTES, {}
    for name in sorted(files, key=lambda name: files[name].size):
        room -= files[name].size
        if room >= 0:
            fitting[name] = files[name]
    return Tree("predictions", fitting).extract(target) if fitting else None


def _as_cause(error: Exception) -> str:
    """The error in words, if it may be the entry's doing."""
    if isinstance(error, InputError):
        return printable(str(error))
    disk_is_full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
    if isinstance(error, ProductError) or disk_is_full:
        raise error
    return printable(f"Unexpected {type(error).__name__}: {error}")
