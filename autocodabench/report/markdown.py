"""A result as Markdown, for the Prefect UI."""

import base64
import re
from collections.abc import Mapping
from pathlib import Path

from autocodabench.compiler.rendering import as_cell
from autocodabench.core.batch_results import BatchResult
from autocodabench.core.results import Finding, Result
from autocodabench.report.describing import summarise
from autocodabench.report.files import Offered
from autocodabench.report.summary import Summary, Words, heading_of, number_text, scores_text, with_its_fix

MAX_ITEMS = 200
NAMING = ("solution", "task", "approach_id", "entry", "name")  # the columns that say whose scores these are
Links = Mapping[Offered, str]  # the address of each file


def as_markdown(result: Result, links: Links | None = None, words: Words | None = None) -> str:
    links = links or {}
    summary = summarise(result, words)
    grave = [each for each in summary.findings if each.severity != "info" and each.message not in summary.verdict]
    # A path in the run folder may hold another run's file by now, so a link takes its place.
    linked = {each.label for each in links}
    facts = [f"**{label}**: {as_cell(value)}" for label, value in summary.facts.items() if label not in linked]
    if links:
        facts.append(f"**Run folder**: {as_cell(result.run_dir)}")
    blocks = [
        f"## {result.outcome.upper()}: {as_cell(result.name)}",
        as_cell(with_its_fix(summary.verdict, summary.findings)),
        _list([_link(each, address) for each, address in links.items() if each.label]),
        _section("Questions", _questions(summary)),
        _section("Scores", _experiments(result, links) if isinstance(result, BatchResult) else _scores(summary)),
        _section("Errors", [_finding(each) for each in grave if each.severity == "error"]),
        _section("Warnings", [_finding(each) for each in grave if each.severity == "warning"]),
        _section("This run", facts),
        _section("Understood", _understood(summary)),
        *(_section(title, list(map(_item, items))) for title, items in summary.lists.items()),
    ]
    if summary.diff:  # indented, as no line can end such a block early
        blocks += ["### Diff", "\n".join(f"    {line}" for line in summary.diff.splitlines()[:500])]
    return "\n\n".join(filter(None, blocks))


def findings_as_markdown(findings: list[Finding]) -> str:
    return _list([f"**{each.severity}** {_finding(each)}" for each in findings])


def plot_as_markdown(svg: str) -> str:
    """The UI would print an image artifact's whole address under it."""
    return f"![The plot](data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()})"


def _link(file: Offered, address: str) -> str:
    if file.name.endswith(".html"):
        return f"[Open the {file.label.lower()}]({address})"
    return f"[Download the {file.label.lower()}]({address}): {as_cell(Path(file.name).name)}"


def _item(text: str) -> str:
    """One that starts with "1." would start a list of its own."""
    return re.sub(r"^(\d+)\.", r"\1\\.", as_cell(text))


def _finding(found: Finding) -> str:
    place = f"{as_cell(found.place)}: " if found.has_place else ""
    return f"{place}{as_cell(found.message)} {as_cell(found.fix)} (`{found.id}`)"


def _questions(summary: Summary) -> list[str]:
    return [
        f"**{as_cell(heading_of(each))}** {as_cell(each.question)} {as_cell(each.suggestion)}"
        for each in summary.questions
    ]


def _understood(summary: Summary) -> list[str]:
    return [f"**{as_cell(each.topic)}**: {as_cell(each.text)} ({each.place})" for each in summary.understood]


def _scores(summary: Summary) -> list[str]:
    items = []
    for row in summary.score_table:
        cells = {title: _cell(value) for title, value in row.items() if value not in (None, "")}
        naming = [cells.pop(title) for title in list(cells) if title.lower() in NAMING]
        rest = ", ".join(f"{as_cell(title)} {cell}" for title, cell in cells.items())
        items.append(f"**{', '.join(naming)}**: {rest}" if naming else rest)
    return items


def _experiments(result: BatchResult, links: Links) -> list[str]:
    """Those that did not pass come first."""
    addresses = {str(each.path): address for each, address in links.items()}
    items = []
    for row in sorted(result.experiments, key=lambda row: row.status == "pass"):
        files = {"report": f"{result.run_dir}/{row.report}", "zip": row.zip_path}
        linked = [f"[{label}]({addresses[path]})" for label, path in files.items() if path in addresses]
        parts = [row.status, as_cell(scores_text(row.scores)), *linked]
        items.append(f"**{as_cell(row.name)}**: {', '.join(filter(None, parts))}")
    return items


def _cell(value: object) -> str:
    return number_text(value) if isinstance(value, float) else as_cell(value)


def _list(items: list[str]) -> str:
    """Everything is a list, because the UI cuts a table's long cells off, or draws them over its side bar."""
    more = ["", f"The report has {len(items) - MAX_ITEMS} more."] if len(items) > MAX_ITEMS else []
    return "\n".join([*(f"- {item}" for item in items[:MAX_ITEMS]), *more])


def _section(title: str, items: list[str]) -> str:
    return f"### {title}\n\n{_list(items)}" if items else ""
