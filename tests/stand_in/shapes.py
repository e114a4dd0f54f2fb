"""The records as the API's replies show them."""

from stand_in.fields import BOARD, COLUMN, COMPETITION, PARTS, PHASE, TASK
from stand_in.records import now
from stand_in.scoring import ranked
from stand_in.wire import Refusal


def authorship(record):
    name = record.owner.username
    return {**record.pick("id", "created_when"), "created_by": name, "owner_display_name": name}


def parts_for(site, task, user):
    """The task's datasets that the site names to this user."""
    hidden = site.hides_reference_data and user is not task.owner
    return {part: None if hidden and part == "reference_data" else getattr(task, part) for part in PARTS}


def source_of(site, data):
    """The competition that a dataset was sent to, made, or was dumped from."""
    if data.competition:
        return site.competitions.find(id=data.competition)
    unpackings = site.unpackings.where(dataset=data)
    if len(unpackings) > 1:
        raise Refusal(500)  # the site expects a bundle to have been unpacked once at most
    if unpackings:
        return unpackings[0].competition
    return next((each for each in site.competitions if data in each.dumps), None)


def dataset(site, data):
    if data is None:
        return None
    users = {
        phase.competition.id: phase.competition.title
        for phase in site.phases
        if data in (phase.public_data, phase.starting_kit, *(getattr(t, part) for t in phase.tasks for part in PARTS))
    }
    source = source_of(site, data)
    shown = authorship(data) | data.pick("name", "type", "description", "is_public", "key", "file_name", "file_size")
    shown |= {
        "value": data.key,
        "was_created_by_competition": data.was_created_by_competition,
        "in_use": [{"pk": id, "title": title} for id, title in users.items()],
        "competition": source and source.pick("id", "title"),
    }
    if data.type == "submission":
        shown["submission_file_size"] = data.file_size
        shown |= {f"{name}_result_file_size": 0 for name in ("prediction", "scoring", "detailed")}
    return shown


def solutions(site, task):
    return [
        each.pick("name", "description", "key", "md5")
        | {"tasks": [solved.key for solved in each.tasks], "data": each.data.key, "size": each.data.file_size}
        for each in site.solutions
        if task in each.tasks
    ]


def task_with_keys(site, task, user):
    """As a PATCH answers, and as a submission holds it."""
    keys = {part: data and data.key for part, data in parts_for(site, task, user).items()}
    shown = task.pick("id", "key", "created_when", *TASK)
    return shown | keys | {"created_by": task.owner.id, "validated": False, "shared_with": []}


def task_detail(site, task, user):
    parts = {
        part: data and data.pick("id", "type", "name", "key") for part, data in parts_for(site, task, user).items()
    }
    users = dict.fromkeys(phase.competition for phase in site.phases if task in phase.tasks)
    return {
        **authorship(task),
        **task.pick("name", "description", "is_public"),
        **parts,
        "validated": False,
        "shared_with": [],
        "competitions": [each.pick("id", "title") for each in users],
        "solutions": solutions(site, task),
    }


def tasks_of(site, phase, user):
    return [
        task.pick("id", "key", "name", "created_when")
        | {"task": task.key, "value": task.key, "order_index": 999, "phase": phase.id}
        | {"solutions": solutions(site, task)}
        | {"public_datasets": [dataset(site, data) for data in parts_for(site, task, user).values() if data]}
        for task in phase.tasks
    ]


def phase_with_ids(phase):
    """As a PATCH answers."""
    return {
        **phase.pick("id", "is_final_phase", *PHASE),
        "status": "Next" if phase.start > now() else "Previous" if phase.end and phase.end < now() else "Current",
        "tasks": [task.key for task in phase.tasks],
        "leaderboard": phase.competition.board.id,
        "public_data": phase.public_data and phase.public_data.id,
        "starting_kit": phase.starting_kit and phase.starting_kit.id,
    }


def phase_detail(site, phase, user):
    shown = phase_with_ids(phase)
    del shown["leaderboard"]
    shown["used_submissions_per_day"], shown["used_submissions_per_person"] = site.used(phase, user)
    files = {name: dataset(site, getattr(phase, name)) for name in ("public_data", "starting_kit")}
    return shown | files | {"tasks": tasks_of(site, phase, user)}


def board(record):
    return {**record.pick("id", *BOARD), "columns": [column.pick("id", *COLUMN) for column in record.columns]}


def competition_in_list(site, competition):
    return {
        **authorship(competition),
        **competition.pick(
            "title", "published", "description", "competition_type", "reward", "contact_email", "report"
        ),
        **dict.fromkeys(("logo", "logo_icon"), site.storage.signed(competition.logo)),
        "participants_count": len(competition.participants),
        "submissions_count": sum(each.parent is None for each in site.submissions_to(competition)),
        "is_featured": False,
    }


def competition_detail(site, competition, user):
    organises = user is competition.owner
    shown = competition_in_list(site, competition) | competition.pick("pages", *COMPETITION)
    del shown["is_featured"]
    if user:
        shown["participant_status"] = competition.participants.get(user)
    if organises:
        shown |= competition.pick("secret_key", "whitelist_emails")
    return shown | {
        "phases": [phase_detail(site, phase, user) for phase in site.phases_of(competition)],
        "leaderboards": [board(competition.board)] if organises or not competition.board.hidden else [],
        "collaborators": [],
        "queue": None,
        "forum": competition.id,
    }


def competition_changed(site, competition):
    """As a PATCH answers: with no leaderboards, and a whitelist that cannot be sent back as it is."""
    owner = competition.owner
    return {
        **competition.pick("id", "created_when", "secret_key", "pages", *COMPETITION),
        "created_by": owner.username,
        "logo": site.storage.signed(competition.logo),
        "phases": [
            phase_with_ids(each) | {"tasks": tasks_of(site, each, owner)} for each in site.phases_of(competition)
        ],
        "whitelist_emails": [{"email": email} for email in competition.whitelist_emails],
        "collaborators": [],
        "queue": None,
    }


def score(record):
    column = record.column
    return {"id": record.id, "index": column.index, "score": f"{record.value:.10f}", "column_key": column.key}


def submission(site, record, user):
    competition, children = record.phase.competition, site.entries.where(parent=record)
    return {
        **record.pick("id", "created_when", "status", "status_details", "fact_sheet_answers"),
        **dict.fromkeys(("is_public", "is_specific_task_re_run", "is_soft_deleted"), False),
        "pk": record.id,
        "name": "",
        "description": "",
        "filename": record.data.stored_name,
        "owner": record.owner.username,
        "phase": record.phase.id,
        "phase_name": record.phase.name,
        "task": record.task and task_with_keys(site, record.task, user),
        "parent": record.parent and record.parent.id,
        "children": [child.id for child in children],
        "has_children": bool(children),
        "scores": [score(each) for each in record.scores],
        "leaderboard": competition.board.id if record.on_board else None,
        "on_leaderboard": (children or [record])[0].on_board,
        "auto_run": competition.auto_run_submissions,
        "can_make_submissions_public": competition.can_participants_make_submissions_public,
    }


def leaderboard(site, phase):
    """Children share one row, which has the id of the best of them and not their parent's."""
    record, rows = phase.competition.board, {}
    for each in ranked(record, site.entries.where(phase=phase, on_board=True)):
        name = each.owner.username
        row = each.pick("id", "created_when", "fact_sheet_answers") | {"scores": [], "detailed_results": []}
        row |= {"owner": name, "slug_url": f"/profiles/user/{name}/", "organization": None}
        row = rows.setdefault(each.parent or each, row)
        task_id = each.task and each.task.id
        row["detailed_results"].append({"task": task_id, "id": each.id})
        row["scores"] += [
            score(one) | {"task_id": task_id, "score": str(round(one.value, one.column.precision))}
            for one in each.scores
            if not one.column.hidden
        ]
    columns = [column for column in board(record)["columns"] if not column["hidden"]]
    questions = (phase.competition.fact_sheet or {}).values()
    return {
        **record.pick("title", "primary_index"),
        "id": phase.id,
        "submissions": list(rows.values()),
        "tasks": [task.pick("id", "name") | {"colWidth": len(columns), "columns": columns} for task in phase.tasks],
        "fact_sheet_keys": [[q["key"], q["title"]] for q in questions if q["is_on_leaderboard"] == "true"] or None,
    }
