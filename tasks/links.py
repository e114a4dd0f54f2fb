"""The addresses of a run's page, and of its files."""

import logging
from urllib.parse import quote
from uuid import UUID

from prefect.runtime import flow_run
from prefect.settings import get_current_settings
from prefect.utilities.urls import url_for

from autocodabench.core.errors import InputError
from autocodabench.core.results import Result
from autocodabench.core.runs.downloads import kept_files
from autocodabench.core.settings import settings
from autocodabench.report.files import keep_files, offered_by
from autocodabench.report.markdown import Links
from tasks.file_server import PREFIX
from tasks.server import is_local

log = logging.getLogger("autocodabench")


def run_page() -> str | None:
    """Prefect's own address leads to the old UI on a server that has both."""
    address = url_for("flow-run", obj_id=flow_run.id) if flow_run.id else None
    if not address or "/v2/" in address or "/workspace/" in address:  # the second is Prefect Cloud
        return address
    return address.replace("/runs/flow-run/", "/v2/runs/flow-run/")


def files_address() -> str | None:
    """None with a temporary server, which has no UI."""
    api = get_current_settings().api.url
    if not api or not flow_run.id:
        return None
    if settings().files_url:
        return settings().files_url.rstrip("/")
    return api.removesuffix("/api") if is_local(api) else f"http://127.0.0.1:{settings().files_port}"


def keep_for_links(result: Result) -> None:
    if not files_address():
        return
    try:
        keep_files(UUID(flow_run.id), flow_run.run_count, result)
    except (OSError, InputError) as error:  # the run folder is the record, and it is whole
        log.warning("The UI gets no links, as the files could not be copied for it: %s", error)


def links_to(result: Result) -> Links:
    address = files_address()
    if not address:
        return {}
    try:
        kept = kept_files(UUID(flow_run.id))
    except (OSError, InputError):  # keeping them has warned of it
        return {}
    start = f"{address}{PREFIX}/{flow_run.id}"
    names = {each: each.name_in(flow_run.run_count) for each in offered_by(result)}
    return {each: f"{start}/{quote(name)}" for each, name in names.items() if name in kept}
