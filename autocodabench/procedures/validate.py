"""Validate: what the site will say of a bundle, and all that can be seen without running it."""

from pathlib import Path

from autocodabench.audit.accepting import FailOn, apply_accepted, read_accepted, why_warnings_fail
from autocodabench.audit.exposure import exposure_table
from autocodabench.audit.lint import lint
from autocodabench.codabench.bundle.contents import open_bundle
from autocodabench.codabench.bundle.tree import BadArchive
from autocodabench.codabench.checks.reading import Lint
from autocodabench.core.errors import LimitExceeded
from autocodabench.core.findings import finding, limit_finding, rejects_upload
from autocodabench.core.results import ValidateResult, first_error, tidy
from autocodabench.core.text import shown_name


def validate(path: Path, fail_on: FailOn = "error") -> ValidateResult:
    result = ValidateResult(command="validate", name=shown_name(path.resolve().name))
    try:
        tree = open_bundle(path)
        if path.is_file():  # the site unpacks everything, so one damaged entry fails the upload
            _ = tree.hashes
        checked = lint(tree)
    except BadArchive as error:
        checked = Lint(
            findings=[finding("not-a-zip", str(error), "Give a bundle's folder or a zip of its contents.", path.name)]
        )
    except LimitExceeded as error:
        result.findings, result.status, result.error = [limit_finding(error)], "error", shown_name(str(error))
        return result
    if checked.competition.phases:
        checked.competition.describe_in(result)
    if checked.root:
        result.exposure = exposure_table(checked.root, checked.competition)
    result.findings = tidy(apply_accepted(checked.findings, read_accepted(path)))
    result.error = first_error(result.findings)
    if fail_on == "warning":
        result.error = result.error or why_warnings_fail(result.findings, path)
    result.status = "fail" if result.error else "pass"
    result.upload = "rejected" if any(map(rejects_upload, checked.findings)) else "accepted"
    return result
