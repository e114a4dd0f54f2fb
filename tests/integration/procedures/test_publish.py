"""The flow, on real containers and a stand-in site."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import api, cli, ids, outcome
from prefect.blocks.system import Secret
from sites import IN_PERCENT, live_bundle, predictions, writes, zip_of

from autocodabench.codabench.site.faults import SiteFault
from autocodabench.codabench.site.tokens import find_token, secret_name
from autocodabench.core.errors import InputError
from autocodabench.core.findings import finding
from autocodabench.procedures.passed_zips import remember_zip
from flows.check import check
from flows.publish import publish
from tasks.sites import _secret_named

pytestmark = pytest.mark.usefixtures("prefect_server")


def proven_zip(factory, files=None, edit=None):
    folder = factory.mktemp("proven")
    return check(str(live_bundle(files, edit, folder / "bundle")), out=str(folder / "run")).zip_path


@pytest.fixture(scope="module")
def first(tmp_path_factory, prefect_server):
    return proven_zip(tmp_path_factory)


@pytest.fixture(scope="module")
def mended(tmp_path_factory, prefect_server):
    """With another scorer and another date."""
    return proven_zip(tmp_path_factory, IN_PERCENT, lambda each: each["phases"][0].update(end="2037-01-15 12:00:00"))


def site_scores(result):
    return [run.site_scores["accuracy"] for run in result.runs]


def test_a_zip_becomes_one_private_competition_whose_scores_agree(site, first, prefect_server):
    copy = shutil.copy(first, "copied.zip")
    ran = cli("publish", copy, "--site", site.url, "--json", "--debug")
    result = json.loads(ran.stdout)
    (number,) = site.competition_ids()
    assert (ran.returncode, result["url"], result["public"]) == (0, f"{site.url}/competitions/{number}/", False)
    assert [(run["scores"], run["site_scores"]) for run in result["runs"]] == [
        ({"accuracy": n},) * 2 for n in (0.75, 1)
    ]
    assert "(5 a day, 1 in all)" in ran.stdout
    assert ">.</b>" not in Path(result["run_dir"], "report.html").read_text()
    assert "Uploading [" in ran.stderr
    assert not Path("runs/copied-publish/check").exists()
    assert "no-notebook" in {each["id"] for each in result["findings"]}  # of its check

    site.requests.clear()
    assert site_scores(outcome(publish, copy, site=site.url)) == [0.75, 1]
    assert writes(site) == []
    assert not site.competition(number)["published"]

    stored = [path.read_bytes().decode("latin-1") for path in Path("runs").rglob("*") if path.is_file()]
    named = {"flow_runs": {"name": {"any_": ["copied"]}}}
    shown = [
        api(prefect_server, "flow_runs/filter", **named),
        api(prefect_server, "logs/filter", sort="TIMESTAMP_DESC"),
    ]
    assert all(shown)
    assert site.token not in "".join([ran.stdout, ran.stderr, *stored, json.dumps(shown)])


def test_a_bundle_that_fails_its_check_is_not_uploaded(site):
    result = outcome(publish, zip_of(live_bundle({"solution/predictions.txt": "2"})), site=site.url)
    assert result.status == "fail"
    assert "fails its check" in result.error
    assert writes(site) == []


def test_an_image_of_this_machine_alone_is_refused_first(site):
    result = outcome(publish, live_bundle(edit=lambda each: each.pop("queue")), site=site.url)
    assert (ids(result, "error"), writes(site)) == ({"image-unpullable"}, [])
    assert "image push" in result.error


@pytest.mark.parametrize("scores", [{"accuracy": 0.7501}, None])
def test_another_score_on_the_site_fails_and_keeps_it_private(site, first, scores):
    site.score = lambda task, submission: scores
    result = outcome(publish, first, site=site.url, public=True)
    assert (result.status, ids(result, "error"), result.public) == ("fail", {"site-score"}, False)
    assert not site.competition(result.competition_id)["published"]
    # A preview, or an update that has nothing to change, must not pass over it.
    preview = outcome(publish, first, site=site.url, competition=str(result.competition_id))
    assert (preview.status, ids(preview, "error")) == ("fail", {"site-untested"})
    again = outcome(publish, first, site=site.url, competition=str(result.competition_id), yes=True)
    assert ids(again, "error") == {"site-score"}


def test_a_setting_that_the_site_stored_otherwise_fails_unless_forced_open(site, first):
    def cut_the_date(number):
        site.edit_phase(site.competition(number)["phases"][0]["id"], end="2037-02-01T00:00:00Z")

    site.after_unpacking = cut_the_date
    result = outcome(publish, first, site=site.url, public=True)
    assert (ids(result, "error"), result.public) == ({"site-differs"}, False)
    assert "2037-02-01T23:59:59Z" in result.error
    forced = outcome(publish, first, site=site.url, public=True, force=True)
    assert (forced.status, forced.public) == ("fail", True)


@pytest.mark.parametrize("is_mended", [False, True])
def test_public_opens_it_and_warns_of_data_that_anyone_can_reach(site, first, is_mended):
    site.hides_reference_data = is_mended
    site.serves_single_files = not is_mended
    site.fail("PATCH", "/api/competitions/", "drop")
    result = outcome(publish, first, site=site.url, public=True)
    assert (result.status, site.competition(result.competition_id)["published"]) == ("pass", True)
    assert ("site-exposes" in ids(result, "warning")) != is_mended


def test_an_update_is_shown_first_and_made_only_with_yes(site, first, mended):
    number = outcome(publish, first, site=site.url).competition_id
    site.submit("alice", site.competition(number)["phases"][0]["id"], predictions("0111"))
    site.requests.clear()
    preview = outcome(publish, mended, site=site.url, competition=str(number), public=True)
    expected = ["phase 'Feedback', end", "task 'T', scoring_program", "task 'Last', scoring_program"]
    assert [each.what for each in preview.changes if not each.changed] == [*expected, "published"]
    assert (preview.status, writes(site)) == ("pass", [])

    done = outcome(publish, mended, site=site.url, competition=str(number), yes=True)
    assert [each.what for each in done.changes if each.changed] == expected
    assert (done.status, site_scores(done)) == ("pass", [75, 100])  # the second is a rerun, as its cap is 1
    assert "site-scores-stale" in ids(done)
    assert len(list(Path(done.replaced_dir).glob("*.zip"))) == 2

    site.requests.clear()
    again = outcome(publish, mended, site=site.url, competition=str(number), yes=True)
    assert (again.status, again.changes, writes(site)) == ("pass", [], [])
    assert Path(done.replaced_dir, "before.json").exists()


@pytest.mark.acceptance
def test_an_update_that_is_cut_off_goes_on_to_its_tests(site, first, mended):
    number = str(outcome(publish, first, site=site.url).competition_id)
    site.fail("GET", "/api/can_make_submission/", 502, times=4)
    with pytest.raises(SiteFault):
        publish(mended, site=site.url, competition=number, yes=True)
    assert site_scores(publish(mended, site=site.url, competition=number, yes=True)) == [75, 100]


@pytest.mark.acceptance
def test_an_update_that_fails_its_tests_says_how_to_go_back(site, first, mended):
    number = str(outcome(publish, first, site=site.url).competition_id)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(site, "score", lambda task, submission: None)
        failed = outcome(publish, mended, site=site.url, competition=number, yes=True)
    assert f"publish the earlier zip with --competition {number} --yes" in failed.error
    assert site_scores(publish(first, site=site.url, competition=number, yes=True)) == [0.75, 1]


def test_a_task_on_which_nothing_ran_keeps_it_private(site):
    bundle = live_bundle(edit=lambda each: each["solutions"][0].update(tasks=[0]))
    result = outcome(publish, bundle, site=site.url, public=True)
    assert (result.status, result.public, site_scores(result)) == ("fail", False, [0.75])
    assert "no solution has run" in result.error


def test_an_update_that_cannot_be_whole_changes_nothing(site, first):
    number = outcome(publish, first, site=site.url).competition_id
    site.requests.clear()
    shorter = live_bundle(IN_PERCENT, lambda each: each["phases"].pop())
    result = outcome(publish, shorter, site=site.url, competition=str(number), yes=True)
    assert (result.status, writes(site)) == ("fail", [])
    assert "phases and tasks" in result.error


def test_only_our_tests_are_deleted_and_only_when_asked(site, first):
    number = outcome(publish, first, site=site.url).competition_id
    phase, name = site.competition(number)["phases"][0]["id"], site.submissions(number)[0]["filename"]
    kept = {
        site.submit("alice", phase, predictions("0111"), name),
        site.submit("organiser", phase, predictions("0111")),
    }
    assert "DELETE" not in dict(writes(site))
    assert outcome(publish, first, site=site.url, delete_tests=True).status == "pass"
    assert {each["id"] for each in site.submissions(number)} == kept


def test_several_tasks_in_a_phase_that_waits_for_its_organiser(site, monkeypatch):
    def together(competition):
        competition["auto_run_submissions"] = False
        competition["phases"] = [competition["phases"][1] | {"tasks": [1, 0]}]
        competition["solutions"].append({"index": 1, "path": "other", "tasks": [0]})
        mean = {"index": 1, "key": "mean", "title": "Mean", "computation": "avg", "computation_indexes": [0]}
        competition["leaderboards"][0]["columns"].append(mean)

    monkeypatch.delenv("AUTOCODABENCH_TOKEN")
    Secret(value=site.token).save(secret_name(site.url), overwrite=True)
    result = outcome(publish, live_bundle({"other/predictions.txt": "0 0 0 0"}, together), site=site.url)
    assert (result.status, site_scores(result)) == ("pass", [0.75, 1])
    assert [each.file for each in result.findings if each.id == "site-untested"] == ["other"]


def test_a_secret_block_can_hold_its_site_beside_the_token(monkeypatch):
    monkeypatch.delenv("AUTOCODABENCH_TOKEN", raising=False)
    address = "http://127.0.0.1:1"
    Secret(value={"site": address, "token": "tied"}).save(secret_name(address), overwrite=True)
    assert find_token(address, _secret_named) == "tied"


def test_an_unread_sentence_keeps_it_private(site):
    proven = check(str(live_bundle({"about.md": "From a plan."})))
    proven.findings.append(finding("plan-not-interpreted", "Ask the lab.", "Reword it.", "plan.md"))
    remember_zip(proven)
    result = outcome(publish, shutil.copy(proven.zip_path, "copied.zip"), site=site.url, public=True)
    assert (result.status, result.public) == ("fail", False)
    assert "were not read" in result.error


def test_no_site_is_the_default(first):
    with pytest.raises(InputError, match="no default"):
        publish(first)
