"""The worker's two steps, as Codabench runs them, and our limits on top."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from helpers import (
    COMMAND,
    MODEL,
    SCORER,
    containers_under,
    eventually,
    ids,
    outcome,
    tiny_bundle,
    write,
    zipped,
)

from autocodabench.audit.lint import lint
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.codabench.releases import CURRENT, OLD
from autocodabench.codabench.worker import Worker
from autocodabench.sandbox.image_names import OUR_IMAGE
from flows.check import check
from flows.score import score

pytestmark = pytest.mark.usefixtures("prefect_server")
WRITES = "open('/app/output/predictions.txt', 'w').write('0 1 1 1')"
LOOK = (
    "import json, os, sys; print(json.dumps([os.getcwd(), sys.argv[1:], sorted(os.listdir('/app')),"
    " os.listdir('/sys/class/net')]))\n"
)


@pytest.fixture(params=[CURRENT, OLD])
def release(request):
    return request.param


@pytest.fixture
def run(sandbox, tmp_path, release):
    def run(bundle, files=None):
        tree = Tree.of(bundle)
        competition = lint(tree).competition
        submission = tree.part("solution") if files is None else Tree.of(write("submission", files))
        worker = Worker(sandbox, OUR_IMAGE, tree, competition, tmp_path, release=release)
        return worker.score(competition.tasks[0], submission, tmp_path / "logs")

    return run


def during_scoring(competition):
    competition["tasks"][0]["ingestion_only_during_scoring"] = True


def test_mounts_placeholders_and_no_shell(run, release):
    files = {
        "ingestion/metadata.yaml": "command: python3 ingest.py $input_data $submission_program $predictions '&&' $HOME",
        "ingestion/ingest.py": LOOK + WRITES,
        "scoring/metadata.yaml": "command: python3 $program/score.py $input $output $hidden $predictions $shared",
        "scoring/score.py": LOOK + SCORER + "assert 'ingestionExitCode: 0' in (inputs / 'res/metadata').read_text()",
    }
    scored = run(tiny_bundle(files))
    ingestion, scoring = (json.loads(step.outcome.stdout) for step in scored.steps)
    assert ingestion[:3] == [
        "/app/program",
        ["/app/input_data_data", "/app/ingested_program", "/app/output", "&&", "$HOME"],
        ["data", "ingested_program", "input_data", "output", "program"],
    ]
    assert scoring[1] == ["/app/input", "/app/output", "/app/input/ref", "/app/input/res", "/app/shared"]
    assert (
        scoring[2]
        == {
            CURRENT: ["data", "ingested_program", "input", "output", "program", "shared"],
            OLD: ["data", "input", "output", "program", "shared"],
        }[release]
    )
    assert scored.scores == {"accuracy": 1} and not any(name.startswith("eth") for name in ingestion[3])


def test_mounts_of_ingestion_during_scoring(run, release):
    scored = run(tiny_bundle({"ingestion/ingest.py": LOOK, "scoring/score.py": LOOK}, during_scoring))
    ingestion, scoring = (" ".join(json.loads(step.outcome.stdout)[2]) for step in scored.steps)
    assert (ingestion, scoring) == {
        CURRENT: (
            "data ingested_program input_data output program",
            "data ingested_program input output program shared",
        ),
        OLD: (
            "data ingested_program input input_data output program shared",
            "data input input_data output program shared",
        ),
    }[release]


LABELS = {"predictions.txt": "0 1 1 1"}
BOTH = "ingestion scoring"


@pytest.mark.parametrize(
    ("results", "files", "on_current", "on_old"),
    [
        (True, LABELS, (1, "scoring"), (1, "scoring")),
        (False, {"model.py": MODEL} | LABELS, (1, BOTH), (0.75, BOTH)),
        (False, LABELS, (1, BOTH), (1, BOTH)),
        (True, {"metadata": "command: python3 run.py", "run.py": WRITES}, (None, "scoring"), (1, "submission scoring")),
        (
            False,
            {"metadata": "command: python3 -c pass", "model.py": MODEL},
            (0.75, BOTH),
            (0.75, f"submission {BOTH}"),
        ),
        (False, {"metadata": "description: x"} | LABELS, (1, BOTH), (None, BOTH)),
        (True, {"metadata": "description: x"} | LABELS, (1, "scoring"), (None, "")),
        (True, {"metadata.yaml": "a: b: c"} | LABELS, (1, "scoring"), (None, "")),
        (True, {"folder/predictions.txt": "0 1 1 1"}, (None, "scoring"), (None, "scoring")),
        (False, {"model.py": MODEL, "predictions.txt/x": ""}, (0.75, BOTH), (None, BOTH)),
    ],
)
def test_every_shape_of_submission(run, release, results, files, on_current, on_old):
    scored = run(tiny_bundle(results=results), files)
    stages = " ".join(step.stage for step in scored.steps)
    assert (scored.scores.get("accuracy"), stages) == (on_current if release == CURRENT else on_old)


READS = "import json; open('/app/{}').read(); json.dump({{'accuracy': 1}}, open('/app/output/scores.json', 'w'))"
TAGGED = "open('/app/output/scores.txt', 'w').write('!!python/unicode accuracy: 1')"


@pytest.mark.parametrize(
    ("bundle", "submission", "works_on", "cause"),
    [
        ({}, {"model.py": "open(__file__ + '.cache', 'w')" + MODEL}, OLD, "folder is read-only"),
        ({}, {"model.py": MODEL, "predictions.txt": "old"}, OLD, "replace ingestion's output, as predictions.txt"),
        ({}, {"model.py": "open('/app/output/w.txt')" + MODEL, "w.txt": ""}, OLD, "not in /app/output"),
        ({"ingestion/ingest.py": ""}, {"metadata": "command: python3 r.py", "r.py": WRITES}, OLD, "is never run"),
        ({"scoring/score.py": TAGGED}, None, OLD, "no Python tags"),
        (
            {"scoring/score.py": SCORER + "assert 'elapsedTime' in (inputs / 'res/metadata').read_text()"},
            {"model.py": MODEL, "metadata": "description: mine"},
            OLD,
            "named 'metadata' replaces",
        ),
        ({"scoring/score.py": READS.format("ingested_program/model.py")}, None, CURRENT, "does not see"),
        (
            {"scoring/score.py": "import sys; sys.path.append('/app/ingested_program'); import model" + SCORER},
            None,
            CURRENT,
            "does not see",
        ),
    ],
)
def test_a_failure_for_a_difference_names_it_and_the_flag(run, release, bundle, submission, works_on, cause):
    scored = run(tiny_bundle(bundle), submission)
    if release == works_on:
        assert scored.ok
    else:
        assert cause in scored.error and "--worker 1.25" in scored.error


def test_an_ordinary_failure_names_no_worker(run):
    assert "--worker" not in run(tiny_bundle(), {"model.py": "open('/app/data/x', 'w')"}).error


def test_a_submitted_file_that_replaces_the_models_output_is_reported(run, release):
    scored = run(tiny_bundle(), {"model.py": MODEL} | LABELS)
    replaced = [each.message for each in scored.findings if each.id == "output-replaced"]
    expected = "The submitted predictions.txt replaced what ingestion wrote. Ingestion's own output gets accuracy 0.75."
    assert replaced == ([expected] if release == CURRENT else [])


@pytest.mark.parametrize(
    ("ending", "is_scored"),
    [
        ("try: 1 / 0\nexcept Exception as error: print('could not score:', error)", False),
        (SCORER + "import traceback\ntry: 1 / 0\nexcept Exception: traceback.print_exc()", True),
    ],
    ids=["no scores", "scores"],
)
def test_an_error_that_the_scorer_swallows_is_quoted(run, ending, is_scored):
    scored = run(tiny_bundle({"scoring/score.py": ending}, results=True))
    (quoting,) = [each for each in scored.findings if each.id == "error-swallowed"]
    assert "division by zero" in quoting.message and scored.ok == is_scored
    assert is_scored or "division by zero" in scored.error


@pytest.mark.parametrize(
    ("file", "text", "expected"),
    [
        ("scores.txt", "accuracy: 0.5\nother: [1]", 0.5),
        ("scores.json", '{"accuracy": "0.25"}', 0.25),
        ("scores.txt", "accuracy:0.5", "space after it"),
        ("scores.json", '{"Accuracy": 1}', "Did you mean 'Accuracy'"),
        ("scores.json", '{"accuracy": 1, "extra": NaN}', "no score at all"),
        ("scores.json", '{"accuracy": 1e10}', "cannot store"),
        ("metadata", "x", "reserves that name"),
    ],
)
def test_scores_are_read_as_the_site_reads_them(run, file, text, expected):
    scored = run(tiny_bundle({"scoring/score.py": f"open('/app/output/{file}', 'w').write({text!r})"}, results=True))
    assert expected in scored.error if isinstance(expected, str) else scored.scores == {"accuracy": expected}


def test_computed_columns(run):
    def add(c):
        c["leaderboards"][0]["columns"] += [
            {"index": 1, "key": "b", "title": "B"},
            {"index": 2, "key": "mean", "title": "M", "computation": "avg", "computation_indexes": [0, 1]},
            {"index": 3, "key": "rank", "title": "R", "computation": "avg_rank", "computation_indexes": [0, 1]},
        ]

    scored = run(
        tiny_bundle(
            {"scoring/score.py": "open('/app/output/scores.txt', 'w').write('accuracy: 1\\nb: 2')"}, add, results=True
        )
    )
    assert scored.scores == {"accuracy": 1, "b": 2, "mean": 1.5}


def test_ingestion_during_scoring_runs_beside_the_scorer():
    wait = (
        "import os, time\nopen('/app/shared/{}', 'w')\nwhile not os.path.exists('/app/shared/{}'): time.sleep(0.05)\n"
    )
    files = {
        "ingestion/ingest.py": wait.format("a", "b"),
        "scoring/score.py": wait.format("b", "a") + "open('/app/output/scores.txt', 'w').write('accuracy: 1')",
    }
    bundle = tiny_bundle(files, during_scoring)
    assert "ingestion-during-scoring" in ids(score(str(bundle), str(bundle / "solution"), worker=OLD), "warning")
    # Today ingestion has no /app/shared. The scorer is not left to wait out its time for that.
    result = check(str(bundle))
    (warning,) = [each for each in result.findings if each.id == "old-worker-only"]
    assert "/app/shared" in warning.message
    assert not list(Path("runs/bundle/run_logs/baseline/attempt_1").glob("1-*/scoring.stderr.txt"))


def test_the_first_real_cause_is_shown_with_where_to_mend_it():
    Path("s.zip").write_bytes(zipped({"model.py": "\nraise KeyError('mine')"}))
    result = outcome(score, tiny_bundle(), "s.zip")
    assert (result.stage_failed, "KeyError: 'mine' (model.py, line 2)" in result.error) == ("ingestion", True)
    assert result.findings[0].fix.startswith("Correct model.py at line 2")


@pytest.mark.parametrize(
    ("code", "options", "named"),
    [
        ("import time; time.sleep(99)", {}, "timed out after 3 s"),
        ("x = b'x' * 300_000_000", {"memory": "64m"}, "--memory"),
        ("import errno, os; raise OSError(errno.ENETUNREACH, os.strerror(errno.ENETUNREACH))", {}, "--network"),
    ],
)
def test_a_failure_that_our_limits_caused_is_named(code, options, named):
    bundle = tiny_bundle(edit=lambda c: c["phases"][0].update(execution_time_limit=3 if "sleep" in code else 60))
    assert named in outcome(score, bundle, write("s", {"model.py": code}), **options).error


def test_logs_are_capped_and_links_are_not_followed(run, tmp_path):
    secret = write(".", {"secret.txt": "0 1 1 1"}) / "secret.txt"
    code = (
        f"import os; print('x' * 20_000_000); os.symlink({str(secret)!r}, '/app/output/predictions.txt'); os._exit(0)"
    )
    scored = run(tiny_bundle(), {"model.py": code})
    assert not scored.ok and "output-link" in ids(scored)
    assert (tmp_path / "logs/ingestion.stdout.txt").stat().st_size < 2 * 1024**2


def test_no_container_outlives_a_killed_run(sandbox):
    def running():
        return containers_under(sandbox, ".")

    with subprocess.Popen(
        [*COMMAND, "score", tiny_bundle(), write("s", {"model.py": "import time; time.sleep(50)"})],
        stderr=subprocess.DEVNULL,
    ) as process:
        eventually(running)
        process.kill()
    eventually(lambda: not running(), 30)
    assert not Path("runs/s/result.json").exists()


def test_an_ordinary_user_can_run_and_then_delete_what_was_written(sandbox):
    code = f"""
import os, shutil, sys
from pathlib import Path
from autocodabench.sandbox.protocol import Program
from autocodabench.sandbox.protocol import Mount
from autocodabench.sandbox.outcome import Limits
from autocodabench.sandbox.backend import open_sandbox
from autocodabench.sandbox.docker import watchdog
sandbox = open_sandbox(Limits.of())
if os.getuid() == 0:
    os.setgroups([os.stat("/var/run/docker.sock").st_gid]); os.setgid(4242); os.setuid(4242)
folder = Path(sys.argv[1], "work"); folder.mkdir()
job = Program({OUR_IMAGE!r}, ["sh", "-c", "mkdir /w/a && id -u > /w/a/b"], [Mount(folder, "/w", "rw")])
done = open_sandbox(Limits.of()).run(job)
assert done.ok and (folder / "a/b").stat().st_uid == os.getuid(), done
shutil.rmtree(folder)
print("removed", flush=True)
"""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        done = subprocess.run(
            [sys.executable, "-c", code, folder],
            capture_output=True,
            text=True,
            cwd=folder,
            env=os.environ | {"AUTOCODABENCH_HOME": folder},
        )
    assert "removed" in done.stdout, done.stderr
