"""The locked plan, and the record of where a bundle departs from it."""

import hashlib
import re
from pathlib import Path

from autocodabench.core.files import hash_file, write_atomically
from autocodabench.core.findings import finding
from autocodabench.core.results import Deviation, Failure, Finding
from autocodabench.core.runs.folder import RunFolder
from autocodabench.core.runs.records import LOCKED_PLAN
from autocodabench.repair.protocol import Diagnosis
from autocodabench.spec.reading import Reading

UPDATED_PLAN = "specs/updated_implementation_plan.md"
DEVIATIONS = "deviations.md"  # for a bundle that has no plan
_FRAME = re.compile(r'File "/app/(?:program|ingested_program|kit/starting_kit)/(?:\./)?([^"]+)", line (\d+)')


class LockedPlan:
    """A plan or a spec as the build found it. Nothing is zipped if it, or our read-only copy, has changed since."""

    def __init__(self, folder: RunFolder, source: Path, text: str, reading: Reading) -> None:
        self.folder = folder
        self.text = text
        self.reading = reading  # a model's answers replace it
        self._hashes = {source: hash_file(source)}
        self._own_code: list[tuple[str, Path]] = []
        if reading.is_plan:
            copy = folder.path / LOCKED_PLAN
            content = source.read_bytes()
            if not copy.is_file() or copy.read_bytes() != content:  # it may be the user's own, and the source
                write_atomically(folder.claim(LOCKED_PLAN), content, 0o444)
            self._hashes[copy] = hash_file(copy)
        folder.event("stage_started", stage="8.bundle")

    def hold(self, own_code: list[tuple[str, Path]], script: Path | None) -> None:
        """Lock the organiser's code too. `own_code` has each file under the name that it ships as."""
        self._own_code = own_code
        self._hashes |= {path: hash_file(path) for path in [*(path for _, path in own_code), script] if path}

    def is_own(self, content: bytes, place: str) -> bool:
        """Whether this file of the bundle is the organiser's, which nobody may repair."""
        digest = hashlib.sha256(content).hexdigest()
        return any(place.endswith(f"/{name}") and self._hashes[path] == digest for name, path in self._own_code)

    def blame(self, diagnosis: Diagnosis) -> Finding | None:
        """The line of the organiser's code at which a run failed, if it did."""
        is_trivial = diagnosis.error.startswith("solutions/trivial")  # its file may have the baseline's name
        for name, line in reversed(_FRAME.findall(diagnosis.output)):
            paths = [path for shipped, path in self._own_code if shipped == name]
            if paths:
                fix = "Correct it there: your own code is never repaired."
                return finding("own-code", diagnosis.error, fix, str(paths[-1 if is_trivial else 0]), int(line))
        return None

    def verify(self) -> None:
        for path, digest in self._hashes.items():
            if not path.is_file() or hash_file(path) != digest:
                what = "Your code" if path.suffix == ".py" else "The plan"
                raise Failure(f"{what} {path} was changed during the build, so nothing is zipped. Build again.")


def write_deviations(folder: RunFolder, plan: LockedPlan | None, deviations: list[Deviation]) -> None:
    if plan:
        listed = _as_markdown(deviations, "The plan said")
        original = plan.text.rstrip() if plan.reading.is_plan else f"```yaml\n{plan.text.rstrip()}\n```"
        write_atomically(folder.claim(UPDATED_PLAN), f"{original}\n\n## Deviations from this plan\n\n{listed}")
    else:
        listed = _as_markdown(deviations, "The bundle said")
        write_atomically(folder.claim(DEVIATIONS), f"# Deviations\n\n{listed}")


def _as_markdown(deviations: list[Deviation], before: str) -> str:
    return "\n".join(
        f"{number}. **{before}**: `{each.original}`\n"
        f"   - **Why it failed**: {each.reason}\n"
        f"   - **What changed**: `{each.change}`, in {', '.join(each.files)}\n"
        for number, each in enumerate(deviations, 1)
    )
