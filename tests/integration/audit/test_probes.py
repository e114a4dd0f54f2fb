"""The scorer as a black box, in real containers."""

import json
from pathlib import Path

import pytest
from audits import CAREFUL, IDS, LABELS, PITFALLS, doubts, said, table, variant
from helpers import cli, outcome, tiny_bundle, write
from scripted import call, scripted

from autocodabench.sandbox.image_names import OUR_IMAGE
from flows.check import check
from flows.score import score

pytestmark = pytest.mark.usefixtures("prefect_server", "audited")


def checked(case):
    return check(str(PITFALLS / case / "bundle"), image=OUR_IMAGE)


def test_a_sound_scorer_gets_no_finding_and_its_baseline_an_interval():
    result = checked("control")
    (interval,) = result.intervals
    assert not doubts(result) and all(probe.sound for probe in result.probes)
    assert interval.high - interval.low == pytest.approx(2 * 1.96 * (0.75 * 0.25 / 40) ** 0.5, rel=0.3)
    page = Path(result.run_dir, "report.html").read_text()
    assert "some of the rows dropped" in page and "What participants will see" in page and "smallest gap" in page


@pytest.mark.parametrize(
    ("case", "expected", "words"),
    [
        ("row-order", "order-matters", "acc 0.75"),
        ("listdir-order", "order-matters", "listed in another order"),
        ("swallowed-error", "valid-submission-fails", "division by zero"),
    ],
)
def test_each_pitfall_gets_its_finding_and_no_other(case, expected, words):
    result = checked(case)
    assert doubts(result) == {expected} and words in said(result, expected)


def test_the_kept_submission_shows_the_fault_again():
    result = checked("repeated-ids")
    (probe,) = [each for each in result.probes if not each.sound]
    assert doubts(result) == {"rows-unchecked"} and probe.kept in said(result, "rows-unchecked")
    again = score(str(PITFALLS / "repeated-ids/bundle"), probe.kept, image=OUR_IMAGE, out="again")
    assert again.scores == {"acc": probe.score} and probe.score > result.baseline_scores["acc"]


def test_rows_under_unknown_ids_must_not_count_as_right():
    lenient = CAREFUL.replace("sorted(id for id, _ in guess) != sorted(gold)", "set(gold) - set(dict(guess))")
    lenient = lenient.replace("gold[id]", f"gold.get(id, {max(LABELS, key=LABELS.count)!r})")
    result = check(str(variant({"scorer/score.py": lenient})))
    assert "more rows, under unknown ids" in said(result, "rows-unchecked")


def test_a_probe_that_would_change_nothing_is_not_run():
    result = checked("nan-probe-unchanged")
    assert not doubts(result) and [each.outcome for each in result.probes if each.name == "nan"] == ["not run"]


def test_a_careless_scorer_is_caught_at_each_of_its_faults():
    careless = CAREFUL.replace("sys.exit", "print").replace("gold[id] ==", "gold.get(id) !=")
    careless += "print([label for _, label in truth])\nopen('/app/output/a.html', 'w').write('<img src=a.png>')"

    def edit(c):
        c["enable_detailed_results"] = True
        c["leaderboards"][0]["columns"][0].update(key="result", title="Result", precision=0)

    result = check(str(variant({"scorer/score.py": careless.replace('"acc"', '"result"')}, edit)))
    assert doubts(result) == {
        *("sort-order", "rows-unchecked", "bad-submission-scored"),
        *("labels-in-output", "relative-link", "precision-low"),
    }
    assert [each.name for each in result.probes if each.kept][:4] == ["truth", "constant", "cut-short", "dropped"]


def test_a_perfect_baseline_fails_on_warnings_until_they_are_accepted():
    variant({"baseline/predictions.csv": table(id=IDS, label=LABELS)})
    failed = cli("check", "bundle", "--fail-on", "warning", "--format", "github")
    assert failed.returncode == 1 and "title=perfect-baseline" in failed.stdout and not list(Path().rglob("*.zip"))
    accepted = ("label-leak", "image-local", "no-notebook", "task-unproven", "phase-ended")
    write(".", {"bundle.accepted.yaml": "".join(f"{id}: It is a demonstration.\n" for id in accepted)})
    quick = check("bundle", fail_on="warning", quick=True)
    assert quick.zip_path and not quick.probes


def test_a_solution_near_the_time_limit_is_named():
    slow = {"scorer/score.py": CAREFUL + "import time; time.sleep(5.1)"}
    result = check(str(variant(slow, lambda c: c["phases"][0].update(execution_time_limit=10))), quick=True)
    assert "of the time limit of 10 s" in said(result, "near-time-limit")


def test_a_repaired_scorer_must_rank_the_truth_first_even_when_quick():
    backwards = CAREFUL.replace("== label", "!= label") + "import numpy as np\nnp.float(1)\n"
    result = outcome(check, variant({"scorer/score.py": backwards}), repair=True, quick=True)
    assert result.deviations and not result.zip_path and "After the scorer's repair" in result.error


def test_a_failed_program_gets_a_fix():
    result = outcome(score, variant(), write("mine", {"prediction.csv": "id,label\n"}))
    assert "the file there is /app/input/res/prediction.csv" in said(result, "run-failed")


def test_a_models_remark_needs_its_evidence_and_gates_nothing(monkeypatch):
    def remark(text, quote):
        evidence = [{"file": "terms.md", "quote": quote}]
        return {"topic": "prizes", "remark": text, "evidence": evidence, "suggestion": "Say it."}

    remarks = [remark("No prize is named.", "Be  fair"), remark("It is invented.", "Win a car")]
    with scripted(monkeypatch, [[call("remark", remarks=remarks)]]) as heard:
        result = check(str(tiny_bundle({"reference/note.txt": "secret"}, results=True)), model="openai:m")
    (found,) = [each for each in result.findings if each.id == "page-review"]
    assert (found.severity, found.place) == ("info", "terms.md:1") and "No prize" in found.message
    assert "score.py" in heard[0] and "secret" not in heard[0] and "It is invented" in json.dumps(heard[1:])
