"""Build: from a plan or a spec to a zip that is proven to run."""

import logging
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

from autocodabench.codabench.bundle.competition import YAML_FILE
from autocodabench.compiler.assets import Assets, read_assets
from autocodabench.compiler.claims import check_claims
from autocodabench.compiler.compile import Compiled, compile_spec
from autocodabench.compiler.data import prepare_data
from autocodabench.compiler.lacking import NotInImage
from autocodabench.compiler.sources import Sources
from autocodabench.compiler.spec_words import source_field
from autocodabench.compiler.stopping import stop
from autocodabench.core.digests import data_digest
from autocodabench.core.errors import InputError
from autocodabench.core.files import hash_file
from autocodabench.core.results import BundleResult, Failure, Finding, Result
from autocodabench.core.runs.choosing import Work
from autocodabench.core.runs.records import LOCKED_PLAN, STORED_SPEC
from autocodabench.procedures.auditing import Audited, AuditRequest
from autocodabench.procedures.decisions import decisions, describe_reading
from autocodabench.procedures.describing import describe_proofs, describe_tools
from autocodabench.procedures.inputs import keep_keys_from, path_of
from autocodabench.procedures.mending import is_mendable
from autocodabench.procedures.options import Argument, Option
from autocodabench.procedures.pasted import is_text, pasted_hash
from autocodabench.procedures.recording import Run
from autocodabench.procedures.repairers import bundle_repairers
from autocodabench.procedures.request import GpuRequest, ModelRequest, WorkerRequest, short_name
from autocodabench.procedures.reuse import bundle_holds
from autocodabench.procedures.stored_spec import COMPLETED_SPEC, how_to_answer, store_spec
from autocodabench.procedures.understanding import Given
from autocodabench.proof.locked_plan import UPDATED_PLAN, LockedPlan
from autocodabench.proof.workbench import Workbench, Zipped
from autocodabench.proof.working_copy import WorkingCopy
from autocodabench.repair.probe import Probe
from autocodabench.sandbox.images import default_image, obtain_image
from autocodabench.sandbox.protocol import Image
from autocodabench.sandbox.reuse.steps import Reuse
from autocodabench.spec.reading import Reading
from autocodabench.spec.spec_file import is_spec

if TYPE_CHECKING:
    from autocodabench.agents.author_tools import AuthorTools
    from autocodabench.agents.conversation import Assistant

log = logging.getLogger("autocodabench")
TABLE_READER = 2  # goes up when tables are read differently, so that no earlier reading is taken for a pass
COMPILER = 2  # likewise, when the same plan or spec would be understood or compiled differently


class BuildRequest(AuditRequest, GpuRequest, WorkerRequest, ModelRequest):
    """The arguments of build."""

    command = "build"
    result_type = BundleResult
    paths = ("plan", "data", "assets")
    places = ("bundles", "run_logs", "transcripts", LOCKED_PLAN, UPDATED_PLAN, COMPLETED_SPEC)

    plan: Annotated[str, Argument("A plan or a spec, or a run folder that holds one.")]
    data: Annotated[str, Option("The folder with the plan's data file.  [default: the plan's]", "DIR")] = ""
    assets: Annotated[str, Option("Your own logo, terms and pages.", "DIR")] = ""
    author: Annotated[Literal["auto", "model"], Option("Who writes the bundle. auto: the compiler, if it can.")] = (
        "auto"
    )
    strict: Annotated[bool, Option("Also stop on sentences of the plan that were not interpreted.")] = False

    @classmethod
    def title(cls, arguments: Mapping[str, Any]) -> str:
        path = arguments.get("plan", "")
        if path and not is_text(path):
            return short_name(path)
        text = arguments.get("plan_text") or path
        pasted = [line.strip("# \r") for line in text.split("\n") if line.strip()]
        if is_spec("", text):
            pasted = re.findall(r"(?m)^title: *(.+)", text) or re.findall(r'\btitle"?: *"?([^",}\n]+)', text)
        return next(iter(pasted), "")

    @cached_property
    def given(self) -> Given:
        return Given(self.plan, self.data)

    @property
    def plan_file(self) -> Path:
        return self.given.file

    @property
    def plan_text(self) -> str:
        return self.given.text

    @property
    def data_folder(self) -> Path:
        return self.given.data_folder

    @property
    def inputs(self) -> tuple[Path, ...]:
        return (self.plan_file,)

    @property
    def folder(self) -> Path:
        path = path_of(self.plan)
        if not self.out and path.is_dir():
            return path
        around = path.parent.parent
        is_stored = path == around / STORED_SPEC and (around / "run.json").is_file()
        if not self.out and is_stored and around.parent.name != "revisions":
            return around
        return super().folder

    @property
    def work(self) -> Work:
        """A file that is edited stays the same work. Of two pasted texts, nothing says that they are."""
        pasted = pasted_hash(path_of(self.plan))
        return Work(self.command, pasted, pasted[:6]) if pasted else super().work

    def read_assets(self) -> Assets:
        return read_assets(path_of(self.assets) if self.assets else None)

    def data_for_author(self, reading: Reading) -> Path | None:
        """--data, or what the plan names beside itself. Never the plan's whole folder, which may hold anything."""
        if self.data:
            keep_keys_from(self.data_folder)
            return self.data_folder.resolve()
        about_data = " ".join(each.text for each in reading.prose if each.section == 2)
        for name in re.findall(r"`(\w[\w -]{0,99}(?:\.\w+)?)/?`", about_data):
            named = Path(self.data_folder, name)
            if named.exists():
                return named.resolve()
        return None

    def still_holds(self, result: Result) -> bool:
        built = cast(BundleResult, result)
        return Path(built.spec_path or "").is_file() and bundle_holds(built, self.folder)

    @cached_property
    def named_contents(self) -> dict[str, object]:
        reading = self.given.reading
        sources = self.given.sources_or_none(reading)  # if a file is missing, the build says so as its result
        contents: dict[str, object] = {"the compiler": COMPILER, "plan": self.plan_text, "assets": self.read_assets()}
        contents |= self._audit_inputs()
        if sources:
            contents["the reader of tables"] = TABLE_READER
            contents["data or own code"] = sources.fingerprint(reading.draft, self.folder)
        if self.chosen_model:
            authors_data = self.data_for_author(reading)
            contents["the model's data"] = authors_data and data_digest(authors_data)
            for table in self.given.tables_mentioned():
                contents[f"the table {table.relative_to(self.data_folder)}"] = hash_file(table)
        return contents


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


def require_understood(done: "BuildProgress") -> None:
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


def equip_author(
    run: Run[BundleResult],
    request: BuildRequest,
    locked: LockedPlan,
    sources: Sources,
    image: Image,
    assistant: "Assistant | None",
) -> "AuthorTools":
    """The tools with which a model, or an outside agent, writes the bundle."""
    from autocodabench.agents.author_tools import AuthorTools  # slow to import, and most runs have no model
    from autocodabench.agents.given_data import own_sizes

    data = _authors_data(run, request, locked.reading, sources)
    sizes = own_sizes(locked.reading.draft, sources)
    repairers = bundle_repairers(Probe(run.sandbox, run.folder.scratch), assistant)
    assets = request.read_assets()
    return AuthorTools(run.folder, run.sandbox, image, locked, data, assets, repairers, request.worker, sizes)


def _authors_data(run: Run[BundleResult], request: BuildRequest, reading: Reading, sources: Sources) -> Path | None:
    from autocodabench.agents.given_data import named_data

    folder = request.data_folder.resolve()
    is_all_in_data = request.data and all(path.resolve().is_relative_to(folder) for path in sources.tables.values())
    if is_all_in_data or not sources.tables:
        return request.data_for_author(reading)
    try:
        return named_data(reading.draft, sources, run.folder.scratch)
    except InputError as error:
        stop(reading.origin, source_field(reading.draft.data), str(error))


def write_with_model(assistant: "Assistant | None", tools: "AuthorTools") -> None:
    from autocodabench.agents.author import converse_with_author

    assert assistant, "Without a model, a plan that the compiler cannot build has failed already."
    converse_with_author(assistant, tools)


def _said_once(findings: list[Finding]) -> list[Finding]:
    """The spec and the bundle both show exposed inputs. The spec's line is the one to change."""
    of_spec = [each for each in findings if each.id == "test-inputs-exposed" and each.file != YAML_FILE]
    return [each for each in findings if each.id != "test-inputs-exposed" or each in of_spec or not of_spec]


@dataclass
class BuildProgress:
    """What the steps of build have returned so far."""

    request: BuildRequest
    assistant: "Assistant | None" = None
    locked: LockedPlan | None = None
    beyond: tuple[str, ...] = ()  # what the plan says and no spec can
    image: Image | None = None
    compiled: Compiled | None = None
    author: "AuthorTools | None" = None
    bench: Workbench | None = None
    zipped: Zipped | None = None

    @cached_property
    def audited(self) -> Audited:
        return Audited(self.request)

    @property
    def reading(self) -> Reading:
        assert self.locked, "The plan is locked first."
        return self.locked.reading

    @property
    def is_for_author(self) -> bool:
        return self.request.author == "model" or bool(self.beyond)

    @property
    def last_image(self) -> Image | None:
        """A repair may have chosen another than the first."""
        return self.bench.copy.image if self.bench else self.image

    def store_spec(self) -> Path:
        assert self.locked, "The plan is locked first."
        image = self.last_image.name if self.last_image else self.request.image
        return store_spec(self.locked.folder, self.request.given, self.reading, image, self.beyond)

    def result(self, *, interrupted: bool) -> BundleResult:
        result = BundleResult()
        if self.locked:
            describe_reading(result, self.reading, self.compiled.facts if self.compiled else None)
            if self.author:  # the model has dealt with them
                result.questions = []
            else:
                result.findings += self.reading.warnings
        if self.locked and not interrupted:  # only now is the image certain
            result.spec_path = str(self.store_spec())
        if result.spec and self.last_image:
            result.spec["image"] = self.last_image.name
        if self.image and not (self.request.image or self.reading.draft.image):
            result.defaults.append(f"Image: {self.image.name}.")
        if writer := self.compiled or self.author:
            result.defaults += writer.defaults
            result.findings += writer.findings
        result.defaults = list(dict.fromkeys(result.defaults))
        if self.bench:
            describe_proofs(result, self.bench, self.zipped, interrupted=interrupted)
        result.findings = _said_once(result.findings)
        describe_tools(result, self.last_image, self.assistant)
        self.audited.describe_in(result)
        return result
