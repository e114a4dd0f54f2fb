"""Telling the organiser what a written bundle could not be held to."""

from collections.abc import Iterator

from autocodabench.agents.held_split import SETS, stated_sizes
from autocodabench.agents.stated import Stated
from autocodabench.core.findings import finding
from autocodabench.core.results import Finding
from autocodabench.core.text import listing, shorten


def unchecked(stated: Stated) -> Iterator[Finding]:
    reading = stated.reading
    file = reading.origin.file
    general = (
        "A model wrote this bundle. Only the calls, settings, set sizes and groups that were read from the plan were"
        " checked against it."
    )
    yield finding("model-written", general, "Read its programs and pages before you launch.", ".")
    fix = "Check that in the bundle yourself."
    doubted = {(each.line, each.quote): None for each in reading.questions if each.line}
    for line, quote in doubted:
        message = f'"{shorten(quote, 300)}" was not understood, so the bundle was not checked against it.'
        yield finding("model-written", message, fix, file, line)
    if fields := _unseen_in_files(stated):
        message = f"The bundle's files cannot show that they follow {listing(fields)}, so that was not checked."
        yield finding("model-written", message, fix, file, reading.origin.line_of(fields[0]))
    if stated.has("data.train"):
        checked = "the sizes of its sets were checked, but not" if stated.own_sizes else "it was not checked"
        message = f"Of your own split, {checked} which rows are in each set."
        yield finding("model-written", message, fix, file, reading.origin.line_of("data.train"))
    if parts := dict(_unseen_in_code(stated)):
        message = f"No library call stands for {listing(parts.values())}, so the code for that was not checked."
        yield finding("model-written", message, fix, file, reading.origin.line_of(next(iter(parts))))


def _unseen_in_code(stated: Stated) -> Iterator[tuple[str, str]]:
    """Each field with the words for it."""
    draft = stated.draft
    for position, metric in enumerate(draft.metrics):
        if metric.name and not metric.call:
            yield f"metrics.{position}.name", f"the metric {metric.name}"
        if metric.per:
            yield f"metrics.{position}.per", f"the mean over each {metric.per}"
    if draft.task in ("ranking", "forecasting") and stated.has("data.group"):
        yield "data.group", f"the mean over each {draft.data.group}"
    for field, solution in (("baseline", draft.baseline), ("trivial", draft.trivial)):
        if solution and solution.name and not solution.call:
            yield f"{field}.name", f"the baseline {solution.name}"


def _unseen_in_files(stated: Stated) -> list[str]:
    fields = [f"split.{name}" for name in SETS if name not in stated_sizes(stated)]
    fields += ["split.seed", "split.stratify_by", "data.time"]
    if not stated.group:
        fields.append("split.kind")
    return [field for field in fields if stated.has(field)]
