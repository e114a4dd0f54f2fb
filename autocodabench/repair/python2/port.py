"""Porting a submission's files from Python 2, with one note for each kind of change."""

import posixpath
from collections.abc import Iterable
from dataclasses import dataclass

from autocodabench.core.results import Deviation
from autocodabench.core.text import listing
from autocodabench.repair.names import local_modules
from autocodabench.repair.old_forms import with_old_forms
from autocodabench.repair.protocol import Files, Repair
from autocodabench.repair.python2.arithmetic import DIVISION, name_parts_of_targets, port_arithmetic
from autocodabench.repair.python2.doubts import doubts_in
from autocodabench.repair.python2.evidence import is_python3
from autocodabench.repair.python2.fixers import fix_names
from autocodabench.repair.python2.imports import packages_in, port_imports
from autocodabench.repair.python2.kinds import MARK, Doubt, Kind
from autocodabench.repair.python2.leaks import port_leaks
from autocodabench.repair.python2.library import RANDOM, ROUND, port_library
from autocodabench.repair.python2.reading import Reading, full_script, parsed, read, with_python3_syntax
from autocodabench.repair.script import Script
from autocodabench.repair.sources import place_in, with_script

_CHANGE_RESULTS = (DIVISION, ROUND, RANDOM)  # if the code was Python 3 after all
_UNFINISHED = Doubt("Python 2's division, lists and names", "only this file's syntax could be ported", 1)


@dataclass
class _Ported:
    text: str
    kinds: list[Kind]
    doubts: list[Doubt]


class Port:
    """The port of one submission."""

    def __init__(self, files: Files, reached: set[str], reason: str, caveat: str, *, has_walrus: bool) -> None:
        """A doubt counts only in the files that are `reached`. `caveat` is for weak proof of Python 2."""
        self._files = files
        self._reached = reached
        self._reason = reason
        self._caveat = caveat
        self._has_walrus = has_walrus
        self._packages = packages_in(files)
        self._own_modules = local_modules(list(files))

    def of(self, names: Iterable[str]) -> Repair:
        ported = dict(self._files)
        changed: dict[Kind, list[str]] = {}
        doubted: dict[tuple[str, str], dict[str, str]] = {}  # each place, and its file
        for name in names:
            text = full_script(name, self._files[name])
            done = self._of_file(name, text)
            doubts = done.doubts if done and name in self._reached else []
            if not done or not (done.kinds or doubts):
                continue
            ported[name] = with_script(name, self._files[name], done.text.removesuffix("\n") + f"\n{MARK}\n")
            for kind in dict.fromkeys(done.kinds):
                changed.setdefault(kind, []).append(name)
            for doubt in sorted(doubts, key=lambda each: each.line):
                doubted.setdefault((doubt.subject, doubt.why), {})[place_in(name, text, doubt.line)] = name
        deviations = [self._change(kind, where) for kind, where in changed.items()]
        deviations += [self._doubt(subject, why, places) for (subject, why), places in doubted.items()]
        return Repair(ported, deviations)

    def _change(self, kind: Kind, files: list[str]) -> Deviation:
        caveat = self._caveat if kind in _CHANGE_RESULTS and self._reached.intersection(files) else ""
        return Deviation(original=kind.before, change=kind.after, reason=self._reason, files=files, caveat=caveat)

    def _doubt(self, subject: str, why: str, places: dict[str, str]) -> Deviation:
        caveat = f"{why} ({listing(places, limit=3)})"
        files = list(dict.fromkeys(places.values()))
        return Deviation(original=subject, change="left as it is", reason=self._reason, files=files, caveat=caveat)

    def _of_file(self, name: str, text: str) -> _Ported | None:
        as_it_is = parsed(text)
        if as_it_is and is_python3(Reading(as_it_is, None)):
            return None
        fixed = with_python3_syntax(text) or ((text, []) if as_it_is else None)
        if not fixed:
            return None
        syntax_only = _Ported(fixed[0], fixed[1], [_UNFINISHED])
        try:
            return self._beyond_syntax(name, *fixed) or syntax_only
        except RecursionError:
            return syntax_only

    def _beyond_syntax(self, name: str, text: str, kinds: list[Kind]) -> _Ported | None:
        first = parsed(text)
        assert first, "Its syntax has been ported."
        doubts = list(doubts_in(first))
        name_parts_of_targets(first)
        script = parsed(first.edited())
        if not script:
            return None
        folder, module = posixpath.split(name.removesuffix(".py"))
        siblings = self._packages.get(folder, set()) - {module}
        made: list[Kind | Doubt] = [
            *port_imports(script, siblings, self._own_modules),
            *port_arithmetic(script),
            *port_library(script, _starred_names(script, self._files)),
            *port_leaks(script, self._has_walrus),
        ]
        # fissix comes last, as it turns izip into a zip that must stay lazy.
        renamed = fix_names(script.edited())
        last = parsed(renamed[0]) if renamed else None
        if not renamed or not last:
            return None
        kinds = [*kinds, *renamed[1], *(each for each in made if isinstance(each, Kind))]
        return _Ported(with_old_forms(last.text), kinds, doubts + [each for each in made if isinstance(each, Doubt)])


def _starred_names(script: Script, files: Files) -> set[str]:
    """What `import *` brings from the submission's own modules."""
    endings = tuple(f"/{module.replace('.', '/')}.py" for module in script.imports.starred)
    if not endings:
        return set()
    readings = [read(name, content) for name, content in files.items() if f"/{name}".endswith(endings)]
    return {name for each in readings if each for name in each.script.bound.get(each.script.module, ())}
