"""How old a submission's libraries were: what is proven, and what is only possible."""

import ast
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from autocodabench.codabench.bundle.tree import Tree
from autocodabench.repair.dating.age_signs import (
    PYTHON,
    Bound,
    ages,
    bounds_in_code,
    bounds_in_notebook,
    bounds_in_pickles,
    bounds_in_records,
)
from autocodabench.repair.dating.defaults import Version, parts_of, version_of
from autocodabench.repair.dating.reach import reached_files
from autocodabench.repair.interface import Interface
from autocodabench.repair.names import local_modules
from autocodabench.repair.protocol import Files
from autocodabench.repair.python2.evidence import SYNTAX, Sign, is_python3, proof_of_python2, sign_at, with_callers
from autocodabench.repair.python2.reading import Reading
from autocodabench.repair.script import Script

_PRINT_STATEMENT = re.compile(rb"""(?m)^[ \t]*print[ \t]+["'\w]""")
_OLD_STYLE = re.compile(r"__future__\.(print_function|division|absolute_import|unicode_literals)|six(\.|$)")


class Proof(NamedTuple):
    """Why the code is older than some release, and anything that speaks against it."""

    sign: Sign
    doubt: str = ""


class Age:
    """The evidence in a submission as it came."""

    def __init__(self, files: Files, reached: dict[str, Reading], tree: Tree) -> None:
        own_modules = local_modules(list(files))
        scripts = {name: reading.script for name, reading in reached.items()}
        self._in_code = _bounds_in(scripts, own_modules)
        self._stated = list(bounds_in_records(tree, _folders_above(list(reached))))
        for name in (name for name in reached if name.lower().endswith(".ipynb")):
            self._stated += bounds_in_notebook(name, files[name], scripts[name])
        self._pickled = list(bounds_in_pickles(tree))
        self._has_python3 = any(map(is_python3, reached.values()))
        self.python2 = proof_of_python2(reached, own_modules) or self._stated_python2()
        self.python2_doubt = self._doubt_of_python2()
        self._stated += _following_from_python([each for each in self._stated if each.library == PYTHON])
        if self.python2:
            self._in_code += [Bound(*parts_of(each), True, self.python2) for each in ages().after_python2]
        self.stray_python2 = None if self._has_python3 else _stray_python2(files, reached)
        self._style = self.stray_python2 or next(_old_style(scripts), None)

    def proof_before(self, library: str, version: Version) -> Proof | None:
        """The code says most, then what its author stated, then the pickles."""
        ranks = [self._in_code, self._stated, self._pickled]
        for rank, bounds in enumerate(ranks):
            # What never runs could not have failed, so it proves nothing alone.
            proofs = [each.sign for each in _older(bounds, library, version) if self._counts(each.sign)]
            if not proofs:
                continue
            if rank and any(_newer(each, library, version) for each in ranks[: rank + 1]):
                return None
            sign = min(proofs, key=lambda each: each is self.python2 and bool(self.python2_doubt))
            against = _newer(self._in_code + self._stated, library, version)
            doubt = self.python2_doubt if sign is self.python2 else ""
            return Proof(sign, f"but {against[0].sign}" if against else doubt)
        return None

    def is_at_least(self, library: str, version: Version) -> bool:
        return bool(_newer(self._in_code + self._stated + self._pickled, library, version))

    def hint(self, library: str) -> Sign | None:
        """Why the code may be old: by this library if that tells, else by anything."""
        old = [each for each in self._in_code + self._stated + self._pickled if each.is_upper]
        own = sorted((each for each in old if each.library == library), key=lambda each: each.version)
        others = [each for each in self._in_code if each.is_upper]
        return next((each.sign for each in own + others), self.python2 or self._style)

    def has_run_as_python3(self) -> None:
        """Whatever proves Python 2 was then never reached, and its author may not have reached it either."""
        if self.python2 and (self.python2.may_not_run or self.python2.what == SYNTAX):
            self.python2_doubt = f"it also runs under Python 3, and all that speaks for Python 2 is that {self.python2}"

    def _counts(self, sign: Sign) -> bool:
        return sign is self.python2 or not sign.never_runs

    def _stated_python2(self) -> Sign | None:
        older = _older(self._stated, PYTHON, (3,))
        is_denied = self._has_python3 or _newer(self._stated, PYTHON, (3,))
        return older[0].sign if older and not is_denied else None

    def _doubt_of_python2(self) -> str:
        if self._has_python3:
            return "other files that the model uses are written for Python 3"
        if self.python2 and self.python2.never_runs:
            return f"all that speaks for Python 2 is that {self.python2}, in a function that nothing calls"
        newer = _newer(self._stated, PYTHON, (3,))
        return f"but {newer[0].sign}" if newer and self.python2 and self.python2.may_not_run else ""


def signs_of_age(files: Files) -> str:
    """One phrase, with file and line, if the code needs Python 2 or something that a library has removed."""
    reached = reached_files(files, Interface(takes_code=True))
    own_modules = local_modules(list(files))
    if sign := proof_of_python2(reached, own_modules):
        return str(sign)
    bounds = _bounds_in({name: reading.script for name, reading in reached.items()}, own_modules)
    return next((str(each.sign) for each in bounds if each.is_upper and not each.sign.never_runs), "")


def _bounds_in(scripts: dict[str, Script], own_modules: set[str]) -> list[Bound]:
    bounds = [bound for name, script in scripts.items() for bound in bounds_in_code(name, script, own_modules)]
    return [each._replace(sign=with_callers(each.sign, scripts)) for each in bounds]


def _older(bounds: list[Bound], library: str, version: Version) -> list[Bound]:
    return [each for each in bounds if each.library == library and each.is_upper and each.version <= version]


def _newer(bounds: list[Bound], library: str, version: Version) -> list[Bound]:
    return [each for each in bounds if each.library == library and not each.is_upper and each.version >= version]


def _following_from_python(bounds: list[Bound]) -> Iterator[Bound]:
    for bound in bounds:
        table = ages().after_python if bound.is_upper else ages().first_for_python
        for python, releases in table.items():
            stated, listed = bound.version, version_of(python)
            applies = (3,) < stated <= (listed[0], listed[1] + 1) if bound.is_upper else stated >= listed
            yield from (Bound(*parts_of(each), bound.is_upper, bound.sign) for each in releases if applies)


def _folders_above(names: list[str]) -> set[str]:
    """Those that hold the first file, which is the model's."""
    parts = posixpath.dirname(names[0]).split("/") if names else []
    return {"/".join(parts[:count]) for count in range(len(parts) + 1)}


def _stray_python2(files: Files, reached: dict[str, Reading]) -> Sign | None:
    strays = (name for name in files if name.endswith(".py") and name not in reached)
    name = next((name for name in strays if _PRINT_STATEMENT.search(files[name])), None)
    return Sign(name, name, "Python 2's print, though the model does not use it") if name else None


def _old_style(scripts: dict[str, Script]) -> Iterator[Sign]:
    for name, script in scripts.items():
        if re.match(r"#!.*python2", script.text):
            yield Sign(name, f"{name}, line 1", "python2 as its interpreter")
        for node in script.module.body:
            module = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            aliases = node.names if isinstance(node, ast.Import | ast.ImportFrom) else []
            if any(_OLD_STYLE.match(module + alias.name) for alias in aliases):
                yield sign_at(name, script, node, "an import for the sake of Python 2")
