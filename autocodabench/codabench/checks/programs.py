"""Programs and data, which the site stores unchecked and the worker then trips over."""

import itertools
import posixpath
import re
import shlex
import warnings
from collections.abc import Iterator

from autocodabench.codabench.bundle.commands import Metadata, expand, placeholders, read_metadata
from autocodabench.codabench.bundle.competition import Competition, Task
from autocodabench.codabench.bundle.tree import BadArchive, Tree
from autocodabench.codabench.checks.arguments import fitting_placeholders, reads_argument
from autocodabench.core.decoding import MAX_TEXT_BYTES
from autocodabench.core.findings import finding
from autocodabench.core.results import Finding
from autocodabench.core.syntax import parse_module
from autocodabench.core.text import did_you_mean, nearest

SCRIPTS = (".py", ".sh", ".r", ".R", ".jl", ".js", ".pl", ".rb")
_NEEDED_FILE = re.compile(
    r"(?i)(?!(.*/)?scores\.)[\w./-]+\.(jar|py[cz]?|sh|r|jl|js|pl|rb|m|lua|php|go|java|dll|exe|ipynb"
    r"|ya?ml|json|toml|ini|cfg|conf|xml|txt|[ct]sv|pkl|npy|npz|pth?|h5|onnx|bin|model)"
)
_WRITES = re.compile(r"\d?>+|tee|-o|--?[\w-]*(out|log|save|report|result|score)[\w-]*")
_OPERATOR = re.compile(r"&&|\|\|?|;|&|\d?>.*|<.*")
_NEVER_MOUNTED = re.compile(r"/app/(ingestion_program|submission)\b")
_INSTALLS = re.compile(r"^[^#\n]{0,200}\b(pip3?|conda|apt-get)[\"', ]+install\b", re.M)
_REAL_MOUNTS = "The program is in /app/program, the submission in /app/ingested_program."
_NEAR_MISSES = ("$input_data", "$submission", "$ingested_program")


def check_programs(tree: Tree, competition: Competition) -> Iterator[Finding]:
    unreadable = set()
    for path in declared_paths(competition):
        try:
            tree.part(path)
        except BadArchive as error:
            unreadable.add(path)
            # Participants download these as they are, so they need not be zips to be of use.
            public = not any(path in task.parts.values() for task in competition.tasks)
            fix = "Name a folder, or a zip of its contents."
            message = f"The platform treats this file as a zip, and {error}"
            yield finding("part-not-zip", message, fix, path, soften=public)
    distinct = {(*task.parts.items(), task.ingestion_during_scoring): task for task in competition.tasks}
    for task in distinct.values():
        if not unreadable & set(task.parts.values()):
            yield from _check_task(tree, task)


def declared_paths(competition: Competition) -> list[str]:
    paths: list[str | None] = [path for task in competition.tasks for path in task.parts.values()]
    paths += [path for phase in competition.phases for path in (phase.public_data, phase.starting_kit)]
    paths += [solution.path for solution in competition.solutions]
    return [path for path in dict.fromkeys(paths) if path is not None]


def sources_of(program: Tree) -> dict[str, str]:
    names = [name for name in program.files if name.endswith(SCRIPTS)][:500]
    return {name: program.read(name, MAX_TEXT_BYTES).decode("utf-8-sig", "replace") for name in names}


def _check_task(tree: Tree, task: Task) -> Iterator[Finding]:
    code = ""
    for role in ("scoring_program", "ingestion_program"):
        if role in task.parts:
            program = _Program(tree.part(task.parts[role]), task.parts[role], role, task)
            code += program.code + (program.metadata.command or "")
            yield from program.check()
    for role in ("input_data", "reference_data"):
        path = task.parts.get(role, "")
        wrapper = tree.part(path).wrapper() if path in tree.files else None
        if wrapper and not names_folder(code, wrapper):
            message = (
                f"Everything in this zip is inside '{wrapper}/'. The worker keeps that folder, and no program names it."
            )
            yield finding("data-wrapped", message, "Zip the folder's contents, not the folder.", path)
    if task.ingestion_during_scoring:
        message = (
            f"Task '{task.name}' runs ingestion during scoring. From Codabench 1.27 the two programs share only"
            " /app/output, where submitted code can write scores."
            " Earlier workers show it the labels, and have been seen to run the two one after the other."
        )
        fix = "Run ingestion in the prediction step if you can."
        yield finding("ingestion-during-scoring", message, fix, line=task.line)


def names_folder(code: str, folder: str) -> bool:
    return bool(re.search(rf"[\"'/]{re.escape(folder)}[\"'/]", code))


class _Program:
    """A task's scoring or ingestion program, checked without running it."""

    def __init__(self, tree: Tree, path: str, role: str, task: Task) -> None:
        self.tree = tree
        self.path = path
        self.task = task
        self.ingestion = role == "ingestion_program"
        self.metadata: Metadata = read_metadata(tree)
        self.sources = sources_of(tree)
        self.code = "\n".join(self.sources.values())

    def check(self) -> Iterator[Finding]:
        if self.metadata.command is None:
            yield self._why_no_command()
            return
        words = expand(
            self.metadata.command,
            ingestion=self.ingestion,
            scoring_step=self.task.ingestion_during_scoring or not self.ingestion,
        )
        yield from self._check_shell(shlex.split(self.metadata.command))
        yield from self._check_placeholders(self.metadata.command, words)
        yield from self._check_files(words)
        yield from self._check_other_files(words)
        yield from self._check_sources()

    def _at_command(self, id: str, message: str, fix: str, soften: bool = False) -> Finding:
        return finding(id, message, fix, f"{self.path}/{self.metadata.file}", self.metadata.line, soften=soften)

    def _why_no_command(self) -> Finding:
        effect = "Ingestion will be skipped." if self.ingestion else "Every submission will fail."
        write = "Write metadata.yaml with a line like: command: python3 $program/main.py $input $output"
        if self.metadata.file:
            message = f"{self.metadata.file} {self.metadata.problem or 'has no command'}. {effect}"
            return self._at_command("program-metadata", message, f"{write}. Quote any value that holds a colon.")
        if wrapper := self.tree.wrapper():
            message = f"The program is inside the folder '{wrapper}/', where the worker does not look. {effect}"
            return finding("program-wrapped", message, "Put the folder's contents at the top instead.", self.path)
        close = nearest("metadata.yaml", list(self.tree.files)[:500])
        fix = f"Rename '{close}' to metadata.yaml." if close else write
        return finding("program-metadata", f"The program has no metadata.yaml. {effect}", fix, self.path)

    def _check_shell(self, words: list[str]) -> Iterator[Finding]:
        if _runs_shell(words):
            return
        odd = [word for word in words if _OPERATOR.fullmatch(word) or (word.endswith(";") and " " not in word)]
        is_builtin = words[0] in ("cd", "export", "source", ".")
        sets_variable = re.match(r"\w+=", words[0])
        if is_builtin or sets_variable:
            odd.append(words[0])
        patterns = [word for word in words if ("*" in word or word.startswith("~")) and " " not in word]
        if odd or patterns:
            first = (odd or patterns)[0]
            message = f"The worker runs commands without a shell, so '{first}' has no special meaning."
            fix = "Move the steps into a script, and write: command: bash $program/run.sh"
            expands_patterns_itself = not odd and "glob" in self.code
            yield self._at_command("command-shell", message, fix, soften=expands_patterns_itself)

    def _check_placeholders(self, command: str, words: list[str]) -> Iterator[Finding]:
        known = placeholders(ingestion=self.ingestion, scoring_step=True)
        for token in dict.fromkeys(re.findall(r"\$\{?\w+\}?", command)):
            is_near_miss = bool(nearest(token, [*known, *_NEAR_MISSES]))
            if token not in known and (is_near_miss or not _runs_shell(words)):
                yield self._unknown_placeholder(token, shlex.split(command), is_near_miss)
        if absent := _NEVER_MOUNTED.search(command):
            message = f"{absent[0]} never exists on the worker."
            yield self._at_command("command-placeholder", message, _REAL_MOUNTS)
        predicts = self.ingestion and not self.task.ingestion_during_scoring
        lacks_data = "input_data" not in self.task.parts and not self.task.on_platform
        if predicts and lacks_data and "$input" in command:
            message = f"$input becomes /app/input_data, but task '{self.task.name}' has no input_data."
            yield self._at_command("command-placeholder", message, "Add input_data to the task.", soften=True)
        if self.task.ingestion_during_scoring and "$program" in command:
            message = (
                "With ingestion during scoring, the platform turns $program into /app/ingestion_program, which does not"
                " exist."
            )
            yield self._at_command("command-placeholder", message, "Write /app/program instead.", soften=True)

    def _unknown_placeholder(self, token: str, written: list[str], is_near_miss: bool) -> Finding:
        """An error if the program reads that argument. Where its source does not tell, only a slip counts as one."""
        becomes = expand(token, ingestion=self.ingestion, scoring_step=True)[0]
        effect = "stays as it is" if becomes == token else f"becomes {becomes}, which does not exist"
        fitting = fitting_placeholders(token, ingestion=self.ingestion)
        fix = f"Did you mean '{fitting[0]}'?" if len(fitting) == 1 else f"Use one of {', '.join(fitting)}."
        is_read = self._reads(token, written)
        matters = is_near_miss if is_read is None else is_read
        # Here it becomes /app/input_data, which the old worker mounts after all.
        works_by_luck = token == "$input_data" and not self.ingestion and self.task.ingestion_during_scoring
        message = f"{token} is no placeholder of the worker: it {effect}."
        if not matters:
            message += " The program may never read that argument."
        return self._at_command("command-placeholder", message, fix, soften=works_by_luck or not matters)

    def _reads(self, token: str, written: list[str]) -> bool | None:
        position = next((number for number, word in enumerate(written) if token in word), None)
        script = next((number for number, word in enumerate(written) if word.endswith(SCRIPTS)), None)
        if position is None or script is None or _runs_shell(written):
            return None
        return position <= script or reads_argument(self.sources, position - script)

    def _check_files(self, words: list[str]) -> Iterator[Finding]:
        first = _in_program(words[0])
        if first in self.tree.files or (first and "/" in words[0]):
            message = (
                f"The command runs {words[0]} directly, but the worker unpacks files without their execute permission."
            )
            yield self._at_command("command-file", message, "Start it with its interpreter, such as bash or python3.")
            return
        script = next((_in_program(word) for word in words[1:] if not word.startswith("-")), None)
        if not script or not script.endswith(SCRIPTS) or " " in script or "$" in script:
            return
        if script not in self.tree.files:
            fix = did_you_mean(script, self.sources, "Add the file, or correct the command.")
            yield self._at_command("command-file", f"The command runs {script}, which is not in the program.", fix)
        elif script.endswith(".py"):
            yield from self._check_syntax(script, words[0])

    def _check_other_files(self, words: list[str]) -> Iterator[Finding]:
        """Such as a jar, or settings. Only warnings, as the program may write the file, or never read it."""
        script = next((_in_program(word) for word in words[1:] if not word.startswith("-")), None) or ""
        if _runs_shell(words):
            words = words[-1].split()
        for before, word in itertools.pairwise(words):
            flag, _, value = word.partition("=") if "=" in word else (before, "", word)
            if _WRITES.fullmatch(flag) or before == "-m":
                continue
            for name in filter(None, map(_in_program, value.split(":"))):
                is_reported = name == script and name.endswith(SCRIPTS)
                if _NEEDED_FILE.fullmatch(name) and not self.tree.has(name) and not is_reported:
                    fix = did_you_mean(name, list(self.tree.files)[:500], "Add the file, or correct the command.")
                    message = f"The command names {name}, which is not in the program."
                    yield self._at_command("command-file", message, fix, soften=True)

    def _check_syntax(self, script: str, interpreter: str) -> Iterator[Finding]:
        if self.tree.files[script].size > MAX_TEXT_BYTES:
            return
        try:
            with warnings.catch_warnings(action="ignore"):
                parse_module(self.tree.read(script, MAX_TEXT_BYTES))
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            old = "Missing parentheses" in str(error) or "multiple exception types" in str(error)
            guess = " (it looks like Python 2)" if old else ""
            cause = getattr(error, "msg", error)
            message = f"The program is not valid Python 3{guess}: {cause}"
            certain = "python3" in interpreter and (old or isinstance(error, IndentationError))
            fix = "Correct it; `autocodabench check` tries it with the image's own Python."
            line = getattr(error, "lineno", None)
            yield finding("program-syntax", message, fix, f"{self.path}/{script}", line, soften=not certain)

    def _check_sources(self) -> Iterator[Finding]:
        for name, code in self.sources.items():
            file = f"{self.path}/{name}"
            if found := _INSTALLS.search(code):
                message = "The program installs packages as it runs. That needs the network, which a worker may lack."
                fix = "Use an image that has them; to try it as it is, pass --network."
                yield finding("program-installs", message, fix, file, _line(code, found))
            if found := _NEVER_MOUNTED.search(code):
                message = f"{found[0]} never exists on the worker."
                yield finding("command-placeholder", message, _REAL_MOUNTS, file, _line(code, found), soften=True)
            if name.endswith(".sh") and "\r\n" in code:
                message = "The script has Windows line ends, which a shell misreads."
                yield finding("program-line-ends", message, "Save it with LF line ends.", file)
        if not self.ingestion and self.sources and "scores." not in self.code + str(self.metadata.command):
            message = "The scorer never names scores.json or scores.txt, the only files that the worker reads."
            yield finding("scorer-output", message, "Write the scores to /app/output/scores.json.", self.path)


def _runs_shell(words: list[str]) -> bool:
    return any(
        posixpath.basename(word) in ("sh", "bash") and re.fullmatch(r"-\w*c", flag)
        for word, flag in itertools.pairwise(words)
    )


def _in_program(word: str) -> str | None:
    path = posixpath.normpath(posixpath.join("/app/program", word))
    return path.removeprefix("/app/program/") if path.startswith("/app/program/") else None


def _line(code: str, found: re.Match[str]) -> int:
    return code.count("\n", 0, found.start()) + 1
