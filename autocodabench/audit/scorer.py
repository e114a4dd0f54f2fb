"""The audit of one scorer, from a submission that has passed."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from autocodabench.audit.interval import interval_of
from autocodabench.audit.measures import baseline_faults, precision_faults
from autocodabench.audit.probes import verdicts
from autocodabench.audit.probes.changes import CHANGES
from autocodabench.audit.probes.disclosure import disclosure_faults
from autocodabench.audit.probes.predictions import find_predictions
from autocodabench.audit.probes.subject import Subject
from autocodabench.audit.probes.submissions import BadSubmissions
from autocodabench.audit.probes.trial import LISTED, Probes
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.core.results import Finding, Interval, ProbeRun
from autocodabench.core.stopping import side_by_side

log = logging.getLogger("autocodabench")
Job = Callable[[], object]


@dataclass
class Audit:
    """What was tried on a bundle's scorers, and what came of it."""

    findings: list[Finding] = field(default_factory=list)
    probes: list[ProbeRun] = field(default_factory=list)
    intervals: list[Interval] = field(default_factory=list)


def audit_scorer(subject: Subject, logs: Path, audit: Audit) -> None:
    log.info("Probing %s with changed predictions, on task %s", subject.scorer, subject.task.index)
    bad = BadSubmissions(subject, logs)
    probes = _probes_for(subject, logs)
    jobs: list[Job] = [partial(bad.run, name) for name in bad.names]
    intervals: list[Interval] = []
    names = [*CHANGES, LISTED]
    if isinstance(probes, Probes):
        measure = partial(interval_of, subject, probes.predictions, probes.column.key, logs / "halves")
        jobs.insert(0, lambda: intervals.append(measure()))  # first, as it takes longest
        jobs += [partial(probes.run, name) for name in names]
    _run(subject, jobs)
    audit.findings += bad.faults()
    audit.probes += [bad.runs[name] for name in bad.names]
    if isinstance(probes, str):
        audit.probes.append(subject.record("predictions", "any change to its predictions", probes))
        return
    audit.findings += _judge(probes, intervals)
    audit.probes += [probes.runs[name] for name in names]
    audit.intervals += intervals


def _judge(probes: Probes, intervals: list[Interval]) -> list[Finding]:
    """Takes the interval out where scores cannot be trusted."""
    if why := verdicts.why_not_comparable(probes):
        probes.runs["unchanged"].detail = why
        intervals.clear()
        return list(verdicts.value_faults(probes)) if probes.score("unchanged") is not None else []
    of_order = list(verdicts.order_faults(probes))
    found = [*of_order, *verdicts.value_faults(probes), *verdicts.crash_faults(probes)]
    if not probes.runs[LISTED].sound:  # every score is then a matter of luck
        intervals.clear()
        return found
    of_truth = list(verdicts.truth_faults(probes, probes.subject.worker.competition.columns))
    found += [*of_truth, *verdicts.row_faults(probes, by_position=bool(of_order)), *disclosure_faults(probes)]
    _keep_within_the_best(intervals[0], probes)
    if not any(each.id == "truth-not-first" for each in of_truth):
        found += [*baseline_faults(probes), *precision_faults(probes, intervals[0])]
    return found


def _keep_within_the_best(interval: Interval, probes: Probes) -> None:
    best = probes.score("truth")
    if best is not None and interval.low is not None and interval.high is not None:
        if best >= interval.score and verdicts.true_sorting(probes, probes.column) == "desc":
            interval.high = min(interval.high, best)
        elif best <= interval.score:
            interval.low = max(interval.low, best)


def why_truth_does_not_win(subject: Subject, logs: Path) -> Finding | None:
    """The gate after a repair of the scorer."""
    probes = _probes_for(subject, logs)
    if isinstance(probes, str):
        return None
    _run(subject, [partial(probes.run, name) for name in ("unchanged", "truth", *verdicts.GUESSES)])
    if probes.score("unchanged") is None:  # their form is not understood
        return None
    return next(verdicts.truth_faults(probes, [probes.column]), None)


def bad_submission_faults(subject: Subject, logs: Path) -> list[Finding]:
    """The part of the audit that a written bundle must pass."""
    bad = BadSubmissions(subject, logs)
    probes = _probes_for(subject, logs)
    of_nan: list[Job] = [partial(probes.run, "nan")] if isinstance(probes, Probes) else []
    _run(subject, [*(partial(bad.run, name) for name in bad.names), *of_nan])
    return [*bad.faults(), *(verdicts.value_faults(probes) if isinstance(probes, Probes) else [])]


def _probes_for(subject: Subject, logs: Path) -> Probes | str:
    """Or why its predictions cannot be probed."""
    if subject.task.ingestion_during_scoring:
        return "Ingestion runs during scoring, so the scorer cannot be run alone."
    if subject.column is None:
        return "No column says how good the predictions are."
    path = subject.task.parts.get("reference_data")
    is_labels = path is not None and path != subject.task.parts.get("input_data")
    reference = subject.worker.bundle.part(str(path)) if is_labels else Tree("none", {})
    found = find_predictions(subject.output, reference)
    return found if isinstance(found, str) else Probes(subject, found, subject.column, logs)


def _run(subject: Subject, jobs: list[Job]) -> None:
    side_by_side(lambda job: job(), jobs, subject.worker.sandbox.stop)
