"""One read-only view of a folder, a zip, or a zip inside either, behind the limits on what we open."""

import hashlib
import io
import lzma
import os
import posixpath
import shutil
import stat
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import IO, NamedTuple

from autocodabench.core.clutter import is_clutter
from autocodabench.core.errors import InputError, LimitExceeded
from autocodabench.core.files import hash_values
from autocodabench.core.runs.traces import run_files_in, without_emptied

MAX_FILES = 1_000_000
MAX_DEPTH = 64
MAX_UNPACKED = 200 * 1024**3
MAX_RATIO = 200  # of unpacked to packed bytes
RATIO_COUNTS_FROM = 128 * 1024**2
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError, RuntimeError, ValueError)


class BadArchive(InputError):
    """A file that should be a zip cannot be read as one."""


class Entry(NamedTuple):
    """One file of a tree, wherever its bytes lie."""

    size: int
    open: Callable[[], IO[bytes]]


class Tree:
    """Files by their relative POSIX path. Clutter is listed apart, and links are never followed."""

    def __init__(
        self,
        label: str,
        files: dict[str, Entry],
        folders: Iterable[str] = (),
        clutter: dict[str, Entry] | None = None,
    ) -> None:
        self.label = label
        self.files = dict(sorted(files.items()))
        self.clutter = clutter or {}
        self.links: list[str] = []
        self.folders = {""}
        for folder in [*folders, *map(posixpath.dirname, self.files)]:
            while folder not in self.folders:
                self.folders.add(folder)
                folder = posixpath.dirname(folder)
        self._parts: dict[str, Tree] = {}

    @classmethod
    def of(cls, path: Path, *, skip_links: bool = False) -> "Tree":
        """Open a folder or a zip."""
        if path.is_dir():
            tree = _read_folder(path)
        elif path.is_file():
            tree = _read_zip(str(path), path)
        else:
            raise InputError(f"{path}: no such folder or zip file. Check the path.")
        return tree if skip_links else tree.without_links()

    @classmethod
    def of_file(cls, path: Path) -> "Tree":
        return cls(str(path), {path.name: file_entry(path)})

    def without_links(self) -> "Tree":
        if self.links:
            cause = "It is a link or a special file, which is never followed."
            raise LimitExceeded(f"{self.label}/{self.links[0]}", cause, "Put the real file in its place.")
        return self

    def has(self, name: str) -> bool:
        return name in self.files or name in self.folders

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        entry = self.files.get(name) or self.clutter[name]
        try:
            with entry.open() as stream:
                yield stream
        except UnicodeError:
            raise
        except _DAMAGE as error:
            raise BadArchive(f"{self.label}: {name} cannot be unpacked ({error}).") from None

    def read(self, name: str, limit: int) -> bytes:
        """The first `limit` bytes of a file."""
        with self.open(name) as stream:
            return stream.read(limit)

    def part(self, name: str) -> "Tree":
        """The contents of a folder or of an inner zip, as the worker unpacks them."""
        if name not in self._parts:
            self._parts[name] = self._subfolder(name) if name in self.folders else self._inner_zip(name)
        return self._parts[name]

    def only(self, names: Iterable[str]) -> "Tree":
        return Tree(self.label, {name: self.files[name] for name in names})

    def wrapper(self) -> str | None:
        """The one folder that holds everything, if there is one."""
        tops = {name.split("/")[0] for name in self.files}
        if len(tops) != 1:
            return None
        top = tops.pop()
        return None if top in self.files else top

    def hash_of(self, name: str) -> str:
        with self.open(name) as stream:
            digest = hashlib.sha256()
            while chunk := stream.read(1024**2):
                digest.update(chunk)
            return digest.hexdigest()

    @cached_property
    def hashes(self) -> dict[str, str]:
        return {name: self.hash_of(name) for name in self.files}

    @cached_property
    def digest(self) -> str:
        return hash_values(self.hashes, sorted(self.folders))

    def extract(self, target: Path, *, with_clutter: bool = False) -> Path:
        """Copy the files out. As on the worker, every file gets mode 644."""
        names = list(self.files)
        if with_clutter:
            names += self.clutter
        for folder in sorted(self.folders | set(map(posixpath.dirname, names))):
            (target / folder).mkdir(parents=True, exist_ok=True)
            (target / folder).chmod(0o755)
        for name in names:
            with self.open(name) as source, (target / name).open("wb") as copy:
                shutil.copyfileobj(source, copy, 1024**2)
                os.fchmod(copy.fileno(), 0o644)
        return target

    def _subfolder(self, name: str) -> "Tree":
        if not name:
            return self
        start = name + "/"
        files = _entries_below(start, self.files)
        clutter = _entries_below(start, self.clutter)
        folders = [path.removeprefix(start) for path in self.folders if path.startswith(start)]
        part = Tree(f"{self.label}/{name}", files, folders, clutter)
        if "hashes" in vars(self):  # read already
            part.hashes = {path: self.hashes[start + path] for path in part.files}
        return part

    def _inner_zip(self, name: str) -> "Tree":
        with self.open(name) as stream:
            if isinstance(stream, zipfile.ZipExtFile):  # seeking back in a packed file unpacks it anew each time
                source: Path | IO[bytes] = tempfile.SpooledTemporaryFile(1024**2)  # noqa: SIM115
                shutil.copyfileobj(stream, source)  # type: ignore[arg-type]
            else:
                source = Path(stream.name)
        return _read_zip(f"{self.label}/{name}", source).without_links()


def _entries_below(start: str, entries: dict[str, Entry]) -> dict[str, Entry]:
    return {path.removeprefix(start): entry for path, entry in entries.items() if path.startswith(start)}


def bytes_entry(content: bytes) -> Entry:
    return Entry(len(content), partial(io.BytesIO, content))


def file_entry(path: Path | str) -> Entry:
    return Entry(os.stat(path).st_size, lambda: open(path, "rb"))


def _with_clutter_apart(label: str, entries: dict[str, Entry], folders: list[str], links: list[str]) -> Tree:
    clutter = {name: entry for name, entry in entries.items() if is_clutter(name)}
    files = {name: entry for name, entry in entries.items() if name not in clutter}
    tree = Tree(label, files, [name for name in folders if not is_clutter(name)], clutter)
    tree.links = sorted(links)
    return tree


def _read_folder(root: Path) -> Tree:
    entries: dict[str, Entry] = {}
    folders: list[str] = []
    links: list[str] = []
    run_files: set[str] = set()
    pending = [""]
    while pending:
        folder = pending.pop()
        items = list(os.scandir(root / folder))
        run_files |= run_files_in(root, folder, [item.name for item in items])
        for item in items:
            name = posixpath.join(folder, item.name)
            if name in run_files:
                continue
            if item.is_file(follow_symlinks=False):
                entries[name] = file_entry(item.path)
            elif is_clutter(item.name):
                continue
            elif item.is_dir(follow_symlinks=False):
                check_name(str(root), name)
                folders.append(name)
                pending.append(name)
            else:
                links.append(name)
        check_count(str(root), len(entries) + len(folders))
    return _with_clutter_apart(str(root), entries, without_emptied(folders, list(entries), run_files), links)


def _read_zip(label: str, source: Path | IO[bytes]) -> Tree:
    try:
        archive = zipfile.ZipFile(source)
    except (*_DAMAGE, OSError) as error:
        if isinstance(error, PermissionError):
            raise
        raise BadArchive(f"{label} is not a readable zip file ({error}).") from None
    if not isinstance(source, Path):
        weakref.finalize(archive, source.close)
    members = archive.infolist()
    check_count(label, len(members))
    packed = source.stat().st_size if isinstance(source, Path) else source.seek(0, os.SEEK_END)
    unpacked = sum(member.file_size for member in members)
    if unpacked > min(MAX_UNPACKED, max(RATIO_COUNTS_FROM, packed * MAX_RATIO)):
        cause = (
            f"Its {packed:,} bytes unpack to {unpacked:,}; the limits are {MAX_RATIO} times (past 128 MiB) and 200 GiB."
        )
        raise LimitExceeded(label, cause, "If it is not an archive bomb, unpack it and give the folder.")
    entries = {}
    folders = []
    links = []
    for member in members:
        check_name(label, member.filename)
        name = posixpath.normpath(member.filename)
        if stat.S_ISLNK(member.external_attr >> 16):
            if not is_clutter(name):
                links.append(name)
        elif member.header_offset < 0:
            raise BadArchive(f"{label} is not a readable zip file (its table of contents is damaged).")
        elif name != ".":
            if member.is_dir():
                folders.append(name)
            else:
                entries[name] = Entry(member.file_size, partial(archive.open, member))
    tree = _with_clutter_apart(label, entries, folders, links)
    if both := tree.folders & tree.files.keys():
        raise BadArchive(f"{label} is not a readable zip file ({min(both)} is both a file and a folder).")
    return tree


def check_name(label: str, name: str) -> None:
    parts = name.replace("\\", "/").split("/")
    is_absolute = name.startswith(("/", "\\"))
    has_drive_letter = parts[0][1:] == ":"
    if ".." in parts or is_absolute or has_drive_letter:
        cause = f"The entry {name!r} points outside the archive."
        raise LimitExceeded(label, cause, "Zip it again with relative paths.")
    if len(parts) > MAX_DEPTH or len(name) > 2000 or any(len(os.fsencode(part)) > 255 for part in parts):
        cause = f"The path {name[:80]!r}… is over {MAX_DEPTH} levels deep, or has a name too long for a file system."
        raise LimitExceeded(label, cause, "Shorten it.")


def check_count(label: str, count: int) -> None:
    if count > MAX_FILES:
        raise LimitExceeded(label, f"It holds more than {MAX_FILES:,} files.", "Pack small files into larger ones.")
