"""The routes for submissions and the leaderboard."""

from stand_in import scoring, shapes
from stand_in.routing import list_of, route
from stand_in.wire import Refusal, Reply, as_json


def organises(user, phase):
    return user is phase.competition.owner


def may_read(user, submission):
    if not user:
        return submission.on_board and submission.status == "Finished"
    return user is submission.owner or organises(user, submission.phase)


def readable(site, request, id):
    if may_read(request.user, submission := site.entries.get(id)):
        return submission
    raise Refusal(404, "Not found.")


def require(allowed):
    if not allowed:
        raise Refusal(403, "You do not have permission to perform this action.")


def poll(site, request, submission):
    """Shows a submission, and lets it take its next step."""
    submission.polled.set()
    return shapes.submission(site, submission, request.user)


@route("GET", "/api/can_make_submission/<id>/")
def can_make_submission(site, request, id):
    reason = scoring.why_not(site, site.phases.get(id), request.user)
    return {"can": reason is None, "reason": reason}


@route("POST", "/api/submissions/")
def submit(site, request):
    given = request.data
    phase, data = site.phases.named("phase", id=given.get("phase")), site.datasets.named("data", key=given.get("data"))
    tasks = {site.tasks.named("tasks", id=id) for id in given.get("tasks", [])}
    if not tasks <= set(phase.tasks):
        raise Refusal(400, {"non_field_errors": ["A task is not one of this phase."]})
    require(phase.competition.participants.get(request.user) == "approved")
    if scoring.why_not(site, phase, request.user):
        raise Refusal(500)
    submission = scoring.create(site, request.user, phase, data, fact_sheet_answers=given.get("fact_sheet_answers"))
    if phase.competition.auto_run_submissions:
        scoring.start(site, submission, [task for task in phase.tasks if task in tasks or not tasks])
    shown = submission.pick("id", "status", "status_details", "fact_sheet_answers", "scores")
    shown |= {"data": data.key, "phase": phase.id, "filename": data.stored_name, "description": ""}
    shown |= dict.fromkeys(("md5", "organization", "queue"))
    return as_json(shown | {"created_when": f"{submission.created_when:%Y-%m-%d %H:%M}"}, 201)


@route("GET", "/api/submissions/", anyone=True)
def submissions(site, request):
    query, rows = request.query, site.entries
    if "phase__competition" in query:
        rows = site.submissions_to(site.competitions.named("phase__competition", id=int(query["phase__competition"])))
    phase = "phase" in query and site.phases.named("phase", id=int(query["phase"]))
    rows = [
        each
        for each in reversed(rows)
        if may_read(request.user, each) and phase in (False, each.phase) and query.get("status") in (None, each.status)
    ]
    return list_of(site, request, rows, lambda each: poll(site, request, each))


@route("GET", "/api/submissions/<id>/", anyone=True)
def submission_detail(site, request, id):
    return poll(site, request, readable(site, request, id))


@route("DELETE", "/api/submissions/<id>/")
def delete_submission(site, request, id):
    submission = site.entries.get(id)
    require(organises(request.user, submission.phase) or (request.user is submission.owner and not submission.on_board))
    if site.entries.where(data=submission.data) == [submission]:
        site.delete_dataset(submission.data)
    site.entries.drop([submission, *site.entries.where(parent=submission)])
    return Reply(204)


@route("POST", "/api/submissions/<id>/run_submission/")
def run_submission(site, request, id):
    submission = site.entries.get(id)
    require(organises(request.user, submission.phase) and submission.status == "Submitting")
    scoring.start(site, submission, submission.phase.tasks)  # all of them, whichever were asked for
    return {"id": submission.id}


@route("POST", "/api/submissions/<id>/re_run_submission/")
def re_run_submission(site, request, id):
    """No cap stops it."""
    old = site.entries.get(id)
    require(organises(request.user, old.phase) and old.status in scoring.ENDED)
    new = scoring.create(site, old.owner, old.phase, old.data)
    scoring.start(site, new, [each.task for each in site.entries.where(parent=old) or [old]])
    return {"id": new.id}


@route("GET", "/api/submissions/<id>/get_details/", anyone=True)
def details(site, request, id):
    submission = readable(site, request, id)
    phase, outsider = submission.phase, not organises(request.user, submission.phase)
    require(not (outsider and phase.hide_output))
    urls = {name: site.storage.signed(path) for name, path in submission.files.items()}
    return {
        "logs": [{"name": name, "data_file": urls[name]} for name in scoring.LOGS if name in urls],
        "data_file": site.storage.signed(submission.data.path),
        "prediction_result": None if outsider and phase.hide_prediction_output else urls.get("prediction_result"),
        "scoring_result": None if outsider and phase.hide_score_output else urls.get("scoring_result"),
        "detailed_result": urls.get("detailed_result"),
        "leaderboards": [shapes.board(phase.competition.board)] if submission.scores else [],
        "fact_sheet_answers": submission.fact_sheet_answers,
    }


@route("POST", "/api/submissions/download_many/")
def download_many(site, request):
    ids = request.data.get("pks")
    if not ids or not isinstance(ids, list):
        raise Refusal(400, {"error": "`pks` has to be a list of ids"})
    rows = [each for each in site.entries if str(each.id) in map(str, ids)]
    if len(rows) != len(ids):
        raise Refusal(404, {"error": "An id is not that of a submission"})
    require(all(may_read(request.user, each) for each in rows))
    if str(rows[0].id) == str(ids[0]):  # never the order that was asked for
        rows.reverse()
    return [
        {
            "name": f"{each.id}_{each.owner.username}_PhaseId{each.phase.id}"
            f"_{each.data.created_when:%Y-%m-%d:%M-%S}_{each.data.stored_name}",
            "url": site.storage.signed(each.data.path),
        }
        for each in rows
    ]


@route("POST", "/api/submissions/<id>/submission_leaderboard_connection/")
@route("DELETE", "/api/submissions/<id>/submission_leaderboard_connection/")
def leaderboard_connection(site, request, id):
    submission = site.entries.get(id)
    rule = submission.phase.competition.board.submission_rule
    require(may_read(request.user, submission) and ("Add" if request.method == "POST" else "Delete") in rule)
    if request.method == "POST":
        scoring.put_on_board(site, submission)
    else:
        for each in (submission, *site.entries.where(parent=submission)):
            each.on_board = False
    return {}


@route("GET", "/api/phases/<id>/get_leaderboard/", anyone=True)
def leaderboard(site, request, id):
    return shapes.leaderboard(site, site.phases.get(id))


@route("GET", "/api/phases/<id>/rerun_submissions/")
def rerun_submissions(site, request, id):
    """Changes nothing here: the call shows in the list of requests."""
    phase = site.phases.get(id)
    require(organises(request.user, phase))
    return {"count": len(site.entries.where(phase=phase, parent=None))}


@route("GET", "/api/submissions/<id>/cancel_submission/")
def cancel_submission(site, request, id):
    """Changes nothing here: the call shows in the list of requests."""
    return {"canceled": readable(site, request, id).status not in scoring.ENDED}
