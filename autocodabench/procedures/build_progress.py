"""What build's steps have returned, assembled as its result."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from autocodabench.codabench.bundle.competition import YAML_FILE
from autocodabench.compiler.compile import Compiled
from autocodabench.core.results import BundleResult, Finding
from autocodabench.procedures.auditing import Audited
from autocodabench.procedures.build_request import BuildRequest
from autocodabench.procedures.decisions import describe_reading
from autocodabench.procedures.describing import describe_proofs, describe_tools
from autocodabench.procedures.stored_spec import store_spec
from autocodabench.proof.locked_plan import LockedPlan
from autocodabench.proof.workbench import Workbench, Zipped
from autocodabench.sandbox.protocol import Image
from autocodabench.spec.reading import Reading

if TYPE_CHECKING:
    from autocodabench.agents.author_tools import AuthorTools
    from autocodabench.agents.conversation import Assistant


def _said_once(findings: list[Finding]) -> list[Finding]:
    """The spec and the bundle both show exposed inputs. The spec's line is the one to change."""
    of_spec = [each for each in findings if each.id == "test-inputs-exposed" and each.file != YAML_FILE]
    return [each for each in findings if each.id != "test-inputs-exposed" or each in of_spec or not of_spec]


@dataclass
class BuildProgress:
    """What the steps of build have returned so far."""

    request: BuildRequest
    assistant: "Assistant | None" = None
    locked: LockedPlan | None = None
    beyond: tuple[str, ...] = ()  # what the plan says and no spec can
    image: Image | None = None
    compiled: Compiled | None = None
    author: "AuthorTools | None" = None
    bench: Workbench | None = None
    zipped: Zipped | None = None

    @cached_property
    def audited(self) -> Audited:
        return Audited(self.request)

    @property
    def reading(self) -> Reading:
        assert self.locked, "The plan is locked first."
        return self.locked.reading

    @property
    def is_for_author(self) -> bool:
        return self.request.author == "model" or bool(self.beyond)

    @property
    def last_image(self) -> Image | None:
        """A repair may have chosen another than the first."""
        return self.bench.copy.image if self.bench else self.image

    def store_spec(self) -> Path:
        assert self.locked, "The plan is locked first."
        image = self.last_image.name if self.last_image else self.request.image
        return store_spec(self.locked.folder, self.request.given, self.reading, image, self.beyond)

    def result(self, *, interrupted: bool) -> BundleResult:
        result = BundleResult()
        if self.locked:
            describe_reading(result, self.reading, self.compiled.facts if self.compiled else None)
            if self.author:  # the model has dealt with them
                result.questions = []
            else:
                result.findings += self.reading.warnings
        if self.locked and not interrupted:  # only now is the image certain
            result.spec_path = str(self.store_spec())
        if result.spec and self.last_image:
            result.spec["image"] = self.last_image.name
        if self.image and not (self.request.image or self.reading.draft.image):
            result.defaults.append(f"Image: {self.image.name}.")
        if writer := self.compiled or self.author:
            result.defaults += writer.defaults
            result.findings += writer.findings
        result.defaults = list(dict.fromkeys(result.defaults))
        if self.bench:
            describe_proofs(result, self.bench, self.zipped, interrupted=interrupted)
        result.findings = _said_once(result.findings)
        describe_tools(result, self.last_image, self.assistant)
        self.audited.describe_in(result)
        return result
