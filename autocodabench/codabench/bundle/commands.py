"""A program's command, as the worker finds and expands it."""

import shlex
from dataclasses import dataclass

from autocodabench.codabench.bundle.document import YamlError, load_yaml
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.core.decoding import MAX_TEXT_BYTES


@dataclass(frozen=True)
class Metadata:
    """What a program's metadata file says to run, or why it cannot be used."""

    file: str | None = None
    command: str | None = None
    line: int | None = None
    problem: str | None = None


def read_metadata(program: Tree) -> Metadata:
    file = next((name for name in ("metadata.yaml", "metadata") if name in program.files), None)
    if file is None:
        return Metadata()
    try:
        root, _ = load_yaml(program.read(file, MAX_TEXT_BYTES + 1).decode(), f"{program.label}/{file}")
    except UnicodeDecodeError:
        return Metadata(file, problem="is not UTF-8 text, so the worker cannot read it")
    except YamlError as error:
        return Metadata(file, line=error.line, problem=f"is not valid YAML ({error}), so its command is lost")
    command = root["command"]
    if root.value and not isinstance(root.value, dict):
        return Metadata(file, line=1, problem="has no 'command: …' entry (the colon needs a space after it)")
    if not command.value:
        return Metadata(file)
    if not isinstance(command.value, str):
        return Metadata(file, line=command.line, problem="has a command that is not one string")
    try:
        words = shlex.split(command.value)
    except ValueError as error:
        return Metadata(file, line=command.line, problem=f"has a command that cannot be split into words ({error})")
    return Metadata(file, command.value if words else None, command.line)


def placeholders(*, ingestion: bool, scoring_step: bool) -> dict[str, str]:
    """In the worker's order, which matters: each is replaced as a plain substring."""
    return {
        "$input": "/app/input_data" if ingestion else "/app/input",
        "$output": "/app/output",
        "$program": "/app/program",
        "$ingestion_program": "/app/program",
        "$hidden": "/app/input/ref",
        "$shared": "/app/shared",
        "$submission_program": "/app/ingested_program",
        "$tmp": "/app/output",
        "$predictions": "/app/input/res" if scoring_step else "/app/output",
    }


def expand(command: str, *, ingestion: bool, scoring_step: bool) -> list[str]:
    for token, path in placeholders(ingestion=ingestion, scoring_step=scoring_step).items():
        command = command.replace(token, path)
    return shlex.split(command)
