"""The event with which a batch tells of regressions, or that it cannot run."""

from collections.abc import Iterator
from contextlib import contextmanager

from prefect.events import emit_event
from prefect.runtime import flow_run

from autocodabench.batch.request import BatchRequest
from autocodabench.core.batch_results import Change
from autocodabench.core.endings import in_words, is_cancel, result_of
from autocodabench.core.errors import ServerFault
from autocodabench.core.results import RunFailed
from autocodabench.core.text import shorten, slugify
from tasks.links import run_page

REGRESSION_EVENT = "autocodabench.batch.regression"
RESOURCE_PREFIX = "autocodabench.batch."
MAX_IN_PAYLOAD = 200
MAX_IN_MESSAGE = 20


def alert(request: BatchRequest, regressions: list[Change], run_dir: str | None) -> None:
    lines = [f"{each.name}: {each.kind}. {shorten(each.detail, 500)}" for each in regressions[:MAX_IN_MESSAGE]]
    if len(regressions) > MAX_IN_MESSAGE:
        lines.append(f"And {len(regressions) - MAX_IN_MESSAGE} more.")
    resource = {
        "prefect.resource.id": RESOURCE_PREFIX + slugify(request.name, "batch"),
        "prefect.resource.name": request.name,
    }
    payload = {
        "regressions": [each.model_dump() for each in regressions[:MAX_IN_PAYLOAD]],
        "message": "\n".join([*lines, run_page() or ""]).strip(),
        "run_dir": run_dir,
        "flow_run": flow_run.id,
    }
    emit_event(REGRESSION_EVENT, resource, payload=payload)


@contextmanager
def alert_if_it_cannot_run(request: BatchRequest) -> Iterator[None]:
    """Silence from a schedule must mean that nothing got worse."""
    try:
        yield
    except (RunFailed, ServerFault):  # the first has had its comparison, and the second has nobody to tell
        raise
    except Exception as error:
        if flow_run.id and not is_cancel(error):
            stored = result_of(error)
            change = Change(name=request.name, kind="cannot run", detail=in_words(error), regression=True)
            alert(request, [change], stored.run_dir if stored else None)
        raise
