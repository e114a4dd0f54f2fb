"""A grading that failed cannot win, and submitted code cannot see its evaluator."""

import json
import subprocess
from pathlib import Path

import pytest
from experiments import EVALUATOR, idea, ledger, reports, run, solver
from helpers import CASES, ids, outcome, write

from flows.approach import approach

pytestmark = pytest.mark.usefixtures("prefect_server")


def case(name):
    folder = CASES / "problems" / name
    return outcome(approach, folder, folder / "idea.md", "2m", solver=folder / "solver.py", max_iterations=1)


def test_a_failure_that_scores_zero_does_not_win():
    result = case("failure-scores-zero")
    assert [(each["score"], each["valid"]) for each in ledger(result)] == [(2, True), (0, False)]
    assert json.loads(Path(result.best_solution_path).read_text())["x"] == 4


def test_nan_does_not_win_and_the_preflight_names_the_careless_evaluator():
    result = case("nan-wins")
    assert (result.status, result.submissions) == ("fail", 1) and 'not finite, at ["x"]' in result.error
    assert [each.name for each in result.preflight if not each.sound] == ["NaN in x"]
    assert "evaluator-lenient" in ids(result)


def test_the_evaluators_message_is_the_reason():
    error = case("reason-masked").error
    assert "n must be even" in error and "not finite" not in error


def test_a_problem_may_allow_nan_and_a_tie_keeps_the_earlier_record():
    evaluator = "ALLOW_NON_FINITE = True\n" + EVALUATOR.replace("new > old", "new >= old")
    result = run("score(1, gap=float('nan')); score(1)", evaluator, files={"initial.json": '{"x": 9}'})
    assert (result.best["solution"]["gap"], result.submissions) == ("NaN", 2)
    assert "evaluator-order" in ids(result)
    assert (result.preflight[1].name, result.preflight[1].outcome) == (
        "the initial solution",
        "valid, with the score 9.0",
    )


def test_uncommitted_code_is_snapshotted_beside_the_branch():
    code = """
    (HOME / "code/tuned.txt").write_text("first")
    score(1); score(2)
    (HOME / "code/tuned.txt").write_text("second")
    score(3)
    report(subprocess.getoutput(f"git -C {HOME}/code status --short"))
    """
    result = run(code)
    first, same, second = (each["code_git_hash"] for each in ledger(result))
    git = ["git", "-c", "safe.directory=*", "-C", f"{result.approach_dir}/code"]
    subprocess.run([*git, "gc", "-q", "--prune=now"], check=True)
    shown = [subprocess.check_output([*git, "show", f"{each}:tuned.txt"], text=True) for each in (first, second)]
    assert (shown, same, result.best["code_git_dirty"]) == (["first", "second"], first, False)
    assert reports(result.approach_dir) == ["?? tuned.txt"]


PROGRAM_EVALUATOR = """
import json
import numpy as np
from eureka_grading import run_candidate

def grade_submission(path, context):
    given = np.arange(6, dtype="float32").reshape(2, 3)
    found = run_candidate(json.load(open(path))["code"], "solve", given, {"word": "hidden-argument"}, timeout=4)
    return {"score": found["sum"].sum(), "public_metrics": {"dtype": str(found["sum"].dtype), "saw": found["saw"]}}

def is_better(new, old):
    return new > old
"""
PROGRAMS = {
    "import os, subprocess\ndef solve(a, b):\n print('noise')\n return {'sum': a.sum(0), 'saw': [os.path.exists('/hidden_eval'), os.path.exists('/workspace'), subprocess.getoutput('grep -rls hidden-arg\"\"ument /autocodabench /tmp')]}": "",
    "def solve(a, b): raise KeyError(b)": "solve failed with KeyError.",
    "def solve(a, b): raise type(b['word'], (Exception,), {})": "solve failed with an exception.",
    "def solve(a, b): return {'sum': a / 0}": "solve returned a number that is not finite.",
    "def solve(a, b): return {'__eureka_array__': '', 'dtype': 'O', 'shape': [0]}": "solve returned something other than JSON values and arrays, or too much.",
    "import os\ndef solve(a, b): os._exit(0)": "solve ended its process, or ran out of memory.",
    "def solve(a, b):\n while True: pass": "solve ran for more than 4 s.",
}


def test_a_program_runs_apart_from_its_evaluator():
    files = {"SUBMISSION_FORMAT.md": "Put the program in `code`."}
    result = run(f"for code in {list(PROGRAMS)!r}: score(0, code=code)", PROGRAM_EVALUATOR, files=files)
    assert [each["error"] for each in ledger(result)] == list(PROGRAMS.values())
    assert (result.best["score"], result.best["public_metrics"]) == (
        15,
        {"dtype": "float32", "saw": [False, False, ""]},
    )
    assert not result.findings


OPENEVOLVE = {
    "initial_program.py": "def guess():\n    return 1\n",
    "config.yaml": "prompt:\n  system_message: Guess high.\nevaluator: {timeout: 30}\n",
    ".env": "OPENAI_API_KEY=mine",
    "limit.txt": "10",
    "evaluator.py": """
import os, runpy
from openevolve.evaluation_result import EvaluationResult

def evaluate(path):
    try:
        value = runpy.run_path(path)["guess"]()
    except Exception as error:
        return {"combined_score": 99, "error": repr(error)}
    share = value / float(open("limit.txt").read())
    return EvaluationResult({"combined_score": share, "has_keys": os.path.exists(".env")}, {"hint": "Higher."})
""",
}


def test_a_folder_of_openevolves_runs_as_it_is():
    code = """
    start = open("inputs/initial_code/initial_program.py").read()
    score(0, code=start.replace("1", "5")); score(0, code="")
    report(open("inputs/problem.md").read())
    """
    result = outcome(approach, write("evolve", OPENEVOLVE), idea(), "2m", solver=solver(code), max_iterations=1)
    assert [(each["score"], each["valid"]) for each in ledger(result)] == [(0.5, True), (99, False)]
    assert (result.best["notes"], result.best["public_metrics"]["has_keys"]) == ("hint: Higher.", False)
    assert reports(result.approach_dir) == ["Guess high."] and result.preflight[1].outcome.endswith("0.1")
    assert [each.id for each in result.findings] == ["evaluator-exposed"]
