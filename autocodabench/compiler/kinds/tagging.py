"""Tagging: one tag for each token of a row."""

import json
import re
from typing import Any

from autocodabench.compiler.facts import Facts
from autocodabench.compiler.kinds.protocol import Baselines, TaskKind
from autocodabench.compiler.sets import StagedRow
from autocodabench.compiler.table.columns import TableColumn, TableRow
from autocodabench.compiler.table.targets import Columns, Targets, as_list
from autocodabench.core.errors import InputError
from autocodabench.spec.model import Baseline, Spec

MAX_TAGS = 5000
_BIO = re.compile(r"O|[BI](-.+)?")


class TagLists(Targets):
    """It also finds the tokens: the input that has as many entries as there are tags, in every row."""

    def __init__(self, spec: Spec, columns: Columns) -> None:
        super().__init__(spec, columns)
        self._candidates = [column for column in columns.inputs if column not in columns.files]
        self._needs_spans = any(metric.name == "Span F1" for metric in spec.metrics)
        self._seen: set[str] = set()
        self._longest = 0

    def see(self, row: TableRow) -> None:
        tags = self.value(row)
        if tags is None:
            return
        for tag in tags:
            if self._needs_spans and not _BIO.fullmatch(tag):
                raise row.error(f"the tag '{tag[:40]}' is not in BIO form", "Write O, B-TYPE or I-TYPE.")
        self._seen.update(tags)
        if len(self._seen) > MAX_TAGS:
            raise row.error(f"there are over {MAX_TAGS:,} different tags", "Check data.target.")
        self._longest = max(self._longest, len(tags))
        fitting = [column for column in self._candidates if len(_entries(row, column)) == len(tags)]
        if not fitting:
            counts = [f"'{column.name}' has {len(_entries(row, column))}" for column in self._candidates[:3]]
            raise row.error(f"there are {len(tags)} tags, but {' and '.join(counts)} tokens", "Give one tag for each.")
        self._candidates = fitting

    def settle(self) -> list[str]:
        if self._longest < 2:
            raise InputError("No row has two tags. Give each sentence one row, with a list of tokens and one of tags.")
        self.tags = sorted(self._seen)
        named_so = [column for column in self._candidates if re.search(r"(?i)token|word", column.name)]
        self.tokens = (named_so or self._candidates)[0]
        return [f"The tokens are in '{self.tokens.name}'."] if len(self._candidates) > 1 else []

    def value(self, row: TableRow) -> list[str] | None:
        return [str(tag) for tag in _entries(row, self.column)] or None


class Tagging(TaskKind):
    """Models and metrics get lists of lists."""

    takes_lists = True

    def targets(self, spec: Spec, columns: Columns) -> Targets:
        return TagLists(spec, columns)

    def target_cells(self, target: Any, facts: Facts) -> list[Any]:
        return [json.dumps(target, ensure_ascii=False)]

    def sample(self, row: StagedRow, example: StagedRow, facts: Facts, *, probabilities: bool) -> list[Any]:
        return [["O" if "O" in facts.tags else facts.tags[0]] * len(row.target)]

    def baselines(self, spec: Spec, *, probabilities: bool) -> Baselines:
        return Baselines(Baseline(name="most frequent tag"), Baseline(name="majority tag"))


def _entries(row: TableRow, column: TableColumn) -> list[Any]:
    cell = row.cells[column.position]
    listed = as_list(cell)
    return cell.split() if listed is None else listed
