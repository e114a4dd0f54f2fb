"""The parts of the site's replies that we read. Settings stay open, as we send them back as they came."""

from typing import Any

from pydantic import ConfigDict, Field, field_validator

from autocodabench.core.results import Record, Scores

ENDED = ("Finished", "Failed", "Cancelled")


class Reply(Record):
    """Keeps every key that the site sent."""

    model_config = ConfigDict(extra="allow")

    def value(self, key: str) -> Any:
        return getattr(self, key) if key in type(self).model_fields else (self.model_extra or {}).get(key)

    def has(self, key: str) -> bool:
        return key in self.model_fields_set


class Dataset(Reply):
    """One stored file."""

    key: str
    id: int | None = None
    type: str = ""
    file_size: float | None = None


class SiteSolution(Reply):
    """A solution that the bundle declared."""

    data: str | None = None  # the key of its file


class SiteTask(Reply):
    """A task, as its phase lists it."""

    id: int
    name: str = ""
    solutions: list[SiteSolution] = []
    public_datasets: list[Dataset] = []


class TaskDetail(Reply):
    """A task with its programs and data."""

    ingestion_program: Dataset | None = None
    scoring_program: Dataset | None = None
    input_data: Dataset | None = None
    reference_data: Dataset | None = None
    competitions: list[dict[str, Any]] = []  # all that use it

    @field_validator("ingestion_program", "scoring_program", "input_data", "reference_data", mode="before")
    @classmethod
    def _may_be_a_key(cls, value: object) -> object:
        return {"key": value} if isinstance(value, str) else value


class SitePhase(Reply):
    """A phase, with its settings."""

    id: int
    index: int = 0
    name: str = ""
    tasks: list[SiteTask] = []
    public_data: Dataset | None = None
    starting_kit: Dataset | None = None


class SitePage(Reply):
    """A page, with its text."""

    id: int
    title: str
    content: str | None = None
    index: int = 0


class SiteBoard(Reply):
    """A leaderboard's settings."""

    columns: list[Reply] = []


class SiteCompetition(Reply):
    """A competition, with its settings."""

    id: int
    title: str
    published: bool = False
    logo: str | None = None
    pages: list[SitePage] = []
    phases: list[SitePhase] = []
    leaderboards: list[SiteBoard] = []
    whitelist_emails: list[str] | None = None  # only its organisers are told
    secret_key: str | None = Field(default=None, repr=False, exclude=True)

    @field_validator("pages", "phases")
    @classmethod
    def _in_order(cls, items: list[Any]) -> list[Any]:
        return sorted(items, key=lambda each: each.index)

    @property
    def primary_column(self) -> str | None:
        """Its key."""
        for board in self.leaderboards[:1]:
            for column in board.columns:
                if column.value("index") == board.value("primary_index"):
                    return str(column.value("key"))
        return None

    @property
    def tasks(self) -> list[SiteTask]:
        """Each once, the oldest first."""
        unique = {task.id: task for phase in self.phases for task in phase.tasks}
        return [unique[number] for number in sorted(unique)]


class Listed(Reply):
    """A competition in a list."""

    id: int
    title: str = ""


class Unpacking(Reply):
    """How far the site is with an uploaded bundle."""

    status: str
    details: str | None = None
    resulting_competition: int | None = None


class SiteScore(Reply):
    """One column's score."""

    column_key: str
    score: float = Field(allow_inf_nan=False)


class Submission(Reply):
    """A submission. With several tasks, it has a child for each."""

    id: int
    status: str
    status_details: str | None = None
    owner: str = ""
    phase: int | None = None
    task: int | None = None
    parent: int | None = None
    children: list[int] = []
    has_children: bool = False
    filename: str | None = None
    created_when: str = ""
    scores: list[SiteScore] = []

    @field_validator("task", mode="before")
    @classmethod
    def _its_id(cls, task: object) -> object:
        return task.get("id") if isinstance(task, dict) else task

    @property
    def has_ended(self) -> bool:
        return self.status in ENDED

    @property
    def by_column(self) -> Scores:
        return {each.column_key: each.score for each in self.scores}


class Link(Reply):
    """A stored file's name and its signed address."""

    name: str | None = None
    url: str = Field(repr=False)


class Archives(Reply):
    """The bundle that a competition was made from, and its exports."""

    bundle: Link | None = None
    dumps: list[Link] = []
