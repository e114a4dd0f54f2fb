"""`publish`, killed before and after each request that changes the site, and then run again."""

import json
import subprocess
from concurrent.futures import Future

import pytest
from helpers import COMMAND, cli
from sites import IN_PERCENT, live_bundle

from flows.check import check

pytestmark = pytest.mark.usefixtures("prefect_server")
# The bundle: ask, store, unpack. Two tests: ask, store, complete, submit. Then the opening.
WRITES_OF_A_FIRST_RUN = 12
# Two scorers: ask, store, complete. A page and two tasks. One test, and one rerun.
WRITES_OF_AN_UPDATE = 14


@pytest.fixture(scope="module")
def zips(tmp_path_factory, prefect_server):
    folder = tmp_path_factory.mktemp("zips")
    bundles = live_bundle(folder=folder / "a"), live_bundle(IN_PERCENT | {"data.md": "More."}, folder=folder / "b")
    return [check(str(each), out=f"{each}-run").zip_path for each in bundles]


def kill_and_repeat(site, arguments, write, when_done):
    started, seen = Future(), []

    def kill(method, path, done):
        if method != "GET" and done == when_done:
            seen.append(path)
            if len(seen) == write:
                started.result().kill()
                started.result().wait()

    site.on_request = kill
    started.set_result(subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.DEVNULL))
    assert started.result().wait(300) == -9
    site.on_request = None
    again = cli(*arguments, "--json")
    assert again.returncode == 0, again.stdout
    return json.loads(again.stdout)


@pytest.mark.parametrize("when_done", [False, True])
@pytest.mark.parametrize("write", range(1, WRITES_OF_A_FIRST_RUN + 1))
def test_a_killed_publish_ends_with_one_competition(site, zips, write, when_done):
    result = kill_and_repeat(site, ["publish", zips[0], "--site", site.url, "--public"], write, when_done)
    assert site.competition_ids() == [result["competition_id"]]
    assert (len(site.submissions(result["competition_id"])), result["public"]) == (2, True)


@pytest.mark.parametrize("write", range(1, WRITES_OF_AN_UPDATE + 1))
def test_a_killed_update_is_finished_and_tested(site, zips, write):
    number = json.loads(cli("publish", zips[0], "--site", site.url, "--json").stdout)["competition_id"]
    arguments = ["publish", zips[1], "--site", site.url, "--competition", str(number), "--yes"]
    result = kill_and_repeat(site, arguments, write, when_done=True)
    assert [run["site_scores"]["accuracy"] for run in result["runs"]] == [75, 100]
    assert site.competition(number)["pages"][1]["content"] == "More."
