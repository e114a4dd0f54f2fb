"""One step of the worker: its programs run, and their output is made safe to read."""

import itertools
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from autocodabench.codabench.bundle.tree import Tree
from autocodabench.codabench.scored import Step
from autocodabench.core.errors import LimitExceeded
from autocodabench.sandbox.outcome import Outcome
from autocodabench.sandbox.protocol import Program, Sandbox

MAX_KEPT_BYTES = 32 * 1024**2  # of each step's output, copied beside the logs
MAX_WHOLE_BYTES = 1024**3


def run_together(
    sandbox: Sandbox, programs: dict[str, Program], run_alone: Callable[[str, Program], Outcome], *, until_a_crash: bool
) -> list[Step]:
    """Run the programs of a step, given by their stage. One that is cut short by another's crash is left out.

    A lone program goes to `run_alone`, which may reuse an earlier run. Two see each other, so they always run.
    """
    views = {stage: _view(program) for stage, program in programs.items()}  # before they change their mounts
    if len(programs) > 1:
        outcomes = _watch(sandbox, programs, until_a_crash)
    else:
        outcomes = {stage: run_alone(stage, program) for stage, program in programs.items()}
    return [Step(stage, outcomes[stage], views[stage]) for stage in programs if stage in outcomes]


def _watch(sandbox: Sandbox, programs: dict[str, Program], until_a_crash: bool) -> dict[str, Outcome]:
    outcomes: dict[str, Outcome] = {}
    with ExitStack() as started:
        running = {stage: started.enter_context(sandbox.start(program)) for stage, program in programs.items()}
        while running:
            time.sleep(0.05)
            for stage in [stage for stage, container in running.items() if not container.in_time()]:
                outcomes[stage] = running.pop(stage).wait()
            if until_a_crash and not all(outcome.ok for outcome in outcomes.values()):
                break
    return outcomes


def status_of(steps: list[Step]) -> dict[str, float | None]:
    """What the worker writes into the file 'metadata' after a step."""
    main = next((step.outcome for step in steps if step.stage != "ingestion"), None)
    ingestion = next((step.outcome for step in steps if step.stage == "ingestion"), None)
    timed = main or ingestion
    return {
        "exitCode": main.exit_code if main else None,
        "elapsedTime": timed.seconds if timed else None,
        "ingestionExitCode": ingestion.exit_code if ingestion else None,
        "ingestionElapsedTime": ingestion.seconds if ingestion else None,
    }


def _view(program: Program) -> list[str]:
    """What a program finds in its mounts: the first files of the first folders."""
    paths = []
    for mount in program.mounts:
        for folder, folders, names in itertools.islice(os.walk(mount.source), 20):
            folders.sort()  # in place, so that the walk follows this order
            inside = Path(mount.target, Path(folder).relative_to(mount.source))
            paths += [(inside / name).as_posix() for name in sorted(names)[:100]]
    return list(dict.fromkeys(paths))


def keep_whole(output: Path, scratch: Path) -> Path | None:
    """A copy of a step's output, unless it is too large."""
    try:
        tree = Tree.of(output)
    except LimitExceeded:
        return None
    if sum(entry.size for entry in tree.files.values()) > MAX_WHOLE_BYTES:
        return None
    return tree.extract(Path(tempfile.mkdtemp(prefix="predictions-", dir=scratch)))


def keep_output(output: Path, target: Path) -> None:
    """Copy as much of a step's output as there is room for, the shallow and small files first."""
    try:
        files = Tree.of(output).files
    except LimitExceeded:
        return
    room = MAX_KEPT_BYTES
    names = sorted(files, key=lambda name: (name.count("/"), files[name].size))
    for name in names[:200]:
        if files[name].size <= room:
            room -= files[name].size
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(output / name, target / name)
