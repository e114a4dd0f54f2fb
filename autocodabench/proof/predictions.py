"""Running code on the public data, to make the predictions that a result submission uploads."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from autocodabench.codabench.bundle.competition import Task
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.codabench.worker import Worker
from autocodabench.core.files import remove, scrub
from autocodabench.core.stopping import side_by_side
from autocodabench.proof.baseline import Entry
from autocodabench.repair.interface import DRIVER
from autocodabench.repair.protocol import Diagnosis
from autocodabench.sandbox.channel import PYTHON
from autocodabench.sandbox.protocol import Mount, Program


def public_data(worker: Worker, task: Task) -> Tree | None:
    competition = worker.competition
    paths = [phase.public_data for phase in competition.phases_of(task)]
    paths += [task.parts.get("input_data")] if competition.shares_input_data else []
    paths += [phase.starting_kit for phase in competition.phases_of(task)]
    return next((worker.bundle.part(path) for path in paths if path), None)


@contextmanager
def predicting(worker: Worker, task: Task, code: Tree, script: str, logs: Path) -> Iterator[Tree | Diagnosis]:
    """Yield the files that `script` wrote, or why it failed. The data lies beside it, in data/ and in its arguments."""
    folder = Path(tempfile.mkdtemp(dir=worker.scratch))
    try:
        data = public_data(worker, task) or Tree("no data", {})
        program, output = code.extract(folder / "program"), folder / "output"
        output.mkdir()
        if script != DRIVER:
            for place in ("", "data"):
                data.only(name for name in data.files if not code.has(f"{place}/{name}".lstrip("/"))).extract(
                    program / place
                )
        before = {path: path.stat().st_mtime_ns for path in program.rglob("*")}
        mounts = [
            Mount(program, "/app/program", "rw"),
            Mount(output, "/app/output", "rw"),
            Mount(data.extract(folder / "data"), "/app/input_data"),
        ]
        arguments = (
            ["/app/input_data", "/app/output"] if script == DRIVER or b"argv" in code.read(script, 10**6) else []
        )
        predictor = Program(
            worker.image,
            [*PYTHON, "-B", f"./{script}", *arguments],
            mounts,
            "/app/program",
            worker.env,
            worker.competition.time_limit(task),
        )
        outcome = worker.reuse.run(worker.sandbox, predictor, "predicting", [output, program])
        outcome.save(logs, "predicting")
        scrub(folder)
        if not outcome.ok:
            yield Diagnosis(
                "submission",
                f"{script} {outcome.cause()}",
                outcome.stderr or outcome.stdout,
                outcome.ending == "timeout",
            )
        elif any(output.iterdir()):
            yield Tree.of(output)
        else:
            tree = Tree.of(program)
            yield tree.only(
                name for name in tree.files if before.get(program / name) != (program / name).stat().st_mtime_ns
            )
    finally:
        remove(folder)


def make_predictions(worker: Worker, entries: list[Entry], logs: Path) -> dict[str, bytes | None] | Diagnosis:
    """Run the result solutions that bring their own script. Return the bundle's files that this changes."""
    entries = [each for each in entries if DRIVER in each.files.files and "ingestion_program" not in each.task.parts]
    made: dict[str, bytes | None] = {}
    task_of = {each.name: each.task.index for each in entries}
    if shared := next((each.name for each in entries if task_of[each.name] != each.task.index), None):
        error = f"{shared} can hold the predictions for only one task. Give each task a solution folder of its own."
        return Diagnosis("submission", error)

    def make(number: int) -> Diagnosis | None:
        entry = entries[number]
        with predicting(worker, entry.task, entry.files, DRIVER, entry.logs(logs, number)) as wrote:
            if isinstance(wrote, Diagnosis):
                return replace(wrote, error=f"{entry.name}: {wrote.error}")
            changed = [name for name in wrote.files if wrote.hashes[name] != entry.files.hashes.get(name)]
            made.update({f"{entry.name}/{name}": wrote.read(name, wrote.files[name].size) for name in changed})
            return None

    return next(filter(None, side_by_side(make, range(len(entries)), worker.sandbox.stop)), made)
