"""Trying the evaluator before the budget starts. None of these gradings reaches a ledger."""

import itertools
import json
import logging
import math
import re
from collections.abc import Iterator
from typing import Any

from autocodabench.core.experiment_results import PreflightCheck
from autocodabench.core.files import hash_values, write_json
from autocodabench.core.findings import finding
from autocodabench.core.results import Finding, Record
from autocodabench.core.runs.records import FORMAT, read_model
from autocodabench.core.text import shorten
from autocodabench.experiments.grader import Candidate, Graded, Grader
from autocodabench.experiments.problem import Problem
from autocodabench.experiments.setup import Setup
from autocodabench.sandbox.protocol import Mount

log = logging.getLogger("autocodabench")
BAD_CANDIDATE_SECONDS = 15
MAX_FIELDS = 4  # that are made NaN, one at a time
SCORES = [0.0, 1.0, -1.0, 0.3, 2.7, 11.0, 1234.5]
_DESCRIPTION = "A candidate of the preflight, which tries the evaluator before any experiment begins, and is not kept."


class Preflight(Record):
    """What the evaluator did. It is stored, so that a resumed run does not grade the initial solution again."""

    format: int = FORMAT
    subject: str = ""  # a hash of what was tried
    checks: list[PreflightCheck] = []
    findings: list[Finding] = []


def preflight(setup: Setup) -> Preflight:
    file = setup.folder.path / "controller/preflight.json"
    subject = hash_values(setup.problem.initial_solution, setup.grader_seconds)
    report = read_model(file, Preflight)
    if report is None or report.subject != subject:
        mounts = [Mount(setup.folder.path / "inputs", "/workspace/inputs"), *setup.mounts]
        with setup.grader("preflight", mounts) as grader:
            report = _Trial(setup.problem, grader, setup.grader_seconds).run(subject)
        write_json(file, report.model_dump())
    for check in report.checks:
        log.info("Preflight, %s: %s", check.name, check.outcome)
    return report


class _Trial:
    def __init__(self, problem: Problem, grader: Grader, seconds: float) -> None:
        self._problem = problem
        self._grader = grader
        self._seconds = seconds
        self._report = Preflight()

    def run(self, subject: str) -> Preflight:
        self._report.subject = subject
        self._check_order()  # first: it refuses an evaluator that cannot be loaded
        initial_score = self._grade_initial()
        self._grade_bad_candidates(initial_score)
        if self._problem.shares_container:
            message = "The evaluator shares a container with the code that it loads, which can read it and set a score."
            self._warn("evaluator-exposed", message, "Read the winning code, or call it through run_candidate.")
        return self._report

    def _check_order(self) -> None:
        fault = fault_in_order(SCORES, self._grader.pairs(SCORES))
        self._note("is_better", fault or "a strict order", sound=not fault)
        if fault:
            fix = "Let it compare with > or <. Until then, a score wins only if is_better also denies the reverse."
            self._warn("evaluator-order", f"is_better is not a strict order: {fault}.", fix)

    def _grade_initial(self) -> float | None:
        solution = self._problem.initial_solution
        if solution is None:
            return None
        graded = self._grade(solution, self._seconds)
        self._note("the initial solution", _in_words(graded), sound=graded.valid)
        if not graded.valid:
            fix = "See run_logs/grader/preflight.log. The preflight holds no GPU."
            self._warn("initial-invalid", f"The initial solution is {_in_words(graded)}", fix)
        return graded.score if graded.valid else None

    def _grade_bad_candidates(self, initial_score: float | None) -> None:
        for name, solution in bad_candidates(self._problem):
            graded = self._grade(solution, min(self._seconds, BAD_CANDIDATE_SECONDS))
            is_harmless = graded.score is None or not graded.valid or self._loses(graded.score, initial_score)
            self._note(name, _in_words(graded), sound=is_harmless)
            if not is_harmless:
                message = f"The evaluator accepts {name}, with the score {graded.score!r}."
                fix = "Return valid: false for it. NaN and infinity are refused anyway, unless ALLOW_NON_FINITE is set."
                self._warn("evaluator-lenient", message, fix)
            if graded.failed and "timed out" in graded.error:  # the others would be as slow
                return

    def _loses(self, score: float, initial_score: float | None) -> bool:
        return initial_score is not None and len(self._grader.improvements([score, initial_score])) == 2

    def _grade(self, fields: dict[str, Any], seconds: float) -> Graded:
        solution = {"description": _DESCRIPTION, **fields}
        candidate = Candidate("preflight", "preflight.json", json.dumps(solution).encode(), solution, {}, {})
        return self._grader.grade(candidate, None, seconds, [])

    def _note(self, name: str, outcome: str, *, sound: bool) -> None:
        self._report.checks.append(PreflightCheck(name=name, outcome=outcome, sound=sound))

    def _warn(self, id: str, message: str, fix: str) -> None:
        self._report.findings.append(finding(id, message, fix, self._problem.evaluator.name))


def _in_words(graded: Graded) -> str:
    if graded.valid:
        return f"valid, with the score {graded.score!r}"
    return f"invalid. {shorten(' '.join((graded.error or graded.message).split()), 300)}".strip()


def bad_candidates(problem: Problem) -> Iterator[tuple[str, dict[str, Any]]]:
    """Made from the initial solution, or else from the names that the submission format quotes."""
    if field := problem.code_field:
        yield "an empty program", {field: ""}
        yield "a malformed program", {field: "this is ( no program"}
        return
    quoted = re.findall(r"[`\"]([A-Za-z_]\w*)[`\"]", problem.submission_format)
    sample = dict(problem.initial_solution or dict.fromkeys(quoted, 1))
    sample.pop("description", None)
    sample = sample or {"value": 1}
    yield "an empty candidate", {}
    yield "a malformed candidate", {field: [{"malformed": None}] for field in sample}
    spoilt = {field: _with_nan(value) for field, value in sample.items()}
    with_numbers = [field for field in sample if spoilt[field] != sample[field]]
    for field in with_numbers[:MAX_FIELDS]:
        yield f"NaN in {shorten(field, 40)}", sample | {field: spoilt[field]}


def _with_nan(value: Any) -> Any:
    """The first number of each innermost list becomes NaN, as a point's x does and its radius does not."""
    if isinstance(value, dict):
        return {key: _with_nan(each) for key, each in value.items()}
    if isinstance(value, list):
        is_innermost = not any(isinstance(each, list | dict) for each in value)
        return [*map(_with_nan, value[:1]), *value[1:]] if is_innermost else list(map(_with_nan, value))
    return math.nan if type(value) in (int, float) else value


def fault_in_order(scores: list[float], better: list[list[bool | None]]) -> str | None:
    """`better[i][j]` is is_better(scores[i], scores[j]), or None where it raised."""
    places = range(len(scores))
    for one in places:
        if better[one][one]:
            return f"it calls {scores[one]:g} better than itself"
    for one, other in itertools.combinations(places, 2):
        if better[one][other] and better[other][one]:
            return f"it calls each of {scores[one]:g} and {scores[other]:g} better than the other"
    for first, second, third in itertools.permutations(places, 3):
        if better[first][second] and better[second][third] and better[first][third] is False:
            a, b, c = (f"{scores[place]:g}" for place in (first, second, third))
            return f"{a} beats {b}, and {b} beats {c}, but {a} does not beat {c}"
    if not any(map(any, better)):
        return f"it calls none of {len(scores)} different scores better than another"
    return None
