"""Submissions with known scores, under scorers that treat a failed run in different ways."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import TUMOURS

from flows.reformat import reformat

CASES = TUMOURS.parents[1]


def check_port(case, scorer=None):
    """`scorer` names a file in cases/scorers that takes the place of the bundle's own."""
    bundle = Path(shutil.copytree(TUMOURS, "bundle")).absolute()
    if scorer:
        shutil.copyfile(CASES / "scorers" / f"{scorer}.py", bundle / "scoring_program/score.py")
    expected = json.loads((CASES / case / "expected_result.json").read_text())
    result = reformat(str(bundle), str(CASES / case / "submission"))
    assert result.scores[expected["metric"]] == pytest.approx(expected["score"], abs=expected["tolerance"])
    assert (result.port, result.caveats) == ("verified", [])
    return result
