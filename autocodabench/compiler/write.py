"""Writing the bundle for a spec whose data has been prepared."""

from pathlib import Path
from typing import Any, NamedTuple

import yaml

from autocodabench.compiler.assets import Assets, draw_logo
from autocodabench.compiler.cautions import cautions
from autocodabench.compiler.choices import Choices, choose
from autocodabench.compiler.code import UnknownName
from autocodabench.compiler.facts import Facts
from autocodabench.compiler.kinds import kind_of
from autocodabench.compiler.outputs import has_groups, has_ids
from autocodabench.compiler.own_code import OwnCode
from autocodabench.compiler.pages import page_values
from autocodabench.compiler.programs import Files, Programs, module_names
from autocodabench.compiler.rendering import render, with_macros
from autocodabench.compiler.samples import sample_is_whole
from autocodabench.compiler.settings import settings_of
from autocodabench.compiler.shelves import is_packed
from autocodabench.compiler.shipping import kit_has_data, ship_data
from autocodabench.compiler.stopping import NOWHERE, stop
from autocodabench.core.results import Finding
from autocodabench.core.text import listing
from autocodabench.spec.model import Spec
from autocodabench.spec.reading import Origin, Prose

PAGES = ("overview", "data", "evaluation", "submission")


class Written(NamedTuple):
    """What was chosen and noticed in writing a bundle."""

    defaults: list[str]
    findings: list[Finding]


def write_bundle(
    spec: Spec,
    facts: Facts,
    data: Path,
    image: str,
    assets: Assets,
    bundle: Path,
    *,
    origin: Origin | None = None,
    prose: tuple[Prose, ...] = (),
    own: dict[str, OwnCode] | None = None,
) -> Written:
    origin, own = origin or NOWHERE, own or {}
    choices = choose(spec, facts, origin)
    values = _template_values(spec, facts, choices, own, prose)
    programs = Programs(spec, facts, choices, own, origin, values)
    for field, parts in (
        ("metrics", [programs.scoring, programs.ingestion]),
        ("baseline", [programs.solutions, programs.kit]),
    ):
        try:
            for part in parts:
                _put(bundle, part())
        except UnknownName as error:
            fix = "Write the full name, such as sklearn.svm.SVC, or the value itself."
            stop(origin, field, f"The name '{error}' in the {field} is not defined. {fix}", id="plan")
    ship_data(spec, facts, choices, data, bundle)
    _put(bundle, _competition(spec, facts, choices, image, assets, values))
    return Written([*choices.defaults, *_about_assets(assets)], cautions(spec, facts, origin))


def _template_values(
    spec: Spec, facts: Facts, choices: Choices, own: dict[str, OwnCode], prose: tuple[Prose, ...]
) -> dict[str, Any]:
    values = {
        "spec": spec,
        "facts": facts,
        "table": facts.table,
        "choices": choices,
        "columns": choices.columns,
        "probabilities": choices.probabilities,
        "positive": choices.positive,
        "prediction_columns": kind_of(spec.task).prediction_columns(facts, probabilities=choices.probabilities),
        "takes_code": spec.submission == "code",
        "has_ids": has_ids(spec),
        "has_groups": has_groups(spec),
        "is_packed": is_packed(facts),
        "kit_has_data": kit_has_data(facts),
        "sample_is_whole": sample_is_whole(spec, facts),
        "modules": module_names(spec, own),
        "baseline_file": own["baseline"].file if "baseline" in own else spec.model_file,
        "group": facts.column(spec.data.group),
        "time": facts.column(spec.data.time),
    }
    return with_macros(values | page_values(spec, prose), spec.task)


def _competition(
    spec: Spec, facts: Facts, choices: Choices, image: str, assets: Assets, values: dict[str, Any]
) -> Files:
    """The pages, the logo and competition.yaml."""
    pages = {name: (f"{name}.md", render(f"{name}.md", values)) for name in (*PAGES, "terms")} | assets.pages
    logo_file, logo = assets.logo or ("logo.png", draw_logo(spec.title))
    settings = settings_of(spec, facts, choices, image, logo_file, {name: file for name, (file, _) in pages.items()})
    text = yaml.safe_dump(settings, sort_keys=False, allow_unicode=True, width=120)
    files = {f"pages/{file}": page.encode() for file, page in pages.values()}
    return files | {logo_file: logo, "competition.yaml": text.encode()}


def _put(bundle: Path, files: Files) -> None:
    for name, content in files.items():
        (bundle / name).parent.mkdir(parents=True, exist_ok=True)
        (bundle / name).write_bytes(content)


def _about_assets(assets: Assets) -> list[str]:
    generated, defaults = [], []
    if not assets.logo:
        generated.append("logo")
    if "terms" not in assets.pages:
        generated.append("terms")
    if generated:
        defaults.append(f"Generated {' and '.join(generated)}: review them, or give your own with --assets.")
    if assets.unused:
        defaults.append(f"Not used from --assets: {listing(assets.unused)}.")
    return defaults
