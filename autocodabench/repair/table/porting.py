"""Porting every outdated name and argument in some code at once, as far as the image confirms it."""

import functools
import re
from collections.abc import Callable

from autocodabench.core.results import Deviation
from autocodabench.core.text import shorten
from autocodabench.repair.codemod import ReplaceText, Rewriter
from autocodabench.repair.old_forms import with_old_forms, without_old_forms
from autocodabench.repair.probe import Probe
from autocodabench.repair.protocol import Files, Repair
from autocodabench.repair.sources import is_python, parsed, script_of, with_script
from autocodabench.repair.table.arguments import PortArguments, cause_of
from autocodabench.repair.table.choosing import Choice, Code, confirmed_ports, every_port
from autocodabench.repair.table.devices import UseTheCpu
from autocodabench.repair.table.ports import ArgumentPort
from autocodabench.repair.table.renaming import RenameMembers, RenameNames


def port_apis(files: Files, probe: Probe, image: str, output: str) -> Repair:
    code = Code(files)
    choice = confirmed_ports(code, probe, image, output)
    repair = Repair({name: files[name] for name in parsed(files)})  # no other file can be given its old forms
    for rewriter in rewriters(code, choice):
        repair = repair.then(rewrite_all(repair.files, rewriter, choice.reasons.__getitem__))
    made = {each.reason for each in repair.deviations}
    renamed = [port for port, call in choice.arguments if choice.reasons[cause_of(port, call)] in made]
    repair = repair.then(_rename_in_grids(repair.files, renamed))
    complete = {
        name: with_script(name, content, with_old_forms(script_of(name, content)))
        for name, content in repair.files.items()
        if content != files[name]
    }
    return Repair(files | complete, repair.deviations)


@functools.lru_cache(maxsize=32)  # a model asks the guard again and again about the same code
def as_ported(script: str, *, with_caveats: bool) -> str:
    """The script after every port in the table, whatever the image. The guard compares code in this form."""
    script = without_old_forms(script)
    code = Code({"script.py": script.encode(errors="replace")})
    for rewriter in rewriters(code, every_port(code, with_caveats=with_caveats)):
        script = rewriter.rewrite(script)
    return with_old_forms(script)


def rewriters(code: Code, choice: Choice) -> list[Rewriter]:
    """Names come first, as the table lists arguments under the names of today."""
    steps: list[Rewriter] = []
    if choice.names:
        steps.append(RenameNames(choice.names, code.in_use))
    if choice.members:
        steps.append(RenameMembers(choice.members))
    if choice.arguments:
        steps.append(PortArguments(choice.arguments))
    if choice.leaves_the_gpu:
        steps.append(UseTheCpu())
    return steps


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
            deviation.caveat = deviation.caveat or change.caveat
            if name not in deviation.files:
                deviation.files.append(name)
    return Repair(rewritten, list(deviations.values()))
