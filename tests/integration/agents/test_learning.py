"""What a proposer learns from earlier rounds, and an experimenter from its user."""

from pathlib import Path

import pytest
from experiments import PRELUDE, idea, problem, solver
from helpers import write
from scripted import Raw, as_openai, call, raw_answer, scripted

from autocodabench.experiments.notes import add_note
from flows.approach import approach
from flows.search import search

pytestmark = pytest.mark.usefixtures("prefect_server")
MODEL = "openai:gpt-4o"


def hand_in(*names):
    return [call("hand_in", hypotheses=[{"name": name, "text": "Try it."} for name in names])]


def submit(x):
    return [call("shell", command=f"python3 - <<'E'\n{PRELUDE}score({x})\nE")]


def test_the_proposer_reads_a_failed_round_but_nothing_hidden(monkeypatch):
    evaluator = problem(**{"initial.py": "the_start = 1"}).absolute() / "hidden_eval_dir/evaluate.py"
    folder = "approach_details/round_1_a"
    failing = [
        call(
            "shell",
            command=f"echo my_method > {folder}/code/m.py; ln -s {evaluator} {folder}/code/l.py; echo printed-$((6*7))",
        )
    ]
    reads = [
        call("read_file", path=path)
        for path in (f"{folder}/code/m.py", f"{folder}/code/l.py", f"{folder}/../../run.json")
    ]
    turns = [failing, submit("'many'"), "Words are no numbers.", reads, hand_in("b"), submit(2), "Done."]
    with scripted(monkeypatch, turns) as heard:
        result = search("problem", str(write("ideas", {"a.md": "A"})), "5m", rounds=2, max_iterations=1, model=MODEL)
    for known in (
        "the_start = 1",
        "scikit-learn==",
        " cores",
        "my_method",
        "printed-42",
        "a number as its score",
        "Words are no numbers.",
    ):
        assert known in heard[3]
    assert heard[4].count("is no text file") == 2 and "hidden-source" not in "".join(heard)
    assert [each.score for each in result.ranking] == [2, None]


def test_a_model_fills_a_round_up_to_the_number_asked_for(monkeypatch):
    with scripted(monkeypatch, [hand_in("a"), hand_in("b"), hand_in("c")]):
        ideas, own = str(write("ideas", {"a.md": "A"})), str(solver("score(1)"))
        result = search(str(problem()), ideas, "5m", approaches=3, solver=own, max_iterations=1, model=MODEL)
    assert sorted(each.approach_id for each in result.ranking) == ["round_1_a", "round_1_b", "round_1_c"]


def test_the_model_gets_a_note_outlives_a_full_window_and_ends_by_saying_so(monkeypatch):
    def while_steered(form):
        add_note(Path("runs/problem"), "Try seven.")
        return raw_answer(submit(1), as_openai, "gpt-4o")

    full = Raw(400, {"error": {"code": "context_length_exceeded", "message": "Too long."}})
    with scripted(monkeypatch, [while_steered, full, "Nothing more to try."]) as heard:
        result = approach(str(problem()), str(idea()), "5m", model=MODEL)
    assert ["Try seven." in each for each in heard] == [False, True, True]
    (standing,) = result.ranking
    assert (standing.iterations, standing.failures, standing.tokens) == (2, [], 2200) and not result.usage.limit_reached
    assert "Closing words: Nothing more to try." in Path(result.approach_dir, "experiment_log.md").read_text()
