"""Build and score as an outside agent drives them, one tool call at a time. The same gates hold."""

import json
from contextlib import ExitStack
from pathlib import Path

from autocodabench.agents.author import brief
from autocodabench.agents.author_tools import AuthorTools
from autocodabench.agents.conversation import prompt
from autocodabench.core.errors import ToolRefused
from autocodabench.core.files import remove
from autocodabench.core.results import BundleResult, Failure
from autocodabench.procedures import build, given_bundle, score
from autocodabench.procedures.authoring import equip_author
from autocodabench.procedures.build_progress import BuildProgress
from autocodabench.procedures.build_request import BuildRequest
from autocodabench.procedures.chosen_task import ChosenTask
from autocodabench.procedures.recording import Renderer, Run, recording
from autocodabench.proof.locked_plan import LockedPlan


class _AgentBuild(BuildRequest):
    @property
    def identities(self) -> tuple[str, ...]:
        """Opening the run again keeps the agent's files."""
        return (self.fingerprint,)


class _OpenBuild:
    """A build that stays open between tool calls."""

    def __init__(self, request: BuildRequest, render: Renderer) -> None:
        self.done = done = BuildProgress(request)
        with ExitStack() as opening:
            self.run: Run[BundleResult] = opening.enter_context(recording(request, done, render))
            done.locked = LockedPlan(self.run.folder, request.plan_file, request.plan_text, request.given.reading)
            remove(self.run.folder.claim(f"bundles/{done.reading.draft.slug}.zip"))
            build.require_understood(done)
            sources = build.find_data(request, done.locked)
            done.image = build.choose_image(self.run, request, done.reading)
            done.author = self.tools = equip_author(self.run, request, done.locked, sources, done.image, None)
            done.bench = self.tools.bench
            self._open = opening.pop_all()
            return
        raise ToolRefused(self.run.result.error)  # a Failure has ended the run

    def close(self, failure: Failure | None = None) -> None:
        self._open.__exit__(type(failure) if failure else None, failure, None)


class RunTools:
    """The tools that open and end runs. Those that work on the open run's bundle are the author's."""

    def __init__(self, render: Renderer) -> None:
        self._render = render
        self._build: _OpenBuild | None = None
        self._last: BuildRequest | None = None

    def author_tools(self) -> AuthorTools:
        return self._current().tools

    def close(self, failure: Failure | None = None) -> None:
        ending, self._build = self._build, None
        if ending:
            ending.close(failure)

    def autocodabench_open_run(self, plan: str, data: str = "", out: str = "", image: str = "") -> str:
        """Lock a plan or a spec (a file, or a run folder that holds one) and open its run.

        `data` is the organiser's data folder.
        """
        self.close(Failure("The agent opened another run before zipping this one."))
        self._last = None
        request = _AgentBuild(plan=plan, data=data, out=out, image=image, author="model")
        self._build = _OpenBuild(request, self._render)
        self._last = request
        return f"{prompt('author')}\n\n{brief(self._build.tools)}"

    def autocodabench_zip_bundle(self) -> str:
        """Zip the bundle and end the run.

        Refused unless validation, the baseline and the notebook have passed on these very files.
        """
        current = self._current()
        current.tools.bench.copy.refresh()
        current.done.zipped = current.tools.bench.zip()
        self.close()
        return json.dumps(current.run.result.as_json(), indent=1)

    def autocodabench_run_user_submission(
        self,
        submission_dir: str,
        bundle_dir: str = "",
        extra_env: dict[str, str] | None = None,
        task: str = "",
        out_dir: str = "",
    ) -> str:
        """Score a submission, unchanged, against `bundle_dir` or the open run's bundle.

        `extra_env` is set in the containers.
        """
        bundle = bundle_dir or str(self._own_bundle())
        request = score.ScoreRequest(
            bundle=bundle, submission=submission_dir, extra_env=extra_env or {}, task=task, out=out_dir
        )
        request.pass_over_strangers_settings()
        done = score.ScoreProgress()
        with recording(request, done, self._render) as run:
            given = given_bundle.GivenBundle(bundle)
            done.chosen = ChosenTask(given, task)
            valid_task = done.chosen.require_valid()
            done.image = given_bundle.choose_image(run.sandbox, given, request.image)
            worker = score.worker_for(run, request, given, done.image)
            done.submitted = score.run_submission(run, request, worker, valid_task)
            score.require_scores(done.submitted)
        shown = run.result.model_dump(include={"scores", "stage_failed", "error", "logs_dir"})
        return json.dumps({"ok": run.result.status == "pass"} | shown)

    def _current(self) -> _OpenBuild:
        if self._build is None and self._last:
            self._build = _OpenBuild(self._last, self._render)
        if self._build is None:
            raise ToolRefused("No run is open. Call autocodabench_open_run with the plan first.")
        return self._build

    def _own_bundle(self) -> Path:
        if self._build:
            return self._build.tools.bench.copy.path
        made = list(self._last.folder.glob("bundles/*/")) if self._last else []
        if not made:
            raise ToolRefused("Give bundle_dir, or open a run first.")
        return made[0]
