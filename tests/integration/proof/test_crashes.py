"""A score that no working model earned is no proof, and a run that only the old worker allows is no failure."""

import json
from pathlib import Path

import pytest
from helpers import CASES, INGESTION, MODEL, SCORER, cli, ids, outcome, tiny_bundle, write

from flows.check import check
from flows.reformat import reformat
from flows.score import score

pytestmark = pytest.mark.usefixtures("prefect_server")
CRASHES = {"solution/model.py": "raise KeyError('the crash')"}
FORGIVING = """
import json, os
if not os.path.exists("/app/input/res/predictions.txt"):
    json.dump({"accuracy": -1}, open("/app/output/scores.json", "w"))
    raise SystemExit
"""
WAITING = """
import os, time
while not os.path.exists("/app/input/res/predictions.txt"):
    time.sleep(0.1)
"""
CAUGHT = f"import traceback\ntry: exec({INGESTION!r})\nexcept Exception as error: "
HUSHED = CAUGHT + "traceback.print_exc()"
REFUSES_SHIPPED = "import os\nassert not os.path.exists('/app/ingested_program/predictions.txt')"


@pytest.mark.parametrize(
    "files",
    [
        {"scoring/score.py": FORGIVING + SCORER},
        {"scoring/score.py": FORGIVING + SCORER, "ingestion/ingest.py": HUSHED},
        {"scoring/score.py": WAITING + SCORER},
        {"solution/predictions.txt": "0 1 1 0"},
    ],
    ids=["forgiving", "hushed", "waiting", "shipped"],
)
def test_a_crashed_ingestion_is_red_in_check_and_reformat(files):
    bundle = tiny_bundle(CRASHES | files)
    checked = outcome(check, bundle)
    assert (checked.status, checked.zip_path, checked.baseline_scores) == ("fail", None, {})
    ported = outcome(reformat, bundle, bundle / "solution")
    assert (ported.status, ported.stage_failed, ported.scores, ported.extra_env) == ("fail", "ingestion", {}, {})
    assert "the crash" in checked.error and "the crash" in ported.error


@pytest.mark.parametrize(
    ("files", "default", "shown"),
    [
        ({"ingestion/ingest.py": CAUGHT + "print('Error running the model:', error)"}, 0.5, "the crash"),
        ({"ingestion/ingest.py": CAUGHT + "open('/app/output/run.txt', 'w').write(str(error))"}, -1, "wrote run.txt"),
        ({"solution/model.py": "print('no weights'); raise SystemExit"}, 0, "no weights"),
        (
            {"ingestion/ingest.py": HUSHED + "; open('/app/output/predictions.txt', 'w').write('0 0 0 0')"},
            -1,
            "the crash",
        ),
    ],
    ids=["printed", "logged", "left early", "replaced by zeros"],
)
def test_a_crash_that_ingestion_hides_earns_no_score(files, default, shown):
    bundle = tiny_bundle(CRASHES | {"scoring/score.py": FORGIVING.replace("-1", str(default)) + SCORER} | files)
    result = outcome(reformat, bundle, bundle / "solution")
    assert (result.status, result.stage_failed) == ("fail", "ingestion") and shown in result.error


def test_an_honest_score_of_zero_passes_beside_a_scorer_that_forgives_with_zero():
    files = {"scoring/score.py": FORGIVING.replace("-1", "0") + SCORER, "reference/labels.txt": "1 0 0 1"}
    assert reformat(str(tiny_bundle(files)), "bundle/solution").scores == {"accuracy": 0}


def test_a_command_that_is_not_run_earns_no_forgiven_score():
    files = {
        "scoring/score.py": FORGIVING + SCORER,
        "solution/predictions.txt": None,
        "solution/metadata": "command: python3 run.py",
        "solution/run.py": "open('/app/output/predictions.txt', 'w').write('0 1 1 0')",
    }
    bundle = tiny_bundle(files, results=True)
    assert "command-ignored" in ids(score(str(bundle), str(bundle / "solution")), "warning")
    result = check(str(bundle))
    assert result.baseline_scores == {"accuracy": 0.75} and "old-worker-only" in ids(result, "warning")


def test_score_reports_what_the_platform_would():
    bundle = tiny_bundle(CRASHES | {"scoring/score.py": FORGIVING + SCORER})
    result = score(str(bundle), str(bundle / "solution"))
    assert result.scores == {"accuracy": -1} and "step-crashed" in ids(result, "warning")


def test_a_scorer_that_waits_in_vain_is_not_blamed():
    files = CRASHES | {"scoring/score.py": WAITING}
    bundle = tiny_bundle(files, lambda c: c["phases"][0].update(execution_time_limit=5))
    result = outcome(score, bundle, bundle / "solution")
    assert result.stage_failed == "ingestion" and "the crash" in result.error and "timed out" not in result.error


def test_reformat_scores_the_model_and_not_its_stale_file():
    result = reformat(str(tiny_bundle()), str(write("s", {"model.py": MODEL, "predictions.txt": "0 0 0 0"})))
    assert result.scores == {"accuracy": 0.75} and "predictions.txt: left out" in result.adapter_notes[0]
    assert not Path(result.final_attempt_dir, "predictions.txt").exists() and Path("s/predictions.txt").exists()


def test_a_shipped_file_does_not_prove_an_ingestion_whose_output_is_refused():
    files = {"solution/predictions.txt": "0 1 1 1", "solution/model.py": MODEL.replace("int(x > self.cut)", "7")}
    result = outcome(check, tiny_bundle(files))
    assert result.status == "fail" and "own output gets no score" in result.error


@pytest.mark.parametrize(
    ("scorer", "worker", "warns"),
    [("", "1.27", True), (REFUSES_SHIPPED, "1.27", False), (REFUSES_SHIPPED, "1.25", True)],
    ids=["plain", "guarded", "guarded, on the old worker"],
)
def test_check_tries_predictions_shipped_beside_a_crashing_model(scorer, worker, warns, audited):
    result = check(str(tiny_bundle({"scoring/score.py": scorer + SCORER})), worker=worker)
    assert ("shipped-predictions" in ids(result, "warning")) == warns


@pytest.mark.parametrize(
    "writes",
    ["open(__file__ + '.cache', 'w')", "try: open(__file__ + '.cache', 'w')\nexcept OSError: raise SystemExit(3)"],
    ids=["shown", "hidden"],
)
def test_a_bundle_that_runs_only_on_the_old_worker_passes_check_with_a_warning(writes, audited):
    result = check(str(tiny_bundle({"solution/model.py": writes + MODEL})))
    (warning,) = [each for each in result.findings if each.id == "old-worker-only"]
    assert result.baseline_scores == {"accuracy": 0.75} and "--worker 1.25" in warning.fix
    assert not ids(result, "error") and "score-varies" not in ids(result)


def test_the_flag_reaches_the_command_line_and_manifests():
    tiny_bundle({"solution/model.py": "open(__file__ + '.cache', 'w')" + MODEL})
    manifest = """
    experiments:
      - {name: default, flow: score, bundle: bundle, submission: bundle/solution}
      - {name: own, flow: score, bundle: bundle, submission: bundle/solution, worker: 1.27}
    """
    done = cli("batch", write(".", {"m.yaml": manifest}) / "m.yaml", "--worker", "1.25", "--json")
    assert [row["status"] for row in json.loads(done.stdout)["experiments"]] == ["pass", "fail"]


@pytest.mark.acceptance
def test_check_passes_the_sites_own_export():
    result = check(str(CASES / "bundles/site-export.zip"), task="1")
    assert len(result.runs) == 2 and result.baseline_scores["balanced_accuracy"] == pytest.approx(0.987515, abs=1e-6)


def test_score_needs_only_what_it_uses():
    def spoil(competition):
        competition["solutions"][0]["path"] = "lost"
        competition["phases"][0].update(starting_kit="gone", public_data=None)
        competition["tasks"].append({"index": 1, "name": "Other", "scoring_program": "absent"})

    bundle = tiny_bundle(edit=spoil)
    result = score(str(bundle), str(bundle / "solution"))
    assert result.scores == {"accuracy": 0.75} and "path-missing" in ids(result, "warning")
    refused = outcome(score, bundle, bundle / "solution", task="1")
    assert refused.stage_failed == "validation" and "absent" in refused.error
