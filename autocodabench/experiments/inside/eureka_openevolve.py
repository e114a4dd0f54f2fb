"""Presents an evaluator written for OpenEvolve under the two functions that we call."""

from __future__ import annotations

import importlib.util
import json
import os
import sys
import types
from typing import Any

MAX_SHOWN = 4000  # characters of each artifact


class EvaluationResult:
    """Stands in for OpenEvolve's class, which is all that most evaluators import from it."""

    def __init__(self, metrics: dict[str, Any], artifacts: dict[str, Any] | None = None) -> None:
        self.metrics = metrics
        self.artifacts = artifacts or {}

    @classmethod
    def from_dict(cls, metrics: dict[str, Any]) -> EvaluationResult:
        return cls(metrics)

    def to_dict(self) -> dict[str, Any]:
        return self.metrics

    def has_artifacts(self) -> bool:
        return bool(self.artifacts)


def offer_result_class() -> None:
    if importlib.util.find_spec("openevolve"):
        return
    package = sys.modules["openevolve"] = types.ModuleType("openevolve")
    module = sys.modules["openevolve.evaluation_result"] = types.ModuleType("openevolve.evaluation_result")
    vars(module).update(EvaluationResult=EvaluationResult)
    vars(package).update(EvaluationResult=EvaluationResult, evaluation_result=module, __path__=[])


class Adapted:
    """A candidate's `code` is written to a file, and `combined_score` is its score."""

    def __init__(self, module: Any, suffix: str) -> None:
        if not callable(getattr(module, "evaluate", None)):
            raise NameError("evaluator.py has no function evaluate")
        self._evaluate = module.evaluate
        self._suffix = suffix

    def is_better(self, new: float, old: float) -> bool:
        return new > old

    def grade_submission(self, path: str, context: dict[str, Any]) -> dict[str, Any]:
        with open(path, "rb") as submission:
            code = json.load(submission).get("code")
        if not isinstance(code, str):
            return {"error": "The submission needs `code`: the whole program, as text."}
        program = os.path.join(os.path.dirname(path), f"candidate_program{self._suffix}")
        with open(program, "w", encoding="utf-8", errors="replace") as file:
            file.write(code)
        result = self._evaluate(program)
        return _as_ours(dict(getattr(result, "metrics", result)), getattr(result, "artifacts", None) or {})


def _as_ours(metrics: dict[str, Any], artifacts: dict[str, Any]) -> dict[str, Any]:
    texts = [f"{name}: {str(value)[:MAX_SHOWN]}" for name, value in artifacts.items() if not isinstance(value, bytes)]
    return {
        "score": metrics.get("combined_score"),
        "error": _fault_in(metrics),
        "message": "\n".join(texts),
        "public_metrics": metrics,
    }


def _fault_in(metrics: dict[str, Any]) -> str:
    error = metrics.get("error")
    if error and isinstance(error, str):  # a number of that name is a metric
        return error
    if metrics.get("combined_score") is None:
        return "The evaluator gave no combined_score."
    for name in ("valid", "validity"):
        if name in metrics and not metrics[name]:
            return f"The evaluator gave {name} = {metrics[name]}."
    return ""
