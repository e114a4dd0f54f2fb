"""The copies that links lead to."""

import uuid
from pathlib import Path

import pytest
from helpers import write

from autocodabench.codabench.bundle.tree import Tree
from autocodabench.core.results import BundleResult, ReformatResult
from autocodabench.core.runs.cleaning import clean
from autocodabench.core.runs.downloads import kept_files
from autocodabench.report.files import keep_files

RUN = uuid.uuid4()


@pytest.fixture
def folder(monkeypatch):
    monkeypatch.setenv("AUTOCODABENCH_HOME", str(Path("home").absolute()))
    return write("run", {"report.html": "first", "bundles/b.zip": "a zip", "attempt_1/model.py": "code"})


def contents():
    return {name: path.read_bytes() for name, path in kept_files(RUN).items()}


def test_a_retry_leaves_the_first_tries_files(folder):
    keep_files(RUN, 1, BundleResult(run_dir=str(folder)))
    write(folder, {"report.html": "second"})
    keep_files(RUN, 2, BundleResult(run_dir=str(folder)))
    assert contents() == {"1/report.html": b"first", "2/report.html": b"second"}
    assert Path("home/downloads").stat().st_mode & 0o077 == 0


def test_only_the_runs_own_plain_files_are_kept(folder):
    secret = write("elsewhere", {"key": "secret"}) / "key"
    (folder / "link.yaml").symlink_to(secret)
    (folder / "specs").symlink_to(secret.parent)
    for spec in (secret, folder / "link.yaml", folder / "specs/key", folder / "../elsewhere/key"):
        changed_zip = {"zip_path": str(folder / "bundles/b.zip"), "zip_sha256": "0" * 64}
        keep_files(RUN, 1, BundleResult(run_dir=str(folder), spec_path=str(spec), **changed_zip))
    assert contents() == {"1/report.html": b"first"}


def test_ported_code_is_a_zip(folder):
    keep_files(RUN, 1, ReformatResult(run_dir=str(folder), final_attempt_dir=str(folder / "attempt_1")))
    assert list(Tree.of(kept_files(RUN)["1/attempt_1.zip"]).files) == ["model.py"]


def test_clean_removes_them_only_when_asked_to(folder):
    keep_files(RUN, 1, BundleResult(run_dir=str(folder)))
    own = write("home/downloads", {"files/mine.txt": "not ours"}) / "files/mine.txt"
    assert "--downloads" in clean(folder, removing=True).kept[0] and contents()
    clean(folder, removing=True, downloads=True)
    assert not contents() and list(own.parent.iterdir()) == [own]
