"""What went wrong in an approach's iterations, and whether another try can help."""

import re

from autocodabench.core.text import shorten
from autocodabench.experiments.ledger import Entry

SAME_FAILURES = 3


class FailuresInARow:
    """The last few failures since an iteration went well."""

    def __init__(self) -> None:
        self._recent: list[tuple[str, str]] = []  # the code's state, and the error

    def add(self, code_state: str, error: str) -> None:
        self._recent = [*self._recent, (code_state, error)][-SAME_FAILURES:]

    def clear(self) -> None:
        self._recent = []

    @property
    def last(self) -> str | None:
        return self._recent[-1][1] if self._recent else None

    @property
    def is_stuck(self) -> bool:
        """Whether the same failure keeps coming with unchanged code."""
        # Numbers are left out, as times and addresses differ from run to run.
        kinds = {(code_state, re.sub(r"\d[\w.]*", "", error)) for code_state, error in self._recent}
        return len(self._recent) == SAME_FAILURES and len(kinds) == 1


def why_invalid(entry: Entry) -> str:
    distinct = dict.fromkeys([entry["error"], entry["notes"]])
    told = [shorten(str(text).strip(), 300) for text in distinct if text]
    return " ".join(told) or "the evaluator gave no reason."
