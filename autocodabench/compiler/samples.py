"""The sample submission of a results competition: valid, and the same whatever the test labels are."""

import itertools
from collections.abc import Iterable
from pathlib import Path

from autocodabench.compiler.facts import Facts
from autocodabench.compiler.kinds import kind_of
from autocodabench.compiler.outputs import has_ids, wants_probabilities
from autocodabench.compiler.sets import StagedRow
from autocodabench.compiler.shelves import MAX_LOOSE_FILES
from autocodabench.compiler.writing_rows import predictions_file
from autocodabench.spec.model import Spec

FEW_FILES = 10  # where a whole sample would be too many files


def write_sample(
    spec: Spec, facts: Facts, rows: Iterable[tuple[str, StagedRow]], example: StagedRow, folder: Path
) -> None:
    """`rows` are a test set's, each with its id. `example` is a training row."""
    kind, probabilities = kind_of(spec.task), wants_probabilities(spec, facts)
    samples = ((id, kind.sample(row, example, facts, probabilities=probabilities)) for id, row in rows)
    path = folder / str(spec.predictions_file)
    folder.mkdir()
    if not path.suffix:
        path.mkdir()
        for id, content in itertools.islice(samples, None if sample_is_whole(spec, facts) else FEW_FILES):
            (path / f"{id}{kind.sample_suffix(facts)}").write_bytes(bytes(content))
    elif has_ids(spec):
        with predictions_file(path, kind.prediction_columns(facts, probabilities=probabilities)) as write_row:
            for id, cells in samples:
                write_row([id, *cells])
    else:
        with path.open("w", encoding="utf-8", newline="") as file:
            file.writelines(",".join(map(str, cells)) + "\n" for _, cells in samples)


def sample_is_whole(spec: Spec, facts: Facts) -> bool:
    return "." in str(spec.predictions_file) or max(facts.sizes[1:]) <= MAX_LOOSE_FILES
