"""The signs of a library's version: in code, in requirements, in pickles and in notebooks."""

import ast
import functools
import posixpath
import re
import tomllib
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from autocodabench.codabench.bundle.tree import Tree
from autocodabench.core.decoding import decode
from autocodabench.core.results import Record
from autocodabench.core.text import shorten
from autocodabench.repair.dating.defaults import Version, parts_of, version_of
from autocodabench.repair.dating.reliance import arguments_of
from autocodabench.repair.python2.evidence import Sign, imported_names, is_guarded, sign_at
from autocodabench.repair.script import Placed, Script
from autocodabench.repair.table.ports import ArgumentPort, ports

MAX_RECORD_BYTES = 256 * 1024
MAX_PICKLE_BYTES = 8 * 1024**2
MAX_PICKLES = 32
PYTHON = "python"
_RECORDS = re.compile(
    r"(?i)requirements.*\.(txt|in)|(environment|conda|env).*\.ya?ml|pipfile|pyproject\.toml|setup\.py|runtime\.txt"
)
_REQUIREMENT = re.compile(
    r"""(?im)(?:^|[\s"',\[])(?:py-)?(scikit[-_]learn|xgboost|pandas|scipy|keras|python)(?:-cpu)?"""
    r"""(?:\s*=\s*["'](?=[=<>~]))?\s*((?:(?:[=~<>]=|[=<>-](?=\s*\d))\s*\d[\d.*]*\w*,? ?)+)"""
)
_PICKLES = (".pkl", ".pickle", ".pck", ".p", ".pk", ".joblib", ".sav", ".model", ".dump", ".z", ".pkl.gz")
# The key's memo, the string's opcode and its length stand between the two, in each protocol.
_PICKLED_VERSION = re.compile(rb"_sklearn_version.{1,16}?([01]\.\d{1,2}(?:\.\d)?)", re.S)
_PICKLED_PATH = re.compile(
    rb"sklearn\.(ensemble|linear_model|svm|tree|neighbors|preprocessing|decomposition|cluster|neural_network)\.[a-z]\w+"
)
_WARNED = re.compile(rb"FutureWarning: [^\n]{0,60}?[Dd]efault[^\n]{0,160}? in (?:version )?(0\.2[1-4]|1\.[1-5])\b")


class Bound(NamedTuple):
    """That the author's library was older than a version, or was not."""

    library: str
    version: Version
    is_upper: bool
    sign: Sign


class Ages(Record):
    """The whole of ages.toml."""

    after_python2: list[str]
    first_for_python: dict[str, list[str]]
    after_python: dict[str, list[str]]
    removed: dict[str, list[str]]
    added: dict[str, list[str]]


@functools.cache
def ages() -> Ages:
    return Ages.model_validate(tomllib.loads(Path(__file__).with_name("ages.toml").read_text(encoding="utf-8")))


def bounds_in_code(name: str, script: Script, own_modules: set[str]) -> Iterator[Bound]:
    for node, what, release, is_upper in _dated_parts(script, own_modules):
        if not is_guarded(script, node):
            told = f"{what}, which is gone since {release}" if is_upper else f"{what}, which came with {release}"
            yield Bound(*parts_of(release), is_upper, sign_at(name, script, node, told))


def _dated_parts(script: Script, own_modules: set[str]) -> Iterator[tuple[Placed, str, str, bool]]:
    for node, name in imported_names(script):
        if name.partition(".")[0] in own_modules:
            continue
        if entry := ports().entry_for(name):
            yield node, entry.old, entry.release, True
        for release, dated, is_upper in _listed():
            if f"{name}.".startswith(f"{dated}."):
                yield node, dated, release, is_upper
    for call in script.find(ast.Call):
        function = script.library_name(call.func)
        if function and function.partition(".")[0] not in own_modules:
            yield from ((call, *dated) for dated in _dated_arguments(script, call, function))


def _dated_arguments(script: Script, call: ast.Call, function: str) -> Iterator[tuple[str, str, bool]]:
    last = function.rpartition(".")[2]
    given = {each.arg: ast.unparse(each.value) for each in call.keywords}
    for port in ports().arguments:
        if function in port.calls and _needs_an_older_release(port, len(call.args), given):
            shown = f"{port.old}={given[port.old]}" if port.old in given else f"{port.old} by position"
            yield shorten(f"{last}({shown})", 80), port.release, True
    text = f"{last}({arguments_of(call)})"
    for release, pattern, is_upper in _listed():
        is_its_library = function.startswith(f"{parts_of(release)[0]}.")
        may_be_set_later = "solver" in pattern and "solver" in script.text  # by a search grid
        if "=" in pattern and is_its_library and not may_be_set_later and re.search(pattern, text):
            yield shorten(text, 80), release, is_upper


def _needs_an_older_release(port: ArgumentPort, unnamed: int, given: dict[str | None, str]) -> bool:
    """Many a port is also for code that today's release accepts, which proves nothing."""
    if port.absent or port.symptom or port.ignored or port.library:
        return False
    if port.position is not None:
        return unnamed > port.position
    if port.beside and (unnamed > 1 or None in given):  # the other arguments cannot be seen
        return False
    are_beside = all(given.get(keyword, "") in values for keyword, values in port.beside.items())
    return are_beside and port.old in given and port.takes(given[port.old])


@functools.cache
def _listed() -> list[tuple[str, str, bool]]:
    tables = [(ages().removed, True), (ages().added, False)]
    return [(release, each, is_upper) for table, is_upper in tables for release in table for each in table[release]]


def bounds_in_records(tree: Tree, folders: set[str]) -> Iterator[Bound]:
    """From the requirements in these folders. Those of a library that is shipped along say nothing."""
    for name in tree.files:
        if posixpath.dirname(name) in folders and _RECORDS.fullmatch(posixpath.basename(name)):
            yield from _required(name, decode(tree.read(name, MAX_RECORD_BYTES)) or "")


def _required(name: str, text: str) -> Iterator[Bound]:
    for number, line in enumerate(text.split("\n"), 1):
        wanted = line.partition("#")[0]
        if re.search(r";.*(python|platform)", wanted):  # it holds for some machines only
            continue
        for found in _REQUIREMENT.finditer(wanted):
            library = re.sub("scikit.learn", "sklearn", found[1].lower())
            sign = Sign(name, f"{name}, line {number}", f"{found[1]}{found[2].strip(', ')}")
            for operator, version in re.findall(r"([=~<>-]+)\s*([\d.]*\d)", found[2]):
                yield from _bounds_of(library, operator, version, sign)


def _bounds_of(library: str, operator: str, version: str, sign: Sign) -> Iterator[Bound]:
    numbers = [*map(int, re.findall(r"\d+", version))]
    if operator[0] != "<":
        yield Bound(library, version_of(version), False, sign)
    if operator == "<":
        yield Bound(library, version_of(version), True, sign)
    elif operator[0] != ">":
        fixed = numbers[:-1] if operator == "~=" and len(numbers) > 1 else numbers
        yield Bound(library, (*fixed[:-1], fixed[-1] + 1), True, sign)


def bounds_in_pickles(tree: Tree) -> Iterator[Bound]:
    """From the newest, as the author's library was no older than that. A pickle is searched, and never loaded."""
    names = [name for name in tree.files if name.lower().endswith(_PICKLES)][:MAX_PICKLES]
    found = [list(_pickled(name, _unpacked(tree.read(name, MAX_PICKLE_BYTES)))) for name in names]
    yield from max(filter(None, found), key=lambda bounds: bounds[-1].version, default=[])


def _pickled(name: str, content: bytes) -> Iterator[Bound]:
    if stated := _PICKLED_VERSION.search(content):
        version = stated[1].decode()
        yield from _bounds_of("sklearn", "==", version, Sign(name, name, f"a model of scikit-learn {version}"))
    elif path := _PICKLED_PATH.search(content):
        what = f"a model from {path[0].decode()}, its place before scikit-learn 0.22"
        yield Bound("sklearn", (0, 22), True, Sign(name, name, what))


def _unpacked(content: bytes) -> bytes:
    try:
        return zlib.decompressobj(wbits=zlib.MAX_WBITS + 32).decompress(content, MAX_PICKLE_BYTES)  # zlib or gzip
    except zlib.error:
        return content


def bounds_in_notebook(name: str, content: bytes, script: Script) -> Iterator[Bound]:
    """From the Python that last ran it, what it installs, and the warnings in its output."""
    stated = re.search(rb'"language_info":\s*\{(?:[^{}]|\{[^{}]*\})*?"version":\s*"(\d\.\d+)', content)
    if stated:
        version = stated[1].decode()
        yield from _bounds_of(PYTHON, "==", version, Sign(name, name, f"Python {version} in its metadata"))
    installs = [
        line.partition("install")[2] for line in script.text.split("\n") if re.search("(pip3?|conda) install", line)
    ]
    for bound in _required(name, "\n".join(installs)):
        yield bound._replace(sign=Sign(name, name, f"an install of {bound.sign.what}"))
    for warned in _WARNED.finditer(content):
        if b"sklearn" in content[max(0, warned.start() - 120) : warned.start()]:
            sign = Sign(name, name, f"a warning in its output of a change to come in scikit-learn {warned[1].decode()}")
            yield Bound("sklearn", version_of(warned[1].decode()), True, sign)
