"""Putting the bundle's features, labels and test set in the place of the author's."""

import ast
import re

from autocodabench.repair.wrapping.tables import PREPARES, Tables, has_data, rows_of
from autocodabench.repair.wrapping.uses import Use
from autocodabench.repair.wrapping.values import NotFollowed, Value, ancestry, reachable

_STATISTICS = {"mean", "std", "var", "min", "max", "median", "percentile", "quantile", "ptp", "amin", "amax"}
_PICKS_BLINDLY = re.compile(r"permut|shuffle|split|choice|range|rand")
_ROW_BY_ROW = {"astype", "array", "asarray", "log", "log1p", "sqrt", "abs", "transpose"}

# Stands for a test set where the author has none. A use keeps it when its roles are given anew, so there is only one.
_UNTESTED = Value("step", ast.Pass(), order=-0.4)


class Roles:
    """Which of the author's values the bundle's data stands for. Steps between the two are repeated if `follows`."""

    def __init__(self, use: Use, *, follows: bool) -> None:
        self.features, self.labels, self.test = _given(-0.3, "X"), _given(-0.2, "y"), _given(-0.1, "X")
        self.untested = _UNTESTED
        self.carried: list[Value] = []
        self.caveats: list[str] = []
        self.late_caveats: list[str] = []  # which arise as other steps ask for their data
        self._use = use
        self._substitutes: dict[Value, Value] = {self.untested: self.test}
        self._wider: dict[Value, Value] = {}  # the tables that the training set was cut from
        self._tables = Tables(use.features or self.features, use.labels or self.labels)
        if not use.features or not use.labels:
            return
        if follows and has_data(use.features):
            self._follow(use.features, use.labels)
            return
        self._substitutes |= {use.test or self.untested: self.test, use.features: self.features}
        self._substitutes[use.labels] = self.labels
        if use.test is use.features:
            self._predict_on(self.test)
        prepared = [each for each in ancestry(use.features) if PREPARES.search(each.called or _attribute(each))]
        if follows and prepared:
            raise NotFollowed(f"{prepared[0]} acts on data that the script makes up")
        for leaf, given in ((use.features, self.features), (use.labels, self.labels)):
            self._wider |= dict.fromkeys(self._same_columns(leaf), given)

    def standing_for(self, value: Value) -> Value:
        while value in self._substitutes:
            value = self._substitutes[value]
        if value in self._wider:
            self._note_wider_use(value)
            return self._wider[value]
        if self._tables.lineage(value):
            raise NotFollowed(f"{value} is data of the author's that is neither the training set nor the test set")
        return value

    def substitute(self, value: Value, code: ast.expr) -> Value:
        """A step like this one, with other code, takes its place."""
        keys = {node.id for node in ast.walk(code) if isinstance(node, ast.Name)}
        changed = _like(value, code, {key: each for key, each in value.inputs.items() if key in keys}, value.order)
        self._substitutes[value] = changed
        return changed

    def is_from_data(self, value: Value) -> bool:
        return has_data(value) or value in self._substitutes

    def _follow(self, features: Value, labels: Value) -> None:
        tables = self._tables
        label_leaf = self._only(tables.leaves(labels), labels)
        feature_leaf = self._only([each for each in tables.leaves(features) if each is not label_leaf], features)
        if label_leaf in tables.lineage(feature_leaf) or feature_leaf in tables.lineage(label_leaf):
            raise NotFollowed(f"{features} is computed from a table that also holds the labels")
        self.features.text = f"as_{'frame' if tables.is_frame(feature_leaf) else 'array'}(X)"
        self.labels.text = f"as_{'series' if tables.is_frame(label_leaf) else 'array'}(y)"
        self.test.text = self.features.text
        self._substitutes |= {feature_leaf: self.features, label_leaf: self.labels}
        for leaf, given in ((feature_leaf, self.features), (label_leaf, self.labels)):
            self._wider |= dict.fromkeys(self._same_columns(leaf), given)
        self._decode_labels(labels, label_leaf)
        is_cut_late = self._skip_cuts(features)
        self._skip_cuts(labels)
        self.carried += [each for each in map(self.standing_for, (features, labels)) if each.kind != "given"]
        self._note_what_is_lost(feature_leaf, label_leaf)
        self._follow_test(features, feature_leaf, is_cut_late=is_cut_late)

    def _only(self, leaves: list[Value], table: Value) -> Value:
        # Statistics of the whole table may go into its training rows.
        narrowest = [x for x in leaves if not any(x in self._tables.lineage(other)[1:] for other in leaves)]
        if len(narrowest) != 1:
            raise NotFollowed(f"{table} does not come from one table")
        return narrowest[0]

    def _same_columns(self, leaf: Value) -> list[Value]:
        """The tables of which this is only some rows."""
        found = []
        while source := rows_of(leaf) or (self._tables.taken_from(leaf) if _keeps_columns(leaf) else None):
            found.append(leaf := source)
        return found

    def _computed(self, table: Value) -> list[Value]:
        """The steps between the loaded data and this table."""
        steps = reachable([table], lambda each: [] if self._tables.lineage(each) else each.inputs.values())
        return [each for each in steps if not self._tables.lineage(each) and has_data(each)]

    def _decode_labels(self, labels: Value, leaf: Value) -> None:
        """The author's file may spell its classes as text, such as M and B. The bundle has its own spelling."""
        for step in self._computed(labels):
            near = [step, *(each for each in step.inputs.values() if each.kind == "step" and not has_data(each))]
            parts = [node for each in near for node in ast.walk(each.code)]
            spells = any(isinstance(node, ast.Constant) and isinstance(node.value, str) for node in parts)
            if spells and (step.called in ("map", "replace", "apply") or not step.call):
                self._substitutes[labels] = self.labels
                self.caveats.append(f"the author's coding of the labels was left out: {step}")
                return

    def _skip_cuts(self, table: Value) -> bool:
        """Where rows are cut after some preparation, all of the bundle's rows go through. Return whether any are."""
        cuts = {each: rows for each in self._computed(table) if (rows := rows_of(each)) and has_data(rows)}
        self._substitutes = cuts | self._substitutes
        return bool(cuts)

    def _note_what_is_lost(self, features: Value, labels: Value) -> None:
        use, tables = self._use, self._tables
        assert use.features and use.fit
        line = tables.lineage(features)
        if chosen := tables.choice_of_columns(features, labels):
            self.caveats.append(f"the author's choice of columns was left out: {chosen}")
        self._note_changes_to([*line, *tables.lineage(labels)], use.fit)
        cuts = [each for each in (*line, *self._computed(use.features)) if rows_of(each)]
        tested_on = {tables.lineage(leaf)[-1] for leaf in tables.leaves(use.test)} if use.test else set()
        holds_nothing_out = bool(tested_on - {line[-1]})
        if cut := next((each for each in cuts if holds_nothing_out or _is_filter(each)), None):
            self.caveats.append(f"the author trains on only some of the rows, and here all are used: {cut}")

    def _note_changes_to(self, tables: list[Value], before: Value | None) -> None:
        changes = [each for table in tables for each in table.effects if before and each.order < before.order]
        if change := next((each for each in changes if not _only_separates(each)), None):
            self.caveats.append(f"the author's change to the loaded data was left out: {change}")

    def _follow_test(self, features: Value, leaf: Value, *, is_cut_late: bool) -> None:
        test = self._use.test
        known = self._substitutes.keys() | self._wider.keys()
        fresh = [each for each in self._tables.leaves(test) if each not in known] if test else []
        if test and len(fresh) == 1 and not is_cut_late:
            self._substitutes[fresh[0]] = self.test
            self.carried += [] if test is fresh[0] else [test]
            self._note_changes_to(self._tables.lineage(fresh[0]), self._use.prediction)
            return
        unsure = [each for each in self._computed(features) if not rows_of(each) and not _is_row_by_row(each)]
        if unsure:
            self.caveats.append(f"the test set is prepared like the training set, unlike the author's: {unsure[0]}")
        self._predict_on(self._for_test_set(features, {}))

    def _predict_on(self, table: Value) -> None:
        """The author's own test set may be the training set, so only the prediction gets another."""
        use = self._use
        self._substitutes[self.untested] = table
        if use.prediction:
            inputs = {key: self.untested if x is use.test else x for key, x in use.prediction.inputs.items()}
            use.prediction = _like(use.prediction, use.prediction.code, inputs, use.prediction.order)
        use.test = None

    def _for_test_set(self, value: Value, made: dict[Value, Value]) -> Value:
        """The steps that prepared the training set, with what they learnt from it, on the test set."""
        step = self.standing_for(value)
        if step is self.features:
            return self.test
        is_learnt = step.called in _STATISTICS or step.owner.is_object
        is_own_function = step.function is not None and isinstance(step.function.code, ast.FunctionDef)
        if step.kind != "step" or (is_learnt and not is_own_function) or not has_data(step):
            return step
        if step not in made:
            code, inputs = step.code, {key: self._for_test_set(each, made) for key, each in step.inputs.items()}
            if step.call and isinstance(step.call.func, ast.Attribute) and step.called == "fit_transform":
                code = ast.Call(ast.Attribute(step.call.func.value, "transform"), step.call.args[:1], [])
            assert self._use.fit
            made[step] = _like(step, code, inputs, self._use.fit.order + 0.6 + len(made) / 10_000)
        return made[step]

    def _note_wider_use(self, table: Value) -> None:
        """How many columns or classes there are does not depend on the rows."""
        harmless = re.compile(r".*(\.shape|\[0\]|\.columns)|.*(unique|set)\(.*")
        use = self._use
        parts = set(use.parts)
        steps = [each for each in use.consumers.of(table) if each in parts and not self._tables.lineage(each)]
        for step in steps:
            is_cut = any(rows_of(each) is table for each in use.consumers.of(step))
            caveat = f"{step} is computed from the training set alone, where the author took more rows"
            if not is_cut and not harmless.fullmatch(step.text) and caveat not in self.late_caveats:
                self.late_caveats.append(caveat)


def _given(order: float, text: str) -> Value:
    return Value("given", ast.Pass(), order=order, text=text)


def _like(value: Value, code: ast.expr | ast.stmt, inputs: dict[str, Value], order: float) -> Value:
    return Value("step", code, inputs, order, value.text, value.file, value.place, value.name, value.blocks)


def _attribute(value: Value) -> str:
    return value.code.attr if isinstance(value.code, ast.Attribute) else ""


def _keeps_columns(step: Value) -> bool:
    return _attribute(step) in ("values", "iloc", "loc") or step.called in ("to_numpy", "array", "asarray", "copy")


def _only_separates(change: Value) -> bool:
    """Naming the columns, taking the labels out of a table, or putting a loaded column into it."""
    stored = change.input(change.code.value) if isinstance(change.code, ast.Assign) else None
    names_columns = isinstance(change.code, ast.Assign) and getattr(change.code.targets[0], "attr", "") == "columns"
    return names_columns or change.called == "pop" or (stored is not None and _attribute(stored) == "target")


def _is_filter(cut: Value) -> bool:
    """A cut that picks rows, or even columns, by something other than chance or position."""
    if cut.base and _attribute(cut.base) == "T":
        return True
    index = cut.input(cut.code.slice) if isinstance(cut.code, ast.Subscript) else None
    if index is None:
        return False
    compares = any(isinstance(each.code, ast.Compare) for each in ancestry(index))
    return compares or not any(_PICKS_BLINDLY.search(each.called) for each in ancestry(index))


def _is_row_by_row(step: Value) -> bool:
    return isinstance(step.code, ast.BinOp | ast.Subscript) or _attribute(step) == "T" or step.called in _ROW_BY_ROW
