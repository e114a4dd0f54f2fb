"""Reformatting a submission, attempt by attempt. Repairers get its code and the public interface, nothing else."""

import logging
import re
from dataclasses import replace
from pathlib import Path

from autocodabench.codabench.bundle.commands import read_metadata
from autocodabench.codabench.bundle.competition import Task
from autocodabench.codabench.bundle.editing import difference, write_files
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.codabench.worker import Worker
from autocodabench.core.budgets import AttemptKind
from autocodabench.core.files import write_atomically
from autocodabench.core.results import Deviation, Failure
from autocodabench.core.runs.folder import RunFolder
from autocodabench.core.text import listing
from autocodabench.proof.attempts import AttemptLoop
from autocodabench.proof.earned import earn_scores
from autocodabench.proof.predictions import predicting
from autocodabench.proof.reasons import AskedImage, explain
from autocodabench.proof.trial import Trial, diagnose
from autocodabench.repair.dating.old_code import OldCode
from autocodabench.repair.driver import driver_files
from autocodabench.repair.guard.verdict import reads_reference
from autocodabench.repair.guarded import GuardedRepairers, Refusal
from autocodabench.repair.interface import DRIVER, Interface
from autocodabench.repair.predictions.identified import OfAnotherTask
from autocodabench.repair.predictions.layout import port_predictions, predictions_in
from autocodabench.repair.probe import Probe
from autocodabench.repair.protocol import Diagnosis, Files, Repair, Repairer
from autocodabench.repair.sources import code_of, is_python
from autocodabench.repair.wrapper import defines_model, doubt_about_defaults, why_it_needs_a_wrapper

log = logging.getLogger("autocodabench")
NOTES = "adapter_notes.md"
_WRITES_WHEN_RUN = re.compile(rb"__main__|(?m:^\S.*(?:savetxt|to_csv|write\w*|open)\()")
_ONLY_NOTES = re.compile(r"(?i)readme|licen[sc]e|requirements|.*\.(md|pdf)$")


class Adapter:
    """Holds a submission's code while its attempt loop runs and repairs it. Each attempt gets a folder."""

    def __init__(
        self,
        folder: RunFolder,
        worker: Worker,
        image_name: str,
        task: Task,
        interface: Interface,
        code: Path,
        old_code: OldCode,
        repairers: list[Repairer],
    ) -> None:
        self.loop = AttemptLoop("submission", self, folder, records=[])
        self.last_folder = code  # that of the last attempt, once there is one
        self.notes: list[str] = []  # of the last attempt
        self.changes: list[Deviation] = []  # all that were made to the code
        self._folder = folder
        self._worker = worker
        self._image_name = image_name
        self._task = task
        self._interface = interface
        self._code = code
        self._old_code = old_code
        self._repairers = GuardedRepairers(repairers)
        self._is_of_another_task = False  # which no repair can mend
        self._ran_code = False  # in the last attempt, as opposed to scoring ready predictions
        self._ran_model = False  # and that through the bundle's interface, as opposed to a script

    @property
    def env(self) -> dict[str, str]:
        return self._worker.env

    def failure(self) -> Failure:
        """Why the last attempt failed, behind the deeper reason if one is known."""
        diagnosis = self.loop.trial.diagnosis
        assert diagnosis, "The submission has passed."
        image = AskedImage(Probe(self._worker.sandbox, self._worker.scratch), self._worker.image, self._image_name)
        reason = explain(self._files(), self._interface, diagnosis, self.loop.last_error, image)
        return Failure(" ".join(filter(None, [reason, diagnosis.advice])))

    # The attempt loop calls the next two.

    def run(self, kind: AttemptKind, logs: Path) -> Trial:
        self._copy_code_to(logs.name)
        self._ran_code = self._ran_model = self._interface.takes_code
        trial = self._score(self.last_folder, logs)
        why = "" if trial.diagnosis else self._why_the_pass_is_false()
        self._write_notes()
        return Trial(Diagnosis("submission", why)) if why else trial

    def mend(self, kind: AttemptKind, diagnosis: Diagnosis, *, by_rules_only: bool) -> bool | Refusal:
        if self._is_of_another_task or reads_reference(self._files()):
            return False
        unwrapped = self._unwrap()
        if unwrapped:  # the failure says nothing of the output's shape, as the code never ran
            diagnosis.stage = "submission"
        files = self._files()
        if not files:
            return unwrapped
        answer = self._repairers.mend(files, diagnosis, self._worker.image, by_rules_only=by_rules_only)
        if answer is None:
            return unwrapped
        if isinstance(answer, Refusal):  # it uses up the next attempt, whose folder says why
            self._copy_code_to(self.loop.next_label)
            self.notes.append(f"Not made: {answer}")
            self._write_notes()
            return answer
        self._apply(answer, files)
        return True

    def _files(self) -> Files:
        return code_of(Tree.of(self._code))

    def _copy_code_to(self, label: str) -> None:
        self.last_folder = Tree.of(self._code).extract(self._folder.claim(label))
        self.notes = [str(change) for change in self.changes]

    def _write_notes(self) -> None:
        lines = [f"- {' '.join(note.split())}\n" for note in self.notes]
        write_atomically(self.last_folder / NOTES, "".join(lines) or "No changes.\n")

    def _apply(self, repair: Repair, before: Files) -> None:
        write_files(self._code, difference(before, repair.files), self._folder.scratch)
        self._worker = replace(self._worker, env=repair.env | self._worker.env)  # the user's own variables win
        self.changes += repair.deviations
        for change in repair.deviations:
            log.info("Adapted %s", change)

    def _why_the_pass_is_false(self) -> str:
        why = self._old_code.why_it_computes_otherwise(self._files()) if self._ran_code else ""
        return why or (self._heed_authors_use() if self._ran_model else "")

    def _heed_authors_use(self) -> str:
        """Code that fits the bundle runs with its defaults, which its author may not have meant."""
        if why := why_it_needs_a_wrapper(self._files(), self._interface):
            return why
        if doubt := doubt_about_defaults(self._files(), self._interface):
            self.changes.append(doubt)
            self.notes.append(str(doubt))
        return ""

    def _score(self, folder: Path, logs: Path) -> Trial:
        tree = Tree.of(folder)
        if self._task.ingestion_during_scoring and reads_reference(code_of(tree)):
            return Trial(Diagnosis("submission", "It was not run, as this task would let it see the labels."))
        self._ran_code |= bool(read_metadata(tree).command)
        is_results = not self._ran_code
        if is_results and (failed := self._lay_out_predictions(folder, logs)):
            return Trial(failed)
        scored = earn_scores(self._worker, self._task, Tree.of(folder), logs)
        if scored.stale:
            self._leave_out(scored.stale, folder)
            scored = earn_scores(self._worker, self._task, Tree.of(folder), logs)
        return Trial(diagnose(scored, self._task.parts), scored.findings, scores=scored.scores if scored.ok else {})

    def _leave_out(self, stale: list[str], folder: Path) -> None:
        for name in stale:
            (folder / name).unlink()
            self.notes.append(f"{name}: left out (the worker would score it in place of the model's output)")

    def _lay_out_predictions(self, folder: Path, logs: Path) -> Diagnosis | None:
        """A result bundle runs no code, so code that comes without its predictions makes them first."""
        tree = Tree.of(folder)
        code = list(filter(is_python, code_of(tree)))
        scripts = [name for name in code if name.endswith(".py")]
        must_run = bool(code) and not self._brings_predictions(tree)
        if must_run and (failed := self._predict(folder, scripts, logs)):
            return failed
        try:
            self.notes += map(str, port_predictions(folder, self._interface, is_for_this_task=must_run))
        except OfAnotherTask as error:
            self._is_of_another_task = True
            return Diagnosis("submission", str(error))
        return None

    def _brings_predictions(self, tree: Tree) -> bool:
        if folder := self._interface.predictions_folder:
            at_the_top = [name for name in self._prediction_files(tree) if "/" not in name]
            return folder in tree.folders or len(at_the_top) > 1
        return bool(re.search(r"(?i)pred|submi|answer", predictions_in(tree, self._interface) or ""))

    def _prediction_files(self, tree: Tree) -> dict[str, str]:
        """Each with the name under which it is submitted."""
        interface = self._interface
        if interface.predictions_folder:
            names = [name for name in tree.files if name.lower().endswith(interface.predictions_suffix)]
            return {name: f"{interface.predictions_folder}/{Path(name).name}" for name in names}
        name = predictions_in(tree, interface)
        return {name: Path(name).name} if name else {}

    def _predict(self, folder: Path, scripts: list[str], logs: Path) -> Diagnosis | None:
        tree = Tree.of(folder)
        self._ran_code = True
        code, script = code_of(tree), _main_script(tree, scripts)
        lacks_driver = DRIVER not in scripts and (script == DRIVER or defines_model(code, self._interface))
        if lacks_driver or (DRIVER in code and code[DRIVER] == self._interface.driver):
            script = DRIVER
            self._ran_model = True
            for name, content in driver_files(self._interface, code).items():
                write_atomically(folder / name, content)
        with predicting(self._worker, self._task, Tree.of(folder), script, logs) as wrote:
            if isinstance(wrote, Diagnosis):
                return wrote
            made = self._prediction_files(wrote)
            if not made:
                error = f"{script} ran, but wrote no one file of predictions (it wrote: {listing(wrote.files)})."
                return Diagnosis("submission", error)
            for name, place in made.items():
                write_atomically(folder / place, wrote.read(name, wrote.files[name].size))
        shown = self._interface.predictions_folder or listing(made.values())
        self.notes.append(
            f"{shown}: made by running {script} on the public data (the bundle takes predictions, not code)"
        )
        return None

    def _unwrap(self) -> bool:
        """Step into any folder that wraps the whole submission. Return whether there was one."""
        unwrapped = False
        while wrapper := self._wrapper():
            self._code /= wrapper
            reason = "the worker keeps a wrapping folder"
            self.changes.append(
                Deviation(original=f"{wrapper}/", reason=reason, change="its contents at the top", files=[wrapper])
            )
            unwrapped = True
        return unwrapped

    def _wrapper(self) -> str | None:
        tree = Tree.of(self._code)
        # Notes may lie beside the folder, but nothing that could be run or scored.
        wrapper = tree.only(name for name in tree.files if "/" in name or not _ONLY_NOTES.match(name)).wrapper()
        is_expected_package = f"{wrapper}/" in self._interface.module.replace(".", "/")
        return None if is_expected_package else wrapper


def _main_script(tree: Tree, scripts: list[str]) -> str:
    """The script that makes the predictions, or our own driver if none plainly does."""
    runnable = [name for name in scripts if _WRITES_WHEN_RUN.search(tree.read(name, 10**6))]
    for name in (DRIVER, "main.py", "run.py", "predict.py"):
        if name in runnable:
            return name
    return runnable[0] if len(runnable) == 1 else DRIVER
