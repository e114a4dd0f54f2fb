import hashlib
import json
import os
import re
import subprocess
import time
from pathlib import Path

import pytest
from experiments import EVALUATOR, idea, lines, problem, reports, run, solver
from helpers import COMMAND, cli, eventually, ids, write, zipped
from images import bare_image

from autocodabench.core.durations import duration
from autocodabench.core.errors import InputError
from autocodabench.sandbox.docker.engine import connect
from flows.search import search

pytestmark = pytest.mark.usefixtures("prefect_server")
KEYS = (
    "approach_id description score valid opt_target_met notes error public_metrics submission_path submission_sha256"
    " solution evaluated_at controller_status code_git_hash code_git_dirty code_commit_message metadata"
)


def test_a_solver_submits_reads_its_best_and_is_recorded_with_its_commit():
    code = """
    best = HOME / "best_result.jsonl"
    start = json.loads(best.read_text())["score"] if best.exists() else 0
    report([score(start + 2), score(start + 1), score(start + 2, tie=True), json.loads(best.read_text())["score"]])
    report([subprocess.getoutput("python3 .time/check_time.py"), sys.prefix, os.getcwd(), os.listdir("inputs/initial_code"), open("/data/d.txt").read()])
    Path(HOME, "code/notes.txt").write_text(str(start))
    print("hello from the solver")
    """
    result = run(code, files={"initial.py": "pass"}, max_iterations=2, data=write("data", {"d.txt": "shared"}))
    home = Path(result.approach_dir)
    first, surroundings, second, _ = reports(home)
    assert (first, second[3]) == ([[2, True], [1, True], [2, True], 2], 4)
    assert re.fullmatch(
        r"Time Budget: 2m00s total \| Elapsed: 0m\d\ds \| Remaining: 1m\d\ds \| \d+% used", surroundings[0]
    )
    assert surroundings[1:] == ["/workspace/.venv", "/workspace", ["initial.py"], "shared"]
    records = lines(home / "intermediate_results.jsonl")
    assert list(records[0]) == KEYS.split() and result.submissions == len(records) == 6
    assert lines(home / "best_result.jsonl") == [records[3]] == [result.best]
    assert json.loads((home / "eval_feedback/latest_feedback.json").read_text()) == records[5]
    assert records[0]["submission_sha256"] == hashlib.sha256(json.dumps(records[0]["solution"]).encode()).hexdigest()
    assert [(each["code_commit_message"], each["code_git_dirty"]) for each in records[::3]] == [
        ("[v1] Try numbers | Changed: first version", False),
        ("[v2] Try numbers | Changed: notes.txt", False),
    ]
    assert not os.listdir(home / "submissions") and "hello from the solver" in (home / "logs/agent_run.log").read_text()
    assert "New best score: 4.0" in (home / "experiment_log.md").read_text()


def test_the_submit_script_keeps_its_contract():
    code = """
    def submit(content, *flags, folder=HOME / "submissions"):
        (folder / "s.json").write_text(content if isinstance(content, str) else json.dumps({"description": DESCRIPTION, **content}))
        done = subprocess.run(["python3", "/workspace/eval/eureka_submit.py", "--approach-dir", HOME, "--submission", folder / "s.json", *flags], capture_output=True, text=True)
        report([done.returncode, (folder / "s.json").exists(), json.loads(done.stdout or "null"), done.stderr])

    submit({"x": "3", "description": "Fixed-point " + DESCRIPTION}, "--metadata", '{"a": 1}')
    submit({"x": float("nan")})
    submit({"x": float("inf")})
    submit({})
    submit({"x": 1, "description": "v2 " + DESCRIPTION})
    submit("[1]")
    submit({"x": 1, "pad": "x" * 17_000_000})
    submit({"x": 1}, folder=HOME / "code")
    submit({"x": 1}, "--submit-token", "wrong")
    submit({"x": 1}, "--nonsense")
    """
    result = run(code)
    found = reports(result.approach_dir)
    assert [each[:2] for each in found] == [[0, False]] * 3 + [[1, True]] * 6 + [[2, True]]
    assert list(found[0][2]) == [
        "score",
        "valid",
        "opt_target_met",
        "message",
        "error",
        "public_metrics",
        "graded_at",
        "best_result_updated",
    ]
    records = lines(Path(result.approach_dir, "intermediate_results.jsonl"))
    assert [(each["score"], each["valid"]) for each in records] == [
        (3, True),
        (None, False),
        (None, False),
        (None, False),
    ]
    assert (
        records[0]["metadata"] == {"a": 1}
        and records[3]["error"] == found[3][3].strip() == "The evaluator crashed with KeyError."
    )
    assert "json.load(open(path))" in Path(result.run_dir, "run_logs/grader/round_1_idea.log").read_text()


def test_no_state_leaks_between_gradings_and_a_timeout_is_recorded(monkeypatch):
    evaluator = """
    import json, os, subprocess, time
    import numpy as np
    calls = []

    def grade_submission(path, context):
        print("noise on stdout")
        calls.append(1)
        left = [os.path.exists("/tmp/mark"), "sleep" in subprocess.getoutput("cat /proc/*/comm"), os.access("/workspace/approach_details/" + context["approach_id"], os.W_OK)]
        open("/tmp/mark", "w"); subprocess.Popen(["sleep", "99"])
        time.sleep(json.load(open(path))["x"])
        return {"score": np.float32(len(calls)), "correct": np.True_, "public_metrics": {"left": left, "random": np.random.rand()}}

    def is_better(new, old):
        return new > old
    """
    monkeypatch.setenv("EUREKA_GRADER_TIMEOUT_SECONDS", "3")
    result = run("report([score(0), score(99), score(0)])", evaluator)
    first, slow, last = lines(Path(result.approach_dir, "intermediate_results.jsonl"))
    assert reports(result.approach_dir) == [[[1, True], None, [1, True]]] and "timed out after 3 s" in slow["error"]
    assert (
        last["public_metrics"]["left"] == [False] * 3
        and first["public_metrics"]["random"] != last["public_metrics"]["random"]
    )


def test_a_solver_is_kept_from_the_evaluator_its_peers_and_the_results(tmp_path):
    code = """
    def works(action):
        try:
            action()
        except OSError:
            return False
        return True

    round = int(os.environ["EUREKA_CURRENT_LOOP_INDEX"])
    results = [HOME / name for name in ("best_result.jsonl", "intermediate_results.jsonl", "eval_feedback/latest_feedback.json")]
    outside = ["x", "inputs/problem.md", "eval/eureka.py", ".time/time_budget.json", "approach_details/x", "/etc/x", "/usr/lib/x"]
    outside += ["approach_details/round_1_a/x"] if round == 2 else []
    early = [str(path) for path in results if works(lambda: open(path, "w"))]
    score(round)
    report({
        "written": early + [str(path) for path in results + outside if works(lambda: open(path, "a"))],
        "moved": works(lambda: os.rename(HOME / "eval_feedback", HOME / "mine")),
        "own": works(lambda: open(HOME / "state.json", "w")),
        "visible": sorted(os.listdir("approach_details")),
        "round_state": sorted(os.listdir("round_state")),
        "evaluator": subprocess.getoutput("grep -rls hidden-source''-line /workspace /hidden_eval /autocodabench /tmp"),
    })
    peer = "round_1_b" if ID != "round_1_b" else "round_1_a"
    (HOME / "submissions/s.json").write_text(json.dumps({"description": DESCRIPTION, "x": 99}))
    report(subprocess.call(["python3", "eval/eureka_submit.py", "--approach-dir", HOME, "--approach-id", peer, "--submission", HOME / "submissions/s.json"]))
    for path in [*results[:2], HOME / "experiment_log.md"]:
        works(lambda: os.remove(path))
        works(lambda: os.symlink(VICTIM, path))
    subprocess.call(["git", "-C", HOME / "code", "commit", "--allow-empty", "-m", "stuff"])
    score(round + 0.5)
    """
    victim = write(".", {"victim.txt": "untouched"}) / "victim.txt"
    hypotheses = write("ideas", {"a.md": "One.", "b.md": "Two."})
    result = search(
        str(problem()),
        str(hypotheses),
        "2m",
        solver=str(solver(code.replace("VICTIM", repr(str(victim))))),
        rounds=2,
        max_iterations=1,
    )
    folders = Path(result.run_dir, "approach_details")
    nothing = {"written": [], "moved": False, "own": True, "evaluator": ""}
    assert reports(folders / "round_1_a") == [nothing | {"visible": ["round_1_a"], "round_state": []}, 1]
    assert reports(folders / "round_2_b")[0] == nothing | {
        "visible": ["round_1_a", "round_1_b", "round_2_b"],
        "round_state": ["ranked_past_best_solutions.jsonl", "round_1_approaches.jsonl"],
    }
    assert [each["score"] for each in lines(folders / "round_1_b/intermediate_results.jsonl")] == [1, 1.5]
    assert victim.read_text() == "untouched" and "commit-message" in ids(result)


@pytest.mark.parametrize(
    ("better", "order"),
    [("new < old", [1, 4, 10]), ("abs(new - 5) < abs(old - 5)", [4, 1, 10])],
    ids=["minimise", "closest"],
)
def test_ranking_comes_only_from_is_better(better, order, page):
    ideas = {"four.md": "4", "ten.md": "10", "one.md": "1", "broken.md": "<script>document.title = 'x'</script>"}
    code = "x = float((HOME / 'approach.md').read_text()); score(30); score(x); score(20)"
    result = search(
        str(problem(EVALUATOR.replace("new > old", better))),
        str(write("ideas", ideas)),
        "2m",
        solver=str(solver(code)),
        approaches=2,
        max_iterations=1,
    )
    assert [(each.score, each.status) for each in result.ranking] == [
        *((score, "completed") for score in order),
        (None, "failed"),
    ]
    entries = json.loads(Path(result.run_dir, "round_state/ranked_past_best_solutions.jsonl").read_text())["entries"]
    assert [each["score"] for each in entries] == [*order, None] and result.best["score"] == order[0]
    page.goto(Path(result.run_dir, "report.html").as_uri())
    assert page.locator("svg path.approach").count() == 3 and "[v1] <script>" in page.inner_text("#commits")


@pytest.mark.parametrize(
    ("code", "cause"), [("raise KeyError(time.time())", "KeyError"), ("score(float('nan'))", "not finite")]
)
def test_the_same_failure_three_times_ends_the_run(code, cause):
    result = run(f"report(1); {code}", max_iterations=0)
    assert (result.status, result.best, len(reports(result.approach_dir))) == ("fail", None, 3)
    assert (
        "three times" in result.error
        and cause in result.error
        and not os.path.lexists(Path(result.approach_dir, "best_result.jsonl"))
    )


def test_the_deadline_is_warned_of_and_stops_the_solver_but_keeps_its_best():
    code = "import signal; signal.signal(signal.SIGTERM, signal.SIG_IGN); score(7); time.sleep(999)"
    result = run(code, time_limit="8s", max_iterations=0, image=bare_image())
    assert (result.best["score"], result.ranking[0].seconds_used) == (7, 8)
    assert "Time warning" in Path(result.approach_dir, "experiment_log.md").read_text()


@pytest.mark.acceptance
def test_a_kill_loses_no_acknowledged_score_and_refunds_no_time():
    code = "for x in range(10**6):\n    if x == 3 and Path('/data/stop').exists(): break\n    report(score(x))"
    arguments = [
        "approach",
        problem(),
        "--hypothesis",
        idea(),
        "--solver",
        solver(code.replace("Path('/data/stop')", "(HOME / 'stop')")),
        "--time-limit",
        "5m",
        "--max-iterations",
        1,
        "--json",
    ]
    home, state = (
        Path("runs/problem/approach_details/round_1_idea"),
        Path("runs/problem/controller/round_1_idea/state.json"),
    )
    with subprocess.Popen([*COMMAND, *map(str, arguments)], stderr=subprocess.DEVNULL) as process:
        eventually(
            lambda: (
                (home / "logs/reports.jsonl").exists()
                and (home / "logs/reports.jsonl").stat().st_size > 300
                and state.exists()
            )
        )
        process.kill()
    time.sleep(2)
    acknowledged, spent = [each[0] for each in reports(home) if each], json.loads(state.read_text())["seconds_used"]
    with (home / "intermediate_results.jsonl").open("a") as ledger:
        ledger.write('{"torn": ')
    (home / "eval_feedback/best_result.jsonl").unlink()
    (home / "stop").touch()
    result = json.loads(cli(*arguments).stdout)
    scores = [each["score"] for each in lines(home / "intermediate_results.jsonl")]
    assert scores[: len(acknowledged)] == acknowledged and scores[-3:] == [0, 1, 2]
    assert (result["submissions"], result["best"]["score"]) == (len(scores), max(scores))
    assert (
        result["ranking"][0]["seconds_used"] > spent > 0 and "Resumed with" in (home / "experiment_log.md").read_text()
    )


def test_the_problems_requirements_reach_both_but_the_solvers_own_packages_do_not():
    wheel = zipped(
        {
            "mine.py": "",
            "mine-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: mine\nVersion: 1",
            "mine-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true",
            "mine-1.dist-info/RECORD": "",
        }
    )
    evaluator = "import iniconfig, importlib.util\n" + EVALUATOR.replace(
        '["x"]}', '["x"], "valid": not importlib.util.find_spec("mine")}'
    )
    code = (
        "subprocess.check_call('uv pip install --offline /data/mine-1-py3-none-any.whl && python3 -c \"import mine,"
        " iniconfig, numpy\"', shell=True); score(1)"
    )
    assert (
        run(
            code,
            evaluator,
            files={"requirements.txt": "iniconfig  # tiny"},
            data=write("data", {"mine-1-py3-none-any.whl": wheel}),
        ).best["score"]
        == 1
    )


def test_a_moved_image_tag_starts_a_new_revision(sandbox):
    for image in (bare_image(), "autocodabench-cpu:1"):
        connect().api.tag(image, "autocodabench-test-moving", "1", force=True)
        result = run("score(1)", image="autocodabench-test-moving:1")
    assert result.submissions == 1 and Path(result.run_dir, "revisions/1/approach_details").is_dir()


def test_unusable_input_is_refused_with_its_cause():
    with pytest.raises(InputError, match="no function is_better"):
        run("", EVALUATOR.replace("is_better", "other"))
    with pytest.raises(InputError, match=r"evaluate\.py, line 2, cannot be used: SyntaxError"):
        run("", "import json\ndef (")
    with pytest.raises(InputError, match="would show the experimenter the hidden evaluator"):
        run("", data=Path("problem"))
    with pytest.raises(InputError, match="not a duration"):
        run("", time_limit="10")
    assert [duration(text) for text in ("90s", "1.5 hours", "1 hour 30 minutes", "2h5m")] == [90, 5400, 5400, 7500]
