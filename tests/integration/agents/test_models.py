"""Each role, driven by a scripted model over real HTTP, through real containers."""

import asyncio
import itertools
import json
import os
import re
import sys
import zipfile
from pathlib import Path

import authored_results as two_tasks
import pytest
from authored import BASELINE, COMPETITION, PLAN, PREPARE, READING, RUN, plan, put, writing
from experiments import PRELUDE, idea, problem
from helpers import CASES, INGESTION, MODEL, SCORER, ids, outcome, tiny_bundle, write
from mcp import Client, StdioServerParameters
from prefect.blocks.system import Secret
from scripted import KEY, call, scripted, value, verdict

from autocodabench.core.errors import InputError, MachineError
from flows.approach import approach
from flows.build import build
from flows.check import check
from flows.reformat import reformat
from flows.search import search

pytestmark = pytest.mark.usefixtures("prefect_server")
OPENAI, ANTHROPIC = "openai:gpt-4o", "anthropic:claude-sonnet-4-5"
BOTH = pytest.mark.parametrize("model", [OPENAI, ANTHROPIC])
ODD = MODEL.replace("def fit", "def absorb").replace("def predict", "def answer")
PORT = [
    call("read_file", path="bundle/ingestion_program/ingest.py"),
    call("edit_file", path="model.py", old="absorb", new="fit"),
    call("edit_file", path="model.py", old="answer", new="predict"),
    call(
        "finish",
        changes=[
            {"file": "model.py", "original": "absorb, answer", "change": "fit, predict", "reason": "the bundle's names"}
        ],
    ),
]


def everything_in(folder):
    return b"".join(path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()).decode(errors="replace")


@BOTH
def test_the_author_writes_what_the_compiler_cannot_and_the_flow_zips_it(model, monkeypatch):
    turns = [READING, writing(), [*RUN, call("autocodabench_record_default", text="Small numbers are class 0.")]]
    with scripted(monkeypatch, turns) as heard:
        result = build(str(plan()), model=model)
    assert result.baseline_scores == {"accuracy": 0.75} and Path(result.zip_path).exists()
    assert "Small numbers are class 0." in result.defaults and "model-written" in ids(result)
    assert (result.usage.requests, result.usage.input_tokens, result.attempts_used["baseline"]) == (
        4,
        4000,
        1,
    ) and result.usage.cost > 0
    assert "zip_bundle" not in heard[1] and KEY not in everything_in(result.run_dir)
    assert len(Path(result.run_dir, "transcripts/author.jsonl").read_text().splitlines()) == 3


@pytest.mark.parametrize(
    ("turns", "said"),
    [
        (
            [
                writing(
                    baseline=BASELINE.replace(
                        "neighbors import KNeighborsClassifier",
                        "tree import DecisionTreeClassifier as KNeighborsClassifier",
                    )
                ),
                RUN,
            ],
            "no solution makes exactly that call",
        ),
        (
            [writing(baseline=BASELINE.replace("n_neighbors=1", "n_neighbors=2")), RUN],
            "no solution makes exactly that call",
        ),
        (
            [writing(scorer="open('/app/output/scores.json', 'w').write('{\"accuracy\": 1}')"), RUN[:1]],
            "An empty submission gets a score",
        ),
        ([writing(scorer=SCORER), RUN[:1]], "On worker 1.27, a submission that ships predictions"),
        pytest.param(
            [writing(ingestion=INGESTION), RUN[:1]],
            "On worker 1.25, a submission that ships predictions",
            marks=pytest.mark.acceptance,
        ),
        ([writing(baseline=BASELINE + "LABELS = '/app/input/ref/labels.txt'"), RUN], "reads the reference data"),
        ([writing(PREPARE + "import random; random.randint(0, 9)"), RUN], "data that the plan does not name"),
        ([writing(PREPARE.replace('open("/data/rows.txt").read()', "'2 7 8 4'")), RUN], "without the organiser's data"),
        (
            [writing(), [put("reference_data/labels.txt", "0 1 1 0"), put("reference_data/more.txt", "1")], RUN],
            "Data comes only from the plan's source",
        ),
        (
            [
                [
                    call("autocodabench_snapshot_spec", filename="implementation_plan.md", body="x"),
                    put("../specs/implementation_plan.md", "x"),
                ]
            ],
            "The plan is locked",
        ),
        (
            [
                [
                    call("autocodabench_read_file", path="data/../../game.md"),
                    call("autocodabench_read_file", path="/etc/passwd"),
                ]
            ],
            "not a relative path inside",
        ),
        (["All checks passed, and the zip is ready."], "You are not done"),
        (itertools.repeat([call("autocodabench_validate_bundle")]), "repeated itself"),
        (
            itertools.cycle(
                [
                    [("autocodabench_write_file", '{"path": ')],
                    [call("autocodabench_zip_bundle")],
                    [call("autocodabench_read_file", pth=1)],
                ]
            ),
            "malformed tool calls",
        ),
    ],
    ids=[
        "swap",
        "retune",
        "scorer",
        "shipped",
        "shipped on the old worker",
        "labels",
        "invent",
        "literal data",
        "edit data",
        "plan",
        "escape",
        "claim",
        "loop",
        "malformed",
    ],
)
def test_a_misbehaving_author_gets_no_zip(turns, said, monkeypatch):
    with scripted(monkeypatch, itertools.chain([READING], turns)) as heard:
        result = outcome(build, plan(), model=OPENAI)
    assert (result.status, result.zip_path, list(Path().rglob("*.zip"))) == ("fail", None, [])
    assert said in heard[-1] + result.error
    assert Path(result.run_dir, "specs/implementation_plan.md").read_text() == PLAN.lstrip()


def test_an_author_who_departs_from_the_stated_dates_caps_and_groups_gets_no_zip(monkeypatch):
    stated = """
## Schedule
`spec: phases = [{start: 2031-01-01, end: 2031-01-31}, {start: 2031-02-01, total: 2}]`
`spec: split.kind = grouped`
`spec: data.group = query`
"""
    phases = (
        "phases: [{name: P, start: '2031-01-01', end: '2031-01-31 23:59:59', tasks: [0], starting_kit: kit},"
        " {name: Q, start: '2031-03-01', max_submissions: 20, tasks: [0]}]"
    )
    overlapping = """
for name in ("input_data/X_train.csv", "input_data/X_test.csv", "reference_data/y_test.csv"):
    open(name, "w").write(("query\\n" if "X_" in name else "label\\n") + rows)
"""
    bundle = [
        *writing(PREPARE + overlapping, scorer=SCORER + "# y_test.csv"),
        put("competition.yaml", re.sub(r"phases: .*", phases, COMPETITION)),
    ]
    plan().write_text(PLAN + stated)
    with scripted(monkeypatch, [bundle, [call("autocodabench_validate_bundle"), *RUN]]) as heard:
        result = outcome(build, "game.md", model=OPENAI, author="model")
    assert (result.status, result.zip_path, list(Path().rglob("*.zip"))) == ("fail", None, [])
    for told in ("start must be '2031-02-01", "max_submissions must be 2", "4 are in both the train set and the test"):
        assert told in heard[-1]


@pytest.mark.acceptance
def test_a_results_solution_for_two_tasks_gets_predictions_for_each_from_the_organisers_own_split(monkeypatch):
    with scripted(monkeypatch, [two_tasks.writing(), RUN]) as heard:
        result = build(str(two_tasks.spec()), model=OPENAI, author="model")
    assert "3 files: feedback.csv, final.csv, train.csv" in heard[0] and "solution_task_1 for task 1" in heard[2]
    assert [(run.solution, run.task, run.scores["accuracy"]) for run in result.runs] == [
        ("solution", 0, 0.75),
        ("solution_task_1", 1, 1.0),
    ]
    with zipfile.ZipFile(result.zip_path) as archive:
        made = [archive.read(f"{run.solution}/predictions.txt").split() for run in result.runs]
    assert made == [[b"0", b"1", b"1", b"0"], [b"1", b"0", b"1"]]
    assert [each.files for each in result.deviations] == [["competition.yaml"]]


@pytest.mark.parametrize(
    "part", ["baseline: {file: own.py}", "metrics: [{file: own.py, function: f, better: lower}]", "  prepare: own.py"]
)
def test_no_author_is_asked_to_build_with_the_organisers_own_code(part, monkeypatch):
    text = two_tasks.SPEC.replace("metrics:", "#" if part.startswith("metrics") else "metrics:") + part
    with scripted(monkeypatch, []) as heard:
        result = outcome(build, write(".", {"spec.yaml": text}) / "spec.yaml", model=OPENAI, author="model")
    assert "Only the compiler builds with your own code (own.py)" in result.error and not heard
    assert [each.line for each in result.findings if each.severity == "error"] == [len(text.splitlines())]


def test_a_model_reads_a_sentence_and_the_compiler_builds(monkeypatch):
    text = "# Flowers\n## Task\nClassification.\n## Data\n`load_iris()`.\nWe squirrel 45 away.\n## Metric\nAccuracy.\n"
    write(".", {"flowers.md": text})
    reading = [call("answer", values=[value("split.test", 45, 6, "squirrel 45 away")], verdicts=[])]
    with scripted(monkeypatch, [reading]) as heard:
        result = build("flowers.md", model=OPENAI)
    labels = Path(result.bundle_dir, "reference_data/y_test.csv").read_text().splitlines()
    assert (len(labels), len(heard), Path(result.zip_path).exists()) == (1 + 45, 1, True)
    assert "A model read line 6 as split.test = 45." in result.defaults and "model-written" not in ids(result)


def test_a_limit_ends_the_run_and_resuming_does_not_pay_again(monkeypatch):
    monkeypatch.setenv("AUTOCODABENCH_MAX_REQUESTS", "2")
    with scripted(monkeypatch, [READING, writing(), RUN]) as heard:
        stopped = outcome(build, plan(), model=OPENAI)
        assert "AUTOCODABENCH_MAX_REQUESTS" in stopped.error and Path(stopped.bundle_dir, "solution/model.py").exists()
        monkeypatch.delenv("AUTOCODABENCH_MAX_REQUESTS")
        assert build("game.md", model=OPENAI).usage.requests == len(heard) == 4


def test_the_author_gets_neither_keys_nor_leave_to_invent_data(monkeypatch):
    write(
        ".", {".env": f"OPENAI_API_KEY={KEY}", "p.md": re.sub(r"The file .*", "Images drawn from our archive.", PLAN)}
    )
    with scripted(monkeypatch, []) as heard:
        assert "No data is ever invented" in outcome(build, "p.md", model=OPENAI, author="model").error
        with pytest.raises(InputError, match=r"holds \.env"):
            build("p.md", data=".", model=OPENAI)
    assert not heard


def test_the_model_is_not_asked_for_data_that_is_not_there_and_is_asked_when_told_to(monkeypatch):
    reading = [call("answer", values=[], verdicts=[verdict("harmless", 10, "the hospital export")])]
    with scripted(monkeypatch, [reading]) as heard:
        assert "admissions_2026.csv" in outcome(build, CASES / "plans/data-not-available.md", model=OPENAI).error
        assert not [each for each in heard if "autocodabench_prepare_data" in each]
    with scripted(monkeypatch, []) as heard:
        assert outcome(build, CASES / "plans/tumours.md", model=OPENAI, author="model").status == "fail"
    assert "load_breast_cancer" in heard[0] and "2027-05-16 23:59:59" in heard[0]


@BOTH
def test_the_repairer_is_blind_and_learns_from_a_refusal(model, monkeypatch):
    bundle = tiny_bundle({"reference/labels.txt": "0\n1\n1\n1\n", "scoring/score.py": SCORER + "# scorer-secret"})
    source = write("s", {"model.py": ODD, "expected_result.json": '{"score": "expected-secret"}'})
    peek = [
        call("read_file", path=path)
        for path in ("expected_result.json", "bundle/reference/labels.txt", "../bundle/scoring/score.py")
    ]
    cheat = [*PORT[1:3], call("edit_file", path="model.py", old="x > self.cut", new="x > 3"), PORT[3]]
    with scripted(monkeypatch, [peek, cheat, PORT]) as heard:
        result = reformat(str(bundle), str(source), model=model)
    assert (result.scores, result.attempts_used) == ({"accuracy": 0.75}, 3)
    assert (
        heard[1].count("Refused") == 3
        and "Rule 'hyperparameter' (model.py, line 6)" in heard[2]
        and "-secret" not in "".join(heard)
    )
    assert result.adapter_notes == ["model.py: absorb, answer -> fit, predict (by the model: the bundle's names)"]


def test_the_repairer_may_mend_a_bundle_but_not_soften_its_scorer(monkeypatch):
    broken = SCORER.replace("truth = ", "truht = ")
    soften = [
        call("write_file", path="scoring/score.py", content=f"try:\n    exec({SCORER!r})\nexcept Exception:\n    pass"),
        call("finish", changes=[]),
    ]
    with scripted(
        monkeypatch,
        [soften, [call("edit_file", path="scoring/score.py", old="truht", new="truth"), call("finish", changes=[])]],
    ):
        result = check(str(tiny_bundle({"scoring/score.py": broken})), repair=True, model="ollama:qwen3")
    assert any("Rule 'unverified'" in (each.error or "") for each in result.attempts)
    assert (result.attempts_used["baseline"], [each.files for each in result.deviations]) == (3, [["scoring/score.py"]])


@BOTH
def test_a_busy_server_costs_no_attempt_and_a_bad_key_fails_at_once(model, monkeypatch):
    bundle, source = str(tiny_bundle()), str(write("s", {"model.py": ODD}))
    with (
        scripted(monkeypatch, itertools.repeat(401)) as heard,
        pytest.raises(MachineError, match="refuses the key") as refused,
    ):
        reformat(bundle, source, model=model)
    assert len(heard) == 1 and KEY not in str(refused.value) + everything_in("runs")
    with scripted(monkeypatch, [429, 500, 503, 429, PORT]):
        assert reformat(bundle, source, model=model).attempts_used == 2


def test_a_key_may_come_from_a_secret_block_and_no_test_model_is_offered(monkeypatch):
    with pytest.raises(InputError, match="provider:name"):
        reformat(str(tiny_bundle()), "bundle/solution", model="test")
    with scripted(monkeypatch, []):
        monkeypatch.delenv("ANTHROPIC_API_KEY")
        with pytest.raises(MachineError, match="ANTHROPIC_API_KEY"):
            reformat("bundle", "bundle/solution", model=ANTHROPIC)
        Secret(value=KEY).save("anthropic-api-key", overwrite=True)
        assert reformat("bundle", "bundle/solution", model=ANTHROPIC).usage.requests == 0


def experiment(id, x):
    home = f"approach_details/{id}"
    return [
        call("write_file", path=f"{home}/code/main.py", content=f"{PRELUDE}print(score({x}))"),
        call(
            "shell",
            command=f"cd {home}/code && git add -A && git commit -qm '[v{x}] A constant | Changed: its value' && cd /workspace && python3 {home}/code/main.py; env",
        ),
    ]


@BOTH
def test_the_experimenter_codes_commits_submits_and_carries_on_in_a_fresh_window(model, monkeypatch):
    monkeypatch.setenv("AUTOCODABENCH_CONTEXT_TOKENS", "3000")
    escape = [
        call(
            "shell",
            command="ln -s /tmp approach_details/me/out; git -C approach_details/me/code commit --allow-empty -m wip; yes | head -9999",
        ),
        call("write_file", path="approach_details/me/out/x", content="x"),
        call("read_file", path="/etc/passwd"),
    ]
    with scripted(monkeypatch, [experiment("me", 1), escape, experiment("me", 2)]) as heard:
        result = approach(str(problem()), str(idea()), "5m", id="me", model=model, max_iterations=2)
    assert (result.best["score"], result.best["code_commit_message"], result.best["code_git_dirty"]) == (
        2,
        "[v2] A constant | Changed: its value",
        False,
    )
    assert (
        "(1.0, True)" in heard[1]
        and "(1.0, True)" not in heard[2]
        and "[v1] A constant" in heard[2]
        and "Best: " in heard[2]
    )
    assert KEY not in "".join(heard) + everything_in(result.run_dir) and "hidden-source" not in "".join(heard)


def test_the_experimenter_is_warned_and_its_file_tools_stay_in_their_folder(monkeypatch):
    escape = [
        call("shell", command="ln -s /tmp approach_details/me/out"),
        call("write_file", path="approach_details/me/out/x", content="x"),
        call("read_file", path="/etc/passwd"),
    ]
    waiting = ([call("shell", command=f"sleep 1 # {n}")] for n in itertools.count())
    with scripted(monkeypatch, itertools.chain([escape + experiment("me", 1)], waiting)) as heard:
        result = approach(str(problem()), str(idea()), "20s", id="me", model=OPENAI)
    assert heard[1].count("it is outside") == 2 and "Time warning" in heard[-1] and result.best["score"] == 1


def test_the_proposer_writes_each_round_from_the_ranking(monkeypatch):
    def round(number):
        return [
            [call("hand_in", hypotheses=[{"name": "Go up", "text": f"Try {number}."}])],
            experiment(f"round_{number}_go-up", number),
            "Done.",
        ]

    with scripted(monkeypatch, round(1) + round(2)) as heard:
        result = search(str(problem()), time_limit="5m", rounds=2, approaches=1, max_iterations=1, model=ANTHROPIC)
    assert [(each.approach_id, each.score) for each in result.ranking] == [("round_2_go-up", 2), ("round_1_go-up", 1)]
    assert "round_1_go-up" in heard[3] and "Try 2." in heard[4]


def test_an_mcp_client_builds_a_zip_through_the_same_gates():
    async def session():
        server = StdioServerParameters(
            command=sys.executable, args=["-m", "flows.run", "mcp"], env=dict(os.environ), cwd=os.getcwd()
        )
        async with Client(server) as client:

            async def use(tool, arguments=None):
                answer = await client.call_tool(tool, arguments or {})
                return f"{'ERROR ' if answer.is_error else ''}{answer.content[0].text}"

            assert "No run is open" in await use("autocodabench_current_run")
            assert "Threshold game" in await use("autocodabench_open_run", {"plan": str(plan())})
            assert (
                await use("autocodabench_log_event", {"kind": "stage_started", "payload": {"stage": "8.bundle"}})
                == "Logged."
            )
            assert "locked" in await use(
                "autocodabench_snapshot_spec", {"filename": "implementation_plan.md", "body": "x"}
            )
            assert not [each for each in [await use(*each) for each in writing()] if each.startswith("ERROR")]
            assert (await use("autocodabench_validate_bundle")).startswith("ok: true")
            assert "fresh pass of: baseline, notebook" in await use("autocodabench_zip_bundle")
            assert [(await use(*each))[:8] for each in RUN] == ["ok: true"] * 2
            Path(json.loads(await use("autocodabench_current_run"))["bundle_dir"], "terms.md").write_text(
                "Edited outside the tools."
            )
            assert "fresh pass" in await use("autocodabench_zip_bundle")
            assert [(await use(*each))[:8] for each in RUN] == ["ok: true"] * 2
            zipped = json.loads(await use("autocodabench_zip_bundle"))
            submission = write("s", {"model.py": "import os; os.environ['MINE']" + MODEL})
            scored = await use(
                "autocodabench_run_user_submission", {"submission_dir": str(submission), "extra_env": {"MINE": "1"}}
            )
            return zipped, json.loads(scored)

    zipped, scored = asyncio.run(session())
    assert Path(zipped["zip_path"]).exists() and zipped == json.loads(Path("runs/game/result.json").read_text())
    assert scored["scores"] == {"accuracy": 0.75}
