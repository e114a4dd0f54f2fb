"""The user's own program as experimenter."""

import signal

from autocodabench.experiments.approach import Approach
from autocodabench.experiments.shell import Ran, Shell
from autocodabench.sandbox.outcome import last_error


class Solver:
    """Runs code/main.py once in each iteration."""

    def iterate(self, approach: Approach, shell: Shell) -> str | None:
        ran = shell.run(["python3", "-u", f"approach_details/{approach.id}/code/main.py"], approach.budget.left)
        return fault_of(ran, "solver")


def fault_of(ran: Ran, who: str) -> str | None:
    if ran.exit_code == 0 or ran.timed_out:
        return None
    if ran.exit_code == -signal.SIGKILL:
        return f"The {who} was killed, perhaps for memory; --memory raises the limit."
    return f"The {who} exited with status {ran.exit_code}: {last_error(ran.output)}"
