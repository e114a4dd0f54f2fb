"""Serving every flow from this process, for the Prefect UI and for schedules."""

import logging
import os
from pathlib import Path
from typing import Any

from prefect import get_client, serve
from prefect.client.schemas.filters import DeploymentFilter, DeploymentFilterName
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.types.entrypoint import EntrypointType
from pydantic import ValidationError

from autocodabench.batch.request import BatchRequest
from autocodabench.commands import COMMANDS, EARLIER_DEPLOYMENT
from autocodabench.core.errors import InputError
from autocodabench.core.processes import leave_working_folder
from autocodabench.core.runs.downloads import downloads_folder
from autocodabench.core.settings import settings
from autocodabench.core.text import slugify
from autocodabench.core.working_folder import SERVED_FROM
from autocodabench.experiments.gpus import allowed_gpus
from deployments.files import start_file_server
from deployments.notifying import SCHEDULED_PREFIX, notify_through
from flows import flow_named
from tasks.gpus import create_limits
from tasks.server import Server

log = logging.getLogger("autocodabench")
AT_ONCE = 8


def deployment(command: str, name: str, folder: Path, **options: Any) -> Any:
    """The help of each field that takes a path says where a relative one starts."""
    made = flow_named(command).to_deployment(name, entrypoint_type=EntrypointType.MODULE_PATH, **options)
    request = COMMANDS[command].request
    schema = made._parameter_openapi_schema = made._parameter_openapi_schema.model_copy(deep=True)
    for field in (*request.paths, "out"):
        schema.properties[request.flow_names.get(field, field)]["description"] += f" Paths are relative to {folder}."
    return made


def scheduled(cron: str, batch: BatchRequest, folder: Path) -> Any:
    """A run that is due while the last still goes on is cancelled, so that they never overlap or pile up."""
    alone = ConcurrencyLimitConfig(limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW)
    parameters = batch.flow_parameters() | {"manifest": str(batch.inputs[0]), "out": str(batch.folder), "pull": True}
    name = SCHEDULED_PREFIX + slugify(batch.name, "batch")
    try:
        return deployment("batch", name, folder, cron=cron, parameters=parameters, concurrency_limit=alone)
    except (ValidationError, ValueError):
        raise InputError(
            f'--schedule {cron!r} is not a cron schedule. Write it like "0 3 * * *", for 03:00 UTC each day.'
        ) from None


def serve_all(server: Server, cron: str, batch: BatchRequest | None, folder: Path, notify: str) -> None:
    """The paths of served runs are relative to `folder`."""
    deployments = [deployment(name, command.deployment, folder) for name, command in COMMANDS.items()]
    for name in _known_by_earlier_name(server):
        description = f"The earlier name of {COMMANDS[name].deployment}, for programs that use it."
        deployments.append(deployment(name, EARLIER_DEPLOYMENT, folder, description=description))
    if batch:
        deployments.append(scheduled(cron, batch, folder))
    if notify:
        notify_through(notify)
    create_limits(allowed_gpus())
    if not server.login:
        _serve_files(server)
    leave_working_folder()  # Prefect imports each run's flow from its working folder, and runs git there
    os.environ[SERVED_FROM] = str(folder)
    print(f"Serving {', '.join(COMMANDS)}. Start them under Deployments.", flush=True)
    print(f"{server.directions}\nCtrl-C ends this.", flush=True)
    serve(*deployments, print_starting_message=False, limit=AT_ONCE, query_seconds=2, prefetch_seconds=2)


def _known_by_earlier_name(server: Server) -> list[str]:
    """The local server answers to that name by itself, unless it still has such a deployment."""
    if not server.login:
        return list(COMMANDS)
    named = DeploymentFilter(name=DeploymentFilterName(any_=[EARLIER_DEPLOYMENT]))
    with get_client(sync_client=True) as client:
        entrypoints = {each.entrypoint for each in client.read_deployments(deployment_filter=named)}
    return [name for name, command in COMMANDS.items() if command.flow_name.replace(":", ".") in entrypoints]


def _serve_files(server: Server) -> None:
    """Where a proxy expects the port, no other will do."""
    os.environ["AUTOCODABENCH_DOWNLOADS"] = str(downloads_folder())  # this process is about to leave its .env
    _, port = start_file_server(server.api, may_use_spare=not settings().files_url)
    os.environ["AUTOCODABENCH_FILES_PORT"] = str(port)
    log.info("The files of runs are served on port %d of loopback.", port)
