"""What is asked of a loaded evaluator, and how its answers are read."""

from __future__ import annotations

import base64
import functools
import math
import os
from typing import Any


class NoScore(Exception):
    """The evaluator returned, but not what it should."""


def grade(evaluator: Any, request: dict[str, Any]) -> dict[str, Any]:
    if request["non_finite"] and not allows_non_finite(evaluator):
        return invalid(f"The candidate holds a number that is not finite, at {request['non_finite']}.")
    path = "/tmp/submission/" + os.path.basename(request["name"])
    os.mkdir(os.path.dirname(path))
    with open(path, "wb") as file:
        file.write(base64.b64decode(request["content"]))
    verdict = read_result(evaluator.grade_submission(path, request["context"]))
    best = request["best"]
    verdict["better"] = verdict["valid"] and (best is None or beats(evaluator, verdict["score"], best))
    return verdict


def allows_non_finite(evaluator: Any) -> bool:
    return getattr(evaluator, "ALLOW_NON_FINITE", False) is True


def invalid(reason: str) -> dict[str, Any]:
    return {"score": None, "valid": False, "error": reason}


def read_result(result: Any) -> dict[str, Any]:
    if not hasattr(result, "get"):
        raise NoScore(f"It is a {type(result).__name__}.")
    message = str(result.get("message") or "")
    fault = result.get("error")
    error = (str(fault) or repr(fault)) if fault else ""  # an exception may have no text
    is_called_valid = flag(result, "valid", "correct", default=not error)
    score = score_in(result, is_called_valid)
    valid = is_called_valid and score is not None
    if score is None and not error and (is_called_valid or not message):
        error = "The score is not finite."
    return {
        "score": score,
        "valid": valid,
        "opt_target_met": valid and flag(result, "opt_target_met", "target_met", default=False),
        "message": message,
        "error": error,
        "public_metrics": result["public_metrics"] if isinstance(result.get("public_metrics"), dict) else {},
        "graded_at": str(result.get("graded_at") or ""),
    }


def flag(result: dict[str, Any], key: str, alias: str, default: bool) -> bool:
    value = result.get(key) if result.get(key) is not None else result.get(alias)
    return default if value is None else str(value).strip().lower() in ("true", "yes", "1", "1.0")


def score_in(result: dict[str, Any], is_called_valid: bool) -> float | None:
    """None if it is not finite. An invalid result need not have one."""
    if result.get("score") is None and not is_called_valid:
        return None
    given = result.get("score")
    if str(given).lower() in ("true", "false") or isinstance(given, complex):
        raise NoScore(repr(given))
    try:
        score = float(result["score"])
    except (KeyError, TypeError, ValueError) as error:
        raise NoScore(repr(given)) from error
    return score if math.isfinite(score) else None


def beats(evaluator: Any, new: float, old: float) -> bool:
    """Asked both ways, so that a tie keeps the earlier record even where is_better uses >=."""
    return bool(evaluator.is_better(new, old)) and not evaluator.is_better(old, new)


def improvements(evaluator: Any, request: dict[str, Any]) -> list[int]:
    scores = request["scores"]
    found: list[int] = []
    for position, score in enumerate(scores):
        if not found or beats(evaluator, score, scores[found[-1]]):
            found.append(position)
    return found


def rank(evaluator: Any, request: dict[str, Any]) -> list[int]:
    def compare(one: int, other: int) -> int:
        first, second = request["scores"][one], request["scores"][other]
        return int(bool(evaluator.is_better(second, first))) - int(bool(evaluator.is_better(first, second)))

    return sorted(range(len(request["scores"])), key=functools.cmp_to_key(compare))


def pairs(evaluator: Any, request: dict[str, Any]) -> list[list[bool | None]]:
    """is_better for every pair. None where it raises, as it may for a score that its problem never gives."""

    def ask(new: float, old: float) -> bool | None:
        try:
            return bool(evaluator.is_better(new, old))
        except Exception:
            return None

    return [[ask(new, old) for old in request["scores"]] for new in request["scores"]]


QUESTIONS = {"grade": grade, "improvements": improvements, "rank": rank, "pairs": pairs}
