"""The programs and data that a site holds for a competition, fetched into a folder. A key's file never changes."""

import logging
from functools import cached_property
from pathlib import Path

from autocodabench.codabench.bundle.archive import write_zip
from autocodabench.codabench.bundle.competition import TASK_PARTS
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.codabench.checks.reading import read_bundle
from autocodabench.codabench.site.client import Site
from autocodabench.codabench.site.faults import GOES_ON, SiteFault
from autocodabench.codabench.site.replies import Link, SiteCompetition
from autocodabench.core.text import slugify
from autocodabench.publishing.pairing import pair_in_phase

log = logging.getLogger("autocodabench")
EXPORT_SECONDS = 1800


class SiteFiles:
    """Each file is fetched once."""

    def __init__(self, site: Site, live: SiteCompetition, folder: Path, *, may_export: bool) -> None:
        """`may_export` lets the site export the competition, if it serves no single files. That stays in its quota."""
        self._site = site
        self._live = live
        self._folder = folder
        self._may_export = may_export

    def path(self, key: str) -> Path | None:
        """None if the site does not give it out."""
        target = self._folder / f"{slugify(key, 'file')}.zip"
        if target.exists():
            return target
        if url := self._site.address_of(key):
            self._site.storage.download(url, target)
        elif self._may_export and key in self._task_parts and key in self._exported:
            write_zip(self._exported[key], target)
        return target if target.exists() else None

    def contents(self, key: str) -> Tree | None:
        path = self.path(key)
        return Tree.of(path, skip_links=True) if path else None

    def logo(self) -> bytes | None:
        if not self._live.logo or not self._site.storage.serves(self._live.logo):
            return None
        self._site.storage.download(self._live.logo, self._folder / "logo")
        return (self._folder / "logo").read_bytes()

    @cached_property
    def _task_parts(self) -> dict[str, tuple[int, str]]:
        """For each key, the id of a task that has it, and as which part."""
        found: dict[str, tuple[int, str]] = {}
        for task in self._live.tasks:
            detail = self._site.task(task)
            found |= {dataset.key: (task.id, part) for part in TASK_PARTS if (dataset := detail.value(part))}
        return found

    @cached_property
    def _exported(self) -> dict[str, Tree]:
        """An export has the tasks' parts as they are. Its dates are cut, and it has no kit, so only those are taken."""
        export = Tree.of(self._export())
        competition = read_bundle(export).competition
        paths: dict[tuple[int, str], str] = {}
        for phase, live_phase in zip(competition.phases, self._live.phases, strict=False):
            pairs = pair_in_phase(competition.tasks_of(phase), live_phase.tasks) or {}
            for task in competition.tasks:
                if task.index in pairs:
                    paths |= {(pairs[task.index].id, part): path for part, path in task.parts.items()}
        return {key: export.part(paths[place]) for key, place in self._task_parts.items() if place in paths}

    def _export(self) -> Path:
        log.info("The site serves no single files, so it is asked for an export.")
        earlier = {each.name for each in self._site.archives(self._live.id).dumps}
        self._site.start_export(self._live.id)

        def newest() -> Link | None:
            return next((each for each in self._site.archives(self._live.id).dumps if each.name not in earlier), None)

        link = self._site.patience.until(newest, EXPORT_SECONDS)
        if link is None:
            raise SiteFault(f"{self._site.address} has not exported the competition in half an hour. {GOES_ON}")
        self._site.storage.download(link.url, self._folder / "export.zip")
        return self._folder / "export.zip"
