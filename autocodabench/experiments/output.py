"""Where the output of an experimenter's commands goes."""

import logging

from autocodabench.core.text import printable, shorten
from autocodabench.experiments.workspace import Workspace

log = logging.getLogger("autocodabench")
MAX_LOGGED_LINES = 5000  # for the terminal and Prefect; agent_run.log goes on


class OutputLog:
    """Keeps the output in the approach's folder, and logs its first lines."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._partial_line = ""
        self._lines_seen = 0

    def write(self, text: str) -> None:
        self._workspace.append("logs/agent_run.log", text)
        *lines, partial = (self._partial_line + text).split("\n")
        self._partial_line = partial[-2000:]
        room = max(0, MAX_LOGGED_LINES - self._lines_seen)
        for line in lines[:room]:
            log.info("%s | %s", self._workspace.id, shorten(printable(line), 500))
        self._lines_seen += len(lines)
