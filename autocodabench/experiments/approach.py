"""One approach: iterations of an experimenter against the hidden grader, within a time budget."""

import json
import logging
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from typing import Protocol

from autocodabench.core.experiment_results import NOT_ENDED, Standing, timeline_from
from autocodabench.core.files import write_atomically
from autocodabench.core.findings import finding
from autocodabench.core.results import Finding
from autocodabench.core.text import printable, shorten, spending
from autocodabench.experiments.budget import Budget
from autocodabench.experiments.failures import FailuresInARow, why_invalid
from autocodabench.experiments.gpu_runs import GpuRuns
from autocodabench.experiments.ledger import Entry, Ledger
from autocodabench.experiments.notes import notes_in
from autocodabench.experiments.output import OutputLog
from autocodabench.experiments.problem import Hypothesis
from autocodabench.experiments.ranking import Finished, Ranking
from autocodabench.experiments.service import GRACE_SECONDS, MAX_SUBMISSION_BYTES, Service
from autocodabench.experiments.sessions import GpuSessions, devices
from autocodabench.experiments.setup import Setup
from autocodabench.experiments.shell import START_SECONDS, Shell, ShellDied, open_shell
from autocodabench.experiments.workspace import Workspace, inside_scripts
from autocodabench.sandbox.protocol import Program

log = logging.getLogger("autocodabench")
KEPT_FAILURES = 5
COMMIT_FORMAT = re.compile(r"\[v\d+\] \S.* \| Changed: \S")


class Experimenter(Protocol):
    """Who does an approach's work: the user's solver, a model, or a coding agent."""

    def iterate(self, approach: "Approach", shell: Shell) -> str | None:
        """Work for one iteration. Return what went wrong, if anything."""


class Approach:
    """One hypothesis being tried. Its ledger and its grader are there while it is `running`."""

    ledger: Ledger
    _service: Service
    _gpus: GpuSessions

    def __init__(
        self, setup: Setup, earlier: Ranking, id: str, round: int, hypothesis: Hypothesis, experimenter: Experimenter
    ) -> None:
        self.setup = setup
        self.earlier = earlier
        self.id = id
        self.round = round
        self.hypothesis = hypothesis
        self.workspace = Workspace(setup.folder, id, alone=setup.one_approach)
        self.budget = Budget(setup.allowance.seconds, self.workspace.private / "state.json", self.workspace.time)
        # Why, if before its time. A failure is tried again on resuming, but an approach that had its result is done.
        self.ended: str | None = None
        if self.budget.state.ended_within == self.budget.total:
            self.ended = self.budget.state.ended
        self.is_only_paused = False  # a model's limit ended it, so it goes on once that is raised
        self.has_begun = False
        self._experimenter = experimenter
        self._notes_shown = 0
        self._findings: list[Finding] = []
        self._failures = FailuresInARow()
        self._output = OutputLog(self.workspace)

    @contextmanager
    def running(self) -> Iterator[None]:
        setup = self.setup
        gpu_config = json.dumps({"allowed_gpu_ids": setup.gpus.ids if setup.gpus else []})
        shown_files = self.earlier.round_state | {".gpu_config.json": gpu_config}
        self.workspace.prepare(self.hypothesis, self.earlier.approach_ids, shown_files, setup.mounts)
        try:
            with setup.grader(self.id, self.workspace.for_grader()) as grader:
                self.ledger = Ledger(self.workspace.records, grader.improvements)
                self._gpus = GpuSessions(setup.gpus, self.id, setup.image.id)
                self._service = Service(setup, self.id, grader, self.ledger, self.budget, self._gpus, self._on_best)
                if self.ledger.best:
                    self._mend_timeline(self.ledger.best["score"])
                    setup.lead.offer(self.ledger.best, grader.rank)
                setup.lead.heed(opt_target_met=self.ledger.has_met_target)
                self.has_begun = True
                began = "Resumed" if self.budget.state.seconds_used else "Started"
                self.say(f"{began} with {max(0, self.budget.left):.0f} s and {self.ledger.count} submissions.")
                with self.budget.running(self.say, self._show_notes):
                    yield
                    if self.ended and self.ledger.best and not self.is_only_paused:
                        self.budget.state.ended = self.ended
                        self.budget.state.ended_within = self.budget.total
                best = self.ledger.best["score"] if self.ledger.best else "none"
                self.say(f"Ended: {self.why_ended} Best score: {best}.")
        finally:
            self.workspace.link_results(final=True)

    @property
    def why_ended(self) -> str | None:
        if reason := self.ended or self.setup.lead.target_reached:
            return reason
        if self.budget.left <= 0:
            return "The time budget is spent."
        if 0 < self.setup.allowance.max_iterations <= self.budget.state.iterations:
            return "The iterations are spent."
        return None

    @property
    def notes(self) -> list[str]:
        return notes_in(self.setup.folder.path)

    @contextmanager
    def container(self) -> Iterator[Shell]:
        """A fresh container for the experimenter. The clock stands still while it starts."""
        sandbox, program = self.setup.sandbox, self._program()
        self._show_notes()
        with ExitStack() as stack:
            stack.callback(self._service.release_gpus)
            with self.budget.paused():
                opening = open_shell(sandbox, program, self._service.answer, self._output.write, self._has_ended_early)
                shell = stack.enter_context(opening)
                has_git = shell.order(None)["git"]
            if not has_git:
                message = "The image has no git, so no score is tied to a commit."
                self._findings.append(finding("no-git", message, "Add git to the image.", self.id))
            runs = GpuRuns(
                sandbox, program, self._service, self._gpus, self.budget, self._output.write, lambda: shell.closing
            )
            shell.offer("gpu_run", runs.answer)
            yield shell
            self._read_commits(shell)

    def iterate(self) -> str | None:
        """One iteration, in a fresh container. Return what went wrong."""
        count_before, valid_before = self.ledger.count, self.ledger.valid
        code_state = ""
        try:
            with self.container() as shell:
                commit = {"kind": "commit", "solution": self.hypothesis.summary}
                seconds = min(START_SECONDS, max(0, self.budget.left) + GRACE_SECONDS)
                code_state = str(shell.order(commit, seconds))
                error = self._experimenter.iterate(self, shell)
        except ShellDied as died:
            error = None if self.budget.left <= 0 or self._has_ended_early() else str(died)
        error = error or self._fault_in_results(count_before, valid_before)
        self._note_failure(code_state, error)
        self.budget.state.iterations += 1
        self.budget.save()
        return error

    def pause(self, reason: str) -> None:
        """End at a model's limit. The same command goes on once that is raised."""
        self.is_only_paused = True
        self.ended = reason

    def conclude(self, closing_words: str, *, has_more_to_do: bool) -> None:
        """The experimenter says that it is done. With a result, and nothing new, that ends the approach."""
        if words := shorten(printable(closing_words.strip()), 2000):
            self.budget.state.closing_words = words
            self.say(f"Closing words: {words}")
        if self.ledger.best and not self.why_ended and (self.budget.warning or not has_more_to_do):
            self.ended = "The experimenter said that it is done."

    def _has_ended_early(self) -> bool:
        return bool(self.ended or self.setup.lead.target_reached)

    def _on_best(self, entry: Entry) -> None:
        self.budget.note_best(entry["score"])
        spent = spending(self.budget.state.tokens, self.budget.state.cost)
        details = "; ".join(filter(None, [f"submission {self.ledger.count}", spent]))
        self.say(f"New best score: {entry['score']!r} ({details}).")

    def _mend_timeline(self, best: float) -> None:
        """A kill can lose its last second, and earlier releases kept none."""
        state = self.budget.state
        if not state.timeline:
            state.timeline = timeline_from(self._progress(), state.began, state.seconds_used)
        elif state.timeline[-1][1] != best:
            self.budget.note_best(best)

    def _show_notes(self) -> None:
        notes = self.notes
        unseen, self._notes_shown = notes[self._notes_shown :], len(notes)
        if unseen:
            write_atomically(self.workspace.time / "notes.txt", "".join(f"{note}\n" for note in notes))
        for note in unseen:
            self.say(note)

    def _read_commits(self, shell: Shell) -> None:
        with suppress(TypeError, ValueError, ShellDied):  # they are only for the report
            commits = shell.order({"kind": "log"}, 5)[:500]
            self.budget.state.commits = [(str(commit)[:64], printable(str(text))[:300]) for commit, text in commits]

    def _fault_in_results(self, count_before: int, valid_before: int) -> str | None:
        ledger = self.ledger
        if ledger.last and ledger.count > count_before and ledger.valid == valid_before:
            return f"No submission was valid: {why_invalid(ledger.last)}"
        idle = ledger.count == count_before and not ledger.best and not self.why_ended
        return "It ended without a graded submission." if idle else None

    def say(self, text: str) -> None:
        log.info("%s: %s", self.id, text)
        self.workspace.milestone(text)

    def finished(self) -> Finished:
        findings = [*self._findings, *self._odd_commit_messages()]
        return Finished(self._standing(), self.hypothesis, self.ledger.best, findings)

    def _odd_commit_messages(self) -> list[Finding]:
        odd = [text for _, text in self.budget.state.commits if not COMMIT_FORMAT.match(text)]
        if not odd:
            return []
        message = f"{len(odd)} of its commit messages are not in the required form, such as: {odd[0]}"
        return [finding("commit-message", message, "Write: [v<N>] <solution> | Changed: <difference>", self.id)]

    def _standing(self) -> Standing:
        state, best = self.budget.state, self.ledger.best
        ending = [self.why_ended or NOT_ENDED]
        if not best and not self.ended and self._failures.last:
            ending.append(self._failures.last)
        return Standing(
            approach_id=self.id,
            round=self.round,
            score=best["score"] if best else None,
            status="completed" if best else "failed",
            submissions=self.ledger.count,
            iterations=state.iterations,
            seconds_used=self.budget.used,
            ended=" ".join(ending),
            began=state.began,
            progress=self._progress(),
            commits=state.commits,
            timeline=state.timeline,
            failures=state.failures,
            closing_words=state.closing_words,
            tokens=state.tokens,
            cost=state.cost,
        )

    def _progress(self) -> list[tuple[float, float]]:
        last_of_each_second = dict(self.ledger.progress)
        return [(datetime.fromisoformat(when).timestamp(), score) for when, score in last_of_each_second.items()]

    def _note_failure(self, code_state: str, error: str | None) -> None:
        if not error:
            self._failures.clear()
            return
        self.say(f"Iteration {self.budget.state.iterations + 1} failed. {error}")
        others = [each for each in self.budget.state.failures if each != error]
        self.budget.state.failures = [*others, error][-KEPT_FAILURES:]
        self._failures.add(code_state, error)
        if self._failures.is_stuck:
            self.ended = f"The same failure came three times with unchanged code. {error}"

    def _program(self) -> Program:
        command, script = inside_scripts(self.setup.folder.scratch, "relay.py", "repository.py")
        env = {
            "EUREKA_CURRENT_APPROACH_ID": self.id,
            "EUREKA_CURRENT_LOOP_INDEX": str(self.round),
            "EUREKA_STAGE": "implement",
            "EUREKA_MAX_SUBMISSION_BYTES": str(MAX_SUBMISSION_BYTES),
            "CUDA_VISIBLE_DEVICES": "",
            "PYTORCH_NVML_BASED_CUDA_CHECK": "1",  # so that is_available() does not start CUDA before gpu_session
        }
        for role in ("AUTHOR", "COMMITTER"):
            env[f"GIT_{role}_NAME"] = self.id
            env[f"GIT_{role}_EMAIL"] = "experimenter@localhost"
        gpus = devices(self._gpus.allowed)
        mounts = [script, *self.workspace.for_experimenter()]
        seconds = START_SECONDS + self.budget.left + GRACE_SECONDS
        return Program(self.setup.image.id, command, mounts, "/workspace", env, seconds, gpus, confined=True)
