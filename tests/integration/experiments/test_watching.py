"""What a user sees of a run and can do to it while it goes on."""

import json
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from experiments import EVALUATOR, idea, ledger, problem, run, solver
from helpers import COMMAND, cli, eventually, write

from autocodabench.experiments import approach as approach_module
from flows.search import search

pytestmark = pytest.mark.usefixtures("prefect_server")


def test_a_run_is_shown_steered_and_cancelled():
    code = """
    score(3)
    while not os.path.exists(".time/notes.txt"): time.sleep(0.1)
    score(int(open(".time/notes.txt").read().split()[-1]))
    time.sleep(999)
    """
    arguments = ["approach", problem(), "--hypothesis", idea(), "--solver", solver(code), "--time-limit", "5m"]
    report = Path("runs/problem/report.html")
    with subprocess.Popen(
        [*COMMAND, *map(str, arguments)],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # as in a terminal
    ) as process:
        try:
            eventually(lambda: report.exists() and "The best so far: score 3." in report.read_text())
            assert "RUNNING" in report.read_text() and "<svg" in report.read_text()
            assert cli("steer", "runs/problem", "Try 8").returncode == 0
            eventually(lambda: "The best so far: score 8." in report.read_text())
        finally:
            process.send_signal(signal.SIGINT)
        printed = process.stderr.read()
    for words in ("New best score: 3.0", "so far is 8.0, by round_1_idea", "A test candidate", "best_solution.json"):
        assert words in printed
    assert json.loads(Path("runs/problem/best_solution.json").read_text())["x"] == 8
    assert json.loads(Path("runs/problem/result.json").read_text())["best"]["score"] == 8
    assert "RUNNING" not in report.read_text() and "The same command resumes" in report.read_text()
    assert cli("steer", "problem", "Hello").returncode == 2


def test_a_target_ends_every_approach_and_the_search():
    code = "if ID.endswith('a'): score(9); score(4); score(1)\ntime.sleep(999)"
    folder, ideas = problem(EVALUATOR.replace("new > old", "new < old")), write("ideas", {"a.md": "A", "b.md": "B"})
    result = search(str(folder), str(ideas), "30m", solver=str(solver(code)), rounds=2, target=4)
    assert [(each.score, each.ended) for each in result.ranking] == [
        (4, "The target of 4 is reached."),
        (None, "The target of 4 is reached."),
    ]


@pytest.mark.parametrize(("target", "scores"), [("", [1, 2, 3]), ("met", [1, 2])])
def test_the_evaluators_target_ends_a_run_only_when_asked_to(target, scores):
    evaluator = EVALUATOR.replace('["x"]}', '["x"], "opt_target_met": json.load(open(path))["x"] == 2}')
    result = run("score(1); score(2); score(3)", evaluator, target=target)
    assert [each["score"] for each in ledger(result)] == scores


def test_a_container_that_starts_slowly_costs_no_budget(monkeypatch):
    open_shell = approach_module.open_shell

    @contextmanager
    def slowly(*arguments):
        time.sleep(9)
        with open_shell(*arguments) as shell:
            yield shell

    monkeypatch.setattr(approach_module, "open_shell", slowly)
    assert run("score(1)", time_limit="8s").best["score"] == 1


def test_the_bar_and_the_plot_move_within_one_iteration(monkeypatch):
    shares, plots = [], []
    monkeypatch.setattr("tasks.artifacts.update_progress_artifact", lambda _, share, words: shares.append(share))
    monkeypatch.setattr("tasks.watching.show_plot", plots.append)
    monkeypatch.setattr("tasks.watching.PLOT_SECONDS", 0)
    run("score(1); time.sleep(8)", time_limit="1m")
    assert len({share for share in shares if share < 100}) > 1 and len(plots) == 1
