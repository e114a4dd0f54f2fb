"""Showing a result in the Prefect UI."""

import base64
import logging
from collections.abc import Callable
from contextlib import suppress
from uuid import UUID

import httpx
from prefect.artifacts import (
    create_image_artifact,
    create_markdown_artifact,
    create_progress_artifact,
    create_table_artifact,
    update_progress_artifact,
)

from autocodabench.core.results import Result
from autocodabench.report.markdown import as_markdown
from autocodabench.report.summary import summarise
from tasks.outages import outages

log = logging.getLogger("autocodabench")


def publish(result: Result) -> None:
    summary = summarise(result)
    findings = [
        {"severity": each.severity, "where": each.place, "message": each.message, "fix": each.fix}
        for each in result.findings[:200]
    ]
    try:
        create_markdown_artifact(as_markdown(result), key="summary", description=f"{result.command}: {result.status}")
        if findings:
            create_table_artifact(findings, key="findings")
        if summary.score_table:
            create_table_artifact(summary.score_table, key="scores")
        if summary.plot:
            show_plot(summary.plot)
    except httpx.HTTPError as error:  # the run folder is the record, and it is whole
        log.warning("The result could not be shown in the UI: %s", error)


def show_plot(svg: str) -> None:
    create_image_artifact(f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}", key="plot")


def progress_bar(description: str) -> Callable[[float], None]:
    """A bar in the UI, and the function that sets it, from 0 to 1. It is redrawn every 2%."""
    shown, artifact = 0.0, None
    with suppress(httpx.HTTPError):
        artifact = create_progress_artifact(0, description=description)

    def show(done: float) -> None:
        nonlocal shown
        if outages().ongoing:  # an experiment's clock would run while this waited
            return
        if isinstance(artifact, UUID) and (done >= 1 > shown or done - shown >= 0.02):
            shown = min(done, 1)
            with suppress(httpx.HTTPError):
                update_progress_artifact(artifact, round(100 * shown))

    return show
