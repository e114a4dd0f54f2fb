"""Every part that reaches participants, held against every test set's labels."""

import re
from collections.abc import Iterator

from autocodabench.audit.exposure import CARRY_OUT, DOWNLOAD, HIDDEN, READ, Route, routes
from autocodabench.audit.leaks.copies import Secrets, copy_finding
from autocodabench.audit.leaks.files import File, Part
from autocodabench.audit.leaks.labels import Labels, labels_in
from autocodabench.audit.leaks.overlap import missing_classes, shared_files, shared_groups, shared_rows
from autocodabench.audit.leaks.revealing import (
    Paired,
    is_predictions,
    pair,
    revealing_column,
    revealing_names,
    revealing_order,
)
from autocodabench.audit.sheet import LABEL_NAME, Sheet
from autocodabench.codabench.bundle.competition import Competition, Task
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.codabench.directions import is_for_numbers
from autocodabench.core.findings import finding
from autocodabench.core.results import Finding

MAX_REPORTED = 20
MAX_LABEL_SETS = 20  # in each task's reference data


def check_leaks(tree: Tree, competition: Competition) -> list[Finding]:
    return _Search(tree, competition).run()[:MAX_REPORTED]


class _Search:
    """A file is reported once, and so is a fault that each copy of a table shares."""

    def __init__(self, tree: Tree, competition: Competition) -> None:
        self.competition = competition
        # A blank path is the whole bundle, and has a finding of its own.
        self.tasks = {path: task for task in competition.tasks if (path := task.parts.get("reference_data"))}
        self.references = {path: Part(tree, path, holds_labels=True) for path in self.tasks}
        received = [route for route in routes(competition) if route.access != HIDDEN and route.path]
        self.received = [(route, Part(tree, route.path)) for route in received] if self.references else []
        self.found: dict[object, Finding] = {}
        self.reported: set[str] = set()
        self.compared: set[object] = set()  # pairs of a test table and a training table

    def run(self) -> list[Finding]:
        secrets = Secrets(list(self.references.values()))
        for route, part in self.received:
            if route.path in self.references:
                self._note_shared_part(route)
                continue
            for pairs in secrets.copies_in(part):
                self.reported |= {file.shown for file, _ in pairs}
                self._note(copy_finding(pairs, _how(route)))
        for path, reference in self.references.items():
            for labels in labels_in(reference)[:MAX_LABEL_SETS]:
                self._search_for(labels, self.tasks[path])
        data = [part for route, part in self.received if route.role in ("input_data", "public_data", "starting_kit")]
        for each in shared_files(data):
            self._note(each)
        return list(self.found.values())

    def _note(self, found: Finding | None, alike: object = None) -> None:
        if found:
            self.found.setdefault((found.id, alike or found.file), found)

    def _note_shared_part(self, route: Route) -> None:
        """An optimisation problem rightly gives its scorer the inputs, so only what looks like labels counts."""
        reference = self.references[route.path]
        named = [each.file for each in labels_in(reference) if LABEL_NAME.fullmatch(each.name[:100])]
        named += [file for file in reference.files if LABEL_NAME.fullmatch(file.inside[-200:]) and not file.is_training]
        if any(file.is_training for file in reference.files):  # then the rest is what models are tested on
            named += [each.file for each in labels_in(reference)]
        if named or route.role != "input_data":
            held = f", with {named[0].inside}" if named else ""
            message = f"This is both the reference data and the {route.role.replace('_', ' ')}{held}, so {_how(route)}."
            self._note(finding("label-leak", message, "Keep the labels in a folder of their own.", route.path))

    def _search_for(self, labels: Labels, task: Task) -> None:
        inputs = []
        for route, part in self.received:
            if route.path in self.references:
                continue
            self._note(revealing_names(part, labels, _how(route)))
            for file, sheet in part.sheets:
                paired = None if file.shown in self.reported else pair(file, sheet, labels)
                if paired is None:
                    continue
                found = revealing_column(paired, labels, route.role, _how(route))
                is_feature = found is not None and found.id == "feature-leak"
                self._note(found, found.message.partition(" alone ")[0] if found and is_feature else None)
                if self._belongs(route, task) and not file.is_training and not is_predictions(file, route.role):
                    inputs.append(paired)
        for each in revealing_order(labels, inputs):
            self._note(each)
        self._compare_with_training(labels, inputs, task)
        self._note(self._unreachable(labels, inputs, task))

    def _belongs(self, route: Route, task: Task) -> bool:
        """Another task's hidden inputs may have as many rows, and say nothing about these."""
        return route.path == task.parts.get("input_data") or route.role in ("public_data", "starting_kit")

    def _training_sheets(self, task: Task) -> Iterator[tuple[File, Sheet]]:
        parts = [part for route, part in self.received if self._belongs(route, task)]
        sheets = {(file.stem, file.size): (file, sheet) for part in parts for file, sheet in part.sheets}
        return (each for each in sheets.values() if each[0].is_training)

    def _compare_with_training(self, labels: Labels, inputs: list[Paired], task: Task) -> None:
        primary = self.competition.primary
        distinct = {(each.file.stem, each.file.size): each for each in inputs}
        for file, training in self._training_sheets(task):
            if not (primary and is_for_numbers(f"{primary.key} {primary.title}")):
                self._note(missing_classes(labels, file, training))
            for test in distinct.values():
                if (pairing := (test.file.stem, test.file.size, file.stem, file.size)) in self.compared:
                    continue
                self.compared.add(pairing)
                self._note(shared_rows(test, file, training), ("rows", test.file.stem, test.file.size))
                self._note(shared_groups(test, file, training), ("groups", test.file.stem, test.file.size))

    def _unreachable(self, labels: Labels, inputs: list[Paired], task: Task) -> Finding | None:
        """A later phase of results with no data of its own, while the test inputs on offer are for other rows."""
        phases = self.competition.phases_of(task)
        has_inputs = inputs or task.parts.keys() & {"input_data", "ingestion_program"}
        if has_inputs or not phases or phases[0] is self.competition.phases[0] or phases[0].public_data:
            return None
        downloads = [part for route, part in self.received if route.access == DOWNLOAD and route.role == "public_data"]
        offered = [file for part in downloads for file, _ in part.sheets if re.search(r"(?i)test|dev|val", file.inside)]
        if not offered:
            return None
        message = (
            f"Phase '{phases[0].name}' asks for results on {len(labels.values):,} rows, and no download has their"
            f" inputs: {offered[0].shown} is for other rows."
        )
        fix = "Add them as that phase's public data when it opens, or say on a page where they are."
        return finding("test-inputs-unreachable", message, fix, line=phases[0].line)


def _how(route: Route) -> str:
    return READ if route.access == CARRY_OUT else route.access
