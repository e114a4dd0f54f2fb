"""Turns an uploaded bundle of version 2 into a competition."""

import hashlib
import io
import posixpath
import threading
import uuid
import zipfile
from datetime import UTC, date, datetime
from itertools import pairwise

import yaml
from dateutil import parser

from stand_in.fields import BOARD, COLUMN, COMPETITION, FROM_YAML, PAGE, PARTS, PHASE, TASK, clean
from stand_in.records import Record, now
from stand_in.wire import Refusal

DELAY = 0.2  # seconds until an unpacking that nobody polls is done
CRASHED = "Unpacking the bundle failed. Here is the error log: {}"


class BadBundle(Exception):
    pass


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def when(value):
    """A time that YAML has parsed is cut to midnight. One given as text keeps its hour and loses its zone."""
    if isinstance(value, date):
        return datetime(value.year, value.month, value.day, tzinfo=UTC)
    return parser.parse(value).replace(tzinfo=UTC) if value else None


def start(site, dataset):
    unpacking = site.unpackings.add(dataset=dataset, owner=dataset.owner, polls=0, hurry=threading.Event())
    unpacking.set(status="Starting", details=None, competition=None)
    site.in_background(finish, site, unpacking)
    return unpacking


def finish(site, unpacking):
    unpacking.hurry.wait(DELAY)
    with site.lock:
        if site.stopped.is_set():
            return
        dataset = unpacking.dataset
        unpacking.details = attempt(site, unpacking)
        unpacking.status = "Failed" if unpacking.details else "Finished"
        if unpacking.details:
            site.delete_dataset(dataset)
        if unpacking.competition and site.after_unpacking:
            site.after_unpacking(unpacking.competition.id)


def attempt(site, unpacking):
    """The first problem, or None."""
    dataset = unpacking.dataset
    if dataset not in site.datasets or not dataset.stored_name.isascii():
        return CRASHED.format("404 Client Error: Not Found")
    before = [(table, len(table)) for table in (site.datasets, site.tasks, site.solutions)]
    try:
        unpacking.competition = Unpacker(site, dataset).competition()
    except Exception as problem:
        for table, length in before:
            del table[length:]
        if isinstance(problem, Refusal):
            field, messages = next(iter(problem.args[0].items()))
            return f"{field}: {messages[0]}\n"
        return str(problem) if isinstance(problem, BadBundle) else CRASHED.format(problem)
    dataset.name += f" - {unpacking.competition.title}"
    return CRASHED.format("value too long for type character varying(255)\n") if len(dataset.name) > 255 else None


class Unpacker:
    def __init__(self, site, dataset):
        self.site, self.owner = site, dataset.owner
        try:
            with zipfile.ZipFile(io.BytesIO(site.content(dataset))) as archive:
                self.files = {name.removeprefix("./"): archive.read(name) for name in archive.namelist()}
        except zipfile.BadZipFile:
            raise BadBundle("Bad zip file uploaded.") from None
        if "competition.yaml" not in self.files:
            raise BadBundle("competition.yaml is missing from the root of the zip.")
        self.yaml = yaml.safe_load(self.files["competition.yaml"])
        if str(self.yaml.get("version")) != "2":
            raise BadBundle("Only bundles of version 2 are unpacked.")

    def competition(self):
        site, given = self.site, self.yaml
        pages = [
            {"id": next(site.other_ids), **clean(PAGE, {**page, "content": self.page(page["file"]), "index": index})}
            for index, page in enumerate(given["pages"])
        ]
        settings = {name: given[name] for name in FROM_YAML if name in given}
        settings = clean(COMPETITION, {**settings, "terms": self.page(given["terms"])})
        if (logo := self.files.get(posixpath.normpath(given["image"]))) is None:
            raise BadBundle(f"Unable to find image: {given['image']}")
        if given.get("queue") and given["queue"] not in site.queues:
            raise BadBundle("There is no such queue.")
        tasks = {task["index"]: self.task(task) for task in given["tasks"]}
        if len(tasks) < len(given["tasks"]):
            raise BadBundle("Two tasks have the same index.")
        for solution in given.get("solutions") or []:
            self.solution(solution, [tasks[index] for index in solution["tasks"]])
        boards = [self.board(board) for board in given["leaderboards"]]
        ordered = sorted(given["phases"], key=lambda phase: phase.get("index", 0))
        phases = [self.phase(index, phase, tasks) for index, phase in enumerate(ordered)]
        for earlier, later in pairwise(phases):
            if earlier["end"] is None or later["start"] <= earlier["end"]:
                raise BadBundle(f"Phase {later['name']} has to start after the end of phase {earlier['name']}.")
        if phases[0]["auto_migrate_to_this_phase"]:
            raise BadBundle("phases: Nothing can migrate to the first phase.\n")
        competition = site.competitions.add(**settings, owner=self.owner, pages=pages, board=boards[0], dumps=[])
        competition.set(secret_key=str(uuid.uuid4()), whitelist_emails=[], participants={self.owner: "approved"})
        competition.logo = site.storage.add(given["image"], logo)
        for phase in phases:
            site.phases.add(**phase, competition=competition, is_final_phase=phase is phases[-1])
        return competition

    def page(self, path):
        content = self.files.get(posixpath.normpath(path))
        if not content:
            raise BadBundle(f"Unable to find page: {path}" if content is None else f"The page {path} is empty.")
        return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8").read()

    def dataset(self, kind, path):
        """A file is stored as it is and a folder is zipped; anything else has to be a dataset's key."""
        name = posixpath.normpath(path)
        inside = {each[len(name) + 1 :]: data for each, data in self.files.items() if each.startswith(f"{name}/")}
        if name in self.files:
            content = self.files[name]
        elif inside:
            name, content = f"{name}.zip", zipped({each: data for each, data in inside.items() if each})
        elif known := self.site.datasets.find(key=path):
            return known
        else:
            raise BadBundle(f'Cannot find dataset: "{path}"')
        label = f"{kind} @ {now():%m-%d-%Y %H:%M}"
        return self.site.add_dataset(self.owner, kind, name, content, name=label, was_created_by_competition=True)

    def datasets(self, kinds, given):
        return {kind: self.dataset(kind, given[kind]) if kind in given else None for kind in kinds}

    def task(self, given):
        if "key" in given:
            return self.site.tasks.named("tasks", key=given["key"])
        if "scoring_program" not in given:
            raise BadBundle(f"Task {given['index']} has no scoring program.")
        fields = clean(TASK, {**given, "is_public": False})
        return self.site.tasks.add(**fields, **self.datasets(PARTS, given), owner=self.owner)

    def solution(self, given, tasks):
        if "key" in given:
            self.site.solutions.named("solutions", key=given["key"]).tasks.extend(tasks)
            return
        data = self.dataset("solution", given["path"])
        solution = self.site.solutions.add(name=given.get("name") or data.name, description=given.get("description"))
        solution.set(tasks=tasks, data=data, md5=hashlib.md5(self.site.content(data)).hexdigest())

    def board(self, given):
        columns = [Record(id=next(self.site.other_ids), **clean(COLUMN, column)) for column in given["columns"]]
        if not 0 < len(columns) == len({each.key for each in columns}) == len({each.index for each in columns}):
            raise BadBundle("columns: One or more are needed, each with its own key and index.\n")
        columns.sort(key=lambda column: column.index)
        return Record(id=next(self.site.other_ids), columns=columns, **clean(BOARD, given))

    def phase(self, index, given, tasks):
        fields = given | {
            "index": index,
            "start": when(given.get("start")),
            "end": when(given.get("end")),
            "execution_time_limit": given.get("execution_time_limit") or 600,
            "max_submissions_per_person": given.get("max_submissions", 100),
            "has_max_submissions": True,
        }
        own = sorted({tasks[each] for each in given["tasks"]}, key=lambda task: task.id)
        return {**clean(PHASE, fields), "tasks": own, **self.datasets(("public_data", "starting_kit"), given)}
