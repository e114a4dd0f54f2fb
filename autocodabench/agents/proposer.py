"""The model as proposer of a round's hypotheses, from what the earlier rounds did."""

from pathlib import Path
from typing import NamedTuple

from autocodabench.agents.conversation import Assistant, Conversation, prompt
from autocodabench.agents.faults import ModelGaveUp
from autocodabench.core.errors import ToolRefused
from autocodabench.core.results import Record
from autocodabench.core.text import shorten
from autocodabench.experiments.history import History
from autocodabench.experiments.notes import notes_in
from autocodabench.experiments.problem import Hypothesis
from autocodabench.experiments.ranking import Finished, Ranking
from autocodabench.experiments.setup import Setup
from autocodabench.repair.probe import Probe
from autocodabench.sandbox.protocol import Program

MAX_TURNS = 12
MAX_REMINDERS = 3
MAX_RETOLD = 20  # approaches: the best and the latest
PAGE = 12_000


class Idea(Record):
    """A hypothesis, as the model hands it in."""

    name: str
    text: str


class Wanted(NamedTuple):
    """The hypotheses that a round lacks."""

    round: int
    number: int
    is_exact: bool  # the user asked for this many
    beside: list[Hypothesis]  # the user's own, in the same round
    solver: Path | None


def propose_hypotheses(assistant: Assistant, setup: Setup, earlier: Ranking, wanted: Wanted) -> list[Hypothesis]:
    """A resumed run replays the transcript, so it gets the same hypotheses again."""
    history = History(setup.folder.path, earlier.approach_ids)
    tools = _ProposerTools(history, wanted)
    name = f"proposer-round-{wanted.round}"
    conversation = Conversation(assistant, name, prompt("proposer"), [tools.hand_in, tools.read_file, tools.list_files])
    conversation.say(_brief(setup, earlier, history, wanted))
    reminders = 0
    for _ in range(MAX_TURNS):
        if not conversation.turn():
            reminders += 1
            conversation.say("Call hand_in with your hypotheses.")
        if tools.is_satisfied or reminders > MAX_REMINDERS:
            break
    if not tools.found:
        raise ModelGaveUp(f"The model proposed no hypotheses for round {wanted.round}.")
    return list(tools.found.values())[: wanted.number]


class _ProposerTools:
    def __init__(self, history: History, wanted: Wanted) -> None:
        self._history = history
        self._wanted = wanted
        self.found: dict[str, Hypothesis] = {}

    @property
    def is_satisfied(self) -> bool:
        return len(self.found) >= (self._wanted.number if self._wanted.is_exact else 1)

    def hand_in(self, hypotheses: list[Idea]) -> str:
        """Hand in this round's hypotheses: for each a name of two or three words, and the text for its experimenter."""
        wanted = self._wanted
        ideas = [each for each in hypotheses if each.text.strip() and each.name.strip()]
        made = [Hypothesis(each.name, f"# {each.name}\n\n{each.text}\n", wanted.solver) for each in ideas]
        by_id = {each.id_in(wanted.round): each for each in made}
        taken = {each.id_in(wanted.round) for each in wanted.beside}
        if not made or len(by_id.keys() - taken) < len(made):
            raise ToolRefused(f"Give {wanted.number} hypotheses, each with its own name and a text.")
        self.found |= by_id
        return "Handed in." if self.is_satisfied else f"Hand in {wanted.number - len(self.found)} more."

    def read_file(self, path: str, offset: int = 0) -> str:
        """Read 12,000 bytes of a file under inputs/ or an earlier approach. A negative offset counts from its end."""
        text = self._history.read(path.removeprefix("/workspace/"), offset, PAGE)
        if text is None:
            raise ToolRefused(f"{path} is no text file under inputs/ or an earlier round's approach_details/<id>/.")
        return text

    def list_files(self, folder: str) -> str:
        """List the first files under such a folder."""
        return "\n".join(self._history.files(folder.removeprefix("/workspace/").rstrip("/") + "/"))


def _brief(setup: Setup, earlier: Ranking, history: History, wanted: Wanted) -> str:
    retold = {each.standing.approach_id for each in earlier.ranked[: MAX_RETOLD // 2]}
    retold |= set(earlier.approach_ids[-MAX_RETOLD // 2 :])
    room = 30_000 // max(3, len(retold))
    cores = setup.sandbox.run(Program(setup.image.id, ["nproc"], seconds=60))
    return prompt(
        "proposal-brief",
        problem=setup.problem,
        initial_code=_code_in(history, "inputs/initial_code/", PAGE),
        packages=" ".join(Probe(setup.sandbox, setup.folder.scratch).ask(setup.image.id).packages)[:4000],
        cores=cores.stdout.strip() if cores.ok else "an unknown number of",
        gpus=len(setup.gpus.ids) if setup.gpus else 0,
        network=setup.sandbox.limits.network,
        approaches=[_retold(each, history, room) for each in earlier.ranked if each.standing.approach_id in retold],
        notes=notes_in(setup.folder.path),
        wanted=wanted,
        seconds=setup.allowance.seconds,
    )


def _retold(finished: Finished, history: History, room: int) -> dict[str, object]:
    folder = f"approach_details/{finished.standing.approach_id}/"
    return {
        "folder": folder,
        "standing": finished.standing,
        "hypothesis": shorten(finished.hypothesis.text, 1500),
        "description": shorten(finished.best["description"], 1000) if finished.best else "",
        "log": history.read(folder + "experiment_log.md", -room // 4, room),
        "output": history.read(folder + "logs/agent_run.log", -room // 4, room),
        "code": _code_in(history, folder + "code/", room // 2),
    }


def _code_in(history: History, folder: str, room: int) -> str:
    """Every file's name, and as much of their text as fits."""
    parts = []
    for name in sorted(history.files(folder), key=lambda name: not name.endswith(".py")):
        text = history.read(name, 0, room) or ""
        room = max(0, room - len(text))
        parts.append(f"--- {name}{'' if room else ' (read_file has the rest)'}\n{text}")
    return "\n".join(parts)
