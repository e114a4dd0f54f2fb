"""A result as the terminal shows it."""

from autocodabench.core.findings import finding
from autocodabench.core.site_results import PullResult
from autocodabench.report.terminal import as_text


def test_a_finding_about_the_whole_names_no_file():
    findings = [
        finding("site-exposes", "Open.", "Close it.", "."),
        finding("label-leak", "A copy.", "Drop it.", "a.txt"),
    ]
    text = as_text(PullResult(name="Tiny", status="pass", findings=findings))
    assert " . [site-exposes]" not in text
    assert " [site-exposes]\n    Open." in text
    assert " a.txt [label-leak]\n    A copy." in text
