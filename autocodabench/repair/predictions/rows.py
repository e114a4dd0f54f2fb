"""A file of predictions as rows of cells, and back. A header is the first row."""

import csv
import io
import json
import re
from typing import Any

Rows = list[list[str]]
JSON_LINES = ".jsonl"
HEADING = re.compile(r"(?i)(?:row_?)?id|index|y(?:_?(?:pred|hat))?|(?:pred\w*|label|class|target|output|prob\w*)s?|")


def split_rows(text: str) -> tuple[str, Rows]:
    text = re.sub(r'\A\s*"?sep=.?"?\r?\n', "", text)  # a spreadsheet's hint
    lines = [line.strip(" \r") for line in text.split("\n") if line.strip()]
    fitting = [each for each in ("\t", ";", ",") if lines and all(each in line for line in lines)]
    if fitting:
        delimiter = fitting[0]
        rows = _delimited(lines, delimiter)
    elif lines and all(re.fullmatch(r"[-+\d.eE]+(\s+[-+\d.eE]+)+", line) for line in lines):
        delimiter = " "
        rows = [line.split() for line in lines]
    else:
        delimiter = ","
        rows = [[line.strip().strip('"')] for line in lines]
    return delimiter, [[cell.strip() for cell in row] for row in rows]


def json_rows(text: str, *, as_json: bool) -> Rows:
    """Of a list, or of one value to a line. With `as_json`, each cell is JSON text and a list is one cell."""
    values = _json_values(text)

    def cell(value: Any) -> str:
        return json.dumps(value, ensure_ascii=False) if as_json else str(value)

    if values and all(isinstance(each, dict) for each in values):
        keys = list(values[0])
        if any(each.keys() != values[0].keys() for each in values):
            return []
        rows = [[cell(each[key]) for key in keys] for each in values]
        return [keys, *rows]

    def row(value: Any) -> list[str]:
        is_several_cells = isinstance(value, list) and not as_json
        return list(map(cell, value)) if is_several_cells else [cell(value)]

    return list(map(row, values))


def as_delimited(rows: Rows, delimiter: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return text.getvalue()


def as_json_lines(rows: Rows) -> str:
    keys = [json.dumps(key, ensure_ascii=False) for key in rows[0]]
    records = (", ".join(f"{key}: {cell}" for key, cell in zip(keys, row, strict=True)) for row in rows[1:])
    return "".join(f"{{{record}}}\n" for record in records)


def has_header(rows: Rows, count: int | None = None) -> bool:
    """`count` is the number of predictions that are wanted."""
    if len(rows) < 2 or any(rows[0][-1] == row[-1] for row in rows[1:]):
        return False
    odd_one = not is_number(rows[0][-1]) and is_number(rows[1][-1])
    return odd_one or all(map(HEADING.fullmatch, rows[0])) or len(rows) - 1 == count


def is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?|nan|-?inf", cell, re.I))


def is_numbered(rows: Rows) -> bool:
    """Whether the first column counts the rows, in any order."""
    numbers = sorted(int(row[0]) for row in rows if row[0].isascii() and row[0].isdigit() and len(row[0]) < 12)
    return len(numbers) == len(rows) > 0 and numbers == list(range(numbers[0], numbers[0] + len(rows)))


def _delimited(lines: list[str], delimiter: str) -> Rows:
    try:
        return list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:  # its quotes are not those of CSV
        return [[cell.strip().strip('"') for cell in line.split(delimiter)] for line in lines]


def _json_values(text: str) -> list[Any]:
    lines = filter(str.strip, text.split("\n"))
    for form in (text, f"[{','.join(lines)}]"):
        try:
            values = json.loads(form)
        except (ValueError, RecursionError):
            continue
        if isinstance(values, list):
            return values
    return []
