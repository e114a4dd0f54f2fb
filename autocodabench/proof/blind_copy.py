"""A submission without anything that could tell its adapter the labels or the expected score."""

import re
from pathlib import Path
from typing import NamedTuple

from autocodabench.codabench.bundle.tree import Tree
from autocodabench.codabench.worker import Worker
from autocodabench.core.findings import finding
from autocodabench.core.results import Finding
from autocodabench.core.text import listing
from autocodabench.repair.protocol import Files
from autocodabench.repair.sources import code_of

_OFF_LIMITS = re.compile(
    r"(?i)(^|/)(expected_result\.json|(updated_)?implementation_plan\.md|report\.pdf|reference_data(\.zip|/.*))$"
)


class BlindCopy(NamedTuple):
    """Where the copy is, and a warning if anything was left out of it."""

    path: Path
    findings: list[Finding]
    as_it_came: Files  # its code. Repairs are made in the copy.


def blind_copy(submission: Tree, worker: Worker) -> BlindCopy:
    """Leave out links, off-limits files and copies of reference data."""
    # Perfect predictions on their own are no leak.
    secrets = _reference_hashes(worker, submission) if code_of(submission) else set()
    withheld = [
        name
        for name in submission.files
        if _OFF_LIMITS.search(name) or (secrets and submission.hashes[name] in secrets)
    ]
    kept = submission.only(name for name in submission.files if name not in withheld)
    path = kept.extract(worker.scratch / "submission")
    left_out = [*submission.links, *withheld]
    if not left_out:
        return BlindCopy(path, [], code_of(kept))
    message = (
        f"Links, reference data and records of the experiment are off limits, and were left out: {listing(left_out)}."
    )
    fix = "Put any real file that the code needs in its place."
    return BlindCopy(path, [finding("submission-withheld", message, fix, left_out[0])], code_of(kept))


def _reference_hashes(worker: Worker, submission: Tree) -> set[str]:
    """Of the reference files that are as large as one of the submission's."""
    sizes = {entry.size for entry in submission.files.values()} - {0}
    hashes = set()
    for task in worker.competition.tasks:
        if "reference_data" in task.parts:
            reference = worker.bundle.part(task.parts["reference_data"])
            hashes |= {reference.hash_of(name) for name, entry in reference.files.items() if entry.size in sizes}
    return hashes
