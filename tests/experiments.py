"""A small problem, and solvers for it."""

import json
import textwrap
from pathlib import Path

from helpers import outcome, write

DESCRIPTION = (
    "A test candidate that states one number directly, with no search at all, so that the grader's answer is known."
)
EVALUATOR = """
import json
SECRET = "hidden-source-line"

def grade_submission(path, context):
    return {"score": json.load(open(path))["x"]}

def is_better(new, old):
    return new > old
"""
PRELUDE = f"""
import json, os, subprocess, sys, time
from pathlib import Path
from eureka import eureka_score
ID = os.environ["EUREKA_CURRENT_APPROACH_ID"]
HOME = Path("approach_details", ID)
DESCRIPTION = {DESCRIPTION!r}

def score(x, **more):
    return eureka_score({{"description": DESCRIPTION, "x": x, **more}}, str(HOME))

def report(value):
    with open(HOME / "logs/reports.jsonl", "a") as file:
        print(json.dumps(value), file=file)
"""


def problem(evaluator=EVALUATOR, **files):
    return write(
        "problem",
        {"INSTRUCTION.md": "Find x.", "SUBMISSION_FORMAT.md": "{x}", "hidden_eval_dir/evaluate.py": evaluator, **files},
    )


def solver(code, name="solver.py"):
    return write(".", {name: PRELUDE + textwrap.dedent(code)}) / name


def idea():
    return write(".", {"idea.md": "# Try numbers\nIn turn."}) / "idea.md"


def lines(path):
    return [json.loads(line, parse_constant=lambda word: 1 / 0) for line in Path(path).read_text().splitlines()]


def reports(folder):
    return lines(Path(folder, "logs/reports.jsonl"))


def run(code, evaluator=EVALUATOR, time_limit="2m", files=None, **options):
    """One iteration of this solver, unless the options say otherwise."""
    from flows.approach import approach  # not on import, as that loads Prefect

    folder = problem(evaluator, **files or {})
    return outcome(approach, folder, idea(), time_limit, solver=solver(code), **{"max_iterations": 1} | options)


def ledger(result):
    return lines(Path(result.approach_dir, "intermediate_results.jsonl"))
