"""The files of a problem folder that was written for OpenEvolve."""

from pathlib import Path
from typing import NamedTuple

from autocodabench.codabench.bundle.document import YamlError, load_yaml
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.core.decoding import read_text
from autocodabench.core.errors import InputError
from autocodabench.core.text import listing

SUBMISSION_FORMAT = """Submit a JSON object with `description`, and `code`: the whole program, as text.

Start from inputs/initial_code/{name}, and keep what it offers to its caller. If it has EVOLVE-BLOCK marks, change what
lies between them. The score is the evaluator's combined_score, and higher is better.
"""


class OpenEvolveFolder(NamedTuple):
    """What we take from such a folder."""

    evaluator: Path
    initial_program: Path
    statement: str
    grader_seconds: float | None


def read_openevolve(folder: Path) -> OpenEvolveFolder | None:
    """None if it is not such a folder."""
    evaluator = folder / "evaluator.py"
    if not evaluator.is_file():
        return None
    programs = sorted(folder.glob("initial_program.py")) or sorted(folder.glob("initial_program.*"))
    if len(programs) != 1:
        raise InputError(
            f"{folder} has OpenEvolve's evaluator.py, so it needs one initial_program.py. It has: {listing(programs)}."
        )
    config = _config_in(folder)
    statement = _setting(config, "prompt", "system_message")
    seconds = _setting(config, "evaluator", "timeout")
    if not isinstance(statement, str) or not statement.strip():
        statement = "Improve the initial program."
    grader_seconds = float(seconds) if isinstance(seconds, int | float) and seconds > 0 else None
    return OpenEvolveFolder(evaluator.resolve(), programs[0], statement, grader_seconds)


def evaluators_files(folder: Path) -> Tree:
    """Submitted code can read these, so keys are left out, and so are the results of OpenEvolve's own runs."""
    tree = Tree.of(folder, skip_links=True)
    files = {
        name: entry
        for name, entry in tree.files.items()
        if not any(part.startswith((".env", "openevolve_output")) for part in name.split("/"))
    }
    return Tree(str(folder), files)


def _config_in(folder: Path) -> object:
    """config.yaml, or else the first of several phases' files."""
    file = min(folder.glob("config*.y*ml"), key=lambda path: (path.stem != "config", path.stem), default=None)
    if file is None:
        return None
    try:
        return load_yaml(read_text(file, "the problem's configuration"), str(file))[0].value
    except YamlError as error:
        raise InputError(f"{file}, line {error.line}, is not valid YAML: {error}. Correct it.") from None


def _setting(config: object, section: str, key: str) -> object:
    found = config.get(section) if isinstance(config, dict) else None
    return found.get(key) if isinstance(found, dict) else None
