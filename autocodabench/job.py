"""One request under way: its run folder, sandbox and result. However it ends, the result is written."""

import errno
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Generic, TypeVar

from autocodabench.checks.catalogue import finding
from autocodabench.checks.validate import limit_finding
from autocodabench.errors import LimitExceeded, MachineError, ProductError
from autocodabench.files import hash_file, write_atomically, write_json
from autocodabench.memo import remembered
from autocodabench.requests import Request
from autocodabench.results import RESULT_TYPES, Failure, ImageResult, Result, tidy
from autocodabench.runs import Run, is_final, open_run, read_record
from autocodabench.runtime.engine import connect
from autocodabench.runtime.images import Image, local_image, obtain_image
from autocodabench.runtime.outcome import Limits
from autocodabench.runtime.sandbox import Sandbox

log = logging.getLogger("autocodabench")
R = TypeVar("R", bound=ImageResult)
LARGE_IMAGE = 10 * 1000**3


class Job(Generic[R]):
    image: Image

    def __init__(self, run: Run, sandbox: Sandbox, result: R) -> None:
        self.run, self.sandbox, self.result = run, sandbox, result

    def use_image(self, name: str) -> None:
        self.image = obtain_image(self.sandbox.client, name)
        self.result.docker_image, self.result.image_id = name, self.image.id
        if self.image.size > LARGE_IMAGE:
            message = f"{name} is {self.image.size / 1000**3:.0f} GB, and the worker pulls it before every step."
            self.result.findings.append(finding("image-large", message, "Use a smaller image if you can."))


def finished(request: Request, *, failures_too: bool = False) -> Result | None:
    """The result of an earlier run on the same inputs and image, if what it made is still there."""
    fingerprint = request.fingerprint
    record, stored = (read_record(request.folder / name) or {} for name in ("run.json", "result.json"))
    if (
        request.force
        or record.get("fingerprint") != fingerprint
        or stored.get("status") not in ("pass", "fail")[: 1 + failures_too]
    ):
        return None
    if not is_final(stored) or stored.get("run_dir") != str(request.folder):  # a moved folder's paths are stale
        return None
    if _image_moved(stored):
        return None
    if stored.get("zip_path") and not (
        Path(stored["zip_path"]).is_file() and hash_file(Path(stored["zip_path"])) == stored["zip_sha256"]
    ):
        return None
    return RESULT_TYPES[request.command].model_validate(stored)


def _image_moved(stored: dict[str, Any]) -> bool:
    name, id = stored.get("docker_image", ""), stored.get("image_id")
    return bool(id) and getattr(remembered(name, lambda: local_image(connect(), name)), "id", None) != id


@contextmanager
def recording(request: Request, result: R, labels: dict[str, str] | None = None) -> Iterator[Job[R]]:
    """A Failure inside ends as a failed result. Any other error is recorded, and raised again."""
    fingerprint = request.fingerprint
    sandbox = Sandbox(Limits.of(request.memory, request.network), labels)
    with disk_errors(), open_run(request.folder, request.command, request.inputs) as run:
        afresh = request.force or _image_moved(read_record(run.folder / "result.json") or {})
        run.begin(fingerprint, request.identity, afresh=afresh)
        result.command, result.name, result.run_dir = request.command, request.name, str(run.folder)
        try:
            with disk_errors():
                yield Job(run, sandbox, result)
        except Failure as failure:
            result.status, result.error = "fail", str(failure)
            result.findings += failure.findings
        except BaseException as error:
            sandbox.clear()
            result.status = "error"
            result.error = (
                str(error) if isinstance(error, ProductError) else f"The run was interrupted by {type(error).__name__}."
            )
            result.findings += [limit_finding(error)] if isinstance(error, LimitExceeded) else []
            with suppress(OSError):
                save(result, run.folder)
            raise
        else:
            result.status = "pass"
        run.event("run_finished", status=result.status, error=result.error)
        save(result, run.folder)


def save(result: Result, folder: Path) -> None:
    from autocodabench.report.html import as_html

    result.findings = tidy(result.findings)
    write_atomically(folder / "report.html", as_html(result))
    if result.command == "reformat":
        write_json(folder / "final.json", result.as_json())
    write_json(folder / "result.json", result.as_json())  # last: it marks the run as finished


def save_alone(result: Result, folder: Path, source: Path) -> None:
    """For a command that needs no run folder of its own accord."""
    with open_run(folder, result.command, (source,)) as run:
        run.begin(str(source.resolve()))
        result.run_dir = str(run.folder)
        save(result, run.folder)


@contextmanager
def disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise MachineError(
            f"The disk is full ({error.filename or 'while writing the run folder'}). Free some space, then rerun."
        ) from None
