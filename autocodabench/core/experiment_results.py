"""What approach and search report. These keys are a public format: add to them, never change them."""

from typing import Any, Literal

from autocodabench.core.results import ImageResult, Record, Scores

NOT_ENDED = "It has not ended."  # of an approach that still runs, or was cut short


class Standing(Record):
    """Where one approach stands at its end."""

    approach_id: str
    round: int
    score: float | None
    status: Literal["completed", "failed"]
    submissions: int
    iterations: int
    seconds_used: float
    ended: str
    began: float
    progress: list[tuple[float, float]]  # when, in seconds since 1970, and the best score from then on
    commits: list[tuple[str, str]]
    timeline: list[tuple[float, float]] = []  # the same by the seconds of its budget, so without downtime
    failures: list[str] = []  # the last few different ones
    closing_words: str = ""
    tokens: int = 0
    cost: float | None = None


def timeline_from(progress: list[tuple[float, float]], began: float, seconds_used: float) -> list[tuple[float, float]]:
    """For a run that kept no timeline."""
    return [(min(max(0, when - began), seconds_used), score) for when, score in progress]


class PreflightCheck(Record):
    """One thing that the evaluator was tried with before the budget started."""

    name: str
    outcome: str
    sound: bool


class Comparison(Record):
    """What the evaluator's is_better says of the best score, against that of the last batch."""

    last_score: float
    is_worse: bool


class ExperimentResult(ImageResult):
    """The result of search."""

    best: dict[str, Any] | None = None
    best_solution_path: str | None = None
    ranking: list[Standing] = []
    preflight: list[PreflightCheck] = []
    comparison: Comparison | None = None

    def main_scores(self) -> Scores:
        return {"score": self.best["score"]} if self.best else {}

    def ending_of(self, standing: Standing) -> str:
        return standing.ended.replace(NOT_ENDED, "It was cancelled.") if self.cancelled else standing.ended


class ApproachResult(ExperimentResult):
    """The result of approach."""

    approach_dir: str | None = None
    submissions: int = 0
