"""Porting every outdated name and argument in some code at once, as far as the image confirms it."""

import re
from collections.abc import Callable

from autocodabench.core.results import Deviation
from autocodabench.core.text import shorten
from autocodabench.repair.codemod import PortArguments, RenameNames, ReplaceText, Rewriter
from autocodabench.repair.names import library_names
from autocodabench.repair.ports import ArgumentPort, Renamed, ports
from autocodabench.repair.probe import Answers, Probe
from autocodabench.repair.protocol import Files, Repair
from autocodabench.repair.sources import is_python, script_of, with_script


def port_apis(files: Files, probe: Probe, image: str, output: str) -> Repair:
    table = ports()
    names = library_names(files)
    text = "\n".join(script_of(name, content) for name, content in files.items() if is_python(name))
    words = set(re.findall(r"\w+", f"{text} {' '.join(map(table.successor, names))}"))
    methods = _methods_in_play(names, text, output)
    candidates = [
        (port, call)
        for port in table.arguments
        for call in port.calls
        if port.old in words and call.rpartition(".")[2] in words
    ]
    successors = set(map(table.successor, names))
    method_names = {name for each in methods for name in (each.old, _renamed(each.old, each.new))}
    examples = {example for port, call in candidates for example in port.examples(call)}
    unlisted = {name for name in names if not table.has_changed(name) and not table.entry_for(name)}
    answers = probe.ask(image, names | successors | method_names, examples, unlisted)
    methods = [each for each in methods if not answers.works(each.old) and answers.works(_renamed(each.old, each.new))]
    confirmed = [
        (port, call)
        for port, call in candidates
        if [answers.works(each) for each in port.examples(call)] == [False, True]
    ]
    # Dropping an argument leaves the default, which was something else before its release.
    confirmed = [(port, call) for port, call in confirmed if port.new or answers.has_reached(port.release)]
    renamer = RenameNames(_successors(names, answers), methods)
    renamed = rewrite_all(files, renamer, lambda cause: _why_gone(cause, answers))
    arguments = rewrite_all(
        renamed.files, PortArguments(confirmed), lambda cause: _why_refused(cause, confirmed, answers)
    )
    ported = renamed.then(arguments)
    in_grids = [port for port, _ in confirmed if f"{port.old}__" in text]
    return ported.then(_rename_in_grids(ported.files, in_grids))


def as_ported(script: str, *, with_caveats: bool) -> str:
    """The script after every port in the table, whatever the image. The guard compares code in this form."""
    table = ports()
    files = {"script.py": script.encode()}
    names = library_names(files)
    successors = {name: table.successor(name) for name in names if table.successor(name) != name}
    renamed = RenameNames(successors, _methods_in_play(names, script, "DataFrame")).rewrite(script)
    usable = [(port, call) for port in table.arguments for call in port.calls if with_caveats or not port.caveat]
    return PortArguments(usable).rewrite(renamed)


def _methods_in_play(names: set[str], text: str, output: str) -> list[Renamed]:
    """A method's owner is unknown, so its library must be in use, and the name must not be the code's own."""
    libraries = {part for name in names for part in name.split(".")} | set(re.findall(r"\w+", output))
    if re.search(r"DataFrame|Series", output):
        libraries.add("pandas")
    used = set(re.findall(r"\.(\w+)", text)) - set(re.findall(r"def (\w+)", text))
    return [
        each
        for each in ports().methods
        if each.old.rpartition(".")[2] in used and each.old.partition(".")[0] in libraries
    ]


def _rename_in_grids(files: Files, made: list[ArgumentPort]) -> Repair | None:
    """A search grid names nested arguments in text, such as base_estimator__max_depth."""
    renamed = {port.old: port.new for port in made if port.new and port.new != port.old}
    rewriter = ReplaceText(
        lambda key: re.sub(r"(?:^|(?<=__))(\w+?)(?=__)", lambda part: renamed.get(part[1], part[1]), key)
    )
    return rewrite_all(files, rewriter, lambda _: "the argument has a new name") if renamed else None


def rewrite_all(files: Files, rewriter: Rewriter, reason: Callable[[str], str]) -> Repair:
    """One deviation for each cause, however many files it touches."""
    rewritten = dict(files)
    deviations: dict[str, Deviation] = {}
    for name in filter(is_python, files):
        rewriter.changes = []
        rewritten[name] = with_script(name, files[name], rewriter.rewrite(script_of(name, files[name])))
        if rewritten[name] == files[name]:
            continue
        for change in rewriter.changes:
            new = Deviation(
                original=shorten(change.before, 300),
                reason=reason(change.cause),
                change=shorten(change.after, 300).removeprefix("builtins."),
                files=[],
            )
            deviation = deviations.setdefault(change.cause, new)
            if name not in deviation.files:
                deviation.files.append(name)
    return Repair(rewritten, list(deviations.values()))


def _renamed(method: str, new: str) -> str:
    return f"{method.rpartition('.')[0]}.{new}"


def _successors(names: set[str], answers: Answers) -> dict[str, str]:
    successors = {}
    for name in (name for name in names if not answers.works(name)):
        listed = ports().successor(name)
        if new := listed if answers.works(listed) else answers.moved.get(name):
            successors[name] = new
    return successors


def _why_gone(name: str, answers: Answers) -> str:
    entry = ports().entry_for(name) or next((each for each in ports().methods if each.old == name), None)
    return f"removed in {entry.release}" if entry else f"it has moved in this image: {answers.errors[name]}"


def _why_refused(example: str, confirmed: list[tuple[ArgumentPort, str]], answers: Answers) -> str:
    port = next(port for port, call in confirmed if port.examples(call)[0] == example)
    error = shorten(answers.errors[example] or "", 140)
    reason = f"removed in {port.release}: {error}"
    return f"{reason}; {port.caveat}" if port.caveat else reason
