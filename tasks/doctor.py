"""What this machine has of what the flows need."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from autocodabench.core.errors import MachineError, ProductError
from autocodabench.core.results import Finding, Result, Severity, errors_in
from autocodabench.sandbox.backend import open_images, open_sandbox
from autocodabench.sandbox.image_names import OUR_IMAGE
from autocodabench.sandbox.images import local_image
from autocodabench.sandbox.outcome import Limits
from autocodabench.sandbox.protocol import Mount, Program
from tasks import server

Verdict = tuple[Severity, str]


def _engine() -> Verdict:
    return "info", f"{open_sandbox(Limits.of()).description()} answers."


def _image() -> Verdict:
    if not local_image(open_images(), OUR_IMAGE):
        fix = "The first run that needs it builds it, as does `autocodabench image build`."
        return "warning", f"{OUR_IMAGE} is not built yet. {fix}"
    with tempfile.TemporaryDirectory(dir=Path.cwd()) as folder:
        touch = Program(OUR_IMAGE, ["touch", "/here/written"], [Mount(Path(folder), "/here", "rw")])
        outcome = open_sandbox(Limits.of()).run(touch)
        if not Path(folder, "written").exists():
            raise MachineError(
                f"A container cannot write under this folder: it {outcome.cause()} Share the folder with Docker."
            )
    return "info", f"{OUR_IMAGE} runs, and can write under this folder."


def _server() -> Verdict:
    if api := server.configured_api():
        server.wait_for(server.Server(api))
        return "info", f"{api} answers."
    if local := server.local_server():
        return "info", f"The local one runs at {local.api}."
    return "info", "The first flow starts a local one."


def _disk() -> Verdict:
    free = shutil.disk_usage(".").free / 1024**3
    severity: Severity = "info" if free > 2 else "warning"
    return severity, f"{free:.1f} GiB are free here. A run keeps about four copies of its data."


def examine() -> Result:
    checks: dict[str, Callable[[], Verdict]] = {
        "Docker": _engine,
        "Image": _image,
        "Prefect server": _server,
        "Disk": _disk,
    }
    findings: list[Finding] = []
    for subject, check in checks.items():
        if subject == "Image" and errors_in(findings):  # without an engine it could only fail too
            continue
        findings.append(_finding_of(subject, check))
    result = Result(command="doctor", name="this machine", status="pass", findings=findings)
    if errors := errors_in(findings):
        result.status = "error"
        result.error = f"{errors[0].message} {errors[0].fix}"
    return result


def _finding_of(subject: str, check: Callable[[], Verdict]) -> Finding:
    """A verdict's first sentence is the message, and the rest is the fix."""
    try:
        severity, said = check()
    except (ProductError, OSError) as problem:
        severity, said = "error", str(problem)
    cause, _, fix = said.partition(". ")
    message = f"{cause}." if fix else cause
    return Finding(id="machine", severity=severity, file=subject, message=message, fix=fix)
