"""Tests have a home of their own. Outside unit/ they use real containers and one real Prefect server."""

import atexit
import os
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

TESTS = Path(__file__).resolve().parent

# The support modules beside this file assert too, and should explain a failure as a test does.
pytest.register_assert_rewrite(*(path.stem for path in TESTS.glob("*.py") if path.stem != "conftest"))

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_configure(config):
    if not hasattr(config, "workerinput"):
        for name in [
            name for name in os.environ if name.startswith(("PREFECT_", "AUTOCODABENCH_")) or name.endswith("_API_KEY")
        ]:
            del os.environ[name]
        home = tempfile.mkdtemp(prefix="autocodabench-tests-")
        os.environ.update(AUTOCODABENCH_HOME=home, AUTOCODABENCH_PULL="never", PREFECT_HOME=f"{home}/no-profile")
        os.environ["AUTOCODABENCH_QUICK"] = "1"  # the tests of the probes ask for them, by the fixture `audited`
        atexit.register(_clean_up, home)  # last, as Prefect sends its queued events at exit and would wait in vain
    runs_tests = hasattr(config, "workerinput") or not config.getoption("numprocesses")
    if runs_tests and not _only_unit_tests(config):
        from tasks import server

        server.join()  # before any test module imports Prefect


def pytest_itemcollected(item):
    if item.path.resolve().is_relative_to(TESTS / "acceptance"):
        item.add_marker(pytest.mark.acceptance)


def _only_unit_tests(config):
    chosen = [config.invocation_params.dir / argument.partition("::")[0] for argument in config.args]
    return all(path.resolve().is_relative_to(TESTS / "unit") for path in chosen)


def _clean_up(home):
    from tasks import server

    server.stop()
    shutil.rmtree(home, ignore_errors=True)


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def prefect_server():
    from tasks import server

    server.wait_for(server.join())
    return server.join()


@pytest.fixture
def audited(monkeypatch):
    monkeypatch.delenv("AUTOCODABENCH_QUICK")


@pytest.fixture
def sole_server_of_flows():
    """Two tests that serve the same deployments at once would take each other's runs."""
    with FileLock(os.path.join(os.environ["AUTOCODABENCH_HOME"], "serving.lock")):
        yield


@pytest.fixture(scope="module")
def own_home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")  # shared, so that the database is made only once


@pytest.fixture
def own(own_home):
    """A server that this test alone uses, and so may stop."""
    from outages import OwnServer

    with ExitStack() as stack:
        yield OwnServer(own_home, stack)


@pytest.fixture(scope="session")
def sandbox():
    from autocodabench.sandbox.backend import open_sandbox
    from autocodabench.sandbox.outcome import Limits

    return open_sandbox(Limits.of())


@pytest.fixture
def site(monkeypatch):
    """A stand-in for a Codabench site, with its organiser's token in the environment."""
    from sites import QUEUE, score_like_the_scorer
    from stand_in import StandIn

    monkeypatch.setattr("autocodabench.codabench.site.patience.RETRY_PAUSES", (0, 0, 0))
    monkeypatch.setenv("AUTOCODABENCH_SITE_SECONDS", "5")
    with StandIn(score_like_the_scorer) as running:
        running.queues.append(QUEUE)
        monkeypatch.setenv("AUTOCODABENCH_TOKEN", running.token)
        yield running


@pytest.fixture
def probe(sandbox, tmp_path):
    from autocodabench.repair.probe import Probe

    return Probe(sandbox, tmp_path)


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--no-sandbox"])
        yield browser.new_page(viewport={"width": 1280, "height": 900})
        browser.close()
