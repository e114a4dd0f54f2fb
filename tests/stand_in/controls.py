"""What a test holds: the running site, and the means to look into it, change it and make it fail."""

import re
from copy import deepcopy
from functools import partial

from stand_in import organiser_routes, routing, scoring, shapes, submission_routes  # noqa: F401 (they add routes)
from stand_in.fields import COMPETITION, PHASE
from stand_in.records import Record, Records
from stand_in.wire import BREAKS, Server


def check_names(fields, *known):
    if unknown := set(fields) - set(known):
        raise TypeError(f"cannot edit {sorted(unknown)}")


class StandIn(Records):
    """Runs inside a `with` block, whose end raises whatever a callback, a hook or the site itself raised."""

    def __init__(self, score=None):
        super().__init__()
        self.score = score  # (task, zip) -> {column key: number}, or None to fail; unset, every column gets 0.5
        self.after_unpacking = None  # (competition id), before anyone can see the competition
        self.on_request = None  # (method, path, done); never with done=True for a request that `fail` keeps undone
        self.paged = False
        self.hides_reference_data = False
        self.serves_single_files = True  # a later release may not
        self.queues = []  # the keys of those that exist
        self.quota = 15  # GB
        self.requests = []
        self.faults = []
        self.token = self.add_user("organiser")

    def __enter__(self):
        self.servers = Server(self, partial(routing.answer, self)), Server(self, self.storage.answer)
        self.url, self.storage.url = (server.url for server in self.servers)
        return self

    def __exit__(self, *_):
        self.stopped.set()
        for server in self.servers:
            server.stop()
        if self.errors:
            raise self.errors[0]

    def add_user(self, name):
        with self.lock:
            return self.user(name).token

    def submit(self, name, phase_id, content, file_name="submission.zip"):
        """Registers the user and scores their zip at once, whatever the caps."""
        with self.lock:
            user, phase = self.user(name), self.phases.get(phase_id)
            phase.competition.participants[user] = "approved"
            data = self.add_dataset(user, "submission", "submission.zip", content, stored_name=file_name)
            submission = scoring.create(self, user, phase, data)
        scoring.run(self, submission, phase.tasks, pause=lambda seconds: None)
        with self.lock:
            if submission.scores and phase.competition.board.submission_rule.startswith("Add"):
                scoring.put_on_board(self, submission)
        return submission.id

    def competition(self, id):
        with self.lock:
            competition = self.competitions.get(id)
            return deepcopy(shapes.competition_detail(self, competition, competition.owner))

    def competition_ids(self):
        with self.lock:
            return [competition.id for competition in self.competitions]

    def submissions(self, competition_id):
        with self.lock:
            competition = self.competitions.get(competition_id)
            return [shapes.submission(self, each, competition.owner) for each in self.submissions_to(competition)[::-1]]

    def dataset_bytes(self, key):
        with self.lock:
            return self.content(self.datasets.named("key", key=key))

    def task(self, task_id):
        with self.lock:
            task = self.tasks.get(task_id)
            return shapes.task_detail(self, task, task.owner)

    def edit_competition(self, id, **fields):
        """Takes what a PATCH takes, but keeps the whitelist if none is given."""
        check_names(fields, *COMPETITION, "whitelist_emails", "pages", "phases")
        with self.lock:
            self.change_competition(self.competitions.get(id), fields)

    def edit_phase(self, id, **fields):
        check_names(fields, *PHASE, "public_data", "starting_kit", "tasks")
        with self.lock:
            self.phases.get(id).set(**self.phase_changes(fields))

    def fail(self, method, path_regex, how, times=1, skip=0):
        """Breaks `times` requests in whose path and query the pattern is found, after letting `skip` of them pass.

        A status refuses with an HTML page and "reset" closes the connection, both with nothing done. The rest do the
        work first: "drop" closes with no reply, "hang" holds on until the site stops, "cut" sends half of the body.
        """
        if not isinstance(how, int) and how not in BREAKS:
            raise ValueError(f"no such failure: {how}")
        with self.lock:
            self.faults.append(Record(method=method, pattern=re.compile(path_regex), how=how, times=times, skip=skip))

    def arrived(self, method, path, had_authorization):
        """Notes a request, and says how it is to fail, if at all."""
        with self.lock:
            self.requests.append((method, path, had_authorization))
            for fault in self.faults:
                if fault.times and fault.method == method and fault.pattern.search(path):
                    if not fault.skip:
                        fault.times -= 1
                        return fault.how
                    fault.skip -= 1
        return None
