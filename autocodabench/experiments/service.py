"""What an experimenter may ask of the controller: a grading, a comparison, and GPUs. Nothing it sends is trusted."""

import base64
import hashlib
import json
import logging
import math
import re
import secrets
import threading
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from autocodabench.errors import InputError
from autocodabench.experiments.budget import Budget
from autocodabench.experiments.gpus import GpuPool, driver_count, memory_of
from autocodabench.experiments.grader import EvaluatorFailed, Grader
from autocodabench.experiments.ledger import Entry, Ledger
from autocodabench.experiments.workspace import Workspace
from autocodabench.settings import settings

log = logging.getLogger("autocodabench")
MAX_SUBMISSION_BYTES = 16 * 1024**2
MAX_NESTING = 100
GRACE_SECONDS = 10  # for a grading that is under way at the deadline
_VAGUE = re.compile(r"v\d|(retry|rerun|tuned?|updated?|fix|bugfix|debug|minor|small|delay)\b", re.I)
_SHOWN = ("score", "valid", "opt_target_met", "message", "error", "public_metrics", "graded_at")


class Refused(Exception):
    """An HTTP status, and a text for the experimenter."""


class Service:
    def __init__(
        self, workspace: Workspace, grader: Grader, ledger: Ledger, budget: Budget, pool: GpuPool | None, image: str
    ) -> None:
        self._workspace, self._grader, self._ledger, self._budget, self._pool, self._image = (
            workspace,
            grader,
            ledger,
            budget,
            pool,
            image,
        )
        self._grader_seconds = settings().grader_seconds
        self._grading, self._holding = threading.Lock(), threading.Lock()
        self._held: dict[str, tuple[list[int], Callable[[], None]]] = {}

    def answer(self, kind: str, body: dict[str, Any]) -> tuple[int, Any]:
        handlers = {
            "grade": self._grade,
            "is_better": self._is_better,
            "gpu_info": self._gpu_info,
            "gpu_hold": self._gpu_hold,
            "gpu_release": self._gpu_release,
        }
        try:
            if body.get("approach_id", self._workspace.id) != self._workspace.id:
                raise Refused(400, f"You may act only as {self._workspace.id}.")
            return (200, handlers[kind](body)) if kind in handlers else (404, "No such path.")
        except Refused as refusal:
            return refusal.args[0], refusal.args[1]
        except (KeyError, TypeError, ValueError, AttributeError, RecursionError) as error:
            return 400, f"The request cannot be used ({type(error).__name__})."

    def release_gpus(self) -> None:
        for token in list(self._held):
            self._gpu_release({"token": token})

    def _grade(self, body: dict[str, Any]) -> dict[str, Any]:
        content = base64.b64decode(body["content"])
        solution, metadata = (
            _solution_in(content),
            _strict(body["metadata"]) if isinstance(body.get("metadata"), dict) else {},
        )
        context = {"workspace_root": "/workspace", "approach_id": self._workspace.id, "metadata": metadata}
        path, git = str(body["submission_path"]), body["git"]
        commit = {
            "code_git_hash": git["hash"] and str(git["hash"])[:64],
            "code_git_dirty": git["dirty"] and True,
            "code_commit_message": str(git["message"])[:2000],
        }
        with self._grading:
            if self._budget.left <= 0:
                raise Refused(403, "The time budget is spent.")
            best, seconds = self._ledger.best, min(self._grader_seconds, self._budget.left + GRACE_SECONDS)
            request = {
                "name": path,
                "content": body["content"],
                "context": context,
                "best": best and best["score"],
                "seconds": seconds,
            }
            try:
                graded, failed = self._grader.grade(request, self._gpu_job(body.get("gpu_lock_token"))), False
            except EvaluatorFailed as failure:
                graded, failed = (
                    {
                        "score": None,
                        "valid": False,
                        "opt_target_met": False,
                        "message": "",
                        "error": str(failure),
                        "public_metrics": {},
                        "better": False,
                    },
                    True,
                )
            graded |= {
                "public_metrics": _strict(graded["public_metrics"]),
                "graded_at": graded.get("graded_at") or _now(),
            }
            entry: Entry = {
                "approach_id": self._workspace.id,
                "description": solution["description"].strip(),
                **{key: graded[key] for key in ("score", "valid", "opt_target_met")},
                "notes": graded["message"],
                "error": graded["error"],
                "public_metrics": graded["public_metrics"],
                "submission_path": path,
                "submission_sha256": hashlib.sha256(content).hexdigest(),
                "solution": solution,
                "evaluated_at": _now(),
                "controller_status": "secure_graded",
                **commit,
                "metadata": metadata,
            }
            self._ledger.add(entry, better=graded["better"])
        if graded["better"]:
            self._workspace.milestone(f"New best score: {graded['score']!r} (submission {self._ledger.count}).")
        if failed:
            raise Refused(500, graded["error"])
        return {key: graded[key] for key in _SHOWN} | {"best_result_updated": graded["better"]}

    def _is_better(self, body: dict[str, Any]) -> dict[str, bool]:
        try:
            return {
                "is_better": len(self._grader.improvements([float(body["old_score"]), float(body["new_score"])])) == 2
            }
        except InputError:
            raise Refused(500, "The evaluator crashed.") from None

    def _gpu_info(self, body: dict[str, Any]) -> dict[str, Any]:
        holders = self._pool.holders() if self._pool else {}
        return {
            "gpus": [
                {"id": gpu, "locked_by": holders.get(gpu), **memory_of(gpu)}
                for gpu in (self._pool.ids if self._pool else [])
            ]
        }

    def _gpu_hold(self, body: dict[str, Any]) -> dict[str, str | None]:
        ids, allowed = list(dict.fromkeys(body["gpu_ids"])), self._pool.ids if self._pool else []
        if not self._pool or not ids or not set(ids) <= set(allowed):
            raise Refused(400, f"The GPUs allowed here are {allowed}, not {ids}.")
        with self._holding:
            if not (release := self._pool.try_hold(ids, self._workspace.id, self._image)):
                return {"token": None}
            self._held[token := secrets.token_hex(16)] = ids, release
        # A container numbers the devices that it has from 0.
        return {"token": token, "visible": ",".join(str(allowed.index(gpu) if driver_count() else gpu) for gpu in ids)}

    def _gpu_release(self, body: dict[str, Any]) -> dict[str, Any]:
        with self._grading, self._holding:  # a grading on these GPUs ends first
            if held := self._held.pop(body["token"], None):
                held[1]()
        return {}

    def _gpu_job(self, token: object) -> dict[str, Any] | None:
        if not isinstance(token, str) or token not in self._held:
            return None
        ids = self._held[token][0]
        visible = [sorted(ids).index(gpu) for gpu in ids] if driver_count() else ids
        return {
            "gpus": tuple(ids) if driver_count() else (),
            "env": {"CUDA_VISIBLE_DEVICES": ",".join(map(str, visible))},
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


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
