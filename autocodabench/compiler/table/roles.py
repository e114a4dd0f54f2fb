"""Which column of the organiser's table plays which part in the spec."""

import re

from autocodabench.compiler.facts import ID
from autocodabench.compiler.table.columns import TableColumn
from autocodabench.compiler.table.names import folded, withheld_columns
from autocodabench.compiler.table.tables import Tables
from autocodabench.core.errors import InputError
from autocodabench.core.text import listing
from autocodabench.spec.model import Spec
from autocodabench.spec.tasks import rules_of


class Roles:
    """With `whole_rows`, a metric of the organiser's reads every column."""

    def __init__(self, spec: Spec, tables: Tables, *, whole_rows: bool) -> None:
        self._spec, self._tables = spec, tables
        data = spec.data
        self.notes: list[str] = []
        self.named: dict[str, str] = {}
        self.all = [TableColumn(name, position, data) for position, name in enumerate(tables.header)]
        self.targets = self._columns(*data.targets)
        self.group, self.time, self.id = self._column(data.group), self._column(data.time), self._column(data.id)
        self._stratum = self._column(spec.split.stratify_by)
        self.key = self.time or self.group or self._stratum  # what the split goes by
        self.categorical = set(self._columns(*data.categorical))
        self.text, self.files = self._columns(*data.text), self._columns(*data.files)
        self.per = self._columns(*(metric.per for metric in spec.metrics))
        if not spec.ids or self.id in self.files:  # the name of a file is what must not ship
            self.id = None
        self._withheld = set(self._columns(*withheld_columns(data))) - (
            set(self.files) - set(self._columns(*data.hidden))
        )
        # A query, a series or a date is part of the question, whether or not a model is given it.
        is_about_groups = not rules_of(spec.task).predictions_by_row
        self._subjects = self._columns(data.group, data.time) if is_about_groups else []
        self.features = self._listed_features() if data.inputs else self._other_columns()
        if spec.task == "forecasting":
            self.features += [column for column in self._subjects if column not in self.features]
        self.context = [each for each in self._subjects if each not in self.features and each not in self._withheld]
        read_by_metrics = [each for each in self.all if each.name] if whole_rows else [*self._subjects, *self.per]
        self.for_metrics = [each for each in dict.fromkeys(read_by_metrics) if each not in self.targets]
        others = [*self.context, *self.for_metrics, *filter(None, [self.id])]
        features = set(self.features)
        self.others = [each for each in dict.fromkeys(others) if each not in features]
        self._check()

    @property
    def used(self) -> list[TableColumn]:
        markers = filter(None, [self.key, self.group, self.time])
        return list(dict.fromkeys([*self.features, *self.targets, *markers, *self.others]))

    def _column(self, name: str | None) -> TableColumn | None:
        if not name:
            return None
        column = self.all[self._tables.position(name)]
        self.named[name] = column.name
        return column

    def _columns(self, *names: str | None) -> list[TableColumn]:
        return list(dict.fromkeys(filter(None, map(self._column, names))))

    def _check(self) -> None:
        needed = [*self.features, *self.targets, *self.context, *filter(None, [self.id, self.group, self.time])]
        self._tables.require([column.position for column in needed])
        for column in [*self.features, *self.context, *self.targets] if self._spec.ids else []:
            if folded(column.name) == ID:
                raise InputError(
                    f"The column '{column.name}' has the name that the ids get. Name it as data.id, or rename it."
                )
        if set(self.targets) & {self.id, *self._subjects}:
            raise InputError(
                f"The target '{self.targets[0].name}' is also the id, the group or the time. Name another."
            )

    def _listed_features(self) -> list[TableColumn]:
        chosen = [column for column in self._columns(*self._spec.data.inputs) if column not in self._withheld]
        if published := [column for column in chosen if column in self.targets]:
            raise InputError(
                f"The plan lists the target '{published[0].name}' among the features, which would publish the labels."
                " Remove it there."
            )
        if not chosen:
            raise InputError("Every input is also the id or hidden, so nothing is left to predict from. Name others.")
        return chosen

    def _other_columns(self) -> list[TableColumn]:
        first = self._tables.first
        unwanted = {*self.targets, *self._withheld}
        others = [column for column in self.all[: len(first.header)] if column not in unwanted]
        # Row numbers often follow the label, and a group or a time in the test set was never seen in training.
        left_out = []
        for column in others:
            numbers_rows = re.fullmatch(r"|id|index|row_?id|unnamed: 0", folded(column.name))
            splits_rows = column in (self.group, self.time)
            if (numbers_rows or splits_rows) and column not in self._subjects:
                left_out.append(column)
        chosen = [self.all[first.position(column.name)] for column in others if column not in left_out]
        if not chosen:
            raise InputError(
                f"{first.path.name} has no column to predict '{self.targets[0].name}' from. Check its separator and"
                " the plan's dropped columns."
            )
        named = [each.name or "the unnamed first column" for each in left_out if each.name or each.position == 0]
        also = f" and {listing(named)}" if named else ""
        self.notes.append(f"Features: every column but the target{also} ({listing(each.name for each in chosen)}).")
        if later := [column.name for column in self.all[len(first.header) :] if column not in unwanted]:
            self.notes.append(f"Not inputs, as {first.path.name} lacks them: {listing(later)}.")
        return chosen
