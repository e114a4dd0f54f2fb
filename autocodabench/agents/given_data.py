"""The organiser's tables, as an author gets them and is held to them."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from autocodabench.compiler.sources import Sources
from autocodabench.compiler.table.class_folders import files_below
from autocodabench.compiler.table.files import locate
from autocodabench.compiler.table.table import Table
from autocodabench.core.errors import InputError
from autocodabench.spec.model import Draft


def named_data(draft: Draft, sources: Sources, scratch: Path) -> Path:
    """Every table, and the files that they name. Nothing else of their folder, which may hold anything."""
    first, *others = sources.tables.values()
    if not others and (first.is_dir() or not _file_columns(draft)):
        return first.resolve()
    folder = Path(tempfile.mkdtemp(dir=scratch))
    for key, table in sources.tables.items():
        place = _below(table, sources.root) or Path(key, table.name)
        for source, name in _files_of(draft, table, place, sources.root):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / name)  # a link would change the times by which a run knows its inputs
    folder.chmod(0o755)
    return folder


def own_sizes(draft: Draft, sources: Sources) -> dict[str, range]:
    """The sizes that each set of the organiser's own split may have, as rows without a target may be left out."""
    if list(sources.tables) != ["train", *draft.test_sets]:
        return {}
    try:
        return {key: _size_of(draft, path) for key, path in sources.tables.items()}
    except InputError:  # an author may read what we cannot. The organiser is told that it was not checked.
        return {}


def _size_of(draft: Draft, path: Path) -> range:
    table = Table(path, draft.data, takes_lists=True)
    targets = list(map(table.position, draft.data.targets))
    gaps = {"", "NA", "NaN", *draft.data.missing}
    if draft.task == "multilabel":
        gaps.remove("")  # there it is a row with no tag
    has_target = [not gaps & {cells[each] for each in targets} for _, cells in table.rows([])]
    return range(sum(has_target), len(has_target) + 1)


def _file_columns(draft: Draft) -> list[str]:
    return [*draft.data.files, *(draft.data.targets if draft.task == "segmentation" else ())]


def _files_of(draft: Draft, path: Path, place: Path, root: Path) -> Iterator[tuple[Path, Path]]:
    """Each with its place in the copy, where the table's paths still lead to it."""
    if path.is_dir():
        yield from ((path / name, place / name) for name in files_below(path))
        return
    yield path, place
    if not _file_columns(draft):
        return
    table = Table(path, draft.data, takes_lists=True)
    positions = list(map(table.position, _file_columns(draft)))
    for line, cells in table.rows([]):
        for position in positions:
            try:
                file = locate(cells[position], [root, path.parent])
            except InputError as error:
                raise InputError(f"{path.name}, line {line}: '{cells[position]}' {error}.") from None
            yield file, _below(file, root) or place.parent / (_below(file, path.parent) or file.name)


def _below(path: Path, folder: Path) -> Path | None:
    with suppress(ValueError):
        return (path.parent.resolve() / path.name).relative_to(folder.resolve())
    return None
