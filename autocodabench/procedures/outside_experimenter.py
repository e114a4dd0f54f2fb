"""An approach as an outside agent drives it, one tool call at a time. The same clock and ledger hold."""

import json
from contextlib import ExitStack
from typing import Any

from autocodabench.core.errors import ToolRefused
from autocodabench.experiments.approach import Approach
from autocodabench.experiments.preflight import preflight
from autocodabench.experiments.service import GRACE_SECONDS
from autocodabench.experiments.shell import ShellDied
from autocodabench.experiments.solver import Solver
from autocodabench.procedures import experiments
from autocodabench.procedures.experiment_requests import ApproachRequest
from autocodabench.procedures.recording import Renderer, recording


class _AgentApproach(ApproachRequest):
    def require_experimenter(self) -> None:
        """The client is the experimenter."""


class _OpenApproach(ExitStack):
    """An approach that stays open between tool calls. Closing it ranks it and writes its result."""

    def __init__(self, request: ApproachRequest, render: Renderer) -> None:
        super().__init__()
        self._done = done = experiments.ApproachProgress()
        with ExitStack() as opening:
            self.run = opening.enter_context(recording(request, done, render))
            done.image = experiments.choose_image(self.run, request)
            done.setup = experiments.prepare_workspace(self.run, request, done.image, None, one_approach=True)
            done.preflight = preflight(done.setup)
            (idea,) = request.ideas
            self.approach = Approach(done.setup, done.ranking, request.id or idea.id_in(1), 1, idea, Solver())
            done.approaches = [self.approach]
            opening.push(self._rank)
            opening.enter_context(self.approach.running())
            self._shell = opening.enter_context(self.approach.container())
            self.push(opening.pop_all())

    def call(self, tool: str, **arguments: Any) -> str:
        """The tool that an agent in the container would call, so that its code is snapshotted there."""
        seconds = max(0, self.approach.budget.left) + GRACE_SECONDS
        try:
            ran = self._shell.run(["python3", "eval/eureka_mcp.py", tool], seconds, json.dumps(arguments), quiet=True)
        except ShellDied as died:
            raise ToolRefused(self.approach.why_ended or str(died)) from None
        if ran.exit_code:
            raise ToolRefused(ran.output)
        return ran.output

    def _rank(self, error: type[BaseException] | None, *_: object) -> None:
        if error is None:
            self._done.ranking = experiments.rank(self.approach.setup, self._done.ranking, [self.approach])
            self._done.ranking.require_result()


class ApproachTools:
    """The tools of an experiment."""

    def __init__(self, render: Renderer) -> None:
        self._render = render
        self._open: _OpenApproach | None = None

    def close(self, error: Exception | None = None) -> None:
        ending, self._open = self._open, None
        if ending:
            ending.__exit__(type(error) if error else None, error, None)

    def autocodabench_open_approach(
        self, problem: str, hypothesis: str, time_limit: str = "10m", data: str = "", out: str = "", image: str = ""
    ) -> str:
        """Start or resume an experiment on a problem's folder, and its clock. `hypothesis` is a file."""
        self.close()
        request = _AgentApproach(
            problem=problem, hypothesis=hypothesis, time_limit=time_limit, data=data, out=out, image=image
        )
        request.pass_over_strangers_settings()
        self._open = _OpenApproach(request, self._render)
        approach = self._open.approach
        return json.dumps(
            {
                "problem": approach.setup.problem.statement,
                "submission_format": approach.setup.problem.submission_format,
                "hypothesis": approach.hypothesis.text,
                "inputs_dir": str(approach.setup.folder.path / "inputs"),
                "code_dir": str(approach.workspace.folder / "code"),
                "advice": "Keep your code in code_dir. It is snapshotted with each submission.",
            },
            indent=1,
        )

    def autocodabench_submit(self, candidate: dict[str, Any]) -> str:
        """Have a candidate graded. Its `description` stands alone, in at least 80 characters and 12 words."""
        return self._current().call("submit", candidate=candidate)

    def autocodabench_best(self) -> str:
        """The best valid record so far, with what was submitted."""
        best = self._current().approach.ledger.best
        return json.dumps(best) if best else "No submission has been valid yet."

    def autocodabench_time(self) -> str:
        """How much of the time budget is left, and any notes from the user."""
        approach = self._current().approach
        left = f"{max(0, approach.budget.left):.0f} s of {approach.budget.total:.0f} s are left."
        return "\n".join(filter(None, [left, approach.budget.warning, *approach.notes]))

    def autocodabench_end_approach(self, closing_words: str = "") -> str:
        """Stop the clock, and write the result and the report."""
        current = self._current()
        current.approach.conclude(closing_words, has_more_to_do=True)
        self.close()
        return json.dumps(current.run.result.as_json(), indent=1)

    def _current(self) -> _OpenApproach:
        if self._open is None:
            raise ToolRefused("No approach is open. Call autocodabench_open_approach first.")
        return self._open
