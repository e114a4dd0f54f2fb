"""The notebook proof: each notebook runs to its end, seeing only what a participant downloads."""

import os
import posixpath
import tempfile
from pathlib import Path

from autocodabench.codabench.worker import Worker
from autocodabench.core.files import remove
from autocodabench.core.findings import finding
from autocodabench.core.text import printable, slugify
from autocodabench.proof.notebook_runs import run_or_reuse
from autocodabench.proof.notebook_submissions import refusals
from autocodabench.proof.notebook_zips import is_named_submission
from autocodabench.proof.snapshot import Snapshot
from autocodabench.proof.trial import Trial
from autocodabench.repair.protocol import Diagnosis
from autocodabench.repair.sources import is_notebook

_BUNDLE_COPY = "bundle"  # one level down, like a kit, so that a zip written to the parent folder is seen


def notebooks_of(snapshot: Snapshot) -> list[tuple[str | None, str]]:
    """Each notebook with its kit, or with None if it lies outside every declared part."""
    competition, tree = snapshot.competition, snapshot.tree
    found: list[tuple[str | None, str]] = [(kit, name) for kit in competition.kits for name in tree.part(kit).files]
    declared = tuple(
        f"{path}/" if path else ""
        for path in [*competition.kits, *snapshot.data, *(each.path for each in competition.solutions)]
    )
    found += [(None, name) for name in tree.files if not name.startswith(declared)]
    return [(kit, name) for kit, name in found if is_notebook(name)]


def prove_notebooks(worker: Worker, snapshot: Snapshot, logs: Path, *, required: bool) -> Trial:
    """With `required`, as in a build, a kit must have a notebook, and the scorer must accept what it writes."""
    trial = Trial()
    notebooks = notebooks_of(snapshot)
    if required and not any(kit is not None for kit, _ in notebooks):
        return Trial(Diagnosis("notebook", "The starting kit has no notebook."))
    if not notebooks:
        trial.remark = "there is none"
        message = "The bundle has no notebook, so that proof is left out."
        trial.findings.append(finding("no-notebook", message, "Add one to the starting kit."))
    for number, (kit, name) in enumerate(notebooks):
        copy = logs / (f"{number + 1}-{slugify(Path(name).stem, 'notebook')}.ipynb" if number else "executed.ipynb")
        folder = Path(tempfile.mkdtemp(dir=worker.scratch))
        try:
            _lay_out(snapshot, kit, folder)
            proven = _prove_one(worker, kit, name, folder, copy, required=required)
        finally:
            remove(folder)
        trial.cells += proven.cells
        trial.findings += proven.findings
        if proven.diagnosis:
            trial.diagnosis = proven.diagnosis
            break
    return trial


def _prove_one(worker: Worker, kit: str | None, name: str, folder: Path, copy: Path, *, required: bool) -> Trial:
    """Run a notebook that is laid out in `folder`, then score the submissions that it wrote there."""
    shown = posixpath.join(kit or "", name)
    place = posixpath.join(_BUNDLE_COPY if kit is None else _unpacked(kit), name)
    executed = run_or_reuse(worker, folder, place, copy)
    trial = Trial(cells=executed.cells)
    trial.findings += [each.model_copy(update={"file": printable(shown)}) for each in executed.findings]
    if executed.error:
        message = f"The notebook {executed.error}".replace("notebook cell", "notebook's cell")
        trial.findings.append(finding("notebook-failed", message, f"See {copy}.", shown))
        trial.diagnosis = Diagnosis("notebook", f"{shown}: {executed.error}", executed.output, executed.timed_out)
        return trial

    written = [folder / name for name in executed.zips]
    if kit is None:  # an organiser's notebook may well zip the bundle or its parts
        written = [path for path in written if is_named_submission(path)]
    logs = copy.with_name(f"{copy.stem}-submissions")
    for refusal in refusals(worker, kit, written, logs):
        zip_name = os.path.relpath(refusal.path, (folder / place).parent)
        message = f"The notebook writes {zip_name}, which fails as a submission. {refusal.cause}"
        fix = "Make the notebook zip the files that a solution has, at the top of the zip."
        if not is_named_submission(refusal.path):
            fix += " If this zip is no submission, put 'data' in its name."
        trial.findings.append(finding("notebook-submission", message, fix, shown, soften=not required))
        if required and trial.diagnosis is None:
            trial.diagnosis = Diagnosis("notebook", printable(f"{shown}: {message}"), refusal.output, refusal.timed_out)
    return trial


def _lay_out(snapshot: Snapshot, kit: str | None, folder: Path) -> None:
    competition = snapshot.competition
    folder.chmod(0o755)
    if kit is None:
        snapshot.tree.extract(folder / _BUNDLE_COPY)
        return
    phases = [phase for phase in competition.phases if phase.starting_kit == kit]
    shared = [
        *(["input_data"] if competition.shares_input_data else []),
        *(["ingestion_program", "scoring_program"] if competition.shares_programs else []),
    ]
    for path in dict.fromkeys(
        [kit, *(phase.public_data for phase in phases if phase.public_data), *snapshot.paths(*shared)]
    ):
        snapshot.tree.part(path).extract(folder / _unpacked(path))


def _unpacked(path: str) -> str:
    return path.removesuffix(".zip")
