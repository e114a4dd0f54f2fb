"""What users stored with a release opens whole in this one."""

import json
import shutil
import stat
from pathlib import Path
from types import SimpleNamespace
from uuid import UUID

import pytest
from helpers import CASES, write

from autocodabench.agents.conversation import responses_in
from autocodabench.batch.changes import changes_since
from autocodabench.codabench.pulled import pulled_around
from autocodabench.codabench.site.replies import SiteCompetition, TaskDetail
from autocodabench.codabench.site.tokens import find_token
from autocodabench.commands import COMMANDS
from autocodabench.core.batch_results import BatchResult
from autocodabench.core.digests import data_digest
from autocodabench.core.errors import InputError
from autocodabench.core.files import hash_file
from autocodabench.core.results import Usage
from autocodabench.core.runs.downloads import kept_files
from autocodabench.core.runs.ownership import Ownership
from autocodabench.core.runs.records import read_model, read_record
from autocodabench.experiments.budget import Budget
from autocodabench.experiments.ledger import Ledger
from autocodabench.experiments.notes import notes_in
from autocodabench.experiments.preflight import Preflight
from autocodabench.procedures.passed_zips import unread_sentences
from autocodabench.publishing import journal
from autocodabench.publishing.images import name_for_the_site
from autocodabench.publishing.updating import save_replaced
from autocodabench.ranking.records import HALVES, SCORE, EntryHalves, EntryScore, read_kept
from autocodabench.sandbox.reuse.store import Slot

SAMPLES = CASES / "formats" / "1"
SITE = "https://codabench.example.org"
DIGEST_OF_DATA = "344bedbf67e27ccc199e8e7fbe1b7473386f8e53dd2590c6fdb061346c2b769c"  # a folder whose x.txt holds "1"


def without_later_keys(opened, stored):
    """A release may add keys, at any depth."""
    if isinstance(stored, dict):
        return {key: without_later_keys(opened[key], stored[key]) for key in stored}
    if isinstance(stored, list):
        return [without_later_keys(*pair) for pair in zip(opened, stored, strict=True)]
    return opened


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*/result.json")), ids=lambda path: path.parent.name)
def test_a_result_loses_nothing(path):
    stored = read_record(path)
    opened = COMMANDS[read_record(path.with_name("run.json"))["command"]].result.model_validate(stored).as_json()
    assert without_later_keys(opened, stored) == stored


def test_a_ledger_and_its_clock_resume():
    folder = shutil.copytree(SAMPLES / "approach", Path("approach"))
    ledger = Ledger(folder, lambda scores: [scores.index(max(scores))])
    assert (ledger.count, ledger.best) == (3, read_record(folder / "result.json")["best"])
    assert 300 < Budget(480, folder / "state.json", folder).left < 330


def test_the_last_batch_is_compared_with():
    folder = shutil.copytree(SAMPLES / "batch", Path("batch"))
    result = BatchResult.model_validate(read_record(folder / "result.json"))
    result.experiments[0].status = "fail"
    changes = changes_since(folder / "last_batch.json", result.experiments)
    assert [each.kind for each in changes] == ["newly failing"]


def test_a_ranked_entry_is_not_scored_again():
    for name, kind in ((SCORE, EntryScore), (HALVES, EntryHalves)):
        stored = read_record(SAMPLES / "rank" / name)
        assert read_kept(SAMPLES / "rank" / name, kind).model_dump(include=set(stored)) == stored


@pytest.fixture
def stored_home(monkeypatch):
    home = shutil.copytree(SAMPLES / "home", Path("home").resolve())
    monkeypatch.setenv("AUTOCODABENCH_HOME", str(home))
    return home


def test_a_publication_goes_on(stored_home):
    site = SimpleNamespace(address=SITE, username="organiser")
    archive = write(".", {"wine.zip": "a zip"}) / "wine.zip"
    with journal.upload_journal(site, hash_file(archive)) as upload, journal.testing_journal(site, 2) as tests:
        assert (upload.now.status_id, upload.now.competition_id) == (2, 2)
        assert (tests.now.is_owed, list(tests.now.reruns.values())) == (True, [10])
    assert [each.line for each in unread_sentences(archive)] == [7]


def test_a_link_finds_its_file(stored_home):
    kept = kept_files(UUID("b4769130-1939-44f5-83ad-edb383a3d0f4"))
    assert kept["1/bundles/wine.zip"].read_text() == "a zip"


def test_a_login_and_a_pushed_name_are_found(stored_home):
    assert find_token(SITE, lambda name: None) == "a-sample"
    images = SimpleNamespace(find=lambda name: SimpleNamespace(id="the same"))
    assert name_for_the_site(images, "autocodabench-cpu:1") == "you/cpu:1"


def test_data_that_was_hashed_is_not_read_again(stored_home, monkeypatch):
    (cache,) = (stored_home / "digests").iterdir()
    (stamp,) = read_record(cache)["hashes"]
    fields = ("st_dev", "st_ino", "st_size", "st_mtime_ns", "st_ctime_ns")
    as_then = dict(zip(fields, map(int, stamp.split(":")), strict=True))
    write("data", {"x.txt": "not what was hashed"})
    with monkeypatch.context() as patch:  # no file can be given the inode and change time of the sample's
        patch.setattr(Path, "lstat", lambda path: SimpleNamespace(st_mode=stat.S_IFREG, st_ctime=0, **as_then))
        assert data_digest(Path("data")) == DIGEST_OF_DATA


def test_the_same_data_has_the_digest_that_runs_have_recorded(stored_home):
    write("data", {"x.txt": "1"})
    assert data_digest(Path("data")) == DIGEST_OF_DATA


def test_what_an_update_replaced_opens_whole_and_is_still_saved_so():
    stored = read_record(SAMPLES / "replaced/before.json")
    live = SiteCompetition.model_validate(stored["competition"])
    tasks = {task["id"]: TaskDetail.model_validate(task) for task in stored["tasks"]}
    site = SimpleNamespace(address=SITE, task=lambda task: tasks[task.id])
    difference = SimpleNamespace(
        change=SimpleNamespace(what="phase 'Feedback', public_data"),
        replacement=SimpleNamespace(old_key=live.phases[0].public_data.key),
    )
    archive = write(".", {"old.zip": "a zip"}) / "old.zip"
    files = SimpleNamespace(path=lambda key: archive)
    save_replaced(site, SimpleNamespace(live=live, differences=[difference], files=files), Path("replaced"))
    assert without_later_keys(read_record(Path("replaced/before.json")), stored) == stored


def test_a_pulled_competition_loses_nothing():
    _, pulled = pulled_around(SAMPLES / "pull")
    stored = read_record(SAMPLES / "pull/pulled.json")
    assert pulled.model_dump(include=set(stored)) == stored


def test_a_kept_step_opens_whole():
    folder = shutil.copytree(SAMPLES / "step", Path("step"))
    (folder / "0/scores.json").chmod(0o644)  # a checkout's permissions follow the umask
    slot = Slot(folder)
    stored = read_record(SAMPLES / "step/step.json")
    assert slot.read().model_dump() == stored and stored["facts"]["exit_code"] == 0


def test_a_list_of_what_runs_wrote_still_shows_an_edit():
    folder = shutil.copytree(SAMPLES / "owned", Path("run"))
    assert Ownership(folder).edits("bundles/tiny") == []
    write(folder, {"bundles/tiny/terms.md": "Edited."})
    assert Ownership(folder).edits("bundles/tiny") == ["bundles/tiny/terms.md"]


def test_a_transcript_replays():
    assert (
        len(responses_in(SAMPLES / "model/repairer.jsonl"))
        == Usage(**read_record(SAMPLES / "model/usage.json")).requests
        == 1
    )


def test_a_record_of_a_later_release_is_refused():
    Path("run.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(InputError, match="newer"):
        read_record(Path("run.json"))


def test_a_runs_notes_and_preflight_open():
    assert notes_in(SAMPLES / "steered") == ["A note from the user: Try seven."]
    stored = SAMPLES / "steered/controller/preflight.json"
    assert without_later_keys(read_model(stored, Preflight).model_dump(), read_record(stored)) == read_record(stored)
