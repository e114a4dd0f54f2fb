"""The steps of batch, as tasks."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from prefect.futures import as_completed
from prefect.transactions import CommitMode, transaction

from autocodabench.batch import changes, rows
from autocodabench.batch.manifest import Experiment
from autocodabench.batch.reasons import FIRST_RUN
from autocodabench.batch.request import LAST, TABLE, BatchProgress, BatchRequest, require_passes
from autocodabench.batch.table import write_table
from autocodabench.core.batch_results import BatchResult, Change, Row
from autocodabench.core.endings import in_words, result_of
from autocodabench.core.errors import InputError, ProductError, ServerFault, Stopped
from autocodabench.core.results import Finding, Result, RunFailed
from autocodabench.core.stopping import stop_all
from autocodabench.core.text import counted, shorten
from autocodabench.procedures.recording import Run
from autocodabench.procedures.request import Request
from autocodabench.procedures.reuse import stored_result
from tasks.alerts import alert
from tasks.artifacts import progress_bar
from tasks.assigning import assigned
from tasks.outages import outages
from tasks.retrying import step
from tasks.server_watch import as_server_fault
from tasks.threads import task_runs

log = logging.getLogger(BatchRequest.progress_log)
Runner = Callable[[Request], Result]

require_all_passed = step(require_passes)


class NotPassed(ProductError):
    """Raised to show an experiment's task as failed, with the reason."""


class CancelledAlone(NotPassed, Stopped):
    """Shows its task as cancelled, while the batch goes on."""


@step
def pull_images(request: BatchRequest) -> list[Finding]:
    return rows.pull_again(request.experiments)


@step
def find_unchanged(run: Run[BatchResult], request: BatchRequest) -> rows.SortedOut:
    found = rows.sort_out(request, run.folder)
    total = counted(len(request.experiments), "experiment")
    log.info("%s: %d unchanged, %d to run", total, len(found.unchanged), len(found.why_run))
    return found


@step
def experiment(stop: threading.Event, work: Callable[[], Row]) -> None:
    if stop.is_set():
        raise Stopped("The batch was cancelled.")
    with transaction(commit_mode=CommitMode.EAGER):  # or its failure would show the steps that passed as rolled back
        row = work()
    if row.cancelled:
        raise CancelledAlone(row.error)
    if row.status != "pass":
        raise NotPassed(row.error)


def run_changed(run: Run[BatchResult], done: BatchProgress, found: rows.SortedOut, runner: Runner) -> None:
    """Each experiment's row is added to `done` as it ends, so that a cancelled batch has those so far."""
    request = done.request
    last_rows = changes.rows_in(run.folder.claim(LAST))
    done.finished |= found.unchanged

    def run_one(each: Experiment) -> Row:
        with assigned(rows.assignment_of(each, last_rows.get(each.name))):
            result = _result_however_it_ends(runner, rows.request_to_run(each, request), run.stop)
        row = rows.row_with_report(run.folder, each, result, found.why_run[each.name])
        done.finished[each.name] = row
        return row

    def earlier_row(name: str) -> Row:
        return found.unchanged[name]

    # One that is unchanged is not run. If it had failed, it still gets its red task.
    jobs = {name: partial(earlier_row, name) for name in _not_passed(found.unchanged)}
    jobs |= {each.name: partial(run_one, each) for each in request.experiments if each.name in found.why_run}
    try:
        _run_jobs(jobs, done, run.stop)
    except BaseException:
        with suppress(OSError):
            write_table(run.folder.claim(TABLE), done.rows, [])
        raise


def _not_passed(by_name: dict[str, Row]) -> list[str]:
    return [name for name, row in by_name.items() if row.status != "pass"]


def _run_jobs(jobs: dict[str, partial[Row]], done: BatchProgress, stop: threading.Event) -> None:
    total = len(done.request.experiments)
    ended = total - len(jobs)
    faults: list[ServerFault] = []
    show_progress = progress_bar("Experiments that have ended")
    with task_runs(experiment, jobs, stop, at_once=done.request.at_once, cut_short=_stop_experiments) as names:
        for future in as_completed(list(names)):
            try:
                future.result()
            except NotPassed:
                pass
            except ServerFault as fault:
                faults.append(fault)
                continue
            ended += 1
            log.info("%d of %d: %s", ended, total, _in_a_line(done.finished[names[future]]))
            show_progress(ended / total)
    if faults:  # nothing is compared with the last batch until every experiment has had its turn
        raise faults[0]
    show_progress(1)


def _stop_experiments() -> None:
    """Each is a run with a stop event of its own."""
    stop_all()
    outages().stop_waiting()


def _in_a_line(row: Row) -> str:
    why = row.why_run or "It is unchanged."
    if why == FIRST_RUN:
        why = ""
    return " ".join(filter(None, [f"{row.status} {row.name}.", why, shorten(row.error or "", 300)]))


def _result_however_it_ends(runner: Runner, request: Request, stop: threading.Event) -> Result:
    """No experiment stops another. A fault of the server is raised, for it is no outcome of the experiment."""
    try:
        return outages().riding_out(partial(runner, request))
    except RunFailed as failed:  # what is stored is a pass, if it only missed its expected score
        return stored_result(request) or failed.result
    except Exception as error:
        if fault := as_server_fault(error):
            raise fault from None
        if isinstance(error, Stopped) and stop.is_set():
            raise
        status = "fail" if isinstance(error, InputError) else "error"
        so_far = result_of(error) or Result(command=request.command, name=request.name)
        return so_far.model_copy(update={"status": status, "error": in_words(error)})


@step
def report_changes(run: Run[BatchResult], request: BatchRequest, all_rows: list[Row]) -> list[Change]:
    last_batch = run.folder.claim(LAST)
    found = changes.changes_since(last_batch, all_rows)
    write_table(run.folder.claim(TABLE), all_rows, found)
    changes.remember(last_batch, all_rows)
    if regressions := [each for each in found if each.regression]:
        alert(request, regressions, str(run.folder.path))
    return found
