"""The hidden grader: a container of its own, which sees the workspace read-only."""

import base64
import dataclasses
import re
import threading
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field

from autocodabench.core.errors import InputError, MachineError
from autocodabench.core.results import Record
from autocodabench.experiments.candidates import Call, CandidateRunner
from autocodabench.experiments.sessions import devices, visible
from autocodabench.experiments.workspace import MAX_LOG_BYTES
from autocodabench.sandbox.channel import Channel, converse
from autocodabench.sandbox.outcome import last_error
from autocodabench.sandbox.protocol import Program, Sandbox

_LOAD_SECONDS = 300  # for the container to start and import the evaluator
_COMPARE_SECONDS = 300


class Candidate(NamedTuple):
    """A submission on its way to the grader."""

    approach_id: str
    path: str
    content: bytes
    solution: dict[str, Any]
    metadata: dict[str, Any]
    commit: dict[str, Any]
    non_finite: str = ""  # where it holds NaN or infinity


class Graded(Record):
    """The evaluator's answer."""

    score: float | None = Field(default=None, allow_inf_nan=False)
    valid: bool = False
    opt_target_met: bool = False
    message: str = ""
    error: str = ""
    public_metrics: dict[str, Any] = {}
    graded_at: str = ""
    better: bool = False
    failed: bool = False  # the evaluator crashed or timed out


class EvaluatorFailed(Exception):
    """Its text may be shown to the experimenter. `detail` may hold the evaluator's source, and may not."""

    def __init__(self, failure: str, detail: str) -> None:
        super().__init__(f"The evaluator {failure}.")
        self.detail = detail


class Grader(ExitStack):
    """Keeps the evaluator's container running, and starts it again if it dies."""

    def __init__(
        self, sandbox: Sandbox, program: Program, candidates: CandidateRunner, evaluator: Path, log: Path
    ) -> None:
        super().__init__()
        self._sandbox = sandbox
        self._program = program
        self._candidates = candidates
        self._evaluator = evaluator
        self._log = log
        self._channel: Channel | None = None
        self._turn = threading.Lock()
        log.parent.mkdir(parents=True, exist_ok=True)

    def improvements(self, scores: list[float]) -> list[int]:
        return self._compare("improvements", scores)

    def rank(self, scores: list[float]) -> list[int]:
        """The places of the scores, best first. Ties keep their order."""
        return self._compare("rank", scores)

    def pairs(self, scores: list[float]) -> list[list[bool | None]]:
        """is_better of each score against each, or None where it raises."""
        return self._compare("pairs", scores)

    def grade(self, candidate: Candidate, best: float | None, seconds: float, gpus: list[int]) -> Graded:
        """With `gpus`, in a container of its own that has exactly those."""
        context = {"workspace_root": "/workspace", "approach_id": candidate.approach_id, "metadata": candidate.metadata}
        content = base64.b64encode(candidate.content).decode()
        request = {
            "kind": "grade",
            "name": candidate.path,
            "content": content,
            "context": context,
            "best": best,
            "non_finite": candidate.non_finite,
            "seconds": seconds,
        }
        try:
            if not gpus:
                return Graded.model_validate(self._ask(request))
            env = self._program.env | {"CUDA_VISIBLE_DEVICES": visible(gpus, gpus)}
            program = dataclasses.replace(self._program, env=env, gpus=devices(gpus))
            with converse(self._sandbox, program, self._log_output) as channel:
                return Graded.model_validate(self._exchange(channel, request, _LOAD_SECONDS, gpus))
        except EvaluatorFailed as failure:
            return Graded(error=str(failure), failed=True)

    def _compare(self, kind: str, scores: list[float]) -> list[Any]:
        try:
            return list(self._ask({"kind": kind, "scores": scores, "seconds": _COMPARE_SECONDS}))
        except EvaluatorFailed as failure:
            cause = last_error(failure.detail or str(failure)).rstrip(".")
            lines = re.findall(rf'/{re.escape(self._evaluator.name)}", line (\d+)', failure.detail)
            place = f"{self._evaluator}, line {lines[-1]}," if lines else self._evaluator
            raise InputError(
                f"{place} cannot be used: {cause}. Correct it, or list what it imports in requirements.txt."
            ) from None

    def _ask(self, request: dict[str, Any]) -> Any:
        with self._turn:
            starts = self._channel is None or not self._channel.container.alive
            if self._channel is None or starts:
                self.close()
                self._channel = self.enter_context(converse(self._sandbox, self._program, self._log_output))
            return self._exchange(self._channel, request, _LOAD_SECONDS if starts else 10, [])

    def _exchange(self, channel: Channel, request: dict[str, Any], patience: float, gpus: list[int]) -> Any:
        deadline = time.monotonic() + request["seconds"]
        channel.send(request)
        answer = channel.receive(request["seconds"] + patience)
        while answer and "candidate" in answer:
            call = Call.model_validate(answer["candidate"])
            channel.send(self._candidates.run(call, deadline - time.monotonic(), gpus, self._log_output))
            answer = channel.receive(max(0, deadline - time.monotonic()) + patience)
        if answer is None:
            if channel.container.removed():
                raise MachineError(
                    "The grader's container was removed, perhaps by a restart of Docker. The same command resumes the"
                    " run."
                )
            if channel is self._channel:
                self._channel = None
            raise EvaluatorFailed("stopped answering", channel.container.stderr.text())
        if "failure" in answer:
            self._log_output(answer.get("trace", "").encode("utf-8", "replace"))
            raise EvaluatorFailed(answer["failure"], answer.get("trace", ""))
        return answer["result"]

    def _log_output(self, output: bytes) -> None:
        with self._log.open("ab") as log:
            if log.tell() < MAX_LOG_BYTES:
                log.write(output)
