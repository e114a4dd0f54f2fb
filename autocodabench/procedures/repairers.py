"""Who may repair code, in the order in which they are asked: the rules, and then a model."""

from typing import TYPE_CHECKING

from autocodabench.repair.dating.old_code import OldCode
from autocodabench.repair.interface import Interface
from autocodabench.repair.probe import Probe
from autocodabench.repair.protocol import Files, Repairer
from autocodabench.repair.rules import BundleRules, SubmissionRules

if TYPE_CHECKING:
    from autocodabench.agents.conversation import Assistant


def bundle_repairers(probe: Probe, assistant: "Assistant | None") -> list[Repairer]:
    return [BundleRules(probe), *_model(assistant, probe, None)]


def submission_repairers(
    probe: Probe, interface: Interface, old_code: OldCode, assistant: "Assistant | None"
) -> list[Repairer]:
    return [SubmissionRules(probe, interface, old_code), *_model(assistant, probe, interface.files)]


def _model(assistant: "Assistant | None", probe: Probe, interface: Files | None) -> list[Repairer]:
    if assistant is None:
        return []
    from autocodabench.agents.repairer import ModelRepairer  # slow to import, and most runs have no model

    return [ModelRepairer(assistant, probe, interface)]
