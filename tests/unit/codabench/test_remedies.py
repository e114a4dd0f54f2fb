"""The advice for a script that cannot be started."""

import subprocess
import sys
from pathlib import Path

import pytest

from autocodabench.codabench.remedies import remedy_for
from autocodabench.codabench.scored import Step
from autocodabench.sandbox.outcome import Outcome


@pytest.mark.parametrize(
    ("code", "is_about_the_script"),
    [
        ("import subprocess; subprocess.run(['./tool.sh'])", True),
        ("raise OSError(13, 'Permission denied', 'x')", False),
    ],
)
def test_a_script_is_not_executable_on_the_worker(code, is_about_the_script):
    Path("tool.sh").write_text("#!/bin/sh\n")
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False).stderr
    outcome = Outcome("exited", exit_code=1, seconds=1, stdout="", stderr=printed, time_limit=60, limits=None)
    remedy = remedy_for(Step("scoring", outcome, []))
    assert ("Start ./tool.sh through its interpreter" in remedy) == is_about_the_script
