"""A batch's own copies of its experiments' reports. They go with it into a revision, so its links stay its own."""

from contextlib import suppress
from pathlib import Path

from autocodabench.batch.assignment import MISSED, Assignment
from autocodabench.batch.manifest import Experiment
from autocodabench.core.errors import InputError
from autocodabench.core.files import write_atomically
from autocodabench.core.results import Result
from autocodabench.core.runs.folder import RunFolder, open_run
from autocodabench.core.runs.records import REPORT
from autocodabench.report.html import as_html, without_file_links

REPORTS = "experiment_reports"


def keep_report(batch: RunFolder, experiment: Experiment, result: Result) -> str:
    """Return the copy's path in the batch's folder. `result` is as the experiment's flow has stored it."""
    own = experiment.request.folder / REPORT
    page = _read(own) if result.run_dir else None
    judged = Assignment(expected=experiment.expected).judge(result)
    says_missed = page is not None and MISSED in page
    if page is None or says_missed or judged is not result:  # the expectation may be newer than the report
        judged_page = as_html(judged)
        if page is not None and page != judged_page:
            _replace_own(experiment, judged_page)
        page = judged_page
    name = f"{experiment.request.folder.name}.html"
    write_atomically(batch.claim(REPORTS) / name, without_file_links(page), durable=False)
    return f"{REPORTS}/{name}"


def _read(report: Path) -> str | None:
    try:
        return report.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return None


def _replace_own(experiment: Experiment, page: str) -> None:
    request = experiment.request
    # A run that is using the folder just now writes a report itself. A worker's may not be ours to write in.
    with suppress(InputError, OSError), open_run(request.folder, request.command) as folder:
        write_atomically(folder.claim(REPORT), page)
