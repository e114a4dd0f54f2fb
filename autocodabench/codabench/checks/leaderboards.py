"""Version 2 leaderboards and their columns."""

from autocodabench.codabench.bundle.competition import Competition
from autocodabench.codabench.bundle.document import Node
from autocodabench.codabench.checks.fields import MAX_INTEGER, Fields
from autocodabench.core.results import Column
from autocodabench.core.text import listing

RULES = ("Add", "Add_And_Delete", "Add_And_Delete_Multiple", "Force_Last", "Force_Latest_Multiple", "Force_Best")
COMPUTATIONS = ("avg", "sum", "min", "max", "avg_rank")
# The site's own export writes `index` on a leaderboard, so it is not worth a warning.
BOARD_KEYS = {"title", "key", "columns", "primary_index", "hidden", "submission_rule", "index"}
COLUMN_KEYS = {"title", "key", "index", "sorting", "precision", "hidden", "computation", "computation_indexes"}


def read_leaderboards(fields: Fields, node: Node, competition: Competition) -> None:
    for position, board in enumerate(fields.entries(node, BOARD_KEYS)):
        fields.text(board["title"], 64, required=True)
        fields.text(board["key"], 36, required=True)
        fields.flag(board["hidden"])
        rule = fields.choice(board["submission_rule"], RULES, "Add")
        primary_index = fields.integer(board["primary_index"], 0) or 0
        columns = _read_columns(fields, board["columns"])
        if position:
            note_unused(fields, board)
            continue
        competition.columns = columns
        competition.primary_index = primary_index
        competition.submission_rule = rule
        if columns and competition.primary is None:
            message = f"primary_index is {primary_index}, and no column has that index: the leaderboard page will fail."
            fix = f"Set primary_index to one of {listing(column.index for column in columns)}."
            fields.note("primary-index", board["primary_index"], message, fix)
        if not rule.startswith("Force"):
            message = "A score appears on the leaderboard only when its participant adds it."
            fix = "Force_Last or Force_Best adds it for them."
            fields.note("submission-rule", board["submission_rule"], message, fix)


def note_unused(fields: Fields, board: Node) -> None:
    message = f"{board.where} is never shown: every phase uses the first leaderboard."
    fields.note("leaderboard-unused", board, message, "Move its columns into the first one.")


def _read_columns(fields: Fields, node: Node) -> list[Column]:
    read = []
    for entry in fields.entries(node, COLUMN_KEYS):
        index = fields.integer(entry["index"])
        column = Column(
            title=fields.text(entry["title"], 36, required=True),
            key=fields.text(entry["key"], 36, required=True),
            index=index or 0,
            sorting=fields.choice(entry["sorting"], ("desc", "asc"), "desc"),
            precision=fields.integer(entry["precision"], 2, lowest=-MAX_INTEGER) or 0,
            hidden=fields.flag(entry["hidden"]),
            line=entry.line,
        )
        if index is not None:
            read.append((entry, column))
    for name in ("index", "key"):
        seen = set()
        for entry, column in read:
            value = getattr(column, name)
            if value in seen:
                message = f"Two columns have the {name} {value!r}."
                fields.note("duplicate", entry[name], message, f"Give each its own {name}.")
            seen.add(value)
    indexes = {column.index for _, column in read}
    for entry, column in read:
        _read_computation(fields, entry, column, indexes)
    return [column for _, column in read]


def _read_computation(fields: Fields, entry: Node, column: Column, indexes: set[int]) -> None:
    how = entry["computation"]
    over = entry["computation_indexes"]
    if how.value not in (None, ""):
        column.computation = fields.choice(how, COMPUTATIONS, "") or None
    if column.computation == "avg_rank":
        message = "avg_rank needs Codabench 1.29 or later. The site ranks all entries for it, so it has no value here."
        fields.note("needs-release", how, message, "An older site refuses the upload: check your site's release.")
    write = "Write computation_indexes as a list of other columns' indexes, like [0, 1]."
    if how.present and not over.present:
        message = f"{how.where} is present (even with no value), so the site demands computation_indexes."
        fields.note("computation", how, message, f"Remove the line. Or: {write}")
    elif over.value is None or over.value in ("", []):
        if column.computation:
            fields.note("computation-empty", over, f"{over.where} is empty, so the column never gets a value.", write)
    elif not how.present:
        message = f"{over.where} is set without a computation."
        fields.note("computation", over, message, "Add computation: avg, sum, min, max or avg_rank.")
    elif not isinstance(over.value, list | str):
        fields.note("computation", over, f"{over.where} is {over.shown}, not a list.", write)
    else:
        # The site joins the items with commas, so it takes a string apart letter by letter.
        others = {str(index): index for index in indexes - {column.index}}
        joined = ",".join(map(str, over.value))
        items = [item.strip() for item in joined.split(",")]
        if all(item in others for item in items):
            column.computation_indexes = [others[item] for item in items]
        elif isinstance(over.value, str):
            fields.note("computation", over, f"{over.where} is {over.shown}, not a list.", write)
        else:
            fault = "which names this column itself or one that does not exist"
            fields.note("computation", over, f"{over.where} is {over.shown}, {fault}.", write)
