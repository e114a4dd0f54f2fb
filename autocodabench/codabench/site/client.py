"""The routes of a Codabench site that an organiser needs. The traps of each are met here, and nowhere else."""

import json
import threading
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

from pydantic import TypeAdapter, ValidationError

from autocodabench.codabench.bundle.competition import TASK_PARTS
from autocodabench.codabench.site import replies
from autocodabench.codabench.site.connection import Connection
from autocodabench.codabench.site.faults import SiteFault, SiteRefused
from autocodabench.codabench.site.patience import Patience
from autocodabench.codabench.site.storage import ShowProgress, Storage
from autocodabench.core.errors import InputError
from autocodabench.core.runs.records import first_fault

T = TypeVar("T")


class Site:
    """One site, as one user. With an empty token, as anyone."""

    def __init__(self, address: str, token: str, stop: threading.Event | None = None) -> None:
        self.address = address
        self.patience = Patience(stop or threading.Event())
        self.storage = Storage(address, self.patience)
        self._api = Connection(address, token, self.patience)
        self._stop = stop

    def as_anyone(self) -> "Site":
        return Site(self.address, "", self._stop)

    # Logging in

    def token_for(self, username: str, password: str) -> str:
        body = {"username": username, "password": password}
        reply = self._api.send("POST", "/api/api-token-auth/", "log you in", body, is_repeatable=True)
        return self._field(reply, "token", str)

    @cached_property
    def username(self) -> str:
        try:
            return self._field(self._api.read("/api/my_profile/", "name its user"), "username", str)
        except SiteRefused as refusal:
            if refusal.status in (401, 403):
                fix = f"Check AUTOCODABENCH_TOKEN, or run: autocodabench login --site {self.address}"
                raise InputError(f"{self.address} does not accept the token. {fix}") from None
            raise InputError(f"{self.address} is no Codabench site (HTTP {refusal.status}). Check --site.") from None

    # Files

    def store(self, file: Path, kind: str, name: str, show: ShowProgress | None = None) -> str:
        """Upload a file, and return its key. The name must be ASCII. The site takes it up only after `complete`."""
        body = {"type": kind, "request_sassy_file_name": name, "file_name": name, "file_size": file.stat().st_size}
        # If this arrives twice, the first leaves an empty entry that nothing uses.
        reply = self._api.send("POST", "/api/datasets/", f"take {name}", body, is_repeatable=True)
        self.storage.upload(self._field(reply, "sassy_url", str), file, show)
        return self._field(reply, "key", str)

    def complete(self, key: str) -> None:
        """Never for a bundle."""
        self._api.send("PUT", f"/api/datasets/completed/{quote(key)}/", "record an upload", is_repeatable=True)

    def dataset(self, key: str) -> replies.Dataset | None:
        listed = self._api.read_list("/api/datasets/", "list your files", key=key)
        return next((each for each in self._parse(listed, list[replies.Dataset]) if each.key == key), None)

    def address_of(self, key: str) -> str | None:
        """The signed address of a stored file, if the site gives it to this user."""
        url = _unless_hidden(lambda: self._api.redirect_of(f"/datasets/download/{quote(key)}/", "send a file"))
        return url if url and self.storage.serves(url) else None  # it may be the login page

    # Making a competition

    def unpack(self, key: str) -> int:
        """Start the unpacking, and return its id. Each call makes another competition."""
        reply = self._api.send("PUT", f"/api/datasets/completed/{quote(key)}/", "unpack the bundle")
        return self._field(reply, "status_id", int)

    def unpacking(self, status_id: int) -> replies.Unpacking | None:
        path = f"/api/competitions/{status_id}/creation_status/"
        reply = _unless_hidden(lambda: self._api.read(path, "report on the unpacking"))
        return self._parse(reply, replies.Unpacking) if reply else None

    # Reading one

    def own_competitions(self) -> list[replies.Listed]:
        listed = self._api.read_list("/api/competitions/", "list your competitions", mine="true", type="any")
        return self._parse(listed, list[replies.Listed])

    def find_competition(self, number: int) -> replies.SiteCompetition | None:
        reply = _unless_hidden(lambda: self._api.read(f"/api/competitions/{number}/", f"show competition {number}"))
        return self._parse(reply, replies.SiteCompetition) if reply else None

    def competition(self, number: int) -> replies.SiteCompetition:
        """One that this user organises."""
        found = self.find_competition(number)
        if found is None or found.whitelist_emails is None:
            raise InputError(
                f"{self.address} has no competition {number} that {self.username} organises. Check the number and the"
                " token."
            )
        return found

    def task(self, task: replies.SiteTask) -> replies.TaskDetail:
        """A collaborator may not read the task itself, but the competition names its parts."""
        reply = _unless_hidden(lambda: self._api.read(f"/api/tasks/{task.id}/", "show a task"))
        named = {each.type: each.key for each in task.public_datasets if each.type in TASK_PARTS}
        return self._parse(reply or named, replies.TaskDetail)

    def listed_task(self, task: replies.SiteTask) -> replies.Reply | None:
        """Only the list of a user's own tasks says when ingestion runs. Its search misreads some names."""
        for query in ({"search": task.name}, {}):
            listed = _unless_hidden(partial(self._api.read_list, "/api/tasks/", "list your tasks", **query))
            for each in self._parse(listed or [], list[replies.Listed]):
                if each.id == task.id:
                    return each
        return None

    def archives(self, number: int) -> replies.Archives:
        reply = self._api.read(f"/api/competitions/{number}/get_files/", "list the competition's files")
        return self._parse(reply, replies.Archives)

    def all_that_is_shown(self, number: int) -> str:
        """The replies that this user gets about a competition and its submissions, as one text."""
        competition = _unless_hidden(lambda: self._api.read(f"/api/competitions/{number}/", "show the competition"))
        submissions = _unless_hidden(lambda: self._submissions(number))
        return json.dumps([competition, submissions])

    def start_export(self, number: int) -> None:
        body = {"keys_instead_of_files": False}
        self._api.send("POST", f"/api/competitions/{number}/create_dump/", "export the competition", body)

    def leaderboard(self, phase: int) -> list[int]:
        """The ids of the submissions on it, best first. With several tasks, each is that of a child."""
        reply = self._api.read(f"/api/phases/{phase}/get_leaderboard/", "show a leaderboard")
        return [each.id for each in self._field(reply, "submissions", list[replies.Listed])]

    # Changing one

    def change_competition(self, number: int, values: dict[str, Any]) -> None:
        """`pages` is the whole list. The list of allowed addresses is replaced by every change, so it is sent back."""
        body = values | {"whitelist_emails": self.competition(number).whitelist_emails}
        self._api.set(f"/api/competitions/{number}/", "change the competition", body)

    def change_phase(self, phase: int, values: dict[str, Any]) -> None:
        self._api.set(f"/api/phases/{phase}/", "change a phase", values)

    def change_task(self, task: replies.SiteTask, values: dict[str, Any]) -> None:
        """The site erases each part that is left out, so all four are sent."""
        now = self._parse(self._api.read(f"/api/tasks/{task.id}/", "show a task"), replies.TaskDetail)
        parts = {part: dataset.key if (dataset := now.value(part)) else None for part in TASK_PARTS}
        self._api.set(f"/api/tasks/{task.id}/", "change a task", parts | values)

    # Submissions

    def why_not_submit(self, phase: int) -> str | None:
        """Ask first: over a cap, a submission makes the site fail."""
        reply = self._api.read(f"/api/can_make_submission/{phase}/", "say whether you can submit")
        return None if self._field(reply, "can", bool) else str(reply.get("reason") or "It gives no reason")

    def submit(self, key: str, phase: int, only_tasks: list[int]) -> int:
        body: dict[str, Any] = {"data": key, "phase": phase}
        if only_tasks:
            body["tasks"] = only_tasks
        return self._field(self._api.send("POST", "/api/submissions/", "take a submission", body), "id", int)

    def submit_again(self, submission: int) -> int:
        """A new submission of the same file, to the tasks as they are now. No cap stops it."""
        reply = self._api.send("POST", f"/api/submissions/{submission}/re_run_submission/", "rerun a submission")
        return self._field(reply, "id", int)

    def release(self, submission: int) -> None:
        """Start a submission that waits for an organiser."""
        self._api.send("POST", f"/api/submissions/{submission}/run_submission/", "run a submission")

    def submission(self, number: int) -> replies.Submission | None:
        reply = _unless_hidden(lambda: self._api.read(f"/api/submissions/{number}/", "show a submission"))
        return self._parse(reply, replies.Submission) if reply else None

    def submissions(self, competition: int) -> list[replies.Submission]:
        """The oldest first. One that arrives between two pages makes another appear twice."""
        unique = {each.id: each for each in self._parse(self._submissions(competition), list[replies.Submission])}
        return [unique[number] for number in sorted(unique)]

    def submission_files(self, number: int) -> dict[str, str]:
        """The signed addresses of its own file, as 'submission', and of its logs."""
        reply = self._api.read(f"/api/submissions/{number}/get_details/", f"name the files of submission {number}")
        logs = self._field(reply, "logs", list[dict[str, str]] | None) or []  # type: ignore[arg-type]
        files = {log.get("name", ""): log.get("data_file", "") for log in logs}
        return files | {"submission": self._field(reply, "data_file", str | None) or ""}  # type: ignore[arg-type]

    def delete_submission(self, number: int) -> None:
        path = f"/api/submissions/{number}/"
        try:
            self._api.send("DELETE", path, "delete a submission", is_repeatable=True)
        except SiteRefused as refusal:
            if refusal.status != 404:
                raise

    def _submissions(self, competition: int) -> list[Any]:
        return self._api.read_list("/api/submissions/", "list the submissions", phase__competition=competition)

    def _field(self, reply: Any, key: str, kind: type[T]) -> T:
        return self._parse(reply.get(key) if isinstance(reply, dict) else None, kind)

    def _parse(self, reply: Any, kind: type[T]) -> T:
        try:
            return TypeAdapter(kind).validate_python(reply)
        except ValidationError as error:
            raise SiteFault(
                f"{self.address} gave a reply that is not understood ({first_fault(error)}). Its release may be newer"
                " than this AutoCodabench."
            ) from None


def _unless_hidden(ask: Callable[[], T]) -> T | None:
    """What a user may not see is usually 'not found'."""
    try:
        return ask()
    except SiteRefused as refusal:
        if refusal.status in (403, 404):
            return None
        raise
