"""A bundle for a plan beyond the compiler, as the tool calls that write it."""

from helpers import INGESTION, SCORER, write
from scripted import call, value, verdict

PLAN = """
# Threshold game
## Task
An interactive ingestion program plays with the submitted code.
## Data
The file `rows.txt` holds the numbers, and the target column is `none`. Each is labelled by its size.
## Metric
One point for each right answer, divided by their number. Higher is better.
## Baseline
`sklearn.neighbors.KNeighborsClassifier(n_neighbors=1)` on the number alone.
"""
# The first turn of a build: the model finds that no spec can say the plan.
READING = [
    call(
        "answer",
        values=[value("metrics.0.better", "higher", 7, "Higher is better")],
        verdicts=[
            verdict("beyond_spec", 3, "An interactive ingestion program"),
            verdict("harmless", 5, "holds the numbers"),
            verdict("beyond_spec", 5, "Each is labelled by its size"),
            verdict("beyond_spec", 7, "One point for each right answer"),
            verdict("beyond_spec", 9, "on the number alone"),
        ],
    )
]
PREPARE = """
import os
rows = open("/data/rows.txt").read()
os.mkdir("input_data"); os.mkdir("reference_data")
open("input_data/rows.txt", "w").write(rows)
open("reference_data/labels.txt", "w").write("".join(f"{int(int(row) > 3)}\\n" for row in rows.split()))
"""
BASELINE = """
from sklearn.neighbors import KNeighborsClassifier

class Model:
    def fit(self, X, y):
        self.nearest = KNeighborsClassifier(n_neighbors=1).fit([[x] for x in X], y)

    def predict(self, X):
        return self.nearest.predict([[x] for x in X])
"""
COMPETITION = """
version: 2
title: Threshold game
image: logo.png
terms: terms.md
docker_image: autocodabench-cpu:1
pages: []
tasks: [{index: 0, name: T, input_data: input_data, reference_data: reference_data, ingestion_program: ingestion, scoring_program: scoring}]
solutions: [{index: 0, path: solution, tasks: [0]}]
phases: [{name: P, start: '2027-01-01', tasks: [0], starting_kit: kit, hide_output: true, hide_prediction_output: true}]
leaderboards: [{title: R, key: r, columns: [{index: 0, key: accuracy, title: Accuracy}]}]
"""
RUN = [call("autocodabench_run_baseline"), call("autocodabench_run_starting_kit")]


GUARD = """
import os, sys
if os.path.exists("/app/ingested_program/predictions.txt"):
    sys.exit("Leave predictions.txt out of your submission.")
"""
DELETE = "import os\nif os.path.exists('/app/output/predictions.txt'): os.remove('/app/output/predictions.txt')\n"


def plan():
    return write(".", {"game.md": PLAN, "rows.txt": "2\n7\n8\n4\n"}) / "game.md"


def put(path, content):
    return call("autocodabench_write_file", path=f"bundle/{path}", content=content)


def writing(prepare=PREPARE, **changed):
    files = {
        "competition.yaml": COMPETITION,
        "terms.md": "Be fair.",
        "ingestion/metadata.yaml": "command: python3 ingest.py $input $output $submission_program",
        "ingestion/ingest.py": changed.get("ingestion", DELETE + INGESTION),
        "scoring/score.py": changed.get("scorer", GUARD + SCORER),
        "solution/model.py": changed.get("baseline", BASELINE),
        "kit/README.ipynb": "# %% markdown\nHello\n# %%\n1 + 1",
    }
    return [
        call("autocodabench_prepare_data", script=prepare),
        call(
            "autocodabench_copy_file",
            source="example/scoring_program/metadata.yaml",
            path="bundle/scoring/metadata.yaml",
        ),
        *(put(*each) for each in files.items()),
    ]
