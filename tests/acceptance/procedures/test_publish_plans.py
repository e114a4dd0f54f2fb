"""Publishing what was built from a plan."""

import shutil

import pytest
from helpers import CASES, ids, outcome, write

from flows.build import build
from flows.publish import publish

pytestmark = pytest.mark.usefixtures("prefect_server")


def test_an_unread_sentence_keeps_it_private_wherever_the_zip_goes(site):
    plan = (
        (CASES / "plans/tumours.md")
        .read_text()
        .replace("## 3. Metric", "Ask the lab about the scanner.\n\n## 3. Metric")
    )
    built = build(str(write(".", {"plan.md": plan}) / "plan.md"))
    assert "plan-not-interpreted" in ids(built, "warning")
    scores = {run.task: run.scores for run in built.runs}
    site.score = lambda task, submission: scores[0]
    copy = shutil.copy(built.zip_path, "copied.zip")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("autocodabench.publishing.images.require_pullable", lambda *_, **__: [])
        patch.setattr("autocodabench.publishing.outcomes._agree", lambda here, there: True)
        result = outcome(publish, copy, site=site.url, public=True)
        assert (result.status, result.public, ids(result, "error")) == ("fail", False, set())
        assert "were not read" in result.error
        assert outcome(publish, copy, site=site.url, public=True, force=True).public
