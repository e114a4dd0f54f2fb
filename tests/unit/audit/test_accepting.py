import json

import pytest
from audits import doubts, said, variant
from helpers import cli, write

from autocodabench.core.errors import InputError
from autocodabench.procedures.validate import validate
from autocodabench.report.terminal import as_text

BROKEN = {"overview.md": "![a](a.png)", "terms.md": "![b](b,%.png)"}
LOCAL = "image-local: It is pushed later.\nphase-ended: It is an example.\n"


def test_an_accepted_warning_stays_on_record_with_its_reason_and_fails_nothing():
    bundle = variant(BROKEN)
    assert (validate(bundle).status, validate(bundle, "warning").status) == ("pass", "fail")
    write(".", {"bundle.accepted.yaml": LOCAL + "relative-link: {file: terms.md, reason: Later.}"})
    result = validate(bundle, "warning")
    severities = {each.file: each.severity for each in result.findings if each.id == "relative-link"}
    assert severities == {"overview.md": "warning", "terms.md": "info"}
    assert "Accepted: Later." in said(result, "relative-link")
    assert "relative-link" in result.error and "bundle.accepted.yaml" in result.error
    write(".", {"bundle.accepted.yaml": b"\xef\xbb\xbf" + (LOCAL + "relative-link: Later.\r\n").encode()})
    assert validate(bundle, "warning").status == "pass"


def test_an_error_cannot_be_accepted():
    write(".", {"bundle.accepted.yaml": "page-empty: Later."})
    assert doubts(validate(variant({"terms.md": ""}))) == {"page-empty"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [("no-cap: Fine.", "Did you mean 'no-caps'"), ("no-caps:", "without a reason"), ("- no-caps", "id: reason")],
)
def test_a_faulty_file_is_named_with_its_fix(text, cause):
    write(".", {"bundle.accepted.yaml": text})
    with pytest.raises(InputError, match=rf"bundle\.accepted\.yaml.*{cause}"):
        validate(variant())


def test_like_findings_share_a_heading_and_a_fix():
    text = as_text(validate(variant(BROKEN)))
    assert (text.count("[relative-link]"), text.count("Use full https"), text.count("The page points to")) == (1, 1, 2)


def test_github_gets_annotations_at_the_repositorys_paths():
    variant(BROKEN)
    ran = cli("validate", "bundle", "--fail-on", "warning", "--format", "github", "--json")
    assert (ran.returncode, json.loads(ran.stdout)["status"]) == (1, "fail")
    assert "::warning file=bundle/terms.md,title=relative-link,line=1::The page points to b,%25.png" in ran.stderr
