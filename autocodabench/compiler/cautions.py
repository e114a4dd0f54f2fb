"""What a compiled competition gives away, or cannot enforce, whatever its code does."""

import re

from autocodabench.compiler.facts import Facts
from autocodabench.core.findings import finding
from autocodabench.core.results import Finding
from autocodabench.core.text import listing
from autocodabench.spec.model import Data, Draft, Spec
from autocodabench.spec.reading import Origin


def cautions(spec: Spec, facts: Facts, origin: Origin) -> list[Finding]:
    doubts = facts.table.doubts if facts.table else []
    return [
        *about_the_spec(spec, origin),
        *(finding("data-doubt", each.message, each.fix, origin.file, origin.line_of(each.field)) for each in doubts),
    ]


def about_the_spec(spec: Draft, origin: Origin) -> list[Finding]:
    """These hold whoever writes the bundle."""
    return [*_public_labels(spec.data, origin), *_visible_scores(spec, origin), *_exposed_inputs(spec, origin)]


def _public_labels(data: Data, origin: Origin) -> list[Finding]:
    if not re.match(r"sklearn.datasets.(load|fetch)_", data.call or ""):
        return []
    message = "The data set is public, so a participant can look up its test labels."
    fix = "That is fine for teaching. For prizes, use data of your own."
    return [finding("public-labels", message, fix, origin.file, origin.line_of("data.source"))]


def _visible_scores(spec: Draft, origin: Origin) -> list[Finding]:
    """No setting of a phase reaches the leaderboard, which all phases share."""
    findings = []
    for position, phase in enumerate(spec.phases):
        if phase.hide_scores:
            message = (
                f"In the phase '{phase.name}', logs and score files are hidden. Codabench has no setting of a phase"
                " that hides its leaderboard, the score in a participant's list, or the link to the detailed results."
            )
            fix = "While that phase runs, hide the leaderboard in the site's editor, and keep its cap low."
            line = origin.line_of(f"phases.{position}.hide_scores")
            findings.append(finding("plan-not-enforced", message, fix, origin.file, line))
    return findings


def _exposed_inputs(spec: Draft, origin: Origin) -> list[Finding]:
    first = spec.phases[0]
    later = [phase.name for phase in spec.phases if phase.test != first.test]
    unsealed = [each.name for each in spec.phases if not (each.hide_logs or each.hide_scores)]
    if spec.submission == "results" and later:
        message = (
            f"Codabench lists the public data of the phase {listing(later)}, with its test rows, from the first day."
        )
        fix = "After the upload, remove that phase's public data in the site's editor, and add it again when it opens."
    elif spec.submission == "code" and unsealed:
        message = f"In the phase {listing(unsealed)}, a model can print or save the test inputs for its author."
        fix = "Remove hide_logs: false there, unless those inputs may be known."
    else:
        return []
    return [
        finding(
            "test-inputs-exposed", message, fix, origin.file, origin.line_of("phases") or origin.line_of("submission")
        )
    ]
