"""Running a notebook through Papermill, with its cells executing inside the image."""

import warnings
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import nbformat
from papermill import PapermillExecutionError, execute_notebook
from papermill.engines import Engine, papermill_engines
from pydantic import BaseModel, ValidationError

from autocodabench.codabench.notebook_cells import cells_to_run, needs_ipython
from autocodabench.codabench.notebook_ipython import ipython_to_supply
from autocodabench.core.decoding import decode
from autocodabench.core.findings import finding
from autocodabench.core.results import Finding
from autocodabench.core.settings import settings
from autocodabench.core.text import shorten
from autocodabench.sandbox.channel import Channel, converse, our_script
from autocodabench.sandbox.outcome import Outcome
from autocodabench.sandbox.protocol import Mount, Program, Sandbox

MAX_NOTEBOOK_BYTES = 256 * 1024**2
EXECUTOR = Path(__file__).with_name("inside") / "executor.py"
MAX_COMMAND_WARNINGS = 20  # for one notebook


@dataclass
class Executed:
    """How far a notebook got, and what stopped it."""

    cells: int = 0
    error: str | None = None
    output: str = ""
    timed_out: bool = False
    findings: list[Finding] = field(default_factory=list)
    died_in: int | None = None  # the number of the cell that got no reply


class Reply(BaseModel):
    """What the executor says of one cell."""

    outputs: list[dict[str, Any]]
    failed_commands: list[tuple[str, int]]  # each with its exit status
    exited: bool  # by sys.exit(0)


class CellByCell:
    """Sends a notebook's cells to the executor, and records what came of each."""

    def __init__(self, channel: Channel, executed: Executed, name: str) -> None:
        self.channel = channel
        self.executed = executed
        self.name = name

    def run(self, manager: Any) -> None:
        """`manager` is Papermill's, and keeps the executed copy."""
        cells = cells_to_run(manager.nb)
        for position, (index, cell) in enumerate(cells, 1):
            manager.cell_start(cell, index)
            exited = self._run_cell(cell, index + 1)
            if self.executed.error:
                manager.cell_exception(cell, index)
                return
            self.executed.cells += 1
            manager.cell_complete(cell, index)
            if exited:
                self._note_exit(index + 1, cells_left=len(cells) - position)
                return

    def _run_cell(self, cell: Any, number: int) -> bool:
        """Return whether the cell ends the notebook by a clean exit."""
        cell.execution_count = self.executed.cells + 1
        self.channel.send(cell.source)
        try:
            reply = Reply.model_validate(self.channel.receive())
        except ValidationError:
            cell.outputs = [nbformat.v4.new_output("error", ename="DeadKernel", evalue="", traceback=[])]
            self.executed.died_in = number
            self.executed.error = f"cell {number} did not finish"
            return False
        cell.outputs = _as_outputs(reply.outputs)
        for command, status in dict.fromkeys(reply.failed_commands):
            self._note_command(number, command, status)
        if "raises-exception" in cell.metadata.tags:  # Jupyter goes on after such a cell, even if it exits
            return False
        error = next((output for output in cell.outputs if output.output_type == "error"), None)
        if error:
            printed = [output.get("text", "") for output in cell.outputs]
            self.executed.error = f"cell {number} raised {error.ename}: {shorten(error.evalue, 400)}"
            self.executed.output = "\n".join([*printed, *error.traceback])
        return reply.exited

    def _note_command(self, number: int, command: str, status: int) -> None:
        findings = self.executed.findings
        if sum(each.id == "notebook-command" for each in findings) >= MAX_COMMAND_WARNINGS:
            return
        ending = f"exited with status {status}" if status > 0 else f"was ended by signal {-status}"
        message = f"In cell {number}, the command `{shorten(command.strip())}` {ending}."
        fix = "Correct or remove it; its output is in the executed notebook. If it may fail, add `|| true`."
        findings.append(finding("notebook-command", message, fix, self.name))

    def _note_exit(self, number: int, cells_left: int) -> None:
        if not cells_left:
            return
        left = "1 code cell" if cells_left == 1 else f"{cells_left} code cells"
        message = f"The notebook exits in cell {number}, so {left} after it did not run."
        fix = "Remove the exit, or the cells after it."
        self.executed.findings.append(finding("notebook-exit", message, fix, self.name))


class ContainerEngine(Engine):  # type: ignore[misc]
    """A Papermill engine that sends each cell to the executor in a container."""

    @classmethod
    def execute_managed_notebook(cls, nb_man: Any, kernel_name: str, *, cells: CellByCell, **_: Any) -> None:
        cells.run(nb_man)


papermill_engines.register("autocodabench", ContainerEngine)


def _as_outputs(items: list[dict[str, Any]]) -> list[Any]:
    outputs = []
    for item in items:
        # A library's odd display data is no reason to fail the cell.
        with suppress(TypeError, ValueError, nbformat.ValidationError):
            outputs.append(nbformat.v4.new_output(**item))
    return outputs


def run_notebook(
    sandbox: Sandbox, image: str, folder: Path, name: str, copy: Path, scratch: Path, env: dict[str, str]
) -> Executed:
    """Run `folder/name`, which may write anywhere in `folder`, and keep the executed notebook at `copy`."""
    executed = Executed()
    try:
        notebook = _read(folder / name)
    except Exception as error:  # nbformat raises nearly anything for a malformed file
        executed.error = f"is not a readable notebook ({shorten(str(error))})"
        return executed
    kernel = notebook.metadata.get("kernelspec", {})
    if str(kernel.get("language", "python")).lower() != "python":
        executed.error = f"is written in {kernel['language']}; only Python notebooks can be run"
        return executed
    if kernel.get("name", "python3") not in ("python3", "python"):
        message = f"The notebook asks for the kernel '{kernel['name']}'; it ran with the image's Python instead."
        executed.findings.append(finding("notebook-kernel", message, "Set its kernel to python3.", name))
    command, script = our_script(EXECUTOR, scratch)
    mounts = [script, Mount(folder, "/app/kit", "rw")]
    ipython = ipython_to_supply(sandbox, image) if needs_ipython(notebook) else None
    if ipython:
        command.append("/autocodabench-ipython")
        mounts.append(Mount(ipython, "/autocodabench-ipython"))
    workdir = str(Path("/app/kit", name).parent)
    program = Program(image, command, mounts, workdir, env, settings().notebook_seconds)
    copy.parent.mkdir(parents=True, exist_ok=True)
    with converse(sandbox, program) as channel:
        _drive(notebook, copy, CellByCell(channel, executed, name))
        channel.send(None)
        outcome = channel.container.wait()
    _explain(executed, outcome)
    if executed.error:
        copy.with_suffix(".stderr.txt").write_text(executed.output + outcome.stderr, encoding="utf-8", errors="replace")
    return executed


def _drive(notebook: Any, copy: Path, cells: CellByCell) -> None:
    notebook.metadata.pop("papermill", None)
    nbformat.write(notebook, copy)
    path = str(copy).replace("{", "{{").replace("}", "}}")  # Papermill reads paths as templates
    try:
        execute_notebook(
            input_path=path,
            output_path=path,
            engine_name="autocodabench",
            kernel_name="python3",
            language="python",
            progress_bar=False,
            request_save_on_cell_execute=False,
            cells=cells,
        )
    except PapermillExecutionError:
        return  # the engine has recorded the cause, unless the cell was meant to raise


def _explain(executed: Executed, outcome: Outcome) -> None:
    if executed.died_in:
        cause = outcome.cause("AUTOCODABENCH_NOTEBOOK_SECONDS")
        was_killed = outcome.ending == "exited" and outcome.exit_code > 128
        hint = " Memory is a likely cause." if was_killed else ""
        executed.error = f"cell {executed.died_in} did not finish: its kernel {cause}{hint}"
        executed.timed_out = outcome.ending == "timeout"
    elif executed.error:
        executed.error += outcome.limit_hint(executed.output)


def _read(path: Path) -> Any:
    if path.stat().st_size > MAX_NOTEBOOK_BYTES:
        raise ValueError("it is larger than 256 MiB")
    with warnings.catch_warnings(action="ignore"):
        notebook = nbformat.reads(decode(path.read_bytes()) or "", as_version=4)
        notebook = nbformat.validator.normalize(notebook)[1]
    for cell in notebook.cells:
        cell.source = str(cell.source)
        if not isinstance(cell.metadata.get("tags"), list):
            cell.metadata.tags = []
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    return notebook
