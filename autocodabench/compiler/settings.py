"""competition.yaml: every setting of the spec, under the platform's names."""

from typing import Any

from autocodabench.compiler.choices import Choices
from autocodabench.compiler.facts import Facts
from autocodabench.spec.model import Phase, Spec
from autocodabench.spec.timetable import span_of

Entry = dict[str, Any]


def suffixes_of(spec: Spec) -> list[str]:
    """What the folders of each test set end in."""
    return ["" if name == "test" else f"_{name}" for name in spec.test_sets]


def solution_entries(spec: Spec, choices: Choices) -> list[Entry]:
    suffixes = suffixes_of(spec)
    if spec.submission == "code":
        return [{"path": f"solutions/{name}", "tasks": list(range(len(suffixes)))} for name in choices.solutions]
    return [
        {"path": f"solutions/{name}{suffix}", "tasks": [task]}
        for name in choices.solutions
        for task, suffix in enumerate(suffixes)
    ]


def settings_of(spec: Spec, facts: Facts, choices: Choices, image: str, logo: str, pages: dict[str, str]) -> Entry:
    """`pages` has the file of each page by its name, the terms among them."""
    contact = {"contact_email": spec.contact} if spec.contact else {}
    return {
        "version": 2,
        "title": spec.title,
        "description": spec.description or f"A {spec.task} task, ranked by {choices.columns[0].title}.",
        "image": logo,
        "docker_image": image,
        **contact,
        "registration_auto_approve": spec.registration == "open",
        **spec.platform.model_dump(mode="json", exclude_none=True),
        "terms": f"pages/{pages['terms']}",
        "pages": [
            {"title": name.replace("-", " ").capitalize(), "file": f"pages/{file}"}
            for name, file in pages.items()
            if name != "terms"
        ],
        "tasks": _tasks(spec, facts),
        "solutions": [{"index": index, **solution} for index, solution in enumerate(solution_entries(spec, choices))],
        "phases": [_phase(spec, index, phase) for index, phase in enumerate(spec.phases)],
        "leaderboards": [_leaderboard(spec, choices)],
    }


def _tasks(spec: Spec, facts: Facts) -> list[Entry]:
    tasks = []
    for index, suffix in enumerate(suffixes_of(spec)):
        task = {
            "index": index,
            "name": f"{spec.title[:240]}{suffix.replace('_', ': ')}",
            "description": f"Predict the {facts.sizes[index + 1]} rows of the test set.",
        }
        if spec.submission == "code":
            task["input_data"] = f"input_data{suffix}"
            task["ingestion_program"] = "ingestion_program"
        task["reference_data"] = f"reference_data{suffix}"
        task["scoring_program"] = "scoring_program"
        tasks.append(task)
    return tasks


def _phase(spec: Spec, index: int, phase: Phase) -> Entry:
    task = spec.test_sets.index(phase.test)
    start, end = span_of(phase)
    if index == len(spec.phases) - 1:
        purpose = "This phase decides the ranking."
    elif phase.hide_scores:
        purpose = "Develop your method."
    else:
        purpose = "Develop your method, with a score for each submission."
    switches = {
        "hide_output": phase.hide_scores or phase.hide_logs,  # the logs, and every file that a step wrote
        "hide_score_output": phase.hide_scores,
        "hide_prediction_output": phase.hide_predictions,
        "auto_migrate_to_this_phase": phase.migrate,
    }
    return {
        "index": index,
        "name": phase.name,
        "description": phase.description or purpose,
        # Dates are strings, which the dumper quotes. Unquoted, the platform would drop their time of day.
        "start": f"{start:%Y-%m-%d %H:%M:%S}",
        "end": f"{end:%Y-%m-%d %H:%M:%S}",
        "max_submissions_per_day": phase.per_day,
        "max_submissions": phase.total,
        "execution_time_limit": phase.time_limit or spec.time_limit,
        **{name: True for name, is_on in switches.items() if is_on},
        "tasks": [task],
        "public_data": "public_data" if spec.submission == "code" else f"public_data{suffixes_of(spec)[task]}",
        "starting_kit": "starting_kit",
    }


def _leaderboard(spec: Spec, choices: Choices) -> Entry:
    shown = [(column.key, column.title, column) for column in choices.columns]
    if spec.interval and spec.interval.confidence:
        primary = choices.columns[0]
        level = f"{spec.interval.confidence * 100:g}%"
        shown += [(f"{primary.key}_ci_{end}", f"{level} interval, {end}", primary) for end in ("low", "high")]
    columns = []
    for index, (key, title, of) in enumerate(shown):
        sorting = "desc" if of.higher_is_better else "asc"
        column = {"index": index, "key": key, "title": title, "sorting": sorting, "precision": of.metric.precision}
        if of.metric.hidden:
            column["hidden"] = True
        columns.append(column)
    return {"title": "Results", "key": "results", "submission_rule": spec.submission_rule, "columns": columns}
