"""The approaches that have finished, in the evaluator's order, and the files through which later rounds read them."""

import json
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from autocodabench.core.experiment_results import Standing
from autocodabench.core.files import write_atomically
from autocodabench.core.results import Failure, Finding
from autocodabench.experiments.ledger import BEST, Entry
from autocodabench.experiments.problem import Hypothesis
from autocodabench.experiments.setup import Setup

RANKING = "round_state/ranked_past_best_solutions.jsonl"
_FROM_THE_LEDGER = ("submission_path", "evaluated_at", "code_git_hash", "code_git_dirty", "code_commit_message")


class Finished(NamedTuple):
    """An approach that has ended."""

    standing: Standing
    hypothesis: Hypothesis
    best: Entry | None
    findings: list[Finding]


@dataclass(frozen=True)
class Ranking:
    """All rounds so far. Each round makes a new one."""

    finished: list[Finished] = field(default_factory=list)  # in the order in which they began
    ranked: list[Finished] = field(default_factory=list)  # the best first, and those without a valid result last
    round_state: dict[str, str] = field(default_factory=dict)  # the files that later rounds may read

    @property
    def approach_ids(self) -> list[str]:
        return [each.standing.approach_id for each in self.finished]

    @property
    def best(self) -> Entry | None:
        return self.ranked[0].best if self.ranked else None

    def require_result(self) -> None:
        if self.best is None:
            endings = [each.standing.ended for each in self.ranked[:1]]
            raise Failure(" ".join(["No submission was valid.", *endings]))


def announce(setup: Setup, round: int, hypotheses: list[Hypothesis]) -> None:
    approaches = [{"id": each.id_in(round), "name": each.name, "description": each.text} for each in hypotheses]
    line = json.dumps({"round_number": round, "approaches": approaches}) + "\n"
    for name in ("round_state/current_round_approaches.jsonl", _announcement(round)):
        write_atomically(setup.folder.path / name, line)


def rank_round(setup: Setup, earlier: Ranking, round: int, ended: list[Finished]) -> Ranking:
    finished = [*earlier.finished, *ended]
    scored = [each for each in finished if each.best]
    unscored = [each for each in finished if not each.best]
    if len(scored) > 1:
        with setup.grader("ranking", setup.mounts) as grader:
            places = grader.rank([each.standing.score or 0 for each in scored])
        scored = [scored[place] for place in places]
    ranked = [*scored, *unscored]
    setup.lead.settle([each.best for each in scored if each.best])
    round_state = earlier.round_state | {RANKING: json.dumps({"entries": list(map(_entry, ranked))}) + "\n"}
    write_atomically(setup.folder.path / RANKING, round_state[RANKING])
    announcement = setup.folder.path / _announcement(round)
    if announcement.exists():
        round_state[_announcement(round)] = announcement.read_text()
    return Ranking(finished, ranked, round_state)


def _announcement(round: int) -> str:
    return f"round_state/round_{round}_approaches.jsonl"


def _entry(finished: Finished) -> dict[str, Any]:
    """Solvers rely on these keys."""
    standing = finished.standing
    folder = f"approach_details/{standing.approach_id}"
    record = finished.best or {}
    return {
        "approach_id": standing.approach_id,
        "loop_index": standing.round,
        "initial_hypothesis_name": finished.hypothesis.name,
        "initial_hypothesis_description": finished.hypothesis.text,
        "description": record.get("description", ""),
        "status": standing.status,
        "completed_at": record.get("evaluated_at"),
        "score": standing.score,
        "trusted": bool(record),
        "result_path": f"{folder}/{BEST}" if record else None,
        "approach_dir": folder,
        **{key: record.get(key) for key in _FROM_THE_LEDGER},
    }
