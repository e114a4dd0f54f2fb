"""The entries in a folder of submissions, or in a folder that `pull` wrote."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from autocodabench.codabench.bundle.tree import Tree
from autocodabench.codabench.pulled import RECORD, SUBMISSIONS, Pulled, PulledEntry, pulled_around
from autocodabench.core.clutter import is_clutter
from autocodabench.core.errors import InputError
from autocodabench.core.files import hash_values
from autocodabench.core.findings import finding
from autocodabench.core.results import Finding
from autocodabench.core.text import one_line, printable

_LINK = "It is a link or a special file, which is never followed."
_PAPERWORK = re.compile(r"(?i)(.*/)?(readme|licen[cs]e|metadata)(\.\w+)?")


@dataclass(frozen=True)
class Contents:
    """What an entry holds, as digests, or why it cannot be read."""

    digest: str = ""  # of all that the worker unpacks
    code: str = ""  # of its files under whatever names, without the paperwork
    error: str | None = None


@dataclass(eq=False)
class Entry:
    """One submission. It has a path, or else a reason why it is not scored."""

    name: str
    path: Path | None = None
    skipped: str | None = None
    site: PulledEntry | None = None

    @property
    def owner(self) -> str | None:
        return one_line(self.site.owner) if self.site else None

    @cached_property
    def contents(self) -> Contents:
        """The files are closed again, as there may be thousands of entries."""
        if self.path is None:
            return Contents()
        try:
            return contents_of(Tree.of(self.path))
        except InputError as error:
            return Contents(error=printable(str(error)))
        except OSError as error:
            return Contents(error=f"It cannot be read ({error.strerror}).")


@dataclass
class Listing:
    """All that a folder of submissions holds. Pulled entries come the oldest first, and others by name."""

    entries: list[Entry]
    strays: list[Finding] = field(default_factory=list)
    pulled: Pulled | None = None

    @property
    def digest(self) -> str:
        entries = [(entry.name, entry.skipped, entry.contents) for entry in self.entries]
        return hash_values(entries, self.strays, self.pulled)


def contents_of(tree: Tree) -> Contents:
    clutter = {name: tree.hash_of(name) for name in tree.clutter}  # the worker unpacks it, and a scorer may trip on it
    code = [tree.hashes[name] for name, file in tree.files.items() if file.size and not _PAPERWORK.fullmatch(name)]
    return Contents(hash_values(tree.digest, clutter), hash_values(sorted(code)) if code else "")


def list_entries(folder: Path, own: list[Path]) -> Listing:
    """`own` are the bundle and the run folder, which are no entries even if they lie among them."""
    if not folder.is_dir():
        cause = "is a file" if folder.exists() else "does not exist"
        raise InputError(f"{folder} {cause}. Give a folder that holds a folder or a zip for each submission.")
    if around := pulled_around(folder):
        listed = _list_pulled(*around)
    elif (folder / RECORD).exists() or (folder.name == SUBMISSIONS and (folder.parent / RECORD).exists()):
        raise InputError(f"The {RECORD} of {folder} is damaged. Pull the competition again.")
    else:
        listed = _list_folder(folder, own)
    if not listed.entries:
        fix = "Put a folder or a zip for each into it. For a single one, use `score`."
        raise InputError(f"{folder} holds no submission. {'Pull it again once there are some.' if around else fix}")
    return listed


def _list_folder(folder: Path, own: list[Path]) -> Listing:
    paths, strays = [], []
    for path in _visible_in(folder):
        if path.is_symlink() or not (path.is_dir() or path.is_file()):
            strays.append(_stray(path, _LINK, "Put the real folder or zip in its place."))
        elif any(each.resolve().is_relative_to(path.resolve()) for each in own):
            continue
        elif path.is_dir() or path.suffix.lower() == ".zip":
            paths.append(path)
        else:
            fix = "If it is a submission, put it into a folder of its own."
            strays.append(_stray(path, "It is neither a folder nor a zip.", fix))
    return Listing([Entry(name, path) for name, path in zip(_names_of(paths), paths, strict=True)], strays)


def _names_of(paths: list[Path]) -> list[str]:
    """Without .zip, unless two would then be called the same."""
    short = [one_line(path.name if path.is_dir() else path.stem) for path in paths]
    counts = Counter(short)
    names: dict[str, None] = {}
    for path, name in zip(paths, short, strict=True):
        wanted = name if name and counts[name] == 1 else one_line(path.name)
        while not wanted or wanted in names:
            wanted += "_"
        names[wanted] = None
    return list(names)


def _list_pulled(folder: Path, pulled: Pulled) -> Listing:
    entries = [_pulled_entry(folder, each) for each in pulled.entries]
    if len({entry.name for entry in entries}) < len(entries):
        raise InputError(f"{folder / RECORD} names an entry twice. Pull the competition again.")
    recorded = {folder / each.file for each in pulled.entries if each.file}
    unknown = [path for path in _visible_in(folder / SUBMISSIONS) if path not in recorded]
    fix = "To rank it with the others, copy them all into a folder of their own."
    return Listing(entries, [_stray(path, "It is not among the site's submissions.", fix) for path in unknown], pulled)


def _pulled_entry(folder: Path, site: PulledEntry) -> Entry:
    entry = Entry(one_line(site.name), site=site)
    path = folder.resolve() / (site.file or "")
    if site.status not in ("Finished", "Failed"):
        entry.skipped = f"On the site it is {one_line(site.status)}, and so has no place."
    elif not site.file:
        entry.skipped = "The site no longer has its file."
    elif "\0" in site.file or path.is_symlink() or not path.resolve().is_relative_to(folder.resolve()):
        entry.skipped = "Its file is a link or lies outside the pulled folder, and is not followed."
    elif not path.exists():
        entry.skipped = "Its file is missing from the pulled folder."
    else:
        entry.path = path
    return entry


def _visible_in(folder: Path) -> list[Path]:
    paths = sorted(folder.iterdir()) if folder.is_dir() else []
    return [path for path in paths if not is_clutter(path.name) and not path.name.startswith(".")]


def _stray(path: Path, cause: str, fix: str) -> Finding:
    return finding("entry-skipped", cause, fix, one_line(path.name))
