"""A problem folder, and the hypotheses to try on it."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from autocodabench.codabench.bundle.tree import Tree
from autocodabench.core.decoding import read_text
from autocodabench.core.errors import InputError
from autocodabench.core.files import hash_file
from autocodabench.core.text import listing, shown_name, slugify
from autocodabench.experiments import openevolve


@dataclass(frozen=True)
class Problem:
    """What is to be solved: its public statement, and where its evaluator is."""

    statement: str
    submission_format: str
    evaluator: Path
    initial_code: Path | None
    requirements: str
    initial_candidate: Path | None = None
    is_openevolve: bool = False
    grader_seconds: float | None = None  # its own limit on one grading

    @classmethod
    def read(cls, folder: Path) -> "Problem":
        if not folder.is_dir():
            raise InputError(
                f"{folder}: no such folder. Give a problem folder; `autocodabench init problem` writes one."
            )
        by_name = {path.name.lower(): path for path in folder.iterdir()}

        def named(*names: str) -> Path | None:
            return next((by_name[name] for name in names if name in by_name), None)

        evaluators = list(folder.glob("hidden_eval_dir/evaluate.py"))
        if not evaluators:
            evaluators = [*folder.glob("*/evaluate.py"), *folder.glob("evaluate.py")]
        requirements_file = named("requirements.txt")
        requirements = read_text(requirements_file, "requirements") if requirements_file else ""
        format_file = named("submission_format.md")
        is_ours = evaluators and format_file
        if not is_ours and (found := openevolve.read_openevolve(folder)):
            return cls(
                statement=found.statement,
                submission_format=openevolve.SUBMISSION_FORMAT.format(name=shown_name(found.initial_program.name)),
                evaluator=found.evaluator,
                initial_code=found.initial_program,
                requirements=requirements,
                is_openevolve=True,
                grader_seconds=found.grader_seconds,
            )
        if len(evaluators) != 1:
            raise InputError(
                f"{folder} needs one evaluator, at hidden_eval_dir/evaluate.py. It has: {listing(evaluators)}."
            )
        statement_file = named("instruction.md", "instructions.md", "problem.md")
        return cls(
            statement=read_text(statement_file or folder / "INSTRUCTION.md", "the problem's statement"),
            submission_format=read_text(format_file or folder / "SUBMISSION_FORMAT.md", "the submission format"),
            evaluator=evaluators[0].parent.resolve() / "evaluate.py",
            initial_code=named("initial.py", "initial", "initial_code"),
            requirements=requirements,
            initial_candidate=named("initial.json", "initial_solution.json"),
        )

    @property
    def hidden(self) -> Path:
        return self.evaluator.parent

    @property
    def hidden_files(self) -> Tree:
        return openevolve.evaluators_files(self.hidden) if self.is_openevolve else Tree.of(self.hidden, skip_links=True)

    @property
    def code_field(self) -> str | None:
        """The field that holds a candidate's program, if the submission format quotes one."""
        found = re.search(r"[`\"](code|program|source_code)[`\"]", self.submission_format)
        return found[1] if found else None

    @property
    def shares_container(self) -> bool:
        """Whether the evaluator seems to run submitted code by itself."""
        if self.is_openevolve:
            return True
        source = self.evaluator.read_bytes()
        runs_code = re.search(rb"\b(exec\(|exec_module|runpy|subprocess)", source)
        return bool(self.code_field and runs_code and b"run_candidate" not in source)

    @cached_property
    def initial_solution(self) -> dict[str, Any] | None:
        """A candidate that should be valid."""
        if self.initial_candidate:
            return _candidate_in(self.initial_candidate)
        if self.code_field and self.initial_code and self.initial_code.is_file():
            return {self.code_field: read_text(self.initial_code, "the initial program")}
        return None

    def keep_hidden_from(self, *shown: Path | None) -> None:
        for path in (each.resolve() for each in shown if each):
            beside_evaluator = self.hidden.name.lower().startswith("hidden") and path.is_relative_to(self.hidden)
            if self.evaluator.is_relative_to(path) or beside_evaluator:
                raise InputError(
                    f"{path} would show the experimenter the hidden evaluator in {self.hidden}. Keep the two apart."
                )

    def identity(self) -> object:
        initial = self.initial_code and (
            Tree.of(self.initial_code).digest if self.initial_code.is_dir() else hash_file(self.initial_code)
        )
        return (
            self.statement,
            self.submission_format,
            self.requirements,
            initial,
            self.hidden_files.digest,
        )


def _candidate_in(file: Path) -> dict[str, Any]:
    try:
        candidate = json.loads(read_text(file, "the initial solution"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not usable JSON: {error}. Correct it, or remove it.") from None
    if not isinstance(candidate, dict):
        raise InputError(f"{file} must hold one JSON object, as a submission does. Correct it, or remove it.")
    return candidate


@dataclass(frozen=True)
class Hypothesis:
    """An idea to try, and the solver that tries it if there is one."""

    name: str
    text: str
    solver: Path | None = None

    @classmethod
    def read(cls, path: Path, solver: Path | None) -> "Hypothesis":
        text = read_text(path, "a hypothesis")
        if not text.strip():
            raise InputError(f"{path} is empty. Write the idea to try in it.")
        return cls(shown_name(path.stem), text, solver)

    def id_in(self, round: int) -> str:
        slug = slugify(self.name, "idea")
        return f"round_{round}_{slug if slug[0].isalpha() else f'h{slug}'}"

    @property
    def summary(self) -> str:
        """Its first line, for a commit message, in which a bar sets the parts apart."""
        first_line = next(line for line in self.text.splitlines() if line.strip())
        words = first_line.strip("# ").replace("|", "/").split()
        return " ".join(words)[:150] or self.name


def read_hypotheses(folder: Path, solver: Path | None) -> list[Hypothesis]:
    """A Python file or a folder with a hypothesis's name is that hypothesis's own solver."""
    files = sorted(
        path
        for path in folder.glob("[!.]*")
        if path.suffix.lower() in (".md", ".txt") and path.stem.lower() != "readme"
    )
    if not files:
        raise InputError(f"{folder} holds no hypotheses. Give a folder with one .md file for each.")
    found = [Hypothesis.read(path, _solver_beside(path) or solver) for path in files]
    if len({each.id_in(1) for each in found}) < len(found):
        raise InputError(f"Two hypotheses in {folder} have names that differ only in case or punctuation. Rename one.")
    return found


def _solver_beside(hypothesis: Path) -> Path | None:
    places = (hypothesis.with_suffix(".py"), hypothesis.with_suffix(""))
    return next((place for place in places if place.exists()), None)


def solver_files(path: Path) -> Tree:
    if path.is_file():
        return Tree(str(path), {"main.py": Tree.of_file(path).files[path.name]})
    tree = Tree.of(path)
    if "main.py" not in tree.files:
        raise InputError(f"The solver {path} has no main.py. Give a Python file, or a folder that holds main.py.")
    return tree
