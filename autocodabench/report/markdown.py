"""A result as Markdown, for the Prefect UI."""

import base64
from collections.abc import Mapping
from pathlib import Path

from autocodabench.compiler.rendering import as_cell
from autocodabench.core.results import BatchResult, Finding, Result
from autocodabench.report.files import Offered
from autocodabench.report.summary import Summary, heading_of, number_text, scores_text, summarise

MAX_ITEMS = 200
MAX_ROWS = 50  # the artifact `scores` has the rest, and can be searched
Links = Mapping[Offered, str]  # the address of each file


def as_markdown(result: Result, links: Links | None = None) -> str:
    links = links or {}
    summary = summarise(result)
    grave = [each for each in summary.findings if each.severity != "info" and each.message not in summary.verdict]
    lists = {title: [as_cell(item) for item in items] for title, items in summary.lists.items()}
    # A path in the run folder may hold another run's file by now, so a link takes its place.
    linked = {each.label for each in links}
    facts = [f"**{label}**: {as_cell(value)}" for label, value in summary.facts.items() if label not in linked]
    if links:
        facts.append(f"**Run folder**: {as_cell(result.run_dir)}")
    blocks = [
        f"## {result.outcome.upper()}: {as_cell(result.name)}",
        as_cell(summary.verdict),
        _list([_link(each, address) for each, address in links.items() if each.label]),
        _section("Questions", _list(_questions(summary))),
        _section("Scores", _experiments(result, links) if isinstance(result, BatchResult) else _scores(summary)),
        _section("Errors", _list([_finding(each) for each in grave if each.severity == "error"])),
        _section("Warnings", _list([_finding(each) for each in grave if each.severity == "warning"])),
        _section("This run", _list(facts)),
        _section("Understood", _understood(summary)),
        *(_section(title, _list(items)) for title, items in lists.items()),
        # Indented, as no line can end such a block early.
        _section("Diff", "\n".join(f"    {line}" for line in summary.diff.splitlines()[:500])),
    ]
    return "\n\n".join(filter(None, blocks))


def findings_as_markdown(findings: list[Finding]) -> str:
    """A list, because the UI's tables cut long cells off."""
    return _list([f"**{each.severity}** {_finding(each)}" for each in findings])


def plot_as_markdown(svg: str) -> str:
    """The UI would print an image artifact's whole address under it."""
    return f"![The plot](data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()})"


def _link(file: Offered, address: str) -> str:
    if file.name.endswith(".html"):
        return f"[Open the {file.label.lower()}]({address})"
    return f"[Download the {file.label.lower()}]({address}): {as_cell(Path(file.name).name)}"


def _finding(found: Finding) -> str:
    place = f"{as_cell(found.place)}: " if found.has_place else ""
    return f"{place}{as_cell(found.message)} {as_cell(found.fix)} (`{found.id}`)"


def _questions(summary: Summary) -> list[str]:
    return [
        f"**{as_cell(heading_of(each))}** {as_cell(each.question)} {as_cell(each.suggestion)}"
        for each in summary.questions
    ]


def _understood(summary: Summary) -> str:
    rows = [[as_cell(each.topic), as_cell(each.text), each.place] for each in summary.understood]
    return _table(["Topic", "Decision", "From"], rows, len(rows))


def _scores(summary: Summary) -> str:
    titles = list(dict.fromkeys(title for row in summary.score_table for title in row))
    rows = [[_cell(row.get(title)) for title in titles] for row in summary.score_table]
    return _table(list(map(as_cell, titles)), rows, MAX_ROWS)


def _experiments(result: BatchResult, links: Links) -> str:
    addresses = {str(each.path): address for each, address in links.items()}
    rows = []
    for row in sorted(result.experiments, key=lambda row: row.status == "pass"):
        files = {"report": f"{result.run_dir}/{row.report}", "zip": row.zip_path}
        linked = [f"[{label}]({addresses[path]})" for label, path in files.items() if path in addresses]
        rows.append([as_cell(row.name), row.status, as_cell(scores_text(row.scores)), ", ".join(linked)])
    return _table(["Experiment", "Status", "Scores", "Files"], rows, MAX_ITEMS)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return number_text(value)
    return "" if value is None else as_cell(value)


def _table(titles: list[str], rows: list[list[str]], limit: int) -> str:
    if not rows:
        return ""
    lines = [f"| {' | '.join(cells)} |" for cells in [titles, ["---"] * len(titles), *rows[:limit]]]
    return "\n".join([*lines, *_more(len(rows) - limit)])


def _list(items: list[str]) -> str:
    return "\n".join([*(f"- {item}" for item in items[:MAX_ITEMS]), *_more(len(items) - MAX_ITEMS)])


def _more(count: int) -> list[str]:
    return ["", f"The report has {count} more."] if count > 0 else []


def _section(title: str, content: str) -> str:
    return f"### {title}\n\n{content}" if content else ""
