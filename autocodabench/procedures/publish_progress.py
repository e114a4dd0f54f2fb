"""What publish has found so far, whether the competition may be opened, and the result."""

from dataclasses import dataclass, field
from pathlib import Path

from autocodabench.codabench.site.address import competition_address
from autocodabench.codabench.site.replies import SiteCompetition
from autocodabench.core.findings import finding
from autocodabench.core.results import Failure, Finding, errors_in, first_error, tidy
from autocodabench.core.site_results import PublishResult, SiteChange
from autocodabench.core.text import listing
from autocodabench.procedures.publish import ChosenImage, Proven
from autocodabench.procedures.publish_request import PublishRequest
from autocodabench.publishing import trials
from autocodabench.publishing.comparing import Comparison


@dataclass
class PublishProgress:
    """What the steps of publish have returned so far."""

    request: PublishRequest
    image: ChosenImage | None = None
    proven: Proven | None = None
    number: int | None = None
    before: Comparison | None = None  # of an update
    replaced: Path | None = None
    now: Comparison | None = None
    opened: SiteCompetition | None = None
    tested: trials.Tested | None = None
    remarks: list[Finding] = field(default_factory=list)

    @property
    def disagreements(self) -> list[Finding]:
        """Before an update, only those that it would not remove."""
        found = errors_in(self.tested.findings) if self.tested else []
        if self.now is None:
            return found
        is_pending = self.now is self.before  # nothing has been changed yet
        changes = [each.change for each in self.now.differences if not (is_pending and each.target)]
        return [*(_as_finding(change, self.now) for change in changes), *found]

    @property
    def may_open(self) -> bool:
        return self.request.force or not (self.disagreements or self._doubt)

    @property
    def _doubt(self) -> str | None:
        """Why the competition is not to be opened, though the site agrees with the bundle."""
        if self.proven and self.proven.unread:
            return "sentences of its plan were not read. Reword them or accept their warnings and build again"
        if self.proven and self.proven.has_unproven_task:
            return "no solution has run on one of its tasks. Declare one, or name one with --solution"
        return None

    @property
    def is_public(self) -> bool:
        return bool(self.opened or (self.now and self.now.live.published))

    @property
    def is_to_open(self) -> bool:
        return self.request.public and not self.request.is_preview and not self.is_public and self.may_open

    def require_agreement(self) -> None:
        is_held_back = self.request.public and not self.is_public and not self.may_open
        private = " It stays private." if is_held_back else ""
        if self.disagreements:
            cause = first_error(self.disagreements)
            raise Failure(f"The site and the bundle do not agree.{private} {cause}{self._way_back}")
        if is_held_back:
            raise Failure(f"The competition stays private, as {self._doubt}, or give --force.")

    @property
    def _way_back(self) -> str:
        if not (self.replaced and self.tested and errors_in(self.tested.findings)):
            return ""
        return f" The changes are live. To undo them, publish the earlier zip with --competition {self.number} --yes."

    def result(self, *, interrupted: bool) -> PublishResult:
        result = PublishResult(competition_id=self.number, public=self.is_public, preview=self.request.is_preview)
        found = [*self.disagreements, *self.remarks]
        if self.image:
            found += self.image.findings
        if self.proven:
            self.proven.wanted.competition.describe_in(result)
            result.image_id = self.proven.proof.image_id
            result.zip_path = str(self.proven.archive)
            found += self.proven.unread + self.proven.warnings
        if self.number is not None:
            result.url = competition_address(self.request.address, self.number)
        if self.before:
            result.changes = [each.change for each in self.before.differences]
        if self.before and self.request.is_preview and self.request.public and not self.is_public:
            result.changes.append(SiteChange(what="published", site="false", bundle="true", can_change=self.may_open))
        if self.now:
            found += self.now.notes + _not_compared(self.now)
        if self.tested:
            result.runs = self.tested.runs
            found += self.tested.findings
        result.replaced_dir = str(self.replaced) if self.replaced else None
        result.findings = tidy(found)
        return result


def _as_finding(change: SiteChange, comparison: Comparison) -> Finding:
    fix = f"To change it, give --competition {comparison.live.id} --yes."
    if not change.can_change:
        fix = "The site's API cannot safely change this. Use its editor, or publish a new competition."
    return finding("site-differs", f"{change.what}: the site has {change.site}; the bundle: {change.bundle}.", fix)


def _not_compared(comparison: Comparison) -> list[Finding]:
    if not comparison.unread:
        return []
    message = f"The site does not give out {listing(comparison.unread)}, so that is neither compared nor changed."
    return [finding("site-keeps", message, "If yours has changed, replace it in the site's editor.", ".")]
