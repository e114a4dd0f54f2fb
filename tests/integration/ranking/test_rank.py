"""The flow rank, on real containers."""

import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from helpers import MODEL, cli, ids, outcome, tiny_bundle, write, zipped
from rankings import ROWS, SCORER, predictions, pulled_folder, results_bundle, site_entry, with_final_phase

from flows.rank import rank

pytestmark = pytest.mark.usefixtures("prefect_server")


@pytest.fixture(autouse=True)
def _fewer_halves(monkeypatch):
    monkeypatch.setattr("autocodabench.ranking.halves.MAX_HALVES", 40)


def by_name(result):
    return {entry.name: entry for entry in result.ranking}


def messages(result, id):
    return {each.file: each.message for each in result.findings if each.id == id}


def test_a_folder_is_ranked_and_only_what_changed_runs_again():
    bundle, odd = results_bundle(), "=1+1 <b>{x}&"
    files = {
        "best/predictions.csv": predictions(range(6)),
        "copy.zip": zipped({"predictions.csv": predictions(range(6), reversed(range(ROWS)))}),
        f"{odd}/predictions.csv": predictions(range(10, 17)),
        "worse/predictions.csv": predictions(range(16)),
        "short/predictions.csv": predictions(order=range(50)),
        "torn.zip": b"PK\3\4",
        "README.md": "Notes",
        ".DS_Store": b"\0",
    }
    entries = write("entries", files)
    (entries / "link").symlink_to(bundle / "reference")
    result = outcome(rank, bundle, entries)
    assert [(each.name, each.status, each.rank, each.tied_with_best) for each in result.ranking] == [
        ("best", "pass", 1, True),
        ("copy", "pass", 1, True),
        (odd, "pass", 3, True),
        ("worse", "pass", 4, False),  # its interval overlaps the best's, but it is wrong wherever that is
        ("short", "fail", None, None),
        ("torn", "fail", None, None),
    ]
    best, copy, *_ = result.ranking
    assert (result.status, best.scores, best.interval) == ("pass", {"accuracy": 0.9}, copy.interval)
    assert best.interval == pytest.approx((0.9 - 0.078, 0.9 + 0.078), abs=0.02)  # two binomial standard errors
    assert [(each.what, each.names) for each in result.identical] == [("predictions", ["best", "copy"])]
    assert set(messages(result, "entry-skipped")) == {"README.md", "link"}
    assert "the ids are wrong" in messages(result, "entry-failed")["short"]
    table = list(csv.DictReader(Path(result.table_path).read_text().splitlines()))
    assert (table[2]["name"], table[2]["accuracy"]) == (f"'{odd}", "0.8833333333")
    assert odd in ElementTree.parse(result.plot_path).getroot().itertext()
    assert "<b>{x}" not in Path(result.run_dir, "report.html").read_text()

    write(entries, {"short/predictions.csv": predictions(range(3))})
    write(bundle, {"terms.md": "Be very fair."})
    Path(result.run_dir, "result.json").unlink()  # as a kill leaves it
    again = json.loads(cli("rank", bundle, entries, "--json").stdout)["ranking"]
    assert [(each["name"], each["cached"]) for each in again[:3]] == [("short", False), ("best", True), ("copy", True)]


def test_a_pulled_competition_is_ranked_by_its_rule_beside_the_site():
    bundle = results_bundle(edit=with_final_phase)
    entries = [
        site_entry(1, "ann", 0.9, phase=11),
        site_entry(2, "bob", 0.8, phase=11),
        site_entry(3, "ann", 1.0),
        site_entry(4, "bob", 0.9),
        site_entry(5, "ann", 0.8),
        site_entry(6, "cy", status="Cancelled"),
    ]
    files = {3: predictions(), 4: predictions(range(6)), 5: predictions(range(12))}
    pulled = pulled_folder(entries, [1, 2], [4, 5], files=files)
    result = outcome(rank, bundle, pulled / "submissions")
    assert [(each.name, each.rank, each.site_rank, each.feedback_rank) for each in result.ranking] == [
        ("4-bob", 1, 1, 2),
        ("5-ann", 2, 2, 1),
        ("3-ann", None, None, None),
        ("6-cy", None, None, None),
    ]
    assert result.phase == "Final" and "ranking-differs" not in ids(result)
    assert "bob: up from 2 to 1" in Path(result.run_dir, "report.html").read_text()

    # This scorer counts the whole test set however little it is given, so its halves prove nothing.
    changed = SCORER.replace('"accuracy": score', '"accuracy": 1 - score if len(truth) == 60 else 7 + score')
    write(bundle, {"scoring/score.py": changed})
    result = outcome(rank, bundle, pulled)
    assert messages(result, "ranking-differs")["5-ann"] == (
        "Its accuracy is 0.2 here and 0.8 on the site; its rank is 1 here and 2 on the site."
    )
    assert "no-intervals" in ids(result) and not any(each.interval or each.tied_with_best for each in result.ranking)


def test_code_is_ranked_on_both_test_sets_and_copies_are_named():
    def two_sets(competition):
        competition["tasks"].append(competition["tasks"][0] | {"index": 1, "name": "F", "reference_data": "final"})
        with_final_phase(competition, task=1)

    bundle = tiny_bundle({"final/labels.txt": "0\n1\n1\n0\n"}, two_sets)
    low = MODEL.replace("sum(X) / len(X)", "3")
    entries = write("entries", {"a/model.py": MODEL, "b.zip": zipped({"model.py": MODEL.lstrip()}), "c/model.py": low})
    result = outcome(rank, bundle, entries)
    assert [(each.name, each.rank, each.feedback_rank) for each in result.ranking] == [
        ("a", 1, 2),
        ("b", 1, 2),
        ("c", 3, 1),
    ]
    assert [(each.what, each.names) for each in result.identical] == [("code", ["a", "b"])]
    assert messages(result, "no-intervals") == {".": "There are no intervals: 4 rows are too few."}


def test_groups_are_resampled_whole():
    labels = "id,patient,label\n" + "".join(f"r{row},p{row // 6},{row % 2}\n" for row in range(ROWS))
    bundle = results_bundle({"reference/labels.csv": labels})
    files = {"a/predictions.csv": predictions(), "b/predictions.csv": predictions(range(12), reversed(range(ROWS)))}
    result = outcome(rank, bundle, write("entries", files))
    assert "10 groups (by patient)" in result.interval_method
    assert by_name(result)["b"].tied_with_best  # twelve rows would tell them apart, but they are two patients


def test_a_run_fails_only_if_no_entry_gets_a_score():
    result = outcome(rank, results_bundle(), write("entries", {"torn.zip": b"PK"}))
    assert result.status == "fail" and "torn.zip is not a readable zip" in result.error
