"""The folder that `pull` writes, and its record of a competition's submissions. These keys are a stored format."""

from pathlib import Path

from autocodabench.core.results import Record, Scores
from autocodabench.core.runs.records import FORMAT, read_model

RECORD = "pulled.json"
BUNDLE = "bundle.zip"
SUBMISSIONS = "submissions"
MANIFEST = "manifest.yaml"


class PulledPhase(Record):
    """A phase of the site. Its place in the list is its place in the bundle."""

    id: int
    name: str
    tasks: list[str]  # their indexes in the bundle
    leaderboard: list[int]  # the ids of the entries on it, in the site's order


class PulledEntry(Record):
    """One submission, with the scores of all its tasks."""

    id: int
    name: str  # its id and its owner, safe as a file's name
    owner: str
    phase: int  # the id of its phase
    created: str
    status: str  # the site's word: Finished, Failed, Cancelled, or one for a step under way
    file_name: str  # as the participant called it. It is only ever shown.
    file: str | None = None  # relative to the record; None if the site no longer has it
    scores: dict[str, Scores] = {}  # by the index of the task


class Pulled(Record):
    """What a site held of one competition, when it was last pulled."""

    format: int = FORMAT
    site: str
    competition_id: int
    title: str
    submission_rule: str
    phases: list[PulledPhase] = []
    entries: list[PulledEntry] = []  # the oldest first


def pulled_around(path: Path) -> tuple[Path, Pulled] | None:
    """The pulled folder and its record, if `path` is such a folder or its folder of submissions."""
    folder = path.parent if path.name == SUBMISSIONS and not (path / RECORD).exists() else path
    record = read_model(folder / RECORD, Pulled)
    return (folder, record) if record else None
