"""Different work on one input gets different run folders, and each finds its own again."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pytest
from helpers import CASES, tiny_bundle, write

from autocodabench.procedures.build_request import BuildRequest
from autocodabench.procedures.check import CheckRequest
from autocodabench.procedures.experiment_requests import ApproachRequest, SearchRequest
from autocodabench.procedures.pasted import plan_path
from autocodabench.procedures.recording import _opened
from autocodabench.procedures.reformat import ReformatRequest
from autocodabench.procedures.score import ScoreRequest

PLAN = (CASES / "plans/tumours.md").read_text()


def taken_by(request):
    with _opened(request) as folder:
        return folder.path.name


@pytest.fixture
def requests():
    from experiments import problem, solver

    tiny_bundle(), tiny_bundle(folder="other"), problem(), solver("")
    write(".", {"entry/model.py": "", "ideas/a.md": "# A", "ideas/b.md": "# B"})
    experiment = {"problem": "problem", "solver": "solver.py", "time_limit": "1m"}
    return [
        ReformatRequest(bundle="bundle", submission="entry"),
        ScoreRequest(bundle="bundle", submission="entry"),
        ScoreRequest(bundle="other", submission="entry"),
        SearchRequest(hypotheses="ideas", **experiment),
        ApproachRequest(hypothesis="ideas/a.md", **experiment),
        ApproachRequest(hypothesis="ideas/b.md", **experiment),
        BuildRequest(plan=plan_path("", PLAN)),
        BuildRequest(plan=plan_path("", PLAN + "\n")),
    ]


def test_each_work_has_its_own_folder_even_after_a_move(requests, monkeypatch):
    names = list(map(taken_by, requests))
    assert len(set(names)) == len(requests)
    assert names[:2] == ["entry", "entry-score"] and names[3:7] == [
        "problem",
        "problem-a",
        "problem-b",
        "tumour-screening",
    ]
    monkeypatch.chdir(shutil.copytree(".", f"{Path.cwd()}-moved"))
    assert [each.folder.name for each in requests] == names


def test_works_that_start_at_once_do_not_collide(requests):
    all_are_open = Barrier(len(requests), timeout=60)

    def hold(request):
        with _opened(request) as folder:
            all_are_open.wait()
            return folder.path

    with ThreadPoolExecutor(len(requests)) as threads:
        assert len(set(threads.map(hold, requests))) == len(requests)


def test_a_plan_that_is_pasted_as_its_path_counts_as_pasted():
    assert Path(plan_path(PLAN, "")).read_text() == PLAN
    assert BuildRequest.title({"plan": PLAN}) == BuildRequest.title({"plan_text": PLAN}) == PLAN.split("\n")[0][2:]


def test_naming_a_folder_does_not_hand_it_to_other_work(requests):
    names = list(map(taken_by, requests))
    with _opened(requests[0].model_copy(update={"out": "runs/entry"})) as folder:
        folder.begin("again")
    other = ReformatRequest(bundle="other", submission="entry")
    assert requests[0].folder.name == names[0] != other.folder.name


def test_the_like_named_bundles_of_two_runs_are_checked_apart():
    made = [tiny_bundle(folder=f"runs/{run}/bundles/tiny") for run in ("first", "second")]
    assert [taken_by(CheckRequest(bundle=str(each))) for each in made] == ["tiny", "tiny-check"]


def test_a_folder_of_an_earlier_release_is_resumed():
    tiny_bundle()
    write("runs/bundle", {"run.json": '{"format": 1, "command": "check"}'})
    assert CheckRequest(bundle="bundle", task="0").folder.name == "bundle"


def test_a_run_does_not_go_where_its_input_lies():
    tiny_bundle(folder="tiny")
    with _opened(CheckRequest(bundle="tiny")) as folder:
        made = shutil.copytree("tiny", folder.claim("bundles/tiny"))
    assert taken_by(CheckRequest(bundle=str(made))) == "tiny-check"
