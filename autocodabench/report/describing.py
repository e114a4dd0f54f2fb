"""What each kind of result says. One that registers nothing here gets its verdict and findings."""

import shlex
from functools import singledispatch
from pathlib import Path

from autocodabench.compiler.templates.plot import BarChart
from autocodabench.core.batch_results import BatchResult, Row
from autocodabench.core.experiment_results import NOT_ENDED, ApproachResult, ExperimentResult
from autocodabench.core.rank_results import RankResult
from autocodabench.core.results import (
    BundleResult,
    CleanResult,
    ImageResult,
    Interval,
    PlanResult,
    ProbeRun,
    ReformatResult,
    Result,
    Reused,
    ScoreResult,
    SolutionRun,
    SpecResult,
    ValidateResult,
)
from autocodabench.core.runs.records import REPORT
from autocodabench.core.site_results import PublishResult, PullResult, SiteChange
from autocodabench.core.text import counted, listing, shorten, spending
from autocodabench.ranking.plot import ranking_plot
from autocodabench.report import leaderboard
from autocodabench.report.progress import progress_plot
from autocodabench.report.summary import Summary, Words, scores_text

MAX_TABLE_ROWS = 2000


def summarise(result: Result, words: Words | None = None) -> Summary:
    summary = Summary("It is done.", findings=result.findings)
    _describe(result, summary)
    if result.status != "pass" and not result.explains_failure():
        summary.verdict = result.error or "It failed."
    if result.run_dir:
        summary.add_facts({"Report": Path(result.run_dir, REPORT)})
    if words:
        _reword(summary, words)
    return summary


def _reword(summary: Summary, words: Words) -> None:
    """Only the parts that give advice. The rest quotes the user."""
    summary.verdict = words(summary.verdict)
    summary.findings = [
        each.model_copy(update={"message": words(each.message), "fix": words(each.fix)}) for each in summary.findings
    ]
    summary.questions = [
        each.model_copy(update={"question": words(each.question), "suggestion": words(each.suggestion)})
        for each in summary.questions
    ]
    for label in ("To go on", "Reused"):
        summary.add_facts({label: words(summary.facts.get(label, ""))})
    for title in ("Defaults chosen", "Not passed", "Since the last batch"):
        summary.add_lists({title: list(map(words, summary.lists.get(title, [])))})


@singledispatch
def _describe(result: Result, summary: Summary) -> None:
    """Add what is particular to one kind of result. The verdict is that of a pass."""


@_describe.register
def _tools(result: ImageResult, summary: Summary) -> None:
    summary.add_facts({"Image": result.docker_image})
    if usage := result.usage:
        spent = spending(usage.input_tokens + usage.output_tokens, usage.cost) or "0 tokens"
        summary.add_facts({"Model": f"{usage.model}: {counted(usage.requests, 'request')}, {spent}"})


@_describe.register
def _validation(result: ValidateResult, summary: Summary) -> None:
    _tools(result, summary)
    if result.upload == "rejected":
        summary.verdict = "Codabench will refuse this upload."
    elif result.status == "pass":
        summary.verdict = "Codabench will accept this upload, and no static check finds an error."
    else:
        summary.verdict = "Codabench will accept this upload, but it cannot work."
    summary.schedule = [f"{each.name}: {each.start} to {each.end or 'no end'}" for each in result.phases]


@_describe.register
def _spec(result: SpecResult, summary: Summary) -> None:
    _tools(result, summary)
    summary.verdict = "There is no question. Check that the above is what you meant."
    summary.understood = result.understood
    summary.questions = result.questions
    if result.questions:  # each is also an error among the findings, and is shown once
        summary.findings = [each for each in result.findings if each.id != "plan"]
    summary.add_facts({"Spec": result.spec_path})
    summary.add_lists({"Defaults chosen": result.defaults})


@_describe.register
def _plan(result: PlanResult, summary: Summary) -> None:
    _spec(result, summary)
    summary.add_facts({"Plan": result.plan_path, "Next": result.next_command})


@_describe.register
def _bundle(result: BundleResult, summary: Summary) -> None:
    _spec(result, summary)
    proven = "solutions and notebook" if result.cells_executed else "solutions"
    summary.verdict = f"Its {proven} ran in {result.docker_image}, and it is zipped."
    checks = f"validate_bundle: {result.validate_bundle}, validate_runtime: {result.validate_runtime}"
    attempts = ", ".join(f"{kind} {count}" for kind, count in result.attempts_used.items() if count)
    summary.verdict_keys = checks.lower()
    summary.add_facts({"Checks": _checks(result), "Attempts": attempts})
    summary.add_facts({"Notebook cells": result.cells_executed, "Zip": result.zip_path})
    summary.add_facts({"Probes": _tally(result.probes)})
    summary.add_lists({"What the test set can tell apart": [_interval(each, result) for each in result.intervals]})
    if result.reused:
        summary.add_facts({"Reused": _reuse_tally(result.reused)})
        summary.add_lists({"Not run again, as nothing that they see has changed": list(map(_reused, result.reused))})
    summary.add_lists({"Deviations": list(map(str, result.deviations))})
    summary.add_runs(result.runs, result)
    if len(result.runs) > 1 and result.primary_metric:
        names = [run.solution.rpartition("/")[2] for run in result.runs]
        tasks = [result.task_name(run.task) for run in result.runs]
        labels: list[object] = [f"{name}, {task}" for name, task in zip(names, tasks, strict=True)]
        values = [run.scores.get(result.primary_metric, 0) for run in result.runs]
        summary.plot = BarChart(result.primary_metric, labels, values).svg


@_describe.register
def _score(result: ScoreResult, summary: Summary) -> None:
    _tools(result, summary)
    summary.verdict = "It got its scores."
    summary.add_facts({"Failed in": result.stage_failed, "Logs": result.logs_dir})
    if result.scores:
        summary.add_runs([SolutionRun(solution=result.name, task="", scores=result.scores)], result)


@_describe.register
def _reformatting(result: ReformatResult, summary: Summary) -> None:
    _tools(result, summary)
    variables = " ".join(f"{name}={value}" for name, value in result.extra_env.items())
    summary.add_facts({"Attempts": f"{result.attempts_used} of {result.max_attempts}"})
    summary.add_facts({"Code": result.final_attempt_dir, "Variables": variables})
    summary.add_lists({"Changes": result.adapter_notes})
    _score(result, summary)
    if result.port == "unverified":
        summary.verdict = "It got its scores, but they may not be its author's (port: unverified). Read the diff."
        summary.diff = result.diff
    elif result.port:
        summary.verdict = f"It got its scores (port: {result.port})."
        if result.warns_of_old_defaults():
            summary.verdict += " If the code is old, its author got others: see the warning."


@_describe.register
def _publication(result: PublishResult, summary: Summary) -> None:
    _tools(result, summary)
    pending = [each for each in result.changes if not each.changed]
    state = "public" if result.public else "private"
    if result.preview and pending:
        summary.verdict = "Nothing was changed. --yes makes the changes above."
    elif result.runs:
        summary.verdict = f"The site holds the bundle, and its scores agree with ours. It is {state}."
    else:
        summary.verdict = f"The site holds the bundle. It is {state}."
    summary.add_facts({"Competition": result.url, "Zip": result.zip_path, "Replaced": result.replaced_dir})
    changed = [str(each) for each in result.changes if each.changed]
    summary.add_lists({"Changed": changed, "Would change": list(map(_pending_change, pending))})
    runs = []
    for run in result.runs:
        runs.append(SolutionRun(solution=f"{run.solution} (here)", task=run.task, scores=run.scores))
        runs.append(SolutionRun(solution=f"{run.solution} (site)", task=run.task, scores=run.site_scores))
    summary.add_runs(runs, result)


@_describe.register
def _pull(result: PullResult, summary: Summary) -> None:
    summary.verdict = f"Submissions: {result.submissions}, of which this pull fetched {result.fetched}."
    summary.add_facts({"Competition": result.url, "Bundle": result.bundle_path})
    summary.add_facts({"Submissions": result.submissions_dir, "Manifest": result.manifest_path})
    if result.bundle_path and result.submissions_dir and result.submissions:
        summary.add_facts({"Next": shlex.join(["autocodabench", "rank", result.bundle_path, result.submissions_dir])})


@_describe.register
def _ranking(result: RankResult, summary: Summary) -> None:
    _tools(result, summary)
    summary.verdict = leaderboard.verdict(result)
    summary.add_facts(leaderboard.facts(result))
    summary.add_lists(leaderboard.shake_up(result))
    summary.board = leaderboard.board_of(result)
    summary.score_table = summary.board.as_records() if summary.board else []
    summary.plot = ranking_plot(result)


@_describe.register
def _experiments(result: ExperimentResult, summary: Summary) -> None:
    _tools(result, summary)
    if result.best:
        summary.verdict = f"The best score is {result.best['score']!r}, by {result.best['approach_id']}."
        summary.add_facts({"Description": shorten(str(result.best.get("description", "")), 1000)})
        summary.add_facts({"Best solution": result.best_solution_path})
    if result.ranking:
        condition = "" if result.status == "error" else ", once you raise what ended it"
        summary.add_facts({"To go on": f"The same command resumes it{condition}."})
    summary.add_lists({"Preflight": [f"{each.name}: {each.outcome}" for each in result.preflight]})
    places = []
    for place, each in enumerate(result.ranking, 1):
        score = "no valid result" if each.score is None else f"{each.score:.12g}"
        effort = ", ".join(filter(None, [counted(each.submissions, "submission"), spending(each.tokens, each.cost)]))
        places.append(f"{place}. {each.approach_id}: {score}, from {effort}. {result.ending_of(each)}")
    summary.add_lists({"Ranking": places})
    speakers = [each for each in result.ranking if each.closing_words]
    summary.add_lists({"Closing words": [f"{each.approach_id}: {each.closing_words}" for each in speakers]})
    shown = {"approach_id", "round", "score", "status", "submissions", "tokens", "cost"}
    for each in result.ranking:
        status = result.outcome if each.ended.startswith(NOT_ENDED) and result.cancelled else each.status
        summary.score_table.append(each.model_dump(include=shown) | {"status": status})
    summary.plot = progress_plot(result.ranking)


@_describe.register
def _approach(result: ApproachResult, summary: Summary) -> None:
    _experiments(result, summary)
    summary.add_facts({"Submissions": result.submissions, "Folder": result.approach_dir})


@_describe.register
def _batch(result: BatchResult, summary: Summary) -> None:
    rows = result.experiments
    experiments = counted(len(rows), "experiment")
    summary.verdict = "The experiment passed." if len(rows) == 1 else f"All {experiments} passed."
    unverified = [row.name for row in rows if row.status == "pass" and row.port == "unverified"]
    if unverified:
        others = len(rows) - len(unverified)
        summary.verdict = f"Of {experiments}, {others} passed, and {len(unverified)} with port: unverified."
    may_be_old = [row.name for row in rows if row.status == "pass" and row.old_defaults]
    summary.add_facts({"Unverified": len(unverified), "Possibly old": len(may_be_old)})
    summary.add_facts({"Not finished": result.unfinished and listing(result.unfinished, 100)})
    if rows:
        total = len(rows) + len(result.unfinished)
        summary.add_facts({"Unchanged": f"{sum(row.cached for row in rows)} of {total}"})
        summary.add_facts({"Table": Path(result.run_dir or "", "results.csv")})
    failures = [f"{row.name}: {row.error}" for row in rows if row.status != "pass"]
    changes = [f"{each.kind}: {each.name}. {each.detail}" for each in result.changes]
    summary.add_lists({"Not passed": failures, "Unverified ports": unverified})
    summary.add_lists({"Possibly old code, which ran with today's defaults": may_be_old})
    summary.add_lists({"Since the last batch": changes, "Ran now": _why_they_ran(rows)})
    shown = {"name", "status", "cached", "within_tolerance"}
    if any(row.port for row in rows):
        shown |= {"port", "old_defaults"}
    for row in rows[:MAX_TABLE_ROWS]:
        summary.score_table.append(row.model_dump(include=shown) | {"scores": scores_text(row.scores)})


@_describe.register
def _cleaning(result: CleanResult, summary: Summary) -> None:
    total = _megabytes(sum(each.bytes for each in result.removable))
    if not result.removable:
        summary.verdict = "There is nothing to remove."
    elif result.removed:
        summary.verdict = f"{total} were freed."
    else:
        summary.verdict = f"{total} can be freed. Nothing is removed without --yes."
    sizes = [f"{_megabytes(each.bytes):>12}  {each.path}" for each in result.removable]
    summary.add_lists({"Removed" if result.removed else "Can be removed": sizes, "Kept": result.kept})


def _why_they_ran(rows: list[Row]) -> list[str]:
    names: dict[str, list[str]] = {}  # by reason
    for row in rows:
        if row.why_run:
            names.setdefault(row.why_run, []).append(row.name)
    return [f"{listing(each, 100)}. {reason}" for reason, each in names.items()]


def _pending_change(change: SiteChange) -> str:
    return str(change) if change.can_change else f"{change} (cannot be changed from here)"


def _checks(result: BundleResult) -> str:
    if not result.bundle_dir:
        return ""
    if not result.validate_bundle:
        return "The bundle is not valid, so it is not proven to run."
    if not result.validate_runtime:
        return "The bundle is valid, but it is not proven to run."
    return "The bundle is valid, and is proven to run."


def _tally(probes: list[ProbeRun]) -> str:
    ran = [each for each in probes if each.outcome != "not run"]
    faults = [each.name for each in ran if not each.sound]
    shown = f"Faults were shown by: {listing(faults)}." if faults else "None showed a fault."
    return f"{len(ran)} ran, and {len(probes) - len(ran)} did not apply. {shown}" if probes else ""


def _reuse_tally(reused: list[Reused]) -> str:
    count = sum(each.count for each in reused)
    return f"{counted(count, 'step')} of earlier runs. --force runs them again."


def _reused(reused: Reused) -> str:
    since = reused.since[:16].replace("T", " ")
    what = f"{reused.proof.capitalize()}, {reused.step}"
    if reused.proof == "notebook":
        what = "Notebook" if reused.step == "notebook" else f"The notebook's zip, {reused.step}"
    return f"{what}: {reused.count} of {reused.of}, from {since} UTC"


def _interval(interval: Interval, result: BundleResult) -> str:
    task = result.task_names.get(str(interval.task), f"Task {interval.task}")
    start = f"{task}: the baseline's {interval.key} is {interval.score:.4g}"
    if interval.smallest_gap is None:
        return f"{start}. It has no interval: {interval.method}."
    measured = f"{start}, with a 95% interval of {interval.low:.4g} to {interval.high:.4g} ({interval.method})."
    if interval.smallest_gap < 1e-12:
        return measured
    return f"{measured} The smallest gap that tells two unrelated entries apart is about {interval.smallest_gap:.2g}."


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"
