"""Reading a manifest into requests. All its problems are found before anything runs."""

import glob
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from autocodabench.batch.assignment import Expected
from autocodabench.batch.globs import Match, is_glob, matches_of
from autocodabench.codabench.bundle.document import Node, YamlError, load_yaml
from autocodabench.commands import COMMANDS, IN_MANIFESTS
from autocodabench.core.decoding import read_text
from autocodabench.core.errors import InputError
from autocodabench.core.files import hash_values
from autocodabench.core.settings import size_in_bytes
from autocodabench.core.text import did_you_mean, listing, slugify
from autocodabench.core.working_folder import pass_over_if_inside
from autocodabench.procedures.request import Request

MAX_EXPERIMENTS = 100_000


class Experiment(NamedTuple):
    """One entry of a manifest, or one match of its glob."""

    name: str
    request: Request
    expected: Expected | None


def read_manifest(path: Path, batch: Request) -> list[Experiment]:
    """The experiments get their run folders under the batch's, and its options where they state none."""
    runs = batch.folder / "experiments"
    found: dict[str, Experiment] = {}  # by run folder
    lines: dict[str, int] = {}  # where each is written
    problems: dict[int, InputError] = {}  # the first of each line
    for node in _entries(path):
        line = node.line or 0
        try:
            for experiment in _expand(node.value, path.parent, batch, runs):
                folder = experiment.request.out
                if folder in found:
                    other = found[folder].name
                    raise InputError(f"the name '{experiment.name}' is too like that of '{other}'. Give each its own.")
                found[folder], lines[folder] = experiment, line
        except InputError as error:
            problems.setdefault(line, error)
    # This comes first, as the checks read the settings.
    pass_over_if_inside(code for each in found.values() for code in each.request.code_under_test())
    for folder, experiment in found.items():
        try:
            if experiment.request.checked_with_manifest:
                experiment.request.check()
        except InputError as error:
            problems.setdefault(lines[folder], error)
    if problems:
        listed = [f"{path.name}, line {line}: {problems[line]}" for line in sorted(problems)]
        raise InputError("\n".join(["Nothing was run.", *listed[:50]]))
    if len(found) > MAX_EXPERIMENTS:
        raise InputError(f"{path} has over {MAX_EXPERIMENTS:,} experiments.")
    return list(found.values())


def _entries(path: Path) -> list[Node]:
    try:
        root, repeated = load_yaml(read_text(path, "a manifest"), path.name)
    except YamlError as error:
        raise InputError(
            f"{path}, line {error.line}, is not valid YAML: {error}. Indent with spaces, and quote globs."
        ) from None
    if repeated:
        key, line = repeated[0]
        raise InputError(f"{path}, line {line}: '{key}' appears twice. Remove one.")
    listed = root["experiments"]
    if not isinstance(listed.value, list) or not listed.value:
        raise InputError(f"{path} has no list under 'experiments:'. `autocodabench init manifest` writes an example.")
    if unknown := [key for key in root.value if key != "experiments" and not str(key).startswith("x-")]:
        raise InputError(
            f"{path} has the unknown key '{unknown[0]}'. Only 'experiments', and keys that begin with 'x-' for anchors,"
            " are allowed."
        )
    return listed.entries()


def _expand(written: object, base: Path, batch: Request, runs: Path) -> Iterator[Experiment]:
    if not isinstance(written, dict):
        raise InputError("an experiment is a mapping, like {name: a, flow: build, plan: a.md}.")
    entry = {str(key).lower().replace("-", "_"): value for key, value in written.items() if value is not None}
    name = str(entry.pop("name", ""))
    flow = str(entry.pop("flow", "")).lower()
    expected = entry.pop("expected", None)
    if flow not in IN_MANIFESTS:
        fix = did_you_mean(flow, IN_MANIFESTS, f"Use one of: {listing(IN_MANIFESTS)}.")
        raise InputError(f"the flow '{flow}' is unknown. {fix}")
    kind = COMMANDS[flow].request
    entry.pop("env_name", None)
    if "submissions" in entry:
        entry["submission"] = f"{glob.escape(str(entry.pop('submissions')))}/*/submission"
    written_paths = {field: str(entry[field]).replace("\\", "/") for field in kind.paths if field in entry}
    globs = [field for field, text in written_paths.items() if is_glob(text, base)]
    if len(globs) > 1:
        raise InputError(f"{listing(globs)} are all globs. Use one in each entry.")
    matches = matches_of(written_paths[globs[0]], base) if globs else [Match(label="", path="")]
    for match in matches:
        paths = written_paths | dict.fromkeys(globs, match.path)
        request = _request(kind, entry | _located(paths, base), batch)
        full_name = "-".join(filter(None, [name, match.label])) or request.name
        request.out = str(runs / _folder_name(full_name))
        expectation = expected or _expected_beside(match.path, base)
        yield Experiment(full_name, request, _expected(expectation, base))


def _expected_beside(submission: str, base: Path) -> str | None:
    if Path(submission).name != "submission":
        return None
    beside = Path(submission).with_name("expected_result.json")
    return str(beside) if (base / beside).is_file() else None


def _located(paths: dict[str, str], base: Path) -> dict[str, str]:
    located = {field: os.path.normpath(base / os.path.expanduser(text)) for field, text in paths.items()}
    for field, text in located.items():
        if field == "solution" and not os.path.exists(text):  # it may lie inside the bundle
            text = located[field] = os.path.join(located.get("bundle", ""), paths[field])
        if not os.path.exists(text):
            raise InputError(f"the {field} {paths[field]} does not exist. Paths are relative to the manifest.")
    return located


def _request(kind: type[Request], arguments: dict[str, Any], batch: Request) -> Request:
    known = kind.model_fields.keys() - {"out", "force"}
    if unknown := sorted(arguments.keys() - known):
        fix = did_you_mean(unknown[0], known, f"It takes: {listing(sorted(known), 20)}.")
        raise InputError(f"{kind.command} takes no '{unknown[0]}'. {fix}")
    if isinstance(arguments.get("extra_env"), list):
        pairs = [str(pair).partition("=") for pair in arguments["extra_env"]]
        arguments["extra_env"] = {name: value for name, _, value in pairs}
    try:
        request = kind.model_validate(batch.model_dump(include=known) | arguments)
    except ValidationError as error:
        faults = [f"{each['loc'][0]}: {each['msg'].lower()}" for each in error.errors()]
        raise InputError("; ".join(faults) + ".") from None
    size_in_bytes(getattr(request, "memory", "") or "1g")  # refused now, if it is no size
    return request


def _folder_name(name: str) -> str:
    """Names that a slug would lose part of get a hash, so that they stay apart."""
    slug = slugify(name, "experiment")
    return slug if len(slug) == len(name) else f"{slug}-{hash_values(name)[:6]}"


def _expected(given: object, base: Path) -> Expected | None:
    try:
        record = json.loads(read_text(base / given, "an expected result")) if isinstance(given, str) else given
        return None if given is None else Expected.model_validate(record)
    except (ValueError, RecursionError):
        raise InputError(
            f'the expected result {given} must hold a "metric", and a finite "score" and "tolerance".'
        ) from None
