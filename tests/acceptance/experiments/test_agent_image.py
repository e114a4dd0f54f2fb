"""An image made as the manual says, with a real coding agent and a C compiler."""

import re

import pytest
from experiments import PRELUDE, idea, problem
from helpers import ROOT, cli
from scripted import KEY, call, scripted

from flows.approach import approach

pytestmark = pytest.mark.usefixtures("prefect_server")
PROGRAM = "#include <Python.h>\\nint main() { return 6 * 7; }"


def test_mini_swe_agent_compiles_and_submits(monkeypatch):
    image = cli("image", "build", "--compiler", "--with", "mini-swe-agent").stdout.strip()
    command = re.search(r"--agent '(MSWEA.*?)'", (ROOT / "docs/agents.md").read_text(), re.S)[1]
    headers = "$(python3 -c 'import sysconfig; print(sysconfig.get_config_var(\"INCLUDEPY\"))')"
    turns = [
        [call("bash", command=f"printf '{PROGRAM}' | gcc -I{headers} -x c - -o /tmp/answer")],
        [call("bash", command=f"env; python3 - <<'E'\n{PRELUDE}score(subprocess.call('/tmp/answer'))\nE")],
        [call("bash", command="echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT")],
    ]
    with scripted(monkeypatch, turns) as heard:
        options = {"agent": command, "model": "openai:gpt-4o", "image": image, "max_iterations": 1}
        result = approach(str(problem()), str(idea()), "10m", **options)
    assert (result.best["score"], result.usage.requests, result.ranking[0].failures) == (42, 3, [])
    assert "Find x." in heard[0] and KEY not in "".join(heard)
