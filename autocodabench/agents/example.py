"""A start for an author: the compiler's own programs and pages, for a small example of the nearest kind."""

import tempfile
from pathlib import Path

from autocodabench.agents.nearest_kind import nearest_sketch
from autocodabench.agents.sketches import OWN_CODE, Sketch
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.compiler.assets import Assets
from autocodabench.compiler.own_code import OwnCode
from autocodabench.compiler.write import write_bundle
from autocodabench.repair.protocol import Files
from autocodabench.spec.defaults import with_defaults
from autocodabench.spec.model import Draft, Spec
from autocodabench.spec.reading import Reading, Values
from autocodabench.spec.tasks import is_plain_table, named_baseline, named_metric

_FROM_THE_PLAN = ("title", "submission", "time_limit", "registration", "submission_rule", "contact", "platform")


def example_files(reading: Reading, image: str, scratch: Path) -> Files:
    """With the real plan's title, protocol, phases and settings, so that competition.yaml needs few changes."""
    sketch = nearest_sketch(reading)
    spec = _example_spec(reading, sketch)
    facts = sketch.facts(spec)
    with tempfile.TemporaryDirectory(dir=scratch) as name:
        folder = Path(name)
        for number in range(len(facts.sizes)):
            for table in ("X", "y", "id", "rows"):
                (folder / f"{table}_{number}.csv").touch()
        write_bundle(spec, facts, folder, image, Assets(), folder / "bundle", own=_own_code(spec, folder))
        tree = Tree.of(folder / "bundle")
        return {name: tree.read(name, 10**6) for name in tree.files if not name.endswith((".csv", ".png"))}


def _example_spec(reading: Reading, sketch: Sketch) -> Spec:
    draft = reading.draft
    planned, test_sets = draft.as_json(), draft.test_sets
    values = {"title": "Example", "task": sketch.task, "data": sketch.data, "metrics": [sketch.metric]}
    given = values | {"baseline": sketch.baseline} | _known_by_name(draft, sketch)
    given |= {key: planned[key] for key in _FROM_THE_PLAN if key in planned}
    given["split"] = dict.fromkeys(test_sets, 0.2)
    # A reading with questions may give a phase a test set that its split lacks.
    given["phases"] = [phase if phase["test"] in test_sets else phase | {"test": None} for phase in planned["phases"]]
    given["ids"] = draft.ids or not is_plain_table(Spec.model_validate(given))
    filled, _ = with_defaults(Spec.model_validate(given), reading.today)
    return Spec.model_validate(filled.as_json())


def _known_by_name(draft: Draft, sketch: Sketch) -> Values:
    """No library has the plan's metrics and baselines that are only names, so the example brings their code."""
    known: Values = {}
    metrics = [each for each in draft.metrics if named_metric(each.name, sketch.task)]
    if metrics:
        known["metrics"] = [{"name": each.name, "key": each.key} for each in metrics]
    for field, solution in (("baseline", draft.baseline), ("trivial", draft.trivial)):
        if solution and named_baseline(solution.name, sketch.task):
            known[field] = {"name": solution.name}
    return known


def _own_code(spec: Spec, folder: Path) -> dict[str, OwnCode]:
    own = {}
    for field, part in spec.own_code.items():
        path = folder / str(part.file)
        path.write_text(OWN_CODE[path.name])
        own[field] = OwnCode(path.stem, {path.name: path})
    return own
