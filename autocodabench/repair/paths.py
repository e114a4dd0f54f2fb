"""Path and file-name slips in a bundle's scoring and ingestion programs."""

import posixpath
import re
import shlex

from autocodabench.core.results import Deviation
from autocodabench.repair.codemod import ReplaceText
from autocodabench.repair.path_slips import meant_by, slip_in
from autocodabench.repair.protocol import Diagnosis, Files, Repair
from autocodabench.repair.sources import is_metadata
from autocodabench.repair.table.porting import rewrite_all


def mend_paths(files: Files, diagnosis: Diagnosis) -> Repair | None:
    if diagnosis.stage not in ("scoring", "ingestion"):
        return None
    own = {name: content for name, content in files.items() if name.startswith(diagnosis.program + "/")}
    slip = slip_in(diagnosis)
    if slip is None:
        return None
    missing, real = slip
    for pairs in _replacements(missing.split("/"), real.split("/")):

        def replace(text: str, pairs: dict[str, str] = pairs) -> str:
            if "/" in text and real.endswith(text):  # it is right already
                return text
            pattern = rf"(?<![^/])(?:{'|'.join(map(re.escape, pairs))})(?![^/])"
            return re.sub(pattern, lambda found: pairs[found[0]], text)

        repair = rewrite_all(
            own, ReplaceText(replace), lambda _: f"{missing} does not exist on the worker; {real} does"
        )
        if repair.deviations:
            return Repair(files | repair.files, repair.deviations)
    return None


def _replacements(missing: list[str], real: list[str]) -> list[dict[str, str]]:
    """Ways to turn one path into the other by changing whole segments in the code's strings."""
    start = len(posixpath.commonprefix([missing[:-1], real[:-1]]))
    end = len(posixpath.commonprefix([missing[start:][::-1], real[start:][::-1]]))
    if start + end == min(len(missing), len(real)):  # keep a segment on each side to replace
        end -= 1
    old, new = missing[start : len(missing) - end], real[start : len(real) - end]
    one_by_one = [{a: b for a, b in zip(old, new, strict=True) if a != b}] if len(old) == len(new) else []
    return [{"/".join(old): "/".join(new)}, *one_by_one]


def mend_commands(files: Files) -> Repair:
    """A command that names a script which is not there, beside one that plainly is meant."""
    repair = Repair(dict(files))
    for name in filter(is_metadata, files):
        folder, text = posixpath.dirname(name), files[name].decode("utf-8", "surrogateescape")
        scripts = [
            posixpath.relpath(each, folder) for each in files if each.startswith(folder + "/") and each.endswith(".py")
        ]
        named = re.search(r"(?m)^command:.*?(?:program/|\./|\s)([\w-]+\.py)\b", text)
        if not named or named[1] in scripts:
            continue
        meant = meant_by(named[1], scripts)
        if meant and shlex.quote(meant) == meant:
            mended = text[: named.start(1)] + meant + text[named.end(1) :]
            repair.files[name] = mended.encode("utf-8", "surrogateescape")
            repair.deviations.append(
                Deviation(original=named[1], reason="the program has no such file", change=meant, files=[name])
            )
    return repair
