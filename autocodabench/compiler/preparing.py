"""Running the organiser's `prepare` script in the image."""

import logging
import re
from dataclasses import replace
from pathlib import Path

from autocodabench.compiler.own_code import gather
from autocodabench.compiler.sources import Sources
from autocodabench.compiler.stopping import stop, stop_in_file
from autocodabench.compiler.table.names import TABLE_SUFFIXES, folded
from autocodabench.core.files import scrub
from autocodabench.core.text import listing
from autocodabench.sandbox.channel import PYTHON
from autocodabench.sandbox.protocol import Image, Mount, Program, Sandbox
from autocodabench.spec.model import Spec
from autocodabench.spec.reading import Origin

log = logging.getLogger("autocodabench")
SECONDS = 4 * 3600
_FRAME = re.compile(r'File "/script/([^"]+)", line (\d+)')


def run_prepare(spec: Spec, sources: Sources, origin: Origin, sandbox: Sandbox, image: Image, scratch: Path) -> Sources:
    """The same sources, with the tables that the script wrote."""
    if not sources.prepare:
        return sources
    log.info("Running %s in %s", sources.prepare.name, image.name)
    code = gather(sources.prepare, (), [])
    script, output = scratch / "prepare-script", scratch / "prepared"
    code.copy_to(script)
    output.mkdir()
    our_links = _link_inputs(sources.root, output, list(spec.data.tables.values()))
    mounts = [Mount(script, "/script"), Mount(sources.root.resolve(), "/input"), Mount(output, "/output", "rw")]
    command = [*PYTHON, "-B", f"/script/{code.file}", "/input", "/output"]
    outcome = sandbox.run(Program(image.id, command, mounts, "/output", {"PYTHONHASHSEED": "0"}, SECONDS))
    its_links = sorted(set(scrub(output)) - our_links)
    if not outcome.ok:
        name, line = next(reversed(_FRAME.findall(outcome.stderr)), (code.file, None))
        fix = "Correct it."
        if re.search(r"FileNotFoundError|Read-only|sys\.argv", outcome.stderr):
            fix = "It gets /input, which is read-only, and /output as its arguments, and runs in /output."
        cause = f"The script {outcome.cause('nothing: prepare the data beforehand')}"
        stop_in_file(code.paths.get(name, sources.prepare), line and int(line), cause, fix)
    if its_links:
        cause = f"The script wrote links, which are never followed: {listing(its_links, 3)}."
        stop_in_file(sources.prepare, None, cause, "Copy those files, or name their paths in a table.")
    tables = {key: _written(name, output, origin) for key, name in spec.data.tables.items()}
    return replace(sources, tables=tables, written=output)


def _link_inputs(root: Path, output: Path, to_be_written: list[str]) -> set[str]:
    """So that a script which reads and writes in its working folder runs as it is. Returns their names."""
    taken = {folded(Path(name).parts[0]) for name in to_be_written}
    names = {path.name for path in root.iterdir() if not taken & {folded(path.name), folded(path.stem)}}
    for name in names:
        (output / name).symlink_to(f"/input/{name}")
    return names


def _written(name: str, output: Path, origin: Origin) -> Path:
    """A name without an ending stands for a table of any form, or else a folder of classes."""
    paths = (output / f"{name}{suffix}" for suffix in (*TABLE_SUFFIXES, ""))
    found = [path for path in paths if path.exists() and path.resolve().is_relative_to(output.resolve())]
    if not found:
        wrote = listing(sorted(path.name for path in output.iterdir())) or "nothing"
        stop(origin, "data.prepare", f"The script wrote no table '{name}', but {wrote}. Have it write to /output.")
    return found[0]
