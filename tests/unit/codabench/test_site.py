"""A site's address, its token, and its lists."""

import stat
from pathlib import Path

import pytest
from helpers import cli
from sites import client, create, live_bundle, predictions, zip_of

from autocodabench.codabench.site.address import competition_number, site_address
from autocodabench.codabench.site.client import Site
from autocodabench.codabench.site.faults import SiteFault
from autocodabench.codabench.site.tokens import find_token, store_token
from autocodabench.core.errors import InputError

SITE = "https://codabench.example.org"


@pytest.fixture(autouse=True)
def _own_home(monkeypatch, tmp_path):
    monkeypatch.setenv("AUTOCODABENCH_HOME", str(tmp_path / "home"))


@pytest.mark.parametrize(
    "typed",
    ["codabench.example.org", " https://Codabench.example.org:443/ ", f"{SITE}/api/", f"{SITE}/competitions/7/#/a"],
)
def test_an_address_is_read_as_people_paste_it(typed):
    assert site_address(typed) == SITE


@pytest.mark.parametrize("typed", ["", "ftp://a.org", "https://me:hush@a.org", "https://a.org/?secret_key=hush", "a b"])
def test_an_unusable_address_is_refused_without_its_secrets(typed):
    with pytest.raises(InputError, match="--site") as refusal:
        site_address(typed)
    assert "hush" not in str(refusal.value)


def test_a_competition_is_a_number_or_a_page_of_that_site():
    assert competition_number("7", SITE) == competition_number(f"{SITE}/competitions/7/", SITE) == 7
    with pytest.raises(InputError, match="is not on"):
        competition_number("https://other.example.org/competitions/7/", SITE)


@pytest.mark.parametrize("look_alike", ["https://codabench-example.org", "https://codabench.example/org"])
def test_a_block_that_holds_its_site_gives_a_look_alike_no_token(look_alike):
    secrets = {"codabench-token-codabench-example-org": {"site": "codabench.example.org/", "token": "block"}}
    assert find_token(SITE, secrets.get) == "block"
    with pytest.raises(InputError, match="no token"):
        find_token(look_alike, secrets.get)
    with pytest.raises(InputError, match="JSON with 'site' and 'token'"):
        find_token(SITE, lambda name: {"token": "block"})


def test_the_token_comes_from_the_nearest_place(monkeypatch):
    secrets = {}
    with pytest.raises(InputError, match="codabench-token-codabench-example-org"):
        find_token(SITE, secrets.get)
    store_token(SITE, "stored")
    assert find_token(SITE, secrets.get) == "stored"
    secrets["codabench-token-codabench-example-org"] = "block"
    assert find_token(SITE, secrets.get) == "block"
    with pytest.raises(InputError, match="no token"):
        find_token("https://other.example.org", secrets.get)
    Path(".env").write_bytes(b"\xef\xbb\xbfAUTOCODABENCH_TOKEN=file\r\n")
    assert find_token(SITE, secrets.get) == "file"
    monkeypatch.setenv("AUTOCODABENCH_TOKEN", "variable")
    assert find_token(SITE, secrets.get) == "variable"


def test_login_stores_the_token_and_not_the_password(site, monkeypatch):
    monkeypatch.delenv("AUTOCODABENCH_TOKEN")
    password = site.user("organiser").password
    refused = cli("login", "--site", site.url, input="organiser\nwrong\n")
    assert (refused.returncode, "Unable to log in" in refused.stderr) == (2, True)
    done = cli("login", "--site", site.url, "--username", "organiser", input=f"{password}\n")
    (file,) = Path("home/logins").iterdir()
    assert find_token(site.url, {}.get) == site.token
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert password not in file.read_text()
    assert site.token not in done.stdout + done.stderr


def test_a_wrong_token_is_named(site):
    with pytest.raises(InputError, match="does not accept the token"):
        _ = Site(site.url, "wrong").username


def test_a_list_reads_the_same_in_pages(site, monkeypatch):
    number = create(site, zip_of(live_bundle()))
    phase = site.competition(number)["phases"][0]["id"]
    made = [site.submit(f"user{each}", phase, predictions("0110")) for each in range(5)]
    site.paged = True
    monkeypatch.setattr("autocodabench.codabench.site.connection.PAGE_SIZE", 2)
    assert [each.id for each in client(site).submissions(number)] == made


def test_a_submission_is_not_sent_twice(site):
    number = create(site, zip_of(live_bundle()))
    Path("mine.zip").write_bytes(predictions("0110"))
    key = client(site).store(Path("mine.zip"), "submission", "mine.zip")
    site.fail("POST", "/api/submissions/", "drop")
    with pytest.raises(SiteFault, match="no whole reply"):
        client(site).submit(key, site.competition(number)["phases"][0]["id"], [])
    assert len(site.submissions(number)) == 1
