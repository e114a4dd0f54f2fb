"""The docs' generated tables are those of the code."""

import pytest
from helpers import ROOT

from autocodabench.core import findings
from autocodabench.spec.reader import fields

TABLES = [*map(findings.as_markdown, (findings.STATIC, findings.RUNTIME, findings.LIVE)), fields.as_markdown()]


@pytest.mark.parametrize("table", TABLES, ids=["static checks", "runtime checks", "live checks", "plan fields"])
def test_the_docs_tables_are_those_of_the_code(table):
    assert any(table in page.read_text(encoding="utf-8") for page in ROOT.glob("docs/*.md")), "Run `make docs`."
