"""What the approaches of one run share: the problem, the image, the GPUs and the limits."""

from pathlib import Path
from typing import NamedTuple

from autocodabench.core.runs.folder import RunFolder
from autocodabench.core.settings import settings
from autocodabench.experiments.candidates import CandidateRunner, python_path
from autocodabench.experiments.environment import requirement_mounts
from autocodabench.experiments.gpus import GpuPool
from autocodabench.experiments.grader import Grader
from autocodabench.experiments.lead import BEST_SOLUTION, Lead, Target
from autocodabench.experiments.problem import Problem
from autocodabench.experiments.workspace import inside_scripts, write_inputs
from autocodabench.repair.probe import Probe
from autocodabench.sandbox.protocol import Image, Mount, Program, Sandbox


class Allowance(NamedTuple):
    """What each approach may spend."""

    seconds: float
    max_iterations: int  # 0: only time ends it
    target: Target = None


class Setup:
    """The surroundings of every approach in a run. Making it writes the problem's public side into the run folder."""

    def __init__(
        self,
        folder: RunFolder,
        sandbox: Sandbox,
        image: Image,
        problem: Problem,
        data: Path | None,
        gpus: GpuPool | None,
        allowance: Allowance,
        *,
        one_approach: bool,
    ) -> None:
        self.folder = folder
        self.sandbox = sandbox
        self.image = image
        self.problem = problem
        self.gpus = gpus
        self.allowance = allowance
        self.one_approach = one_approach
        self.grader_seconds = min(settings().grader_seconds, problem.grader_seconds or float("inf"))
        self.lead = Lead(folder.claim(BEST_SOLUTION), allowance.target)
        write_inputs(folder, problem)
        self._hidden = problem.hidden
        if problem.is_openevolve:
            self._hidden = folder.scratch / "evaluator"
            problem.hidden_files.extract(self._hidden)
        self.mounts = requirement_mounts(problem.requirements, Probe(sandbox, folder.scratch), image.id)
        if data:
            self.mounts.append(Mount(data, "/data"))

    def grader(self, name: str, mounts: list[Mount]) -> Grader:
        log = self.folder.claim("run_logs") / "grader" / f"{name}.log"
        candidates = CandidateRunner(self.sandbox, self.image.id, self.mounts, self.folder.scratch)
        return Grader(self.sandbox, self._graders_program(mounts), candidates, self.problem.evaluator, log)

    def _graders_program(self, mounts: list[Mount]) -> Program:
        imported = ("eureka_grading.py", "eureka_openevolve.py", "eureka_verdicts.py")
        command, script = inside_scripts(self.folder.scratch, "grader.py", *imported)
        env = {
            "CUDA_VISIBLE_DEVICES": "",
            "PYTHONDONTWRITEBYTECODE": "1",
            "EUREKA_EVALUATOR": f"/hidden_eval/{self.problem.evaluator.name}",
            **python_path(mounts),
        }
        if self.problem.is_openevolve and self.problem.initial_code:
            env["EUREKA_OPENEVOLVE_SUFFIX"] = self.problem.initial_code.suffix
        all_mounts = [script, Mount(self._hidden, "/hidden_eval"), *mounts]
        workdir = "/workspace" if mounts else "/"
        return Program(self.image.id, command, all_mounts, workdir, env, float("inf"), confined=True)
