"""Entries with the same code or the same predictions."""

from collections import defaultdict
from collections.abc import Mapping

from autocodabench.audit.cells import plain
from autocodabench.audit.probes.predictions import Predictions, find_predictions
from autocodabench.audit.probes.subject import Subject
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.codabench.directions import is_timing
from autocodabench.core.files import hash_values
from autocodabench.core.rank_results import Identical
from autocodabench.ranking.entries import Entry, contents_of


def predictions_digest(subject: Subject) -> str:
    """The same however they were saved, and in whatever order rows with ids come. Empty if there are none."""
    path = subject.task.parts.get("reference_data")
    reference = subject.worker.bundle.part(path) if path else Tree("nothing", {})
    try:
        found = find_predictions(subject.output, reference)
        content = contents_of(subject.output).code if isinstance(found, str) else sorted(set(map(_digest, found)))
    except (ValueError, LookupError, TypeError, RecursionError):  # an odd file must not cost an entry its score
        return ""
    # Files that we took for predictions may not be what the scorer reads. Equal predictions have equal scores.
    scores = {key: value for key, value in subject.scored.scores.items() if not is_timing(key)}
    return hash_values(content, scores) if content else ""


def _digest(found: Predictions) -> str:
    rows = [list(map(plain, row)) for row in found.rows]
    return hash_values(sorted(rows) if found.sheet.ids else rows)


def find_identical(code: Mapping[Entry, str], predictions: Mapping[Entry, str]) -> list[Identical]:
    """From the digests of each. The same code is not reported again for giving the same predictions."""
    same_code = _groups(code)
    same_predictions = [names for names in _groups(predictions) if names not in same_code]
    return [
        *(Identical(what="code", names=names) for names in same_code),
        *(Identical(what="predictions", names=names) for names in same_predictions),
    ]


def _groups(digests: Mapping[Entry, str]) -> list[list[str]]:
    """One owner who sends the same thing twice is no news."""
    groups = defaultdict(list)
    for entry, digest in digests.items():
        if digest:
            groups[digest].append(entry)
    shared = [group for group in groups.values() if len({entry.owner or entry.name for entry in group}) > 1]
    return [[entry.name for entry in group] for group in shared]
