"""One zip becomes one competition, whatever happens to the requests."""

import shutil
import time

import pytest
from sites import client, create, live_bundle, zip_of

from autocodabench.codabench.site.faults import SiteFault, SiteRefused
from autocodabench.core.errors import InputError
from autocodabench.core.files import hash_file
from autocodabench.core.results import Failure
from autocodabench.publishing.journal import upload_journal

REQUESTS = [
    ("GET", "/api/competitions/\\?"),
    ("POST", "/api/datasets/"),
    ("PUT", "^(?!/api/)"),
    ("PUT", "/completed/"),
    ("GET", "/creation_status/"),
]


@pytest.fixture(autouse=True)
def _own_home(monkeypatch, tmp_path, site):
    monkeypatch.setenv("AUTOCODABENCH_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("AUTOCODABENCH_SITE_SECONDS", "1")


@pytest.fixture
def archive():
    return zip_of(live_bundle())


def create_at_last(site, archive):
    """The same command, until it gets through."""
    for _ in range(6):
        try:
            return create(site, archive)
        except SiteFault:
            continue
    raise AssertionError("It never got through.")


@pytest.mark.parametrize("how", ["drop", "reset", 502, 503])
@pytest.mark.parametrize(("method", "path"), REQUESTS)
def test_a_failed_request_makes_no_second_competition(site, archive, method, path, how):
    site.fail(method, path, how)
    number = create_at_last(site, archive)
    assert site.faults[0].times == 0
    assert site.competition_ids() == [number]


@pytest.mark.parametrize(("how", "times"), [("hang", 1), ("cut", 1), (503, 9), ("reset", 2)])
def test_the_request_to_unpack_is_sent_again_only_if_it_did_not_arrive(site, archive, how, times):
    site.fail("PUT", "/completed/", how, times)
    assert [create_at_last(site, archive)] == site.competition_ids()


def test_a_second_run_uploads_nothing_even_on_another_machine(site, archive, tmp_path):
    number = create(site, archive)
    site.requests.clear()
    assert create(site, archive) == number
    shutil.rmtree(tmp_path / "home")
    assert create(site, archive) == number
    assert {method for method, _, _ in site.requests} == {"GET"}


def test_another_zip_with_the_same_title_is_another_competition(site, archive):
    other = zip_of(live_bundle({"data.md": "Five rows."}, folder="other"))
    assert [create(site, archive), create(site, other)] == site.competition_ids()


def test_a_deleted_competition_is_made_again(site, archive):
    first = create(site, archive)
    client(site)._api.send("DELETE", f"/api/competitions/{first}/", "delete it")
    assert [create(site, archive)] == site.competition_ids() != [first]


def test_a_name_that_is_not_ascii_unpacks(site, archive):
    assert create(site, archive.rename("défi.zip")) in site.competition_ids()


def test_a_failed_unpacking_gives_the_sites_reason(site, archive):
    site.queues.clear()
    with pytest.raises(Failure, match=r"no such queue.*No competition was made"):
        create(site, archive)


def test_a_failed_unpacking_that_left_a_competition_makes_no_more(site):
    archive = zip_of(live_bundle(edit=lambda competition: competition.update(title="T" * 250)))
    for _ in range(2):
        with pytest.raises(Failure, match=r"It left http.*/competitions/\d+/ behind"):
            create(site, archive)
    assert len(site.competition_ids()) == 1


def test_an_unpacking_that_is_never_heard_of_is_given_up_after_an_hour(site, archive):
    queue = site.queues.pop()
    site.fail("PUT", "/completed/", "drop")
    with pytest.raises(SiteFault, match="an hour after"):
        create(site, archive)
    site.queues.append(queue)
    with upload_journal(client(site), hash_file(archive)) as journal:
        journal.note(asked_at=time.time() - 3700)
    assert [create(site, archive)] == site.competition_ids()


def test_a_full_quota_is_named(site, archive):
    site.quota = 0
    with pytest.raises(SiteRefused, match="Insufficient space"):
        create(site, archive)


def test_two_runs_of_one_zip_do_not_overlap(site, archive):
    with upload_journal(client(site), hash_file(archive)), pytest.raises(InputError, match="Another `publish`"):
        create(site, archive)


def test_the_token_goes_to_the_api_alone(site, archive):
    create(site, archive)
    assert {path.startswith("/api/") for _, path, _ in site.requests} == {True, False}
    assert all(path.startswith("/api/") == had_token for _, path, had_token in site.requests)
