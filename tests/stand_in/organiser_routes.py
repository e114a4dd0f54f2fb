"""The routes for accounts, datasets, competitions, tasks and phases."""

import yaml

from stand_in import shapes, unpacking
from stand_in.fields import DATASET, FROM_YAML, PARTS, RESOURCES, TASK, clean
from stand_in.records import now
from stand_in.routing import list_of, page_of, route
from stand_in.wire import Refusal, Reply, as_json

GROUPS = {"dataset": RESOURCES, "bundle": ["competition_bundle"], "submission": ["submission"]}


@route("POST", "/api/api-token-auth/", anyone=True)
def token(site, request):
    for user in site.users.where(password=request.data.get("password")):
        if request.data.get("username") in (user.username, user.email):
            return {"token": user.token}
    raise Refusal(400, {"non_field_errors": ["Unable to log in with provided credentials."]})


@route("GET", "/api/my_profile/")
def profile(site, request):
    return request.user.pick("username", "email") | {"name": None, "github_info": None}


@route("GET", "/api/user_quota/")
def quota(site, request):
    return {"quota": site.quota, "storage_used": site.storage_used(request.user)}


@route("POST", "/api/datasets/")
def create_dataset(site, request):
    if not request.data.get("file_size"):
        raise Refusal(400, {"file_size": "This field is required."})
    if site.storage_used(request.user) + float(request.data["file_size"]) > site.quota * 10**9:
        raise Refusal(400, {"data_file": ["Insufficient space. The file is larger than what is left of the quota."]})
    fields = clean(DATASET, request.data)
    if site.datasets.find(owner=request.user, name=fields["name"]):
        raise Refusal(400, {"non_field_errors": ["One of your datasets has this name already."]})
    dataset = site.add_dataset(request.user, fields["type"], fields["request_sassy_file_name"], **fields)
    return as_json({"key": dataset.key, "sassy_url": site.storage.signed(dataset.path, "PUT")}, 201)


@route("GET", "/api/datasets/")
def datasets(site, request):
    query, group = request.query, GROUPS.get(request.query.get("_type"))

    def wanted(data):
        sent_to = site.competitions.find(id=data.competition)
        words = f"{data.file_name} {data.name} {data.description or ''} {data.key} {sent_to.title if sent_to else ''}"
        return (
            (data.owner is request.user or (data.is_public and not group))
            and (not group or data.type in group)
            and all(word in words.lower() for word in query.get("search", "").lower().replace(",", " ").split())
        )

    rows = site.datasets.where(**{name: query[name].strip() for name in ("name", "key", "type") if name in query})
    size = min(int(query.get("page_size", 10)) or 10, 1000)
    return page_of(site, request, list(filter(wanted, rows[::-1])), lambda data: shapes.dataset(site, data), size)


@route("PUT", "/api/datasets/completed/<key>/")
def completed(site, request, key):
    if not (dataset := site.datasets.find(key=key, owner=request.user)):
        raise Refusal(404, "Not found.")
    dataset.file_size = float(len(site.content(dataset)))
    return {"status_id": unpacking.start(site, dataset).id} if dataset.type == "competition_bundle" else {"key": key}


@route("GET", "/datasets/download/<key>/", anyone=True)
def download(site, request, key):
    if not (dataset := site.datasets.find(key=key)) or not site.serves_single_files:
        raise Refusal(404)
    return Reply(302, headers={"Location": site.storage.signed(dataset.path)})


@route("GET", "/api/competitions/<id>/creation_status/")
def creation_status(site, request, id):
    if not (record := site.unpackings.find(id=int(id), owner=request.user)):
        raise Refusal(404, "Not found.")
    record.polls += 1
    shown = {"status": "Starting", "details": None, "resulting_competition": None, "created_by": record.owner.id}
    if record.polls == 1:  # however late it comes, so that every client has to wait
        return shown
    record.hurry.set()
    made = record.competition
    return shown | record.pick("status", "details") | {"resulting_competition": made and made.id}


def may_see(request, competition):
    secret = request.query.get("secret_key")
    if not request.user:
        return competition.published or secret == competition.secret_key
    if secret:
        return secret == competition.secret_key
    if request.path.endswith("/register/") and request.data.get("secret_key") == competition.secret_key:
        return True
    return competition.published or competition.participants.get(request.user) == "approved"


def visible(site, request, id):
    if may_see(request, competition := site.competitions.get(id)):
        return competition
    raise Refusal(404, "Not found.")


def owned(request, record):
    if record.owner is not request.user:
        raise Refusal(403, "You do not have permission to perform this action.")
    return record


@route("GET", "/api/competitions/", anyone=True)
def competitions(site, request):
    if request.user and "mine" in request.query:
        rows = site.competitions.where(owner=request.user)
    else:
        kind = request.query.get("type", "competition")
        rows = [each for each in site.competitions if may_see(request, each) and kind in ("any", each.competition_type)]
    return list_of(site, request, rows, lambda each: shapes.competition_in_list(site, each))


@route("GET", "/api/competitions/<id>/", anyone=True)
def competition_detail(site, request, id):
    return shapes.competition_detail(site, visible(site, request, id), request.user)


@route("PATCH", "/api/competitions/<id>/")
def change_competition(site, request, id):
    competition = owned(request, visible(site, request, id))
    emails = request.data.get("whitelist_emails")
    if emails is None or not all(isinstance(email, str) for email in emails):
        raise Refusal(500)
    site.change_competition(competition, request.data)
    return shapes.competition_changed(site, competition)


@route("DELETE", "/api/competitions/<id>/")
def delete_competition(site, request, id):
    competition = owned(request, visible(site, request, id))
    site.delete_phases(site.phases_of(competition))
    site.unpackings.drop(site.unpackings.where(competition=competition))
    site.datasets.drop(site.datasets.where(competition=competition.id))
    site.competitions.remove(competition)
    return Reply(204)


@route("POST", "/api/competitions/<id>/toggle_publish/")
def toggle_publish(site, request, id):
    competition = owned(request, visible(site, request, id))
    competition.published = not competition.published
    return competition.pick("published")


@route("POST", "/api/competitions/<id>/register/")
def register(site, request, id):
    competition, user = visible(site, request, id), request.user
    if user in competition.participants:
        raise Refusal(400, ["You have applied to this competition before."])
    welcome = competition.registration_auto_approve or user.email.lower() in competition.whitelist_emails
    competition.participants[user] = "approved" if welcome else "pending"
    return as_json({"participant_status": competition.participants[user]}, 201)


@route("GET", "/api/competitions/<id>/get_files/")
def files(site, request, id):
    def link(dataset):
        return {"name": dataset.name, "url": site.storage.signed(dataset.path)}

    if not (competition := site.competitions.find(id=int(id))):
        raise Refusal(500)
    shown = {"dumps": [link(dump) for dump in owned(request, competition).dumps]}
    bundle = site.unpackings.find(competition=competition).dataset
    return shown | {"bundle": link(bundle)} if bundle in site.datasets else shown


@route("POST", "/api/competitions/<id>/create_dump/")
def create_dump(site, request, id):
    """A dump here holds the settings, the tasks, and each phase's name and tasks."""
    competition = owned(request, visible(site, request, id))
    files, tasks, phases = {"terms.md": competition.terms or ""}, [], []
    for phase in site.phases_of(competition):
        phases.append({"name": phase.name, "start": f"{phase.start:%Y-%m-%d}", "tasks": []})
        for task in phase.tasks:
            paths = {part: f"{part}-{task.id}.zip" for part in PARTS if getattr(task, part)}
            files |= {path: site.content(getattr(task, part)) for part, path in paths.items()}
            phases[-1]["tasks"].append(len(tasks))
            tasks.append({"index": len(tasks), "name": task.name, **paths})
    settings = {"version": "2", "terms": "terms.md", **competition.pick(*FROM_YAML), "tasks": tasks, "phases": phases}
    content = unpacking.zipped(files | {"competition.yaml": yaml.safe_dump(settings)})
    name = f"{competition.title} Dump #{len(competition.dumps) + 1} Created {now():%Y-%m-%d %H:%M:%S}"
    competition.dumps.append(site.add_dataset(request.user, "competition_bundle", "dump.zip", content, name=name))
    said = "Success. Competition dump is being created."
    return as_json({"status": said, "details": None, "resulting_competition": None, "created_by": None}, 201)


@route("GET", "/api/tasks/")
def tasks(site, request):
    rows = [each for each in site.tasks.where(owner=request.user) if request.query.get("search", "") in each.name]
    shown = ("id", "key", "name", "description", "ingestion_only_during_scoring", "is_public")
    return page_of(site, request, rows[::-1], lambda each: each.pick(*shown), int(request.query.get("page_size", 10)))


@route("GET", "/api/tasks/<id>/")
def task_detail(site, request, id):
    task = site.tasks.get(id)
    if task.owner is not request.user and not task.is_public:
        raise Refusal(404, "Not found.")
    return shapes.task_detail(site, task, request.user)


@route("PATCH", "/api/tasks/<id>/")
def change_task(site, request, id):
    task, given = owned(request, site.tasks.get(id)), request.data
    if "is_public" not in given:  # erased before the request is checked, so a 400 erases too
        task.set(**{part: None for part in PARTS if part not in given and part != "scoring_program"})
    parts = {
        part: site.datasets.named(part, key=given[part]) if given[part] else None for part in PARTS if part in given
    }
    task.set(**clean(TASK, given, partial=True), **parts)
    return shapes.task_with_keys(site, task, request.user)


@route("PATCH", "/api/phases/<id>/")
def change_phase(site, request, id):
    phase = site.phases.get(id)
    phase.set(**site.phase_changes(request.data))
    return shapes.phase_with_ids(phase)
