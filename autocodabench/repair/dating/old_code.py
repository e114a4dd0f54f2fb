"""What a submission's age means for its port."""

from functools import cached_property

from autocodabench.codabench.bundle.tree import Tree
from autocodabench.core.findings import finding
from autocodabench.core.results import Finding
from autocodabench.core.text import listing
from autocodabench.repair.dating.age import Age
from autocodabench.repair.dating.defaults import version_of
from autocodabench.repair.dating.pinning import Pinner
from autocodabench.repair.dating.reach import reached_files
from autocodabench.repair.dating.reliance import Reliance
from autocodabench.repair.interface import Interface
from autocodabench.repair.probe import Answers, Probe
from autocodabench.repair.protocol import Files, Repair
from autocodabench.repair.python2.arithmetic import whole_divisions
from autocodabench.repair.python2.kinds import MARK
from autocodabench.repair.python2.reading import parsed
from autocodabench.repair.script import Script
from autocodabench.repair.sources import code_of, is_python, place_in, script_of

_WALRUS = (3, 8)


class OldCode:
    """The age of a submission as it came, and the ports that follow from it."""

    def __init__(self, submission: Tree, interface: Interface, probe: Probe, image: str) -> None:
        self._interface = interface
        self._probe = probe
        self._image = image
        self._is_ported = False
        self._as_it_came = code_of(submission)
        reached = reached_files(self._as_it_came, interface)
        scripts = {name: reading.script for name, reading in reached.items()}
        self._age = Age(self._as_it_came, reached, submission)
        self._pinner = Pinner(self._age, scripts, lambda release: self._answers.has_reached(release))
        self.findings: list[Finding] = [*self._doubted_defaults(scripts), *self._doubted_division(scripts)]

    def findings_once_ported(self) -> list[Finding]:
        """Code that needed a port was written for some other place, so even with no sign of its age it may be old."""
        return [each.model_copy(update={"severity": "warning"}) for each in self.findings]

    def to_python3(self, files: Files) -> Repair:
        if not self._age.python2 or (0,) < self._python < (3,):
            return Repair(files)
        from autocodabench.repair.python2.port import Port  # fissix is slow to import, and seldom needed

        reached = set(reached_files(files, self._interface))
        has_walrus = not (0,) < self._python < _WALRUS
        port = Port(files, reached, f"Python 2: {self._age.python2}", self._age.python2_doubt, has_walrus=has_walrus)
        return port.of(self._not_yet_ported(files))

    def pin_defaults(self, files: Files) -> Repair:
        return self._pinner.pin(files, self._scripts(files))

    def why_it_computes_otherwise(self, files: Files) -> str:
        """Old code may run today without an error, and yet not as it did for its author."""
        ported = self.to_python3(files).deviations
        reached = set(reached_files(files, self._interface)) if ported else set()
        if any(reached.intersection(each.files) for each in ported):
            self._age.has_run_as_python3()
            return f"It ran, but it was written for Python 2, which computes otherwise: {self._age.python2}."
        if pins := self._pinner.pin(files, self._scripts(files), proven_only=True).deviations:
            return f"It ran, but not with its author's defaults: {pins[0].original} ({pins[0].reason})."
        return ""

    @cached_property
    def _answers(self) -> Answers:
        return self._probe.ask(self._image)

    @property
    def _python(self) -> tuple[int, ...]:
        return version_of(self._answers.python)

    def _not_yet_ported(self, files: Files) -> list[str]:
        """Once the port is made, whatever is new or edited is Python 3: a wrapper of ours, or a model's work."""
        names = list(filter(is_python, files))
        originals = set(self._as_it_came.values())
        untouched = [name for name in names if files[name] in originals and MARK.encode() not in files[name]]
        self._is_ported |= any(MARK.encode() in files[name] for name in names)
        if self._is_ported or originals <= set(files.values()):
            return untouched
        # A wrapping folder may have been taken off since.
        came_with_it = {each.split("/", depth)[-1] for each in self._as_it_came for depth in range(each.count("/") + 1)}
        return [name for name in names if name in came_with_it or name in untouched]

    def _scripts(self, files: Files) -> dict[str, Script]:
        """The reached files as the image would read them."""
        scripts = {name: parsed(script_of(name, files[name])) for name in reached_files(files, self._interface)}
        return {name: script for name, script in scripts.items() if script}

    def _doubted_defaults(self, scripts: dict[str, Script]) -> list[Finding]:
        """A warning for each call of code that may be old, and one brief note for the calls of which nothing tells."""
        by_call: dict[str, list[tuple[str, Reliance]]] = {}
        for name, script in scripts.items():
            for reliance in filter(self._is_in_doubt, self._pinner.reliances(script)):
                by_call.setdefault(reliance.name, []).append((name, reliance))
        findings, untold = [], []
        for call, found in by_call.items():
            name, first = found[0]
            line = first.line if name.endswith(".py") else None
            changes = {f"{each.default.old_way} before {each.default.release}": None for _, each in found}
            hint = self._age.hint(first.default.library)
            if not hint:
                untold.append((f"{call} had {' and '.join(changes)}", name, line))
                continue
            place = place_in(name, scripts[name].text, first.line)
            message = (
                f"{call} ({place}) ran with today's defaults, but had {' and '.join(changes)}."
                f" The code may be that old: {hint}."
            )
            findings.append(finding("old-defaults", message, _fix(first), name, line))
        if untold:
            calls = listing([each[0] for each in untold], limit=6, width=200)
            message = f"Nothing tells the code's age, so today's defaults apply. {calls}."
            fix = "If it is that old, name its libraries' versions in a requirements.txt beside it."
            findings.append(
                finding("old-defaults", message, fix, *untold[0][1:]).model_copy(update={"severity": "info"})
            )
        return findings

    def _is_in_doubt(self, reliance: Reliance) -> bool:
        default = reliance.default
        if default.if_text or default.is_minor(reliance.arguments):
            return False
        if self._age.proof_before(default.library, default.version):
            return False
        return not self._age.is_at_least(default.library, default.version) and self._answers.has_reached(
            default.release
        )

    def _doubted_division(self, scripts: dict[str, Script]) -> list[Finding]:
        if self._age.python2 or not self._age.stray_python2:
            return []
        divisions = [(name, node.lineno) for name, each in scripts.items() for node in whole_divisions(each)]
        if not divisions:
            return []
        name, line = min(divisions)
        message = (
            f"The / at {place_in(name, scripts[name].text, line)} divided truly, where Python 2 rounded down between"
            f" whole numbers. The code may be that old: {self._age.stray_python2}."
        )
        fix = "If it was written for Python 2, put python==2.7 in a requirements.txt beside it."
        return [finding("old-defaults", message, fix, name, line if name.endswith(".py") else None)]


def _fix(reliance: Reliance) -> str:
    library = reliance.default.release.rpartition(" ")[0].lower()
    return (
        f"Put the author's version in a requirements.txt beside the code, as {library}==VERSION, and reformat it again."
    )
