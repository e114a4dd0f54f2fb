"""The steps of a build whose bundle a model writes."""

from pathlib import Path
from typing import TYPE_CHECKING

from autocodabench.compiler.sources import Sources
from autocodabench.compiler.spec_words import source_field
from autocodabench.compiler.stopping import stop
from autocodabench.core.errors import InputError
from autocodabench.core.results import BundleResult
from autocodabench.procedures.build_request import BuildRequest
from autocodabench.procedures.recording import Run
from autocodabench.procedures.repairers import bundle_repairers
from autocodabench.proof.locked_plan import LockedPlan
from autocodabench.repair.probe import Probe
from autocodabench.sandbox.protocol import Image
from autocodabench.spec.reading import Reading

if TYPE_CHECKING:
    from autocodabench.agents.author_tools import AuthorTools
    from autocodabench.agents.conversation import Assistant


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
