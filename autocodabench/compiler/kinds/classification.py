"""Classification: one label for each row."""

import ast
import re
from typing import Any

from autocodabench.compiler.facts import Doubt, Facts
from autocodabench.compiler.kinds.protocol import ONE_COLUMN, Baselines, TaskKind
from autocodabench.compiler.sets import Sets, StagedRow
from autocodabench.compiler.table.columns import TableRow
from autocodabench.compiler.table.labels import Names
from autocodabench.compiler.table.targets import Columns, Targets
from autocodabench.core.spreadsheets import Nested
from autocodabench.core.syntax import parse_expression
from autocodabench.core.text import listing
from autocodabench.spec.expressions import calls_in, keyword_of, set_keyword
from autocodabench.spec.known import AVERAGED
from autocodabench.spec.model import Baseline, Spec


class Labels(Targets):
    """Whole numbers stay numbers, and all other labels stay as written."""

    def __init__(self, spec: Spec, columns: Columns) -> None:
        super().__init__(spec, columns)
        self._names = Names(self.column)

    def see(self, row: TableRow) -> None:
        cell = row.cells[self.column.position]
        if isinstance(cell, Nested):
            raise row.error("the target is a list", "Write task: multilabel, or give each row one label.")
        super().see(row)
        self._names.see(cell, row.place)

    def settle(self) -> list[str]:
        notes = self._names.settle_classes(self.spec.data, as_text=self.column in self.columns.categorical)
        if len(joined := self._names.combinations()) > 2:
            message = f"Labels such as '{joined[0][:60]}' look like several tags, but each is scored as one class."
            self.doubts.append(Doubt(field="task", message=message, fix="If they are tags, the task is multilabel."))
        return [*notes, *self.column.notes(self.spec.data.missing)]

    def value(self, row: TableRow) -> str | float | None:
        cell = row.cells[self.column.position]
        if "\n" in cell or "\r" in cell:
            raise row.error("the target has a line break in it", "Remove it.")
        return self._names.value(cell)


class Classification(TaskKind):
    """A prediction is a label, or a probability for each class."""

    def targets(self, spec: Spec, columns: Columns) -> Targets:
        return Labels(spec, columns)

    def target_cells(self, target: Any, facts: Facts) -> list[Any]:
        return [type(facts.classes[0])(target)]

    def arrange(self, spec: Spec, facts: Facts, sets: Sets) -> list[Doubt]:
        doubts = super().arrange(spec, facts, sets)
        if unseen := [label for label, count in zip(facts.classes, facts.counts[0], strict=True) if not count]:
            message = f"No training row has the class {listing(unseen)}, so no model can learn it."
            doubts.append(Doubt(field="data", message=message, fix="Check its spelling, and the split."))
        return doubts

    def prediction_columns(self, facts: Facts, *, probabilities: bool) -> list[str]:
        return list(map(str, facts.classes)) if probabilities else ONE_COLUMN

    def sample(self, row: StagedRow, example: StagedRow, facts: Facts, *, probabilities: bool) -> list[Any]:
        count = len(facts.classes)
        return [round(1 / count, 6)] * count if probabilities else [facts.classes[0]]

    def baselines(self, spec: Spec, *, probabilities: bool) -> Baselines:
        return Baselines(
            Baseline(call="sklearn.linear_model.LogisticRegression(max_iter=1000)"),
            Baseline(call=f"sklearn.dummy.DummyClassifier(strategy='{'prior' if probabilities else 'most_frequent'}')"),
        )

    def formula(self, call: str, facts: Facts, positive: int | str | None, said: list[str]) -> str:
        if positive is not None:
            call = re.sub(r"y_score\[:, (?:1|-1)\]", "y_score", call)
        node = parse_expression(call)
        for name, inner in calls_in(node):
            _complete(name, inner, facts, positive, said)
        return ast.unparse(node)


def _complete(name: str, call: ast.Call, facts: Facts, positive: int | str | None, said: list[str]) -> None:
    """Add the arguments that this data cannot do without."""
    many = len(facts.classes) > 2
    stated = {keyword.arg for keyword in call.keywords}
    wanted = {}
    if many and name in AVERAGED:
        wanted["average"] = "macro"
    elif many and name == "roc_auc_score":
        wanted["multi_class"] = "ovr"
    for argument in wanted.keys() - stated:
        set_keyword(call, argument, wanted[argument])
        said.append(f"{name} over {len(facts.classes)} classes: {argument}='{wanted[argument]}'.")
    average = keyword_of(call, "average") or ast.Constant("binary")
    binary = name in AVERAGED and ast.unparse(average) == "'binary'"
    takes_positive = binary or name in ("average_precision_score", "brier_score_loss")
    positive_is_first = positive is not None and positive != facts.classes[1]
    needs_labels = name in ("log_loss", "top_k_accuracy_score") and (many or 0 in facts.counts[-1])
    if takes_positive and positive is not None and positive != 1 and "pos_label" not in stated:
        set_keyword(call, "pos_label", positive)
    elif positive_is_first and name in ("roc_auc_score", "log_loss") and call.args:
        # These take the second class as the positive one, and cannot be told otherwise.
        call.args[0] = ast.Compare(call.args[0], [ast.Eq()], [ast.Constant(positive)])
    elif needs_labels and "labels" not in stated:
        call.keywords.append(ast.keyword("labels", ast.Name("CLASSES")))
