"""Loading and splitting a spec's data inside the image."""

import re
from pathlib import Path
from typing import Any

from autocodabench.compiler.facts import Facts, Staged
from autocodabench.compiler.lacking import Mendable, names_by_field, require_names
from autocodabench.compiler.layout import lay_out
from autocodabench.compiler.own_code import inspect_own_code
from autocodabench.compiler.preparing import run_prepare
from autocodabench.compiler.sources import Sources
from autocodabench.compiler.spec_words import field_of, worded_for
from autocodabench.compiler.stopping import stop
from autocodabench.compiler.table.staging import stage_table
from autocodabench.core.errors import InputError
from autocodabench.core.files import remove, scrub, write_json
from autocodabench.sandbox.channel import our_script
from autocodabench.sandbox.protocol import Image, Mount, Program, Sandbox
from autocodabench.sandbox.reuse.steps import Reuse
from autocodabench.spec.model import Period, Spec
from autocodabench.spec.reading import Origin

PREPARE = Path(__file__).with_name("inside") / "prepare.py"


def prepare_data(
    spec: Spec,
    origin: Origin,
    sources: Sources,
    sandbox: Sandbox,
    image: Image,
    out: Path,
    mendable: Mendable,
    reuse: Reuse,
) -> Facts:
    """Leave the files of each set in `out`, as `layout` describes them."""
    scratch = out.parent
    staging, answers = scratch / "staged", scratch / "split"
    for folder in (staging, answers, out):
        folder.mkdir()
    parameters = inspect_own_code(spec, sources.own, origin, sandbox, image, scratch, reuse)
    sources = run_prepare(spec, sources, origin, sandbox, image, scratch)
    whole_rows = any(each.name in ("rows", "train") for taken in parameters.values() for each in taken)
    try:
        staged = _stage(spec, sources, staging / "rows.jsonl", whole_rows=whole_rows)
        _split(spec, staged, origin, sandbox, image, staging, answers, mendable, reuse)
        facts = Facts.model_validate_json((answers / "facts.json").read_bytes())
        facts.table, facts.parameters = staged, parameters
        lay_out(spec, facts, (staging if staged else answers) / "rows.jsonl", answers, out)
    except InputError as error:
        stop(origin, field_of(str(error), spec), worded_for(origin, str(error)))
    if staged:
        staged.notes = [worded_for(origin, note) for note in staged.notes]
    remove(staging)
    remove(answers)
    return facts


def _stage(spec: Spec, sources: Sources, file: Path, *, whole_rows: bool) -> Staged | None:
    if not sources.tables:
        return None
    first, *tests = sources.tables.values()
    return stage_table(spec, first, file, tests=tests, roots=sources.roots, whole_rows=whole_rows)


def _split(
    spec: Spec,
    staged: Staged | None,
    origin: Origin,
    sandbox: Sandbox,
    image: Image,
    staging: Path,
    answers: Path,
    mendable: Mendable,
    reuse: Reuse,
) -> None:
    """In the image, which also looks up the names that the spec's calls use."""
    recipe = {
        "call": spec.data.call,
        "kind": spec.task,
        "ids": spec.ids,
        "split": split_recipe(spec) | {"own_sizes": staged.own_sizes if staged else []},
        "features": staged.features if staged else [],
        "names": sorted({name for names in names_by_field(spec).values() for name in names}),
    }
    write_json(staging / "recipe.json", recipe)
    command, script = our_script(PREPARE, staging.parent)
    mounts = [script, Mount(staging, "/source"), Mount(answers, "/out", "rw")]
    outcome = reuse.run(sandbox, Program(image.id, command, mounts, seconds=3600), "split", [answers])
    left_odd_files = scrub(answers)
    if (answers / "lacking.json").is_file():
        require_names(spec, origin, answers / "lacking.json", image.name, mendable)
    if left_odd_files or not outcome.ok:
        source = spec.data.call or spec.data.file
        raise InputError(f"Loading and splitting {source} {outcome.cause('the number of rows')}")


def split_recipe(spec: Spec) -> dict[str, Any]:
    """The split, as the script in the image takes it."""
    split = spec.split
    sizes: list[Any] = [split.train, *(getattr(split, name) for name in spec.test_sets)]
    recipe: dict[str, Any] = {
        "kind": "random" if split.kind == "stratified" else split.kind,
        "stratified": split.kind == "stratified",
        "column": spec.data.group or spec.data.time or split.stratify_by,
        "seed": split.seed,
        "periods": [],
    }
    if any(isinstance(size, Period) for size in sizes):
        return recipe | {"periods": [size and _bounds(size) for size in sizes]}
    tests = [size for size in sizes[1:] if size]
    shares_fill_the_data = all(isinstance(size, float) for size in sizes) and sum(sizes) > 0.999
    # Training then takes the rest, so that rounding loses no row.
    return recipe | {"train": None if shares_fill_the_data else split.train, "tests": tests}


def _bounds(period: Period) -> dict[str, Any]:
    return {
        "low": _moment(period.first or period.after),
        "high": _moment(period.to or period.before),
        "low_open": period.after is not None,
        "high_open": period.before is not None,
    }


def _moment(point: str | None) -> list[float] | None:
    """A number, or the leading parts of a date: [2024, 3] is all of March 2024."""
    if point is None:
        return None
    return [float(part) for part in re.split(r"(?<=\d)-", point)]
