"""Opening a bundle's folder or zip as what would be uploaded: its own files, and a list of what was left out."""

import os
import posixpath
from functools import partial
from pathlib import Path

from autocodabench.codabench.bundle.competition import YAML_FILE
from autocodabench.codabench.bundle.omissions import Omissions, Reason, is_key_file, named_paths
from autocodabench.codabench.bundle.tree import Entry, Tree, check_count, check_name, file_entry
from autocodabench.core.decoding import MAX_TEXT_BYTES
from autocodabench.core.errors import LimitExceeded
from autocodabench.core.files import hash_values
from autocodabench.core.runs.traces import run_files_in, without_emptied

_SYSTEM_FOLDERS = ("/etc", "/proc", "/sys", "/dev", "/run", "/boot", "/var/lib", "/var/log")
_KEY_HEADER_BYTES = 4096


class Bundle(Tree):
    """A bundle's files, with what was left out of it and the linked folders that were taken in."""

    left_out: dict[str, Reason]
    linked: dict[str, str]  # each link that leads out of the bundle, and where to

    @property
    def fingerprint(self) -> str:
        """The digest, and the key files too: `score` runs with them, as the platform would."""
        keys = [name for name in sorted(self.clutter) if self.left_out.get(name) == "key"]
        if not keys:
            return self.digest
        return hash_values(self.digest, [(name, self.hash_of(name)) for name in keys])


def open_bundle(path: Path, *, follow_links: bool = True) -> Bundle:
    """`follow_links` is for a user's own folder. In a folder that we or a model wrote, a link is refused."""
    if path.is_dir():
        return _FolderReader(path, follow_links).read()
    packed = Tree.of(path, skip_links=True)
    named: set[str] = set()
    if YAML_FILE in packed.files:
        named = named_paths(packed.read(YAML_FILE, MAX_TEXT_BYTES + 1))
    return sift(packed, named)


def sift(packed: Tree, named: set[str]) -> Bundle:
    """Part a zip into what belongs to a bundle and what is left out."""
    entries = packed.files | packed.clutter
    omissions = Omissions(
        named, lambda name: name in entries or name in packed.folders, partial(packed.read, limit=_KEY_HEADER_BYTES)
    )
    left_out: dict[str, Reason] = {}
    omitted = {}
    for name in entries:
        if reason := omissions.of_file(name):
            left_out[omissions.outermost(name)] = reason
            omitted[name] = entries[name]
    for link in packed.links:
        reason = omissions.of_folder(link) or (None if omissions.is_used(link) else "link")
        if not reason:
            raise _link_refused(packed.label, link, "It is a link, which a zip cannot carry to the platform.")
        left_out[omissions.outermost(link)] = reason
    files = {name: entry for name, entry in entries.items() if name not in omitted}
    folders = [name for name in packed.folders if not omissions.of_folder(name)]
    bundle = Bundle(packed.label, files, folders, omitted)
    bundle.left_out = left_out
    bundle.linked = {}
    return bundle


def _link_refused(label: str, name: str, cause: str) -> LimitExceeded:
    return LimitExceeded(f"{label}/{name}", cause, "Put the real file or folder in its place.")


class _FolderReader:
    """Walks a bundle's folder, without entering what is left out."""

    def __init__(self, root: Path, follow_links: bool) -> None:
        self._root = root
        self._follow_links = follow_links
        self._homes = [root.resolve()]  # the bundle's folder, and the linked folders taken in so far
        self._omissions = Omissions(self._named(), lambda name: os.path.lexists(root / name), self._start_of)
        self._files: dict[str, Entry] = {}
        self._omitted: dict[str, Entry] = {}
        self._folders: list[str] = []
        self._left_out: dict[str, Reason] = {}
        self._linked: dict[str, str] = {}

    def read(self) -> Bundle:
        self._read_folder("", (self._root.resolve(),))
        folders = without_emptied(self._folders, list(self._files), self._omissions.run_files)
        bundle = Bundle(str(self._root), self._files, folders, self._omitted)
        bundle.left_out = self._with_runs_folded(bundle)
        bundle.linked = self._linked
        return bundle

    def _named(self) -> set[str]:
        path = self._root / YAML_FILE
        if not path.is_file() or not path.resolve().is_relative_to(self._root.resolve()):
            return set()
        with path.open("rb") as file:
            return named_paths(file.read(MAX_TEXT_BYTES + 1))

    def _start_of(self, name: str) -> bytes:
        with (self._root / name).open("rb") as file:
            return file.read(_KEY_HEADER_BYTES)

    def _read_folder(self, folder: str, chain: tuple[Path, ...]) -> None:
        """`chain` holds the real places of this folder and of those around it, which shows a loop of links."""
        items = sorted(os.scandir(self._root / folder), key=lambda item: item.name)
        self._omissions.run_files |= run_files_in(self._root, folder, [item.name for item in items])
        for item in items:
            name = posixpath.join(folder, item.name)
            if item.is_file(follow_symlinks=False):
                self._add_file(name)
            elif item.is_dir(follow_symlinks=False):
                self._add_folder(name, (*chain, chain[-1] / item.name))
            else:
                self._add_link(name, chain)
        check_count(str(self._root), len(self._files) + len(self._folders))

    def _add_file(self, name: str) -> None:
        reason = self._omissions.of_file(name)
        if reason:
            self._left_out[name] = reason
        if reason is None:
            self._files[name] = file_entry(os.path.join(self._root, name))
        elif reason != "run":
            self._omitted[name] = file_entry(os.path.join(self._root, name))

    def _add_folder(self, name: str, chain: tuple[Path, ...]) -> None:
        reason = self._omissions.of_folder(name)
        if reason and not self._omissions.leads_to_named(name):
            self._left_out[name] = reason
            return
        check_name(str(self._root), name)
        self._folders.append(name)
        self._read_folder(name, chain)

    def _add_link(self, name: str, chain: tuple[Path, ...]) -> None:
        target = Path(os.path.realpath(self._root / name))
        is_inside = any(map(target.is_relative_to, self._homes))
        reason = self._omissions.of_folder(name)
        if not reason and is_key_file(name):
            reason = "key"
        if reason and not self._omissions.leads_to_named(name):
            self._left_out[name] = reason
        elif not self._follow_links:
            raise self._refused(name, "It is a link or a special file, which is never followed here.")
        elif os.path.isfile(target) and is_inside and not (is_key_file(target.name) or self._is_hidden(target.parent)):
            self._add_file(name)
        elif not self._omissions.is_used(name):
            self._left_out[name] = "link"
        elif os.path.isfile(target):
            raise self._refused(name, f"It is a link to {target}, which is not one of the bundle's files.")
        elif not os.path.isdir(target):
            raise self._refused(name, "It is a special file, or a link that leads nowhere.")
        elif any(place.is_relative_to(target) for place in chain) or self._is_private(target):
            raise self._refused(name, f"It is a link to {target}, which is no folder of data.")
        else:
            if not is_inside:
                self._homes.append(target)
                self._linked[name] = str(target)
            self._add_folder(name, (*chain, target))

    def _is_private(self, folder: Path) -> bool:
        """A stranger's bundle could name any folder, so those that hold a user's secrets are never taken in."""
        is_system = any(map(folder.is_relative_to, _SYSTEM_FOLDERS)) and not folder.is_relative_to(self._homes[0])
        return Path.home().resolve().is_relative_to(folder) or is_system or self._is_hidden(folder)

    def _is_hidden(self, folder: Path) -> bool:
        """Downloaded data often lies under .cache, and git-annex keeps it under .git/annex."""
        shared = os.path.commonpath([folder, self._homes[0]])
        way = folder.relative_to(shared).as_posix().replace(".git/annex", "annex")
        return any(part.startswith(".") and part not in (".", ".cache") for part in way.split("/"))

    def _refused(self, name: str, cause: str) -> LimitExceeded:
        return _link_refused(str(self._root), name, cause)

    def _with_runs_folded(self, bundle: Bundle) -> dict[str, Reason]:
        """A folder that holds nothing but runs is listed as one."""
        folded: dict[str, Reason] = {}
        for name, reason in self._left_out.items():
            while reason == "run" and posixpath.dirname(name) not in bundle.folders:
                name = posixpath.dirname(name)
            folded[name] = reason
        return folded
