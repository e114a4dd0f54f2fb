"""A results bundle with one solution for two tasks, as the tool calls that write it."""

from authored import put
from helpers import write
from scripted import call

SPEC = """\
spec: 1
title: Two tasks
task: classification
submission: results
metrics: [{name: accuracy}]
data:
  target: label
  train: train.csv
  feedback: feedback.csv
  final: final.csv
"""
TABLES = {
    "train.csv": "x,label\n1,0\n9,1\n",
    "feedback.csv": "x,label\n2,0\n7,1\n8,1\n4,1\n",
    "final.csv": "x,label\n6,1\n3,0\n10,1\n",
}
PREPARE = """
import csv, os
def column(table, name, path):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    cells = [row[name] for row in csv.DictReader(open(f"/data/{table}.csv"))]
    open(path, "w").write("\\n".join([name, *cells]))
for name in ("feedback", "final"):
    column("train", "x", f"public_{name}/X_train.csv")
    column(name, "x", f"public_{name}/X_test.csv")
    column(name, "label", f"reference_{name}/y_test.csv")
"""
SCORER = """
import json, sys
from sklearn.metrics import accuracy_score
truth = open(f"{sys.argv[1]}/ref/y_test.csv").read().split()[1:]
guess = open(f"{sys.argv[1]}/res/predictions.txt").read().split()
assert set(guess) <= {"0", "1"}, "bad predictions"
json.dump({"accuracy": accuracy_score(truth, guess)}, open(f"{sys.argv[2]}/scores.json", "w"))
"""
DRIVER = """
import sys
rows = open(f"{sys.argv[1]}/X_test.csv").read().split()[1:]
open(f"{sys.argv[2]}/predictions.txt", "w").write("".join(f"{int(int(row) > 5)}\\n" for row in rows))
"""
COMPETITION = """
version: 2
title: Two tasks
image: logo.png
terms: terms.md
docker_image: autocodabench-cpu:1
pages: []
tasks:
- {index: 0, name: A, reference_data: reference_feedback, scoring_program: scoring}
- {index: 1, name: B, reference_data: reference_final, scoring_program: scoring}
solutions: [{index: 0, path: solution, tasks: [0, 1]}]
phases:
- {name: P, start: '2027-01-01', end: '2027-01-31', tasks: [0], public_data: public_feedback, starting_kit: kit}
- {name: Q, start: '2027-02-01', tasks: [1], public_data: public_final}
leaderboards: [{title: R, key: r, columns: [{index: 0, key: accuracy, title: Accuracy}]}]
"""


def spec():
    return write(".", {"spec.yaml": SPEC, "private.txt": "Not for the model.", **TABLES}) / "spec.yaml"


def writing():
    files = {
        "competition.yaml": COMPETITION,
        "terms.md": "Be fair.",
        "scoring/metadata.yaml": "command: python3 $program/score.py $input $output",
        "scoring/score.py": SCORER,
        "solution/make_predictions.py": DRIVER,
        "kit/README.ipynb": "# %% markdown\nHello\n# %%\n1 + 1",
    }
    return [call("autocodabench_prepare_data", script=PREPARE), *(put(*each) for each in files.items())]
