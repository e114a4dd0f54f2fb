"""An approach's folder on the host, and its containers' /workspace: mounts of only what it may see."""

import os
import stat
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path

from autocodabench.codabench.bundle.loose import open_input
from autocodabench.core.files import remove, write_atomically
from autocodabench.core.runs.folder import RunFolder
from autocodabench.core.runs.places import WORKSPACE
from autocodabench.experiments.ledger import BEST, FEEDBACK, HISTORY
from autocodabench.experiments.problem import Hypothesis, Problem, solver_files
from autocodabench.sandbox.channel import our_script
from autocodabench.sandbox.protocol import Mount

INSIDE = Path(__file__).with_name("inside")
MAX_LOG_BYTES = 64 * 1024**2
_NOBODY = 65534


def inside_scripts(scratch: Path, main: str, *imported: str) -> tuple[list[str], Mount]:
    """The command and the mount that run one of our scripts, with those that it imports beside it."""
    for name in imported:
        our_script(INSIDE / name, scratch, Path(main).stem)
    return our_script(INSIDE / main, scratch)


def write_inputs(run: RunFolder, problem: Problem) -> None:
    for name in WORKSPACE:
        run.claim(name)
    write_atomically(run.path / "inputs/problem.md", problem.statement)
    write_atomically(run.path / "inputs/submission_format.md", problem.submission_format)
    if problem.initial_code:
        open_input(problem.initial_code).extract(run.path / "inputs/initial_code")
    for name in ("eureka_submit.py", "eureka.py", "eureka_mcp.py", "gpu_helpers.py"):
        write_atomically(run.path / "eval" / name, (INSIDE / name).read_bytes())


class Workspace:
    """Where one approach's files lie, and which of them each container sees."""

    def __init__(self, run: RunFolder, id: str, *, alone: bool) -> None:
        self.run, self.id = run, id
        self.folder = run.path / "approach_details" / id
        self.inside = f"/workspace/approach_details/{id}"
        self.records = self.folder / FEEDBACK  # mounted read-only over the approach's own folder
        self.private = run.path / "controller" / id  # never mounted as a whole
        self.time = run.path / ".time" if alone else self.private / "time"
        self._root = run.scratch / f"workspace-{id}"
        self._shown: list[Mount] = []

    def prepare(
        self, hypothesis: Hypothesis, earlier: list[str], shown_files: dict[str, str], extra: list[Mount]
    ) -> None:
        if not self.folder.exists():
            self._create(hypothesis)
        write_atomically(self.time / "check_time.py", (INSIDE / "check_time.py").read_bytes())
        (self.private / "venv").mkdir(parents=True, exist_ok=True)
        shown = {"inputs": self.run.path / "inputs", "eval": self.run.path / "eval", ".time": self.time}
        shown |= {f"approach_details/{id}": self.folder.with_name(id) for id in earlier}
        for name in [*shown, f"approach_details/{self.id}", ".venv", "prepare", "round_state"]:
            (self._root / name).mkdir(parents=True)
        for name, text in shown_files.items():
            write_atomically(self._root / name, text)
        self._shown = [
            Mount(self._root, "/workspace"),
            *(Mount(source, f"/workspace/{name}") for name, source in shown.items()),
            *extra,
        ]

    def _create(self, hypothesis: Hypothesis) -> None:
        """It is filled elsewhere and then moved, so that a kill leaves no half of a folder."""
        fresh = self.run.scratch / f"approach-{self.id}"
        for name in ("code", "submissions", "logs", FEEDBACK):
            (fresh / name).mkdir(parents=True)
        write_atomically(fresh / "approach.md", hypothesis.text)
        write_atomically(fresh / "experiment_log.md", f"# {self.id}\n\n")
        if hypothesis.solver:
            solver_files(hypothesis.solver).extract(fresh / "code")
        self.folder.parent.mkdir(exist_ok=True)
        fresh.rename(self.folder)

    def for_grader(self) -> list[Mount]:
        return [*self._shown, Mount(self.folder, self.inside)]

    def for_experimenter(self) -> list[Mount]:
        self.link_results()
        own = [
            Mount(self.folder, self.inside, "rw"),
            Mount(self.records, f"{self.inside}/{FEEDBACK}"),
            Mount(self.private / "venv", "/workspace/.venv", "rw"),
        ]
        return [*self._shown, *own]

    def link_results(self, *, final: bool = False) -> None:
        """The two results at the top are links into the read-only folder, so that they stay current."""
        self.folder.chmod(0o755)
        for name in (HISTORY, BEST):
            remove(self.folder / name)
            if not final or (self.records / name).exists():
                (self.folder / name).symlink_to(f"{FEEDBACK}/{name}")
        if os.getuid() == 0:  # in a sticky folder of another owner, a container cannot even remove the links
            with suppress(OSError):
                for path in [self.folder, *(self.folder / name for name in (HISTORY, BEST) if not final)]:
                    os.lchown(path, 0 if final else _NOBODY, 0)
                self.folder.chmod(0o755 if final else 0o1775)

    def milestone(self, text: str) -> None:
        self.append("experiment_log.md", f"- {datetime.now(UTC):%Y-%m-%d %H:%M:%S} {' '.join(text.split())}\n")

    def append(self, name: str, text: str) -> None:
        """The experimenter may have put anything there. No link is followed, and a broken log stays unwritten."""
        *folders, file = name.split("/")
        with suppress(OSError), ExitStack() as opened:
            parent = None
            for folder in [str(self.folder), *folders]:
                parent = os.open(folder, os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
                opened.callback(os.close, parent)
            appending = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK  # a named pipe would block
            descriptor = os.open(file, appending | os.O_NOFOLLOW, 0o644, dir_fd=parent)
            opened.callback(os.close, descriptor)
            found = os.fstat(descriptor)
            if stat.S_ISREG(found.st_mode) and found.st_size < MAX_LOG_BYTES:
                os.write(descriptor, text.encode("utf-8", "replace"))
