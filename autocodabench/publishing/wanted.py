"""What a site stores for a bundle, under the API's names. Both sides are put into one form, so that they compare."""

from datetime import UTC, datetime
from typing import Any, NamedTuple

from autocodabench.codabench.bundle.competition import YAML_FILE, Phase
from autocodabench.codabench.bundle.document import Node, load_yaml
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.codabench.checks.fields import MAX_PAGE_BYTES, Fields
from autocodabench.codabench.checks.reading import read_bundle
from autocodabench.codabench.checks.version2 import in_order
from autocodabench.codabench.site.replies import Reply
from autocodabench.core.decoding import MAX_TEXT_BYTES, decode
from autocodabench.core.results import Column

Values = dict[str, Any]

# Each with the site's default. The old format has only the first group.
SHARED_FLAGS = {
    "enable_detailed_results": False,
    "show_detailed_results_in_submission_panel": True,
    "show_detailed_results_in_leaderboard": True,
    "auto_run_submissions": True,
    "make_programs_available": False,
    "make_input_data_available": False,
}
FLAGS = SHARED_FLAGS | {
    "registration_auto_approve": False,
    "can_participants_make_submissions_public": True,
    "forum_enabled": True,
}
PHASE_FLAGS = ("auto_migrate_to_this_phase", "hide_output", "hide_prediction_output", "hide_score_output")
FREE_TEXTS = ("description", "reward", "contact_email")  # a bundle that leaves one out leaves it to the site's editor
CAPS = ("max_submissions_per_day", "max_submissions_per_person")
PHASE_FILES = ("public_data", "starting_kit")
DATES = ("start", "end")


class Page(NamedTuple):
    """A page's title and its text."""

    title: str
    content: str


class WantedPhase(NamedTuple):
    """A phase's settings, and the paths of its files. A file that is named by a key of the site is left out."""

    phase: Phase
    settings: Values
    files: dict[str, str | None]


class Wanted:
    """A valid bundle, as the site would store it."""

    def __init__(self, files: Tree) -> None:
        self.files = files
        self.competition = read_bundle(files).competition
        self.is_old_format = self.competition.version == 1
        self._fields = Fields(files)
        self._root = load_yaml(decode(files.read(YAML_FILE, MAX_TEXT_BYTES)) or "", YAML_FILE)[0]

    @property
    def settings(self) -> Values:
        root = self._root
        flags = SHARED_FLAGS if self.is_old_format else FLAGS
        settings: Values = {"title": as_stored(self.competition.title), "docker_image": self.competition.image}
        settings |= {flag: self._fields.flag(root[flag], default) for flag, default in flags.items()}
        if self.is_old_format:
            return settings | {"terms": self._text_of(root["html"]["terms"])}
        settings |= _stated_texts(root, FREE_TEXTS)
        settings["terms"] = self._text_of(root["terms"])
        settings["competition_type"] = root["competition_type"].value or "competition"
        if root["fact_sheet"].present:
            settings["fact_sheet"] = root["fact_sheet"].value or None
        return settings

    @property
    def pages(self) -> list[Page]:
        if self.is_old_format:
            html = self._root["html"]
            return [Page(as_stored(title), self._text_of(html[title])) for title in html.value if title != "terms"]
        entries = self._root["pages"].entries()
        return [Page(as_stored(each["title"].value), self._text_of(each["file"])) for each in entries]

    @property
    def phases(self) -> list[WantedPhase]:
        if self.is_old_format:
            return [WantedPhase(phase, _schedule_of(phase), {}) for phase in self.competition.phases]
        nodes = in_order(self._fields, self._root["phases"].entries(), "index", 0)
        return [self._phase(phase, node) for phase, node in zip(self.competition.phases, nodes, strict=True)]

    @property
    def leaderboard(self) -> Values:
        if self.is_old_format:
            return {"primary_index": self.competition.primary_index}
        board = self._root["leaderboards"].entries()[0]
        return {
            "title": as_stored(board["title"].value),
            "hidden": self._fields.flag(board["hidden"]),
            "primary_index": self.competition.primary_index,
            "submission_rule": self.competition.submission_rule,
        }

    @property
    def logo(self) -> str | None:
        return self._fields.file(self._root["image"])

    def task_settings(self, position: int) -> Values:
        """Of the task at this place in the bundle's list."""
        task = self.competition.tasks[position]
        settings: Values = {
            "name": as_stored(task.name),
            "ingestion_only_during_scoring": task.ingestion_during_scoring,
        }
        if self.is_old_format:
            return settings
        node = self._root["tasks"].entries()[position]
        return {} if node["key"].present else settings | _stated_texts(node, ("description",))

    def _phase(self, phase: Phase, node: Node) -> WantedPhase:
        settings = _schedule_of(phase) | _stated_texts(node, ("description",))
        settings |= {flag: self._fields.flag(node[flag]) for flag in PHASE_FLAGS}
        paths = {"public_data": phase.public_data, "starting_kit": phase.starting_kit}
        files = {kind: path for kind, path in paths.items() if path is not None or not node[kind].value}
        return WantedPhase(phase, settings, files)

    def _text_of(self, node: Node) -> str:
        path = self._fields.file(node)
        return as_stored(self.files.read(path, MAX_PAGE_BYTES).decode()) if path else ""


def column_settings(column: Column) -> Values:
    settings = column.model_dump(include={"title", "index", "sorting", "precision", "hidden", "computation"})
    return settings | {"title": as_stored(column.title), "computation_indexes": column.computation_indexes}


def as_stored(text: object) -> str:
    """The site reads every kind of line break as one, and strips the ends."""
    return "" if text is None else str(text).replace("\r\n", "\n").replace("\r", "\n").strip()


def site_value(reply: Reply, key: str, like: object) -> Any:
    """A setting of the site, in the form in which `Wanted` has it. `like` is such a value."""
    value = reply.value(key)
    if key in DATES:
        return _moment(datetime.fromisoformat(value)) if value else None
    if key in CAPS:
        return (value or None) if reply.value("has_max_submissions") is not False else None
    if key == "computation_indexes":
        return [int(index) for index in value or []]
    if key in ("computation", "fact_sheet"):
        return value or None
    return as_stored(value) if isinstance(like, str) else value


def _schedule_of(phase: Phase) -> Values:
    return {
        "name": as_stored(phase.name),
        "start": _moment(phase.start),
        "end": _moment(phase.end),
        "execution_time_limit": phase.time_limit,
        "max_submissions_per_day": phase.max_per_day,
        "max_submissions_per_person": phase.max_submissions,
    }


def _stated_texts(node: Node, keys: tuple[str, ...]) -> Values:
    return {key: as_stored(node[key].value) for key in keys if node[key].present}


def _moment(moment: datetime | None) -> str | None:
    if moment is None:
        return None
    in_utc = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    return f"{in_utc.isoformat()}Z"
