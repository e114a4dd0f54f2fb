"""Any command as experimenter: a coding agent, with the brief on its standard input."""

from autocodabench.agents.briefing import brief, instructions
from autocodabench.agents.gateway.gateway import Gateway, refusal
from autocodabench.agents.gateway.upstream import Upstream
from autocodabench.agents.provider import Provider
from autocodabench.experiments.approach import Approach
from autocodabench.experiments.shell import Shell
from autocodabench.experiments.solver import fault_of

CLOSING_CHARACTERS = 1000
_NO_MODEL = "This run has no model. Start it with --model PROVIDER:NAME."
# The agent's "key" is the container's own token, which is worth nothing outside it.
_LAUNCH = """
export HOME=/tmp AGENT_MODEL="$2"
export ANTHROPIC_BASE_URL="$EUREKA_SECURE_SUBMIT_URL" ANTHROPIC_API_KEY="$EUREKA_SECURE_SUBMIT_TOKEN"
export OPENAI_BASE_URL="$EUREKA_SECURE_SUBMIT_URL/v1" OPENAI_API_KEY="$EUREKA_SECURE_SUBMIT_TOKEN"
exec sh -c "$1"
"""


class CommandAgent:
    """Each iteration runs the command once. The end of what it prints is its closing words."""

    def __init__(self, command: str, provider: Provider | None) -> None:
        self._command = command
        self._model = (Upstream(provider.name), provider.meter) if provider else None

    def iterate(self, approach: Approach, shell: Shell) -> str | None:
        submissions = approach.ledger.count
        gateway = Gateway(*self._model, approach, lambda: shell.closing) if self._model else None
        shell.offer("model", gateway.answer if gateway else lambda _: refusal(403, _NO_MODEL))
        notes = approach.notes
        task = f"{instructions(approach)}\n{brief(approach, shell, notes)}"
        model_name = self._model[0].model if self._model else ""
        ran = shell.run(["sh", "-c", _LAUNCH, "sh", self._command, model_name], approach.budget.left, task)
        if ran.timed_out or approach.is_only_paused:
            return None
        error = fault_of(ran, "agent")
        has_submitted = approach.ledger.count > submissions
        if gateway and gateway.fault and (error or not has_submitted):
            raise gateway.fault  # that is no result of the experiment
        if not error:
            approach.conclude(ran.output[-CLOSING_CHARACTERS:], has_more_to_do=has_submitted or approach.notes != notes)
        return error
