"""The files that a result offers for download, and keeping them as they are now."""

import tempfile
from pathlib import Path
from typing import NamedTuple
from uuid import UUID

from autocodabench.codabench.bundle.archive import write_zip
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.core.batch_results import BatchResult
from autocodabench.core.results import Result
from autocodabench.core.runs.downloads import keep_content, keep_list
from autocodabench.core.runs.records import REPORT, RESULT

# The keys of a result that name such a file, and what a link to it is called.
_LABELS = {
    "zip_path": "Zip",
    "bundle_path": "Bundle",
    "final_attempt_dir": "Code",
    "best_solution_path": "Best solution",
    "table_path": "Table",
    "plot_path": "Plot",
    "manifest_path": "Manifest",
    "plan_path": "Plan",
    "spec_path": "Spec",
}


class Offered(NamedTuple):
    """A file of a run folder, or a folder that is offered as a zip."""

    label: str  # empty if only another page links to it
    name: str  # its path inside the run folder, which its link keeps, so that a report's own links work
    path: Path
    sha256: str | None = None  # where the result has it

    def name_in(self, try_number: int) -> str:
        """The UI's Retry runs the same flow run again, and each try has a summary and files of its own."""
        return f"{try_number}/{self.name}"


def offered_by(result: Result) -> list[Offered]:
    if not result.run_dir:
        return []
    folder = Path(result.run_dir)
    offered = [Offered("Report", REPORT, folder / REPORT)]
    for key, label in _LABELS.items():
        path = getattr(result, key, None)
        if path and Path(path).is_relative_to(folder):
            name = Path(path).relative_to(folder).as_posix() + (".zip" if key.endswith("_dir") else "")
            sha256 = getattr(result, "zip_sha256", None) if key == "zip_path" else None
            offered.append(Offered(label, name, Path(path), sha256))
    if isinstance(result, BatchResult):
        offered += _of_batch(result, folder)
    return [*offered, Offered("Result", RESULT, folder / RESULT)]


def keep_files(run: UUID, try_number: int, result: Result) -> None:
    """Only plain files inside the run folder: a link there could lead anywhere."""
    inside = Path(result.run_dir or "").resolve()
    hashes = {}
    for each in offered_by(result):
        is_inside = not each.path.is_symlink() and each.path.resolve().is_relative_to(inside)
        if is_inside and (sha256 := _keep(each)):
            hashes[each.name_in(try_number)] = sha256
    keep_list(run, hashes)


def _keep(offered: Offered) -> str | None:
    if offered.path.is_file():
        return keep_content(offered.path, offered.sha256)
    if not offered.path.is_dir():
        return None
    with tempfile.TemporaryDirectory() as scratch:
        archive = Path(scratch, "folder.zip")
        write_zip(Tree.of(offered.path, skip_links=True), archive)
        return keep_content(archive)


def _of_batch(result: BatchResult, folder: Path) -> list[Offered]:
    offered = [Offered("Table", "results.csv", folder / "results.csv")]
    for row in result.experiments:
        if row.report:
            offered.append(Offered("", row.report, folder / row.report))
        if row.zip_path and Path(row.zip_path).is_relative_to(folder):
            archive = Path(row.zip_path)
            offered.append(Offered("", archive.relative_to(folder).as_posix(), archive, row.zip_sha256))
    return offered
