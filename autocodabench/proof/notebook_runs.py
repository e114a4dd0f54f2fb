"""One notebook's run and the zips that it wrote: made now, or taken from an earlier run that saw the same."""

import shutil
import tempfile
from pathlib import Path

from pydantic import ValidationError

from autocodabench import codabench
from autocodabench.codabench.worker import Worker
from autocodabench.core.files import hash_file, remove
from autocodabench.core.results import Finding, Record
from autocodabench.core.settings import settings
from autocodabench.proof.notebook_zips import ZipWatch
from autocodabench.sandbox.protocol import Mount, Program
from autocodabench.sandbox.reuse.store import MAX_BYTES, Slot

_RUNNER = ("notebook*.py", "ipython*.txt", "inside/*.py")  # our own part in how a notebook fares
_EXECUTED = "executed.ipynb"


class NotebookRun(Record):
    """How far a notebook got."""

    cells: int
    findings: list[Finding]
    zips: list[str] = []  # the submissions that it wrote, by their path in its folder
    error: str | None = None
    output: str = ""
    timed_out: bool = False


def run_or_reuse(worker: Worker, folder: Path, place: str, copy: Path) -> NotebookRun:
    """Afterwards the zips are in `folder`, and the executed notebook is at `copy`."""
    sees = Program(worker.image, [place], [Mount(folder, "/app/kit", "rw")], env=worker.env)
    slot = worker.reuse.slot(worker.sandbox, sees, (settings().notebook_seconds, _runner_hashes()))
    if slot and (earlier := _recall(worker, slot, folder, copy)):
        return earlier
    ran = _run(worker, folder, place, copy)
    worker.reuse.note("notebook")
    if slot:
        _keep(slot, ran, folder, copy, worker.scratch)
    return ran


def _run(worker: Worker, folder: Path, place: str, copy: Path) -> NotebookRun:
    from autocodabench.codabench.notebook import run_notebook  # Papermill loads while the baseline runs

    watch = ZipWatch(folder)
    executed = run_notebook(worker.sandbox, worker.image, folder, place, copy, worker.scratch, worker.env)
    written = [] if executed.error else watch.written()
    return NotebookRun(
        cells=executed.cells,
        findings=executed.findings,
        zips=[str(path.relative_to(folder)) for path in written],
        error=executed.error,
        output=executed.output,
        timed_out=executed.timed_out,
    )


def _keep(slot: Slot, ran: NotebookRun, folder: Path, copy: Path, scratch: Path) -> None:
    slot.empty()
    if ran.error or not all((folder / name).is_file() for name in ran.zips):  # a link has been deleted by now
        return
    if sum((folder / name).stat().st_size for name in ran.zips) > MAX_BYTES:
        return
    left = Path(tempfile.mkdtemp(dir=scratch))
    shutil.copyfile(copy, left / _EXECUTED)
    for number, name in enumerate(ran.zips):
        shutil.copyfile(folder / name, left / f"{number}.zip")
    slot.keep(ran.model_dump(), [left])
    remove(left)


def _recall(worker: Worker, slot: Slot, folder: Path, copy: Path) -> NotebookRun | None:
    kept = slot.read()
    if kept is None:
        return None
    try:
        earlier = NotebookRun.model_validate(kept.facts)
    except ValidationError:
        return None
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(slot.folder(0) / _EXECUTED, copy)
    for number, name in enumerate(earlier.zips):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(slot.folder(0) / f"{number}.zip", folder / name)
    worker.reuse.note("notebook", kept)
    return earlier


def _runner_hashes() -> list[str]:
    package = Path(codabench.__file__).parent
    return [hash_file(path) for pattern in _RUNNER for path in sorted(package.glob(pattern))]
