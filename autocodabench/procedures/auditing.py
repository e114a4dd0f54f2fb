"""What build and check do between the proofs and the zip, and how that enters their result."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from autocodabench.audit.accepting import FailOn, apply_accepted, read_accepted, why_warnings_fail
from autocodabench.audit.scorer import Audit
from autocodabench.core.results import BundleResult, Failure, Finding
from autocodabench.core.settings import settings
from autocodabench.procedures.options import Option
from autocodabench.procedures.request import Request
from autocodabench.proof.workbench import Workbench

if TYPE_CHECKING:
    from autocodabench.agents.conversation import Assistant

AUDIT_RULES = 2  # goes up when the audit could find more, so that no earlier pass is taken for a clean one


class AuditRequest(Request):
    """A command that audits a bundle."""

    # The fingerprint has what holds in the end, whether this or a setting asked for it.
    quick: Annotated[bool, Option("Skip the scorer's probes and the pages' review.", changes_result=False)] = False
    fail_on: Annotated[FailOn, Option("With 'warning', one that is not accepted stops the zip.")] = "error"

    @property
    def is_quick(self) -> bool:
        return self.quick or settings().quick

    @property
    def audited(self) -> Path:
        """The bundle, plan or spec, beside which its accepted findings are."""
        return self.inputs[0]

    def _audit_inputs(self) -> dict[str, object]:
        accepted = read_accepted(self.audited)
        return {"the audit's rules": AUDIT_RULES, "quick": self.is_quick, "accepted warnings": accepted}


def probe_scorers(bench: Workbench) -> Audit:
    return bench.audit()


def review_pages(bench: Workbench, assistant: "Assistant") -> list[Finding]:
    from autocodabench.agents import reviewer  # slow to import, and most runs have no model

    snapshot = bench.copy.snapshot()
    return reviewer.review_pages(assistant, snapshot.tree, snapshot.competition)


def require_no_warnings(request: AuditRequest, result: BundleResult) -> None:
    if request.fail_on == "warning" and (why := why_warnings_fail(result.findings, request.audited)):
        raise Failure(f"Nothing is zipped. {why}")


@dataclass
class Audited:
    """What the audit's steps have returned so far."""

    request: AuditRequest
    audit: Audit = field(default_factory=Audit)
    remarks: list[Finding] = field(default_factory=list)

    def describe_in(self, result: BundleResult) -> None:
        """Call this last, as any finding may have been accepted."""
        result.probes, result.intervals = self.audit.probes, self.audit.intervals
        # What a probe has measured replaces what a column's name suggested.
        measured = {each.line for each in self.audit.findings if each.id == "sort-order"}
        earlier = [each for each in result.findings if each.id != "sort-order" or each.line not in measured]
        has_trivial = any(each.id == "weak-baseline" for each in earlier)
        probed = [each for each in self.audit.findings if each.id != "weak-baseline" or not has_trivial]
        result.findings = apply_accepted([*earlier, *probed, *self.remarks], read_accepted(self.request.audited))
