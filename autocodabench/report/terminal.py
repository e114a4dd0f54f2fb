"""A result for the terminal."""

import typer

from autocodabench.core.results import Decision, Finding, Question, Result, SolutionRun
from autocodabench.core.text import counted, printable
from autocodabench.report.describing import summarise
from autocodabench.report.summary import grouped, heading_of, scores_text

MAX_FINDINGS = 100
MAX_DIFF_LINES = 200
_COLOURS = {"error": "red", "warning": "yellow", "info": "blue", "pass": "green", "fail": "red", "cancelled": "yellow"}


def as_text(result: Result) -> str:
    summary = summarise(result)
    lists = dict(summary.lists)
    lists["Diff"] = _diff(summary.diff)
    lists["Phases, as the platform will store them (UTC)"] = summary.schedule
    lists["Leaderboard"] = summary.board.as_lines() if summary.board else []
    lists["Scores"] = [_scores(run, getattr(result, "task_names", {})) for run in summary.runs]
    summary.add_facts({"Checks": summary.verdict_keys})
    blocks = [
        _block("Understood", _decisions(summary.understood)),
        _block("Questions", list(map(_question, summary.questions[:MAX_FINDINGS]))),
        _block("Findings", _findings(summary.findings)),
    ]
    blocks += [_block(title, list(map(printable, items))) for title, items in lists.items()]
    status = typer.style(result.outcome.upper(), _COLOURS[result.outcome], bold=True)
    headline = f"{status} {printable(result.name)}: {printable(summary.verdict)}"
    facts = [f"  {label + ':':16}{printable(value)}" for label, value in summary.facts.items()]
    blocks.append("\n".join([headline, *facts]))
    return "\n\n".join(filter(None, blocks))


def _decisions(decisions: list[Decision]) -> list[str]:
    width = max((len(each.topic) for each in decisions), default=0)
    return [
        typer.style(f"{each.place:9} ", dim=True) + printable(f"{each.topic:{width}}  {each.text}")
        for each in decisions
    ]


def _question(question: Question) -> str:
    return printable(f"{heading_of(question)}\n    {question.question}\n    Suggested: {question.suggestion}")


def _findings(findings: list[Finding]) -> list[str]:
    return [_group(group) for group in grouped(findings)]


def _group(group: list[Finding]) -> str:
    """One heading, and a fix that several share once."""
    first, shown = group[0], group[:MAX_FINDINGS]
    severity = typer.style(first.severity, _COLOURS[first.severity])
    if len(group) == 1:
        lines = [first.message, first.fix]
    else:
        lines = []
        for advice in dict.fromkeys(each.fix for each in shown):
            lines += [_placed(each) for each in shown if each.fix == advice]
            lines.append(f"  {advice}")
    if len(group) > len(shown):
        lines.append(f"and {len(group) - len(shown)} more; --json lists all")
    where = printable(first.place) if len(group) == 1 else f"in {len(group)} places"
    heading = f"{severity} {where}" if any(each.has_place for each in group) else severity
    return "\n    ".join([f"{heading} [{first.id}]", *map(printable, lines)])


def _placed(found: Finding) -> str:
    return f"{found.place}: {found.message}" if found.has_place else found.message


def _diff(diff: str) -> list[str]:
    lines = diff.splitlines()
    if len(lines) > MAX_DIFF_LINES:
        rest = counted(len(lines) - MAX_DIFF_LINES, "more line")
        return [*lines[:MAX_DIFF_LINES], f"and {rest}, in the report"]
    return lines


def _scores(run: SolutionRun, task_names: dict[str, str]) -> str:
    name = run.solution if run.task == "" else f"{run.solution}, task {run.task}"
    if str(run.task) in task_names:
        name += f" ({task_names[str(run.task)]})"
    return f"{name}: {scores_text(run.scores)}"


def _block(title: str, items: list[str]) -> str:
    if not items:
        return ""
    return "\n".join([typer.style(title, bold=True), *(f"  {item}" for item in items)])
