"""The site's upload rules for a version 2 competition.yaml."""

import re
from collections.abc import Hashable

from autocodabench.codabench.bundle.competition import TASK_PARTS, Competition, Solution, Task, TaskIndex
from autocodabench.codabench.bundle.document import Node
from autocodabench.codabench.checks import schedule
from autocodabench.codabench.checks.fields import Fields, is_uuid
from autocodabench.codabench.checks.leaderboards import read_leaderboards
from autocodabench.codabench.checks.logo import check_logo
from autocodabench.core.results import Page
from autocodabench.core.text import listing

SAFE_TITLE = 200
SHARED_FLAGS = (
    *("enable_detailed_results", "make_programs_available", "make_input_data_available", "auto_run_submissions"),
    *("show_detailed_results_in_submission_panel", "show_detailed_results_in_leaderboard"),
)
SHARED_KEYS = {"version", "title", "description", "image", "queue", "phases", *SHARED_FLAGS}
FLAGS = ("registration_auto_approve", "can_participants_make_submissions_public", "forum_enabled")
TOP_KEYS = {
    *SHARED_KEYS,
    *FLAGS,
    *("terms", "pages", "tasks", "solutions", "leaderboards", "docker_image"),
    *("competition_type", "contact_email", "reward", "fact_sheet", "tags"),
}
# The site's own export writes a task's `is_public` and a phase's `solutions`, so they are not worth a warning.
TASK_KEYS = {"index", "key", "name", "description", "ingestion_only_during_scoring", "is_public", *TASK_PARTS}
PHASE_KEYS = {
    "index",
    "name",
    "start",
    "end",
    "tasks",
    "auto_migrate_to_this_phase",
    "max_submissions_scope",
    "solutions",
    *schedule.SHARED_KEYS,
}
SOLUTION_KEYS = {"index", "tasks", "path", "key", "name", "description"}
QUESTION_KEYS = {"key", "type", "title", "selection", "is_required", "is_on_leaderboard"}
_ATOM = r"[\w!#$%&'*+/=?^`{|}~-]+"
_EMAIL = re.compile(rf"(?a:{_ATOM}(\.{_ATOM})*)@(localhost|([^\W_]([\w-]{{0,61}}[^\W_])?\.)+[\w-]{{1,62}}[^\W_])")


def read_version2(fields: Fields, root: Node) -> Competition:
    fields.mapping(root, TOP_KEYS)
    image = root["docker_image"]
    competition = read_shared(fields, root, image if image.present else None)
    for flag in FLAGS:
        fields.flag(root[flag])
    fields.text(root["reward"], 256)
    fields.choice(root["competition_type"], ("competition", "benchmark"), "competition")
    if (email := fields.text(root["contact_email"], 256)) and not _EMAIL.fullmatch(email[:300]):
        fields.wrong(root["contact_email"], "an e-mail address")
    _check_fact_sheet(fields, root["fact_sheet"])
    _note_newer_key(fields, root["tags"])
    terms = fields.page(root["terms"])
    for page in fields.entries(root["pages"], {"title", "file"}, at_least_one=False):
        title = fields.text(page["title"], 255, required=True)
        if file := fields.page(page["file"]):
            competition.tabs.append(Page(title=title, file=file))
    competition.pages = [tab.file for tab in competition.tabs]
    if terms:
        competition.pages.insert(0, terms)
        competition.tabs.append(Page(title="Terms", file=terms))
    tasks = _read_tasks(fields, root["tasks"])
    competition.tasks = list(tasks.values())
    _read_phases(fields, root["phases"], tasks, competition)
    if root["solutions"].value:
        competition.names_solution = True
        _read_solutions(fields, root["solutions"], tasks, competition)
    read_leaderboards(fields, root["leaderboards"], competition)
    return competition


def _note_newer_key(fields: Fields, node: Node) -> None:
    if node.present:
        message = f"{node.where} is read only by sites newer than Codabench 1.33, and its value is not checked here."
        fields.note("needs-release", node, message, "Older sites ignore it. Check your site's release.")


def read_shared(fields: Fields, root: Node, image: Node | None) -> Competition:
    """The top-level fields that both formats spell alike."""
    flags = {flag: fields.flag(root[flag]) for flag in SHARED_FLAGS}
    competition = Competition(
        title=fields.text(root["title"], 256, required=True),
        shares_programs=flags["make_programs_available"],
        shares_input_data=flags["make_input_data_available"],
        detailed_results=flags["enable_detailed_results"],
        has_queue=bool(root["queue"].value),
    )
    if image is not None:
        competition.image = fields.text(image, 128, required=True)
        competition.image_line = image.line
    if competition.has_queue:
        fields.on_platform(root["queue"])
    if SAFE_TITLE < len(competition.title) <= 256:
        message = (
            f"The title has {len(competition.title)} characters. The site adds it to a name of at most 255, so"
            " unpacking can fail, yet leave a competition behind."
        )
        fields.note("title-long", root["title"], message, f"Shorten it to {SAFE_TITLE} characters.")
    fields.text(root["description"])
    competition.logo = check_logo(fields, root["image"])
    return competition


def read_parts(fields: Fields, node: Node, task: Task) -> None:
    known = len(fields.path_faults)
    for part in TASK_PARTS:
        if (path := fields.dataset(node[part])) is not None:
            task.parts[part] = path
        elif is_uuid(node[part].value):
            task.on_platform = True
    task.path_faults = fields.path_faults[known:]


def _read_tasks(fields: Fields, node: Node) -> dict[Hashable, Task]:
    tasks: dict[Hashable, Task] = {}
    for entry in fields.entries(node, TASK_KEYS, at_least_one=False):
        index = entry["index"]
        task = Task(index.value if isinstance(index.value, int | str) else index.shown, "", entry.line)
        if entry["key"].present:
            fields.on_platform(entry["key"])
            task.name = entry["key"].shown
            task.on_platform = True
        else:
            task.name = fields.text(entry["name"], 256, required=True)
            fields.text(entry["description"])
            task.ingestion_during_scoring = fields.flag(entry["ingestion_only_during_scoring"])
            if not entry["scoring_program"].present:
                fields.required(entry["scoring_program"])
            read_parts(fields, entry, task)
        if not index.present:
            fields.required(index)
        elif not isinstance(index.value, Hashable):
            fields.wrong(index, "a number or a name")
        elif index.value in tasks:
            fields.note("duplicate", index, f"Two tasks have the index {index.shown}.", "Give each its own index.")
        else:
            tasks[index.value] = task
    return tasks


def _named_tasks(fields: Fields, node: Node, tasks: dict[Hashable, Task]) -> list[TaskIndex]:
    if not fields.required(node):
        return []
    if not isinstance(node.value, list | str | dict):
        fields.wrong(node, "a list of task indexes", f"Write [{node.shown}].")
        return []
    named = []
    for index in node.value:
        if isinstance(index, Hashable) and index in tasks:
            named.append(tasks[index].index)
        else:
            message = f"{node.where} names the task {Node(index).shown}, and no task has that index."
            indexes = [repr(known) for known in list(tasks)[:13]]
            fields.note("task-unknown", node, message, f"The indexes are: {listing(indexes)}.")
    return named


def _read_phases(fields: Fields, node: Node, tasks: dict[Hashable, Task], competition: Competition) -> None:
    entries = in_order(fields, fields.entries(node, PHASE_KEYS), "index", 0)
    for entry in entries:
        name = fields.text(entry["name"], 256, required=True)
        start = schedule.read_date(fields, entry["start"], required=True)
        end = schedule.read_date(fields, entry["end"])
        named = _named_tasks(fields, entry["tasks"], tasks)
        _note_newer_key(fields, entry["max_submissions_scope"])
        competition.phases.append(schedule.read_phase(fields, entry, name, start, end, named))
        if entry["tasks"].value in ([], "", {}):
            message = f"Phase '{name}' has no task, so no submission to it can run."
            fields.note("phase-no-task", entry["tasks"], message, "List a task's index.")
    schedule.check_migration(fields, [entry["auto_migrate_to_this_phase"] for entry in entries])
    ends = [entry["end"] for entry in entries]
    starts = [entry["start"] for entry in entries]
    schedule.check_order(fields, competition.phases, ends, starts)


def in_order(fields: Fields, entries: list[Node], key: str, default: int) -> list[Node]:
    try:
        return sorted(entries, key=lambda entry: entry[key].value if entry[key].present else default)
    except TypeError:
        given = [entry[key] for entry in entries if entry[key].present]
        odd = next(node for node in given if not isinstance(node.value, int | float))
        fields.wrong(odd, "a number that the site can sort by")
        return entries


def _read_solutions(fields: Fields, node: Node, tasks: dict[Hashable, Task], competition: Competition) -> None:
    for entry in fields.entries(node, SOLUTION_KEYS):
        if not entry["index"].present:
            fields.required(entry["index"])
        named = _named_tasks(fields, entry["tasks"], tasks)
        if entry["key"].present:
            copy = fields.held(entry["path"]) if is_uuid(entry["key"].value) else None
            if copy:  # as in the site's own export
                message = "The site takes a solution's key and ignores its path. Here the path is what runs."
                fix = "Before you upload to another site, which will not know the keys, remove them."
                fields.note("platform-reference", node, message, fix)
                competition.solutions.append(Solution(copy, named))
            else:
                fields.on_platform(entry["key"])
        elif fields.required(entry["path"]) and (path := fields.dataset(entry["path"])) is not None:
            if entry["name"].value:
                fields.text(entry["name"], 256)
            fields.text(entry["description"])
            competition.solutions.append(Solution(path, named))


def _check_fact_sheet(fields: Fields, node: Node) -> None:
    if not node.value:
        return
    keys = f"Give each question exactly these keys: {', '.join(sorted(QUESTION_KEYS))}."
    if not isinstance(node.value, dict):
        message = f"fact_sheet is {node.shown}, not a mapping of questions."
        fields.note("fact-sheet", node, message, f"Remove any quotes around it. {keys}")
        return
    for name in node.value:
        question = node[name]
        given = set(question.value) if isinstance(question.value, dict) else set()
        if given != QUESTION_KEYS:
            faults = []
            if lacking := QUESTION_KEYS - given:
                faults.append(f"lacks {listing(sorted(lacking))}")
            if surplus := given - QUESTION_KEYS:
                faults.append(f"has the surplus {listing(sorted(map(str, surplus)))}")
            fields.note("fact-sheet", question, f"{question.where} {' and '.join(faults)}.", keys)
            continue
        if question["key"].value != str(name):
            message = f"{question.where} has the key {question['key'].shown}."
            fields.note("fact-sheet", question["key"], message, f"Set it to '{name}'.")
        fields.choice(question["type"], ("checkbox", "text", "select"), "text")
        required = question["is_required"].value
        if required != "true" and str(required).lower() in ("true", "yes", "1"):
            message = f'{question.where} stays optional: only the string "true" makes an answer required.'
            fields.note("fact-sheet-required", question["is_required"], message, 'Write is_required: "true".')
