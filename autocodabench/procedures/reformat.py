"""Reformat: port a stranger's submission without changing what it computes, and score it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from autocodabench.codabench.bundle.competition import Task
from autocodabench.codabench.bundle.loose import open_input
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.codabench.worker import Worker
from autocodabench.core.files import write_atomically
from autocodabench.core.findings import finding
from autocodabench.core.results import Failure, Finding, Port, ReformatResult
from autocodabench.procedures.chosen_task import ChosenTask, describe_task
from autocodabench.procedures.describing import describe_tools
from autocodabench.procedures.inputs import path_of
from autocodabench.procedures.options import Option
from autocodabench.procedures.recording import Run
from autocodabench.procedures.request import ModelRequest
from autocodabench.procedures.score import ScoreRequest
from autocodabench.proof.adapter import Adapter
from autocodabench.proof.blind_copy import BlindCopy
from autocodabench.repair import interface
from autocodabench.repair.dating.old_code import OldCode
from autocodabench.repair.diff import diff_of
from autocodabench.repair.probe import Probe
from autocodabench.repair.sources import code_of
from autocodabench.sandbox.protocol import Image

if TYPE_CHECKING:
    from autocodabench.agents.conversation import Assistant

ENV_PROBE = "env_probe.txt"
PORT_RULES = 1  # goes up when a submission could be ported differently, so that no earlier verdict is reused


class ReformatRequest(ScoreRequest, ModelRequest):
    """The arguments of reformat."""

    command = "reformat"
    result_type = ReformatResult
    result_copies = ("final.json",)
    places = ("run_logs", "transcripts", ENV_PROBE, "attempt_[0-9]*", *result_copies)
    flow_names = {"bundle": "bundle_dir", "submission": "submission_dir", "out": "out_dir"}

    env_name: Annotated[str, Option("Accepted and ignored.", "X", changes_result=False)] = ""
    strict: Annotated[bool, Option("Fail a port that is unverified.")] = False

    def open_submission(self) -> Tree:
        """Links are left out and reported, where `score` refuses them."""
        return open_input(path_of(self.submission), skip_links=True)

    def _rules(self) -> list[int]:
        return [*super()._rules(), PORT_RULES]


def probe_image(run: Run[ReformatResult], image: Image) -> Probe:
    """Record the image's Python and packages, and return the means to ask it more."""
    probe = Probe(run.sandbox, run.folder.scratch)
    write_atomically(run.folder.claim(ENV_PROBE), probe.ask(image.id).as_text(image.name))
    return probe


def learn_interface(worker: Worker, task: Task) -> interface.Interface:
    return interface.learn_interface(worker.bundle, worker.competition, task)


def learn_age(code: BlindCopy, wanted: interface.Interface, probe: Probe, image: Image) -> OldCode:
    return OldCode(Tree.of(code.path), wanted, probe, image.id)


def require_verified(adapter: Adapter) -> None:
    if caveats := _caveats(adapter):
        raise Failure(f"It got its scores, but --strict fails it (port: unverified). {'; '.join(caveats[:3])}.")


def _caveats(adapter: Adapter) -> list[str]:
    return [each.caveat.rstrip(".") for each in adapter.changes if each.caveat]


def _port_of(adapter: Adapter) -> Port:
    if _caveats(adapter):
        return "unverified"
    return "verified" if adapter.notes else "unchanged"


def _warnings(adapter: Adapter) -> list[Finding]:
    fix = "Read the diff before you rely on the score, or ask the author."
    return [
        finding(
            "port-unverified", f"The port may compute something else: {each.caveat.rstrip('.')}.", fix, each.files[0]
        )
        for each in adapter.changes
        if each.caveat
    ]


@dataclass
class ReformatProgress:
    """What the steps of reformat have returned so far."""

    assistant: "Assistant | None" = None
    chosen: ChosenTask | None = None
    image: Image | None = None
    code: BlindCopy | None = None
    old_code: OldCode | None = None
    adapter: Adapter | None = None

    def result(self, *, interrupted: bool) -> ReformatResult:
        result = ReformatResult()
        describe_task(result, self.chosen, self.image)
        describe_tools(result, self.image, self.assistant)
        if self.code:
            result.findings += self.code.findings
        if self.old_code:
            was_ported = self.adapter and self.adapter.changes
            result.findings += self.old_code.findings_once_ported() if was_ported else self.old_code.findings
        if self.adapter:
            result.attempts_used = self.adapter.loop.used
        if self.adapter and self.adapter.loop.records:
            loop = self.adapter.loop
            result.attempts = list(loop.records)
            result.logs_dir = loop.records[-1].logs_dir
            result.scores = loop.trial.scores
            result.stage_failed = loop.trial.diagnosis.stage if loop.trial.diagnosis else None
            result.findings += loop.trial.findings
            result.final_attempt_dir = str(self.adapter.last_folder)
            result.adapter_notes = self.adapter.notes
            result.extra_env = self.adapter.env
            if loop.passed:
                result.port = _port_of(self.adapter)
                result.caveats = _caveats(self.adapter)
                result.findings += _warnings(self.adapter)
            if self.code and not interrupted:
                result.diff = diff_of(self.code.as_it_came, code_of(Tree.of(self.adapter.last_folder)))
        return result
