"""Codabench's worker: a prediction step, then a scoring step, sharing only the prediction output."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import yaml

from autocodabench.codabench.bundle.commands import expand, read_metadata
from autocodabench.codabench.bundle.competition import Competition, Task
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.codabench.checks.programs import names_folder, sources_of
from autocodabench.codabench.differences import FOR_OLD_SITES, difference_behind
from autocodabench.codabench.links import detailed_page, relative_links
from autocodabench.codabench.mounts import LAYOUTS, Launch, Layout, Refused
from autocodabench.codabench.printed_errors import model_raised, printed_error, printed_traceback
from autocodabench.codabench.releases import CURRENT, OLD, Release
from autocodabench.codabench.remedies import remedy_for
from autocodabench.codabench.scored import Scored, Step
from autocodabench.codabench.scores import NoScores, changed_scores, read_scores, show_scores, to_columns
from autocodabench.codabench.steps import keep_output, keep_whole, run_together, status_of
from autocodabench.core.decoding import MAX_TEXT_BYTES
from autocodabench.core.files import remove, scrub
from autocodabench.core.findings import finding
from autocodabench.core.results import errors_in
from autocodabench.core.text import listing
from autocodabench.sandbox.outcome import Outcome, last_error
from autocodabench.sandbox.protocol import Program, Sandbox
from autocodabench.sandbox.reuse.steps import NO_REUSE, Reuse

PATIENCE_SECONDS = 20


@dataclass(frozen=True)
class Worker:
    """Scores submissions to one bundle, as the platform's worker would."""

    sandbox: Sandbox
    image: str
    bundle: Tree
    competition: Competition
    scratch: Path
    env: dict[str, str] = field(default_factory=dict)
    release: Release = CURRENT
    max_seconds: float = float("inf")  # for each step, where that is less than the phase allows
    keeps_predictions: bool = False  # in `scratch`, for the audit
    reuse: Reuse = NO_REUSE

    def score(self, task: Task, submission: Tree, logs: Path) -> Scored:
        """What the platform would report. It goes on to scoring after a crash."""
        with self._receive(task, submission, logs) as received:
            return received.run()

    def prove(self, task: Task, submission: Tree, logs: Path) -> Scored:
        """Like `score`, but any crash is a failure, whatever the scorer would make of it."""
        with self._receive(task, submission, logs, strict=True) as received:
            return received.run()

    def score_predictions(self, task: Task, submission: Tree, predictions: Tree, logs: Path) -> Scored:
        """The scoring step alone, as if the prediction step had written these files."""
        with self._receive(task, submission, logs) as received:
            return received.run(predictions)

    def with_parts(self, task: Task, **parts: Tree) -> tuple["Worker", Task]:
        """A worker and a task in which these trees stand in for the task's own."""
        trees = {role: self.bundle.part(path) for role, path in task.parts.items()} | parts
        files = {f"{role}/{name}": entry for role, tree in trees.items() for name, entry in tree.files.items()}
        changed = replace(task, parts={role: role for role in trees})
        return replace(self, bundle=Tree(self.bundle.label, files, trees)), changed

    def impatient(self, seconds: float) -> "Worker":
        """For a variant of a run that took this long. Some scorers wait for predictions until the time is up."""
        return replace(self, max_seconds=PATIENCE_SECONDS + 5 * seconds)

    @contextmanager
    def _receive(self, task: Task, submission: Tree, logs: Path, *, strict: bool = False) -> Iterator["_Submission"]:
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        try:
            layout = LAYOUTS[self.release](folder, self.bundle, task, submission)
            yield _Submission(self, layout, logs, strict)
        finally:
            remove(folder)


class _Submission:
    """One submission on its way through both steps."""

    def __init__(self, worker: Worker, layout: Layout, logs: Path, strict: bool) -> None:
        self.worker = worker
        self.layout = layout
        self.task = layout.task
        self.logs = logs
        self.strict = strict
        self.scored = Scored()
        logs.mkdir(parents=True, exist_ok=True)

    def run(self, predictions: Tree | None = None) -> Scored:
        self._note_wrapper()
        self._note_own_command()
        try:
            if predictions is None:
                self._prediction_step()
            else:
                self._take(predictions)
            self._scoring_step()
        except Refused as refusal:
            self._fail(refusal.stage, refusal.message)
        else:
            self._check_detailed_results()
            self._note_crashes()
        self._note_printed_errors()
        if self.scored.error:
            self._report_failure(self.scored.error)
        return self.scored

    def _prediction_step(self) -> None:
        output = self.layout.predictions
        launches = self.layout.for_prediction()
        before = set(output.iterdir())
        steps = self._run_step(launches, output, "prediction")
        added = set(output.iterdir()) - before - {output / "metadata"}
        self.scored.predicted = sorted(path.name for path in added)
        if self.worker.keeps_predictions:
            self.scored.kept = keep_whole(output, self.worker.scratch)
        for step in steps if self.strict else []:
            exception = printed_traceback(step.outcome)
            if exception and (not added or model_raised(step.outcome)):
                raise Refused(step.stage, f"{step.subject} exited with status 0 after a crash: {exception}")

    def _take(self, predictions: Tree) -> None:
        output = predictions.extract(self.layout.predictions, with_clutter=True)
        if not predictions.has("metadata"):
            status = {"exitCode": None, "elapsedTime": 1.0, "ingestionExitCode": 0, "ingestionElapsedTime": 1.0}
            (output / "metadata").write_text(yaml.safe_dump(status))

    def _scoring_step(self) -> None:
        launches = self.layout.for_scoring()
        if not any(launch.stage == "scoring" for launch in launches):
            raise Refused("scoring", "The scoring program has no command.")
        own = self._score_own_output()  # first, as a scorer may change its input
        try:
            scorer = self._run_step(launches, self.layout.output, "scoring")[-1]
            if not scorer.outcome.ok:
                raise Refused("scoring", scorer.failure)
            self._record_scores(scorer)
        finally:
            if own:
                self._compare_with(own)

    def _record_scores(self, scorer: Step) -> None:
        try:
            written = read_scores(self.layout.output, self.worker.release)
        except NoScores as error:
            said = printed_error(scorer.outcome) or last_error(scorer.outcome.stderr or scorer.outcome.stdout)
            quoted = f" It exited with status 0, and printed: {said}" if scorer.printed.strip() else ""
            raise Refused("scoring", f"{error}{quoted}") from None
        scores, found = to_columns(written, self.worker.competition.columns, self.task.parts["scoring_program"])
        self.scored.scores = scores
        self.scored.findings += found
        if errors := errors_in(found):
            raise Refused("scoring", " ".join(f"{error.message} {error.fix}" for error in errors[:3]))

    def _score_own_output(self) -> Scored | None:
        """If submitted files have replaced some of ingestion's: what would be scored without them."""
        layout = self.layout
        if not layout.displaced.exists():
            return None
        displaced = Tree.of(layout.displaced).files
        predictions = Tree("predictions", Tree.of(layout.predictions).files | displaced)
        rest = layout.submission.only(name for name in layout.submission.files if name not in displaced)
        return self.worker.score_predictions(self.task, rest, predictions, self.logs / "without_submitted_files")

    def _compare_with(self, own: Scored) -> None:
        """A bundle's scorer may have known to pass over the submitted files, or may not read them at all."""
        scores = self.scored.scores
        if not changed_scores(scores, own.scores) and not changed_scores(own.scores, scores):
            return
        stale = self.scored.stale = sorted(Tree.of(self.layout.displaced).files)
        replaced = f"The submitted {listing(stale, 3)} replaced what ingestion wrote."
        if own.error and self.strict:
            raise Refused("scoring", f"{replaced} Ingestion's own output gets no score. {own.error}")
        message = f"{replaced} Ingestion's own output gets {show_scores(own.scores) if own.ok else 'no score'}."
        fix = "Leave that file out of the submission, if the model's output is meant to count."
        self.scored.findings.append(finding("output-replaced", message, fix, stale[0]))

    def _run_step(self, launches: list[Launch], output: Path, name: str) -> list[Step]:
        programs = {launch.stage: self._program(launch, scoring_step=name == "scoring") for launch in launches}
        run_alone = partial(self._run_alone, output)
        steps = run_together(self.worker.sandbox, programs, run_alone, until_a_crash=self.strict)
        self.scored.steps += steps
        for step in steps:
            step.outcome.save(self.logs, step.stage)
        if dropped := scrub(output):
            message = f"The {name} step wrote links or special files: {listing(dropped)}."
            self._note("output-link", message, "Write real files.")
        keep_output(output, self.logs / f"{name}_output")
        for step in steps:
            was_stopped = step.outcome.ending in ("timeout", "out-of-memory")
            if was_stopped or (self.strict and not step.outcome.ok):
                raise Refused(step.stage, step.failure)
        if (output / "metadata").exists():
            stage = steps[-1].stage if steps else "submission"
            message = f"The {name} step left a file named 'metadata' in /app/output; the worker reserves that name."
            raise Refused(stage, message)
        (output / "metadata").write_text(yaml.safe_dump(status_of(steps)))
        return steps

    def _run_alone(self, output: Path, stage: str, program: Program) -> Outcome:
        worker = self.worker
        return worker.reuse.run(
            worker.sandbox,
            program,
            stage,
            [output],
            conditions=(worker.release, worker.competition.time_limit(self.task)),
            known=self.layout.digest_of,
            failure_too=not self.strict,  # a probe is meant to fail. A proof that failed always runs again.
        )

    def _program(self, launch: Launch, *, scoring_step: bool) -> Program:
        return Program(
            image=self.worker.image,
            command=expand(launch.command, ingestion=launch.stage == "ingestion", scoring_step=scoring_step),
            mounts=launch.mounts,
            workdir="/app/program",
            env=self.worker.env,
            seconds=min(self.worker.competition.time_limit(self.task), self.worker.max_seconds),
        )

    def _fail(self, stage: str, error: str) -> None:
        """Blame the first program that failed: a scorer's missing file is usually only the consequence."""
        crashed = [step for step in self.scored.steps if not step.outcome.ok]
        if self.task.ingestion_during_scoring:  # side by side, one waits in vain for the other
            crashed.sort(key=lambda step: step.outcome.ending == "timeout")
        self.scored.stage_failed = crashed[0].stage if crashed else stage
        self.scored.error = crashed[0].failure if crashed else error

    def _report_failure(self, error: str) -> None:
        scored = self.scored
        worker = self.worker
        scored.difference = difference_behind(scored, worker.bundle, self.task, self.layout.submission, worker.release)
        scored.error = f"{error} {scored.difference}".rstrip()
        if errors_in(scored.findings):  # a column's own finding has said it already
            return
        self._note("run-failed", scored.error, remedy_for(scored.failed_step), scored.stage_failed)

    def _note_wrapper(self) -> None:
        wrapper = self.layout.submission.wrapper()
        programs = [part for role, part in self.layout.parts.items() if wrapper and role.endswith("_program")]
        code = "\n".join(source for part in programs for source in sources_of(part).values())
        if wrapper and not names_folder(code, wrapper) and not re.search(r"rglob|os\.walk|recursive=True", code):
            message = f"Everything in the submission is inside '{wrapper}/', and the worker keeps that folder."
            fix = "Zip the folder's contents, not the folder."
            self.scored.findings.append(finding("submission-wrapped", message, fix, wrapper))

    def _note_own_command(self) -> None:
        """Beside an ingestion program, such a command is mostly a relic that does no harm."""
        if self.worker.release == OLD or "ingestion_program" in self.task.parts:
            return
        metadata = read_metadata(self.layout.submission)
        if metadata.command and metadata.file:
            message = f"The submission's own command is not run from Codabench {CURRENT}. Only its files are scored."
            self.scored.findings.append(finding("command-ignored", message, FOR_OLD_SITES, metadata.file))

    def _note_crashes(self) -> None:
        fix = "The platform goes on to scoring all the same; see the logs."
        for step in self.scored.steps:
            if not step.outcome.ok:
                self._note("step-crashed", step.failure, fix, "ingestion")

    def _note_printed_errors(self) -> None:
        """Ingestion prints whatever the model prints, so only its tracebacks count."""
        for step in self.scored.steps:
            look = printed_error if step.stage == "scoring" else printed_traceback
            if step.outcome.ok and (error := look(step.outcome)):
                message = f"{step.subject} exited with status 0, but printed: {error}"
                fix = "If that is a failure, exit with another status, so that it is not taken for a result."
                self._note("error-swallowed", message, fix, step.stage)

    def _check_detailed_results(self) -> None:
        if not self.worker.competition.detailed_results:
            return
        page = detailed_page(self.layout.output)
        if not page:
            message = "Detailed results are enabled, but the scorer wrote no HTML page."
            self._note("detailed-results", message, "Write /app/output/detailed_results.html, with images embedded.")
            return
        html = Tree.of_file(page).read(page.name, MAX_TEXT_BYTES * 16)
        if links := relative_links(html, is_markdown=False):
            shown = listing(dict.fromkeys(link for link, _ in links), 3)
            message = f"The detailed results point to {shown}, but the site publishes only the page itself."
            self._note("relative-link", message, "Embed each image as a data: address.")

    def _note(self, id: str, message: str, fix: str, stage: str | None = "scoring") -> None:
        part = "ingestion_program" if stage == "ingestion" else "scoring_program"
        self.scored.findings.append(finding(id, message, fix, self.task.parts.get(part, "submission")))
