"""A result as Markdown, for the Prefect UI."""

from autocodabench.compiler.rendering import as_cell
from autocodabench.core.results import Result
from autocodabench.report.summary import heading_of, summarise


def as_markdown(result: Result) -> str:
    summary = summarise(result)
    lines = [f"## {result.status.upper()}: {as_cell(result.name)}", "", as_cell(summary.verdict), ""]
    if summary.understood:
        lines += ["### Understood", "", "| Topic | Decision | From |", "|---|---|---|"]
        lines += [f"| {as_cell(each.topic)} | {as_cell(each.text)} | {each.place} |" for each in summary.understood]
        lines.append("")
    if summary.questions:
        lines += ["### Questions", ""]
        for each in summary.questions[:200]:
            lines.append(f"- **{as_cell(heading_of(each))}** {as_cell(each.question)} {as_cell(each.suggestion)}")
        lines.append("")
    if summary.facts and (summary.understood or summary.questions):
        lines += ["### This run", ""]
    lines += [f"- **{label}**: {as_cell(value)}" for label, value in summary.facts.items()]
    for title, items in summary.lists.items():
        lines += ["", f"### {title}", "", *(f"- {as_cell(item)}" for item in items[:200])]
    if summary.diff:  # indented, as no line can end such a block early
        lines += ["", "### Diff", "", *(f"    {line}" for line in summary.diff.splitlines()[:500])]
    return "\n".join(lines)
