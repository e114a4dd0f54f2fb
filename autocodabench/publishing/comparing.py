"""Where a live competition differs from a bundle, and what would make them agree."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from autocodabench.codabench.bundle.competition import TASK_PARTS
from autocodabench.codabench.bundle.tree import BadArchive, Tree
from autocodabench.codabench.site.client import Site
from autocodabench.codabench.site.replies import Dataset, Reply, SiteCompetition, SitePhase, SiteTask
from autocodabench.core.findings import finding
from autocodabench.core.results import Finding
from autocodabench.core.site_results import SiteChange
from autocodabench.core.text import listing, printable, shorten
from autocodabench.publishing.pages import merge_pages
from autocodabench.publishing.pairing import pair_tasks
from autocodabench.publishing.site_files import SiteFiles
from autocodabench.publishing.wanted import CAPS, Values, Wanted, WantedPhase, column_settings, site_value

Target = SiteCompetition | SitePhase | SiteTask
AFFECT_SCORES = {"docker_image", "execution_time_limit", "ingestion_only_during_scoring", *TASK_PARTS}


class Replacement(NamedTuple):
    """A program or data set that takes the place of another. Either may be absent."""

    kind: str
    old_key: str | None
    new: Tree | None


class Difference(NamedTuple):
    """One difference, and how to remove it. Without a target, the API offers no safe way."""

    change: SiteChange
    target: Target | None = None
    values: Values = {}
    replacement: Replacement | None = None
    blocks: bool = False  # the other changes would break the competition without this one

    @property
    def affects_scores(self) -> bool:
        keys = {self.replacement.kind} if self.replacement else self.values.keys()
        return bool(keys & AFFECT_SCORES)


class Comparison:
    """A bundle beside a live competition."""

    def __init__(self, site: Site, live: SiteCompetition, wanted: Wanted, files: SiteFiles) -> None:
        self.live = live
        self.wanted = wanted
        self.files = files
        self.pairs = pair_tasks(wanted.competition, live)
        self.notes: list[Finding] = []  # what is left as it is
        self.unread: dict[str, str] = {}  # the files that the site does not give out, each with its kind
        self._site = site
        self.differences = list(self._all())

    @property
    def affects_scores(self) -> bool:
        return any(each.affects_scores for each in self.differences)

    @property
    def can_be_mended(self) -> bool:
        """Whether an update would change anything."""
        return any(each.target for each in self.differences)

    @property
    def unread_parts(self) -> list[str]:
        """Those of the unread files that scores depend on."""
        return [what for what, kind in self.unread.items() if kind in TASK_PARTS]

    def _all(self) -> Iterator[Difference]:
        yield from _settings("", self.live, self.wanted.settings, self.live)
        yield from self._pages()
        yield from self._leaderboard()
        if self.pairs is None:
            yield _blocking("phases and tasks", _live_layout(self.live), _layout(self.wanted))
            return
        for phase, live_phase in zip(self.wanted.phases, self.live.phases, strict=True):
            yield from self._phase(phase, live_phase)
        for position, task in enumerate(self.wanted.competition.tasks):
            if task.index in self.pairs:
                yield from self._task(position, self.pairs[task.index])

    def _pages(self) -> Iterator[Difference]:
        merged = merge_pages(self.wanted.pages, self.live.pages)
        for what, on_site, in_bundle in merged.changes:
            yield Difference(_change(what, on_site, in_bundle), self.live, {"pages": merged.pages})
        if merged.only_on_site:
            message = f"The site has pages that the bundle has not, and they are kept: {listing(merged.only_on_site)}."
            self.notes.append(finding("site-keeps", message, "If they are to go, delete them in the site's editor."))

    def _leaderboard(self) -> Iterator[Difference]:
        board = self.live.leaderboards[0] if self.live.leaderboards else None
        columns = {column.key.strip(): column for column in self.wanted.competition.columns}
        live_columns = {str(each.value("key")): each for each in board.columns} if board else {}
        if board is None or columns.keys() != live_columns.keys():
            yield _blocking("the leaderboard's columns", listing(live_columns), listing(columns))
            return
        yield from _settings("leaderboard", board, self.wanted.leaderboard, None)
        for key, column in columns.items():
            yield from _settings(f"column '{key}'", live_columns[key], column_settings(column), None)

    def _phase(self, wanted: WantedPhase, live: SitePhase) -> Iterator[Difference]:
        subject = f"phase '{live.name}'"
        caps = {cap: wanted.settings[cap] for cap in CAPS}
        for difference in _settings(subject, live, wanted.settings, live):
            if difference.values.keys() & caps.keys():  # one switch turns both on
                difference = difference._replace(values=caps | {"has_max_submissions": any(caps.values())})
            yield difference
        for kind, path in wanted.files.items():
            yield from self._file(subject, live, kind, live.value(kind), path)

    def _task(self, position: int, live: SiteTask) -> Iterator[Difference]:
        task = self.wanted.competition.tasks[position]
        subject = f"task '{live.name}'"
        detail = self._site.task(live)
        listed = self._site.listed_task(live)
        found = list(_settings(subject, listed or live, self.wanted.task_settings(position), live))
        for part in task.parts if task.on_platform else TASK_PARTS:
            found += self._file(subject, live, part, detail.value(part), task.parts.get(part))
        others = [str(each.get("id")) for each in detail.competitions if each.get("id") != self.live.id]
        yield from found
        if found and others:
            yield _blocking(subject, f"shared with the competitions {listing(others)}", "changed")
        elif found and listed is None:
            yield _blocking(subject, "another user's, who alone may change it", "changed")

    def _file(
        self, subject: str, target: Target, kind: str, dataset: Dataset | None, path: str | None
    ) -> Iterator[Difference]:
        what = f"{subject}, {kind}"
        new = self.wanted.files.part(path) if path is not None else None
        if dataset is None or new is None:
            if dataset is None and new is None:
                return
            on_site, in_bundle = ("none", path) if dataset is None else ("a file", "none")
        else:
            try:
                old = self.files.contents(dataset.key)
            except BadArchive:
                old = Tree(what, {})
            if old is None:
                self.unread[what] = kind
                return
            if old.hashes == new.hashes:
                return
            on_site, in_bundle = _count(old), _file_changes(old, new)
        change = SiteChange(what=printable(what), site=on_site, bundle=printable(str(in_bundle)))
        yield Difference(change, target, replacement=Replacement(kind, dataset.key if dataset else None, new))


def _settings(subject: str, live: Reply, wanted: Values, target: Target | None) -> Iterator[Difference]:
    for key, value in wanted.items():
        if not live.has(key):  # another release of the site may not have this setting
            continue
        on_site = site_value(live, key, value)
        if on_site != value:
            change = _change(f"{subject}, {key}" if subject else key, on_site, value)
            change.can_change = target is not None
            yield Difference(change, target, {key: value})


def _blocking(what: str, on_site: str, in_bundle: str) -> Difference:
    change = SiteChange(what=printable(what), site=printable(on_site), bundle=printable(in_bundle), can_change=False)
    return Difference(change, blocks=True)


def _change(what: str, on_site: object, in_bundle: object) -> SiteChange:
    if isinstance(on_site, str) and isinstance(in_bundle, str) and max(len(on_site), len(in_bundle)) > 60:
        on_site, in_bundle = _first_difference(on_site, in_bundle)
    return SiteChange(what=printable(what), site=_shown(on_site), bundle=_shown(in_bundle))


def _first_difference(old: str, new: str) -> tuple[str, str]:
    """Of two long texts, a little from where they part."""
    pairs = enumerate(zip(old, new, strict=False))
    same = next((place for place, (one, other) in pairs if one != other), min(len(old), len(new)))
    start = max(0, same - 25)
    lead = "…" if start else ""
    return lead + old[start : start + 200], lead + new[start : start + 200]


def _shown(value: object) -> str:
    if value is None:
        return "none"
    return printable(shorten(json.dumps(value, ensure_ascii=False, default=str), 90))


def _count(tree: Tree) -> str:
    return "1 file" if len(tree.files) == 1 else f"{len(tree.files):,} files"


def _file_changes(old: Tree, new: Tree) -> str:
    groups = {
        "changed": [name for name in new.files if name in old.files and old.hashes[name] != new.hashes[name]],
        "added": [name for name in new.files if name not in old.files],
        "removed": [name for name in old.files if name not in new.files],
    }
    return "; ".join(f"{verb} {listing(names, 4)}" for verb, names in groups.items() if names)


def _layout(wanted: Wanted) -> str:
    competition = wanted.competition
    tasks = [(phase.name, [task.name for task in competition.tasks_of(phase)]) for phase in competition.phases]
    return "; ".join(f"{name} ({listing(names)})" for name, names in tasks)


def _live_layout(live: SiteCompetition) -> str:
    return "; ".join(f"{phase.name} ({listing(task.name for task in phase.tasks)})" for phase in live.phases)
