"""A ranking that is killed keeps the entries that it has scored."""

import json
import signal
import subprocess
from pathlib import Path

import pytest
from helpers import COMMAND, MODEL, cli, eventually, tiny_bundle, write

pytestmark = pytest.mark.usefixtures("prefect_server")


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT], ids=lambda how: how.name)
def test_the_same_command_goes_on(how):
    slow = f"import time; time.sleep(8)\n{MODEL}"
    arguments = ["rank", tiny_bundle(), write("entries", {"a/model.py": MODEL, "b/model.py": slow}), "--json"]
    with subprocess.Popen(
        [*COMMAND, *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it as ignored
    ) as first:
        eventually(lambda: list(Path("runs").glob("*/scored_entries/*/score.json")))
        first.send_signal(how)
    ranking = json.loads(cli(*arguments).stdout)["ranking"]
    assert [(each["name"], each["status"], each["cached"]) for each in ranking] == [
        ("a", "pass", True),
        ("b", "pass", False),
    ]
