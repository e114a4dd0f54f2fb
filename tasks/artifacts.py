"""Showing a result in the Prefect UI."""

import base64
import logging

import httpx
from prefect.artifacts import create_image_artifact, create_markdown_artifact, create_table_artifact

from autocodabench.compiler.templates.plot import BarChart
from autocodabench.report.markdown import as_markdown
from autocodabench.report.summary import scored_runs
from autocodabench.results import Result

log = logging.getLogger("autocodabench")


def publish(result: Result) -> None:
    runs, primary = scored_runs(result), getattr(result, "primary_metric", None)
    try:
        create_markdown_artifact(as_markdown(result), key="summary", description=f"{result.command}: {result.status}")
        if result.findings:
            rows = [
                {"severity": each.severity, "where": each.place, "message": each.message, "fix": each.fix}
                for each in result.findings[:200]
            ]
            create_table_artifact(rows, key="findings")
        if runs:
            create_table_artifact(
                [{"solution": run.solution, "task": run.task, **run.scores} for run in runs], key="scores"
            )
        if len(runs) > 1 and primary:
            labels: list[object] = [f"{run.solution.rpartition('/')[2]}, task {run.task}" for run in runs]
            show_plot(BarChart(primary, labels, [run.scores.get(primary, 0) for run in runs]).svg())
    except httpx.HTTPError as error:  # the run folder is the record, and it is whole
        log.warning("The result could not be shown in the UI: %s", error)


def show_plot(svg: str) -> None:
    create_image_artifact(f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}", key="plot")
