"""The docs' generated tables are those of the code."""

import pytest
from helpers import ROOT

from autocodabench.core import findings
from autocodabench.spec.reader import fields

TABLES = {
    "static checks": ("checks.md", findings.as_markdown(findings.STATIC)),
    "runtime checks": ("checks.md", findings.as_markdown(findings.RUNTIME)),
    "live checks": ("checks.md", findings.as_markdown(findings.LIVE)),
    "plan fields": ("plans.md", fields.as_markdown()),
}


@pytest.mark.parametrize(("page", "table"), TABLES.values(), ids=TABLES.keys())
def test_the_docs_tables_are_those_of_the_code(page, table):
    assert table in (ROOT / "docs" / page).read_text(encoding="utf-8"), "Run `make docs`."
