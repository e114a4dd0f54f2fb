"""What an experimenter may ask of the controller: a grading, a comparison, and GPUs. Nothing it sends is trusted."""

import base64
import hashlib
import json
import math
import re
import threading
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from autocodabench.core.errors import InputError
from autocodabench.experiments.budget import Budget
from autocodabench.experiments.grader import Candidate, Graded, Grader
from autocodabench.experiments.ledger import Entry, Ledger
from autocodabench.experiments.sessions import GpuSessions, visible
from autocodabench.experiments.setup import Setup

MAX_SUBMISSION_BYTES = 16 * 1024**2
MAX_NESTING = 100
GRACE_SECONDS = 10  # for a grading that is under way at the deadline
_NOT_FINITE = re.compile(r"\s*[+-]?(nan|inf|infinity)\s*", re.I)
_VAGUE = re.compile(r"v\d|(retry|rerun|tuned?|updated?|fix|bugfix|debug|minor|small|delay)\b", re.I)


class Refused(Exception):
    """An HTTP status, and a text for the experimenter."""

    def __init__(self, status: int, text: str) -> None:
        super().__init__(status, text)
        self.status = status
        self.text = text


class Service:
    """Answers one experimenter's requests."""

    def __init__(
        self,
        setup: Setup,
        approach_id: str,
        grader: Grader,
        ledger: Ledger,
        budget: Budget,
        gpus: GpuSessions,
        on_best: Callable[[Entry], None],
    ) -> None:
        self._setup = setup
        self._id = approach_id
        self._grader = grader
        self._ledger = ledger
        self._budget = budget
        self._gpus = gpus
        self._on_best = on_best
        self._grading = threading.Lock()

    def answer(self, kind: str, body: dict[str, Any]) -> tuple[int, Any]:
        handlers: dict[str, Callable[[dict[str, Any]], object]] = {
            "grade": self._grade,
            "is_better": self._is_better,
            "gpu_info": lambda _: {"gpus": self._gpus.info()},
            "gpu_hold": self._hold_gpus,
            "gpu_release": lambda body: self.release_gpus(str(body["token"])),
        }
        try:
            if body.get("approach_id", self._id) != self._id:
                raise Refused(400, f"You may act only as {self._id}.")
            if kind not in handlers:
                raise Refused(404, "No such path.")
            return 200, handlers[kind](body)
        except Refused as refusal:
            return refusal.status, refusal.text
        except (KeyError, TypeError, ValueError, AttributeError, RecursionError) as error:
            return 400, f"The request cannot be used ({type(error).__name__})."

    def release_gpus(self, token: str | None = None) -> None:
        with self._grading:  # a grading on these GPUs ends first
            self._gpus.release(token)

    def _grade(self, body: dict[str, Any]) -> dict[str, Any]:
        candidate = self._candidate(body)
        with self._grading:
            if self._budget.left <= 0:
                raise Refused(403, "The time budget is spent.")
            if self._setup.lead.target_reached:
                raise Refused(403, self._setup.lead.target_reached)
            best = self._ledger.best["score"] if self._ledger.best else None
            seconds = min(self._setup.grader_seconds, self._budget.left + GRACE_SECONDS)
            gpus = self._gpus.held_under(body.get("gpu_lock_token"))
            graded = self._grader.grade(candidate, best, seconds, gpus)
            graded.public_metrics = _strict(graded.public_metrics)
            graded.graded_at = graded.graded_at or _now()
            entry = _entry(candidate, graded)
            self._ledger.add(entry, better=graded.better)
            if graded.better:
                self._on_best(entry)
                self._setup.lead.offer(entry, self._grader.rank)
            self._setup.lead.heed(opt_target_met=self._ledger.has_met_target)
        if graded.failed:
            raise Refused(500, graded.error)
        return graded.model_dump(exclude={"better", "failed"}) | {"best_result_updated": graded.better}

    def _candidate(self, body: dict[str, Any]) -> Candidate:
        content, git = base64.b64decode(body["content"]), body["git"]
        metadata = _strict(body["metadata"]) if isinstance(body.get("metadata"), dict) else {}
        commit = {
            "code_git_hash": git["hash"] and str(git["hash"])[:64],
            "code_git_dirty": git["dirty"] and True,
            "code_commit_message": str(git["message"])[:2000],
        }
        solution = _solution_in(content)
        path = str(body["submission_path"])
        return Candidate(self._id, path, content, solution, metadata, commit, non_finite_place(solution))

    def _is_better(self, body: dict[str, Any]) -> dict[str, bool]:
        try:
            improvements = self._grader.improvements([float(body["old_score"]), float(body["new_score"])])
        except InputError:
            raise Refused(500, "The evaluator crashed.") from None
        return {"is_better": len(improvements) == 2}

    def _hold_gpus(self, body: dict[str, Any]) -> dict[str, str | None]:
        try:
            ids = self._gpus.checked(body["gpu_ids"])
        except ValueError as error:
            raise Refused(400, str(error)) from None
        return {"token": self._gpus.try_hold(ids), "visible": visible(ids, self._gpus.allowed)}


def _entry(candidate: Candidate, graded: Graded) -> Entry:
    """Solvers rely on these keys, in this order."""
    return {
        "approach_id": candidate.approach_id,
        "description": candidate.solution["description"].strip(),
        **graded.model_dump(include={"score", "valid", "opt_target_met"}),
        "notes": graded.message,
        "error": graded.error,
        "public_metrics": graded.public_metrics,
        "submission_path": candidate.path,
        "submission_sha256": hashlib.sha256(candidate.content).hexdigest(),
        "solution": candidate.solution,
        "evaluated_at": _now(),
        "controller_status": "secure_graded",
        **candidate.commit,
        "metadata": candidate.metadata,
    }


def _solution_in(content: bytes) -> dict[str, Any]:
    if len(content) > MAX_SUBMISSION_BYTES:
        raise Refused(413, "The submission is larger than 16 MiB.")
    try:
        solution = _strict(json.loads(content))
    except (ValueError, RecursionError) as error:
        raise Refused(400, f"The submission is not usable JSON: {error}") from None
    description = solution.get("description") if isinstance(solution, dict) else None
    text = description.strip() if isinstance(description, str) else ""
    if len(text) < 80 or len(text.split()) < 12 or _VAGUE.match(text):
        raise Refused(
            400,
            "The submission must be a JSON object whose description stands alone: the method, key choices and"
            " parameters, in at least 80 characters and 12 words, and no version label or change note.",
        )
    return dict(solution)


def _strict(value: Any, depth: int = 0) -> Any:
    """NaN and infinities as text, since strict JSON has no such numbers."""
    if depth > MAX_NESTING:
        raise ValueError(f"it is nested over {MAX_NESTING} deep")
    if isinstance(value, dict):
        return {key: _strict(each, depth + 1) for key, each in value.items()}
    if isinstance(value, list):
        return [_strict(each, depth + 1) for each in value]
    return json.dumps(value) if isinstance(value, float) and not math.isfinite(value) else value


def non_finite_place(value: Any) -> str:
    """Such as ["circles"][3][0], or empty. `_strict` has made these numbers text, which float() would read too."""
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(each, str) and _NOT_FINITE.fullmatch(each):
                return f"[{json.dumps(key)[:80]}]"
            if isinstance(each, dict | list) and (place := non_finite_place(each)):
                return f"[{json.dumps(key)[:80]}]{place}"
    return ""


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
