"""A bundle on its way to a zip: attempts on snapshots, repairs between them, and proofs that an edit voids."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from autocodabench.audit.probes.submissions import MUST_BE_REFUSED, try_other_worker
from autocodabench.audit.scorer import Audit, audit_scorer, bad_submission_faults, why_truth_does_not_win
from autocodabench.codabench.bundle.archive import write_zip
from autocodabench.codabench.bundle.editing import difference, set_image
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.codabench.releases import CURRENT, Release
from autocodabench.codabench.worker import Worker
from autocodabench.core.budgets import AttemptKind
from autocodabench.core.files import hash_file
from autocodabench.core.results import Attempt, Failure, Finding, first_error
from autocodabench.proof.attempts import AttemptLoop
from autocodabench.proof.baseline import Entry, entries_of, prove_baseline
from autocodabench.proof.notebooks import prove_notebooks
from autocodabench.proof.predictions import make_predictions
from autocodabench.proof.snapshot import Snapshot
from autocodabench.proof.trial import Trial
from autocodabench.proof.working_copy import WorkingCopy
from autocodabench.repair.guarded import GuardedRepairers, Refusal
from autocodabench.repair.imports.libraries import package_of
from autocodabench.repair.protocol import Diagnosis, Files, Repair, Repairer
from autocodabench.repair.rules import missing_library
from autocodabench.repair.sources import is_notebook
from autocodabench.sandbox.images import obtain_image
from autocodabench.sandbox.protocol import Sandbox
from autocodabench.sandbox.reuse.steps import NO_REUSE, Reuse

log = logging.getLogger("autocodabench")
PROOFS: tuple[AttemptKind, ...] = ("baseline", "notebook")


class Zipped(NamedTuple):
    """A zip that has passed the gate."""

    path: Path
    sha256: str


class Workbench:
    """Proves a working copy, and is the only way from there to a zip."""

    def __init__(
        self,
        copy: WorkingCopy,
        sandbox: Sandbox,
        repairers: list[Repairer],
        release: Release = CURRENT,
        *,
        solution: Tree | None = None,
        only_task: str = "",
        reuse: Reuse = NO_REUSE,
    ) -> None:
        """`solution` runs in place of the declared ones."""
        self.copy = copy
        self.sandbox = sandbox
        self.reuse = reuse
        self.attempts: list[Attempt] = []
        self.loops = {kind: AttemptLoop(kind, self, copy.folder, self.attempts) for kind in PROOFS}
        self._repairers = GuardedRepairers(repairers, only_verified=True)
        self._release = release
        self._solution = solution
        self._only_task = only_task
        self._repaired: set[str] = set()  # the files that repairs have changed
        self._tried: dict[AttemptKind, Snapshot] = {}  # what each proof last ran on

    def validate(self) -> None:
        findings = self.copy.snapshot().lint.findings
        error = first_error(findings)
        if error and any(each.id == "command-file" for each in findings):
            self._ask_repairers(Diagnosis("validation", error))
        if error := first_error(self.copy.snapshot().lint.findings):
            raise Failure(f"The bundle is not valid. {error}")

    def has_tried(self, kind: AttemptKind) -> bool:
        """Whether this proof last ran on the bundle as it is now."""
        return kind in self._tried and self._tried[kind].key == self.copy.snapshot().key

    def unproven(self) -> list[AttemptKind]:
        return [kind for kind, loop in self.loops.items() if not (loop.passed and self.has_tried(kind))]

    def failure(self) -> Failure:
        """Why the first red proof is red."""
        loop = next(loop for loop in self.loops.values() if not loop.passed)
        diagnosis = loop.trial.diagnosis
        if diagnosis and diagnosis.stage == "nothing":
            return Failure(diagnosis.error)
        sentences = [f"The {loop.kind} is red, so nothing is zipped.", loop.last_error]
        if diagnosis and (library := missing_library(diagnosis, self.copy.snapshot().code())):
            build = f"autocodabench image build --with {package_of(library)}"
            sentences.append(f"The image has no {library}: run `{build}`, or give --image.")
        if diagnosis and diagnosis.advice:
            sentences.append(diagnosis.advice)
        blamed = self._blame(diagnosis) if diagnosis else None
        if blamed:
            sentences.append(f"See {blamed.place}.")
        return Failure(" ".join([*sentences, f"Logs: {loop.logs}"]), [blamed] if blamed else [])

    def audit(self) -> Audit:
        """Probes are made from a baseline that has passed. Without one, there are none."""
        baseline = self.loops["baseline"]
        audit = Audit()
        if not baseline.logs or "baseline" in self.unproven():
            return audit
        for number, subject in enumerate(baseline.trial.subjects, 1):
            probed = replace(subject, worker=replace(subject.worker, reuse=self.reuse.of("probes")))
            audit_scorer(probed, baseline.logs / ("probes" if number == 1 else f"probes_{number}"), audit)
        return audit

    def zip(self) -> Zipped:
        """The gate: only the very files that passed lint and both proofs, under the plan that was locked."""
        with self.copy.lock:
            snapshot = self.copy.snapshot()
            if self.copy.plan:
                self.copy.plan.verify()
            missing = ", ".join(self.unproven()) if snapshot.lint.clean else "validation"
            if missing:
                raise Failure(f"Nothing is zipped without a fresh pass of: {missing}.")
            if self.copy.differs_from_snapshot():
                raise Failure("The bundle was edited after its proofs, so nothing is zipped. Run it again.")
            folder = self.copy.folder
            target = folder.claim(self.copy.zip_place)
            write_zip(snapshot.tree, target)
            digest = hash_file(target)
            folder.ownership.record(self.copy.zip_place, {"": digest})
            folder.event("bundle_zipped", sha256=digest, image=snapshot.image.id)
            if self.reuse.store:
                self.reuse.store.drop_unused()
            return Zipped(target, digest)

    # The attempt loops call the next two.

    def run(self, kind: AttemptKind, logs: Path) -> Trial:
        snapshot = self.copy.snapshot()
        failed = self._make_predictions(snapshot, logs) if kind == "baseline" else None
        if failed:
            trial = Trial(failed)
        else:
            snapshot = self.copy.snapshot()  # with the predictions
            trial = self._prove(kind, snapshot, logs)
        # Only now: had the proof raised, an earlier pass must not come to stand for this snapshot.
        self._tried[kind] = snapshot
        return trial

    def mend(self, kind: AttemptKind, diagnosis: Diagnosis, *, by_rules_only: bool) -> bool | Refusal:
        with self.copy.lock:
            return self._changed_for(kind) or self._ask_repairers(diagnosis, by_rules_only=by_rules_only)

    def _prove(self, kind: AttemptKind, snapshot: Snapshot, logs: Path) -> Trial:
        if error := first_error(snapshot.lint.findings):
            return Trial(Diagnosis("validation", f"The bundle is not valid. {error}"))
        worker = self._worker(snapshot, kind)
        if kind == "notebook":
            return prove_notebooks(worker, snapshot, logs, required=self.copy.plan is not None)
        trial = prove_baseline(worker, self._entries(worker), logs, or_on_old_worker=self.copy.plan is None)
        if not trial.diagnosis:
            self._require_truth_to_win(trial, logs)
        if self.copy.review and not trial.diagnosis:
            self._require_refusals(trial, logs)
        return trial

    def _make_predictions(self, snapshot: Snapshot, logs: Path) -> Diagnosis | None:
        """In a build, result solutions make their own predictions, which become part of the bundle."""
        if not self.copy.plan or not snapshot.lint.clean:
            return None
        worker = self._worker(snapshot, "baseline")
        made = make_predictions(worker, self._entries(worker), logs)
        if isinstance(made, Diagnosis):
            return made
        if made:
            self.copy.edit(made)
        return None

    def _require_truth_to_win(self, trial: Trial, logs: Path) -> None:
        """A repaired scorer may run, and yet no longer measure anything."""
        for number, subject in enumerate(trial.subjects, 1):
            was_repaired = any(name.startswith(f"{subject.scorer}/") for name in self._repaired)
            if was_repaired and (fault := why_truth_does_not_win(subject, logs / f"repaired_scorer_{number}")):
                trial.findings.append(fault)
                trial.diagnosis = Diagnosis("scoring", f"After the scorer's repair: {fault.message} {fault.fix}")

    def _require_refusals(self, trial: Trial, logs: Path) -> None:
        """Our own bundles are tested to refuse bad submissions, on both workers. An author's must show that it does."""
        subject = trial.subjects[0]
        trial.findings += bad_submission_faults(subject, logs / "probes")
        faults = [each for each in trial.findings if each.id in MUST_BE_REFUSED]
        if faults:
            trial.diagnosis = Diagnosis("scoring", f"{faults[0].message} {faults[0].fix}")
        elif error := try_other_worker(subject, logs / "probes"):
            trial.diagnosis = Diagnosis("scoring", error)

    def _changed_for(self, kind: AttemptKind) -> bool:
        """Whether the other proof's repair has changed something that this one runs."""
        tried, now = self._tried[kind], self.copy.snapshot()
        if now is tried:
            return False
        if (now.image.id, now.env) != (tried.image.id, tried.env):
            return True
        kits = tuple(f"{kit}/" for kit in now.competition.kits)
        programs = tuple(f"{path}/" for path in now.paths("ingestion_program", "scoring_program"))
        for name in difference(tried.code(), now.code()):
            is_notebooks = name.startswith(kits) or is_notebook(name)
            if is_notebooks == (kind == "notebook") or name.startswith(programs):  # they score the notebook's zip too
                return True
        return False

    def _ask_repairers(self, diagnosis: Diagnosis, *, by_rules_only: bool = False) -> bool | Refusal:
        if self._blame(diagnosis):
            return False
        snapshot, plan = self.copy.snapshot(), self.copy.plan
        code = snapshot.code()
        own = [name for name, content in code.items() if plan and plan.is_own(content, name)]
        files = {name: content for name, content in code.items() if name not in own}
        scorers = snapshot.paths("scoring_program")
        answer = self._repairers.mend(files, diagnosis, snapshot.image.id, scorers, snapshot.data, by_rules_only)
        if isinstance(answer, Repair) and answer.files.keys() & own:
            return False
        if isinstance(answer, Repair):
            self._apply(answer, files, snapshot.competition.version)
            return True
        return answer or False

    def _blame(self, diagnosis: Diagnosis) -> Finding | None:
        return self.copy.plan.blame(diagnosis) if self.copy.plan else None

    def _apply(self, repair: Repair, before: Files, yaml_version: int) -> None:
        changes = difference(before, repair.files)
        self._repaired.update(changes)
        self.copy.edit(changes)
        self.copy.env |= repair.env
        if repair.image:
            set_image(self.copy.path, yaml_version, repair.image)
            self.copy.image = obtain_image(self.sandbox.images, repair.image)
        for deviation in repair.deviations:
            log.info("Repaired %s", deviation)
            self.copy.folder.event("repaired", **deviation.model_dump())
        self.copy.note(repair.deviations)

    def _worker(self, snapshot: Snapshot, kind: AttemptKind) -> Worker:
        return Worker(
            self.sandbox,
            snapshot.image.id,
            snapshot.tree,
            snapshot.competition,
            self.copy.folder.scratch,
            snapshot.env,
            self._release,
            reuse=self.reuse.of(kind),
        )

    def _entries(self, worker: Worker) -> list[Entry]:
        return entries_of(worker, self._solution, self._only_task)
