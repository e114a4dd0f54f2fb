"""Showing a result in the Prefect UI."""

import logging
from collections import Counter
from contextlib import suppress
from typing import Protocol
from uuid import UUID

import httpx
from prefect.artifacts import (
    create_markdown_artifact,
    create_progress_artifact,
    create_table_artifact,
    update_progress_artifact,
)

from autocodabench.compiler.rendering import as_cell
from autocodabench.core.errors import ServerFault
from autocodabench.core.results import Finding, Result
from autocodabench.report.describing import summarise
from autocodabench.report.markdown import as_markdown, findings_as_markdown, plot_as_markdown
from tasks.form import in_form_words
from tasks.links import links_to
from tasks.outages import outages

log = logging.getLogger("autocodabench")


class ShowProgress(Protocol):
    """Sets a bar, from 0 to 1, and perhaps the words under it."""

    def __call__(self, done: float, description: str | None = None, /) -> None: ...


def publish(result: Result) -> None:
    """The summary comes last, so that whoever sees it finds the others too."""
    summary = summarise(result, in_form_words)
    links = links_to(result)
    contents = ["the reason" if result.error else "the result", *(["files"] if links else [])]
    try:
        if summary.plot:
            show_plot(summary.plot)
        if summary.score_table:
            create_table_artifact(summary.score_table, key="scores", description="All scores, to search in")
        if summary.findings:
            listed = findings_as_markdown(summary.findings)
            create_markdown_artifact(listed, key="findings", description=_counted(summary.findings))
        description = f"{result.outcome.upper()}: {' and '.join(contents)}"  # a card shows about 30 characters
        create_markdown_artifact(as_markdown(result, links, in_form_words), key="summary", description=description)
    except (httpx.HTTPError, ServerFault) as error:  # the run folder is the record, and it is whole
        log.warning("The result could not be shown in the UI: %s", error)


def show_plot(svg: str) -> None:
    create_markdown_artifact(plot_as_markdown(svg), key="plot", description="The scores as a picture")


def progress_bar(description: str) -> ShowProgress:
    """A bar in the UI. It is redrawn every 2%, and whenever it gets new words."""
    shown, artifact = 0.0, None
    with suppress(httpx.HTTPError):
        artifact = create_progress_artifact(0, key="progress", description=as_cell(description))

    def show(done: float, description: str | None = None) -> None:
        nonlocal shown
        if outages().ongoing:  # an experiment's clock would run while this waited
            return
        if isinstance(artifact, UUID) and (description or done >= 1 > shown or done - shown >= 0.02):
            shown = min(done, 1)
            with suppress(httpx.HTTPError):
                update_progress_artifact(artifact, round(100 * shown), description and as_cell(description))

    return show


def _counted(findings: list[Finding]) -> str:
    counts = Counter(each.severity for each in findings)
    return f"Errors: {counts['error']}, warnings: {counts['warning']}, notes: {counts['info']}"
