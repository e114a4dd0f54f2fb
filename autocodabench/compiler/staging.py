"""The plan's columns of the organiser's table, streamed into one plain file that any image can split."""

import json
import re
from collections import Counter
from pathlib import Path

from autocodabench.compiler.columns import MAX_CATEGORIES, MISSING, TableColumn
from autocodabench.compiler.tables import Table, folded
from autocodabench.errors import InputError
from autocodabench.plan.model import Plan
from autocodabench.results import Record
from autocodabench.text import listing


class Staged(Record):
    target: str
    header: list[str]
    features: list[str]
    text: list[str]
    many_valued: list[str]
    has_gaps: bool
    dropped_rows: int


def stage_table(plan: Plan, path: Path, target_file: Path) -> Staged:
    """Write one JSON line a row: its features, its target, and its value in the split column."""
    source = plan.source
    table = Table(path, source.target or "", source.sheet)
    missing = (MISSING | set(source.missing)) - set(source.not_missing)
    columns = [TableColumn(path.name, name, position, missing) for position, name in enumerate(table.header)]
    target = columns[table.position(source.target or "")]
    key = columns[table.position(plan.split.column)] if plan.split.column else None
    features = _features(plan, table, columns, target, key)
    used = list(dict.fromkeys([*features, target, *([key] if key else [])]))
    for line, cells in table.rows():
        for column in used:
            column.see(cells[column.position], line)
    forms = {form for column in used if not column.texts for form in column.first}
    categorical = {table.position(name) for name in source.categorical}
    for column in used:
        column.decide(
            forms,
            table.delimiter,
            categorical=column.position in categorical
            or (column is key and plan.split.kind == "grouped" and bool(column.texts)),
        )
    if plan.kind == "regression" and not target.numeric:
        line, cell = target.first.get("text", (table.header_line, ""))
        raise InputError(
            f"{path.name}, line {line}: the target '{target.name}' is '{cell[:40]}', but regression needs a number."
            " Correct it, or the task kind."
        )
    _check_words(plan, path.name, target, used)
    dropped = _write(plan, table, features, target, key, target_file)
    text = [column for column in features if not column.numeric]
    return Staged(
        target=target.name,
        header=table.header,
        features=[column.name for column in features],
        text=[column.name for column in text],
        many_valued=[column.name for column in text if len(column.values) > MAX_CATEGORIES],
        has_gaps=any(column.gaps for column in features),
        dropped_rows=dropped,
    )


def _check_words(plan: Plan, file: str, target: TableColumn, used: list[TableColumn]) -> None:
    if not target.filled:
        raise InputError(f"{file} has no row with a value for '{target.name}'. Export the table again.")
    spellings = Counter(map(folded, target.values))
    if not target.numeric and (twins := sorted(value for value in target.values if spellings[folded(value)] > 1)):
        raise InputError(f"{file}: the labels {listing(twins)} differ only in letter case. Spell each class one way.")
    for column in used:
        if not column.numeric and (marks := column.marks - {"", *plan.source.missing}):
            plan.defaults.append(
                f"In '{column.name}', {listing(sorted(marks))} counts as missing. If not, write: `{min(marks)}` is a"
                " real value."
            )


def _features(
    plan: Plan, table: Table, columns: list[TableColumn], target: TableColumn, key: TableColumn | None
) -> list[TableColumn]:
    dropped = {table.position(name) for name in plan.source.dropped}
    if plan.source.features:
        chosen = [
            columns[position]
            for position in dict.fromkeys(map(table.position, plan.source.features))
            if position not in dropped
        ]
        if target in chosen:
            raise InputError(
                f"The plan lists the target '{target.name}' among the features, which would publish the labels. Remove"
                " it there."
            )
        return chosen
    others = [column for column in columns if column is not target and column.position not in dropped]
    # Row numbers often follow the label, and a group or a time in the test set was never seen in training.
    left_out = [
        each
        for each in others
        if re.fullmatch(r"|id|index|row_?id|unnamed: 0", folded(each.name))
        or (each is key and not plan.split.stratified)
    ]
    chosen = [columns[table.position(column.name)] for column in others if column not in left_out]
    if not chosen:
        raise InputError(
            f"{table.path.name} has no column to predict '{target.name}' from. Check its separator and the plan's"
            " dropped columns."
        )
    named = [column.name for column in left_out if column.name]
    plan.defaults.append(
        f"Features: every column but the target{' and ' + listing(named) if named else ''}"
        f" ({listing(column.name for column in chosen)})."
    )
    return chosen


def _write(
    plan: Plan, table: Table, features: list[TableColumn], target: TableColumn, key: TableColumn | None, path: Path
) -> int:
    dropped = 0
    with path.open("w", encoding="utf-8") as file:
        for line, cells in table.rows():
            label = target.plain(cells[target.position])
            if not label:
                dropped += 1
                continue
            if "\n" in label or "\r" in label:
                raise InputError(f"{table.path.name}, line {line}: the target has a line break in it. Remove it.")
            value: object = key.plain(cells[key.position]) if key else None
            if key and not value:
                raise InputError(
                    f"{table.path.name}, line {line}: the split column '{key.name}' is empty. Fill it in, or remove the"
                    " row."
                )
            if key and plan.split.kind == "temporal":
                value = key.moment(str(value), line)
            elif key and key.numeric:
                value = int(str(value)) if str(value).isdigit() else float(str(value))
            file.write(
                json.dumps(
                    [
                        float(label) if target.numeric else label,
                        value,
                        [column.plain(cells[column.position]) for column in features],
                    ]
                )
                + "\n"
            )
    if dropped:
        plan.defaults.append(f"Rows without a target: {dropped} left out.")
    return dropped
