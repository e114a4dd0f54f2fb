"""Submitted code, run for an evaluator in a container that has nothing of that evaluator."""

from pathlib import Path

from autocodabench.core.errors import MachineError
from autocodabench.core.results import Record
from autocodabench.experiments.sessions import devices, visible
from autocodabench.experiments.shell import START_SECONDS
from autocodabench.experiments.workspace import inside_scripts
from autocodabench.sandbox.channel import converse
from autocodabench.sandbox.outcome import last_error
from autocodabench.sandbox.protocol import Listener, Mount, Program, Sandbox


class Call(Record):
    """One call of run_candidate."""

    code: str
    function: str
    arguments: str  # as JSON
    seconds: float


class CandidateRunner:
    """Gives each call a fresh container, so that the code keeps nothing from one call to the next."""

    def __init__(self, sandbox: Sandbox, image: str, public: list[Mount], scratch: Path) -> None:
        self._sandbox = sandbox
        self._image = image
        self._public = public
        self._command, self._script = inside_scripts(scratch, "candidate.py", "eureka_grading.py")

    def run(self, call: Call, seconds_left: float, gpus: list[int], on_output: Listener) -> dict[str, str]:
        seconds = max(0, min(call.seconds, seconds_left))
        with converse(self._sandbox, self._program(seconds, gpus), on_output) as channel:
            if channel.receive(START_SECONDS) is None:
                cause = last_error(channel.container.stderr.text())
                raise MachineError(f"The container of run_candidate did not start: {cause}")
            channel.send(call.model_dump())
            reply = channel.receive(seconds)
            if not isinstance(reply, dict):
                return {"ending": "timeout" if channel.container.alive else "died", "detail": ""}
        if reply.get("ending") == "returned":
            return {"ending": "returned", "value": str(reply.get("value"))}
        told = {key: str(reply.get(key))[:20_000] for key in ("type", "message", "detail")}
        on_output(told["detail"].encode("utf-8", "replace"))
        return {"ending": "raised", **told}

    def _program(self, seconds: float, gpus: list[int]) -> Program:
        env = {"CUDA_VISIBLE_DEVICES": visible(gpus, gpus), "HOME": "/tmp", **python_path(self._public)}
        limit = START_SECONDS + seconds
        mounts = [self._script, *self._public]
        return Program(self._image, self._command, mounts, "/tmp", env, limit, devices(gpus), confined=True)


def python_path(mounts: list[Mount]) -> dict[str, str]:
    return {"PYTHONPATH": "/requirements"} if any(each.target == "/requirements" for each in mounts) else {}
