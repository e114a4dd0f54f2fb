"""Bundles for the audit: the recorded pitfalls, and seeded variants of the sound one."""

import shutil
from random import Random

import yaml
from helpers import CASES, ids, write

from autocodabench.sandbox.image_names import OUR_IMAGE

PITFALLS = CASES / "pitfalls"
OF_THE_SETUP = {"image-local", "image-changed", "no-notebook", "task-unproven", "phase-ended"}
DRAWS = Random(5)
LABELS = [DRAWS.choice(["ash", "elm", "oak"]) for _ in range(90)]
IDS = [f"t{number}" for number in DRAWS.sample(range(1000), 90)]
GUESSES = [label if DRAWS.random() < 0.6 else DRAWS.choice(LABELS) for label in LABELS]
WEIGHTS = [round(DRAWS.random(), 4) for _ in LABELS]
CAREFUL = """
import csv, json, sys
def read(path):
    return [(row["id"], row["label"]) for row in csv.DictReader(open(path))]
truth, guess = read("/app/input/ref/truth.csv"), read("/app/input/res/predictions.csv")
gold = dict(truth)
if sorted(id for id, _ in guess) != sorted(gold): sys.exit("ids")
if not {label for _, label in guess} <= {"ash", "elm", "oak"}: sys.exit("labels")
score = sum(gold[id] == label for id, label in guess) / len(guess)
json.dump({"acc": score}, open("/app/output/scores.json", "w"))
"""


def table(*columns, **named):
    rows = list(zip(*columns, *named.values(), strict=True))
    return "".join(",".join(map(str, row)) + "\n" for row in ([list(named)] if named else []) + rows)


def variant(files=None, edit=None, folder="bundle"):
    """The sound bundle with 90 rows, and with public data in its first phase."""
    shutil.copytree(PITFALLS / "control/bundle", folder)
    competition = yaml.safe_load((PITFALLS / "control/bundle/competition.yaml").read_text())
    competition["docker_image"] = OUR_IMAGE
    for phase in competition["phases"]:
        phase["public_data"] = "public"
    if edit:
        edit(competition)
    plain = {
        "competition.yaml": yaml.safe_dump(competition, sort_keys=False),
        "scorer/score.py": CAREFUL,
        "ref_dev/truth.csv": table(id=IDS, label=LABELS),
        "baseline/predictions.csv": table(id=IDS, label=GUESSES),
        "public/test.csv": table(id=IDS, weight=WEIGHTS),
    }
    return write(folder, plain | (files or {}))


def doubts(result):
    return (ids(result, "warning") | ids(result, "error")) - OF_THE_SETUP


def said(result, id):
    return " ".join(f"{each.place} {each.message} {each.fix}" for each in result.findings if each.id == id)
