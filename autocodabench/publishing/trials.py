"""The test submissions: each proven solution runs on the site, and its scores there are compared with ours."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from autocodabench.codabench.bundle.archive import write_zip
from autocodabench.codabench.bundle.competition import TASK_PARTS
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.codabench.site.client import Site
from autocodabench.codabench.site.replies import SiteCompetition, SitePhase, Submission
from autocodabench.core.files import hash_values
from autocodabench.core.findings import finding
from autocodabench.core.results import Finding, SolutionRun
from autocodabench.core.site_results import SiteRun
from autocodabench.publishing.journal import Journal, Testing
from autocodabench.publishing.outcomes import await_runs, has_failed, judge
from autocodabench.publishing.pairing import Pairs
from autocodabench.publishing.wanted import CAPS, site_value

log = logging.getLogger("autocodabench")
# The site keeps 35 characters of a name. The first half of the digits stands for the solution, the second for all else
# that its scores depend on, so a test that was already made is known by its name.
TEST_NAME = re.compile(r"autocodabench-test-(?P<solution>[0-9a-f]{6})[0-9a-f]{6}\.zip")


class Trial(NamedTuple):
    """One solution, for one phase."""

    solution: str
    files: Tree
    phase: SitePhase
    runs: dict[int, SolutionRun]  # ours, by the id of the site's task


class Tested(NamedTuple):
    """How the tests came out."""

    runs: list[SiteRun]
    findings: list[Finding]


def plan_trials(
    runs: list[SolutionRun], solutions: dict[str, Tree], pairs: Pairs, live: SiteCompetition
) -> list[Trial]:
    """A task is tested in the first phase that has it. One that no phase has cannot be."""
    trials: dict[tuple[str, int], Trial] = {}
    for run in runs:
        if task := pairs.get(run.task):
            phase = next(each for each in live.phases if any(task.id == other.id for other in each.tasks))
            empty = Trial(run.solution, solutions[run.solution], phase, {})
            trials.setdefault((run.solution, phase.id), empty).runs[task.id] = run
    return list(trials.values())


def own_tests(site: Site, number: int) -> list[Submission]:
    """The test submissions that this user has made, the oldest first."""
    own = [each for each in site.submissions(number) if each.owner == site.username and each.parent is None]
    return [each for each in own if TEST_NAME.fullmatch(each.filename or "")]


def delete_tests(site: Site, number: int) -> None:
    """One that is still running stays, as its worker would report to nothing."""
    for test in own_tests(site, number):
        if test.has_ended:
            site.delete_submission(test.id)
            log.info("  Deleted the test submission %d", test.id)


class Tester:
    """Makes the tests of one competition, but none that was made before."""

    def __init__(self, site: Site, live: SiteCompetition, journal: Journal[Testing], scratch: Path) -> None:
        self._site = site
        self._live = live
        self._journal = journal
        self._scratch = scratch
        self._earlier = own_tests(site, live.id)
        self._refusals: dict[int, str] = {}  # by phase: why it takes no more

    def run(self, trials: list[Trial]) -> Tested:
        started = [(trial, self._start(trial)) for trial in trials]
        tested = Tested([], [])
        for trial, number in started:
            if number is None:
                continue
            log.info("Waiting for the site to score %s in the phase '%s'", trial.solution, trial.phase.name)
            on_site = await_runs(self._site, self._live, number, trial.phase, trial.runs)
            for task, ours in trial.runs.items():
                run, found = judge(self._site, self._live, ours, on_site.get(task), self._scratch)
                tested.runs.append(run)
                tested.findings.extend(found)
        covered = {task for trial, number in started if number is not None for task in trial.runs}
        tested.findings.extend(self._untested(trial, covered) for trial, number in started if number is None)
        return tested

    def _start(self, trial: Trial) -> int | None:
        """The id of its submission. None if the caps allow none."""
        name = self._name_of(trial)
        in_phase = [each for each in self._earlier if each.phase == trial.phase.id]
        rerun_for = {number: test for test, number in self._journal.now.reruns.items()}
        made = [each for each in in_phase if rerun_for.get(each.id, each.filename) == name]
        if made and not has_failed(self._site, made[-1]):
            is_unstarted = made[-1].status == "Submitting" and made[-1].filename == name
            return self._released(made[-1].id) if is_unstarted else made[-1].id
        refusal = self._site.why_not_submit(trial.phase.id)
        if refusal is None:
            return self._released(self._submit(trial, name))
        self._refusals[trial.phase.id] = refusal
        same_solution = [each for each in in_phase if _solution_in(each.filename) == _solution_in(name)]
        ended = [each for each in same_solution if each.has_ended]
        if not ended:
            return None
        number = self._site.submit_again(ended[-1].id)
        self._journal.note(reruns=self._journal.now.reruns | {name: number})
        return number

    def _submit(self, trial: Trial, name: str) -> int:
        archive = self._scratch / name
        write_zip(trial.files, archive)
        key = self._site.store(archive, "submission", name)
        self._site.complete(key)
        has_all_tasks = len(trial.runs) == len(trial.phase.tasks)
        return self._site.submit(key, trial.phase.id, [] if has_all_tasks else list(trial.runs))

    def _released(self, number: int) -> int:
        """In some competitions, a new submission waits for an organiser to start it."""
        if self._live.value("auto_run_submissions") is False:
            self._site.release(number)
        return number

    def _name_of(self, trial: Trial) -> str:
        parts = []
        for task in trial.phase.tasks:
            detail, listed = self._site.task(task), self._site.listed_task(task)
            parts.append([dataset.key for part in TASK_PARTS if (dataset := detail.value(part))])
            parts.append([listed.value("ingestion_only_during_scoring")] if listed else [])
        limit = trial.phase.value("execution_time_limit")
        rest = hash_values(parts, sorted(trial.runs), self._live.value("docker_image"), limit)
        return f"autocodabench-test-{trial.files.digest[:6]}{rest[:6]}.zip"

    def _untested(self, trial: Trial, covered: set[int]) -> Finding:
        """An error, unless another solution stands in on each of its tasks."""
        refusal = self._refusals[trial.phase.id].rstrip(".")
        message = f"It was not run in the phase '{trial.phase.name}', as the site takes no more from you: {refusal}."
        fix = "Give --delete-tests, which frees the places of earlier tests, or raise the phase's caps."
        return finding("site-untested", message, fix, trial.solution, soften=trial.runs.keys() <= covered)


def still_owed(is_to_change: bool) -> Tested:
    """What a preview, which makes no test, knows of the last ones. A change may be what mends them."""
    message = "The last tests of this competition failed, or did not finish."
    return Tested([], [finding("site-untested", message, "--yes makes them again.", ".", soften=is_to_change)])


def cost_of_tests(site: Site, live: SiteCompetition) -> Iterator[Finding]:
    """What the tests that are on the site take from the organiser's own caps."""
    tests = [each for each in own_tests(site, live.id) if each.status != "Failed"]
    for phase in live.phases:
        count = sum(each.phase == phase.id for each in tests)
        per_day, in_all = (site_value(phase, cap, 0) for cap in CAPS)
        caps = [f"{cap} {span}" for cap, span in ((per_day, "a day"), (in_all, "in all")) if cap]
        if count:
            cost = f"They count against your own caps ({', '.join(caps)}), and" if caps else "They"
            message = f"Test submissions in the phase '{phase.name}': {count}. {cost} may show on the leaderboard."
            yield finding("site-tests", message, "The same command with --delete-tests removes them.", ".")


def _solution_in(name: str | None) -> str | None:
    parts = TEST_NAME.fullmatch(name or "")
    return parts["solution"] if parts else None
