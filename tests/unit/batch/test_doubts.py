"""A batch's table of scores shows which of them are in doubt."""

import csv
from pathlib import Path
from types import SimpleNamespace

from autocodabench.batch.rows import row_of
from autocodabench.batch.table import write_table
from autocodabench.core.batch_results import BatchResult
from autocodabench.core.findings import finding
from autocodabench.core.results import ReformatResult
from autocodabench.report.describing import summarise


def row(name, port, severity=None):
    findings = [finding("old-defaults", "SVC()", "Pin it.").model_copy(update={"severity": severity})] * bool(severity)
    result = ReformatResult(status="pass" if port else "fail", port=port, findings=findings)
    return row_of(SimpleNamespace(name=name, request=SimpleNamespace(command="reformat"), expected=None), result)


ROWS = [
    row("warned", "verified", "warning"),
    row("noted", "unchanged", "info"),
    row("edited", "unverified"),
    row("failed", None, "warning"),
]


def test_doubts_are_counted_and_named_though_the_batch_failed():
    summary = summarise(BatchResult(status="fail", error="One failed.", experiments=ROWS))
    assert (summary.facts["Unverified"], summary.facts["Possibly old"]) == ("1", "1")
    assert summary.lists["Possibly old code, which ran with today's defaults"] == ["warned"]


def test_the_spreadsheet_marks_them():
    write_table(Path("results.csv"), ROWS, [])
    table = csv.DictReader(Path("results.csv").read_text().splitlines())
    assert [each["old_defaults"].lower() for each in table] == ["true", "false", "false", "false"]
