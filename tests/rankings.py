"""A small competition to rank: 60 rows with ids, and a scorer that refuses a missing or repeated id."""

from helpers import tiny_bundle, write, zipped

from autocodabench.codabench.pulled import RECORD, Pulled, PulledEntry, PulledPhase

ROWS = 60
SCORER = """
import csv, json, sys
from pathlib import Path
inputs, output = Path(sys.argv[1]), Path(sys.argv[2])
truth = list(csv.DictReader(open(inputs / "ref" / "labels.csv")))
guess = list(csv.DictReader(open(inputs / "res" / "predictions.csv")))
assert sorted(row["id"] for row in guess) == sorted(row["id"] for row in truth), "the ids are wrong"
by_id = {row["id"]: row["label"] for row in guess}
score = sum(by_id[row["id"]] == row["label"] for row in truth) / len(truth)
(output / "scores.json").write_text(json.dumps({"accuracy": score}))
"""


def predictions(wrong=(), order=range(ROWS)):
    return "id,label\n" + "".join(f"r{row},{(row + (row in wrong)) % 2}\n" for row in order)


def results_bundle(files=None, edit=None, folder="bundle"):
    own = {"scoring/score.py": SCORER, "reference/labels.txt": None, "reference/labels.csv": predictions()}
    return tiny_bundle(own | (files or {}), edit, folder, results=True)


def with_final_phase(competition, task=0):
    (first,) = competition["phases"]
    first |= {"name": "Feedback", "end": "2027-02-01 00:00:00"}
    competition["phases"].append({"name": "Final", "start": "2027-02-02 00:00:00", "tasks": [task]})


def site_entry(id, owner, score=None, phase=12, **more):
    status, scores = ("Failed", {}) if score is None else ("Finished", {"0": {"accuracy": score}})
    known = {"name": f"{id}-{owner}", "created": f"2027-02-{id + 2:02}", "file_name": "mine.zip", "status": status}
    known |= {"file": f"submissions/{id}-{owner}.zip", "scores": scores}
    return PulledEntry(id=id, owner=owner, phase=phase, **known | more)


def pulled_folder(entries, feedback, final, rule="Force_Last", files=None):
    """`files` has the predictions of each entry by its id. `feedback` and `final` are the site's leaderboards."""
    phases = [
        PulledPhase(id=11, name="Feedback", tasks=["0"], leaderboard=feedback),
        PulledPhase(id=12, name="Final", tasks=["0"], leaderboard=final),
    ]
    record = Pulled(
        site="http://127.0.0.1:1", competition_id=1, title="Tiny", submission_rule=rule, phases=phases, entries=entries
    )
    zips = {each.file: zipped({"predictions.csv": (files or {}).get(each.id, "")}) for each in entries if each.file}
    return write("pulled", {RECORD: record.model_dump_json(), **zips})
