"""The organiser's code is locked with the spec."""

from pathlib import Path

import pytest
from helpers import write

from autocodabench.core.results import Failure
from autocodabench.core.runs.folder import open_run
from autocodabench.procedures.understanding import Given
from autocodabench.proof.locked_plan import LockedPlan


def test_own_code_that_changes_during_a_build_prevents_the_zip():
    write(".", {"spec.yaml": "spec: 1\n", "metric.py": "RATE = 1\n"})
    given = Given("spec.yaml")
    with open_run(Path("run").absolute(), "build", (given.file,), ()) as folder:
        folder.begin("spec.yaml")
        locked = LockedPlan(folder, given.file, given.text, given.reading)
        locked.hold([("metric.py", Path("metric.py"))], None)
        locked.verify()
        assert locked.is_own(b"RATE = 1\n", "scoring_program/metric.py")
        assert not locked.is_own(b"RATE = 2\n", "scoring_program/metric.py")
        write(".", {"metric.py": "RATE = 2\n"})
        with pytest.raises(Failure, match=r"Your code metric\.py was changed"):
            locked.verify()
