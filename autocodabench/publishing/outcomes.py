"""Waiting for a submission on the site, and setting its scores beside ours."""

import math
from pathlib import Path

from autocodabench.codabench.directions import is_timing
from autocodabench.codabench.site.client import Site
from autocodabench.codabench.site.faults import GOES_ON, SiteFault, SiteRefused
from autocodabench.codabench.site.replies import SiteCompetition, SitePhase, Submission
from autocodabench.core.findings import finding
from autocodabench.core.results import Finding, Scores, SolutionRun
from autocodabench.core.settings import settings
from autocodabench.core.site_results import SiteRun
from autocodabench.core.text import shorten

QUEUE_SECONDS = 1800  # beside the time limit of each step
RELATIVE_TOLERANCE = 1e-6  # another processor rounds otherwise
ABSOLUTE_TOLERANCE = 1e-9  # the site keeps ten decimals
LOG_TAIL_BYTES = 2000
_ENDED_BADLY = ("Failed", "Cancelled")


def await_runs(
    site: Site, live: SiteCompetition, number: int, phase: SitePhase, ours: dict[int, SolutionRun]
) -> dict[int, Submission]:
    """Its run on each task, once all have ended."""

    def ended() -> dict[int, Submission] | None:
        submission = _read(site, number)
        runs = _by_task(site, submission, list(ours))
        if submission.status in _ENDED_BADLY:
            return dict.fromkeys(ours, submission) | runs
        return runs if all(task in runs and runs[task].has_ended for task in ours) else None

    def scored() -> dict[int, Submission] | None:
        """'Finished' comes before the scores do."""
        runs = ended() or {}
        finished = [(ours[task], run) for task, run in runs.items() if task in ours and run.status == "Finished"]
        is_whole = all(_expected(live, here, run).keys() <= run.by_column.keys() for here, run in finished)
        return runs if runs and is_whole else None

    steps = 2 * len(phase.tasks)
    if site.patience.until(ended, QUEUE_SECONDS + steps * int(phase.value("execution_time_limit") or 0)) is None:
        raise SiteFault(f"The workers of {site.address} have not finished submission {number}. {GOES_ON}")
    return site.patience.until(scored, settings().site_seconds) or ended() or {}


def has_failed(site: Site, submission: Submission) -> bool:
    """With several tasks, the parent finishes even if its children fail."""
    return any(run.status in _ENDED_BADLY for run in _runs_of(site, submission))


def judge(
    site: Site, live: SiteCompetition, ours: SolutionRun, theirs: Submission | None, scratch: Path
) -> tuple[SiteRun, list[Finding]]:
    run = SiteRun(**ours.model_dump())
    if theirs:
        run.site_scores = theirs.by_column
        run.submission_id = theirs.id
    if theirs is None or theirs.status != "Finished":
        message = f"It passed here on task {ours.task}, and not on the site. {_cause(site, theirs, scratch)}"
        fix = "Check that the site's workers can pull the image, and that `check --worker` names their release."
        return run, [finding("site-score", message, fix, ours.solution)]
    found = []
    for key, here in _expected(live, ours, theirs).items():
        there = run.site_scores.get(key)
        may_differ = is_timing(key) or key in _computed(live)  # a computed column may come from times
        if there is None or not (may_differ or _agree(here, there)):
            shown = "missing" if there is None else f"{there:.10g}"
            message = f"On task {ours.task}, its {key} is {here:.10g} here and {shown} on the site."
            fix = "Seed all that is random, and check that the site pulls the image that ran here."
            found.append(finding("site-score", message, fix, ours.solution))
    return run, found


def _expected(live: SiteCompetition, ours: SolutionRun, theirs: Submission) -> Scores:
    """With several tasks, the site computes a column over all of them, and for none alone."""
    absent = _computed(live) if theirs.parent else set()
    return {key: score for key, score in ours.scores.items() if key not in absent}


def _computed(live: SiteCompetition) -> set[str]:
    return {str(column.value("key")) for column in live.leaderboards[0].columns if column.value("computation")}


def _agree(here: float, there: float) -> bool:
    return math.isclose(here, there, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE)


def _read(site: Site, number: int) -> Submission:
    submission = site.submission(number)
    if submission is None:
        raise SiteFault(f"The test submission {number} was deleted from {site.address}. {GOES_ON}")
    return submission


def _runs_of(site: Site, submission: Submission) -> list[Submission]:
    """Its child on each task, or itself if it has none."""
    return [_read(site, child) for child in submission.children] or [submission]


def _by_task(site: Site, submission: Submission, asked: list[int]) -> dict[int, Submission]:
    runs = _runs_of(site, submission)
    if len(asked) == 1 and not (submission.has_children or submission.children):
        return {submission.task or asked[0]: submission}
    return {run.task: run for run in runs if run.task is not None}


def _cause(site: Site, submission: Submission | None, scratch: Path) -> str:
    if submission is None:
        return "The site did not run it."
    said = f"Submission {submission.id} is {submission.status}: {submission.status_details or 'no reason is given'}."
    return f"{shorten(said, 400)} {_last_error_line(site, submission.id, scratch)}".strip()


def _last_error_line(site: Site, number: int, scratch: Path) -> str:
    """The site's logs are often empty."""
    target = scratch / "log.txt"
    try:
        logs = {name: url for name, url in site.submission_files(number).items() if name.endswith("stderr")}
        for name in sorted(logs, reverse=True):  # scoring comes after prediction
            site.storage.download(logs[name], target)
            with target.open("rb") as log:
                log.seek(max(0, target.stat().st_size - LOG_TAIL_BYTES))
                lines = log.read().decode(errors="replace").strip().splitlines()
            if lines:
                return f"Its log ends: {shorten(lines[-1], 300)}"
    except (SiteRefused, SiteFault):
        return ""
    return ""
