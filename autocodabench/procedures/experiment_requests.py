"""The arguments of approach and search."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from autocodabench.core.digests import data_digest, sizes_and_times
from autocodabench.core.durations import duration
from autocodabench.core.errors import InputError
from autocodabench.core.experiment_results import ApproachResult, ExperimentResult
from autocodabench.core.files import hash_values
from autocodabench.core.runs.choosing import Work
from autocodabench.core.runs.places import WORKSPACE
from autocodabench.core.text import slugify
from autocodabench.experiments.lead import BEST_SOLUTION, Target
from autocodabench.experiments.problem import Hypothesis, Problem, read_hypotheses, solver_files
from autocodabench.procedures.inputs import keep_keys_from, path_of
from autocodabench.procedures.options import Argument, Option
from autocodabench.procedures.request import ModelRequest, SandboxRequest, short_name

MAX_SIDE_BY_SIDE = 64
WRITTEN_PER_ROUND, PROPOSED_PER_ROUND, PROPOSED_ROUNDS = 5, 3, 2  # the defaults


class ExperimentRequest(SandboxRequest, ModelRequest):
    """What approach and search have in common."""

    strangers_code = ("problem", "solver")
    places = ("run_logs", "transcripts", BEST_SOLUTION, *WORKSPACE)
    checked_with_manifest = True

    problem: Annotated[str, Argument("The problem's folder, with its hidden evaluator.")]
    time_limit: Annotated[str, Option("The time budget of each approach, such as 10m.", "TIME")]
    solver: Annotated[str, Option("Your own experimenter: a Python file, or a folder with main.py.", "PATH")] = ""
    agent: Annotated[str, Option("A coding agent as experimenter. The brief is its standard input.", "COMMAND")] = ""
    target: Annotated[str, Option("End at this score, or with 'met' when the evaluator says so.", "SCORE")] = ""
    data: Annotated[str, Option("A folder for experimenter and grader, read-only at /data.", "DIR")] = ""
    max_iterations: Annotated[int, Option("End an approach after this many.", "N")] = 0
    gpu: Annotated[bool, Option("Offer this host's GPUs through gpu_run and gpu_session.")] = False

    @cached_property
    def loaded(self) -> Problem:
        return Problem.read(path_of(self.problem))

    @property
    def seconds(self) -> float:
        return duration(self.time_limit)

    @property
    def goal(self) -> Target:
        word = self.target.strip().lower()
        if not word:
            return None
        if word in ("met", "opt_target_met"):
            return "met"
        with suppress(ValueError):
            if math.isfinite(float(word)):
                return float(word)
        raise InputError(f"--target {self.target!r} cannot be used. Give a score, such as 2.635, or the word met.")

    @property
    def data_folder(self) -> Path | None:
        return path_of(self.data).resolve() if self.data else None

    @property
    def solver_path(self) -> Path | None:
        return path_of(self.solver) if self.solver else None

    @cached_property
    def ideas(self) -> list[Hypothesis]:
        raise NotImplementedError

    def code_under_test(self) -> list[Path]:
        paths = super().code_under_test()
        with suppress(InputError):  # `check` reports it
            paths += [idea.solver for idea in self.ideas if idea.solver]
        return paths

    def check(self) -> None:
        super().check()
        duration(self.time_limit)
        problem, data = self.loaded, self.data_folder
        if self.max_iterations < 0:
            raise InputError("--max-iterations cannot be negative.")
        if data and not data.is_dir():
            raise InputError(f"--data {self.data}: no such folder.")
        _ = self.goal, problem.initial_solution  # refused now, if they cannot be read
        self.require_experimenter()
        keep_keys_from(data)
        problem.keep_hidden_from(data, self.solver_path, problem.initial_code, *(idea.solver for idea in self.ideas))
        if data and self.folder.resolve().is_relative_to(data):
            raise InputError(
                f"--data {data} holds the run folder, so approaches could read each other. Choose another --out."
            )

    def require_experimenter(self) -> None:
        if self.agent and self.solver:
            raise InputError("--agent and --solver each name the experimenter. Give one of them.")
        if self.agent and (not self.agent.strip() or "\0" in self.agent):
            raise InputError("--agent needs a shell command.")
        if self.chosen_model:  # it can both propose and experiment
            return
        if not self.ideas:
            raise InputError(
                f"{self.command} needs an experimenter and hypotheses. Give --solver PATH or --agent COMMAND with your"
                " hypotheses, or --model."
            )
        if not self.agent and not all(idea.solver for idea in self.ideas):
            raise InputError(f"{self.command} needs an experimenter. Give --solver PATH, --agent COMMAND or --model.")

    @cached_property
    def identities(self) -> tuple[str, ...]:
        """Limits, the model and GPUs may change when a run is resumed. What is graded, and how, may not."""
        today = self._identity(self.named_contents["data"])
        if not self.data_folder:
            return (today,)
        of_first_release = self._identity(sizes_and_times(self.data_folder))
        return today, of_first_release

    @cached_property
    def named_contents(self) -> dict[str, object]:
        own_solvers = [idea.solver for idea in self.ideas if idea.solver != self.solver_path]
        return {
            "problem": self.loaded.identity(),
            "hypothesis": [(idea.name, idea.text) for idea in self.ideas],
            "solver": [self._solver_digest(path) for path in (self.solver_path, *own_solvers)],
            "data": self.data_folder and data_digest(self.data_folder),
        }

    @cached_property
    def _solver_digests(self) -> dict[Path, str]:
        solvers = {self.solver_path, *(idea.solver for idea in self.ideas)}
        return {path: solver_files(path).digest for path in solvers if path}

    def _solver_digest(self, solver: Path | None) -> str | None:
        return self._solver_digests[solver] if solver else None

    def _identity(self, data: object) -> str:
        options = self.model_dump(include={"id", "approaches"})
        if self.agent:  # else left out, so that earlier runs keep their identity
            options["agent"] = self.agent
        ideas = [(idea.name, idea.text, self._solver_digest(idea.solver)) for idea in self.ideas]
        return hash_values(
            self.command,
            self.named_contents["problem"],
            ideas,
            self._solver_digest(self.solver_path),
            data,
            self.image,
            options,
        )

    def _contents(self) -> object:
        return self.identities[0], self.seconds


class ApproachRequest(ExperimentRequest):
    """The arguments of approach."""

    command = "approach"
    result_type = ApproachResult
    paths = ("problem", "hypothesis", "solver", "data")
    other_work = ("hypothesis", "solver", "agent")

    hypothesis: Annotated[str, Option("What to try.", "FILE")]
    id: Annotated[str, Option("The approach's id.  [default: from the hypothesis's name]", "ID")] = ""

    @classmethod
    def title(cls, arguments: Mapping[str, Any]) -> str:
        tried = arguments.get("id") or short_name(arguments.get("hypothesis"))
        return ": ".join(filter(None, [super().title(arguments), tried]))

    @property
    def work(self) -> Work:
        return super().work._replace(label=slugify(short_name(self.hypothesis), self.command))

    @property
    def name(self) -> str:
        return f"{super().name}-{self.id}" if self.id else super().name

    @cached_property
    def ideas(self) -> list[Hypothesis]:
        if self.id and not re.fullmatch(r"[A-Za-z0-9][\w-]{0,79}", self.id, re.A):
            raise InputError(f"--id {self.id!r} cannot name a folder. Use up to 80 letters, digits, '_' and '-'.")
        return [Hypothesis.read(path_of(self.hypothesis), self.solver_path)]


class SearchRequest(ExperimentRequest):
    """The arguments of search."""

    command = "search"
    result_type = ExperimentResult
    paths = ("problem", "hypotheses", "solver", "data")
    other_work = ("hypotheses", "solver", "agent")

    hypotheses: Annotated[str, Option("A folder with one .md file for each hypothesis.", "DIR")] = ""
    rounds: Annotated[int, Option("How many rounds.  [default: as the hypotheses need]", "N")] = 0
    approaches: Annotated[int, Option(f"How many in each round.  [default: up to {WRITTEN_PER_ROUND}]", "N")] = 0

    @cached_property
    def ideas(self) -> list[Hypothesis]:
        if self.rounds < 0 or not 0 <= self.approaches <= MAX_SIDE_BY_SIDE:
            raise InputError(f"--rounds must be positive, and --approaches from 1 to {MAX_SIDE_BY_SIDE}.")
        return read_hypotheses(path_of(self.hypotheses), self.solver_path) if self.hypotheses else []

    @property
    def per_round(self) -> int:
        if self.approaches and self.chosen_model:
            return self.approaches
        if not self.ideas:
            return self.approaches or PROPOSED_PER_ROUND
        return min(self.approaches or WRITTEN_PER_ROUND, len(self.ideas))

    @property
    def round_count(self) -> int:
        if not self.ideas:
            return self.rounds or PROPOSED_ROUNDS
        return self.rounds or math.ceil(len(self.ideas) / self.per_round)

    def written_for(self, round: int) -> list[Hypothesis]:
        """The files are taken in turn, and from the start again once all have run, unless a model can take over."""
        first = (round - 1) * self.per_round
        if self.chosen_model and (first >= len(self.ideas) or self.per_round > len(self.ideas)):
            return self.ideas[first:]
        return [self.ideas[place % len(self.ideas)] for place in range(first, first + self.per_round)]
