"""Changing a live competition. What is replaced is saved first, and each request can be repeated."""

import logging
import shutil
from pathlib import Path

from autocodabench.codabench.bundle.archive import write_zip
from autocodabench.codabench.site.client import Site
from autocodabench.codabench.site.faults import GOES_ON, SiteFault
from autocodabench.codabench.site.replies import SiteCompetition, SitePhase
from autocodabench.core.files import replacing, write_json
from autocodabench.core.runs.records import FORMAT
from autocodabench.core.text import slugify
from autocodabench.publishing.comparing import Comparison, Difference, Replacement, Target
from autocodabench.publishing.wanted import Values

log = logging.getLogger("autocodabench")


def save_replaced(site: Site, comparison: Comparison, folder: Path) -> None:
    """All of the site's settings and pages, and each file that is about to be replaced."""
    files: dict[str, str] = {}  # the key of each
    for difference in comparison.differences:
        key = difference.replacement.old_key if difference.replacement else None
        if key is None:
            continue
        source = comparison.files.path(key)
        if source is None:
            raise SiteFault(f"{difference.change.what} cannot be fetched and saved, so nothing is changed.")
        name = f"{len(files) + 1}-{slugify(difference.change.what, 'file')}.zip"
        with replacing(folder / name) as partial:
            shutil.copyfile(source, partial)
        files[name] = key
    live = comparison.live
    tasks = [site.task(task).model_dump(mode="json") for task in live.tasks]
    saved = {"site": site.address, "competition": live.model_dump(mode="json"), "tasks": tasks, "files": files}
    write_json(folder / "before.json", {"format": FORMAT} | saved, mode=0o600)


def apply_changes(site: Site, differences: list[Difference], scratch: Path) -> None:
    """All files are uploaded before anything changes, so that old and new parts are mixed for a moment at most."""
    requests: dict[tuple[type, int], tuple[Target, Values, list[Difference]]] = {}
    for difference in differences:
        if target := difference.target:
            _, values, covered = requests.setdefault((type(target), target.id), (target, {}, []))
            values |= difference.values
            if difference.replacement:
                values[difference.replacement.kind] = _upload(site, target, difference.replacement, scratch)
            covered.append(difference)
    for target, values, covered in requests.values():
        _send(site, target, values)
        for difference in covered:
            difference.change.changed = True
            log.info("  Changed %s", difference.change.what)


def _upload(site: Site, target: Target, replacement: Replacement, scratch: Path) -> str | int | None:
    """What names the new file: a task takes its key, and a phase its id."""
    if replacement.new is None:
        return None
    archive = scratch / f"{replacement.kind}.zip"
    write_zip(replacement.new, archive)
    key = site.store(archive, replacement.kind, archive.name)
    site.complete(key)
    if not isinstance(target, SitePhase):
        return key
    dataset = site.dataset(key)
    if dataset is None or dataset.id is None:
        raise SiteFault(f"{site.address} does not list the {replacement.kind} that it was just given. {GOES_ON}")
    return dataset.id


def _send(site: Site, target: Target, values: Values) -> None:
    if isinstance(target, SiteCompetition):
        site.change_competition(target.id, values)
    elif isinstance(target, SitePhase):
        site.change_phase(target.id, values)
    else:
        site.change_task(target, values)
