"""Reading a plan or a spec, and finding the files that it names."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path

from autocodabench.compiler.own_code import gather
from autocodabench.compiler.sources import Sources
from autocodabench.compiler.stopping import stop
from autocodabench.compiler.table.names import TABLE_SUFFIXES, columns_of, find_moved, find_table, folded
from autocodabench.core.decoding import read_text
from autocodabench.core.errors import InputError
from autocodabench.core.results import Failure
from autocodabench.core.runs.ownership import Ownership
from autocodabench.core.runs.records import LOCKED_PLAN, STORED_SPEC
from autocodabench.procedures.inputs import path_of
from autocodabench.procedures.pasted import folder_of
from autocodabench.spec.model import Data, Draft
from autocodabench.spec.reader.read import read_plan
from autocodabench.spec.reading import Origin, Reading
from autocodabench.spec.spec_file import is_spec, read_spec


class Given:
    """The plan or spec that a command was given, as a file or as a run folder, and its --data."""

    def __init__(self, path: str, data: str = "") -> None:
        self.path = path_of(path)
        self._data = data

    @cached_property
    def file(self) -> Path:
        return _file_in(self.path) if self.path.is_dir() else self.path

    @cached_property
    def text(self) -> str:
        return read_text(self.file, "a plan")

    @property
    def is_spec(self) -> bool:
        return is_spec(self.file.name, self.text)

    @property
    def data_folder(self) -> Path:
        if self._data:
            return path_of(self._data)
        return self.path if self.path.is_dir() else folder_of(self.path)

    @cached_property
    def reading(self) -> Reading:
        if self.is_spec:
            reading = read_spec(self.text, str(self.file))
        else:
            reading = read_plan(self.text, str(self.file), columns_of=self.columns_of)
        if not self.data_folder.exists():
            raise InputError(f"--data {self._data}: no such folder. Give the folder that holds the plan's data.")
        return reading

    def columns_of(self, data: Data) -> list[str]:
        return columns_of(data, self.table_or_none(data))

    def table(self, data: Data) -> Path | None:
        """The source or the training table, unless a script is yet to write it."""
        return self.find(data.file) if data.file and not data.prepare else None

    def table_or_none(self, data: Data) -> Path | None:
        try:
            return self.table(data)
        except InputError:
            return None

    def find(self, name: str) -> Path:
        """A plan's files lie in its data folder. A spec may name any path."""
        if not self.is_spec:
            return find_table(name, self.data_folder)
        if self._data and Path(name).is_absolute():  # --data says that the file has moved
            with suppress(InputError):
                return find_moved(name, self.data_folder)
        for start in dict.fromkeys([self._start, folder_of(self.file) if name.endswith(".py") else self._start]):
            with suppress(OSError, RuntimeError, ValueError):  # it is no path at all
                named = start / Path(name).expanduser()
                if named.exists():
                    return named
        if Path(name).is_absolute():
            raise InputError(f"The data file {name} is not there. Give the folder that holds it with --data DIR.")
        return find_table(name, self.data_folder)

    def root(self, data: Data) -> Path:
        """Where the paths in a table start."""
        usual = self._start if self._start.is_dir() else self._start.parent
        has_moved = self._data and Path(data.root or "").is_absolute()
        return self.find(data.root) if data.root and not has_moved else usual

    def sources(self, draft: Draft, origin: Origin) -> Sources:
        """Fails at the line of the first file that is not there."""
        data = draft.data
        field = "data.root"
        try:
            root = self.root(data)
            field = "data.prepare"
            prepare = self.find(data.prepare) if data.prepare else None
            tables, own = {}, {}
            for key, name in () if prepare else data.tables.items():
                field = f"data.{key}"
                tables[key] = self.find(name)
                if [path.resolve() for path in tables.values()].count(tables[key].resolve()) > 1:
                    raise InputError(
                        f"{name} is named for two sets, which would publish the labels. Give each its own."
                    )
            for part, code in draft.own_code.items():
                field = f"{part}.file"
                own[part] = gather(self.find(str(code.file)), code.needs, list(tables.values()))
        except (InputError, OSError) as error:
            stop(origin, field, str(error))
        return Sources(root, tables, prepare, own)

    def sources_or_none(self, reading: Reading) -> Sources | None:
        try:
            return self.sources(reading.draft, reading.origin)
        except Failure:
            return None

    @property
    def _start(self) -> Path:
        return self.data_folder if self._data or not self.is_spec else folder_of(self.file)

    def tables_mentioned(self) -> list[Path]:
        """A model may find the table's name in a sentence that the rules could not read."""
        beside = [path for pattern in ("*", "data/*") for path in sorted(self.data_folder.glob(pattern))]
        tables = [path for path in beside if path.suffix.lower() in TABLE_SUFFIXES and path.is_file()]
        text = folded(self.text)
        return [path for path in tables if folded(path.stem) in text]


def _file_in(folder: Path) -> Path:
    """A run folder's plan, unless it has none, or its spec was edited after it."""
    plan = _plan_in(folder)
    stored, loose = folder / STORED_SPEC, folder / Path(STORED_SPEC).name
    is_our_copy = stored.is_file() and _is_as_we_wrote_it(folder, STORED_SPEC)
    if not plan.is_file():
        if loose.is_file() and (is_our_copy or not stored.is_file()):
            return loose
        return stored if stored.is_file() else plan
    if stored.is_file() and not is_our_copy and stored.stat().st_mtime > plan.stat().st_mtime:
        return stored
    return plan


def _plan_in(folder: Path) -> Path:
    locked, loose = folder / LOCKED_PLAN, folder / Path(LOCKED_PLAN).name
    if not locked.is_file():
        return loose
    return loose if loose.is_file() and _is_as_we_wrote_it(folder, LOCKED_PLAN) else locked


def _is_as_we_wrote_it(folder: Path, name: str) -> bool:
    ownership = Ownership(folder)
    return name in ownership and not ownership.edits(name)
