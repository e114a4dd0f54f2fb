"""Build: from a plan or a spec to a zip that is proven to run."""

import logging
import shlex
from functools import partial
from typing import TYPE_CHECKING

from autocodabench.compiler.claims import check_claims
from autocodabench.compiler.compile import Compiled, compile_spec
from autocodabench.compiler.data import prepare_data
from autocodabench.compiler.lacking import NotInImage
from autocodabench.compiler.sources import Sources
from autocodabench.compiler.stopping import stop
from autocodabench.core.errors import InputError
from autocodabench.core.results import BundleResult, Failure
from autocodabench.procedures.build_progress import BuildProgress
from autocodabench.procedures.build_request import BuildRequest
from autocodabench.procedures.decisions import decisions
from autocodabench.procedures.inputs import keep_keys_from
from autocodabench.procedures.mending import is_mendable
from autocodabench.procedures.recording import Run
from autocodabench.procedures.repairers import bundle_repairers
from autocodabench.procedures.stored_spec import how_to_answer
from autocodabench.proof.locked_plan import LockedPlan
from autocodabench.proof.workbench import Workbench
from autocodabench.proof.working_copy import WorkingCopy
from autocodabench.repair.probe import Probe
from autocodabench.sandbox.images import default_image, obtain_image
from autocodabench.sandbox.protocol import Image
from autocodabench.sandbox.reuse.steps import Reuse
from autocodabench.spec.reading import Reading

if TYPE_CHECKING:
    from autocodabench.agents.conversation import Assistant

log = logging.getLogger("autocodabench")


def lock_plan(run: Run[BundleResult], request: BuildRequest) -> LockedPlan:
    if request.author == "model" and not request.chosen_model:
        raise InputError("--author model needs a model. Give --model, or set AUTOCODABENCH_MODEL.")
    locked = LockedPlan(run.folder, request.plan_file, request.plan_text, request.given.reading)
    lines = [f"  {each.topic}: {each.text} ({each.place})" for each in decisions(locked.reading)]
    log.info("Understood from %s:\n%s", request.plan_file.name, "\n".join(lines))
    return locked


def needs_answers(request: BuildRequest, reading: Reading) -> bool:
    """Whether a model is to read what the rules could not. A spec's faults are for its writer to mend."""
    is_open = bool(reading.questions or reading.unread)
    return is_open and reading.is_plan and request.author == "auto" and bool(request.chosen_model)


def answer_questions(request: BuildRequest, locked: LockedPlan, assistant: "Assistant | None") -> tuple[str, ...]:
    """Replace the locked reading by the answered one. Returns what the plan says and no spec can."""
    from autocodabench.agents import answering  # slow to import, and most runs have no model

    assert assistant, "Only a build with a model needs answers."
    columns = request.given.columns_of(locked.reading.draft.data)
    answered = answering.answer_questions(assistant, locked.reading, columns, request.given.columns_of)
    locked.reading = answered.reading
    return tuple(answered.beyond)


def require_understood(done: BuildProgress) -> None:
    """Refuse, before an image is fetched, what nobody here can build."""
    request, reading = done.request, done.reading
    draft = done.store_spec()
    if done.is_for_author:
        _refuse_own_code(reading)
    if done.is_for_author and reading.is_plan:
        return
    if reading.questions:
        options = {"--assets": request.assets, "--data": request.data}
        if request.given.table_or_none(reading.draft.data):  # the draft names it
            del options["--data"]
        flags = "".join(f" {flag} {shlex.quote(value)}" for flag, value in options.items() if value)
        errors = [each for each in reading.findings if each not in reading.warnings]
        raise Failure(how_to_answer(request.given, reading, draft, flags), errors)
    unread = [each for each in reading.warnings if each.id == "plan-not-interpreted"]
    if request.strict and unread:
        raise Failure(
            f"--strict stops on sentences that were not interpreted, and the plan has {len(unread)}."
            f" {unread[0].message} Restate each, or start it with 'Note:' if it changes nothing."
        )


def _own_files(reading: Reading) -> dict[str, str]:
    """The organiser's metrics, baselines and data script, by their field."""
    files = {f"{field}.file": part.file for field, part in reading.draft.own_code.items()}
    files["data.prepare"] = reading.draft.data.prepare
    return {field: file for field, file in files.items() if file}


def _refuse_own_code(reading: Reading) -> None:
    """No check could show that a written bundle really uses it."""
    for field, file in _own_files(reading).items():
        cause = f"Only the compiler builds with your own code ({file}), and this bundle would be written by a model."
        fix = "Build it from a spec, without --author model or MCP. Or take that file out, and say what it does."
        stop(reading.origin, field, f"{cause} {fix}", id="plan")


def find_data(request: BuildRequest, locked: LockedPlan) -> Sources:
    """The organiser's data and code. The code is locked with the plan."""
    sources = request.given.sources(locked.reading.draft, locked.reading.origin)
    if sources.prepare:
        keep_keys_from(sources.root)
    locked.hold([path for each in sources.own.values() for path in each.paths.items()], sources.prepare)
    return sources


def choose_image(run: Run[BundleResult], request: BuildRequest, reading: Reading) -> Image:
    name = request.image or reading.draft.image
    return obtain_image(run.sandbox.images, name) if name else default_image(run.sandbox.images)


def write_bundle(
    run: Run[BundleResult],
    request: BuildRequest,
    reading: Reading,
    sources: Sources,
    image: Image,
    assistant: "Assistant | None",
) -> Compiled | None:
    """None leaves the bundle to the model, which may take a hard plan, but never missing data or a wrong name."""
    spec, origin = reading.spec, reading.origin
    data = run.folder.scratch / "data"
    mendable = partial(is_mendable, Probe(run.sandbox, run.folder.scratch))
    try:
        log.info("Preparing the data in %s", image.name)
        facts = prepare_data(spec, origin, sources, run.sandbox, image, data, mendable, Reuse(run.steps, "data"))
        check_claims(reading.claims, facts, origin)
        assets = request.read_assets()
        prose, own = reading.prose, sources.own
        return compile_spec(spec, facts, data, image.name, assets, run.folder, origin=origin, prose=prose, own=own)
    except Failure as failure:
        is_for_organiser = isinstance(failure, NotInImage) or any(
            each.id in ("data", "own-code") for each in failure.findings
        )
        if is_for_organiser or not assistant or not reading.is_plan or _own_files(reading):
            raise
        log.info("%s So the model writes the bundle.", failure)
        return None


def open_bench(
    run: Run[BundleResult], request: BuildRequest, locked: LockedPlan, image: Image, assistant: "Assistant | None"
) -> Workbench:
    """For the bundle that the compiler has written."""
    repairers = bundle_repairers(Probe(run.sandbox, run.folder.scratch), assistant)
    copy = WorkingCopy(run.folder, locked.reading.draft.slug, image, plan=locked)
    return Workbench(copy, run.sandbox, repairers, request.worker, reuse=Reuse(run.steps))
