"""A page's `sh` blocks work when run in order, in an empty folder. Commands that need more go into `text` blocks."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT

README = ROOT / "README.md"


def sh_blocks(page):
    return "".join(re.findall(r"(?ms)^ *```sh\n(.*?)^ *```", page.read_text()))


PAGES = [page for page in [README, *sorted((ROOT / "docs").glob("*.md"))] if sh_blocks(page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_commands_work(page, prefect_server):
    script = sh_blocks(page)
    if page == README:  # its `make` lines need the checkout
        script = re.sub(r"(?m)^make .*\n", "", script)
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    del env["AUTOCODABENCH_QUICK"]  # a reader has not set it
    done = subprocess.run(["bash", "-exc", script], env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, f"{done.stdout}{done.stderr}"


def test_the_readmes_make_targets_exist():
    targets = set(re.findall(r"(?m)^make (\w+)", sh_blocks(README)))
    assert {"demo", "test"} <= targets <= set(re.findall(r"(?m)^(\w+):", (ROOT / "Makefile").read_text()))
