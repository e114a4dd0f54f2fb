"""The experimenter's git repository and virtual environment. Git runs only here, never on the host."""

from __future__ import annotations

import glob
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import venv
from typing import Any

IGNORED = "__pycache__/\n*.pyc\n.ipynb_checkpoints/\n.pytest_cache/\n.mypy_cache/\n.ruff_cache/\n.cache/\n.venv/\n"
SNAPSHOT = "Snapshot of the uncommitted code at a submission"
ENVIRONMENT = "/workspace/.venv"


class Repository:
    def __init__(self, folder: str) -> None:
        self.folder, self.has_git = folder, bool(shutil.which("git"))
        self._snapshots: dict[tuple[str, str], str] = {}  # by parent and tree
        self._snapshotting = threading.Lock()

    def start(self, *arguments: str, index: str = "") -> subprocess.Popen[bytes]:
        command = ["git", "--no-optional-locks", "-C", self.folder, *arguments]
        env = {**os.environ, "GIT_INDEX_FILE": index} if index else None
        quiet = subprocess.DEVNULL
        return subprocess.Popen(command, stdin=quiet, stdout=subprocess.PIPE, stderr=quiet, env=env)

    def git(self, *arguments: str, index: str = "") -> str:
        return _output(self.start(*arguments, index=index)) if self.has_git else ""

    def prepare(self) -> None:
        if self.has_git and not os.path.exists(self.folder + "/.git/info/exclude"):
            os.makedirs(self.folder, exist_ok=True)
            self.git("init", "-q", "--template=")
            os.makedirs(self.folder + "/.git/info", exist_ok=True)
            with open(self.folder + "/.git/info/exclude", "w") as file:
                file.write(IGNORED)
        for lock in glob.glob(self.folder + "/.git/*.lock"):  # left by a killed run
            os.remove(lock)

    def commit(self, solution: str) -> str:
        """Commit any changes, and return a hash of the code."""
        self.git("add", "-A")
        changed = self.git("diff", "--cached", "--name-only").splitlines()
        if changed:
            number = int(self.git("rev-list", "--count", "HEAD") or 0) + 1
            change = "first version" if number == 1 else ", ".join(changed[:8])
            self.git("commit", "-q", "--no-verify", "-m", f"[v{number}] {solution} | Changed: {change}")
        return self.git("write-tree")

    def state(self) -> dict[str, Any]:
        """The commit that holds the code as it is now. If there is none, one is made."""
        if not self.has_git:
            return {"hash": None, "dirty": None, "message": ""}
        if not os.path.exists(self.folder + "/.git"):
            self.prepare()
        head, status = (
            self.start("log", "-1", "--format=%H%n%s"),
            self.start("status", "--porcelain", "--untracked-files=normal"),
        )
        commit, _, message = _output(head).partition("\n")
        is_dirty = bool(_output(status))
        snapshot = self._snapshot(commit) if is_dirty or not commit else ""
        if snapshot:
            return {"hash": snapshot, "dirty": False, "message": SNAPSHOT}
        return {"hash": commit or None, "dirty": is_dirty, "message": message}

    def _snapshot(self, parent: str) -> str:
        """A commit beside the branch, so that the experimenter's own history and index stay as they are."""
        with self._snapshotting, tempfile.TemporaryDirectory() as folder:
            index = folder + "/index"
            if os.path.exists(self.folder + "/.git/index"):
                shutil.copy2(self.folder + "/.git/index", index)  # it spares reading the unchanged files
            adding = self.start("add", "-A", index=index)
            _output(adding)
            if adding.returncode:
                return ""
            tree = self.git("write-tree", index=index)
            if (parent, tree) not in self._snapshots:
                commit = self.git("commit-tree", tree, "-m", SNAPSHOT, *(["-p", parent] if parent else []))
                self.git("update-ref", f"refs/snapshots/{commit}", commit)
                self._snapshots[parent, tree] = commit
            return self._snapshots[parent, tree]

    def log(self) -> list[list[str]]:
        return [line.split(" ", 1) for line in self.git("log", "-500", "--format=%H %s").splitlines() if " " in line]


def _output(process: subprocess.Popen[bytes]) -> str:
    return process.communicate()[0].decode(errors="replace").strip()


def prepare_environment() -> None:
    """The experimenter's own packages come first, then the problem's, then the image's."""
    if not glob.glob(ENVIRONMENT + "/lib/*/site-packages/image.pth"):
        venv.create(ENVIRONMENT, system_site_packages=True, symlinks=True)
        folders = [
            "/requirements",
            *(each for each in sys.path if each.endswith("-packages") and sys.prefix != sys.base_prefix),
        ]
        with open(glob.glob(ENVIRONMENT + "/lib/*/site-packages")[0] + "/image.pth", "w") as file:
            file.write("\n".join(folders) + "\n")
    os.environ.update(VIRTUAL_ENV=ENVIRONMENT, PATH=f"{ENVIRONMENT}/bin:{os.environ['PATH']}")
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, ["/workspace/eval", os.environ.get("PYTHONPATH")]))
