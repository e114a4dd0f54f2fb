"""A result in words and tables, from which every view of it is made."""

from collections.abc import Callable
from dataclasses import dataclass, field

from autocodabench.core.results import (
    CompetitionResult,
    Decision,
    Finding,
    Question,
    Scores,
    SolutionRun,
)
from autocodabench.core.text import shorten
from autocodabench.report import leaderboard

Words = Callable[[str], str]  # rewords advice for its reader, who may have a form and no flags


@dataclass
class Summary:
    """A result in words and tables, for the terminal, the UI and the report alike."""

    verdict: str
    understood: list[Decision] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    facts: dict[str, str] = field(default_factory=dict)
    lists: dict[str, list[str]] = field(default_factory=dict)
    schedule: list[str] = field(default_factory=list)  # for the terminal; the report draws it
    verdict_keys: str = ""  # for the terminal, where a script may look for them
    runs: list[SolutionRun] = field(default_factory=list)
    score_table: list[dict[str, object]] = field(default_factory=list)
    plot: str | None = None  # SVG
    board: leaderboard.Board | None = None
    diff: str = ""

    def add_facts(self, facts: dict[str, object]) -> None:
        """Empty ones are left out."""
        self.facts |= {label: str(value) for label, value in facts.items() if value}

    def add_lists(self, lists: dict[str, list[str]]) -> None:
        self.lists |= {title: items for title, items in lists.items() if items}

    def add_runs(self, runs: list[SolutionRun], result: CompetitionResult) -> None:
        self.runs = runs
        for run in runs:
            task = {} if run.task == "" else {"task": result.task_name(run.task)}
            self.score_table.append({"solution": run.solution, **task, **run.scores})


def with_its_fix(reason: str, findings: list[Finding]) -> str:
    """A reason often quotes a finding's message. Its fix belongs there too."""
    fixes = [each.fix for each in findings if each.severity == "error" and each.message in reason]
    return " ".join([reason, *(fix for fix in dict.fromkeys(fixes) if fix not in reason)])


def grouped(findings: list[Finding]) -> list[list[Finding]]:
    """Like findings together, in the order of each kind's first."""
    groups: dict[tuple[str, str], list[Finding]] = {}
    for each in findings:
        groups.setdefault((each.severity, each.id), []).append(each)
    return list(groups.values())


def heading_of(question: Question) -> str:
    """Where a question comes from."""
    if question.line is None:
        return question.field
    return f'Line {question.line}: "{shorten(question.quote, 300)}"'


def scores_text(scores: Scores) -> str:
    return ", ".join(f"{key} {number_text(value)}" for key, value in scores.items())


def number_text(value: float) -> str:
    is_tiny = 0 < abs(value) < 1e-4  # six decimals would show too little of it
    return f"{value:.3g}" if is_tiny else f"{value:.6f}".rstrip("0").rstrip(".")
