"""The model as experimenter, with a shell in its container."""

import json
import time
from collections.abc import Callable

from autocodabench.agents.briefing import brief, instructions
from autocodabench.agents.conversation import Assistant, Conversation
from autocodabench.agents.faults import ModelGaveUp, WindowFull
from autocodabench.agents.provider import OutOfTime
from autocodabench.agents.spending import LimitReached
from autocodabench.core.errors import ToolRefused
from autocodabench.experiments.approach import COMMIT_FORMAT, Approach
from autocodabench.experiments.shell import Shell

# Runs in the container, where links are resolved as the experimenter's own programs would resolve them.
_FILE_TOOL = """
import json, os, sys
asked = json.load(sys.stdin)
path = os.path.realpath(asked["path"])
if not path.startswith(tuple(asked["folders"])):
    sys.exit("it is outside " + " and ".join(asked["folders"]))
try:
    if "content" in asked:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        open(path, "w", encoding="utf-8").write(asked["content"])
    else:
        sys.stdout.write(open(path, encoding="utf-8", errors="replace").read(asked["offset"] + 12000)[asked["offset"]:])
except OSError as error:
    sys.exit(error.strerror)
"""


class ModelExperimenter:
    """Each iteration is a fresh conversation, which takes up from the ledger, the log and git.

    So none outgrows its window.
    """

    def __init__(self, assistant: Assistant) -> None:
        self._assistant = assistant

    def iterate(self, approach: Approach, shell: Shell) -> str | None:
        tools = _ExperimentTools(approach, shell)
        name = f"{approach.id}-iteration-{approach.budget.state.iterations + 1}"
        offered: list[Callable[..., str]] = [tools.shell, tools.read_file, tools.write_file]
        conversation = Conversation(self._assistant, name, instructions(approach), offered, replay=False)
        conversation.deadline = time.monotonic() + approach.budget.left
        conversation.on_spent = approach.budget.spend
        try:
            _converse(conversation, approach, shell)
        except LimitReached as limit:
            approach.pause(str(limit))
        except ModelGaveUp as error:
            return str(error)
        except OutOfTime:
            pass
        return None


def _converse(conversation: Conversation, approach: Approach, shell: Shell) -> None:
    """Until the model is done, the approach has ended, or the window is full."""
    submissions = approach.ledger.count
    notes = approach.notes
    is_warned = False
    conversation.say(brief(approach, shell, notes))
    goes_on = conversation.turn()  # a window that cannot hold even the brief is a failure
    while not approach.why_ended and not conversation.full:
        unread = approach.notes[len(notes) :]
        if not goes_on and not unread:
            break
        notes += unread
        for note in unread:
            conversation.say(note)
        if approach.budget.warning and not is_warned:
            conversation.say(approach.budget.warning)
            is_warned = True
        try:
            goes_on = conversation.turn()
        except WindowFull:
            approach.say("The model's context window is full, so a fresh conversation takes over.")
            return
    if not goes_on:
        approach.conclude(conversation.last_words, has_more_to_do=approach.ledger.count > submissions)


class _ExperimentTools:
    """The model's tools, which all act inside the experimenter's container."""

    def __init__(self, approach: Approach, shell: Shell) -> None:
        self._approach, self._shell, self._folder = approach, shell, approach.workspace.inside

    def shell(self, command: str, seconds: int = 120) -> str:
        """Run a shell command in /workspace, for at most `seconds`; then it is killed, and you get what it printed.

        Its output also goes to logs/agent_run.log.
        """
        script = ["sh", "-c", 'exec "$(command -v bash || echo sh)" -c "$1"', "sh", command[:100_000].replace("\0", "")]
        budget = self._approach.budget
        # A long command leaves the last moments free, to submit what it found.
        reserve = 0 if budget.warning else min(60, budget.total / 10)
        ran = self._shell.run(script, min(seconds, budget.left - reserve))
        status = "was stopped at its time limit" if ran.timed_out else f"exit status {ran.exit_code}"
        notes = [f"[{status}; {max(0, budget.left):.0f} s of the budget are left]"]
        if "commit" in command:
            message = self._shell.run(["git", "-C", f"{self._folder}/code", "log", "-1", "--format=%s"], 10, quiet=True)
            if message.exit_code == 0 and not COMMIT_FORMAT.match(message.output):
                notes.append("[Amend that commit's message: [v<N>] <solution> | Changed: <difference>]")
        return "\n".join([ran.output, *notes])

    def read_file(self, path: str, offset: int = 0) -> str:
        """Read up to 12,000 characters of a file under /workspace or /data."""
        return self._file_tool(path=path, offset=max(0, offset), folders=["/workspace/", "/data/"])

    def write_file(self, path: str, content: str) -> str:
        """Create or replace a file in your own approach folder. The path is relative to /workspace."""
        return self._file_tool(path=path, content=content, folders=[f"{self._folder}/"]) or "Written."

    def _file_tool(self, **asked: object) -> str:
        ran = self._shell.run(["python3", "-c", _FILE_TOOL], 30, json.dumps(asked), quiet=True)
        if ran.exit_code:
            raise ToolRefused(f"{asked['path']}: {ran.output[-300:]}")
        return ran.output
