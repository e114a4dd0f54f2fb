"""A folder holds one set of predictions, so a results solution for several tasks becomes one for each."""

import itertools
from typing import Any

import yaml

from autocodabench.codabench.bundle.competition import YAML_FILE, Competition, Solution, TaskIndex
from autocodabench.codabench.bundle.document import load_yaml
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.core.decoding import MAX_TEXT_BYTES, decode
from autocodabench.core.results import Deviation
from autocodabench.core.text import listing, slugify
from autocodabench.proof.working_copy import WorkingCopy
from autocodabench.repair.interface import DRIVER

Folders = dict[TaskIndex, str]


def give_each_task_its_solution(copy: WorkingCopy) -> None:
    """The first task keeps the folder, and each other gets a copy of it. That is recorded as a deviation."""
    snapshot = copy.snapshot()
    tree, competition = snapshot.tree, snapshot.competition
    shared = _shared_solutions(tree, competition) if snapshot.lint.clean else {}
    if not shared:
        return
    settings = load_yaml(decode(tree.read(YAML_FILE, MAX_TEXT_BYTES)) or "", YAML_FILE)[0].value
    if len(settings["solutions"]) != len(competition.solutions):  # some are on the platform, so the lists differ
        return
    entries = _entries(settings["solutions"], competition.solutions, shared)
    text = yaml.safe_dump(settings | {"solutions": entries}, sort_keys=False, allow_unicode=True, width=120)
    changes: dict[str, bytes | None] = {YAML_FILE: text.encode()}
    for path, folders in shared.items():
        files = tree.part(path)
        for folder, name in itertools.product(set(folders.values()) - {path}, files.files):
            changes[f"{folder}/{name}"] = files.read(name, files.files[name].size)
    copy.edit(changes)
    copy.note([_deviation(path, folders) for path, folders in shared.items()])


def _shared_solutions(tree: Tree, competition: Competition) -> dict[str, Folders]:
    """By its path, each solution that would make predictions for several tasks, with the folder for each."""
    takes_results = {task.index for task in competition.tasks if "ingestion_program" not in task.parts}
    tasks_of: dict[str, dict[TaskIndex, None]] = {}
    for solution in competition.solutions:
        tasks_of.setdefault(solution.path, {}).update(dict.fromkeys(solution.tasks))
    shared = {}
    taken = {*tree.files, *tree.folders}
    for path, tasks in tasks_of.items():
        if len(tasks) > 1 and takes_results & tasks.keys() and DRIVER in tree.part(path).files:
            first, *others = tasks
            shared[path] = {first: path} | {task: _new_folder(path, task, taken) for task in others}
    return shared


def _new_folder(path: str, task: TaskIndex, taken: set[str]) -> str:
    name = f"{path.removesuffix('.zip')}_task_{slugify(str(task), '0')}"
    while name in taken:
        name += "_"
    taken.add(name)
    return name


def _entries(written: list[dict[str, Any]], solutions: list[Solution], shared: dict[str, Folders]) -> list[Any]:
    entries = []
    for entry, solution in zip(written, solutions, strict=True):
        if folders := shared.get(solution.path):
            entries += [entry | {"path": folders[task], "tasks": [task]} for task in solution.tasks]
        else:
            entries.append(entry)
    return [entry | {"index": index} for index, entry in enumerate(entries)]


def _deviation(path: str, folders: Folders) -> Deviation:
    return Deviation(
        original=f"{path} for the tasks {listing(folders)}",
        reason="one folder can hold the predictions for only one task",
        change=", ".join(f"{folder} for task {task}" for task, folder in folders.items()),
        files=[YAML_FILE],
    )
