"""A model's edit that the guard cannot verify runs, but is never shown as a plain pass."""

import csv
from pathlib import Path

import pytest
from helpers import MODEL, outcome, tiny_bundle, write
from scripted import call, scripted

from autocodabench.report.markdown import as_markdown
from autocodabench.report.terminal import as_text
from flows.batch import batch
from flows.check import check
from flows.reformat import reformat

pytestmark = pytest.mark.usefixtures("prefect_server")
STEP = "        X = tidy(X)  # <b>\n"
BROKEN = MODEL.replace("def predict(self, X):\n", f"def predict(self, X):\n{STEP}")


def dropping_the_step(path):
    return [[call("edit_file", path=path, old=STEP, new=""), call("finish", changes=[])]]


def test_the_headline_says_so_and_strict_fails_it(monkeypatch):
    bundle, source = str(tiny_bundle()), str(write("s", {"model.py": BROKEN}))
    with scripted(monkeypatch, dropping_the_step("model.py")):
        result = outcome(reformat, bundle, source, model="ollama:qwen3", strict=True)
    assert (result.status, result.port, result.scores) == ("fail", "unverified", {"accuracy": 0.75})
    assert "--strict" in result.error and "removes `X = tidy(X)`" in result.caveats[0]
    for view in (as_text(result), as_markdown(result)):
        assert "port: unverified" in view and f"-{STEP}" in view
    assert "X = tidy(X)  # &lt;b&gt;" in Path(result.run_dir, "report.html").read_text()


def test_a_batch_counts_it_apart(monkeypatch):
    tiny_bundle()
    manifest = "experiments: [{name: round, flow: reformat, bundle: bundle, submissions: entries}]"
    write(".", {"entries/a/submission/model.py": BROKEN, "entries/b/submission/model.py": MODEL, "m.yaml": manifest})
    with scripted(monkeypatch, dropping_the_step("model.py")):
        result = batch("m.yaml", model="ollama:qwen3")
    assert [(row.status, row.port) for row in result.experiments] == [("pass", "unverified"), ("pass", "unchanged")]
    assert "1 passed, and 1 with port: unverified" in as_text(result)
    table = csv.DictReader(Path(result.run_dir, "results.csv").read_text().splitlines())
    assert [row["port"] for row in table] == ["unverified", "unchanged"]


def test_it_is_never_zipped(monkeypatch):
    with scripted(monkeypatch, dropping_the_step("solution/model.py")):
        result = outcome(check, tiny_bundle({"solution/model.py": BROKEN}), repair=True, model="ollama:qwen3")
    assert (result.status, result.zip_path, result.deviations) == ("fail", None, [])
    assert "Rule 'unverified' (solution/model.py" in result.error and "NameError" in result.error
