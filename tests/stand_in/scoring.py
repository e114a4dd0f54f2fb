"""The life of a submission: its statuses, its scores and its place on the leaderboard."""

import json
import threading
from statistics import mean

from stand_in.fields import PARTS
from stand_in.records import Record
from stand_in.unpacking import zipped

STEP = 0.02  # seconds for which a status lasts if nobody polls
SCORES_LAG = 0.3  # seconds between Finished and the scores if nobody polls
ENDED = ("Finished", "Failed")
COMPUTATIONS = {"avg": mean, "sum": sum, "min": min, "max": max}
LOGS = [f"{a}_{b}{c}" for a in ("prediction", "scoring") for b in ("", "ingestion_") for c in ("stdout", "stderr")]


def why_not(site, phase, user):
    if phase.competition.participants.get(user) != "approved":
        return "User is not an approved participant"
    today, total = site.used(phase, user)
    if phase.has_max_submissions and 0 < (phase.max_submissions_per_day or 0) <= today:
        return "No submissions are left for today in this phase"
    if phase.has_max_submissions and 0 < (phase.max_submissions_per_person or 0) <= total:
        return "No submissions are left in this phase"
    return None


def create(site, owner, phase, data, parent=None, task=None, fact_sheet_answers=None):
    submission = site.entries.add(owner=owner, phase=phase, data=data, parent=parent, task=task)
    submission.set(status="Submitting", status_details=None, scores=[], on_board=False, files={}, started=False)
    submission.set(fact_sheet_answers=fact_sheet_answers, polled=parent.polled if parent else threading.Event())
    return submission


def start(site, submission, tasks):
    def pause(seconds):
        submission.polled.wait(seconds)

    if not submission.started:
        submission.started = True
        submission.polled.clear()
        site.in_background(run, site, submission, tasks, pause)


def run(site, submission, tasks, pause):
    """With several tasks, each gets a child, and the children run one after another."""
    pause(STEP)
    with site.lock:
        if submission not in site.entries:
            return
        if len(tasks) == 1:
            submission.task, runs = tasks[0], [submission]
        else:
            shared = (submission.owner, submission.phase, submission.data, submission)
            runs = [create(site, *shared, task, submission.fact_sheet_answers) for task in tasks]
        for each in runs:
            names = [*LOGS, "prediction_result", "scoring_result"]
            names += ["detailed_result"] * each.phase.competition.enable_detailed_results
            each.set(status="Submitted", files={name: site.storage.add(name) for name in names})
    for each in runs:
        run_task(site, each, pause)


def run_task(site, submission, pause):
    for status in ("Submitted", "Running", "Preparing", "Scoring", "Running"):
        move(site, submission, status)
        pause(STEP)
    with site.lock:
        if site.stopped.is_set() or submission not in site.entries:
            return
        task = {"name": submission.task.name, **{part: site.content(getattr(submission.task, part)) for part in PARTS}}
        content = site.content(submission.data)
    values = None
    with site.noting_errors():  # outside the lock, so that the site answers while a slow scorer works
        columns = submission.phase.competition.board.columns
        values = site.score(task, content) if site.score else {column.key: 0.5 for column in columns}
    if values is None:
        move(site, submission, "Failed", "Child task failed or non-zero return code")
        return
    move(site, submission, "Finished", "scoring_hostname-stand-in")
    pause(SCORES_LAG)
    with site.lock:
        if submission in site.entries:
            record_scores(site, submission, values)
            apply_rule(site, submission)


def move(site, submission, status, details=None):
    with site.lock:
        submission.set(status=status, status_details=details)
        submission.polled.clear()
        if (parent := submission.parent) and status != "Submitted":
            ended = all(child.status in ENDED for child in site.entries.where(parent=parent))
            parent.status = "Finished" if ended else "Running"  # even if every child failed


def record_scores(site, submission, values):
    columns = submission.phase.competition.board.columns
    found = {column: float(values[column.key]) for column in columns if column.key in values}
    site.storage.files[submission.files["scoring_result"]] = zipped(
        {"scores.json": json.dumps({key: float(value) for key, value in values.items()})}
    )
    site.storage.files[submission.files["prediction_result"]] = zipped({})
    for column in columns:
        inputs = [value for each, value in found.items() if str(each.index) in (column.computation_indexes or [])]
        if column.computation and inputs:
            found[column] = COMPUTATIONS[column.computation](inputs)
    scores = [Record(id=next(site.other_ids), column=each, value=round(value, 10)) for each, value in found.items()]
    for holder in filter(None, (submission, submission.parent)):
        is_child = holder.parent is not None  # only the parent gets the computed ones
        own = [score for score in scores if not (is_child and score.column.computation)]
        holder.scores = sorted(holder.scores + own, key=lambda score: score.column.index)


def ranked(board, submissions, hidden_too=False):
    """By the primary column, then the others, then age. A missing score counts as the greatest, as in PostgreSQL."""
    columns = [each for each in board.columns if hidden_too or not each.hidden or each.index == board.primary_index]
    columns.sort(key=lambda column: column.index != board.primary_index)

    def place(submission, column):
        values = [score.value for score in submission.scores if score.column is column]
        return (sum(values) if values else float("inf")) * (-1 if column.sorting == "desc" else 1)

    return sorted(submissions, key=lambda each: ([place(each, column) for column in columns], each.id))


def apply_rule(site, submission):
    board = submission.phase.competition.board
    if board.submission_rule == "Force_Best":
        finished = site.entries.where(phase=submission.phase, owner=submission.owner, status="Finished")
        submission = ranked(board, finished, hidden_too=True)[0]
    if board.submission_rule.startswith("Force"):
        put_on_board(site, submission)


def put_on_board(site, submission):
    if not submission.phase.competition.board.submission_rule.endswith("Multiple"):
        for each in site.entries.where(phase=submission.phase, owner=submission.owner):
            each.on_board = False
    for each in site.entries.where(parent=submission) or [submission]:
        each.on_board = True
