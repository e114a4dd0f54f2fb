"""Imports each of the organiser's files that /code/wanted.json names, and writes to /out what it found."""

from __future__ import annotations

import difflib
import importlib
import inspect
import json
import subprocess
import sys
import traceback
from pathlib import Path
from typing import Any


def explained(error: BaseException, folder: Path) -> dict[str, Any]:
    """At the innermost line that is the organiser's."""
    places: list[Any] = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    text = str(error)
    if isinstance(error, SyntaxError):
        places.append((error.filename, error.lineno))
        text = error.msg
    own = [(file, line) for file, line in places if str(file).startswith(f"{folder}/")]
    fix = "Correct that line."
    if isinstance(error, ModuleNotFoundError):
        fix = "Put that module beside it, or name an image that has it: `autocodabench image build --with` makes one."
    elif isinstance(error, FileNotFoundError):
        fix = "List that file under `needs`, and open it as Path(__file__).with_name(…)."
    answer: dict[str, Any] = {"error": f"{type(error).__name__}: {text[:500].rstrip('.')}.", "fix": fix}
    if own:
        answer.update(file=str(Path(own[-1][0]).relative_to(folder)), line=own[-1][1])
    return answer


def inspected(folder: Path, module: str, name: str, is_class: bool) -> dict[str, Any]:
    sys.path.insert(0, str(folder))
    try:
        loaded = importlib.import_module(module)
    except BaseException as error:  # a script may even exit
        return explained(error, folder)
    if not str(getattr(loaded, "__file__", "")).startswith(f"{folder}/"):
        return {"error": f"Python has a module of its own named {module}.", "fix": "Rename the file."}
    found = getattr(loaded, name, None)
    if not callable(found):
        close = difflib.get_close_matches(name, [each for each, value in vars(loaded).items() if callable(value)], 1)
        fix = f"Did you mean {close[0]}?" if close else "Define it there."
        return {"error": f"It has no {'class' if is_class else 'function'} {name}.", "fix": fix}
    if is_class:
        has_both = hasattr(found, "fit") and (hasattr(found, "predict") or hasattr(found, "predict_proba"))
        return {} if has_both else {"error": f"The class {name} lacks fit or predict.", "fix": "Define both."}
    parameters = [
        {"name": each.name, "required": each.default is each.empty, "by_position": each.kind != each.KEYWORD_ONLY}
        for each in inspect.signature(found).parameters.values()
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    ]
    return {"parameters": parameters}


def main() -> None:
    wanted = json.loads(Path("/code/wanted.json").read_text(encoding="utf-8"))
    if len(sys.argv) > 1:
        field = sys.argv[1]
        answer = inspected(Path("/code", field), **wanted[field])
        Path("/out", f"{field}.json").write_text(json.dumps(answer), encoding="utf-8")
        return
    for field in wanted:  # each in a process of its own, as two may have a module of the same name
        subprocess.run([sys.executable, "-B", __file__, field], check=True)


if __name__ == "__main__":
    main()
