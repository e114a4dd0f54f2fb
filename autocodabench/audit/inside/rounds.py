"""Run a scorer on one variant of its input after another: rounds.py SECONDS COMMAND...

The folder <n> beside this file holds round n's files, by their paths below /app/input. rounds.json lists those that
each round lacks. What the scorer wrote in each round goes to /app/output/rounds.json.
"""

import gc
import importlib
import io
import json
import os
import re
import runpy
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import List, Optional

HERE = Path(__file__).parent
INPUT, OUTPUT = Path("/app/input"), Path("/app/output")
SAFE_TO_FORK = ("numpy", "pandas", "scipy", "sklearn")


def is_python_script(command: List[str]) -> bool:
    return "python" in Path(command[0]).name and len(command) > 1 and command[1].endswith(".py")


def preload() -> None:
    """Import the libraries that the scorer names, once for all rounds."""
    for path in list(HERE.parent.rglob("*.py"))[:200]:
        for name in re.findall(r"(?m)^\s*(?:from|import) +([\w.]+)", path.read_text(errors="replace")):
            if name.partition(".")[0] in SAFE_TO_FORK:
                with suppress(Exception):
                    importlib.import_module(name)
    gc.freeze()


def run_scorer(command: List[str]) -> bool:
    if not is_python_script(command):
        return subprocess.call(command) == 0
    child = os.fork()
    if child == 0:
        status = 1
        try:
            status = run_script(command[1:])
        finally:
            os._exit(status)  # Python's own way out takes longer than most scorers
    return os.waitpid(child, 0)[1] == 0


def run_script(arguments: List[str]) -> int:
    sys.argv = arguments
    sys.path[0] = os.path.dirname(os.path.abspath(arguments[0]))
    try:
        runpy.run_path(arguments[0], run_name="__main__")
    except SystemExit as ending:
        if ending.code:
            return 1
    for left_open in gc.get_objects():
        if isinstance(left_open, io.IOBase):
            with suppress(OSError, ValueError):
                left_open.flush()
    return 0


def lay_out(folder: Path, lacking: List[str], aside: Path) -> None:
    for source in folder.rglob("*"):
        if source.is_file():
            shutil.copyfile(source, INPUT / source.relative_to(folder))
    for number, name in enumerate(lacking):
        shutil.move(str(INPUT / name), aside / str(number))


def take_scores() -> Optional[List[str]]:
    files = [path for path in (OUTPUT / "scores.json", OUTPUT / "scores.txt") if path.is_file()]
    taken = [files[0].name, files[0].read_text()] if files else None
    for path in OUTPUT.iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    return taken


def main(seconds: float, command: List[str]) -> None:
    deadline = time.monotonic() + seconds
    scratch = Path(tempfile.mkdtemp())
    if is_python_script(command):
        preload()
    written = []
    for number, lacking in enumerate(json.loads((HERE / "rounds.json").read_text())):
        lay_out(HERE / str(number), lacking, scratch)
        passed = run_scorer(command)
        scores = take_scores()
        written.append(scores if passed else None)
        for position, name in enumerate(lacking):
            shutil.move(str(scratch / str(position)), INPUT / name)
        if time.monotonic() > deadline or written == [None] * 3:
            break
    (OUTPUT / "rounds.json").write_text(json.dumps(written))


if __name__ == "__main__":
    main(float(sys.argv[1]), sys.argv[2:])
