"""What a batch asks of one experiment beyond its arguments. None of it is a reason to run that experiment again."""

from pydantic import Field

from autocodabench.core.findings import finding
from autocodabench.core.results import Record, Result, Scores
from autocodabench.core.text import listing

MISSED = "expected-missed"


class Expected(Record):
    """The score that an experiment should get."""

    metric: str
    score: float = Field(allow_inf_nan=False)
    tolerance: float = Field(default=0, ge=0, allow_inf_nan=False)

    def missed_by(self, scores: Scores) -> str | None:
        score = scores.get(self.metric)
        if score is not None and abs(score - self.score) <= self.tolerance + 1e-12:
            return None
        found = f"is not among its scores ({listing(scores)})" if score is None else f"is {score:.10g}"
        return f"{self.metric} {found}; expected {self.score:.10g} ± {self.tolerance:g}."


class Assignment(Record):
    """A run outside any batch has the empty one."""

    name: str = ""  # as in the manifest
    expected: Expected | None = None
    last_score: float | None = None  # of an approach or a search, for its evaluator to compare with

    def miss_of(self, result: Result) -> str | None:
        """How a pass misses the expected score, if it does."""
        return self.expected.missed_by(result.main_scores()) if self.expected and result.status == "pass" else None

    def judge(self, result: Result) -> Result:
        """The result as it is shown. The stored one stays a pass, so that a new expectation needs no new run."""
        miss = self.miss_of(result)
        if not miss:
            return result
        fix = "If the new score is right, change `expected` in the manifest."
        findings = [finding(MISSED, miss, fix, "."), *result.findings]
        return result.model_copy(update={"status": "fail", "error": miss, "findings": findings})
