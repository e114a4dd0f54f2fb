"""The baseline proof: every solution gets its scores on each of its tasks."""

import logging
import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from autocodabench.audit.probes.subject import Subject
from autocodabench.codabench.bundle.competition import Competition, Task
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.codabench.differences import FOR_OLD_SITES, could_differ
from autocodabench.codabench.releases import OLD
from autocodabench.codabench.scored import Scored
from autocodabench.codabench.scores import show_scores
from autocodabench.codabench.worker import Worker
from autocodabench.core.errors import InputError
from autocodabench.core.findings import finding
from autocodabench.core.results import Finding, SolutionRun
from autocodabench.core.stopping import side_by_side
from autocodabench.core.text import listing, slugify
from autocodabench.proof.earned import earn_scores
from autocodabench.proof.trial import Trial, diagnose
from autocodabench.repair.protocol import Diagnosis

log = logging.getLogger("autocodabench")
OLD_WORKER_LOGS = f"on_worker_{OLD}"


class Entry(NamedTuple):
    """One solution on one task."""

    name: str
    files: Tree
    task: Task

    def logs(self, parent: Path, number: int) -> Path:
        name = slugify(self.name.rpartition("/")[2], "solution")
        return parent / f"{number + 1}-{name}-task-{slugify(str(self.task.index), '0')}"


def pick_task(competition: Competition, index: str) -> Task:
    task = competition.task(index) if index else competition.tasks[0]
    if task is None:
        raise InputError(
            f"The bundle has no task {index}. Its tasks are: {listing(each.index for each in competition.tasks)}."
        )
    if task.on_platform:
        raise InputError(
            f"Task {task.index} uses parts that only the platform has, so it cannot run here. Put them in the bundle."
        )
    return task


def entries_of(worker: Worker, solution: Tree | None, only_task: str) -> list[Entry]:
    competition = worker.competition
    tasks = [task for task in competition.tasks if not task.on_platform]
    if only_task:
        tasks = [pick_task(competition, only_task)]
    if solution:
        return [Entry(solution.label, solution, task) for task in tasks]
    return [
        Entry(each.path, worker.bundle.part(each.path), task)
        for each in competition.solutions
        for task in tasks
        if task.index in each.tasks
    ]


def prove_baseline(worker: Worker, entries: list[Entry], logs: Path, *, or_on_old_worker: bool) -> Trial:
    """With `or_on_old_worker`, a solution that runs only there passes with a warning."""
    if not entries:
        return _nothing_to_run(worker.bundle)

    trial = Trial()
    firsts = _first_of_each_scorer(worker, entries)
    workers = [worker] * len(entries)

    def score(number: int) -> Scored:
        entry = entries[number]
        keeping = replace(worker, keeps_predictions=number in firsts)
        scored = earn_scores(keeping, entry.task, entry.files, entry.logs(logs, number))
        may_fall_back = or_on_old_worker and worker.release != OLD and not scored.ok
        if may_fall_back and (on_old := _on_old_worker(keeping, entry, scored, entry.logs(logs, number))):
            scored = on_old
            workers[number] = replace(worker, release=OLD)
        shown = "failed" if scored.error else show_scores(scored.scores)
        log.info("  %s on task %s: %s", entry.name, entry.task.index, shown)
        return scored

    outcomes = side_by_side(score, range(len(entries)), worker.sandbox.stop)
    trial.subjects = [Subject(workers[number], *entries[number], outcomes[number]) for number in firsts]
    for entry, scored in zip(entries, outcomes, strict=True):
        trial.findings += scored.findings
        if scored.ok:
            trial.findings += _near_time_limit(worker.competition, entry, scored)
            trial.runs.append(SolutionRun(solution=entry.name, task=entry.task.index, scores=scored.scores))
        elif trial.diagnosis is None:
            trial.diagnosis = diagnose(scored, entry.task.parts, f"{entry.name} on task {entry.task.index}: ")
    for task in worker.competition.tasks:
        if all(entry.task is not task for entry in entries):
            message = f"No solution ran on task {task.index}."
            trial.findings.append(finding("task-unproven", message, "Declare a solution for it.", line=task.line))
    trial.findings += _weak_baseline(worker.competition, trial.runs)
    return trial


def _first_of_each_scorer(worker: Worker, entries: list[Entry]) -> list[int]:
    firsts: dict[str, int] = {}
    for number, entry in enumerate(entries):
        firsts.setdefault(worker.bundle.part(entry.task.parts["scoring_program"]).digest, number)
    return list(firsts.values())


def _near_time_limit(competition: Competition, entry: Entry, scored: Scored) -> list[Finding]:
    limit = competition.time_limit(entry.task)
    slowest = max(scored.steps, key=lambda step: step.outcome.seconds)
    if slowest.outcome.seconds <= limit / 2:
        return []
    message = (
        f"{slowest.subject} took {slowest.outcome.seconds:.1f} s of the time limit of {limit} s on task"
        f" {entry.task.index}. A slower worker, or a better model, will time out."
    )
    return [finding("near-time-limit", message, "Raise the phase's execution_time_limit.", entry.name)]


def _on_old_worker(worker: Worker, entry: Entry, failed: Scored, logs: Path) -> Scored | None:
    """The run there, if it passes."""
    if not could_differ(failed, entry.task):
        return None
    scored = earn_scores(replace(worker, release=OLD), entry.task, entry.files, logs / OLD_WORKER_LOGS)
    if not scored.ok:
        return None
    cause = str(failed.error).removesuffix(FOR_OLD_SITES).strip()
    message = f"It fails on today's worker, and passes here only under the rules of Codabench {OLD}. {cause}"
    fix = f"Mend that before you upload to a current site. {FOR_OLD_SITES}"
    scored.findings.append(finding("old-worker-only", message, fix, entry.name))
    return scored


def _nothing_to_run(bundle: Tree) -> Trial:
    message = "The bundle declares no solution that can run here, so nothing is proven."
    fix = "Declare one, or give --solution PATH."
    likely = re.compile(r"(?i)[^/.]*(solution|submission)[^/.]*(\.zip)?")
    candidates = sorted(filter(likely.fullmatch, [*bundle.folders, *bundle.files]))
    if candidates:
        fix += f" The bundle holds: {listing(candidates, 4)}."
    return Trial(Diagnosis("nothing", f"{message} {fix}"), [finding("nothing-to-run", message, fix)])


def _weak_baseline(competition: Competition, runs: list[SolutionRun]) -> list[Finding]:
    primary = competition.primary
    trivial = next((run for run in runs[1:] if "trivial" in run.solution and run.task == runs[0].task), None)
    if not primary or not trivial or primary.key not in trivial.scores:
        return []
    modest, floor = runs[0].scores[primary.key], trivial.scores[primary.key]
    is_better = modest > floor if primary.sorting == "desc" else modest < floor
    if is_better:
        return []
    message = f"The baseline's {primary.key} is {modest:.4g}, no better than the trivial one's {floor:.4g}."
    return [finding("weak-baseline", message, "Check the features, the target and the split.", runs[0].solution)]
