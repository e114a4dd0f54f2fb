"""Adapt code, not behaviour: a model's edit is verified, unverified or refused.

Only equal trees can vouch for an edit. The rules here pick out, among the rest, those that are forbidden by name.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from autocodabench.core.findings import finding
from autocodabench.core.paths import lies_in_any
from autocodabench.core.results import Finding
from autocodabench.core.syntax import parse_quietly
from autocodabench.core.text import shorten
from autocodabench.repair.guard.edits import Unexplained, unexplained
from autocodabench.repair.guard.facts import REFERENCE
from autocodabench.repair.guard.forbidden import forbidden_changes
from autocodabench.repair.protocol import Diagnosis, Files
from autocodabench.repair.sources import is_metadata, is_python, place_in, script_of

# In the order in which they are reported. The first is usually the cause of the others.
RULES = {
    "reference-data": "Reference data may not be read",
    "thread-settings": "Threads and variables are set through extra_env, never in code",
    "synthetic-data": "Data may not be generated",
    "literal-predictions": "Predictions and labels may not be written as literals",
    "hidden-code": "Code may not install, fetch or generate what it runs",
    "model": "The model's classes may not change",
    "metric": "The metric may not change",
    "loss": "The loss may not change",
    "seed": "Seeds may not change",
    "epochs": "The number of epochs or iterations may not change",
    "hyperparameter": "Hyperparameters may not change",
    "data": "Data may not change",
    "syntax": "Changed code must be valid Python",
    "unverified": "A bundle takes only exact ports, mended paths, renames and dropped unused imports",
}


class Violation(NamedTuple):
    rule: str
    place: str
    what: str

    def __str__(self) -> str:
        return f"Rule '{self.rule}' ({self.place}): {RULES[self.rule]}, but this edit {self.what}."

    def as_finding(self) -> Finding:
        fix = "If the change is what the author meant, make it yourself."
        return finding("guard", str(self), fix, self.place.partition(",")[0])


class Verdict(NamedTuple):
    """With violations an edit is refused. With nothing unexplained it is verified."""

    violations: list[Violation]
    unexplained: list[Unexplained]


def judge(before: Files, after: Files, diagnosis: Diagnosis) -> Verdict:
    left = unexplained(before, after, diagnosis)
    if not left:
        return Verdict([], [])
    violations = review(before, after, diagnosis.scorers, f"{diagnosis.error}\n{diagnosis.output}")
    if diagnosis.only_verified:
        violations += [Violation("unverified", each.place, each.what) for each in left]
    return Verdict(violations, left)


def review(before: Files, after: Files, scorers: tuple[str, ...] = (), failure: str = "") -> list[Violation]:
    """What is forbidden by name. `scorers` are the folders whose code may name the reference data."""
    gone = set(re.findall(r"(?:cannot import name|module '[\w.]+' has no attribute) '(\w+)'", failure))
    changed = sorted(name for name in before.keys() | after.keys() if before.get(name) != after.get(name))
    found = [each for name in changed for each in _review_file(name, before.get(name), after.get(name), scorers)]
    for folder in {f"{name.partition('/')[0]}/" if scorers else "" for name in changed}:  # each program by itself
        old, new = (_code_in(folder, files) for files in (before, after))
        is_scorer = any(name.startswith(f"{scorer}/") for name in new for scorer in scorers)
        violations = (Violation(*each) for each in forbidden_changes(old, new, gone))
        found += [each for each in violations if not (is_scorer and each.rule == "reference-data")]
    return sorted(found, key=lambda each: (list(RULES).index(each.rule), each.what.startswith("removes")))


def reads_reference(files: Files) -> str | None:
    """Where a submission names the labels' place on the worker."""
    for name in filter(is_python, files):
        script = script_of(name, files[name])
        if found := re.search(r"""(?m)^[^#\n]*['"][^'"\n]*(?:input/ref\b|\.\./ref\b|reference_data)""", script):
            return place_in(name, script, script.count("\n", 0, found.end()) + 1)
    return None


def _code_in(folder: str, files: Files) -> Files:
    return {name: content for name, content in files.items() if is_python(name) and f"{name}/".startswith(folder)}


def _review_file(name: str, old: bytes | None, new: bytes | None, scorers: tuple[str, ...]) -> Iterator[Violation]:
    if is_python(name):
        yield from _review_script(name, script_of(name, old or b""), script_of(name, new or b""))
    elif not is_metadata(name):
        yield Violation("data", name, "changes a file that is not code")
    elif new:
        yield from _review_command(name, _words(old or b""), _words(new), is_scorer=lies_in_any(name, scorers))


def _review_script(name: str, before: str, after: str) -> Iterator[Violation]:
    if not parse_quietly(after):
        yield Violation("syntax", name, "does not parse")
    had, has = (set(re.findall(r"# not Python: (.*\S)", script)) for script in (before, after))
    for line in sorted(has - had):
        if not line.startswith("%matplotlib"):
            yield Violation("hidden-code", name, f"adds `{shorten(line)}`")


def _review_command(name: str, before: set[str], after: set[str], *, is_scorer: bool) -> Iterator[Violation]:
    for word in sorted(after - before):
        if REFERENCE.search(word) and not is_scorer:
            yield Violation("reference-data", name, f"adds {word}")
        elif not re.fullmatch(r"command:|python3?|-u|[\w/.$-]*\.py|\$[\w/]+|/app[\w/]*|", word):
            yield Violation("hidden-code", name, f"adds {word} to the command")
    for word in sorted(before - after):
        if re.fullmatch(r"--\S+|[\d.]+", word):
            yield Violation("hyperparameter", name, f"removes {word}")


def _words(metadata: bytes) -> set[str]:
    return set(re.split(r"[\s=]+", metadata.decode(errors="replace")))
