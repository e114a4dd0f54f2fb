"""Which of a submission's files its model's code can reach. A stray script says nothing of the model."""

import ast
import posixpath
import re
from collections.abc import Iterator

from autocodabench.repair.interface import DRIVER, Interface
from autocodabench.repair.protocol import Files
from autocodabench.repair.python2.reading import Reading, read
from autocodabench.repair.script import Script, last_name
from autocodabench.repair.sources import is_python, script_of

_TRAINS = re.compile(r"\bdef (fit|train|learn)\w*\(")
_PREDICTS = re.compile(r"\bdef (\w*predict\w*|test|classify|infer\w*|transform|forward|__call__)\(")
_MAKES_A_MODEL = re.compile(
    r"\bdef (get|make|build|create)_(estimator|model|pipeline)\(|\bclass \w+\(.*(Classifier|Regress)"
)
_RUN_AS_SCRIPTS = (DRIVER, "main.py", "run.py", "predict.py")
_LOADERS = ("import_module", "__import__", "execfile", "load_source", "spec_from_file_location", "run_path")


def reached_files(files: Files, interface: Interface) -> dict[str, Reading]:
    """Those that can be read, the model's own first."""
    texts = {name: script_of(name, content) for name, content in files.items() if is_python(name)}
    searches_anywhere = any("sys.path" in text for text in texts.values())
    waiting = _starts(texts, interface)
    seen = set(waiting)
    reached = {}
    for name in waiting:
        if reading := read(name, files[name]):
            reached[name] = reading
            for path in _imported_paths(reading.script):
                new = [each for each in _files_at(path, name, texts, searches_anywhere) if each not in seen]
                seen.update(new)
                waiting += new
    return reached


def _starts(texts: dict[str, str], interface: Interface) -> list[str]:
    """The likeliest homes of the model."""
    module = interface.module.replace(".", "/")
    scripts = [] if interface.takes_code else [name for name in texts if posixpath.basename(name) in _RUN_AS_SCRIPTS]
    in_its_place = [name for name in texts if f"/{name}".endswith((f"/{module}.py", f"/{module}/__init__.py"))]
    has_the_name = re.compile(rf"\b(class|def|import|as) {re.escape(interface.name)}\b|\b{re.escape(interface.name)} =")
    models = [name for name, text in texts.items() if _is_a_model(text)]
    model_modules = [name for name in models if name.endswith(".py")]
    likeliest = (
        [name for name in in_its_place if has_the_name.search(texts[name])]
        or [name for name in model_modules if has_the_name.search(texts[name])]
        or model_modules
        or in_its_place
        or scripts
        or models
        or [name for name, text in texts.items() if ".fit(" in text]
        or list(texts)
    )
    return list(dict.fromkeys(_topmost(likeliest) + _topmost(scripts)))


def _is_a_model(text: str) -> bool:
    return bool(_MAKES_A_MODEL.search(text) or (_TRAINS.search(text) and _PREDICTS.search(text)))


def _topmost(names: list[str]) -> list[str]:
    depth = min((name.count("/") for name in names), default=0)
    return [name for name in names if name.count("/") == depth]


def _imported_paths(script: Script) -> Iterator[str]:
    """Each module that it may load, and the packages above that, as paths without an ending."""
    modules = [alias.name for node in script.find(ast.Import) for alias in node.names]
    for node in script.find(ast.ImportFrom):
        modules += [f"{node.module or ''}.{alias.name}" for alias in node.names]
    for call in script.find(ast.Call):
        if last_name(call.func) in _LOADERS:
            texts = [each.value for each in ast.walk(call) if isinstance(each, ast.Constant)]
            modules += [each.removesuffix(".py") for each in texts if isinstance(each, str)]
    for module in dict.fromkeys(modules):
        parts = module.strip("./").replace("/", ".").split(".")
        yield from ("/".join(parts[:count]) for count in range(1, len(parts) + 1))


def _files_at(path: str, importer: str, texts: dict[str, str], searches_anywhere: bool) -> list[str]:
    """The module nearest above its importer, else any of that name if the code adds to the search path."""
    endings = (f"{path}.py", f"{path}/__init__.py")
    folders = importer.split("/")[:-1]
    for depth in range(len(folders), -1, -1):
        candidates = ["/".join([*folders[:depth], ending]) for ending in endings]
        if found := [each for each in candidates if each in texts and each != importer]:
            return found
    anywhere = tuple(f"/{ending}" for ending in endings)
    return [name for name in texts if name.endswith(anywhere)] if searches_anywhere else []
