"""Which ports of the table some code needs."""

import ast
import builtins
import re
from dataclasses import dataclass, field

from autocodabench.core.syntax import parse_quietly
from autocodabench.core.text import shorten
from autocodabench.repair.names import Imports, library_names
from autocodabench.repair.old_forms import is_old_form, without_old_forms
from autocodabench.repair.probe import Answers, Probe
from autocodabench.repair.protocol import Files
from autocodabench.repair.sources import is_python, script_of
from autocodabench.repair.table.arguments import ANYWHERE, cause_of
from autocodabench.repair.table.devices import NO_GPU
from autocodabench.repair.table.ports import ArgumentPort, Renamed, ports

_FOUND_ELSEWHERE = "only its name says that this is the same thing"


@dataclass
class Choice:
    """The ports to make, and the reason for each by its cause."""

    names: dict[str, Renamed] = field(default_factory=dict)
    members: list[Renamed] = field(default_factory=list)
    arguments: list[tuple[ArgumentPort, str]] = field(default_factory=list)
    leaves_the_gpu: bool = False
    reasons: dict[str, str] = field(default_factory=dict)


class Code:
    """The names and words in some files, which say what entries are worth a look."""

    def __init__(self, files: Files) -> None:
        scripts = [without_old_forms(script_of(name, content)) for name, content in files.items() if is_python(name)]
        modules = [module for module in map(parse_quietly, scripts) if module]
        self.text = "\n".join(scripts)
        self.in_use = {word for module in modules for word in _words_in_use(module)}
        self.names = library_names(files) | {name for module in modules for name in _behind_stars(module)}
        self.libraries = {part for name in self.names for part in name.split(".")}
        self._words = set(re.findall(r"\w+", " ".join([self.text, *map(ports().successor, self.names)])))
        self._own_functions = set(re.findall(r"def (\w+)", self.text))

    def members(self, output: str) -> list[Renamed]:
        """A method's owner is unknown, so its library must be in use, or be named by the failure."""
        libraries = self.libraries | set(re.findall(r"\w+", output))
        if re.search(r"DataFrame|Series", output):
            libraries.add("pandas")
        used = set(re.findall(r"\.\s*(\w+)", self.text))
        return [
            each
            for each in ports().members
            if each.old.partition(".")[0] in libraries and _last(each.old) in used
            if is_old_form(each.new) or _last(each.old) not in self._own_functions
        ]

    def arguments(self) -> list[tuple[ArgumentPort, str]]:
        return [(port, call) for port in ports().arguments for call in port.calls if self._may_have(port, call)]

    def _may_have(self, port: ArgumentPort, call: str) -> bool:
        if port.library and port.library not in self.libraries:
            return False
        if port.position is not None and call.startswith("*.") and _last(call) in self._own_functions:
            return False
        is_by_keyword = port.old and not port.absent and port.position is None
        has_the_call = call == ANYWHERE or _last(call) in self._words
        return has_the_call and (not is_by_keyword or port.old in self._words)


def every_port(code: Code, *, with_caveats: bool) -> Choice:
    listed = _listed(code.names)
    members, arguments = code.members("DataFrame"), code.arguments()
    if with_caveats:
        return Choice(listed, members, arguments, leaves_the_gpu="torch" in code.libraries)
    # Porting a module would port its doubtful members with it.
    doubtful = [f"{name}." for name, port in listed.items() if port.caveat]
    exact = {name: port for name, port in listed.items() if not any(each.startswith(f"{name}.") for each in doubtful)}
    exact_members = [each for each in members if not each.caveat]
    return Choice(exact, exact_members, [(port, call) for port, call in arguments if not port.caveat])


def confirmed_ports(code: Code, probe: Probe, image: str, output: str) -> Choice:
    """Those whose old form fails in the image, and whose new form works."""
    listed = _listed(code.names)
    members, arguments = code.members(output), code.arguments()
    names = code.names | {_needed_by(port) for port in listed.values()}
    names |= {name for each in members for name in (each.old, _needed_by_member(each))}
    examples = {each for port, call in arguments if not port.symptom for each in port.examples(call)}
    unlisted = {name for name in code.names - listed.keys() if not ports().has_changed(name)}
    answers = probe.ask(image, names, examples, unlisted)

    choice = Choice(leaves_the_gpu=bool(re.search(NO_GPU, output)), reasons={"cuda": "the run has no GPU"})
    for name in (name for name in code.names if not answers.works(name)):
        if name in listed and answers.works(_needed_by(listed[name])):
            choice.names[name] = listed[name]
            choice.reasons[name] = f"removed in {listed[name].release}"
        elif new := answers.moved.get(name):
            choice.names[name] = Renamed(release="", old=name, new=new, caveat=_doubt_about_move(name, new))
            choice.reasons[name] = f"it has moved in this image: {answers.errors[name]}"
    for member in members:
        if not answers.works(member.old) and answers.works(_needed_by_member(member)):
            choice.members.append(member)
            choice.reasons[member.old] = f"removed in {member.release}"
    for port, call in arguments:
        if reason := _why_outdated(port, call, answers, output):
            choice.arguments.append((port, call))
            choice.reasons[cause_of(port, call)] = reason
    return choice


def _why_outdated(port: ArgumentPort, call: str, answers: Answers, output: str) -> str:
    """Empty if it is not."""
    if port.symptom:
        found = re.search(f".*(?:{port.symptom}).*", output) if re.search(port.symptom, output) else None
        return f"the run failed: {shorten(found[0].strip(), 140)}" if found else ""
    before, after = port.examples(call)
    # Dropping an argument leaves the default, which was something else before its release.
    if not answers.works(after) or not (port.new or answers.has_reached(port.release)):
        return ""
    if port.ignored:
        return f"ignored since {port.release}" if answers.has_reached(port.release) else ""
    verb = "changed" if port.absent else "removed"
    return "" if answers.works(before) else f"{verb} in {port.release}: {shorten(answers.errors[before] or '', 140)}"


def _doubt_about_move(old: str, new: str) -> str:
    """A package shows the things of its own modules. The same name in any other place may be another thing."""
    home = new.rpartition(".")[0]
    is_public = not any(part.startswith("_") for part in home.split("."))
    return "" if is_public and old.startswith(f"{home}.") else _FOUND_ELSEWHERE


def _listed(names: set[str]) -> dict[str, Renamed]:
    """The port of each name that an entry covers."""
    listed = {}
    for name in names:
        entry, new = ports().entry_for(name), ports().ported_name(name)
        if entry and new != name:
            listed[name] = entry.model_copy(update={"old": name, "new": new})
    return listed


def _needed_by(port: Renamed) -> str:
    """What the image must have. An old form needs only its library."""
    return port.old.partition(".")[0] if is_old_form(port.new) else port.new


def _needed_by_member(port: Renamed) -> str:
    owner = port.old.rpartition(".")[0]
    return owner if is_old_form(port.new) else f"{owner}.{port.new}"


def _words_in_use(module: ast.Module) -> set[str]:
    """Names and attributes, and text too: a name may be looked up, or be listed in __all__."""
    words = set()
    for node in ast.walk(module):
        match node:
            case ast.Name(id=word) | ast.Attribute(attr=word):
                words.add(word)
            case ast.alias(name=word, asname=str()):
                words.add(word)  # another file may pass it on under a new name
            case ast.Constant(value=str(text)):
                words.update(re.findall(r"\w+", text))
    return words


def _behind_stars(module: ast.Module) -> set[str]:
    """The names with an entry of their own that `import *` once brought."""
    imports = Imports(module)
    variables = [node for node in ast.walk(module) if isinstance(node, ast.Name)]
    bound = {node.id for node in variables if isinstance(node.ctx, ast.Store)}
    bound |= {node.name for node in ast.walk(module) if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    free = {node.id for node in variables} - bound - imports.aliases.keys() - set(dir(builtins))
    return {f"{home}.{name}" for home in imports.starred for name in free} & {each.old for each in ports().names}


def _last(name: str) -> str:
    return name.rpartition(".")[2]
