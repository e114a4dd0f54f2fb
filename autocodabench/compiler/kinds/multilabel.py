"""Multilabel: any number of tags for each row."""

import ast
import re
from collections import Counter
from typing import Any

from autocodabench.compiler.facts import Facts
from autocodabench.compiler.kinds.classification import Classification
from autocodabench.compiler.kinds.protocol import ONE_COLUMN, Baselines, TaskKind
from autocodabench.compiler.sets import StagedRow
from autocodabench.compiler.table.columns import TableRow
from autocodabench.compiler.table.names import folded
from autocodabench.compiler.table.targets import Columns, Targets, as_list
from autocodabench.core.errors import InputError
from autocodabench.core.syntax import parse_expression
from autocodabench.core.text import listing
from autocodabench.spec.expressions import calls_in, keyword_of, set_keyword
from autocodabench.spec.known import AVERAGED
from autocodabench.spec.model import Spec

MAX_TAGS = 5000
_TAKES_ONE_LABEL = r"Logistic|SVC|SGD|GradientBoosting|NB\(|AdaBoost|Perceptron|Discriminant|LGBM"


class TagSets(Targets):
    """A target is its tags, sorted and joined by the separator."""

    def __init__(self, spec: Spec, columns: Columns) -> None:
        super().__init__(spec, columns)
        self._seen: set[str] = set()

    def see(self, row: TableRow) -> None:
        self._seen.update(self._tags(row) or ())
        if len(self._seen) > MAX_TAGS:
            raise row.error(f"there are over {MAX_TAGS:,} tags", "Check data.separator, or keep the frequent ones.")

    def settle(self) -> list[str]:
        self.tags = sorted(self._seen)
        if len(self.tags) < 2:
            raise InputError(f"'{self.column.name}' has fewer than two tags. Check data.separator and the target.")
        spellings = Counter(map(folded, self.tags))
        if twins := [tag for tag in self.tags if spellings[folded(tag)] > 1]:
            raise InputError(f"The tags {listing(twins)} differ only in letter case or spaces. Spell each one way.")
        if any(self.separator in tag for tag in self.tags):  # they came in lists
            free = [mark for mark in "|;,~" if not any(mark in tag for tag in self.tags)]
            if self.spec.data.separator or not free:
                raise InputError("A tag holds the separator. Set data.separator to a mark that no tag has.")
            self.separator = free[0]
        return [] if self.spec.data.separator else [f"Tags are parted by '{self.separator}': {listing(self.tags)}."]

    def value(self, row: TableRow) -> str | None:
        tags = self._tags(row)
        return None if tags is None else self.separator.join(sorted(tags))

    def _tags(self, row: TableRow) -> set[str] | None:
        cell = row.cells[self.column.position]
        if cell in self.spec.data.missing:
            return None
        if cell and cell in self.column.missing:
            fix = "Empty the cell if the row has no tag, or list that mark under data.missing or data.not_missing."
            raise row.error(f"'{cell}' may be a tag, no tag or a gap", fix)
        listed = as_list(cell)
        tags = {
            str(tag).strip() for tag in (cell.split(self.spec.data.separator or " ") if listed is None else listed)
        } - {""}
        for tag in sorted(tags):
            if not tag.isprintable():
                raise row.error(f"the tag {tag[:40]!r} holds a line break or another odd character", "Remove it.")
            if listed is None and not self.spec.data.separator and (mark := re.search(r"[,;|]", tag)):
                cause = f"the tags in '{cell[:40]}' seem to be parted by '{mark[0]}'"
                raise row.error(
                    cause, f"Write separator: '{mark[0]}' under data. If they are not, write separator: ' '."
                )
        return tags


class Multilabel(TaskKind):
    """Models and metrics get 0/1 matrices, with the tags in sorted order."""

    takes_lists = True

    def targets(self, spec: Spec, columns: Columns) -> Targets:
        return TagSets(spec, columns)

    def prediction_columns(self, facts: Facts, *, probabilities: bool) -> list[str]:
        return facts.tags if probabilities else ONE_COLUMN

    def sample(self, row: StagedRow, example: StagedRow, facts: Facts, *, probabilities: bool) -> list[Any]:
        return [0.5] * len(facts.tags) if probabilities else [example.target or facts.tags[0]]

    def baselines(self, spec: Spec, *, probabilities: bool) -> Baselines:
        return Classification().baselines(spec, probabilities=probabilities)

    def estimator(self, call: str, facts: Facts, said: list[str]) -> str:
        if not re.search(_TAKES_ONE_LABEL, call) or re.search(r"OneVsRest|MultiOutput|Chain", call):
            return call
        said.append("The baseline is fitted once for each tag.")
        return f"sklearn.multiclass.OneVsRestClassifier({call})"

    def formula(self, call: str, facts: Facts, positive: int | str | None, said: list[str]) -> str:
        node = parse_expression(call)
        for name, inner in calls_in(node):
            if name in AVERAGED and keyword_of(inner, "average") is None:
                set_keyword(inner, "average", "micro")
                said.append(f"{name} over {len(facts.tags)} tags: average='micro'.")
        return ast.unparse(node)
