"""Print the code's own tables into the docs, between their markers."""

import re
from pathlib import Path

from autocodabench.core import findings
from autocodabench.spec.reader import fields

TABLES = {
    "static checks": findings.as_markdown(findings.STATIC),
    "runtime checks": findings.as_markdown(findings.RUNTIME),
    "live checks": findings.as_markdown(findings.LIVE),
    "plan fields": fields.as_markdown(),
}

for page in Path(__file__).parents[1].glob("docs/*.md"):
    text = page.read_text(encoding="utf-8")
    marked = r"(?s)(<!-- table: (.*?) -->\n).*?(<!-- end -->)"
    page.write_text(re.sub(marked, lambda found: found[1] + TABLES[found[2]] + found[3], text), encoding="utf-8")
