"""Holding a written bundle's data files to the sizes, groups, targets and hidden columns that are stated."""

from collections.abc import Iterator
from itertools import combinations, product
from typing import NamedTuple

from autocodabench.agents.held_settings import matched_phases
from autocodabench.agents.stated import Stated
from autocodabench.agents.written_tables import UnreadableTable, WrittenTable, opaque_tables_in, tables_in
from autocodabench.codabench.bundle.competition import Competition, Task
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.compiler.facts import ID
from autocodabench.compiler.table.names import folded
from autocodabench.core.text import listing
from autocodabench.repair.sources import code_of

SETS = ("train", "test", "feedback", "final")
ROUNDING = 1.5  # rows or groups: a set may be cut twice
GROUPED_LEEWAY = 0.02  # of all rows, as whole groups seldom add up to an exact share
MOSTLY_DIFFERENT = 0.9  # in data with fewer different rows than this, equal rows are no sign of a leak
_FORM = (
    "The plan states the split or several targets, which are checked in the data files. Write CSV files with a header"
    " and one row for each sample: X_train.csv or y_train.csv in the task's input_data or the phase's public_data, and"
    " y_test.csv, which the scorer reads, in its reference_data."
)


class _Set(NamedTuple):
    """The training set, or one test set."""

    name: str
    counted: list[WrittenTable]  # those with one row for each sample
    tables: list[WrittenTable]

    @property
    def size(self) -> int:
        return self.counted[0].size

    def groups(self, column: str) -> set[str]:
        return {value for table in self.tables if table.has(column) for value in table.values_of(column)}


def split_faults(stated: Stated, tree: Tree, competition: Competition) -> Iterator[str]:
    """Of a bundle that has passed the lint."""
    split = _Split(stated, tree, competition)
    try:
        yield from split.hidden_columns()
        yield from split.published_targets()
        if stated_sizes(stated) or stated.own_sizes or stated.group or len(stated.draft.data.targets) > 1:
            yield from split.faults()
    except UnreadableTable as error:
        yield str(error)


def stated_sizes(stated: Stated) -> dict[str, int | float]:
    """Counts and shares. A period is no size that can be counted."""
    sizes = {name: getattr(stated.draft.split, name) for name in SETS if stated.has(f"split.{name}")}
    return {name: size for name, size in sizes.items() if isinstance(size, int | float)}


class _Split:
    """One bundle's data beside what is stated."""

    def __init__(self, stated: Stated, tree: Tree, competition: Competition) -> None:
        self._stated = stated
        self._tree = tree
        self._competition = competition
        self._sizes = stated_sizes(stated)
        self._group = stated.group
        self._data = stated.draft.data

    def hidden_columns(self) -> Iterator[str]:
        if not self._data.hidden:
            return
        folders = [*self._data_folders(), *self._competition.kits]
        for table, column in product(tables_in(self._tree, *folders), self._data.hidden):
            if table.has(column):
                yield f"{table.path} has the column '{column}', which the plan hides from participants."
        if opaque := opaque_tables_in(self._tree, *folders):
            yield f"The plan hides columns, and {listing(opaque, 3)} cannot be checked for them. Write CSV or JSONL."

    def published_targets(self) -> Iterator[str]:
        inputs = [each for each in tables_in(self._tree, *self._data_folders()) if each.stem in ("test", "x_test")]
        for table, target in product(inputs, self._data.targets):
            if table.has(target) and table.values_of(target) - {""}:
                yield f"{table.path} has the target '{target}', which gives the test labels away."

    def faults(self) -> Iterator[str]:
        by_set = self._tasks_by_set()
        if len({len(tasks) for tasks in by_set.values()}) > 1:
            yield "The plan has a feedback set and a final set. Give each its own task, and each phase the right one."
            return
        for tasks in zip(*by_set.values(), strict=True):
            tests = [self._test_set(name, task) for name, task in zip(by_set, tasks, strict=True)]
            sets = [self._training_set(tasks), *tests]
            if not all(each.counted for each in sets) or not all(map(self._scorer_reads_labels, tasks)):
                yield _FORM
            elif unclear := [*self._uneven(sets), *self._without_groups(sets)]:
                yield from unclear
            else:
                yield from self._wrong_sizes(sets)
                yield from self._not_own_split(sets)
                yield from self._lost_targets(tests)
                for one, other in combinations(sets, 2):
                    yield from self._shared_groups(one, other)
                    yield from self._shared_rows(one, other)

    def _data_folders(self) -> list[str | None]:
        """Those that participants, or their code, can read."""
        inputs = [task.parts.get("input_data") for task in self._competition.tasks]
        return [*inputs, *(phase.public_data for phase in self._competition.phases)]

    def _tasks_by_set(self) -> dict[str, list[Task]]:
        draft, phases = self._stated.draft, self._competition.phases
        names = draft.test_sets
        set_of = dict.fromkeys(range(len(phases)), names[0]) | {len(phases) - 1: names[-1]}
        for position, place in matched_phases(self._stated, self._competition).items():
            name = draft.phases[position].test
            if name and name in names and self._stated.has(f"phases.{position}.test"):
                set_of[place] = name
        used = [(set_of[place], index) for place, phase in enumerate(phases) for index in phase.tasks]
        return {name: [task for task in self._competition.tasks if (name, task.index) in used] for name in names}

    def _tables_of(self, task: Task) -> list[WrittenTable]:
        public = [phase.public_data for phase in self._competition.phases_of(task)]
        folders = [task.parts.get("input_data"), *(each for each in public if each not in self._competition.kits)]
        return tables_in(self._tree, *folders, task.parts.get("reference_data"))

    def _training_set(self, tasks: tuple[Task, ...]) -> _Set:
        tables = [table for task in tasks for table in self._tables_of(task) if table.belongs_to("train")]
        counted = [table for table in tables if table.stem in ("train", "x_train", "y_train", "groups_train")]
        if all(table.stem == "groups_train" for table in counted):
            counted = []
        # A kit may hold only a sample, but that must be of the training set too.
        in_kits = [table for table in tables_in(self._tree, *self._competition.kits) if table.belongs_to("train")]
        return _Set("train", counted, [*tables, *in_kits])

    def _test_set(self, name: str, task: Task) -> _Set:
        tables = [table for table in self._tables_of(task) if table.belongs_to("test")]
        counted = [table for table in tables if table.stem in ("test", "x_test", "y_test", "groups_test")]
        reference = tables_in(self._tree, task.parts.get("reference_data"))
        has_labels = any(table.stem == "y_test" for table in reference)
        return _Set(name, counted if has_labels else [], tables)

    def _scorer_reads_labels(self, task: Task) -> bool:
        scorer = code_of(self._tree.part(task.parts["scoring_program"])) if "scoring_program" in task.parts else {}
        return any(b"y_test" in content for content in scorer.values())

    def _uneven(self, sets: list[_Set]) -> Iterator[str]:
        for each in sets:
            if len({table.size for table in each.counted}) > 1:
                sizes = listing(dict.fromkeys(f"{table.path} has {table.size}" for table in each.counted))
                yield f"The {each.name} set's files must have one row for each sample, but {sizes}."

    def _without_groups(self, sets: list[_Set]) -> Iterator[str]:
        for each in sets:
            if self._group and not any(table.has(self._group) for table in each.counted):
                file = "groups_train.csv" if each.name == "train" else "groups_test.csv"
                yield (
                    f"The plan keeps each '{self._group}' in one set, and the {each.name} set lacks that column."
                    f" Keep it in the set's files or, if participants must not see it, write it to {file} in"
                    " reference_data, with one row for each sample."
                )

    def _wrong_sizes(self, sets: list[_Set]) -> Iterator[str]:
        rows = {each.name: each.size for each in sets}
        leeway = max(ROUNDING, GROUPED_LEEWAY * sum(rows.values())) if self._group else ROUNDING
        if self._fits(rows, leeway):
            return
        found = ", ".join(f"{name} {size:,}" for name, size in rows.items()) + " rows"
        if self._group:  # a grouped split may be measured in groups, as the compiler's is
            groups = {each.name: len(each.groups(self._group)) for each in sets}
            if self._fits(groups, ROUNDING):
                return
            found += f", in {' / '.join(map(str, groups.values()))} groups"
        wanted = ", ".join(f"{name} {_shown(size)}" for name, size in self._sizes.items())
        yield f"The plan's sizes are {wanted}. The bundle has {found}."

    def _not_own_split(self, sets: list[_Set]) -> Iterator[str]:
        for each in sets:
            allowed = self._stated.own_sizes.get(each.name)
            if allowed and each.size not in allowed:
                yield (
                    f"The organiser's split is used as it is: {self._data.tables[each.name]} has {allowed[-1]:,} rows,"
                    f" but the bundle's {each.name} set has {each.size:,}."
                )

    def _lost_targets(self, tests: list[_Set]) -> Iterator[str]:
        targets = self._data.targets
        labels = [table for each in tests for table in each.counted if table.stem == "y_test"]
        for table in labels if len(targets) > 1 else []:
            if lost := [name for name in targets if not table.has(name)]:
                yield f"{table.path} must have a column for each target, and lacks {listing(lost)}."

    def _fits(self, found: dict[str, int], leeway: float) -> bool:
        shares = {name: size for name, size in self._sizes.items() if isinstance(size, float)}
        total = float(sum(found.values()))
        if shares.keys() == found.keys():  # they may leave some of the source unused
            total /= sum(shares.values())
        for name, size in self._sizes.items():
            is_met = abs(found.get(name, 0) - size * total) <= leeway if name in shares else found.get(name) == size
            if not is_met:
                return False
        return True

    def _shared_groups(self, one: _Set, other: _Set) -> Iterator[str]:
        if self._group and (shared := one.groups(self._group) & other.groups(self._group)):
            yield (
                f"The plan keeps each '{self._group}' in one set, but {len(shared):,} are in both the {one.name} set"
                f" and the {other.name} set, such as {listing(sorted(shared), 3)}."
            )

    def _shared_rows(self, one: _Set, other: _Set) -> Iterator[str]:
        """This also finds sets that overlap under new ids, or new names for their groups or files."""
        for first, second in product(_inputs(one), _inputs(other)):
            names = {ID, folded(self._data.id or ID), folded(self._group or ID)}
            columns = [name for name in first.header if name in second.header and name not in names]
            earlier, later = first.fingerprints(columns), second.fingerprints(columns)
            rows_differ = len(earlier) + len(later) >= MOSTLY_DIFFERENT * (first.size + second.size)
            if columns and rows_differ and 2 * len(earlier & later) > len(later):
                yield f"Most rows of {second.path} are also in {first.path}. The sets must not overlap."
                return


def _inputs(each: _Set) -> list[WrittenTable]:
    return [table for table in each.counted if not table.stem.startswith(("y_", "groups_"))][:1]


def _shown(size: int | float) -> str:
    return f"{size * 100:g}%" if isinstance(size, float) else f"{size:,}"
