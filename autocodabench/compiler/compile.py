"""From a spec to a bundle folder, without a model."""

from pathlib import Path
from typing import NamedTuple

from autocodabench.compiler.assets import Assets
from autocodabench.compiler.facts import Facts
from autocodabench.compiler.own_code import OwnCode
from autocodabench.compiler.write import write_bundle
from autocodabench.core.files import remove
from autocodabench.core.results import Finding
from autocodabench.core.runs.folder import RunFolder
from autocodabench.spec.model import Spec
from autocodabench.spec.reading import Origin, Prose


class Compiled(NamedTuple):
    """What the compiler has to say of a bundle that it wrote."""

    defaults: list[str]
    findings: list[Finding]
    facts: Facts


def compile_spec(
    spec: Spec,
    facts: Facts,
    data: Path,
    image: str,
    assets: Assets,
    folder: RunFolder,
    *,
    origin: Origin,
    prose: tuple[Prose, ...],
    own: dict[str, OwnCode],
) -> Compiled:
    """Write bundles/<the spec's slug> in the run folder, using up the prepared data. It appears only once whole."""
    unfinished = folder.scratch / "bundle"
    written = write_bundle(spec, facts, data, image, assets, unfinished, origin=origin, prose=prose, own=own)
    remove(data)
    bundle = folder.claim(f"bundles/{spec.slug}")
    bundle.parent.mkdir(exist_ok=True)
    unfinished.rename(bundle)
    defaults = list(dict.fromkeys([*facts.defaults, *written.defaults]))
    return Compiled(defaults, written.findings, facts)
