"""A result as one self-contained page. Whatever a user or a container wrote is sanitised, or shown as text."""

import re
from datetime import datetime, timedelta
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from autocodabench.core.experiment_results import ExperimentResult, Standing
from autocodabench.core.results import Attempt, PhaseRow, Result, SolutionRun
from autocodabench.core.text import spending
from autocodabench.report.describing import summarise
from autocodabench.report.files import offered_by
from autocodabench.report.notebook import cells_of, tail
from autocodabench.report.pages import preview_of
from autocodabench.report.summary import Words, grouped, heading_of, scores_text

_environment = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def as_html(result: Result, *, running: bool = False, bundle: Path | None = None, words: Words | None = None) -> str:
    """A section is shown if the result has the key that it is made from. A `running` page reloads itself.

    The pages and the logo are read from `bundle`, if the run folder has no copy of it.
    """
    summary = summarise(result, words)
    if running:
        summary.verdict = _so_far(result)
        summary.facts.pop("To go on", None)
    attempts: list[Attempt] = getattr(result, "attempts", [])
    ranking: list[Standing] = result.ranking if isinstance(result, ExperimentResult) else []
    return _environment.get_template("report.html.jinja").render(
        result=result,
        status="running" if running else result.outcome,
        spending=spending,
        verdict=summary.verdict,
        understood=summary.understood,
        questions=[(heading_of(each), each) for each in summary.questions],
        findings=grouped(summary.findings),
        probes=getattr(result, "probes", []),
        exposure=getattr(result, "exposure", []),
        facts={label: value for label, value in summary.facts.items() if label != "Report"},
        lists={title: items for title, items in summary.lists.items() if title not in ("Ranking", "Ran now")},
        preview=preview_of(result, bundle),
        task_name=getattr(result, "task_name", str),
        files={each.label: each.name for each in offered_by(result) if each.path.is_file()},
        diff=summary.diff,
        experiments=getattr(result, "experiments", []),
        scores_text=scores_text,
        ranking=ranking,
        plot=summary.plot if ranking else None,
        board=summary.board,
        board_plot=summary.plot if summary.board else None,
        timeline=_timeline(getattr(result, "phases", [])),
        columns=[column for column in getattr(result, "columns", []) if not column.hidden],
        runs=_ranked(summary.runs, result.primary_sorting()),
        attempts=[(each, _logs(Path(each.logs_dir))) for each in attempts],
        notebooks=list(map(cells_of, _last_notebooks(attempts))),
    )


def without_file_links(page: str) -> str:
    """For a copy of a report that lies apart from its run's files."""
    return re.sub(r'<a class="file" href="[^"]*">([^<]*)</a>', r"\1", page)


def _so_far(result: Result) -> str:
    scores = result.main_scores()
    return f"The best so far: {scores_text(scores)}." if scores else "There is no valid result yet."


def _last_notebooks(attempts: list[Attempt]) -> list[Path]:
    for attempt in reversed(attempts):
        executed = sorted(Path(attempt.logs_dir).glob("*.ipynb"))
        if attempt.kind == "notebook" and executed:
            return executed
    return []


def _ranked(runs: list[SolutionRun], primary_sorting: dict[str, str]) -> list[SolutionRun]:
    """By task, and within each the best first."""
    key, sorting = next(iter(primary_sorting.items()), ("", "desc"))
    sign = 1 if sorting == "asc" else -1
    return sorted(runs, key=lambda run: (str(run.task), sign * run.scores.get(key, 0)))


def _timeline(phases: list[PhaseRow]) -> list[tuple[PhaseRow, float, float]]:
    """Each phase with the left edge and the width of its bar, in percent."""
    moments = {
        text: datetime.fromisoformat(text).replace(tzinfo=None)
        for phase in phases
        for text in (phase.start, phase.end)
        if text
    }
    if not moments:
        return [(phase, 0, 0) for phase in phases]
    first = min(moments.values())
    whole = max(max(moments.values()) - first, timedelta(days=1)) * (1 if phases[-1].end else 1.25)
    edges = [
        [100 * ((moments[text] - first) / whole) if text else 100.0 for text in (phase.start, phase.end)]
        for phase in phases
    ]
    return [(phase, left, max(right - left, 0.5)) for phase, (left, right) in zip(phases, edges, strict=True)]


def _logs(folder: Path) -> dict[str, str]:
    paths = sorted(
        path for pattern in ("*.txt", "*/*.std*.txt") for path in folder.glob(pattern) if path.stat().st_size
    )
    return {
        path.relative_to(folder).as_posix(): tail(path.read_text(encoding="utf-8", errors="replace"))
        for path in paths[:40]
    }
