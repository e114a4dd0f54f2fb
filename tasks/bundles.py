"""The steps of build and check."""

from pathlib import Path

from prefect.futures import wait

from autocodabench.compiler.compile import compile_plan
from autocodabench.compiler.locked import LockedPlan
from autocodabench.job import Job
from autocodabench.plan.read import read_plan
from autocodabench.proof import opening
from autocodabench.proof.workbench import Kind, Workbench
from autocodabench.repair.model import Repairer
from autocodabench.repair.probe import Probe
from autocodabench.repair.rules import BundleRules
from autocodabench.requests import BuildRequest, CheckRequest
from autocodabench.results import BundleResult
from tasks.retrying import Red, step, until_green


def repairers(job: Job[BundleResult]) -> list[Repairer]:
    return [BundleRules(Probe(job.sandbox, job.run.scratch))]


@step
def lock_plan(job: Job[BundleResult], request: BuildRequest) -> LockedPlan:
    return LockedPlan(job.run, request.plan_file, request.plan_text)


@step
def write_bundle(job: Job[BundleResult], request: BuildRequest, plan: LockedPlan) -> Path:
    return compile_plan(job, request, read_plan(plan.text, str(request.plan_file)))


@step
def copy_bundle(job: Job[BundleResult], request: CheckRequest) -> Path:
    return opening.copy_bundle(job, request)


@step
def validate_bundle(bench: Workbench) -> None:
    bench.validate()


class _ProofLoop:
    def __init__(self, bench: Workbench, kind: Kind) -> None:
        self._bench, self._kind = bench, kind

    def label(self) -> str:
        return f"{self._kind} {self._bench.next_label(self._kind).replace('_', ' ')}"

    def attempt(self) -> str | None:
        return self._bench.attempt(self._kind)

    def can_go_on(self) -> bool:
        return self._bench.attempts_left(self._kind) > 0

    def repair(self) -> bool:
        return self._bench.repair(self._kind)


def prove(bench: Workbench) -> None:
    """The baseline and the notebook side by side, until both have passed on the very same files."""
    while unproven := bench.unproven():
        futures = [
            until_green.with_options(
                name=kind, retries=bench.attempts_left(kind) - (not bench.proofs[kind].passed)
            ).submit(_ProofLoop(bench, kind))
            for kind in unproven
        ]
        wait(futures)
        try:
            for future in futures:
                future.result()
        except Red:
            raise bench.failure() from None


@step
def try_bad_submissions(bench: Workbench) -> None:
    bench.try_bad_submissions()


@step
def zip_bundle(bench: Workbench) -> Path:
    return bench.zip()
