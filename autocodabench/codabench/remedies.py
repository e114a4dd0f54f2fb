"""What to do about a program that failed."""

import posixpath
import re

from autocodabench.codabench.scored import Step
from autocodabench.core.text import nearest

_MISSING_MODULE = re.compile(r"No module named '?([\w.]+)")
_MISSING_FILE = re.compile(r"No such file or directory: b?'([^'\n]+)'|(/app/\S+) (?:not found|does not exist)")
_DENIED_SCRIPT = re.compile(r"subprocess\.py.*Permission denied: '([^'\n]+)'", re.S)
_OWN_FRAME = re.compile(r'File "(/app/(?:program|ingested_program)/[^"\n]+|[\w.-]+\.py)", line (\d+)')


def remedy_for(step: Step | None) -> str:
    if step is None:
        return "Correct what the message names, and run it again."
    if step.outcome.ending == "timeout":
        return "Make it faster, or raise the phase's execution_time_limit."
    if step.outcome.ending == "out-of-memory":
        return "Make it use less memory, or raise --memory."
    printed = step.printed[-20_000:]
    if modules := _MISSING_MODULE.findall(printed):
        return f"Add {modules[-1].partition('.')[0]} beside the program, or name an image that has it."
    if files := _MISSING_FILE.findall(printed):
        return _for_missing_file("".join(files[-1]), step)
    if script := _DENIED_SCRIPT.search(printed):
        return f"The worker unpacks no file as executable. Start {script[1]} through its interpreter, such as sh."
    if step.outcome.ok and step.stage == "scoring":
        return "Make the scorer write its scores to /app/output/scores.json, or exit with an error that says why not."
    if frames := _OWN_FRAME.findall(printed):
        file, line = frames[-1]
        return f"Correct {posixpath.basename(file)} at line {line}, or the input that it fails on there."
    return "Give it what its message asks for. If the submission is right, correct the program."


def _for_missing_file(path: str, step: Step) -> str:
    """The labels are never offered for the predictions, nor the other way round."""
    other_side = {"/app/input/res": "/app/input/ref", "/app/input/ref": "/app/input/res"}.get(path[:14], "\0")
    visible = [each for each in step.visible if not each.startswith(other_side) and not each.endswith("/metadata")]
    name = posixpath.basename(path)
    same_name = next((each for each in visible if posixpath.basename(each) == name), None)
    beside = {posixpath.basename(each): each for each in visible if posixpath.dirname(each) == posixpath.dirname(path)}
    only_one = next(iter(beside)) if len(beside) == 1 else ""
    if meant := same_name or beside.get(nearest(name, beside) or only_one):
        return f"It reads {path}, and the file there is {meant}. Rename or move that, or correct the path."
    return f"Supply {path}, or correct that path in the program. It could see {step.saw or 'no files'}."
