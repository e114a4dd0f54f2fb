"""The product as a newcomer meets it: installed elsewhere, and by the README's own commands."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT
from installs import an_install_outside_the_checkout_builds_a_zip_and_serves


@pytest.mark.acceptance
def test_the_readmes_commands_work(prefect_server):
    blocks = re.findall(r"(?s)```sh\n(.*?)```", (ROOT / "README.md").read_text())
    commands = [
        line for block in blocks for line in block.replace("\\\n", "").splitlines() if line.startswith("autocodabench ")
    ]
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    assert len(commands) >= 8
    for command in commands:
        done = subprocess.run(command, shell=True, env=env, capture_output=True, text=True)
        assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    targets = set(re.findall(r"(?m)^make (\w+)", "".join(blocks)))
    assert {"demo", "test"} <= targets <= set(re.findall(r"(?m)^(\w+):", (ROOT / "Makefile").read_text()))


@pytest.mark.parametrize("source", ["wheel"])
def test_an_install_outside_the_checkout_builds_a_zip_and_serves(source, prefect_server):
    an_install_outside_the_checkout_builds_a_zip_and_serves(source, prefect_server)
