"""A competition as the platform will store it, whichever version of competition.yaml described it."""

from dataclasses import dataclass, field
from datetime import datetime

from autocodabench.core.results import Column, CompetitionResult, Finding, Page, PhaseRow

YAML_FILE = "competition.yaml"
DEFAULT_IMAGE = "codalab/codalab-legacy:py37"
DEFAULT_TIME_LIMIT = 600
TASK_PARTS = ("ingestion_program", "scoring_program", "input_data", "reference_data")
TaskIndex = int | str


@dataclass
class Task:
    """The programs and data that score a submission."""

    index: TaskIndex
    name: str
    line: int | None
    parts: dict[str, str] = field(default_factory=dict)  # one of TASK_PARTS -> its path in the bundle
    ingestion_during_scoring: bool = False
    on_platform: bool = False  # it uses a task or data set that only the platform has
    path_faults: list[Finding] = field(default_factory=list)  # why some of its parts are not there


@dataclass
class Phase:
    """A period in which submissions to some tasks are taken, with its limits."""

    name: str
    line: int | None
    start: datetime | None
    end: datetime | None
    tasks: list[TaskIndex]
    time_limit: int = DEFAULT_TIME_LIMIT
    max_submissions: int | None = 100
    max_per_day: int | None = 5
    states_caps: bool = False
    states_time_limit: bool = False
    hides_logs: bool = False
    hides_predictions: bool = False
    hides_scores: bool = False
    names_kit: bool = False  # whether or not the bundle holds it
    public_data: str | None = None
    starting_kit: str | None = None


@dataclass
class Solution:
    """A submission that the bundle itself declares, and the tasks that it is for."""

    path: str
    tasks: list[TaskIndex]


@dataclass
class Competition:
    """All that competition.yaml says, with the site's defaults filled in."""

    version: int = 2
    title: str = ""
    image: str = DEFAULT_IMAGE
    image_line: int | None = None
    logo: str | None = None
    pages: list[str] = field(default_factory=list)  # their files
    tabs: list[Page] = field(default_factory=list)  # the same with their titles, in the site's order
    tasks: list[Task] = field(default_factory=list)
    phases: list[Phase] = field(default_factory=list)
    solutions: list[Solution] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)  # of the first leaderboard, the only one in use
    names_solution: bool = False  # whether or not the bundle holds it
    primary_index: int = 0
    submission_rule: str = "Add"
    shares_programs: bool = False
    shares_input_data: bool = False
    detailed_results: bool = False
    has_queue: bool = False

    @property
    def primary(self) -> Column | None:
        return next((column for column in self.columns if column.index == self.primary_index), None)

    @property
    def kits(self) -> list[str]:
        named = [phase.starting_kit for phase in self.phases if phase.starting_kit is not None]
        return list(dict.fromkeys(named))

    def task(self, index: TaskIndex) -> Task | None:
        return next((task for task in self.tasks if str(task.index) == str(index)), None)

    def phases_of(self, task: Task) -> list[Phase]:
        return [phase for phase in self.phases if task.index in phase.tasks]

    def tasks_of(self, phase: Phase) -> list[Task]:
        return [task for task in self.tasks if task.index in phase.tasks]

    def time_limit(self, task: Task) -> int:
        """The tightest limit under which this task runs."""
        return min((phase.time_limit for phase in self.phases_of(task)), default=DEFAULT_TIME_LIMIT)

    def name_of(self, task: Task) -> str:
        """What an organiser calls it: by its phase, unless that has other tasks too."""
        phases = self.phases_of(task)
        if phases and all(len(phase.tasks) == 1 for phase in phases):
            return " and ".join(phase.name for phase in phases)
        return task.name

    def describe_in(self, result: CompetitionResult) -> None:
        result.name = self.title or result.name
        result.docker_image = self.image
        result.columns = sorted(self.columns, key=lambda column: column.index)
        result.primary_metric = self.primary.key if self.primary else None
        result.task_names = {str(task.index): name for task in self.tasks if (name := self.name_of(task))}
        result.pages = self.tabs
        result.logo = self.logo
        result.phases = [
            PhaseRow(
                name=phase.name,
                start=phase.start.isoformat(" ", "seconds") if phase.start else None,
                end=phase.end.isoformat(" ", "seconds") if phase.end else None,
                max_submissions=phase.max_submissions,
                max_submissions_per_day=phase.max_per_day,
                execution_time_limit=phase.time_limit,
            )
            for phase in self.phases
        ]
