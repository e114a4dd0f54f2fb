"""A bundle of a competition as it is on the site now. The site's own export cuts dates, and leaves out the kit."""

from datetime import datetime
from pathlib import Path

import yaml

from autocodabench.codabench.bundle.archive import write_zip
from autocodabench.codabench.bundle.competition import TASK_PARTS, YAML_FILE
from autocodabench.codabench.bundle.tree import Entry, Tree, bytes_entry, file_entry
from autocodabench.codabench.site.client import Site
from autocodabench.codabench.site.faults import SiteFault
from autocodabench.codabench.site.replies import Reply, SiteCompetition, SitePhase, SiteTask
from autocodabench.compiler.assets import draw_logo
from autocodabench.core.text import slugify
from autocodabench.publishing.site_files import SiteFiles
from autocodabench.publishing.wanted import DATES, FLAGS, FREE_TEXTS, PHASE_FILES, PHASE_FLAGS, Values, site_value

SETTINGS = ("title", "docker_image", "competition_type", "fact_sheet", *FREE_TEXTS, *FLAGS)
BOARD_SETTINGS = ("title", "key", "primary_index", "hidden", "submission_rule")
COLUMN_SETTINGS = ("title", "key", "index", "sorting", "precision", "hidden")


class Export:
    """Gathers the bundle's files while it words competition.yaml."""

    def __init__(self, site: Site, live: SiteCompetition, files: SiteFiles) -> None:
        self.left_out: list[str] = []  # what the site does not give out, and no score depends on
        self._site = site
        self._live = live
        self._files = files
        self._entries: dict[str, Entry] = {}
        self._indexes = {task.id: index for index, task in enumerate(live.tasks)}

    def write(self, target: Path) -> None:
        live = self._live
        document = {"version": 2} | _stated(live, SETTINGS)
        document["image"] = self._logo()
        document["terms"] = self._text("terms.md", live.value("terms"))
        document["pages"] = [
            {"title": page.title, "file": self._text(f"{number}-{slugify(page.title, 'page')}.md", page.content)}
            for number, page in enumerate(live.pages, 1)
        ]
        document["tasks"] = [self._task(task) for task in live.tasks]
        document["solutions"] = self._solutions()
        document["phases"] = [self._phase(phase) for phase in live.phases]
        document["leaderboards"] = [
            _stated(board, BOARD_SETTINGS) | {"columns": list(map(_column, board.columns))}
            for board in live.leaderboards[:1]
        ]
        self._entries[YAML_FILE] = bytes_entry(yaml.safe_dump(document, sort_keys=False, allow_unicode=True).encode())
        write_zip(Tree(live.title, self._entries), target)

    def _logo(self) -> str:
        logo = self._files.logo()
        if logo is None:
            self.left_out.append("the logo")
        name = "logo.jpg" if logo and logo.startswith(b"\xff\xd8") else "logo.png"
        self._entries[name] = bytes_entry(logo or draw_logo(self._live.title))
        return name

    def _text(self, name: str, content: str | None) -> str:
        self._entries[f"pages/{name}"] = bytes_entry(f"{content or ''}\n".encode())
        return f"pages/{name}"

    def _file(self, name: str, key: str) -> str | None:
        path = self._files.path(key)
        if path is None:
            return None
        self._entries[name] = file_entry(path)
        return name

    def _task(self, task: SiteTask) -> Values:
        index = self._indexes[task.id]
        listed = self._site.listed_task(task) or task
        values = {"index": index} | _stated(listed, ("name", "description", "ingestion_only_during_scoring"))
        detail = self._site.task(task)
        for part in TASK_PARTS:
            if dataset := detail.value(part):
                values[part] = self._file(f"task_{index}/{part}.zip", dataset.key)
                if values[part] is None:
                    raise SiteFault(f"{self._site.address} does not give out the {part} of the task '{task.name}'.")
        return values

    def _solutions(self) -> list[Values]:
        tasks_of: dict[str, list[int]] = {}
        for task in self._live.tasks:
            for solution in task.solutions:
                if solution.data:
                    tasks_of.setdefault(solution.data, []).append(self._indexes[task.id])
        solutions: list[Values] = []
        for key, tasks in tasks_of.items():
            if path := self._file(f"solutions/solution_{len(solutions)}.zip", key):
                solutions.append({"index": len(solutions), "path": path, "tasks": tasks})
            else:
                self.left_out.append("a solution")
        return solutions

    def _phase(self, phase: SitePhase) -> Values:
        values = _stated(phase, ("index", "name", "description", "execution_time_limit", *PHASE_FLAGS))
        for key in DATES:
            if moment := site_value(phase, key, ""):
                values[key] = datetime.fromisoformat(moment).replace(tzinfo=None).isoformat(" ")
        values["max_submissions"] = site_value(phase, "max_submissions_per_person", 0)
        values["max_submissions_per_day"] = site_value(phase, "max_submissions_per_day", 0)
        values["tasks"] = [self._indexes[task.id] for task in phase.tasks]
        for kind in PHASE_FILES:
            dataset = phase.value(kind)
            if dataset and (path := self._file(f"phase_{phase.index}/{kind}.zip", dataset.key)):
                values[kind] = path
            elif dataset:
                self.left_out.append(f"the {kind} of '{phase.name}'")
        return values


def _stated(reply: Reply, keys: tuple[str, ...]) -> Values:
    return {key: reply.value(key) for key in keys if reply.value(key) not in (None, "")}


def _column(column: Reply) -> Values:
    values = _stated(column, COLUMN_SETTINGS)
    if column.value("computation"):
        values["computation"] = column.value("computation")
        values["computation_indexes"] = site_value(column, "computation_indexes", [])
    return values
