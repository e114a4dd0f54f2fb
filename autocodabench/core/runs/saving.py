"""Writing a result into its run folder."""

from collections.abc import Callable
from pathlib import Path

from autocodabench.core.files import write_atomically, write_json
from autocodabench.core.results import Result, tidy
from autocodabench.core.runs.folder import RunFolder, open_run
from autocodabench.core.runs.records import REPORT, RESULT


def save_result(
    result: Result, folder: RunFolder, render: Callable[[Result], str], copies: tuple[str, ...] = ()
) -> None:
    result.run_dir = str(folder.path)
    result.findings = tidy(result.findings)
    write_atomically(folder.claim(REPORT), render(result))
    for name in (*copies, RESULT):  # result.json comes last: it marks the run as finished
        write_json(folder.claim(name), result.as_json())


def save_alone(result: Result, path: Path, source: Path, render: Callable[[Result], str]) -> None:
    """For a command that needs no run folder of its own accord."""
    with open_run(path, result.command, (source,)) as folder:
        folder.begin(str(source.resolve()))
        save_result(result, folder, render)
