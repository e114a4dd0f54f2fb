"""Holding a written bundle to the metric, baseline, data and settings that its plan states."""

import ast
import re
from collections.abc import Iterator

from autocodabench.agents.calls import PREDICTOR, Calls
from autocodabench.agents.held_settings import settings_faults
from autocodabench.agents.held_split import split_faults
from autocodabench.agents.stated import Stated
from autocodabench.core.findings import finding
from autocodabench.core.results import Finding
from autocodabench.proof.snapshot import Snapshot
from autocodabench.repair.guard.verdict import reads_reference
from autocodabench.repair.interface import DRIVER
from autocodabench.repair.protocol import Files
from autocodabench.repair.sources import code_of, is_python, script_of
from autocodabench.spec.expressions import CODE, as_call, expression
from autocodabench.spec.reading import Prose

_GENERATOR = re.compile(
    r"sklearn\..*\.(make|load|fetch)_(?!pipeline|union|column|scorer|files)\w+|.*\.(rand|randn|randint|random|integers|normal|standard_normal|uniform|gauss|binomial|poisson|rvs)"
)
_LIBRARY_NAME = re.compile(r"(sklearn|scipy|xgboost|lightgbm|catboost|torch\w*|keras|tensorflow)\.\w+\.?\w")
DATA, METRIC, BASELINE = 2, 3, 4  # the plan's sections
MAX_LITERALS = 30  # more numbers than this in one list are data


def named_in(stated: Stated, section: int) -> list[str]:
    """The library calls that a section names, whether or not its sentences were understood."""
    draft = stated.draft
    by_section: dict[int, list[str | None]] = {
        DATA: [draft.data.call],
        METRIC: [each.call for each in draft.metrics],
        BASELINE: [each.call for each in (draft.baseline, draft.trivial) if each],
    }
    compiled = [code for code in by_section[section] if code]
    written = list(_written_calls(stated, section))
    named = []
    for code in dict.fromkeys([*compiled, *written]):
        function = code.partition("(")[0]
        compiled_otherwise = code not in compiled and any(function in each for each in compiled)
        if not compiled_otherwise:
            named.append(code)
    return named


def _written_calls(stated: Stated, section: int) -> Iterator[str]:
    for prose in stated.reading.prose:
        if prose.section != section or prose.is_note:
            continue
        for span in re.findall(CODE, prose.text):
            if _LIBRARY_NAME.match(span) and (node := expression(span)):
                yield ast.unparse(as_call(node))


def _text_of(stated: Stated, section: int) -> str:
    return " ".join(each.text for each in stated.reading.prose if each.section == section)


def _about_data(stated: Stated) -> list[Prose]:
    """In a plan without a section on data, any sentence may be about it."""
    prose = list(stated.reading.prose)
    return [each for each in prose if each.section == DATA] or prose


def fault_in_preparation(stated: Stated, script: str, *, may_generate: bool) -> str | None:
    calls = Calls({"prepare.py": script.encode()})
    named = [code for code in named_in(stated, DATA) if re.search(r"(load|make|fetch)_", code)]
    if absent := list(calls.lacks(named)):
        return f"The plan's data comes from {absent[0]}, and the script does not make that call."
    said = " ".join([*(each.text for each in _about_data(stated)), *named])
    foreign = sorted(name for name in calls.names(_GENERATOR) if name not in said)
    brings_data_set = any("_" in name and name != "standard_normal" for name in foreign)
    if brings_data_set or (foreign and not may_generate):
        return (
            f"{foreign[0]} would bring in data that the plan does not name. To split or shuffle, use permutation,"
            " shuffle or train_test_split."
        )
    if any(_is_literal_data(node) for module in calls.modules for node in ast.walk(module)):
        return "The script holds data as literals."
    return None


def _is_literal_data(node: ast.AST) -> bool:
    if not isinstance(node, ast.List | ast.Tuple):
        return False
    numbers = [each for each in ast.walk(node) if isinstance(each, ast.Constant) and not isinstance(each.value, str)]
    return len(numbers) > MAX_LITERALS


def asks_for_generated_data(stated: Stated) -> bool:
    said = " ".join(each.text for each in _about_data(stated) if not each.is_note)
    asked = (
        r"(?i)(?<!not )(?<!no )(?<!never )\b(synthetic|simulated?|(randomly|procedurally) generated"
        r"|generated (randomly|at random|with seed))\b"
    )
    return not stated.draft.data.file and bool(re.search(asked, said))


def review_bundle(stated: Stated, prepared: dict[str, str], snapshot: Snapshot) -> list[Finding]:
    """`prepared` holds the hash of each file that a checked preparation script wrote."""
    if not snapshot.lint.clean:
        return []
    faults = [*_code_faults(stated, snapshot), *_data_faults(prepared, snapshot)]
    root = snapshot.lint.root or snapshot.tree
    faults += [("competition.yaml", each) for each in settings_faults(stated, root, snapshot.competition)]
    faults += [(".", each) for each in dict.fromkeys(split_faults(stated, root, snapshot.competition))]
    primary = snapshot.competition.primary
    is_direction_read = any(each.better for each in stated.draft.metrics[:1])
    directions = set(re.findall(r"(?i)\b(higher|lower) is better", _text_of(stated, METRIC)))
    if primary and len(directions) == 1 and not is_direction_read:
        higher_is_better = directions.pop().lower() == "higher"
        if higher_is_better != (primary.sorting == "desc"):
            faults.append(("competition.yaml", "The primary column is sorted against the plan's direction."))
    if snapshot.competition.image != snapshot.image.name:
        faults.append(("competition.yaml", f"docker_image must be {snapshot.image.name}, the image that runs here."))
    faults += [
        (each.file, each.message)
        for each in snapshot.lint.findings
        if each.id == "label-leak" and "download" in each.message and "solution" not in each.file
    ]
    return [finding("plan-mismatch", message, "Follow the plan.", file) for file, message in faults]


def _code_faults(stated: Stated, snapshot: Snapshot) -> Iterator[tuple[str, str]]:
    tree, competition = snapshot.tree, snapshot.competition
    for path in snapshot.paths("scoring_program"):
        scorer = Calls(code_of(tree.part(path)))
        for code in scorer.lacks(named_in(stated, METRIC)):
            yield path, f"The plan's metric is {code}, and the scorer does not make that call."
    solutions = {each.path: code_of(tree.part(each.path)) for each in competition.solutions}
    all_files = {f"{path}/{name}": content for path, files in solutions.items() for name, content in files.items()}
    named = named_in(stated, BASELINE)
    for code in Calls(all_files).lacks(named):
        yield "solutions", f"The plan's baseline is {code}, and no solution makes exactly that call."
    names_a_predictor = any(PREDICTOR.search(code) for code in named if "Dummy" not in code)
    for path, files in solutions.items():
        unnamed = {name for name in Calls(files).names(PREDICTOR) if name not in " ".join(named)}
        others = {name for name in unnamed if "Dummy" not in name and _imported(name, files)}
        if others and names_a_predictor:
            yield path, f"The solution uses {min(others)}, which the plan does not name."
        if place := reads_reference(files):
            yield path, f"The solution reads the reference data ({place})."
    for each in competition.solutions:
        by_results = any(
            "ingestion_program" not in task.parts for task in competition.tasks if task.index in each.tasks
        )
        if by_results and not {DRIVER, "metadata", "metadata.yaml"} & solutions[each.path].keys():
            yield each.path, f"A result solution makes its predictions with {DRIVER}; they may not be written by hand."
    baseline = stated.draft.baseline
    if competition.solutions and baseline and baseline.call:
        first = Calls(solutions[competition.solutions[0].path])
        if any(first.lacks([baseline.call])):
            yield "competition.yaml", "The first solution must be the plan's modest baseline."


def _imported(name: str, files: Files) -> bool:
    scripts = [script_of(file, content) for file, content in files.items() if is_python(file)]
    return not any(re.search(rf"(?m)^class {name}\b", script) for script in scripts)


def _data_faults(prepared: dict[str, str], snapshot: Snapshot) -> Iterator[tuple[str, str]]:
    if not prepared:
        yield ".", "No data has been prepared from the plan's source."
    for name, digest in snapshot.tree.hashes.items():
        is_data = any(name == path or name.startswith(f"{path}/") for path in snapshot.data)
        if is_data and prepared.get(name) != digest and not name.lower().endswith("readme.md"):
            yield (
                name,
                "This data file is not as autocodabench_prepare_data wrote it. Data comes only from the plan's source.",
            )
            return
