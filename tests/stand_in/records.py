"""What the site remembers, and the changes that an organiser can make to it."""

import secrets
import threading
import uuid
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import count

from stand_in.fields import COMPETITION, DATASET, PAGE, PHASE, clean
from stand_in.storage import Storage, stored_name
from stand_in.wire import Refusal


def now():
    return datetime.now(UTC)


class Record:
    def __init__(self, **fields):
        self.set(**fields)

    def set(self, **fields):
        vars(self).update(fields)

    def pick(self, *names):
        """These fields as JSON has them."""
        values = {name: getattr(self, name) for name in names}
        return {k: v.isoformat().replace("+00:00", "Z") if isinstance(v, datetime) else v for k, v in values.items()}


class Table(list):
    def __init__(self, first_id):
        self.ids = count(first_id)

    def add(self, **fields):
        self.append(Record(id=next(self.ids), key=str(uuid.uuid4()), created_when=now(), **fields))
        return self[-1]

    def where(self, **fields):
        return [row for row in self if all(getattr(row, name) == value for name, value in fields.items())]

    def find(self, **fields):
        return next(iter(self.where(**fields)), None)

    def get(self, id):
        if row := self.find(id=int(id)):
            return row
        raise Refusal(404, "Not found.")

    def named(self, field, **fields):
        """The record that a field of a request refers to."""
        if row := self.find(**fields):
            return row
        raise Refusal(400, {field: [f"No object has {fields}."]})

    def drop(self, rows):
        self[:] = [row for row in self if row not in rows]


class Records:
    def __init__(self):
        # Each kind counts from its own start, so that an id of the wrong kind finds nothing. Entries are submissions.
        self.competitions, self.phases, self.tasks, self.entries = Table(11), Table(201), Table(401), Table(601)
        self.users, self.datasets, self.unpackings, self.solutions = Table(1001), Table(2001), Table(7001), Table(1)
        self.other_ids = count(9001)  # of pages, leaderboards, columns and scores
        self.storage = Storage()
        self.lock = threading.RLock()
        self.stopped = threading.Event()
        self.errors = []

    @contextmanager
    def noting_errors(self):
        """Keeps what goes wrong on another thread, for the test to see when the site stops."""
        try:
            yield
        except Exception as error:
            self.errors.append(error)

    def in_background(self, work, *arguments):
        threading.Thread(target=self.noting_errors()(work), args=arguments, daemon=True).start()

    def user(self, name):
        return self.users.find(username=name) or self.users.add(
            username=name, email=f"{name}@example.org", password=f"{name}-password", token=secrets.token_hex(20)
        )

    def add_dataset(self, owner, kind, file_name, content=b"", /, **fields):
        dataset = self.datasets.add(**clean(DATASET, {"type": kind, "request_sassy_file_name": file_name}))
        dataset.set(owner=owner, path=self.storage.add(file_name, content), stored_name=stored_name(file_name))
        dataset.set(file_size=float(len(content)), was_created_by_competition=False)
        dataset.set(**fields)
        dataset.name = dataset.name or f"{owner.username} - {kind}"
        return dataset

    def content(self, dataset):
        return dataset and self.storage.files[dataset.path]

    def delete_dataset(self, dataset):
        self.datasets.drop([dataset])
        self.storage.files.pop(dataset.path, None)

    def storage_used(self, user):
        return sum(dataset.file_size for dataset in self.datasets.where(owner=user))

    def phases_of(self, competition):
        return sorted(self.phases.where(competition=competition), key=lambda phase: phase.index)

    def submissions_to(self, competition):
        return [each for each in self.entries if each.phase.competition is competition]

    def used(self, phase, user):
        """How many submissions count against the caps: today, and in all."""
        own = self.entries.where(phase=phase, owner=user, parent=None)
        days = [each.created_when.date() for each in own if each.status != "Failed"]
        return days.count(now().date()), len(days)

    def delete_phases(self, phases):
        self.entries.drop([each for each in self.entries if each.phase in phases])
        self.phases.drop(phases)

    def phase_changes(self, given):
        changes = clean(PHASE, given, partial=True)
        for name in {"public_data", "starting_kit"} & set(given):
            if given[name] is not None and not str(given[name]).isdigit():
                raise Refusal(400, {name: ["Incorrect type. Expected pk value."]})
            changes[name] = given[name] and self.datasets.named(name, id=int(given[name]))
        if "tasks" in given:
            changes["tasks"] = [self.tasks.named("tasks", key=key) for key in given["tasks"]]
        return changes

    def change_competition(self, competition, given):
        """All or nothing. Pages and phases are whole lists: what is left out is deleted."""
        changes = clean(COMPETITION, given, partial=True)
        if "whitelist_emails" in given:
            changes["whitelist_emails"] = [email.lower() for email in given["whitelist_emails"]]
        if "pages" in given:
            old, pages = {page["id"]: page for page in competition.pages}, []
            for page in given["pages"]:
                base = old.get(page.get("id")) or {"id": next(self.other_ids)}
                pages.append(base | clean(PAGE, base | page))
            changes["pages"] = sorted(pages, key=lambda page: page["index"])
        if "phases" in given:
            if not given["phases"]:
                raise Refusal(400, {"phases": ["At least one phase is needed."]})
            kept = {
                self.phases.named("phases", id=each.get("id"), competition=competition): clean(PHASE, each, True)
                for each in given["phases"]
            }
            self.delete_phases([phase for phase in self.phases_of(competition) if phase not in kept])
            for phase, fields in kept.items():
                phase.set(**fields)
        competition.set(**changes)
