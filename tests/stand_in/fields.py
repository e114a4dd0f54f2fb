"""The fields that the site stores, each with its default and the way in which a value is cleaned."""

from datetime import UTC, datetime

from stand_in.wire import Refusal

REQUIRED = object()
PARTS = ("ingestion_program", "input_data", "scoring_program", "reference_data")
RESOURCES = (*PARTS, "public_data", "starting_kit", "solution")
RULES = ("Add", "Add_And_Delete", "Add_And_Delete_Multiple", "Force_Last", "Force_Latest_Multiple", "Force_Best")


def text(longest=None, blank=False):
    def convert(value):
        if type(value) not in (str, int, float):
            raise ValueError("Not a valid string.")
        value = str(value).strip()
        if not value and not blank:
            raise ValueError("This field may not be blank.")
        if longest and len(value) > longest:
            raise ValueError(f"Ensure this field has no more than {longest} characters.")
        return value

    return convert


def one_of(*choices):
    def convert(value):
        if value not in choices:
            raise ValueError(f'"{value}" is not a valid choice.')
        return value

    return convert


def optional(convert):
    return lambda value: None if value is None else convert(value)


def flag(value):
    yes, no = ("true", "yes", "on", "1"), ("false", "no", "off", "0")
    return one_of(*yes, *no)(str(value).lower()) in yes


def whole(value):
    if not str(value).removesuffix(".0").isdigit():
        raise ValueError("A valid integer is required.")
    return int(float(value))


def moment(value):
    value = datetime.fromisoformat(str(value))
    return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


def flags(default, *names):
    return dict.fromkeys(names, (flag, default))


NOTE = (optional(text(blank=True)), None)
DATASET = {
    "type": (one_of(*RESOURCES, "competition_bundle", "submission"), REQUIRED),
    "request_sassy_file_name": (text(255), REQUIRED),
    "name": (optional(text(255, blank=True)), None),
    "file_name": (text(64), ""),
    "description": NOTE,
    "competition": (optional(whole), None),
    **flags(False, "is_public"),
}
FROM_YAML = {
    "title": (text(256), REQUIRED),
    "description": (NOTE[0], ""),
    "docker_image": (text(128), "codalab/codalab-legacy:py37"),
    "competition_type": (one_of("competition", "benchmark"), "competition"),
    "fact_sheet": (lambda value: value or None, None),
    "reward": (optional(text(256, blank=True)), None),
    "contact_email": NOTE,
    **flags(False, "registration_auto_approve", "enable_detailed_results"),
    **flags(False, "make_programs_available", "make_input_data_available"),
    **flags(True, "show_detailed_results_in_submission_panel", "show_detailed_results_in_leaderboard"),
    **flags(True, "auto_run_submissions", "can_participants_make_submissions_public", "forum_enabled"),
}
COMPETITION = {**FROM_YAML, "terms": NOTE, "report": NOTE, **flags(False, "published", "allow_robot_submissions")}
PAGE = {"title": (text(255), REQUIRED), "content": NOTE, "index": (whole, REQUIRED)}
TASK = {
    "name": (text(256), REQUIRED),
    "description": NOTE,
    **flags(False, "is_public", "ingestion_only_during_scoring"),
}
PHASE = {
    "index": (whole, REQUIRED),
    "name": (text(256), REQUIRED),
    "description": NOTE,
    "start": (moment, REQUIRED),
    "end": (optional(moment), None),
    "execution_time_limit": (whole, 600),
    "max_submissions_per_day": (optional(whole), 5),
    "max_submissions_per_person": (optional(whole), 100),
    **flags(True, "has_max_submissions"),
    **flags(False, "auto_migrate_to_this_phase", "hide_output", "hide_prediction_output", "hide_score_output"),
}
BOARD = {
    "title": (text(64), REQUIRED),
    "key": (text(36), REQUIRED),
    "primary_index": (whole, 0),
    "submission_rule": (one_of(*RULES), "Add"),
    **flags(False, "hidden"),
}
COLUMN = {
    "title": (text(36), REQUIRED),
    "key": (text(36), REQUIRED),
    "index": (whole, REQUIRED),
    "sorting": (one_of("desc", "asc"), "desc"),
    "precision": (whole, 2),
    "computation": (one_of("avg", "sum", "min", "max", None), None),
    "computation_indexes": (optional(lambda indexes: [str(index) for index in indexes]), None),
    **flags(False, "hidden"),
}


def clean(table, given, partial=False):
    """The table's fields out of `given`; others are ignored. Unless partial, those left out get their defaults."""
    values, problems = {}, {}
    for name, (convert, default) in table.items():
        if name in given:
            try:
                values[name] = convert(given[name])
            except ValueError as problem:
                problems[name] = [str(problem)]
        elif not partial:
            values[name] = default
            if default is REQUIRED:
                problems[name] = ["This field is required."]
    if problems:
        raise Refusal(400, problems)
    return values
