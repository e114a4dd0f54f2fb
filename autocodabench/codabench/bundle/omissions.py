"""What is no part of a bundle, though it lies in its folder or zip, and so stays out of our zips."""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Literal

from autocodabench.codabench.bundle.competition import TASK_PARTS, YAML_FILE
from autocodabench.codabench.bundle.document import Node, YamlError, load_yaml
from autocodabench.core.clutter import is_clutter
from autocodabench.core.decoding import decode

Reason = Literal["key", "environment", "version control", "clutter", "run", "link"]

_PATH_KEYS = {"image", "terms", "file", "path", "public_data", "starting_kit", *TASK_PARTS}
_VERSION_CONTROL = {".git", ".hg", ".svn", ".bzr", ".jj", ".dvc", "_darcs"}
_ENVIRONMENT_NAMES = {".venv", ".env", ".tox", ".nox", ".pixi", ".direnv"}
_LIKELY_ENVIRONMENTS = {"venv", "node_modules"}  # unless they lie in a program or among the data
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta", "bin/activate", "bin/python", "Scripts/activate")
_KEY_FOLDERS = {".ssh", ".aws", ".azure", ".gnupg", ".kube", ".kaggle", ".docker", ".huggingface"}
_KEY_FILE = re.compile(
    r"\.env([._-](?!example|sample|template|dist).*)?|\.envrc|[._]netrc|\.pypirc|\.npmrc|\.pgpass|\.git-credentials"
    r"|id_(rsa|dsa|ecdsa|ed25519)(_sk)?|kaggle\.json|credentials\.json|client_secret.*\.json|.*\.(p12|pfx|ppk|jks)",
    re.I,
)
# A file with such an ending may as well be an answer key, a certificate or a simulator's settings.
_DOUBTFUL_ENDINGS = (".key", ".pem", ".env", "secrets.toml", "secrets.yaml", "secrets.yml", "secrets.json")
PRIVATE_KEY = re.compile(rb"-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----")


def is_key_file(name: str) -> bool:
    return bool(_KEY_FILE.fullmatch(posixpath.basename(name)))


def named_paths(competition_yaml: bytes) -> set[str]:
    """Every path that competition.yaml names. A file too broken to read names none, and validation says why."""
    try:
        root, _ = load_yaml(decode(competition_yaml) or "", YAML_FILE)
    except YamlError:
        return set()
    return paths_named_in(root)


def paths_named_in(root: Node) -> set[str]:
    paths = {posixpath.normpath(path) for path in _paths_in(root.value)}
    return {"" if path == "." else path for path in paths}


def _paths_in(value: object, *, all_are_paths: bool = False) -> Iterator[str]:
    if isinstance(value, list):
        for entry in value:
            yield from _paths_in(entry)
    elif isinstance(value, dict):
        for key, inner in value.items():
            if isinstance(inner, str) and (all_are_paths or key in _PATH_KEYS):
                yield inner
            else:
                yield from _paths_in(inner, all_are_paths=key == "html")  # the old format's pages


def _folders_above(name: str) -> Iterator[str]:
    while name := posixpath.dirname(name).rstrip("/"):
        yield name


class Omissions:
    """Decides for each path whether it stays out of the bundle. What competition.yaml names always stays in."""

    def __init__(self, named: set[str], exists: Callable[[str], bool], start_of: Callable[[str], bytes]) -> None:
        self._named = named
        self._exists = exists
        self._start_of = start_of
        self._above_named = {folder for name in named for folder in _folders_above(name)}
        self._folder_reasons: dict[str, Reason | None] = {"": None}
        self.run_files: set[str] = set()  # what runs have written inside the bundle's folder

    def leads_to_named(self, name: str) -> bool:
        return name in self._above_named

    def is_used(self, name: str) -> bool:
        """Whether competition.yaml names this path, a folder around it, or something in it."""
        return self.leads_to_named(name) or any(each in self._named for each in (name, *_folders_above(name), ""))

    def of_file(self, name: str) -> Reason | None:
        if name in self._named:
            return None
        if reason := self.of_folder(posixpath.dirname(name)):
            return reason
        if name in self.run_files:
            return "run"
        if is_key_file(name) or self._is_doubtful_key(name):
            return "key"
        base = posixpath.basename(name)
        if base in _VERSION_CONTROL:
            return "version control"
        return "clutter" if is_clutter(base) else None

    def of_folder(self, name: str) -> Reason | None:
        if name not in self._folder_reasons:
            inherited = self.of_folder(posixpath.dirname(name))
            if name in self._named:
                self._folder_reasons[name] = None
            else:
                self._folder_reasons[name] = inherited or self._own_reason(name)
        return self._folder_reasons[name]

    def outermost(self, name: str) -> str:
        """The widest folder around an omitted path that is left out whole. It is listed in place of its contents."""
        for folder in _folders_above(name):
            if not self.of_folder(folder) or self.leads_to_named(folder):
                break
            name = folder
        return name

    def _own_reason(self, folder: str) -> Reason | None:
        base = posixpath.basename(folder)
        if folder in self.run_files:
            return "run"
        if base in _KEY_FOLDERS:
            return "key"
        if base in _VERSION_CONTROL:
            return "version control"
        is_likely = base in _LIKELY_ENVIRONMENTS and not self.is_used(folder)
        has_mark = any(self._exists(f"{folder}/{mark}") for mark in _ENVIRONMENT_MARKS)
        if base in _ENVIRONMENT_NAMES or has_mark or is_likely:
            return "environment"
        return "clutter" if is_clutter(base) else None

    def _is_doubtful_key(self, name: str) -> bool:
        if not name.lower().endswith(_DOUBTFUL_ENDINGS):
            return False
        return not self.is_used(name) or bool(PRIVATE_KEY.search(self._start_of(name)))
