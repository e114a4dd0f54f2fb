"""The organiser's metric and baseline files, with the modules beside them. They are only read here, never run."""

import ast
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from autocodabench.compiler.facts import Parameter
from autocodabench.compiler.stopping import stop, stop_in_file
from autocodabench.core.clutter import is_clutter
from autocodabench.core.decoding import decode
from autocodabench.core.errors import InputError
from autocodabench.core.files import scrub, write_json
from autocodabench.core.results import Record
from autocodabench.core.syntax import parse_quietly
from autocodabench.sandbox.channel import our_script
from autocodabench.sandbox.protocol import Image, Mount, Program, Sandbox
from autocodabench.sandbox.reuse.steps import Reuse
from autocodabench.spec.model import Metric, Spec
from autocodabench.spec.reading import Origin

INSPECT = Path(__file__).with_name("inside") / "inspect_code.py"
MAX_FILES = 2000


@dataclass(frozen=True)
class OwnCode:
    """One file of the organiser's, and all that ships with it."""

    module: str
    paths: dict[str, Path]  # by the name under which it ships

    @property
    def file(self) -> str:
        return f"{self.module}.py"

    def copy_to(self, folder: Path) -> None:
        for name, path in self.paths.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, folder / name)


class _Inspected(Record):
    """What the image says of one file."""

    parameters: list[Parameter] = []
    error: str | None = None
    fix: str = ""
    file: str | None = None
    line: int | None = None


def gather(file: Path, needs: tuple[str, ...], tables: list[Path]) -> OwnCode:
    """Only what it imports or is said to need, as its folder may well hold the labels."""
    folder = file.parent
    paths: dict[str, Path] = {}
    waiting = [file, *(path for name in needs for path in _needed(folder, name, tables))]
    while waiting:
        path = waiting.pop()
        name = path.relative_to(folder).as_posix()
        if name in paths:
            continue
        paths[name] = path
        if len(paths) > MAX_FILES:
            raise InputError(f"{file.name} needs over {MAX_FILES:,} files. Put that library into the image.")
        for module in _imported_by(path) if path.suffix == ".py" else []:
            waiting += _module_files(folder, module)
    return OwnCode(file.stem, dict(sorted(paths.items())))


def inspect_own_code(
    spec: Spec, own: dict[str, OwnCode], origin: Origin, sandbox: Sandbox, image: Image, scratch: Path, reuse: Reuse
) -> dict[str, list[Parameter]]:
    """Import each file in the image, so that a mistake costs no attempt. Returns each metric's parameters."""
    if not own:
        return {}
    code, out = scratch / "own-code", scratch / "own-code-answers"
    out.mkdir()
    wanted = {}
    for field, part in spec.own_code.items():
        own[field].copy_to(code / field)
        name = part.function if isinstance(part, Metric) else spec.model_class
        wanted[field] = {"module": own[field].module, "name": name, "is_class": not isinstance(part, Metric)}
    write_json(code / "wanted.json", wanted)
    command, script = our_script(INSPECT, scratch)
    program = Program(image.id, command, [script, Mount(code, "/code"), Mount(out, "/out", "rw")], seconds=600)
    outcome = reuse.run(sandbox, program, "import", [out])
    scrub(out)
    parameters = {}
    for field, each in own.items():
        answer = out / f"{field}.json"
        if not answer.is_file():
            stop(origin, f"{field}.file", f"Importing {each.file} {outcome.cause('nothing: do less at import')}")
        found = TypeAdapter(_Inspected).validate_json(answer.read_bytes())
        if found.error:
            stop_in_file(each.paths.get(found.file or "", each.paths[each.file]), found.line, found.error, found.fix)
        parameters[field] = found.parameters
    return parameters


def _needed(folder: Path, name: str, tables: list[Path]) -> list[Path]:
    named = folder / name
    if Path(name).is_absolute() or ".." in Path(name).parts or not named.exists():
        raise InputError(f"{name} is not in {folder}. Put it there, and give its path from that folder.")
    for table in map(Path.resolve, tables):
        if table.is_relative_to(named.resolve()) or named.resolve().is_relative_to(table):
            raise InputError(
                f"{name} is part of the data, and participants would get it with the code. Remove it from `needs`:"
                " a metric gets the data through its parameters `rows` and `train`."
            )
    return [named] if named.is_file() else _files_in(named, "*")


def _imported_by(path: Path) -> list[str]:
    """The top-level names. Code that this Python cannot parse may still be right for the image's."""
    source = decode(path.read_bytes()) or ""
    tree = parse_quietly(source)
    if tree is None:
        return re.findall(r"(?m)^\s*(?:from|import)\s+(\w+)", source)
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.append(node.module)
    return [name.partition(".")[0] for name in names]


def _module_files(folder: Path, module: str) -> list[Path]:
    file, package = folder / f"{module}.py", folder / module
    if file.is_file() and not (package / "__init__.py").is_file():
        return [file]
    return _files_in(package, "*.py") if package.is_dir() else []


def _files_in(folder: Path, pattern: str) -> list[Path]:
    found = [path for path in folder.rglob(pattern) if path.is_file()]
    return [path for path in found if not is_clutter(path.relative_to(folder).as_posix())]
