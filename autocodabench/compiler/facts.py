"""What a spec's data turned out to be."""

from typing import Literal

from autocodabench.core.results import Record
from autocodabench.spec.model import Task

ID = "id"  # the column of ids in every file that we write


class FileFacts(Record):
    """What the files of one column have in common."""

    holds: Literal["images", "text", "other"]
    count: int
    size: int  # of all, in bytes
    suffix: str  # the most frequent
    has_one_shape: bool = True
    has_one_mode: bool = True


class Doubt(Record):
    """Something about the data that builds, but that the organiser should look at."""

    field: str
    message: str
    fix: str


class Staged(Record):
    """What the rest of the compiler needs to know of a table. Columns have the names that the table gives them."""

    targets: list[str]
    header: list[str]
    features: list[str]
    text: list[str]  # the features that hold categories
    many_valued: list[str]
    has_gaps: bool
    dropped_rows: int
    groups: int = 0  # of a grouped split
    notes: list[str] = []  # what was assumed in reading it
    doubts: list[Doubt] = []
    others: list[str] = []  # the columns that are staged after the features
    numeric: list[str] = []  # of both
    added: list[str] = []  # features that count something, which a kind has added
    free_text: list[str] = []
    lists: list[str] = []
    files: dict[str, FileFacts] = {}
    context: list[str] = []  # those of the others that participants get
    for_metrics: list[str] = []  # the columns that metrics can read, beside the targets
    named: dict[str, str] = {}  # by the name that the spec gives it
    tags: list[str] = []  # all that occur in the targets, sorted
    separator: str = " "  # of the tags in one cell
    tokens: str | None = None  # the column that has one entry for each tag
    own_sizes: list[int] = []  # of the organiser's own split
    secret: str = ""  # a digest of the rows in their order, which no participant can work out


class Parameter(Record):
    """Of the organiser's metric function."""

    name: str
    required: bool
    by_position: bool


class Facts(Record):
    """What a spec's data turned out to be, once it was loaded and split."""

    kind: Task
    features: list[str]
    rows: int
    sizes: list[int]  # the training set, then each test set
    classes: list[int] | list[str]
    meanings: list[str]
    counts: list[list[int]]
    modules: dict[str, str | None]  # where the image keeps each name that the spec gives bare
    table: Staged | None = None
    parameters: dict[str, list[Parameter]] = {}  # of each own metric, by its field

    @property
    def targets(self) -> list[str]:
        return self.table.targets if self.table else ["target"]

    @property
    def tags(self) -> list[str]:
        return self.table.tags if self.table else []

    @property
    def files(self) -> dict[str, FileFacts]:
        return self.table.files if self.table else {}

    def column(self, name: str | None) -> str | None:
        """The table's name for a column that the spec names."""
        return self.table.named.get(name) if self.table and name else None

    @property
    def defaults(self) -> list[str]:
        """What was assumed in reading the data."""
        defaults = list(self.table.notes) if self.table else []
        if left_out := self.rows - sum(self.sizes):
            defaults.append(f"Rows that fall in no part of the split: {left_out} left out.")
        return defaults
