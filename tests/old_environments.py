"""Environments with libraries of a given age, made from conda-forge and kept between runs."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

MINUTES = 60


@dataclass(frozen=True)
class Environment:
    """Such as Environment(("python=2.7", "scikit-learn=0.18.2")). The first use makes it."""

    packages: tuple[str, ...]
    pip: tuple[str, ...] = ()

    def run(self, program: str, *arguments: str, cwd: Path | None = None) -> str:
        """What the program prints. If it fails, so does this, with its error output."""
        python = self.python()
        with tempfile.TemporaryDirectory() as folder:
            script = Path(folder, "program.py")
            script.write_text(program, encoding="utf-8")
            variables = _variables() | {"PYTHONPATH": str(cwd or folder), "OMP_NUM_THREADS": "1"}
            return _output_of([python, script, *arguments], variables, cwd or folder)

    def python(self) -> Path:
        folder = self._folder()
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not (folder / "complete").exists():
                self._make(folder)
        return folder / "bin/python"

    def _folder(self) -> Path:
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        digest = hashlib.sha256(repr((sorted(self.packages), sorted(self.pip))).encode()).hexdigest()
        return cache / "autocodabench-test-environments" / digest[:12]

    def _make(self, folder: Path) -> None:
        micromamba = shutil.which("micromamba")
        if not micromamba:
            raise RuntimeError("These tests need micromamba, to install old libraries. Put it on PATH.")
        shutil.rmtree(folder, ignore_errors=True)  # what an interrupted run left
        create = [micromamba, "create", "--yes", "--prefix", folder, "--override-channels"]
        packages = [*self.packages, "pip"] if self.pip else self.packages
        _output_of([*create, "--channel", "conda-forge", *packages], _variables())
        if self.pip:
            _output_of([folder / "bin/python", "-m", "pip", "install", "--quiet", *self.pip], _variables())
        (folder / "complete").touch()


def _variables() -> dict[str, str]:
    """Ours, but for those that would show the environment this Python's libraries."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    return kept | {"PYTHONNOUSERSITE": "1", "PYTHONDONTWRITEBYTECODE": "1"}


def _output_of(command: list, variables: dict[str, str], cwd: Path | str | None = None) -> str:
    done = subprocess.run(
        command, env=variables, cwd=cwd, capture_output=True, text=True, errors="replace", timeout=20 * MINUTES
    )
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{done.stdout[-2000:]}\n{done.stderr[-4000:]}")
    return done.stdout
