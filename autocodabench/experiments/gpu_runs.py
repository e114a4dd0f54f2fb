"""gpu_run: one command in a container of its own, which is gone before its GPUs are free for another."""

import dataclasses
import signal
from collections.abc import Callable
from typing import Any

from autocodabench.experiments.budget import Budget
from autocodabench.experiments.service import GRACE_SECONDS, Service
from autocodabench.experiments.sessions import GpuSessions, devices, visible
from autocodabench.experiments.shell import START_SECONDS, Ran, ShellDied, open_shell
from autocodabench.sandbox.protocol import Program, Sandbox

MAX_RETURNED = 100_000  # characters of output; the log has all
_IN_FOLDER = ["sh", "-c", 'cd "$0" && exec "$@"']


@dataclasses.dataclass
class GpuRuns:
    """Answers the gpu_run calls of one iteration. `program` is that iteration's container, whose mounts they share."""

    sandbox: Sandbox
    program: Program
    service: Service
    gpus: GpuSessions
    budget: Budget
    on_output: Callable[[str], None]
    is_over: Callable[[], bool]

    def answer(self, body: dict[str, Any]) -> tuple[int, Any]:
        try:
            ids = self.gpus.checked(body["gpu_ids"])
            command = [*_IN_FOLDER, str(body["folder"]), *map(str, body["command"])]
        except (KeyError, TypeError, ValueError) as error:
            return 400, str(error)
        token = self.gpus.try_hold(ids)
        if token is None:
            return 200, {"token": None}
        try:
            ran = self._run(command, ids, token)
        finally:
            self.service.release_gpus(token)
        return 200, {"token": token, "exit_code": ran.exit_code, "output": ran.output[-MAX_RETURNED:]}

    def _run(self, command: list[str], ids: list[int], token: str) -> Ran:
        program = dataclasses.replace(
            self.program,
            env=self.program.env | {"CUDA_VISIBLE_DEVICES": visible(ids, ids), "EUREKA_GPU_LOCK_TOKEN": token},
            gpus=devices(ids),
            seconds=START_SECONDS + self.budget.left + GRACE_SECONDS,
        )
        try:
            with open_shell(self.sandbox, program, self._answer_from_inside, self.on_output, self.is_over) as shell:
                shell.order(None)
                return shell.run(command, self.budget.left)
        except ShellDied as died:
            return Ran(-signal.SIGKILL, False, str(died))

    def _answer_from_inside(self, kind: str, body: dict[str, Any]) -> tuple[int, Any]:
        if kind in ("gpu_hold", "gpu_release", "gpu_run"):
            return 400, "A command under gpu_run has its GPUs already."
        return self.service.answer(kind, body)
