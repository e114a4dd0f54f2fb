"""The steps of publish and pull, as tasks."""

import logging
import time
from typing import Any

from prefect.blocks.system import Secret

from autocodabench.codabench.site.client import Site
from autocodabench.codabench.site.storage import ShowProgress
from autocodabench.procedures import publish, pull, site_request
from autocodabench.procedures.recording import Run
from tasks.artifacts import progress_bar
from tasks.retrying import step

log = logging.getLogger("autocodabench")
BAR_WIDTH = 20
BAR_SECONDS = 2

choose_image = step(publish.choose_image)
upload = step(publish.upload)
read_back = step(publish.read_back)
save_replaced = step(publish.save_replaced)
update = step(publish.update)
try_solutions = step(publish.try_solutions)
open_to_all = step(publish.open_to_all)
look_around = step(publish.look_around)
fetch_bundle = step(pull.fetch_bundle)
fetch_submissions = step(pull.fetch_submissions)


def open_site(run: Run[Any], request: site_request.SiteRequest) -> Site:
    return site_request.open_site(request, _secret_named, run.stop)


def transfer_bar(description: str) -> ShowProgress:
    """A bar in the UI and in the log. Neither is drawn unless something is transferred."""
    in_the_ui: ShowProgress | None = None
    logged_at = time.monotonic()

    def show(done: float) -> None:
        nonlocal in_the_ui, logged_at
        in_the_ui = in_the_ui or progress_bar(description)
        in_the_ui(done)
        if done >= 1 or time.monotonic() - logged_at >= BAR_SECONDS:
            logged_at = time.monotonic()
            log.info("%s [%s] %d%%", description, ("#" * int(done * BAR_WIDTH)).ljust(BAR_WIDTH), 100 * done)

    return show


def _secret_named(name: str) -> object:
    try:
        block: Any = Secret.load(name)
    except ValueError:  # there is no such block
        return None
    return block.get()
