"""What a bundle expects of a submission, learnt from its ingestion program, baseline and starting kit."""

import ast
import re
import sys
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from autocodabench.codabench.bundle.competition import Competition, Task
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.core.decoding import decode
from autocodabench.core.syntax import parse_quietly
from autocodabench.repair.names import Imports, local_modules
from autocodabench.repair.predictions.rows import JSON_LINES, Rows, json_rows, split_rows
from autocodabench.repair.protocol import Files
from autocodabench.repair.sources import code_of, script_of
from autocodabench.spec.expressions import dotted

DRIVER = "make_predictions.py"
TABLE_FILES = (".txt", ".csv", ".tsv", ".predict", ".dat", ".out")


@dataclass
class Interface:
    """How a bundle calls submitted code, or reads submitted predictions."""

    takes_code: bool
    files: Files = field(default_factory=dict)  # the public code and pages: all that a repairer may see of the bundle
    module: str = "model"
    name: str = "Model"
    methods: list[str] = field(default_factory=lambda: ["fit", "predict"])
    wants_probabilities: bool = False
    has_classes: bool = True  # False where a score must stay a score, as in ranking
    driver: bytes | None = None  # the kit's own script that turns a model into predictions
    driver_modules: Files = field(default_factory=dict)  # those beside it that it imports, without the model
    predictions_file: str | None = None
    predictions_folder: str | None = None  # in its place, where each prediction is a file
    predictions_suffix: str = ""  # of those files
    layout: Rows = field(default_factory=list)  # the baseline's predictions, which only the rules see
    other_layouts: dict[str, Rows] = field(default_factory=dict)  # the same, by each task with another test set
    delimiter: str = ","

    @property
    def file(self) -> str:
        """The file that the bundle imports."""
        return f"{self.module.replace('.', '/')}.py"


def learn_interface(bundle: Tree, competition: Competition, task: Task) -> Interface:
    solutions = [bundle.part(each.path) for each in competition.solutions if task.index in each.tasks]
    examples = [code_of(tree) for tree in [*solutions[:1], *map(bundle.part, competition.kits[:1])]]
    interface = Interface("ingestion_program" in task.parts)
    ingestion = code_of(bundle.part(task.parts["ingestion_program"])) if interface.takes_code else {}
    with_driver = next((files for files in examples if DRIVER in files), {})
    interface.driver = with_driver.get(DRIVER)
    for folder, files in zip(("ingestion_program", "baseline", "starting_kit"), [ingestion, *examples], strict=False):
        interface.files |= {f"{folder}/{name}": script_of(name, content).encode() for name, content in files.items()}
    interface.files |= {name: bundle.read(name, 100_000) for name in competition.pages if name in bundle.files}
    example = {name: content for files in reversed(examples) for name, content in files.items()}
    caller = ingestion
    if not caller and interface.driver:
        caller = {DRIVER: interface.driver}
    _learn_calls(interface, caller, example)
    interface.has_classes = _reads_classes(caller)
    if not interface.takes_code:
        _learn_driver(interface, with_driver)
        _learn_predictions(interface, solutions, code_of(bundle.part(task.parts["scoring_program"])))
    if interface.predictions_file:
        interface.other_layouts = _other_layouts(bundle, competition, task, interface.predictions_file)
    return interface


def modules_in(files: Files) -> dict[str, ast.Module]:
    parsed = {name: parse_quietly(script_of(name, content)) for name, content in files.items() if name.endswith(".py")}
    return {name: module for name, module in parsed.items() if module}


def _learn_calls(interface: Interface, caller: Files, example: Files) -> None:
    own, offered = local_modules(list(caller)), local_modules(list(example))
    found: list[tuple[int, str, list[str]]] = []  # how likely it is the submission, its name, and its methods
    for module in modules_in(caller).values():
        imports = Imports(module)
        for node in ast.walk(module):
            if not isinstance(node, ast.Assign) or not isinstance(node.value, ast.Call):
                continue
            name = _called(node.value, imports)
            if not name:
                continue
            top = name.partition(".")[0]
            if top in own or top in sys.stdlib_module_names:
                continue
            named_like_one = re.search(r"model|submi|solution|solver|agent|estimator|classifier", top)
            likelihood = 2 * (top in offered) + bool(named_like_one)
            if likelihood:
                methods = _methods_used(module, dotted(node.targets[0]))
                found.append((likelihood + bool(methods) + ("fit" in methods), name, methods))
    if found:
        _, name, interface.methods = max(found, key=lambda each: each[0])
        interface.module, _, interface.name = name.rpartition(".")
    baseline = script_of("", example.get(f"{interface.module}.py", b""))
    from_predict = baseline.partition("def predict(")[2]
    predict_body = from_predict.partition("def ")[0]
    interface.wants_probabilities = "predict_proba" in interface.methods or "predict_proba" in predict_body


def _methods_used(module: ast.Module, instance: str | None) -> list[str]:
    called = [node.func for node in ast.walk(module) if isinstance(node, ast.Call)]
    uses = [node for node in ast.walk(module) if isinstance(node, ast.Attribute) and dotted(node.value) == instance]
    methods = [use.attr for use in uses if use in called or use.attr.startswith("predict")]
    return list(dict.fromkeys(methods))


def _called(call: ast.Call, imports: Imports) -> str | None:
    loaded = re.fullmatch(r"(?:\w+\.)?(?:import_module|__import__)\('(\w+)'\)\.(\w+)", ast.unparse(call.func))
    name = f"{loaded[1]}.{loaded[2]}" if loaded else imports.resolve(call.func)
    return name if name and "." in name else None


def _learn_driver(interface: Interface, code: Files) -> None:
    """Nothing of the baseline's own model may come along, or it would be scored as the submission."""
    modules = modules_in(code)
    if not re.search(rf"\b{re.escape(interface.module)}\b", " ".join(_loaded_by(modules.get(DRIVER)))):
        interface.driver = None  # it has a model of its own
    if not interface.driver or not any(re.match("fit|train|learn", method) for method in interface.methods):
        return
    waiting = [DRIVER]
    while waiting:
        tops = {name.partition(".")[0] for name in _loaded_by(modules.get(waiting.pop()))}
        tops -= {interface.module.partition(".")[0], DRIVER.removesuffix(".py")}
        imported = [name for name in modules if re.split(r"[./]", name)[0] in tops]
        waiting += [name for name in imported if name not in interface.driver_modules]
        interface.driver_modules |= {name: code[name] for name in imported}


def _loaded_by(module: ast.Module | None) -> set[str]:
    """The dotted names that it imports, or calls after loading them by name."""
    if module is None:
        return set()
    imports = Imports(module)
    called = [_called(node, imports) for node in ast.walk(module) if isinstance(node, ast.Call)]
    return {*imports.required, *imports.aliases.values(), *filter(None, called)}


def _reads_classes(caller: Files) -> bool:
    """A compiled bundle that reads its targets as numbers or as JSON has no classes, however few their values."""
    reader = rb"def read_targets\(path\):\s+return .*(float|json\.loads)\(row"
    return not any(re.search(reader, content) for content in caller.values())


def _learn_predictions(interface: Interface, solutions: list[Tree], scorer: Files) -> None:
    source = " ".join(script_of(name, content) for name, content in scorer.items())
    for tree in solutions[:1]:
        tables = [name for name in tree.files if _is_table(name)]
        read_by_scorer = [name for name in tables if name in source]
        folders = [name for name in tree.folders if name and re.search(rf"""(['"]){re.escape(name)}\1""", source)]
        in_folders = [name for name in tree.files if name.rpartition("/")[0] in folders]
        if in_folders and not read_by_scorer:
            interface.predictions_folder = in_folders[0].rpartition("/")[0]
            interface.predictions_suffix = PurePosixPath(in_folders[0]).suffix
            return
        if read_by_scorer or len(tables) == 1:
            interface.predictions_file = (read_by_scorer or tables)[0]
            interface.delimiter, interface.layout = _layout_in(tree, interface.predictions_file)
            return
    named = re.findall(r"""['"/]((?:pred|submi|answer|result|output)[\w-]*\.(?:txt|csv|tsv|jsonl))['"]""", source)
    interface.predictions_file = next(iter(named), None)


def _is_table(name: str) -> bool:
    return name.endswith((*TABLE_FILES, JSON_LINES)) or ("." not in name and name != "metadata")


def _layout_in(solution: Tree, file: str) -> tuple[str, Rows]:
    text = decode(solution.read(file, 64 * 1024**2)) or ""
    return (",", json_rows(text, as_json=True)) if file.endswith(JSON_LINES) else split_rows(text)


def _other_layouts(bundle: Tree, competition: Competition, task: Task, file: str) -> dict[str, Rows]:
    layouts = {}
    for other in competition.tasks:
        if other.parts.get("reference_data") != task.parts.get("reference_data"):
            solutions = [bundle.part(each.path) for each in competition.solutions if other.index in each.tasks]
            found = (_layout_in(tree, file)[1] for tree in solutions if file in tree.files)
            layouts[str(other.index)] = next(found, [])
    return layouts
