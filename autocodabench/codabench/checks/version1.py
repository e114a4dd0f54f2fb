"""The site's upload rules for the old (CodaLab) competition.yaml."""

from datetime import datetime, timedelta

from autocodabench.codabench.bundle.competition import TASK_PARTS, Competition, Task
from autocodabench.codabench.bundle.document import Node
from autocodabench.codabench.checks import schedule
from autocodabench.codabench.checks.fields import MAX_INTEGER, Fields
from autocodabench.codabench.checks.leaderboards import note_unused
from autocodabench.codabench.checks.old_keys import OLD_KEYS, note_old_keys
from autocodabench.codabench.checks.version2 import SHARED_KEYS, in_order, read_parts, read_shared
from autocodabench.core.results import Column, Page

TOP_KEYS = {*SHARED_KEYS, "html", "leaderboard", "competition_docker_image", "has_registration", "end_date"}
PHASE_KEYS = {
    *("phasenumber", "label", "start_date", "auto_migration", "ingestion_program_only_during_scoring"),
    *("is_parallel_parent", "parent_phasenumber", *TASK_PARTS, *schedule.SHARED_KEYS),
}


def read_version1(fields: Fields, root: Node) -> Competition:
    fix = "Version 2 adds solutions and computed columns."
    fields.note("old-format", root["version"], "The bundle is in the old format.", fix)
    fields.mapping(root, TOP_KEYS | OLD_KEYS.keys())
    note_old_keys(fields, root)
    image = root["competition_docker_image"]
    competition = read_shared(fields, root, image if image.value else None)
    competition.version = 1
    if fields.mapping(html := root["html"]):
        files = {title: fields.page(html[title], may_be_empty=True) for title in dict.fromkeys(["terms", *html.value])}
        competition.pages = [file for file in files.values() if file]
        competition.tabs = [Page(title=str(title), file=file) for title in html.value if (file := files[title])]
        for title in html.value:
            fields.text(Node(title, "A page's title", html[title].line), 255, required=True)
    _read_phases(fields, root, competition)
    if fields.mapping(root["leaderboard"]):
        _read_leaderboards(fields, root["leaderboard"], competition)
    return competition


def _values(fields: Fields, node: Node, known: set[str] | None = None) -> dict[object, Node]:
    if not fields.mapping(node):
        return {}
    if not node.value:
        fields.note("field-missing", node, f"{node.where} is empty; the site needs at least one.", "Add an entry.")
    return {name: node[name] for name in node.value if fields.mapping(node[name], known)}


def _read_phases(fields: Fields, root: Node, competition: Competition) -> None:
    entries = list(_values(fields, root["phases"], PHASE_KEYS | OLD_KEYS.keys()).values())
    for entry in entries:
        if not entry["phasenumber"].present:
            fields.required(entry["phasenumber"])
    entries = in_order(fields, entries, "phasenumber", 0)
    if any(entry["is_parallel_parent"].value or entry["parent_phasenumber"].value for entry in entries):
        message = f"The site drops {entries[0].where}, taking it for the parent of parallel phases."
        id = "key-ignored" if len(entries) > 1 else "field-missing"
        fields.note(id, entries[0], message, "Put the real phases after it.")
        entries = entries[1:]
    if not entries:
        return
    start_nodes = [entry["start_date"] for entry in entries]
    starts = [schedule.read_date(fields, node, required=True) for node in start_nodes]
    ends = [_day_before(start) for start in starts[1:]]
    last_end = root["end_date"]
    ends.append(None if last_end.value == "null" else schedule.read_date(fields, last_end))
    for index, entry in enumerate(entries):
        name = fields.text(entry["label"], 256 - len(" Task"), required=True)
        competition.phases.append(schedule.read_phase(fields, entry, name, starts[index], ends[index], [index]))
        task = Task(index, f"{name} Task", entry.line)
        task.ingestion_during_scoring = fields.flag(entry["ingestion_program_only_during_scoring"])
        read_parts(fields, entry, task)
        if not entry["scoring_program"].present:
            message = f"Phase '{name}' has no scoring_program, so no submission to it can be scored."
            fields.note("scorer-missing", entry, message, "Add one.")
        competition.tasks.append(task)
    schedule.check_migration(fields, [entry["auto_migration"] for entry in entries])
    schedule.check_order(fields, competition.phases, [*start_nodes[1:], root["end_date"]], start_nodes)


def _day_before(start: datetime | None) -> datetime | None:
    """The old format has no ends: a phase ends a day before the next one starts."""
    if start is None or start.year == datetime.min.year:
        return None
    return start - timedelta(days=1)


def _read_leaderboards(fields: Fields, node: Node, competition: Competition) -> None:
    entries = _values(fields, node["columns"])
    keys = {entry.where: key for key, entry in entries.items()}
    by_label: dict[str, list[Node]] = {}
    ranked = in_order(fields, list(entries.values()), "rank", 1)
    for entry in ranked:
        if fields.mapping(entry["leaderboard"]):
            by_label.setdefault(_label(fields, entry["leaderboard"]), []).append(entry)
    indexes = {entry.where: index for index, entry in enumerate(ranked)}
    for position, (name, board) in enumerate(_values(fields, node["leaderboards"]).items()):
        fields.text(Node(name, f"The name of {board.where}", board.line), 36, required=True)
        members = by_label.get(_label(fields, board), [])
        columns = [_column(fields, each, keys[each.where], indexes[each.where]) for each in members]
        if not columns:
            message = f"No column belongs to {board.where}."
            fields.note("field-missing", board, message, "Give a column's leaderboard this label.")
        elif position:
            note_unused(fields, board)
        else:
            competition.columns = columns
            if competition.primary is None:
                message = "The column with the lowest rank is not on the first leaderboard, whose page will fail."
                fields.note("primary-index", board, message, "Give one of its columns the lowest rank.")


def _label(fields: Fields, board: Node) -> str:
    if fields.required(board["label"]) and not isinstance(board["label"].value, str):
        fields.wrong(board["label"], "text", "Put the value in quotes.")
    return str(board["label"].value).lower()


def _column(fields: Fields, entry: Node, key: object, index: int) -> Column:
    name = entry["title"] if entry["title"].present else Node(key, f"The name of {entry.where}", entry.line)
    return Column(
        key=fields.text(name, 36, required=True),
        title=fields.text(entry["label"] if entry["label"].present else name, 36, required=True),
        index=index,
        sorting=fields.choice(entry["sort"], ("desc", "asc"), "desc") if entry["sort"].value else "desc",
        precision=fields.integer(entry["numeric_format"], 2, lowest=-MAX_INTEGER) or 0,
        hidden=fields.flag(entry["hidden"]),
        line=entry.line,
    )
