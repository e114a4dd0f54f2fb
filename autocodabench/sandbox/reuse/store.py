"""The steps that a run folder keeps for its next run.

<key>-<n>/step.json   how the n-th step with that key ended
<key>-<n>/<number>/   each folder that it left
"""

import json
import secrets
import shutil
import stat
import threading
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from autocodabench import __version__
from autocodabench.core.files import hash_values, remove, write_atomically
from autocodabench.core.results import Record, Reused
from autocodabench.core.runs.records import FORMAT, DamagedRecord, read_model
from autocodabench.core.settings import settings
from autocodabench.sandbox.reuse.seen import everything_in, folder_digest

RULES = 1  # goes up when we start containers differently, so that no earlier step stands for a new one
MAX_BYTES = 256 * 1024**2  # of what one step leaves
MAX_DEPTH = 32
RECORD = "step.json"


class KeptStep(Record):
    """A step that really ran. A stored format."""

    format: int = FORMAT
    ran_at: str
    facts: dict[str, Any]
    digests: list[str]  # of its folders


class Slot:
    """The place of one step in the store, whether or not an earlier run has filled it."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self) -> KeptStep | None:
        """One that is damaged is none."""
        with suppress(DamagedRecord, OSError):
            kept = read_model(self._path / RECORD, KeptStep)
            if kept and kept.digests == [folder_digest(self.folder(number)) for number in range(len(kept.digests))]:
                return kept
        return None

    def folder(self, number: int) -> Path:
        return self._path / str(number)

    def keep(self, facts: dict[str, Any], folders: list[Path]) -> None:
        """What cannot be kept exactly is not kept, and runs again next time."""
        self.empty()
        try:
            if not all(map(_is_plain_and_small, folders)):
                return
            copies = [shutil.copytree(folder, self.folder(number)) for number, folder in enumerate(folders)]
            now = datetime.now(UTC).isoformat(timespec="seconds")
            kept = KeptStep(ran_at=now, facts=facts, digests=list(map(folder_digest, copies)))
            write_atomically(self._path / RECORD, json.dumps(kept.model_dump()), durable=False)
        except OSError:
            self.empty()

    def empty(self) -> None:
        remove(self._path)


class StepStore:
    """One run's use of the store."""

    def __init__(self, path: Path, engine: str) -> None:
        if path.is_symlink() or path.is_file():  # not ours, and what lies behind a link must never be cleared
            path.unlink()
        self._path = path
        self._conditions = (__version__, RULES, engine, _own_secret())
        self._lock = threading.Lock()
        self._asked = Counter[str]()
        self._used: set[str] = set()
        self._steps: dict[tuple[str, str], list[KeptStep | None]] = {}  # by proof and step. None ran now.

    def slot(self, *key: object) -> Slot:
        """No slot is given twice in a run. So a step that is run again, to see whether it repeats, is a second run."""
        digest = hash_values(self._conditions, key)[:40]
        with self._lock:
            self._asked[digest] += 1
            name = f"{digest}-{self._asked[digest]}"
            self._used.add(name)
        return Slot(self._path / name)

    def note(self, proof: str, step: str, kept: KeptStep | None) -> None:
        with self._lock:
            self._steps.setdefault((proof, step), []).append(kept)

    def reused(self) -> list[Reused]:
        """For the report."""
        found = []
        with self._lock:
            for (proof, step), steps in sorted(self._steps.items()):
                if times := [kept.ran_at for kept in steps if kept]:
                    found.append(Reused(proof=proof, step=step, count=len(times), of=len(steps), since=min(times)))
        return found

    def drop_unused(self) -> None:
        for path in self._path.glob("*"):
            if path.name not in self._used:
                remove(path)


def _own_secret() -> str:
    """A bundle's folder could come with a run folder in it. Nobody else can make a step that has our key."""
    file = settings().home / "steps.key"
    if not file.is_file():
        write_atomically(file, secrets.token_hex(), mode=0o600)
    return file.read_bytes().hex()


def _is_plain_and_small(folder: Path) -> bool:
    room = MAX_BYTES
    for path, found in everything_in(folder):
        room -= max(found.st_size, 4096)  # an empty file takes room too
        is_plain = stat.S_ISREG(found.st_mode) or stat.S_ISDIR(found.st_mode)
        lends_its_owner = found.st_mode & (stat.S_ISUID | stat.S_ISGID) and not stat.S_ISDIR(found.st_mode)
        is_too_deep = len(path.parts) - len(folder.parts) > MAX_DEPTH
        if room < 0 or not is_plain or lends_its_owner or is_too_deep:
            return False
    return True
