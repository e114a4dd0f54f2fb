"""Keys of CodaLab's format that Codabench drops: what follows from that, and what replaces each."""

from typing import NamedTuple

from autocodabench.codabench.bundle.document import Node
from autocodabench.codabench.checks.fields import Fields


class OldKey(NamedTuple):
    """A key that changes nothing is harmless, and so is one whose value is what Codabench does anyway."""

    consequence: str = ""
    replacement: str = ""
    matters_when: bool = True


_RULE = "Move to version 2, and set the leaderboard's submission_rule to"
OLD_KEYS = {
    "force_submission_to_leaderboard": OldKey(
        "a score reaches the leaderboard only when its participant adds it", f"{_RULE} Force_Last."
    ),
    "force_best_submission_to_leaderboard": OldKey(
        "the best score is not put on the leaderboard", f"{_RULE} Force_Best."
    ),
    "disallow_leaderboard_modifying": OldKey(
        "participants choose which submission is on the leaderboard", f"{_RULE} Force_Last or Force_Best."
    ),
    "admin_names": OldKey("these people get no rights", "Add them as collaborators in the site's editor."),
    "anonymous_leaderboard": OldKey("the leaderboard shows names", "Codabench has no such setting. Tell participants."),
    "enable_per_submission_metadata": OldKey(
        "participants are asked nothing about a submission", "Move to version 2, and add a fact_sheet."
    ),
    "enable_forum": OldKey("the forum is on", "Move to version 2, and set forum_enabled: false.", matters_when=False),
    "allow_public_submissions": OldKey(
        "participants can publish their submissions",
        "Move to version 2, and set can_participants_make_submissions_public: false.",
        matters_when=False,
    ),
    "allow_teams": OldKey(
        "participants can submit as an organisation", "Forbid teams in your terms.", matters_when=False
    ),
    "datasets": OldKey("these data sets are not offered", "Name a public_data folder, or link to them from a page."),
    "leaderboard_management_mode": OldKey(
        "results are not hidden", "Move to version 2, and set hidden: true on the leaderboard."
    ),
    "phase_never_ends": OldKey("the phase ends a day before the next starts", "Move to version 2, and set its end."),
    "scoring_program_docker_image": OldKey("programs run in the competition's image", "Set competition_docker_image."),
    "default_docker_image": OldKey("programs run in the competition's image", "Set competition_docker_image."),
    **dict.fromkeys(
        ("color", "is_scoring_only", "show_datasets_from_yaml", "start_date", "enable_medical_image_viewer"), OldKey()
    ),
}


def note_old_keys(fields: Fields, root: Node) -> None:
    places = [root, *_members(root["phases"])]
    for key, old in OLD_KEYS.items():
        nodes = [place[key] for place in places if place[key].present and _is_on(place[key]) == old.matters_when]
        if nodes and old.consequence:
            message = f"The site ignores {nodes[0].where}, so {old.consequence}."
            fields.note("key-ignored", nodes[0], message, old.replacement)
    for column in _members(root["leaderboard"]["columns"]):
        if column["computed"].value:
            message = (
                f"The site ignores {column['computed'].where}, so this column is not computed. It stays empty unless"
                " the scorer writes it, and as the first column it then ranks nobody."
            )
            fix = "Move to version 2, with computation (avg_rank for a mean of ranks) and computation_indexes."
            fields.note("key-ignored", column["computed"], message, fix)


def _members(node: Node) -> list[Node]:
    return [node[name] for name in node.value] if isinstance(node.value, dict) else []


def _is_on(node: Node) -> bool:
    return bool(node.value) and str(node.value).lower() not in ("false", "no", "default")
