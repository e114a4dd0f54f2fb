"""Pulling from a stand-in site, and using what was pulled."""

import json
from pathlib import Path

import pytest
from helpers import ids, outcome
from sites import IN_PERCENT, client, compare, create, live_bundle, predictions, writes, zip_of

from autocodabench.codabench.pulled import pulled_around
from autocodabench.core.errors import InputError
from autocodabench.publishing.updating import apply_changes
from flows.batch import batch
from flows.pull import pull

pytestmark = pytest.mark.usefixtures("prefect_server")


@pytest.fixture
def number(site):
    return create(site, zip_of(live_bundle()))


@pytest.fixture
def feedback(site, number):
    return site.competition(number)["phases"][0]["id"]


def test_a_second_pull_fetches_only_what_is_new(site, number, feedback):
    site.paged = True
    alice = site.submit("alice", feedback, predictions("0110"), "../../escape.zip")
    broken = site.submit("../bob", feedback, b"not a zip", "=cmd|.zip")
    site.requests.clear()
    result = outcome(pull, number, site=site.url)
    folder = Path(result.run_dir)
    assert (result.submissions, result.fetched, writes(site)) == (2, 2, [])
    assert (folder / "bundle.zip").read_bytes() == Path("bundle.zip").read_bytes()
    assert {path.name for path in (folder / "submissions").iterdir()} == {f"{alice}-alice.zip", f"{broken}-bob.zip"}

    carol = site.submit("carol", feedback, predictions("0111"))
    site.requests.clear()
    assert outcome(pull, result.url, site=site.url).fetched == 1
    assert len([path for _, path, _ in site.requests if not path.startswith("/api/")]) == 1
    _, record = pulled_around(folder)
    expected = [("Finished", {"0": {"accuracy": 0.75}}), ("Failed", {}), ("Finished", {"0": {"accuracy": 1}})]
    assert [(each.status, each.scores) for each in record.entries] == expected
    assert record.phases[0].leaderboard == [carol, alice]


@pytest.mark.parametrize("serves_single_files", [True, False])
def test_the_bundle_is_the_competition_as_it_is_now(site, number, serves_single_files):
    changed = live_bundle(IN_PERCENT | {"data.md": "Five rows."}, folder="changed")
    apply_changes(client(site), compare(site, number, changed).differences, Path("scratch"))
    site.serves_single_files = serves_single_files
    result = outcome(pull, number, site=site.url)
    assert ids(result) == {"bundle-remade"}
    site.serves_single_files = True
    lacking = [each.change.what for each in compare(site, number, Path(result.bundle_path)).differences]
    assert lacking == ([] if serves_single_files else ["phase 'Feedback', public_data"])


def test_batch_runs_the_manifest_and_expects_the_sites_scores(site, number, feedback):
    site.submit("alice", feedback, predictions("0110"))
    site.score = lambda task, submission: {"accuracy": 0.1}
    site.submit("bob", feedback, predictions("0111"))
    manifest = Path(outcome(pull, number, site=site.url).manifest_path)
    assert [row.within_tolerance for row in outcome(batch, manifest).experiments] == [True, False]

    manifest.write_text("# mine\n")
    assert ids(outcome(pull, number, site=site.url)) == {"manifest-kept"}
    assert manifest.read_text() == "# mine\n"


def test_a_cut_download_leaves_no_half_file(site, number, feedback):
    site.submit("alice", feedback, predictions("0110"))
    site.fail("GET", "^(?!/api/).*submission", "cut")
    result = outcome(pull, number, site=site.url)
    entry = json.loads(Path(result.run_dir, "pulled.json").read_text())["entries"][0]
    assert (site.faults[0].times, Path(result.run_dir, entry["file"]).stat().st_size) == (0, len(predictions("0110")))


def test_only_an_organiser_pulls(site, number, monkeypatch):
    site.edit_competition(number, published=True)
    monkeypatch.setenv("AUTOCODABENCH_TOKEN", site.add_user("alice"))
    with pytest.raises(InputError, match="that alice organises"):
        pull(str(number), site=site.url)


def test_the_address_of_a_page_does_not_stand_for_the_site(site, number):
    with pytest.raises(InputError, match=f"Add --site {site.url}$"):
        pull(f"{site.url}/competitions/{number}/#/results-tab")
