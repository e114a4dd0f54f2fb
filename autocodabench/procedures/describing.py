"""The parts of a result that several procedures assemble alike."""

from typing import TYPE_CHECKING

from autocodabench.audit.exposure import exposure_table
from autocodabench.codabench.bundle.competition import Competition
from autocodabench.core.experiment_results import ExperimentResult
from autocodabench.core.findings import finding
from autocodabench.core.results import BundleResult, Finding, ImageResult
from autocodabench.proof.workbench import Workbench, Zipped
from autocodabench.sandbox.image_names import WORKER_PLATFORM, is_root
from autocodabench.sandbox.protocol import Image

if TYPE_CHECKING:
    from autocodabench.agents.conversation import Assistant

LARGE_IMAGE = 10 * 1000**3


def describe_tools(result: ImageResult, image: Image | None, assistant: "Assistant | None" = None) -> None:
    """The image and the model that the run used."""
    if assistant:
        result.usage = assistant.provider.usage
    if image is None:
        return
    result.docker_image = image.name
    result.image_id = image.id
    if image.size > LARGE_IMAGE:
        message = f"{image.name} is {image.size / 1000**3:.0f} GB, and the worker pulls it before every step."
        result.findings.append(finding("image-large", message, "Use a smaller image if you can."))
    if not isinstance(result, ExperimentResult):  # an experiment never goes to Codabench
        result.findings += _unfit_for_the_worker(image)


def _unfit_for_the_worker(image: Image) -> list[Finding]:
    found = []
    if image.platform != WORKER_PLATFORM:
        message = f"{image.name} is for {image.platform} here, and Codabench's workers are {WORKER_PLATFORM}."
        fix = f"Build or pull it with `--platform {WORKER_PLATFORM}`. For ours, run `autocodabench image build`."
        found.append(finding("image-architecture", message, fix))
    if not is_root(image.user):
        message = f"{image.name} runs as the user {image.user}, who cannot write to the worker's output folder."
        found.append(finding("image-user", message, "End its Dockerfile with USER root."))
    return found


def image_change(competition: Competition, image: Image, *, makes_a_zip: bool = False) -> list[Finding]:
    if image.name == competition.image:
        return []
    message = f"This ran in {image.name}, not in the declared {competition.image}, which is not proven."
    fix = "A zip from this run names the image that passed." if makes_a_zip else "Run it in that one too, if you can."
    return [finding("image-changed", message, fix, line=competition.image_line)]


def describe_proofs(result: BundleResult, bench: Workbench, zipped: Zipped | None, *, interrupted: bool) -> None:
    result.attempts = list(bench.attempts)
    result.attempts_used = {kind: loop.used for kind, loop in bench.loops.items()}
    result.deviations = list(bench.copy.deviations)
    if bench.reuse.store:
        result.reused = bench.reuse.store.reused()
    if zipped:
        result.zip_path = str(zipped.path)
        result.zip_sha256 = zipped.sha256
    baseline, notebook = bench.loops["baseline"], bench.loops["notebook"]
    result.runs = baseline.trial.runs
    if interrupted or not bench.copy.path.exists():
        return
    snapshot = bench.copy.snapshot()
    snapshot.competition.describe_in(result)
    result.exposure = exposure_table(snapshot.tree, snapshot.competition)
    result.bundle_dir = str(bench.copy.path)
    result.logs_dir = str(bench.copy.folder.path / "run_logs")
    result.validate_bundle = snapshot.lint.clean
    result.validate_runtime = not bench.unproven()
    result.findings += [*snapshot.lint.findings, *baseline.trial.findings, *notebook.trial.findings]
    result.cells_executed = notebook.trial.cells
    if baseline.passed and result.runs:
        result.baseline_scores = result.runs[0].scores
