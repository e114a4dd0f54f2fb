"""Where the files that a spec names lie on this machine."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from autocodabench.compiler.own_code import OwnCode
from autocodabench.compiler.table.class_folders import files_below
from autocodabench.compiler.table.files import locate
from autocodabench.compiler.table.table import Table
from autocodabench.core.clutter import is_clutter
from autocodabench.core.errors import InputError
from autocodabench.core.files import hash_file
from autocodabench.core.runs.records import RUN_RECORD
from autocodabench.spec.model import Draft


@dataclass(frozen=True)
class Sources:
    """The organiser's data and code."""

    root: Path  # what `prepare` gets, and where the paths in a table start
    tables: dict[str, Path] = field(default_factory=dict)  # by their key in `data`; none yet if `prepare` writes them
    prepare: Path | None = None
    own: dict[str, OwnCode] = field(default_factory=dict)  # by the field of the metric or baseline
    written: Path | None = None  # what `prepare` wrote

    @property
    def roots(self) -> list[Path]:
        return [self.written, self.root] if self.written else [self.root]

    def fingerprint(self, draft: Draft, run_folder: Path) -> list[object]:
        """It changes when any of these files does. Data files count by their size and times, as they may be many."""
        tables = [(str(path.resolve()), path.is_file() and hash_file(path)) for path in self.tables.values()]
        code = [(str(path), hash_file(path)) for each in self.own.values() for path in each.paths.values()]
        stamps = hashlib.sha256(hash_file(self.prepare).encode() if self.prepare else b"")
        with suppress(InputError, OSError):  # the build says what is wrong, as its result
            for path in self._data_files(draft, run_folder):
                found = path.stat()
                stamps.update(os.fsencode(f"{path}:{found.st_size}:{found.st_mtime_ns}:{found.st_ctime_ns}\n"))
        return [tables, code, stamps.hexdigest()]

    def _data_files(self, draft: Draft, run_folder: Path) -> Iterator[Path]:
        if self.prepare:
            yield from _all_but_runs(self.root, run_folder.resolve())
        file_columns = [*draft.data.files, *(draft.data.targets if draft.task == "segmentation" else ())]
        for path in self.tables.values():
            if path.is_dir():
                yield from (path / name for name in files_below(path))
            elif file_columns:
                table = Table(path, draft.data)
                positions = list(map(table.position, file_columns))
                for _, cells in table.rows([]):
                    yield from (locate(cells[position], [self.root, path.parent]) for position in positions)


def _all_but_runs(root: Path, run_folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(root.resolve()):
        is_run = {
            name: Path(parent, name) == run_folder or Path(parent, name, RUN_RECORD).is_file() for name in folders
        }
        folders[:] = sorted(name for name in folders if not is_clutter(name) and not is_run[name])
        yield from (Path(parent, name) for name in sorted(names) if Path(parent, name).exists())
